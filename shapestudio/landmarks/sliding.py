"""Letting points slide along an outline to where it is most like the mean outline, without passing each other."""

import numpy as np

from shapestudio.compiled import kernel

REACH = 0.1
"""Of the perimeter: how far a point may slide from its even place."""
DIRECTION = 0.03
"""An outline that runs at a right angle to the mean's costs twice this, in squared radii. It holds tips to tips."""
STRETCH = 0.006
"""In squared radii, for a third more or less of the outline between two points."""
ANCHOR = 300.0
"""A landmark on the outline holds its point as firmly as so many points would pull it."""
LEAD_IN = 15
"""Points by which the path starts early and ends late, so that it meets itself."""


@kernel
def slide(rings: np.ndarray, mean: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    """(n, k): by how many of its own points each of the mean's (k,) slides along the aligned rings (n, m).

    `anchors` (n, k) says where a point must go, or is NaN. The best path is found by dynamic programming.
    """
    count, fine = len(mean), rings.shape[1]
    step, reach, rows = fine // count, int(REACH * fine), count + 2 * LEAD_IN
    states = 2 * reach + 1
    slid, came = np.zeros((len(rings), count)), np.zeros((rows, states), np.int64)
    ways = np.empty(fine, np.complex128)
    for index in range(len(rings)):
        ring, total, before = rings[index], np.zeros(states), np.zeros(states)
        for place in range(fine):
            way = ring[(place + step) % fine] - ring[place - step]
            ways[place] = way / (abs(way) + 1e-12)
        for row in range(rows):
            point = (row - LEAD_IN) % count
            way = mean[(point + 1) % count] - mean[point - 1]
            way, anchor = way / (abs(way) + 1e-12), anchors[index, point]
            total, before = before, total
            place = (point * step - reach) % fine
            for state in range(states):
                best = np.inf
                for last in range(max(state - step, 0), min(state + step, states)):
                    cost = before[last] + STRETCH * (last - state) ** 2
                    if cost < best:
                        best, came[row, state] = cost, last
                apart, turned = ring[place] - mean[point], ways[place] - way
                best += apart.real**2 + apart.imag**2 + DIRECTION * (turned.real**2 + turned.imag**2)
                if not np.isnan(anchor.real):
                    best += ANCHOR * abs(ring[place] - anchor) ** 2
                total[state], place = best, place + 1 if place + 1 < fine else 0
        state = 0
        for other in range(states):  # With `argmin`, loading this kernel would import SciPy's linear algebra.
            state = other if total[other] < total[state] else state
        for row in range(rows - 1, LEAD_IN - 1, -1):
            if row < count + LEAD_IN:
                slid[index, row - LEAD_IN] = state - reach
            state = came[row, state]
    return slid
