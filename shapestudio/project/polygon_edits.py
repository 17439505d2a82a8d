"""What can be done to the area that an object covers. No result crosses itself.

Each function leaves its argument alone, and returns that very object where there is nothing to change.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely
from shapely import LineString, Polygon

from shapestudio.annotations import Annotation
from shapestudio.errors import InputError
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.polygons import Region, enclosed, pieces_of, region_of, rings_of
from shapestudio.io.formats.exporting import silhouette
from shapestudio.project.reshaping import as_drawn, hugging, vertices_of, with_polygons
from shapestudio.settings import TidySettings

_SEAM = 1.5
"""Pixels. Objects this near to each other touch, since two masks seldom share their border exactly."""
_SMOOTHNESS = 0.02
"""Of a brush's radius: how far the polygon of a stroke may depart from it."""
_FINEST = 0.3
"""Pixels: a tolerance that nobody would see."""
_COARSEST = 0.05
"""Of an object's size: a tolerance beyond which it loses its shape."""
_FEWER = 0.7
"""The share of its vertices that an outline keeps, at most, when it is simplified further."""
_NO_CHANGE = 1e-3
"""Square pixels."""


def region(annotation: Annotation) -> Region:
    """What its silhouette covers, which is nothing if it has none."""
    return region_of(silhouette(annotation))


def brush_stroke(path: np.ndarray, radius: float) -> Region:
    """What a round brush covers along a path (n, 2)."""
    return shapely.linestrings([*path, path[-1]]).buffer(radius).simplify(_SMOOTHNESS * radius)


def lasso(path: np.ndarray) -> Region:
    """All that a path (n, 2) runs around, once it is closed."""
    return enclosed(path, overlaps=True)


def covering(label: str, area: Region) -> Annotation | None:
    """A new object, unless the area is empty."""
    rings = rings_of(area)
    return Annotation(label, Box.around(np.vstack(rings)), rings) if rings else None


def add_area(annotation: Annotation, area: Region) -> Annotation:
    before = region(annotation)
    return _with_region(annotation, before, before | shapely.make_valid(area))


def remove_area(annotation: Annotation, area: Region) -> Annotation:
    before = region(annotation)
    return _with_region(annotation, before, before - shapely.make_valid(area))


def fill_holes(annotation: Annotation) -> Annotation:
    """With each of its pieces solid."""
    before = region(annotation)
    return _with_region(annotation, before, shapely.union_all([Polygon(one.exterior) for one in pieces_of(before)]))


def drop_pieces(annotation: Annotation, share: float = 1.0) -> Annotation:
    """Without the pieces that have less than this share of the largest one's area."""
    pieces = pieces_of(before := region(annotation))
    return _with_region(
        annotation, before, shapely.union_all([one for one in pieces if one.area >= share * pieces[0].area])
    )


def simplify(annotation: Annotation, tolerance: float = 1.0) -> Annotation:
    """With fewer vertices, and no further than `tolerance` pixels from what it was. Pieces and holes stay."""
    before = region(annotation)
    after = before.simplify(tolerance)
    is_simpler = shapely.get_num_coordinates(after) < shapely.get_num_coordinates(before)
    return with_polygons(annotation, rings_of(shapely.make_valid(after))) if is_simpler else annotation


def simplify_further(annotation: Annotation) -> Annotation:
    """At the least tolerance that makes a difference to the eye, so that doing it again goes on from there."""
    count, tolerance = len(vertices_of(annotation)), _FINEST
    while annotation.polygons and tolerance <= max(_COARSEST * annotation.box.size, _FINEST):
        if len(vertices_of(simpler := simplify(annotation, tolerance))) <= _FEWER * count:
            return simpler
        tolerance *= 1.5
    return simplify(annotation, tolerance / 1.5)


def piece_at(annotation: Annotation, point: np.ndarray, reach: float) -> Region | None:
    """The nearest within reach, if it is one of several."""
    pieces = pieces_of(region(annotation))
    apart = shapely.distance(pieces, shapely.Point(point))
    return pieces[int(apart.argmin())] if len(pieces) > 1 and apart.min() <= reach else None


def hole_at(annotation: Annotation, point: np.ndarray) -> Region | None:
    holes = (Polygon(hole) for piece in pieces_of(region(annotation)) for hole in piece.interiors)
    return next((hole for hole in holes if hole.intersects(shapely.Point(point))), None)


def largest(annotations: Sequence[Annotation]) -> int:
    return int(np.argmax([_extent(one).area for one in annotations]))


def merge(annotations: Sequence[Annotation]) -> Annotation:
    """One object, with the class of the largest and the attributes of all. A seam between them is closed."""
    if not annotations:
        raise InputError("merge needs at least one annotation")
    main = annotations[largest(annotations)]
    regions = [region(one) for one in annotations]
    whole = shapely.union_all(regions)
    closed = whole.buffer(_SEAM / 2, join_style="mitre").buffer(-_SEAM / 2, join_style="mitre")
    seams = [gap for gap in pieces_of(closed - whole) if np.count_nonzero(shapely.dwithin(regions, gap, 1e-3)) > 1]
    # The seams are grown a little, so that rounding leaves no crack beside them.
    whole = shapely.union_all([whole, *shapely.buffer(seams, 0.005, join_style="mitre")]).simplify(0.02)
    attributes = {name: value for one in (*annotations, main) for name, value in one.attributes.items()}
    merged = with_polygons(replace(main, clicks=None), rings_of(whole))
    return replace(merged, box=Box.around([one.box for one in annotations]), attributes=attributes)


