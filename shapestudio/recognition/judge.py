"""Telling the classes from each other and from clutter, by how close-ups resemble those that were learned."""

from dataclasses import dataclass

import numpy as np

from shapestudio.errors import require
from shapestudio.lazy import lazy
from shapestudio.recognition.looks import DESCRIBERS, Describer
from shapestudio.recognition.reductions import Reductions
from shapestudio.recognition.sightings import AXIS, SIDES

LEVELS = 127
"""Stored descriptions are whole numbers within this, so that a model stays small."""
PROPORTIONS, SIZE_COLUMN = 4, -3
"""How many numbers `proportions` gives, and which is the size."""


def proportions(extents: np.ndarray, image_length: float) -> np.ndarray:
    """The logarithms of each object's elongation and of its size as a share of the image, and its axis."""
    length, width = np.log(np.maximum(extents[:, SIDES], 1)).T
    return np.column_stack([length - width, (length + width) / 2 - np.log(image_length), extents[:, AXIS]])


def resemblances(first: np.ndarray, second: np.ndarray, second_squares: np.ndarray | None = None) -> np.ndarray:
    """(n, m) in [0, 1]: a Gaussian of the distances between descriptions. The second's squared lengths may be known."""
    squares = (
        np.vecdot(first, first) + (np.vecdot(second, second) if second_squares is None else second_squares)[:, None]
    )
    return np.exp(-np.clip(squares - 2 * (second @ first.T), 0, 40)).T


@dataclass(frozen=True, eq=False)
class Judge:
    """Kernel ridge regression. Its verdict is near 1 for a class's objects, and near 0 for all else."""

    network: str
    centre: np.ndarray
    """(d,): the mean description, which ends in the `proportions`."""
    scales: np.ndarray
    """(d,): they give each part of a description its share of a distance."""
    samples: np.ndarray
    """int8 (n, d): the close-ups that were learned, centred and scaled, in `steps`."""
    steps: np.ndarray
    weights: np.ndarray
    """(n, classes)."""

    def __post_init__(self) -> None:
        require(self.network in DESCRIBERS and self.samples.ndim == self.weights.ndim == 2, "the judge")
        length = sum(self.describer.lengths) + PROPORTIONS
        fits = {one.shape for one in (self.centre, self.scales, self.steps)} == {(length,)}
        require(fits and self.samples.shape == (len(self.weights), length), "the judge")

    @property
    def describer(self) -> Describer:
        return DESCRIBERS[self.network]

    def descriptions(self, image: Reductions, extents: np.ndarray) -> np.ndarray:
        """(n, d)."""
        looks = self.describer.describe([self.describer.close_up(image, one) for one in extents])
        return np.hstack([looks, proportions(extents, max(image.size))], dtype=np.float32)

    def __call__(self, descriptions: np.ndarray) -> np.ndarray:
        """(n, classes)."""
        return resemblances((descriptions - self.centre) * self.scales, *self._samples) @ self.weights

    @lazy
    def _samples(self) -> tuple[np.ndarray, np.ndarray]:
        samples = self.samples * self.steps
        return samples, np.vecdot(samples, samples)
