"""Training a filter of cells to tell objects from everything around them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from shapestudio.detection.combined.scanning import CellFilter, Grid
from shapestudio.features.cells import ORIENTATIONS
from shapestudio.geometry.boxes import Box
from shapestudio.lazy import lazy
from shapestudio.learning.svm import train_svm
from shapestudio.networks.features import FeatureNetwork

WHITENING = 0.3
"""The power of the cells' covariance that is divided out. The full 0.5 would blow up the noise of small shifts."""
COST = 10.0
"""The SVM's C, for descriptions of mean length 1: high, since a few boxes can always be told from the rest."""


@dataclass(frozen=True, eq=False)
class Samples:
    """Descriptions (n, rows, columns, channels), and for each whether it is an object and the example it is from."""

    descriptions: np.ndarray
    positive: np.ndarray
    examples: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence["Samples"]) -> "Samples":
        fields = zip(*((one.descriptions, one.positive, one.examples) for one in parts), strict=True)
        return cls(*map(np.concatenate, fields))


@dataclass(frozen=True)
class FilterTrainer:
    """For the filters of one view."""

    box: Box
    network: FeatureNetwork

    @lazy
    def grid(self) -> Grid:
        return Grid.over(self.box)

    def samples(self, descriptions: Sequence[np.ndarray], positive: bool, example: int) -> Samples:
        shape = (len(descriptions), self.grid.rows, self.grid.columns, ORIENTATIONS + self.network.channels)
        stack = np.array(descriptions, np.float32).reshape(shape)
        return Samples(self._whitened(stack), np.full(len(stack), positive), np.full(len(stack), example))

    def train(self, samples: Samples, used: np.ndarray | None = None) -> CellFilter:
        costs = COST * (np.ones(len(samples.positive)) if used is None else used)
        weights, bias = train_svm(samples.descriptions.reshape(len(costs), -1), samples.positive, costs)
        weights = self._whitened(weights.reshape(1, *samples.descriptions.shape[1:]))[0]
        return CellFilter(self.box, weights, float(bias), self.grid.cell)

    def _whitened(self, stack: np.ndarray) -> np.ndarray:
        """Neighbouring cells of any photograph are alike. Undoing that keeps a few examples from teaching it again."""
        count, rows, columns, channels = stack.shape
        down, across = (_whitening(side, self.network.statistics.neighbour_correlation) for side in (rows, columns))
        return (down @ (across @ stack).reshape(count, rows, columns * channels)).reshape(stack.shape)


@cache
def _whitening(count: int, correlation: float) -> np.ndarray:
    values, vectors = np.linalg.eigh(correlation ** np.abs(np.subtract.outer(np.arange(count), np.arange(count))))
    return (vectors * values**-WHITENING @ vectors.T).astype(np.float32)
