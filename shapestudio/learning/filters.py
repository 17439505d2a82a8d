"""A view's window filter: the mean of its boxes' cells, weighed against what any photograph holds."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from shapestudio.detection.combined.scanning import CellFilter, Grid, describe
from shapestudio.geometry.boxes import Box
from shapestudio.learning.members import Member
from shapestudio.networks.features import FeatureNetwork

WHITENING = 0.6
"""The power of the cells' covariance that is divided out. The full 1 would blow up the noise of small shifts."""
USUAL_AGREEMENT = 0.6
"""Between two objects of a class, over that of one with itself. It counts as one pair."""


def mean_filter(box: Box, members: Sequence[Member], network: FeatureNetwork) -> tuple[CellFilter, float]:
    """A linear discriminant. It gives a new object of the class about 1, and ordinary background 0.

    Also how well two of the members agree, from 0 to 1.
    """
    grid = Grid.over(box)
    cells = np.array([describe(one.training_box.contours.cells, grid, one.placement(box)) for one in members])
    # Neighbouring cells of any photograph are alike. Undoing that keeps a few examples from teaching it again.
    down, across = (_whitening(side, network.statistics.neighbour_correlation) for side in cells.shape[1:3])
    whitened = (down @ (across @ cells).reshape(len(cells), grid.rows, -1)).reshape(cells.shape)
    products = whitened.reshape(len(cells), -1) @ cells.reshape(len(cells), -1).T
    own, pairs = np.trace(products) / len(cells), len(cells) * (len(cells) - 1)
    # A box matches itself far better than any other, so only different ones say what to expect.
    expected = (products.sum() - np.trace(products) + USUAL_AGREEMENT * own) / (pairs + 1)
    weights = (whitened.mean(axis=0) / max(expected, 0.05 * own, 1e-3)).astype(np.float32)
    return CellFilter(box, weights, 0.0, grid.cell), float(expected / (own + 1e-9))


@cache
def _whitening(count: int, correlation: float) -> np.ndarray:
    values, vectors = np.linalg.eigh(correlation ** np.abs(np.subtract.outer(np.arange(count), np.arange(count))))
    return (vectors * values**-WHITENING @ vectors.T).astype(np.float32)