def split(annotation: Annotation, line: np.ndarray | None = None) -> list[Annotation]:
    """Its parts on either side of a line (n, 2) through it, or with no line its separate pieces. The largest is first.

    A box without an outline is cut into boxes.
    """
    if line is not None and (np.shape(line)[1:] != (2,) or len(line) < 2):
        raise InputError("the line to split along needs two or more points (x, y)")
    pieces = pieces_of(_extent(annotation))
    parts = pieces if line is None else _parts(pieces, np.asarray(line, float))
    if len(parts) < 2:
        return [annotation]
    main, *others = (hugging(with_polygons(annotation, rings_of(one))) for one in sorted(parts, key=lambda a: -a.area))
    # These belong to one object alone.
    bare = [replace(one, keypoints=None, keypoint_scores=(), model_points=None, pose=None) for one in others]
    return [one if silhouette(annotation) else with_polygons(one, ()) for one in (main, *bare)]


def tidy(annotations: Sequence[Annotation], settings: TidySettings) -> list[list[Annotation]]:
    """What becomes of each of one image's objects: itself, others, or nothing if another has taken it in.

    Crowds and objects without a silhouette stay as they are.
    """
    outcomes = [[one] for one in annotations]
    chosen = [index for index, one in enumerate(annotations) if one.has_outline and silhouette(one) and not one.crowd]
    for group in _touching(annotations, chosen) if settings.merge_touching else ([index] for index in chosen):
        members = [annotations[index] for index in group]
        one = merge(members) if len(members) > 1 else members[0]
        one = drop_pieces(one, settings.drop_pieces) if settings.drop_pieces else one
        one = fill_holes(one) if settings.fill_holes else one
        parts = split(one) if settings.split_pieces else [one]
        for index in group:
            outcomes[index] = []
        main = group[largest(members)] if len(members) > 1 else group[0]
        outcomes[main] = [simplify(part, settings.simplify) if settings.simplify else part for part in parts]
    return outcomes


def by_hand(before: Annotation, after: Annotation) -> Annotation:
    """An outline that the user has changed is their own from then on."""
    return after if after is before else as_drawn(after)


def _extent(annotation: Annotation) -> Region:
    return region(annotation) or shapely.box(*annotation.box)


def _with_region(annotation: Annotation, before: Region, after: Region) -> Annotation:
    """`after` holds `before`, or lies in it."""
    return annotation if abs(after.area - before.area) < _NO_CHANGE else with_polygons(annotation, rings_of(after))


def _parts(pieces: Sequence[Polygon], line: np.ndarray) -> list[Region]:
    """A piece that the line does not cut goes with the nearest part of one that it does."""
    knife, parts, spared = LineString(line), list[Region](), list[Region]()
    for piece in pieces:
        faces = shapely.get_parts(shapely.polygonize([piece.boundary | knife]))
        inside = pieces_of(shapely.GeometryCollection(list(faces[piece.contains(shapely.point_on_surface(faces))])))
        (parts if len(inside) > 1 else spared).extend(inside)
    if not parts:
        return _sides(pieces, knife)
    nearest = [int(shapely.distance(parts, piece).argmin()) for piece in spared]
    for whole, index in zip(spared, nearest, strict=True):
        parts[index] |= whole
    return parts


def _sides(pieces: Sequence[Polygon], knife: LineString) -> list[Region]:
    """For a line that runs between pieces: those to its left, and those to its right."""
    whole = shapely.union_all(pieces)
    if knife.intersects(whole) or not knife.intersects(whole.convex_hull):
        return []
    start, end = shapely.get_coordinates(knife)[[0, -1]]
    (x, y), across = (shapely.get_coordinates(shapely.centroid(pieces)) - start).T, end - start
    sides = (x * across[1] > y * across[0]).tolist()
    return [
        shapely.union_all([one for one, on in zip(pieces, sides, strict=True) if on == side]) for side in set(sides)
    ]


def _touching(annotations: Sequence[Annotation], chosen: Sequence[int]) -> list[list[int]]:
    """The chosen ones, in groups of one class that are joined by touch."""
    regions = np.array([region(annotations[index]) for index in chosen], object)
    groups = {index: [index] for index in chosen}
    for first, second in np.take(chosen, shapely.STRtree(regions).query(regions, "dwithin", _SEAM)).T.tolist():
        if annotations[first].label == annotations[second].label and groups[first] is not groups[second]:
            smaller, larger = sorted((groups[first], groups[second]), key=len)
            larger += smaller
            groups |= dict.fromkeys(smaller, larger)
    return [group for index, group in groups.items() if group[0] == index]
