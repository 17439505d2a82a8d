"""The ways in which a user changes an object's box and outline."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import shapely

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.polygons import SAME_POINT, Rings, boundaries_of, rings_within, simple_rings
from shapestudio.project.mapping import mapped

Size = tuple[int, int]
Sides = tuple[bool, bool, bool, bool]
"""Which of a box's left, top, right and bottom sides are meant."""

SMALLEST_SIDE = 1.0
"""Pixels."""
_HUGGING = 0.02
"""Pixels. Annotation files round a box and its polygon separately, to two decimals."""
_TIGHT = 1.5
"""Pixels. Many files round a box to whole pixels."""
_REMEMBERED_OUTLINES = 64
"""More than are under the user's hand at one time."""


class Click(NamedTuple):
    """A row of `Annotation.clicks`."""

    x: float
    y: float
    adds: bool


def outline(annotation: Annotation) -> tuple[np.ndarray, ...]:
    """The silhouette if there is one."""
    return annotation.polygons or annotation.strokes


def adopted(annotation: Annotation) -> Annotation:
    """A model's finding as the user's own object. Its outline stays automatic until the user corrects it."""
    own = as_drawn(uncrossed(annotation))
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


def uncrossed(annotation: Annotation) -> Annotation:
    """With polygons that cover the same, and neither cross nor touch themselves."""
    return replace(annotation, polygons=simple_rings(annotation.polygons))


def with_polygons(annotation: Annotation, polygons: Rings) -> Annotation:
    """A side of the box that was tight on the silhouette follows it, and the others give way to it."""
    if not polygons:
        return replace(annotation, polygons=(), strokes=(), clicks=None)
    extent, before = Box.around(np.vstack(polygons)), hugging(annotation).box
    following = np.where(tight_sides(annotation), np.subtract(extent, before), 0)
    box = Box.around(np.vstack([np.add(annotation.box, following), extent]))
    # What came with the old silhouette would contradict the new one, and so may some clicks.
    edited, clicks = replace(annotation, box=box, polygons=polygons, strokes=(), outline_points=None), annotation.clicks
    if clicks is None:
        return edited
    obeyed = covers(edited, clicks[:, :2]) == (clicks[:, 2] > 0)
    return replace(edited, clicks=clicks[obeyed] if obeyed.any() else None)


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


def tight_sides(annotation: Annotation) -> np.ndarray:
    """For the left, top, right and bottom side of its box: whether its silhouette reaches just so far."""
    return (np.abs(np.subtract(hugging(annotation).box, annotation.box)) <= _TIGHT) & bool(annotation.polygons)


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


def curves_of(annotation: Annotation) -> list[np.ndarray]:
    """Its outline as the user sees it: the boundaries of its pieces and of their holes, or else its strokes."""
    return [curve for piece in _pieces(annotation) for curve in piece]


def vertices_of(annotation: Annotation) -> np.ndarray:
    """(n, 2). A vertex is named by its place, so the ends of a closed stroke are one."""
    return np.vstack([np.empty((0, 2)), *curves_of(annotation)])


def are_among(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Which of the points (n, 2) lie on one of the others."""
    among = np.zeros(len(points), bool)
    if len(others):
        own, _ = shapely.STRtree(np.asarray(shapely.points(others))).query(
            shapely.points(points), "dwithin", SAME_POINT
        )
        among[own] = True
    return among


def with_vertices_moved(annotation: Annotation, vertices: np.ndarray, shift: np.ndarray) -> Annotation:
    return _with_curves(annotation, lambda curve: curve + are_among(curve, vertices)[:, None] * shift)


def with_vertex_added(annotation: Annotation, near: np.ndarray, vertex: np.ndarray) -> Annotation:
    """On the side that is nearest to a point."""
    _, chosen, side = _nearest_side(annotation, near)
    return _with_curves(annotation, lambda curve: np.insert(curve, side + 1, vertex, 0) if curve is chosen else curve)


def without_vertices(annotation: Annotation, vertices: np.ndarray) -> Annotation:
    """A piece, a hole or a stroke that is left with too few goes as a whole."""
    return _with_curves(annotation, lambda curve: curve[~are_among(curve, vertices)])


def distance_to_outline(annotation: Annotation, point: np.ndarray) -> float:
    return _nearest_side(annotation, point)[0]


@lru_cache(_REMEMBERED_OUTLINES)
def _pieces(annotation: Annotation) -> list[list[np.ndarray]]:
    return boundaries_of(annotation.polygons) if annotation.polygons else [[one] for one in annotation.strokes]


def _nearest_side(annotation: Annotation, point: np.ndarray) -> tuple[float, np.ndarray | None, int]:
    """Its distance, its curve, and the vertex at which it begins."""
    sides: list[tuple[float, np.ndarray | None, int]] = [(np.inf, None, 0)]
    for curve in curves_of(annotation):
        ends = np.roll(curve, -1, axis=0) if annotation.polygons else curve[1:]
        along, towards = ends - curve[: len(ends)], point - curve[: len(ends)]
        share = np.clip((along * towards).sum(axis=1) / np.maximum((along**2).sum(axis=1), 1e-12), 0, 1)
        if len(apart := np.hypot(*(towards - share[:, None] * along).T)):
            sides.append((float(apart.min()), curve, int(apart.argmin())))
    return min(sides, key=lambda side: side[0])


def _with_curves(annotation: Annotation, change: Callable[[np.ndarray], np.ndarray]) -> Annotation:
    pieces = [list(map(change, piece)) for piece in _pieces(annotation)]
    if annotation.polygons:
        return as_drawn(with_polygons(annotation, rings_within(pieces)))
    strokes = tuple(stroke for (stroke,) in pieces if len(stroke) >= 2)
    return as_drawn(replace(annotation, box=Box.around(np.vstack([annotation.box.corners, *strokes])), strokes=strokes))
