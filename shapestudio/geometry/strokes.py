"""Curves as arrays of points (n, 2). A closed stroke repeats its first point."""

import numpy as np


def walked(stroke: np.ndarray) -> np.ndarray:
    """The distance along the stroke to each of its points."""
    return np.concatenate([[0], np.hypot(*np.diff(stroke, axis=0).T).cumsum()])


def length(stroke: np.ndarray) -> float:
    return float(walked(stroke)[-1])


def is_closed(stroke: np.ndarray) -> bool:
    return len(stroke) > 3 and bool((stroke[0] == stroke[-1]).all())


def resample(stroke: np.ndarray, spacing: float) -> np.ndarray:
    """Evenly spaced points, about `spacing` apart, that keep both ends."""
    along = walked(stroke)
    steps = np.linspace(0, along[-1], max(1, round(along[-1] / spacing)) + 1)
    return np.column_stack([np.interp(steps, along, axis) for axis in stroke.T])


def smooth(stroke: np.ndarray, passes: int = 1) -> np.ndarray:
    """Average each point with its neighbours. The ends of an open stroke stay."""
    closed = is_closed(stroke)
    stroke = stroke.astype(float)
    for _ in range(passes):
        joint = (stroke[-2] + 2 * stroke[0] + stroke[1]) / 4 if closed else None
        stroke[1:-1] = (stroke[:-2] + 2 * stroke[1:-1] + stroke[2:]) / 4
        if joint is not None:
            stroke[[0, -1]] = joint
    return stroke


def simplify(stroke: np.ndarray, tolerance: float) -> np.ndarray:
    """Without the points that lie within `tolerance` of the line through those that stay. Both ends stay."""
    import cv2

    # A closed stroke has no chord to measure from, so its halves go separately; near the origin, for float32's sake.
    middle, local = len(stroke) // 2, (stroke - stroke[0]).astype(np.float32)
    first, second = (cv2.approxPolyDP(half, tolerance, False)[:, 0] for half in (local[: middle + 1], local[middle:]))
    return np.vstack([first, second[1:]]) + stroke[0]


def tangents(stroke: np.ndarray) -> np.ndarray:
    """A unit vector along the stroke at each point."""
    steps = np.gradient(stroke, axis=0)
    if is_closed(stroke):
        steps[[0, -1]] = stroke[1] - stroke[-2]
    return unit(steps)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(n, m) between points (n, 2) and (m, 2)."""
    return np.sqrt((first[:, :1] - second[:, 0]) ** 2 + (first[:, 1:] - second[:, 1]) ** 2)


def join(strokes: list[np.ndarray], reach: float) -> list[np.ndarray]:
    """Connect ends that lie within `reach` and lead towards each other, the most natural pair first."""
    strokes = list(strokes)
    while open_ones := [i for i, stroke in enumerate(strokes) if not is_closed(stroke)]:
        ends = np.concatenate([strokes[i][[0, -1]] for i in open_ones])
        inner = np.concatenate(
            [strokes[i][[min(3, len(strokes[i]) - 1), max(-4, -len(strokes[i]))]] for i in open_ones]
        )
        ahead = (unit(ends[None] - ends[:, None]) * unit(ends - inner)[:, None]).sum(axis=2)
        cost = distances(ends, ends) * (1 + (1 - np.maximum(ahead, ahead.T)) + (1 - np.minimum(ahead, ahead.T)) / 2)
        np.fill_diagonal(cost, np.inf)
        for place, i in enumerate(open_ones):
            if length(strokes[i]) < 3 * reach:
                cost[2 * place, 2 * place + 1] = cost[2 * place + 1, 2 * place] = np.inf
        a, b = sorted(divmod(int(cost.argmin()), len(cost)))
        if cost[a, b] > reach:
            break
        first, second = strokes[open_ones[a // 2]], strokes[open_ones[b // 2]]
        if a // 2 == b // 2:
            strokes[open_ones[a // 2]] = np.vstack([first, first[:1]])
        else:
            strokes[open_ones[a // 2]] = np.vstack([first if a % 2 else first[::-1], second[::-1] if b % 2 else second])
            del strokes[open_ones[b // 2]]
    return strokes


def runs(stroke: np.ndarray, kept: np.ndarray, *, shortest: int = 2) -> list[np.ndarray]:
    """The stretches of a stroke whose points are kept. One may pass through the joint of a closed stroke."""
    if kept.all():
        return [stroke]
    if is_closed(stroke):
        stroke, kept = (np.roll(one[:-1], -int(kept.argmin()), axis=0) for one in (stroke, kept))
    edges = np.flatnonzero(np.diff(np.r_[False, kept, False])).reshape(-1, 2)
    return [stroke[start:stop] for start, stop in edges if stop - start >= shortest]
