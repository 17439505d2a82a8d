"""Which candidates are the same object, and which are probably a piece of a better one."""

import numpy as np

from shapestudio.compiled import kernel

NESTED_FROM = 0.5
"""The shared part of the smaller of two boxes from which it starts to look like a piece of the other."""
CROSSING = 1.1
"""Two axes, as a sighting has them, that lie further apart belong to long objects which cross."""
MOSTLY = 0.65
"""A box that shares more with a sure one is rather a piece of that than an object behind it."""
LONG = 0.45
"""An object's width over its length, below which its box may be mostly empty."""


def crowding(
    extents: np.ndarray, scores: np.ndarray, classes: np.ndarray, nests: np.ndarray, shares: np.ndarray, same: float
) -> np.ndarray:
    """For each candidate, how far it is a piece of a better one, in [0, 1]; or far more if it is that one again.

    Boxes that overlap by more than `same` are one object. The tables (classes, classes) say which lie in each other,
    and which share their boxes.
    """
    order = np.argsort(-scores, kind="stable")
    result = np.empty(len(order))
    result[order] = _crowding(
        np.ascontiguousarray(extents[order, :8]), scores[order], classes[order], nests, shares, same
    )
    return result


@kernel
def _crowding(
    extents: np.ndarray, scores: np.ndarray, classes: np.ndarray, nests: np.ndarray, shares: np.ndarray, same: float
) -> np.ndarray:
    result = np.zeros(len(extents))
    for i in range(len(extents)):
        area = (extents[i, 2] - extents[i, 0]) * (extents[i, 3] - extents[i, 1])
        for j in range(i):
            width = min(extents[i, 2], extents[j, 2]) - max(extents[i, 0], extents[j, 0])
            if width <= 0 or result[j] > 1 or shares[classes[i], classes[j]]:
                continue
            shared = width * (min(extents[i, 3], extents[j, 3]) - max(extents[i, 1], extents[j, 1]))
            if shared <= 0 or (extents[i, 4] - extents[j, 4]) ** 2 + (extents[i, 5] - extents[j, 5]) ** 2 > CROSSING**2:
                continue
            other = (extents[j, 2] - extents[j, 0]) * (extents[j, 3] - extents[j, 1])
            if _lies_beside(extents[i], extents[j]) if area < other else _lies_beside(extents[j], extents[i]):
                continue
            if shared > same * (area + other - shared):
                result[i] = 1e9
                break
            if not nests[classes[i], classes[j]]:
                result[i] = max(result[i], scores[j] * (shared / min(area, other) - NESTED_FROM) / (1 - NESTED_FROM))
    return result


@kernel
def _lies_beside(small: np.ndarray, large: np.ndarray) -> bool:
    """The box of a long object at a slant has room for others in its corners."""
    if large[7] > LONG * large[6]:
        return False
    angle = np.arctan2(large[5], large[4]) / 2
    x, y = (small[0] + small[2] - large[0] - large[2]) / 2, (small[1] + small[3] - large[1] - large[3]) / 2
    return abs(y * np.cos(angle) - x * np.sin(angle)) > 0.6 * large[7]


def covered(boxes: np.ndarray, sure: np.ndarray) -> np.ndarray:
    """The share of each box that the rims of sure neighbours reach into, and may hide."""
    return _covered(np.ascontiguousarray(boxes), np.flatnonzero(sure))


@kernel
def _covered(boxes: np.ndarray, sure: np.ndarray) -> np.ndarray:
    shares = np.zeros(len(boxes))
    for i in range(len(boxes)):
        area = (boxes[i, 2] - boxes[i, 0]) * (boxes[i, 3] - boxes[i, 1])
        for j in sure:
            width = max(min(boxes[i, 2], boxes[j, 2]) - max(boxes[i, 0], boxes[j, 0]), 0.0)
            shared = width * max(min(boxes[i, 3], boxes[j, 3]) - max(boxes[i, 1], boxes[j, 1]), 0.0)
            if shared > MOSTLY * min(area, (boxes[j, 2] - boxes[j, 0]) * (boxes[j, 3] - boxes[j, 1])) and i != j:
                shares[i] = 0
                break
            shares[i] += shared / area * (i != j)
    return shares
