"""How a class's figures grow with the number of training boxes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shapestudio.evaluation.measures import Evaluation

WORTHWHILE = 0.03
"""The least gain, from half of the boxes to all of them, that promises more."""
GOOD = 0.9
"""The AP or recall from which no other method is suggested."""


@dataclass(frozen=True, eq=False)
class LearningPoint:
    boxes: float
    """The mean number that the folds' models learned from."""
    value: float
    """On the held-out images of all folds together."""
    folds: tuple[float, ...]
    """The same for each fold alone."""

    @property
    def error(self) -> float:
        return _standard_error(self.folds)


@dataclass(frozen=True, eq=False)
class LearningCurve:
    measure: str
    """The name of what the values are."""
    points: tuple[LearningPoint, ...]
    """The fewest boxes first. Each has about twice as many as the one before."""

    @property
    def more_boxes_help(self) -> bool | None:
        """Whether the last doubling gained more than is worthwhile; None if the folds disagree too much to tell."""
        if len(self.points) < 2:
            return None
        before, last = self.points[-2:]
        gain, error = last.value - before.value, _standard_error(np.subtract(last.folds, before.folds).tolist())
        if gain > max(WORTHWHILE, error):
            return True
        return False if gain + error <= 2 * WORTHWHILE else None

    @property
    def advice(self) -> str:
        if len(self.points) < 2:
            return "There are too few boxes for a learning curve. Draw more."
        before, last = self.points[-2:]
        change = (
            f"From {before.boxes:.0f} to {last.boxes:.0f} boxes, "
            f"{self.measure} went from {before.value:.0%} to {last.value:.0%}."
        )
        if self.more_boxes_help is None:
            return f"{change} The folds differ too much to tell whether more boxes help; more images would settle it."
        if self.more_boxes_help:
            return f"{change} More boxes are likely to help."
        return f"{change} More boxes like these are unlikely to help" + (
            "." if last.value >= GOOD else "; look at the misses and false alarms, or try another method."
        )


@dataclass(frozen=True, eq=False)
class CrossValidation:
    evaluation: Evaluation
    """Of every image, searched by the model that learned from all the other folds."""
    folds: int
    learning_curve: LearningCurve
    skipped: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    files_read: tuple[Path, ...] = ()


def learning_point(
    boxes: Sequence[int], pooled: Evaluation, folds: Sequence[Evaluation], threshold: float
) -> LearningPoint:
    def value(evaluation: Evaluation) -> float:
        if not pooled.finished_images:
            return evaluation.at(threshold).recall
        # Without a finished image nothing is wrong, and the area under the curve is the recall that it reaches.
        precision = evaluation.average_precision
        return evaluation.at(-np.inf).recall if precision is None else precision

    return LearningPoint(float(np.mean(boxes)), value(pooled), tuple(map(value, folds)))


def measure_name(pooled: Evaluation) -> str:
    """What `learning_point` measures."""
    return "AP" if pooled.finished_images else "recall"


def _standard_error(values: Sequence[float]) -> float:
    return float(np.std(values, ddof=1) / np.sqrt(len(values)))
