"""Edgel chains, and the links that bridge the gaps between them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shapestudio.compiled import kernel
from shapestudio.features.edgels import BUDGET, CERTAIN, WEAKEST, Edgels, thin
from shapestudio.geometry import strokes as curves

SHORTEST = 5
"""Edgels. A shorter chain is a speck, and has no direction."""
LINK_REACH = 12.0
"""The length of the trapezoid ahead of a chain's end, in working pixels."""
LINK_BASE = 3.0
"""Working pixels to each side at the chain's end: thinning loses about so many at a junction."""
LINK_SPREAD = 0.45
"""How the trapezoid widens, in pixels for each pixel ahead: about 25° to each side."""


@dataclass(frozen=True, eq=False)
class Chains:
    """Chain i is `edgels[starts[i]:starts[i + 1]]`, in order along the boundary."""

    edgels: Edgels
    starts: np.ndarray

    @classmethod
    def along(cls, lines: Sequence[np.ndarray]) -> "Chains":
        """With an edgel of full strength at each point of the lines."""
        points, tangents = (np.vstack([np.empty((0, 2)), *parts]) for parts in (lines, map(curves.tangents, lines)))
        return cls(Edgels(points, tangents, np.ones(len(points))), np.cumsum([0, *map(len, lines)]))

    def strokes(self) -> list[np.ndarray]:
        return np.split(self.edgels.points, self.starts[1:-1]) if len(self.edgels) else []


def find_chains(boundaries: np.ndarray, *, budget: float = BUDGET, weakest: float = WEAKEST) -> Chains:
    """Thin a map and follow its ridges, strongest first. Points are in the map's pixels."""
    # Following drops the doubled edgels on diagonals and the specks, so more are thinned than are kept.
    edgels, pixels = thin(boundaries, budget=1.5 * budget, weakest=weakest)
    grid = np.full(boundaries.shape, -1, np.int32)
    grid[pixels[:, 1], pixels[:, 0]] = np.arange(len(edgels))
    order, starts = _follow(grid, pixels, np.ascontiguousarray(edgels.points), np.ascontiguousarray(edgels.tangents))
    certain = np.count_nonzero(np.maximum.reduceat(edgels.strengths[order[: starts[-1]]], starts[:-1]) > CERTAIN)
    starts = starts[: max(1 + certain, int(np.searchsorted(starts, budget * boundaries.size, side="right")))]
    return Chains(edgels[order[: starts[-1]]], starts)


def find_links(chains: Chains, pixel: float = 1.0) -> np.ndarray:
    """Pairs (n, 2) of edgels: a chain's end, and the nearest edgel of each chain in the trapezoid ahead of it."""
    return _link(chains.edgels.points / pixel, chains.starts)


@kernel
def _walk(
    seed: int,
    sign: float,
    grid: np.ndarray,
    pixels: np.ndarray,
    points: np.ndarray,
    tangents: np.ndarray,
    path: np.ndarray,
) -> int:
    """Follow the ridge from the seed, taking edgels off the grid into `path`. Returns their number."""
    here, count = seed, 0
    dx, dy = sign * tangents[seed, 0], sign * tangents[seed, 1]
    while True:
        best, lowest = -1, np.inf
        for y in range(pixels[here, 1] - 2, pixels[here, 1] + 3):
            for x in range(pixels[here, 0] - 2, pixels[here, 0] + 3):
                other = grid[y, x]
                if other < 0:
                    continue
                sx, sy = points[other, 0] - points[here, 0], points[other, 1] - points[here, 1]
                distance = np.sqrt(sx * sx + sy * sy)
                if distance < 0.6:
                    grid[y, x] = -1
                    continue
                forward = (sx * dx + sy * dy) / distance
                parallel = abs(tangents[other, 0] * dx + tangents[other, 1] * dy)
                cost = distance + 3 * (2 - forward - parallel)
                if forward > 0.3 and parallel > 0.3 and cost < lowest:
                    best, lowest = other, cost
        if best < 0:
            return count
        grid[pixels[best, 1], pixels[best, 0]] = -1
        path[count] = best
        count += 1
        sx, sy = points[best, 0] - points[here, 0], points[best, 1] - points[here, 1]
        turn = 1.0 if tangents[best, 0] * (sx + dx) + tangents[best, 1] * (sy + dy) > 0 else -1.0
        here, dx, dy = best, turn * tangents[best, 0], turn * tangents[best, 1]


@kernel
def _follow(
    grid: np.ndarray, pixels: np.ndarray, points: np.ndarray, tangents: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    total = len(points)
    order, starts = np.empty(total, np.int64), np.zeros(total + 1, np.int64)
    behind = np.empty(total, np.int64)
    chains = 0
    for seed in range(total):
        if grid[pixels[seed, 1], pixels[seed, 0]] < 0:
            continue
        grid[pixels[seed, 1], pixels[seed, 0]] = -1
        start = starts[chains]
        back = _walk(seed, -1.0, grid, pixels, points, tangents, behind)
        for i in range(back):
            order[start + i] = behind[back - 1 - i]
        order[start + back] = seed
        length = back + 1 + _walk(seed, 1.0, grid, pixels, points, tangents, order[start + back + 1 :])
        if length >= SHORTEST:
            chains += 1
            starts[chains] = start + length
    return order, starts[: chains + 1]


@kernel
def _link(points: np.ndarray, starts: np.ndarray) -> np.ndarray:
    chains = len(starts) - 1
    links = np.empty((16 * chains, 2), np.int64)
    count = 0
    for chain in range(chains):
        first, last = starts[chain], starts[chain + 1] - 1
        for end, inner in ((first, min(first + 6, last)), (last, max(last - 6, first))):
            dx, dy = points[end, 0] - points[inner, 0], points[end, 1] - points[inner, 1]
            norm = np.sqrt(dx * dx + dy * dy) + 1e-9
            for other in range(chains):
                best, nearest, i = -1, np.inf, starts[other]
                while i < starts[other + 1]:
                    sx, sy = points[i, 0] - points[end, 0], points[i, 1] - points[end, 1]
                    distance = np.sqrt(sx * sx + sy * sy)
                    ahead, aside = (sx * dx + sy * dy) / norm, abs(sx * dy - sy * dx) / norm
                    inside = -1.5 <= ahead <= LINK_REACH and aside <= LINK_BASE + LINK_SPREAD * max(ahead, 0.0)
                    if inside and distance < nearest and (other != chain or abs(i - end) > 2 * LINK_REACH):
                        best, nearest = i, distance
                    # Neighbours on a chain are under three pixels apart, so a far edgel rules out the next few.
                    i += max(1, int((distance - 1.3 * LINK_REACH) / 3))
                if best >= 0 and count < len(links):
                    links[count, 0], links[count, 1] = end, best
                    count += 1
    return links[:count]
