"""Choosing where a score of 0.5 lies, from how a model scores its own training images."""

from collections.abc import Sequence

import numpy as np

from shapestudio.detection.competition import SAME_OBJECT
from shapestudio.detection.maps import Suppression
from shapestudio.detection.results import Detection
from shapestudio.geometry.boxes import overlaps
from shapestudio.learning.examples import Example

FOLDS = 3
"""Of the training images, each scored by filters that did not see it. Every fold costs a training."""


def objects_and_clutter(
    candidates: Sequence[Detection], values: np.ndarray, example: Example
) -> tuple[np.ndarray, np.ndarray]:
    """The best value on each true box that was found, and the values of the distinct false alarms."""
    if not candidates:
        return np.empty(0), np.empty(0)
    boxes = np.array([one.box for one in candidates])
    best = np.where(overlaps(example.boxes, boxes) > SAME_OBJECT, values, -np.inf).max(axis=1)
    kept = Suppression().survivors(boxes, values)
    return best[np.isfinite(best)], values[kept][example.is_clutter(boxes[kept])]
