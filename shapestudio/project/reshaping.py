"""The ways in which a user changes an object's box and outline."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box
from shapestudio.project.mapping import mapped

Size = tuple[int, int]
Sides = tuple[bool, bool, bool, bool]
"""Which of a box's left, top, right and bottom sides are meant."""

SMALLEST_SIDE = 1.0
"""Pixels."""
_HUGGING = 0.02
"""Pixels. Annotation files round a box and its polygon separately, to two decimals."""


class Vertex(NamedTuple):
    """A point of `outline(annotation)`."""

    curve: int
    point: int


class Click(NamedTuple):
    """A row of `Annotation.clicks`."""

    x: float
    y: float
    adds: bool


def outline(annotation: Annotation) -> tuple[np.ndarray, ...]:
    """The curves that are shown and edited: the silhouette if there is one."""
    return annotation.polygons or annotation.strokes


def adopted(annotation: Annotation) -> Annotation:
    """A model's finding as the user's own object. Its outline stays automatic until the user corrects it."""
    own = as_drawn(annotation)
    is_automatic = outline(annotation) and not annotation.has_drawn_outline
    return replace(own, details={**own.details, "automatic": True}) if is_automatic else own


def as_drawn(annotation: Annotation) -> Annotation:
    """The user vouches for its outline, which therefore teaches, and is not replaced unasked."""
    details = {key: value for key, value in annotation.details.items() if key not in ("automatic", "traced")}
    return replace(annotation, score=None, details=details)


def without_outline(annotation: Annotation) -> Annotation:
    return replace(as_drawn(annotation), polygons=(), strokes=(), clicks=None)


def with_shape_of(annotation: Annotation, corrected: Annotation) -> Annotation:
    """All else that is said of the object stays."""
    shape = {name: getattr(corrected, name) for name in ("box", "polygons", "strokes", "clicks")}
    return replace(as_drawn(annotation), **shape)


def has_same_shape(first: Annotation, second: Annotation) -> bool:
    """The same box and outline, after as many clicks."""
    clicks = {0 if one.clicks is None else len(one.clicks) for one in (first, second)}
    alike = first.box == second.box and len(clicks) == 1 and len(outline(first)) == len(outline(second))
    return alike and all(map(np.array_equal, outline(first), outline(second)))


def hugging(annotation: Annotation) -> Annotation:
    """With the smallest box around its silhouette."""
    return replace(annotation, box=Box.around(np.vstack(annotation.polygons))) if annotation.polygons else annotation


def hugs(annotation: Annotation) -> bool:
    return bool(annotation.polygons) and np.allclose(hugging(annotation).box, annotation.box, rtol=0, atol=_HUGGING)


def covers(annotation: Annotation, points: np.ndarray) -> np.ndarray:
    """Which of the points (n, 2) lie in its silhouette, or in its box if it has none."""
    if not annotation.polygons:
        return annotation.box.contains(points)
    inside = np.zeros(len(points), bool)
    for ring in annotation.polygons:
        (x1, y1), (x2, y2) = (np.moveaxis(ends - points[:, None], -1, 0) for ends in (ring, np.roll(ring, -1, axis=0)))
        crosses_to_the_right = ((y1 > 0) != (y2 > 0)) & ((x1 * y2 > x2 * y1) == (y2 > y1))
        inside |= crosses_to_the_right.sum(axis=1) % 2 == 1
    return inside


def drawn(corner: np.ndarray, opposite: np.ndarray, size: Size) -> Box:
    """The part of the box between two corners that lies in the image."""
    return Box.around([corner, opposite]).clipped(*size)


def moved(annotation: Annotation, shift: np.ndarray) -> Annotation:
    return mapped(annotation, np.c_[np.eye(2), shift])


def shift_within(annotations: Sequence[Annotation], shift: np.ndarray, size: Size) -> np.ndarray:
    """As much of the shift as takes no box further out of the image than it is."""
    extent = np.array(Box.around([annotation.box for annotation in annotations]))
    return np.clip(shift, np.minimum(-extent[:2], 0), np.maximum(size - extent[2:], 0))


