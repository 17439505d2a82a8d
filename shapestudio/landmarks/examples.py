"""The objects that landmarks are carried from, all turned to lie alike."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shapestudio.errors import require
from shapestudio.geometry.placement import Placement
from shapestudio.geometry.strokes import distances, unit
from shapestudio.landmarks import looks
from shapestudio.landmarks.looks import PLACES, Looks
from shapestudio.landmarks.surroundings import Surroundings
from shapestudio.lazy import lazy

DEPTH = 96
"""Numbers to a cell. More no longer change a match."""
NEAR_A_LANDMARK = 0.07
"""In diagonals. The cells that are as near count as much as all others together."""


@dataclass(frozen=True, eq=False)
class Grids:
    """The examples as one set of networks sees them."""

    mean: np.ndarray
    """(channels,), over their cells."""
    directions: np.ndarray
    """(channels, DEPTH), in which those differ most."""
    stored: np.ndarray
    """(examples, cells, DEPTH), in 127ths."""

    def __post_init__(self) -> None:
        fits = self.mean.ndim == 1 and self.directions.shape == (len(self.mean), DEPTH)
        require(fits and self.stored.shape[1:] == (len(PLACES), DEPTH), "the examples' looks")

    @classmethod
    def of(cls, examples: Sequence[Looks]) -> "Grids":
        mean = np.mean([np.hstack(one).mean(axis=0) for one in examples], axis=0)
        cells = np.array([_normalised(one, mean) for one in examples])
        # Neighbouring cells are much alike, so some thousands tell the directions as well as all.
        some = cells.reshape(-1, len(mean))[:: len(examples) // 5 * 2 + 1]
        directions = np.linalg.eigh(some.T @ some)[1][:, : -DEPTH - 1 : -1].astype(np.float32)
        return cls(mean, directions, np.round(127 * cells @ directions).astype(np.int8))

    @lazy
    def cells(self) -> np.ndarray:
        return self.stored.astype(np.float32) / 127

    def reduced(self, seen: Looks) -> np.ndarray:
        """(cells, DEPTH). The product of two cells is about the mean cosine of their layers."""
        return _normalised(seen, self.mean) @ self.directions


def _normalised(seen: Looks, mean: np.ndarray) -> np.ndarray:
    means = np.split(mean, np.cumsum([one.shape[1] for one in seen[:-1]]))
    return np.hstack([unit(one - own) for one, own in zip(seen, means, strict=True)]) / len(seen) ** 0.5


@dataclass(frozen=True, eq=False)
class Examples:
    landmarks: np.ndarray
    """(examples, n, 3): x and y in its plane, and 0 if it lacks that one."""
    weights: np.ndarray
    """(examples, cells), each row summing to 1."""
    stances: np.ndarray
    """(examples, 2): the angle at which each lay, and 1 if it was mirrored."""
    small: Grids
    large: Grids | None
    """With DINOv2."""
    handedness: float = 1.0
    """From 0 to 1: how well the looks tell an object from its mirror image."""
    mirroring: float = 0.3
    """The probability that an object shows a side that no example did."""

    def __post_init__(self) -> None:
        count = len(self.stances)
        fits = self.landmarks.ndim == 3 and self.landmarks.shape[::2] == (count, 3) and self.stances.shape == (count, 2)
        fits = fits and self.weights.shape == (count, len(PLACES)) and (self.weights.max(axis=1) > 0).all()
        for grids, channels in ((self.small, looks.SMALL_CHANNELS), (self.large, looks.LARGE_CHANNELS)):
            fits = fits and (grids is None or (len(grids.stored), len(grids.mean)) == (count, channels))
        fits = fits and 0 <= self.handedness <= 1 and 0 < self.mirroring < 1
        require(count and fits, "the list of examples")

    @property
    def best(self) -> Grids:
        return self.large or self.small

    @lazy
    def usual(self) -> np.ndarray:
        return usual_places(self.landmarks)

    def cells_of(self, around: Surroundings, placement: Placement) -> np.ndarray:
        """An object's, in the terms of `best`."""
        return self.best.reduced(looks.looks_of(around, placement, large=self.large is not None))


def usual_places(landmarks: np.ndarray) -> np.ndarray:
    """(n, 2): the mean place of each of the examples' landmarks, or NaN."""
    counts = landmarks[..., 2:].sum(axis=0)
    return landmarks[..., :2].sum(axis=0) / np.where(counts, counts, np.nan)


def cell_weights(cells: np.ndarray, inside: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """A cell in the box counts by how unlike it is to all outside. Those at the landmarks (n, 2) count besides."""
    cells = unit(cells)
    own = inside * np.maximum(1 - (cells @ cells[~inside].T).max(axis=1, initial=0), 0.02)
    near = np.exp(-((distances(PLACES, landmarks).min(axis=1) / NEAR_A_LANDMARK) ** 2) / 2)
    near[near < 0.05 * near.max()] = 0
    weights = sum(one / max(one.sum(), 1e-12) for one in (own, near))
    return (weights / np.sum(weights)).astype(np.float32)
