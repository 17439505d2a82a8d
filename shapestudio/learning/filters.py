"""Training a filter of cells to tell objects from everything around them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from shapestudio.detection.combined.scanning import CellFilter
from shapestudio.features.cells import CHANNELS
from shapestudio.geometry.boxes import Box
from shapestudio.learning.svm import train_svm

NEIGHBOUR_CORRELATION = 0.6
"""Between adjacent cells of ordinary photographs."""
WHITENING = 0.3
COST = 10.0


@dataclass(frozen=True, eq=False)
class Samples:
    """Descriptions (n, rows, columns, channels), and for each whether it is an object and the example it is from."""

    descriptions: np.ndarray
    positive: np.ndarray
    examples: np.ndarray

    @classmethod
    def of(cls, descriptions: Sequence[np.ndarray], positive: bool, example: int, grid: np.ndarray) -> "Samples":
        stack = np.array(descriptions, np.float32).reshape(len(descriptions), *grid.shape[:2], CHANNELS)
        return cls(_whitened(stack), np.full(len(stack), positive), np.full(len(stack), example))

    @classmethod
    def joined(cls, parts: Sequence["Samples"]) -> "Samples":
        fields = zip(*((one.descriptions, one.positive, one.examples) for one in parts), strict=True)
        return cls(*map(np.concatenate, fields))


def train_filter(samples: Samples, box: Box, used: np.ndarray | None = None) -> CellFilter:
    costs = COST * (np.ones(len(samples.positive)) if used is None else used)
    weights, bias = train_svm(samples.descriptions.reshape(len(costs), -1), samples.positive, costs)
    return CellFilter(box, _whitened(weights.reshape(1, *samples.descriptions.shape[1:]))[0], float(bias))


def _whitened(stack: np.ndarray) -> np.ndarray:
    """Neighbouring cells of any photograph are alike. Undoing that keeps a few examples from teaching it again."""
    count, rows, columns, channels = stack.shape
    across = _whitening(columns) @ stack
    return (_whitening(rows) @ across.reshape(count, rows, columns * channels)).reshape(stack.shape)


@cache
def _whitening(count: int) -> np.ndarray:
    values, vectors = np.linalg.eigh(
        NEIGHBOUR_CORRELATION ** np.abs(np.subtract.outer(np.arange(count), np.arange(count)))
    )
    return (vectors * values**-WHITENING @ vectors.T).astype(np.float32)
