"""Distances and angles between landmarks, which the user names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from shapestudio.errors import InputError

DIMENSIONS = "dimensions"
"""In a category's `extra`: the names of the landmarks of each dimension, by its name."""


@dataclass(frozen=True)
class Dimension:
    name: str
    landmarks: tuple[str, ...]
    """The two ends of a distance, or three for an angle, with its corner in the middle."""

    def __post_init__(self) -> None:
        if not self.name.strip():
            raise InputError("a distance or an angle needs a name")
        if len(self.landmarks) not in (2, 3) or len(set(self.landmarks)) < len(self.landmarks):
            raise InputError(f"{self.name}: a distance needs two different landmarks, and an angle three")

    @property
    def is_angle(self) -> bool:
        return len(self.landmarks) == 3

    def places(self, names: Sequence[str]) -> list[int] | None:
        """Of its landmarks among a class's, which may also be given by their number from 1. None if one is unknown."""
        known = {str(place + 1): place for place in range(len(names))} | {one: at for at, one in enumerate(names)}
        return [known[one] for one in self.landmarks] if known.keys() >= set(self.landmarks) else None

    def values(self, landmarks: np.ndarray, names: Sequence[str]) -> np.ndarray:
        """Pixels, or degrees from 0 to 180, for landmarks (n, k, 2). NaN where one of its own is."""
        if (places := self.places(names)) is None:
            return np.full(len(landmarks), np.nan)
        first, middle, *last = (landmarks[:, places] @ [1, 1j]).T
        if not last:
            return np.abs(first - middle)
        turn = (first - middle) * (last[0] - middle).conj()
        return np.where(turn == 0, np.nan, np.abs(np.angle(turn, deg=True)))


def dimensions_of(extra: Mapping[str, Any]) -> list[Dimension]:
    """Those that a category keeps. Whatever else another program has put under that name is passed over."""
    kept = extra.get(DIMENSIONS)
    return [
        Dimension(name, tuple(ends))
        for name, ends in (kept.items() if isinstance(kept, dict) else ())
        if name.strip() and isinstance(ends, list) and all(isinstance(one, str) for one in ends)
        if len(set(ends)) == len(ends) in (2, 3)
    ]
