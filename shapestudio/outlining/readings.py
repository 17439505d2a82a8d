"""A finder may read a prompt in several ways: the shirt, the rider, or rider and horse. Here one is chosen."""

from collections.abc import Sequence

import numpy as np

from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.networks.figure_finder import Answer
from shapestudio.outlining.grid import ImageGrid
from shapestudio.outlining.pieces import without_specks

CLOSE_CALL = 0.07
"""Readings whose merits differ by less than about this are mixed, which evens out their noise."""
NOTHING = -12.0
"""The logit of plain background."""


def on_grid(answer: Answer, extent: Box, grid: ImageGrid) -> np.ndarray:
    """(readings, rows, columns)."""
    return np.array([grid.resampled(one, extent) for one in answer.logits])


def merits(
    readings: np.ndarray, confidences: np.ndarray, grid: ImageGrid, box: Box, neighbours: Sequence[Box]
) -> np.ndarray:
    """The sum of three overlaps: the one that the finder expects, that with the box, and `steadiness`."""
    if len(readings) == 1:
        return confidences
    fits = overlaps([grid.box_around(without_specks(one > 0)) for one in readings], [box, *neighbours])
    # One that fits a neighbour's box better than its own is the neighbour.
    return confidences + 2 * fits[:, 0] - fits.max(axis=1) + list(map(steadiness, readings))


def steadiness(logits: np.ndarray) -> float:
    """The overlap of the masks at a strict and a lenient threshold."""
    return int(np.count_nonzero(logits > 1)) / max(int(np.count_nonzero(logits > -1)), 1)


def agreement(readings: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """The overlap of each reading with a map in [0, 1]."""
    masks = (readings > 0).reshape(len(readings), -1).astype(np.float32)
    shared = masks @ expected.ravel()
    return shared / np.maximum(masks.sum(axis=1) + expected.sum() - shared, 1)


def mixed(readings: np.ndarray, merit: np.ndarray) -> np.ndarray:
    weights = np.exp((merit - merit.max()) / CLOSE_CALL)
    return np.tensordot((weights / weights.sum()).astype(np.float32), readings, 1)