def placed_within(annotation: Annotation, size: Size) -> Annotation:
    """For a box pasted from a larger image: moved into this one if none of it would show."""
    if annotation.box.clipped(*size).area > 0:
        return annotation
    corner = np.array(annotation.box[:2])
    room = np.maximum(np.subtract(size, (annotation.box.width, annotation.box.height)), 0)
    return moved(annotation, np.clip(corner, 0, room) - corner)


def resized(annotation: Annotation, sides: Sides, shift: np.ndarray, size: Size) -> Annotation:
    """Sides may cross. The outline stays, since the object has not moved."""
    box = np.array(annotation.box)
    limits = np.minimum(box, 0), np.maximum(box, np.tile(size, 2))
    new = Box.around(np.where(sides, np.clip(box + np.tile(shift, 2), *limits), box))
    return replace(annotation, box=new) if min(new.width, new.height) >= SMALLEST_SIDE else annotation


def with_vertex_at(annotation: Annotation, vertex: Vertex, point: np.ndarray) -> Annotation:
    """The box grows to hold the point."""
    curve = outline(annotation)[vertex.curve].copy()
    # A closed stroke's ends, and the two banks of the slit to a hole, are one point to the user.
    curve[(curve == curve[vertex.point]).all(axis=1)] = point
    grown = replace(annotation, box=Box.around([*annotation.box.corners, point]))
    return _with_curve(grown, vertex.curve, curve)


def with_vertex_after(annotation: Annotation, vertex: Vertex, point: np.ndarray) -> Annotation:
    return _with_curve(
        annotation, vertex.curve, np.insert(outline(annotation)[vertex.curve], vertex.point + 1, point, 0)
    )


def without_vertex(annotation: Annotation, vertex: Vertex) -> Annotation:
    curve = outline(annotation)[vertex.curve]
    if len(curve) <= (3 if annotation.polygons else 2):
        return annotation
    return _with_curve(annotation, vertex.curve, np.delete(curve, vertex.point, axis=0))


def nearest_vertex(annotation: Annotation, point: np.ndarray, reach: float) -> Vertex | None:
    return _nearest([np.hypot(*(curve - point).T) for curve in outline(annotation)], reach)


def nearest_side(annotation: Annotation, point: np.ndarray, reach: float) -> Vertex | None:
    """The vertex at which the nearest straight piece of the outline begins."""
    distances = []
    for curve in outline(annotation):
        ends = np.roll(curve, -1, axis=0) if annotation.polygons else curve[1:]
        along, towards = ends - curve[: len(ends)], point - curve[: len(ends)]
        share = np.clip((along * towards).sum(axis=1) / np.maximum((along**2).sum(axis=1), 1e-12), 0, 1)
        distances.append(np.hypot(*(towards - share[:, None] * along).T))
    return _nearest(distances, reach)


def _nearest(distances: Sequence[np.ndarray], reach: float) -> Vertex | None:
    nearest = [(along.min(), Vertex(curve, int(along.argmin()))) for curve, along in enumerate(distances) if len(along)]
    return min(nearest)[1] if nearest and min(nearest)[0] <= reach else None


def _with_curve(annotation: Annotation, index: int, curve: np.ndarray) -> Annotation:
    curves = (*outline(annotation)[:index], curve, *outline(annotation)[index + 1 :])
    if not annotation.polygons:
        return as_drawn(replace(annotation, strokes=curves))
    # The strokes that came with a silhouette would contradict it once it is edited, and so may some clicks.
    edited, clicks = as_drawn(replace(annotation, polygons=curves, strokes=())), annotation.clicks
    if clicks is None:
        return edited
    obeyed = covers(edited, clicks[:, :2]) == (clicks[:, 2] > 0)
    return replace(edited, clicks=clicks[obeyed] if obeyed.any() else None)
