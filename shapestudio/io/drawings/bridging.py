"""The outline that lines enclose although their ends fall short of each other, overlap or cross."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from shapestudio.geometry.strokes import length

_MOST_CHAINS = 200
"""The longest are tried. Each may cross every other."""
_ON_THE_OUTLINE = 0.9
"""Of a chain's length. Construction lines and dimensions also enclose areas, but run on far beyond them."""
_PAST_THE_LINE = 1.001
"""A bridge that ended exactly on a line might miss it by rounding."""


class Enclosure(NamedTuple):
    face: shapely.Polygon
    chains: int
    """How many it is made of."""
    gap: np.ndarray
    """(2, 2): the ends of its widest bridge."""


def enclosure(chains: Sequence[np.ndarray], reach: float) -> Enclosure | None:
    """The largest, with gaps bridged up to `reach`, which is a share of the size of all the chains."""
    chains = sorted(chains, key=length)[-_MOST_CHAINS:]
    if not chains:
        return None
    lines, size = np.array(list(map(shapely.LineString, chains))), np.ptp(np.vstack(chains), axis=0).max()
    bridges = []
    for index, chain in enumerate(chains if len(chains) > 1 else ()):
        for end in map(shapely.Point, chain[[0, -1]]):
            others = np.delete(lines, index)
            bridge = shapely.shortest_line(end, others[shapely.distance(end, others).argmin()])
            bridges += [shapely.get_coordinates(bridge)] if 0 < bridge.length <= reach * size else []
    longer = [shapely.LineString([start, start + _PAST_THE_LINE * (end - start)]) for start, end in bridges]
    faces = shapely.get_parts(shapely.polygonize(shapely.get_parts(shapely.union_all([*lines, *longer]))))
    if not len(faces):
        return None
    rim = max(shapely.get_parts(shapely.union_all(faces)), key=lambda one: one.area).exterior
    along = shapely.intersection(lines, rim.buffer(1e-6 * size, quad_segs=1))
    used = shapely.length(along) > 1e-4 * size
    if shapely.length(along[used]).sum() < _ON_THE_OUTLINE * shapely.length(lines[used]).sum():
        return None
    on_rim = [one for one in bridges if rim.distance(shapely.Point(one.mean(axis=0))) < 1e-6 * size]
    return Enclosure(shapely.Polygon(rim), int(used.sum()), max(on_rim, key=length, default=chains[-1][[0, -1]]))
