"""Stage 1: the parts of a class are the PAS that recur with like shape, place and size in its boxes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from shapestudio.detection.shape.hough import Parts
from shapestudio.features.codebook import Codebook
from shapestudio.geometry.boxes import Box
from shapestudio.learning.training_boxes import TrainingBox

SOFT_REACH = 1.75
"""Of γ: a PAS votes for every type within this. The same stretch of two outlines seldom falls into the same cluster."""
CELL = 0.04
"""Model units: the side of a voting space's cells, a little under `SPREAD`."""
SPREAD = 0.05
"""Model units: the deviation by which a vote is blurred, since boxes are drawn roughly."""
SCALES = 0.06 * 1.4 ** np.arange(10)
"""Model units: the scales that PAS vote for, from a detail to the whole object."""
SCALE_SPREAD = 0.9
"""Steps of `SCALES`."""
MOST_PARTS = 200
"""It bounds the cost of voting in a search."""
WEAKEST = 0.15
"""Of the best part's confidence."""


@dataclass(frozen=True, eq=False)
class TrainingPas:
    """The PAS of all training boxes, in model units."""

    training_boxes: np.ndarray
    """(n,) the training box that each lies in."""
    segments: np.ndarray
    """(n, 2) its segments' indices in that training box."""
    descriptors: np.ndarray
    locations: np.ndarray
    scales: np.ndarray
    strengths: np.ndarray


@dataclass(frozen=True, eq=False)
class Voting:
    pas: TrainingPas
    extent: Box
    """What a voting space covers, in model units."""
    spaces: np.ndarray
    """(types, len(SCALES), rows, columns), smoothed."""
    parts: Parts
    part_types: np.ndarray
    part_levels: np.ndarray
    """Each part's index into `SCALES`."""


def gather_pas(training_boxes: Sequence[TrainingBox], model_box: Box, on_rim: bool = False) -> TrainingPas:
    """`on_rim` is ours: it takes only those that follow their box's figure."""
    pairs = [(one, one.rim_pas if on_rim else one.pas) for one in training_boxes]
    return TrainingPas(
        training_boxes=np.repeat(np.arange(len(pairs)), [len(pas) for _, pas in pairs]),
        segments=np.concatenate([pas.members for _, pas in pairs]),
        descriptors=np.concatenate([pas.descriptors for _, pas in pairs]),
        locations=np.concatenate([one.aligned(pas.locations, model_box) for one, pas in pairs]),
        scales=np.concatenate([pas.scales * model_box.size / one.box.size for one, pas in pairs]),
        strengths=np.concatenate([pas.strengths for _, pas in pairs]),
    )


def vote_for_parts(pas: TrainingPas, codebook: Codebook, model_box: Box) -> Voting:
    rows, columns = (int(side / CELL) + 4 for side in (model_box.height, model_box.width))
    extent = Box.centred(0, 0, columns * CELL, rows * CELL)
    weights = codebook.similarities(pas.descriptors) * pas.strengths[:, None]
    x, y = np.clip((pas.locations - extent[:2]) // CELL, 0, (columns - 1, rows - 1)).astype(int).T
    step = np.log(SCALES[1] / SCALES[0])
    level = np.clip(np.round(np.log(pas.scales / SCALES[0]) / step), 0, len(SCALES) - 1).astype(int)

    votes = np.zeros((len(codebook), len(SCALES), rows, columns), np.float32)
    voter, kind = np.nonzero(weights)
    np.add.at(votes, (kind, level[voter], y[voter], x[voter]), weights[voter, kind])
    spaces = _blur(rows, SPREAD / CELL) @ votes @ _blur(columns, SPREAD / CELL)
    spaces = (_blur(len(SCALES), SCALE_SPREAD) @ spaces.reshape(len(codebook), len(SCALES), -1)).reshape(votes.shape)
    maxima = _maxima(spaces)
    maxima = maxima[np.argsort(-spaces[tuple(maxima.T)], kind="stable")[:MOST_PARTS]]
    types, levels = maxima[:, 0], maxima[:, 1]
    parts = Parts(
        descriptors=codebook.types[types],
        locations=(maxima[:, :1:-1] + 0.5) * CELL + extent[:2],
        scales=SCALES[levels],
        confidences=spaces[tuple(maxima.T)].astype(float) / spaces.max(),
        threshold=codebook.threshold,
    )
    return Voting(pas, extent, spaces, parts, types, levels)


def _blur(count: int, sigma: float) -> np.ndarray:
    """The matrix of a Gaussian filter."""
    apart = np.subtract.outer(np.arange(count), np.arange(count)) / sigma
    return (np.exp(-(apart**2) / 2) * (np.abs(apart) < 3.5) / (sigma * np.sqrt(2 * np.pi))).astype(np.float32)


def _maxima(spaces: np.ndarray) -> np.ndarray:
    """(n, 4) indices of the strong cells that no neighbour in their own space exceeds."""
    cells, padded = np.argwhere(spaces > WEAKEST * spaces.max()), np.pad(spaces, [(0, 0), *[(1, 1)] * 3])
    for step in product([0], *[range(3)] * 3):
        cells = cells[spaces[tuple(cells.T)] >= padded[tuple((cells + step).T)]]
    return cells
