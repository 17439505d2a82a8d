"""Putting loose points back in order along strokes. The paper's shape is a set of points, but users see curves."""

import numpy as np

from shapestudio.geometry import strokes as curves

REACH = 2.6
"""Spacings. Pruning leaves gaps of up to two where one stroke takes over from another."""
TURN_COST = 1.0
"""Of a link's length, for each end at which it leaves at a right angle to the tangent."""
AHEAD = 0.7
"""A cosine. A link continues at least one of its points' tangents this well, so lines side by side stay apart."""
FEWEST = 4
"""Points. A shorter stroke is what pruning left of a doubled line."""


def relink(points: np.ndarray, tangents: np.ndarray, spacing: float) -> list[np.ndarray]:
    """Paths of indices, in which each point has at most one neighbour to each side. The best links are made first."""
    apart = curves.distances(points, points)
    first, second = np.nonzero(np.triu(apart < REACH * spacing, 1))
    steps = curves.unit(points[second] - points[first])
    leaving, arriving = ((steps * tangents[end]).sum(axis=1) for end in (first, second))
    costs = apart[first, second] * (1 + TURN_COST * (2 - np.abs(leaving) - np.abs(arriving)))
    costs[np.maximum(np.abs(leaving), np.abs(arriving)) < AHEAD] = np.inf
    # Side 2i + 1 lies ahead of point i, and side 2i behind it.
    sides = np.column_stack([2 * first + (leaving > 0), 2 * second + (arriving < 0)])
    linked = np.full(2 * len(points), -1)
    far_end, sizes = np.arange(2 * len(points)) ^ 1, np.ones(2 * len(points), int)
    for a, b in sides[np.argsort(costs, kind="stable")][: np.count_nonzero(costs < REACH * spacing)].tolist():
        if linked[a] < 0 and linked[b] < 0 and (far_end[a] != b or sizes[a] >= 2 * FEWEST):
            linked[a], linked[b] = b, a
            ends = [far_end[a], far_end[b]]
            far_end[ends], sizes[ends] = ends[::-1], sizes[a] + sizes[b]
    return [path for path in _paths(linked) if len(path) >= FEWEST]


def _paths(linked: np.ndarray) -> list[np.ndarray]:
    """The open ones, from their loose ends, and then the rings."""
    paths, seen = [], np.zeros(len(linked) // 2, bool)
    for side in np.argsort(linked >= 0, kind="stable").tolist():
        path = []
        while side >= 0 and not seen[side // 2]:
            seen[side // 2] = True
            path.append(side // 2)
            side = linked[side ^ 1]
        if path:
            paths.append(np.array(path if side < 0 else [*path, path[0]]))
    return paths
