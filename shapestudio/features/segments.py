"""The contour segment network: nearly straight pieces of chains, and which of them are connected."""

from dataclasses import dataclass

import numpy as np

from shapestudio.compiled import kernel
from shapestudio.features.chains import Chains, find_links

MOST_DEVIATION = 6.0
"""From the chord, in working pixels."""
LEAST_DEVIATION = 1.2
"""Working pixels. A smaller bow is the wobble of the edgels."""
MOST_BOW = 0.09
"""Deviation over length. An arc that bows this much turns by about π/4."""
SHORTEST = 5
"""Edgels."""
COLLINEAR = 0.25
"""Radians between segments that one longer segment may span."""


@dataclass(frozen=True, eq=False)
class Segments:
    ends: np.ndarray
    """(n, 2, 2): the two end points of each."""
    strengths: np.ndarray
    spans: np.ndarray
    """(n, 2, 2): two ranges of the chains' edgels for each. The second is empty unless it bridges a gap."""
    connections: np.ndarray
    """(m, 2): each connected pair once, the lower index first."""

    def __len__(self) -> int:
        return len(self.ends)


def find_segments(chains: Chains, pixel: float = 1.0) -> Segments:
    """`pixel` is the side of a working pixel, in the units of the chains' points."""
    points, strengths = chains.edgels.points, chains.edgels.strengths
    cuts = np.flatnonzero(_split(points / pixel, chains.starts))
    first, last = cuts[:-1], cuts[1:] - 1
    ends = np.stack([points[first], points[last]], axis=1)
    mass = np.diff(np.r_[0, strengths.cumsum()][cuts])
    spans = np.zeros((len(first), 2, 2), np.int64)
    spans[:, 0] = np.column_stack([first, last + 1])

    following = np.flatnonzero(~np.isin(cuts[1:], chains.starts))
    linked = _distinct(np.searchsorted(cuts, find_links(chains, pixel), side="right") - 1)
    connections = _distinct(np.vstack([np.column_stack([following, following + 1]), linked]))

    bridged, bridge_ends = _collinear(ends, linked, pixel)
    spans = np.concatenate([spans, spans[bridged, 0]])
    mass = np.r_[mass, mass[bridged].sum(axis=1)]
    connections = _distinct(np.vstack([connections, _inherited(connections, bridged, len(ends))]))
    counts = np.diff(spans, axis=2).sum(axis=(1, 2))
    return Segments(np.concatenate([ends, bridge_ends]), mass / counts, spans, connections)


def _distinct(pairs: np.ndarray) -> np.ndarray:
    pairs = np.sort(pairs[pairs[:, 0] != pairs[:, 1]], axis=1)
    return np.column_stack(np.divmod(np.unique(pairs[:, 0] << 32 | pairs[:, 1]), 1 << 32))


def _collinear(ends: np.ndarray, pairs: np.ndarray, pixel: float) -> tuple[np.ndarray, np.ndarray]:
    """The pairs that continue each other in a straight line, and the two outermost ends of each."""
    a, b = ends[pairs[:, 0]], ends[pairs[:, 1]]
    apart = np.linalg.norm(a[:, :, None] - b[:, None], axis=3).reshape(-1, 4)
    far_a, far_b = np.divmod(apart.argmax(axis=1), 2)
    rows = np.arange(len(pairs))
    start, stop = a[rows, far_a], b[rows, far_b]
    into, out = (a[rows, 1 - far_a] - start) @ [1, 1j], (stop - b[rows, 1 - far_b]) @ [1, 1j]
    end_to_end = apart.max(axis=1) > np.abs(into) + np.abs(out) - 3 * pixel
    straight = end_to_end & (np.abs(np.angle(out * into.conj())) < COLLINEAR)
    return pairs[straight], np.stack([start, stop], axis=1)[straight]


def _inherited(connections: np.ndarray, bridged: np.ndarray, first_index: int) -> np.ndarray:
    """A bridge is connected to whatever just one of its two halves is connected to."""
    touches = (connections[None, :, :, None] == bridged[:, None, None, :]).any(axis=3)
    bridge, connection = np.nonzero(touches[..., 0] != touches[..., 1])
    return np.column_stack([bridge + first_index, connections[connection, touches[bridge, connection, 0].astype(int)]])


@kernel
def _split(points: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Marks the first edgel of each segment, and one past the last edgel."""
    cut = np.zeros(len(points) + 1, np.bool_)
    for start in starts:
        cut[start] = True
    first = 0
    while first < len(points):
        last = first
        while not cut[last + 1]:
            last += 1
        dx, dy = points[last, 0] - points[first, 0], points[last, 1] - points[first, 1]
        chord = np.sqrt(dx * dx + dy * dy)
        corner, furthest = -1, min(MOST_DEVIATION, max(LEAST_DEVIATION, MOST_BOW * chord))
        for i in range(first + SHORTEST, last + 2 - SHORTEST):
            sx, sy = points[i, 0] - points[first, 0], points[i, 1] - points[first, 1]
            # A loop has no chord to deviate from, so it is cut at its far side.
            deviation = abs(sx * dy - sy * dx) / chord if chord > SHORTEST else np.sqrt(sx * sx + sy * sy)
            if deviation > furthest:
                corner, furthest = i, deviation
        if corner < 0:
            first = last + 1
        else:
            cut[corner] = True
    return cut
