"""Telling the classes from each other and from clutter, by how close-ups resemble those that were learned."""

from dataclasses import dataclass

import numpy as np

from shapestudio.compiled import kernel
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


def resemblances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(n, m) in [0, 1]: a Gaussian of the distances between descriptions."""
    return _gaussian(first, np.vecdot(second, second), first @ second.T)


def _gaussian(first: np.ndarray, second_squares: np.ndarray, products: np.ndarray) -> np.ndarray:
    return np.exp(-np.clip(np.vecdot(first, first)[:, None] + second_squares - 2 * products, 0, 40))


@kernel
def _products(rows: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """`rows @ samples.T`. For a few rows it takes half of BLAS's time, since the samples stay bytes."""
    products = np.empty((len(rows), len(samples)), np.float32)
    for j in range(len(samples)):
        for i in range(len(rows)):
            total = np.float32(0)
            for k in range(samples.shape[1]):
                total += rows[i, k] * np.float32(samples[j, k])
            products[i, j] = total
    return products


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
        require(
            fits and (self.samples.shape, self.samples.dtype) == ((len(self.weights), length), np.int8), "the judge"
        )

    @property
    def describer(self) -> Describer:
        return DESCRIBERS[self.network]

    def descriptions(self, image: Reductions, extents: np.ndarray) -> np.ndarray:
        """(n, d)."""
        looks = self.describer.describe([self.describer.close_up(image, one) for one in extents])
        return np.hstack([looks, proportions(extents, max(image.size))], dtype=np.float32)

    def __call__(self, descriptions: np.ndarray) -> np.ndarray:
        """(n, classes)."""
        standard = (descriptions - self.centre) * self.scales
        products = _products(np.ascontiguousarray(standard * self.steps, np.float32), self.samples)
        return _gaussian(standard, self._squares, products) @ self.weights

    @lazy
    def _squares(self) -> np.ndarray:
        samples = self.samples * self.steps
        return np.vecdot(samples, samples)
