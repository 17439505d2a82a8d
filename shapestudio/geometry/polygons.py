"""Between the rings that annotations hold and shapely's regions, on which all polygon operations are done.

A ring covers what the even-odd rule says, and several rings cover what any of them does. No annotation format has
holes, so a ring reaches one through a slit. A slit that is made here is a hair wide, and the ring never meets itself.
"""

from collections.abc import Iterable, Sequence

import numpy as np
import shapely
from shapely import Polygon
from shapely.geometry.base import BaseGeometry

from shapestudio.geometry.boxes import Box
from shapestudio.geometry.rings import join_rings

Region = BaseGeometry
Rings = tuple[np.ndarray, ...]

_DECIMALS = 3
"""Those with which files are written. A ring must not cross itself after that rounding either."""
_HAIR = 0.01
"""Pixels: the width of a slit, which that rounding does not close."""
_BRIDGE_ROOM = 10 * _HAIR
"""Where pieces touch, they give way this far, so that a bridge between two of them meets no third."""
_BRIDGING_TRIES = 4
"""In a tangle a bridge may shut a slit, and the new slit may cut a bridge."""
_GAPS = _HAIR, 2 * _HAIR, 4 * _HAIR, 8 * _HAIR
"""By which boundaries that touch are parted, in one attempt after another."""
SAME_POINT = 0.045
"""Pixels. The banks of a slit end this near to each other, also where it meets a side at a slant."""
_SLOPE = np.array([np.cos(1.0), np.sin(1.0)])
_MOST_BETWEEN = 32
"""Other points that may come between two such ends along that slope. More do only in a heap of equal points."""
_MOST_CROSSINGS = 20
"""For each side of a ring. With more it is no outline but a tangle, whose pieces would take minutes to find."""
_SAMPLED_SIDES = 32
_DUST = 0.01
"""Square pixels. Smaller pieces and holes come from rounding."""


def is_simple(ring: np.ndarray) -> bool:
    """It encloses something, and neither crosses nor touches itself, as it is and as it is written."""
    if len(ring) < 3:
        return False
    closed = _closed(ring)
    return bool(shapely.is_valid(shapely.polygons(np.stack([closed, closed.round(_DECIMALS)]))).all())


def simple_rings(rings: Sequence[np.ndarray]) -> Rings:
    """Rings that cover the same and are all simple. Those that are so already stay exactly as they are."""
    return tuple(new for ring in rings for new in ([ring] if is_simple(ring) else rings_of(region_of([ring]))))


def one_ring(rings: Sequence[np.ndarray], within: Box) -> np.ndarray:
    """For a format with one ring an object: the pieces are joined by bridges a hair wide. Empty if none is left."""
    if len(rings) == 1 and within.contains(rings[0]).all() and is_simple(rings[0]):
        return rings[0]
    bounds = shapely.box(*within)
    rings = rings_of(region_of(rings) & bounds)
    for _ in range(_BRIDGING_TRIES):
        if len(rings) > 1 and (
            pieces := pieces_of(_parted(shapely.union_all(list(map(Polygon, rings))), _BRIDGE_ROOM))
        ):
            rings = rings_of(shapely.union_all([*pieces, *_hairs(pieces[1:], pieces[0])]) & bounds)
    return join_rings(rings or [np.empty((0, 2))])


def region_of(rings: Sequence[np.ndarray]) -> Region:
    """With its holes as holes."""
    return shapely.union_all([enclosed(ring) for ring in with_slits_shut(rings)])


def rings_of(region: Region, *, attempt: int = 0) -> Rings:
    """A simple ring for each piece, the largest first."""
    rings: list[np.ndarray] = []
    for piece in pieces_of(shapely.set_precision(region, 10.0**-_DECIMALS)):
        holes = [hole for hole in piece.interiors if Polygon(hole).area > _DUST]
        if not holes:
            rings.append(_open(piece.exterior))
            continue
        # Rounding may shut a slit again where it runs through a sharp notch. Wider gaps mostly keep it open, and
        # else taking a hair off the whole piece widens every notch.
        holed = Polygon(piece.exterior, holes)
        if attempt < len(_GAPS):
            opened = _slit(holed, _GAPS[attempt])
        else:
            opened = _slit(holed.buffer(-_HAIR, join_style="mitre"), _HAIR)
        rings += rings_of(opened, attempt=attempt + 1)
    return tuple(rings)


def enclosed(ring: np.ndarray, *, overlaps: bool = False) -> Region:
    """What one ring covers, however it crosses itself. With `overlaps`, also what it runs around twice.

    A tangle covers its convex hull.
    """
    if len(ring) < 3:
        return Polygon()
    polygon = Polygon(_closed(ring))
    if polygon.is_valid:
        return polygon
    if _is_tangle(ring):
        return polygon.convex_hull
    faces = shapely.get_parts(shapely.polygonize([shapely.union_all(polygon.exterior)]))
    inside = shapely.contains_xy(polygon, shapely.get_coordinates(shapely.point_on_surface(faces)))
    # The ends of a slit are no corners.
    return shapely.union_all(faces[inside | overlaps]).simplify(_HAIR)


