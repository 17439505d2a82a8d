"""Groups of k adjacent segments (kAS), their descriptors and their dissimilarity. A PAS has k = 2."""

from dataclasses import dataclass

import numpy as np

from shapestudio.compiled import kernel
from shapestudio.features.segments import Segments

OFFSET_WEIGHT = 4.0
"""Of a midpoint's offset, in the group's own scale. It and the next are the papers' weights in D."""
ORIENTATION_WEIGHT = 2.0
"""For each radian. The logarithm of a ratio of lengths has the weight 1."""
NEAR_VERTICAL = 0.2
"""The sine of the angle from the vertical within which left and right are too unsure to order by."""


@dataclass(frozen=True, eq=False)
class Kas:
    members: np.ndarray
    """(n, k) indices of segments, in the descriptor's order."""
    locations: np.ndarray
    scales: np.ndarray
    strengths: np.ndarray
    descriptors: np.ndarray
    """(n, 4k − 2): the other midpoints' offsets from the first, k orientations, k lengths."""

    def __len__(self) -> int:
        return len(self.members)

    def __getitem__(self, which: np.ndarray) -> "Kas":
        return Kas(
            self.members[which],
            self.locations[which],
            self.scales[which],
            self.strengths[which],
            self.descriptors[which],
        )


def find_kas(segments: Segments, k: int = 2) -> Kas:
    members = _paths(segments, k)
    midpoints = segments.ends.mean(axis=1)
    directions = segments.ends[:, 1] - segments.ends[:, 0]
    lengths = np.maximum(np.hypot(*directions.T), 1e-6)
    members = np.take_along_axis(members, _order(midpoints[members]), axis=1)
    middles = midpoints[members]
    spread = np.linalg.norm(middles[:, :, None] - middles[:, None], axis=3).max(axis=(1, 2))
    scales = np.maximum(spread if k > 1 else lengths[members[:, 0]], 1e-6)
    descriptors = np.hstack(
        [
            (middles[:, 1:] - middles[:, :1]).reshape(len(members), 2 * k - 2) / scales[:, None],
            (np.arctan2(directions[:, 1], directions[:, 0]) % np.pi)[members],
            lengths[members] / scales[:, None],
        ]
    )
    return Kas(members, middles.mean(axis=1), scales, segments.strengths[members].mean(axis=1), descriptors)


def descriptor_segments(descriptors: np.ndarray) -> np.ndarray:
    """The end points (n, k, 2, 2) of the groups that descriptors stand for, centred and of unit scale."""
    midpoints, orientations, lengths = _unpack(descriptors)
    halves = lengths[..., None] / 2 * np.stack([np.cos(orientations), np.sin(orientations)], axis=2)
    midpoints = midpoints - midpoints.mean(axis=1, keepdims=True)
    return np.stack([midpoints - halves, midpoints + halves], axis=2)


def dissimilarities(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """D (n, m) between descriptors (n, 4k − 2) and (m, 4k − 2).

    The segments' order flips near the vertical, so the lower D of both orders counts.
    """
    return compare(first, second)[0]


def compare(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """D, and where it is lower once the segments of `first` that have no fixed place are reversed."""
    k = (first.shape[1] + 2) // 4
    straight = list(range(k))
    flipped = straight[::-1] if k <= 2 else [0, *straight[:0:-1]]
    rows = np.stack([_table(first, straight), _table(first, flipped)], axis=1)
    return _compare(rows, np.ascontiguousarray(_table(second, straight).transpose(1, 2, 0)))


def _unpack(descriptors: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    count, k = len(descriptors), (descriptors.shape[1] + 2) // 4
    midpoints = np.hstack([np.zeros((count, 2)), descriptors[:, : 2 * k - 2]]).reshape(count, k, 2)
    return midpoints, descriptors[:, 2 * k - 2 : 3 * k - 2], descriptors[:, 3 * k - 2 :]


def _table(descriptors: np.ndarray, order: list[int]) -> np.ndarray:
    """(n, k, 4): each segment's offset from the first, orientation and log length."""
    midpoints, orientations, lengths = (part[:, order] for part in _unpack(descriptors))
    return np.ascontiguousarray(np.dstack([midpoints - midpoints[:, :1], orientations, np.log(lengths)]), np.float32)


def _paths(segments: Segments, k: int) -> np.ndarray:
    """Every set of k segments that forms a path in the network, once."""
    paths = np.arange(len(segments))[:, None]
    steps = np.vstack([segments.connections, segments.connections[:, ::-1]])
    steps = steps[np.argsort(steps[:, 0], kind="stable")]
    starts = np.searchsorted(steps[:, 0], np.arange(len(segments) + 1))
    first_edgels = np.where(segments.spans[:, :, 1] > 0, segments.spans[:, :, 0], segments.spans[:, :1, 0])
    for _ in range(k - 1):
        counts = np.diff(starts)[paths[:, -1]]
        source = np.repeat(np.arange(len(paths)), counts)
        following = steps[starts[paths[source, -1]] + np.arange(len(source)) - (counts.cumsum() - counts)[source], 1]
        # A bridge covers the edgels of its halves, so a path may not hold both.
        repeats = (first_edgels[paths[source]][..., None] == first_edgels[following][:, None, None]).any(axis=(1, 2, 3))
        paths = np.column_stack([paths[source], following])[~repeats]
    paths = np.sort(paths, axis=1)
    return paths[np.unique(paths @ (len(segments) ** np.arange(k)), return_index=True)[1]]


def _order(midpoints: np.ndarray) -> np.ndarray:
    """Left to right, or top to bottom near the vertical. Of more than two, the most central goes first."""
    steps = midpoints[:, None] - midpoints[:, :, None]
    vertical = np.abs(steps[..., 0]) <= NEAR_VERTICAL * np.linalg.norm(steps, axis=3)
    ranks = (np.where(vertical, steps[..., 1], steps[..., 0]) < 0).sum(axis=2)
    if midpoints.shape[1] > 2:
        central = np.linalg.norm(midpoints - midpoints.mean(axis=1, keepdims=True), axis=2).argmin(axis=1)
        ranks[np.arange(len(ranks)), central] = -1
    return np.argsort(ranks, axis=1, kind="stable")


@kernel
def _compare(rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    count, half_turn = columns.shape[2], np.float32(np.pi)
    lowest, flipped = np.empty((len(rows), count), np.float32), np.empty((len(rows), count), np.bool_)
    for a in range(len(rows)):
        sums = np.zeros((2, count), np.float32)
        for order in range(2):
            for segment in range(len(columns)):
                x, y = rows[a, order, segment, 0], rows[a, order, segment, 1]
                angle, length = rows[a, order, segment, 2], rows[a, order, segment, 3]
                for b in range(count):
                    dx, dy = x - columns[segment, 0, b], y - columns[segment, 1, b]
                    turn = abs(angle - columns[segment, 2, b])
                    sums[order, b] += (
                        np.float32(OFFSET_WEIGHT) * np.sqrt(dx * dx + dy * dy)
                        + np.float32(ORIENTATION_WEIGHT) * min(turn, half_turn - turn)
                        + abs(length - columns[segment, 3, b])
                    )
        for b in range(count):
            lowest[a, b], flipped[a, b] = min(sums[0, b], sums[1, b]), sums[1, b] < sums[0, b]
    return lowest, flipped
