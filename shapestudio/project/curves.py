"""Curves in one column, as little-endian doubles: the number of curves, the length of each, then all points."""

from collections.abc import Sequence

import numpy as np


def pack_curves(curves: Sequence[np.ndarray]) -> bytes | None:
    if not curves:
        return None
    lengths = [len(curves), *map(len, curves)]
    return np.concatenate([lengths, *(np.ravel(curve) for curve in curves)]).astype("<f8").tobytes()


def unpack_curves(data: bytes | None) -> tuple[np.ndarray, ...]:
    if data is None:
        return ()
    numbers = np.frombuffer(data, "<f8")
    start = int(numbers[0]) + 1
    return tuple(np.split(numbers[start:].reshape(-1, 2).copy(), np.cumsum(numbers[1 : start - 1]).astype(int)))


def are_curves(data: object) -> bool:
    """Whether a column's value is one that `pack_curves` could have made."""
    if not isinstance(data, bytes) or not data or len(data) % 8:
        return False
    numbers = np.frombuffer(data, "<f8")
    if not (np.abs(numbers).max() < 1e9 and numbers[0] >= 1):
        return False
    lengths = numbers[1 : int(numbers[0]) + 1].tolist()
    are_counts = all(one >= 0 and one.is_integer() for one in lengths)
    return are_counts and bool(1 + numbers[0] + 2 * sum(lengths) == len(numbers))
