"""How probable it is that a proposed landmark lies within 2% of the box's diagonal of where a person would put it."""

from collections.abc import Sequence

import numpy as np

from shapestudio.geometry.strokes import distances
from shapestudio.landmarks.filters import Refined

BIAS, SPREAD, LIKENESS, MOVE = -12.0, -4.45, 6.7, -1.2
"""The weights of a logistic regression, fitted on specimens as they were photographed and on
copies that were bent and partly covered."""
SLACK = 0.01
"""In diagonals: refining moves even a landmark that was carried well by so much."""
ELSEWHERE, SWAPPED = 0.15, 0.04
"""In diagonals. Two matches disagree on a landmark if they are so far apart; less is enough if it has changed place
with another."""


def confidences(
    carried: np.ndarray, likeness: float, refined: Refined, rivals: Sequence[tuple[np.ndarray, float]]
) -> np.ndarray:
    """(n,). `rivals` are the landmarks (n, 2) for each way in which the object may lie, the chosen one first, with
    their probabilities. One chance in three that a landmark is at the other end or side makes it doubtful."""
    moves = np.linalg.norm(refined.points - carried, axis=1)
    spreads = np.log(np.maximum(refined.spreads, 1e-3)).mean(axis=0)
    logits = BIAS + SPREAD * spreads + LIKENESS * likeness + MOVE * np.log(moves + SLACK)
    agreement = sum(probability * _agrees(points, rivals[0][0]) for points, probability in rivals)
    return agreement**2 / (1 + np.exp(-logits))


def _agrees(points: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """A way that does not give a landmark does not contradict it."""
    apart = distances(points, chosen)
    own, nearest = np.diagonal(apart), np.nan_to_num(apart, nan=np.inf).min(axis=1)
    return ~((own > ELSEWHERE) | (own > SWAPPED + nearest))