def pieces_of(region: Region) -> list[Polygon]:
    """The largest first."""
    parts = [one for one in shapely.get_parts(shapely.get_parts(region)) if one.area > _DUST]
    return sorted(parts, key=lambda piece: -piece.area)


def boundaries_of(rings: Sequence[np.ndarray]) -> list[list[np.ndarray]]:
    """For each piece, its outer ring and then its holes. A simple ring without a slit is given as it is."""
    boundaries: list[list[np.ndarray]] = []
    for ring in with_slits_shut(rings):
        if is_simple(ring):
            boundaries.append([ring])
        else:
            boundaries += [list(map(_open, shapely.get_rings(piece))) for piece in pieces_of(enclosed(ring))]
    return boundaries


def rings_within(boundaries: Iterable[Sequence[np.ndarray]]) -> Rings:
    """The reverse of `boundaries_of`, for boundaries that an edit may have made cross."""
    pieces, rings = [], list[np.ndarray]()
    for outer, *holes in boundaries:
        pieces.append(enclosed(outer) - shapely.union_all(list(map(enclosed, holes))))
        rings += rings_of(pieces[-1]) if holes else simple_rings([outer])
    whole = shapely.union_all(pieces)
    return tuple(rings) if len(pieces_of(whole)) == len(rings) else rings_of(whole)


def with_slits_shut(rings: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The two banks of each slit or bridge become one line, which is run along both ways."""
    return list(map(_shut, rings))


def _is_tangle(ring: np.ndarray) -> bool:
    """Judged by an even sample of its sides."""
    starts, sides = ring @ (1, 1j), (np.roll(ring, -1, axis=0) - ring) @ (1, 1j)
    start, side = (one[:: len(ring) // _SAMPLED_SIDES + 1, None] for one in (starts, sides))
    between, turn = (starts - start).conj(), (sides.conj() * side).imag
    shares = np.array([(between * side).imag, (between * sides).imag]) * -np.sign(turn)
    crossings = np.count_nonzero(((shares > 0) & (shares < np.abs(turn))).all(axis=0), axis=1)
    return bool(crossings.mean() > _MOST_CROSSINGS)


def _shut(ring: np.ndarray) -> np.ndarray:
    """Points that nearly coincide are neighbours, or nearly, when sorted along a slope that no straight side has."""
    along = ring @ _SLOPE
    order, first = along.argsort(), np.arange(len(ring))
    along = along[order]
    for lag in range(1, _MOST_BETWEEN):
        if not (close := along[lag:] - along[:-lag] < SAME_POINT).any():
            break
        pairs = np.sort([order[:-lag][close], order[lag:][close]], axis=0)
        earlier, later = pairs[:, np.hypot(*(ring[pairs[0]] - ring[pairs[1]]).T) < SAME_POINT]
        np.minimum.at(first, later, earlier)
    return ring[first]


def _slit(piece: Region, gap: float) -> Region:
    parts = pieces_of(_parted(piece, gap))
    slits = [hair for part in parts if part.interiors for hair in _hairs(list(part.interiors), part.exterior)]
    return shapely.union_all(parts) - shapely.union_all(slits)


def _parted(region: Region, reach: float) -> Region:
    """With a gap wherever two of its boundaries touch."""
    rings = shapely.get_rings(pieces_of(region))
    if len(rings) < 2:
        return region
    points, counts = np.unique(
        np.vstack([np.unique(_open(ring), axis=0) for ring in rings]), axis=0, return_counts=True
    )
    return region - shapely.union_all(shapely.buffer(shapely.points(points[counts > 1]), reach, cap_style="square"))


def _hairs(parts: Sequence[Region], main: Region) -> list[Region]:
    """From each part towards `main` by the shortest way, as far as the first thing that is met. None cross."""
    if not parts:
        return []
    lines = shapely.shortest_line(parts, main)
    away = shapely.length(lines)
    for own, other in shapely.STRtree(parts).query(lines, "dwithin", _HAIR).T.tolist():
        if away[other] < away[own] and lines[own].distance(parts[other]) <= _HAIR:
            lines[own] = shapely.shortest_line(parts[own], parts[other] & lines[own].buffer(2 * _HAIR))
    return list(shapely.buffer(lines, _HAIR / 2, cap_style="square"))


def _closed(ring: np.ndarray) -> np.ndarray:
    return np.concatenate([ring, ring[:1]], dtype=float)


def _open(ring: Region) -> np.ndarray:
    return shapely.get_coordinates(ring)[:-1]
