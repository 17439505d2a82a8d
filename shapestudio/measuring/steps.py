"""An outline that was made from a mask follows the pixels' steps, and is up to 41% longer than the edge it shows."""

from typing import NamedTuple

import numpy as np

from shapestudio.geometry.complex_points import as_points

ROUNDING = 0.02
"""Pixels by which a file may have moved a corner of a mask."""
CORNER_RUN = 3
"""Pixels. No step of a line or curve is this long in both directions, so where two such runs meet is a true corner."""
PASSES = 8
"""Of averaging with the neighbours, which blurs over two points: enough to level a step."""
LEEWAY = 0.6
"""Pixels. The edge lies between the centres of a pixel inside and one outside, so a point moves little further."""


class Rings(NamedTuple):
    """Many closed curves in one array, none of which repeats its first point."""

    points: np.ndarray
    ring: np.ndarray
    """(n,): the number of each point's ring. It never falls, and skips none."""

    @property
    def starts(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self.ring, prepend=-1))

    def neighbours(self) -> tuple[np.ndarray, np.ndarray]:
        """The index of the point before each, and after it."""
        starts = self.starts
        before, after, ends = (
            np.arange(-1, len(self.ring) - 1),
            np.arange(1, len(self.ring) + 1),
            np.roll(starts, -1) - 1,
        )
        before[starts], after[ends] = ends % len(self.ring), starts
        return before, after


def without_steps(rings: Rings) -> Rings:
    """Rings that run along the pixel grid or its diagonals, as the edges that they were made from. Others stay."""
    before, after = rings.neighbours()
    edges = rings.points[after] - rings.points
    whole = np.abs(edges).round()
    runs = whole.max(axis=1).astype(int)
    is_step = (np.abs(np.abs(edges) - whole).max(axis=1) < ROUNDING) & (
        (whole.min(axis=1) == 0) | (np.ptp(whole, 1) == 0)
    )
    is_stepped = np.logical_and.reduceat(is_step & (runs > 0), rings.starts)
    # A ring of long runs alone was drawn so.
    is_stepped = (is_stepped & (np.minimum.reduceat(runs, rings.starts) < CORNER_RUN))[rings.ring]
    if not is_stepped.any():
        return rings
    # Each edge becomes the middles of its pixels, after its first point if that is to stay.
    stays = ~is_stepped | (np.minimum(runs, runs[before]) >= CORNER_RUN)
    counts = stays + runs * is_stepped
    edge = np.repeat(np.arange(len(runs)), counts)
    place = np.arange(len(edge)) - (counts.cumsum() - counts + stays)[edge]
    share = np.where(place < 0, 0, (place + 0.5) / np.maximum(runs, 1)[edge])
    fine = Rings(rings.points[edge] + share[:, None] * edges[edge], rings.ring[edge])
    return fine._replace(points=_levelled(fine, place >= 0))


def _levelled(rings: Rings, is_free: np.ndarray) -> np.ndarray:
    before, after = rings.neighbours()
    given = rings.points @ [1, 1j]

    def blurred(values: np.ndarray) -> np.ndarray:
        for _ in range(PASSES):
            values = values + is_free * ((values[before] + values[after]) / 4 - values / 2)
        return values

    # Blurring shrinks a curve. Giving back the blur of what it took leaves only the steps out.
    smooth = blurred(given)
    moves = smooth + blurred(given - smooth) - given
    points = given + moves * np.minimum(1, LEEWAY / np.maximum(np.abs(moves), 1e-9))
    return as_points(points)
