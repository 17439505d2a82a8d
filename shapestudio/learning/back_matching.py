"""Matching a shape back into the training boxes, which puts them in point-to-point correspondence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from shapestudio.detection.template import Template
from shapestudio.features.contours import Contours
from shapestudio.geometry.procrustes import align_together
from shapestudio.learning.examples import each
from shapestudio.learning.training_boxes import TrainingBox
from shapestudio.matching.rpm import Match
from shapestudio.matching.shape import Shape
from shapestudio.progress import Progress

MatchBack = Callable[[Shape], tuple[list[Match], np.ndarray]]
"""`back_match` into one view's boxes."""


@dataclass(frozen=True, eq=False)
class BackMatches:
    matches: list[Match]
    """One shape, matched back into each training box."""
    aligned: np.ndarray
    """(boxes, k, 2): those matches after Procrustes analysis."""

    @property
    def qualities(self) -> np.ndarray:
        """The matched share of each back-match's points."""
        return np.array([match.masses.mean() for match in self.matches])


def back_match(
    template: Template, training_boxes: Sequence[TrainingBox], progress: Progress, edges: Sequence[Contours] = ()
) -> tuple[list[Match], np.ndarray]:
    """The shape matched to each box's edges, and the matches aligned, where they lie in their boxes on average."""
    pairs = list(zip(edges or [one.own for one in training_boxes], training_boxes, strict=True))
    matches = list(each(lambda pair: template.match_in_box(pair[0], pair[1].box), pairs, "Matching back", progress))
    in_boxes = np.mean(
        [one.aligned(match.points, template.box) for one, match in zip(training_boxes, matches, strict=True)], axis=0
    )
    return matches, align_together(np.array([match.deformed for match in matches]), in_boxes)
