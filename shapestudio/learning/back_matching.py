"""Matching a shape back into the training boxes, which puts them in point-to-point correspondence."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from shapestudio.detection.template import IN_A_BOX, Template
from shapestudio.features.contours import Contours
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.placement import Placement
from shapestudio.geometry.procrustes import align_together
from shapestudio.learning.examples import each
from shapestudio.learning.training_boxes import TrainingBox
from shapestudio.matching.rpm import Match, Schedule
from shapestudio.matching.shape import Shape
from shapestudio.progress import Progress

MOST_RESIZING = 1.5
"""A figure that would make the start this much larger or smaller than its box is wrong, and the box is used."""


@dataclass(frozen=True, eq=False)
class BackMatches:
    matches: list[Match]
    """One shape, matched back into each training box."""
    aligned: np.ndarray
    """(boxes, k, 2): the back-matched shapes after Procrustes analysis."""

    @property
    def qualities(self) -> np.ndarray:
        """The matched share of each back-match's points."""
        return np.array([match.masses.mean() for match in self.matches])


@dataclass(frozen=True, eq=False)
class BackMatcher:
    training_boxes: Sequence[TrainingBox]
    model_box: Box
    starts: Sequence[Placement]
    edges: Sequence[Contours]
    """What is matched to in each training box."""
    progress: Progress

    def match(self, shape: Shape, schedule: Schedule = IN_A_BOX) -> list[Match]:
        template, pairs = Template(shape, self.model_box), list(zip(self.edges, self.starts, strict=True))
        return list(each(lambda pair: template.match(*pair, schedule=schedule), pairs, "Matching back", self.progress))

    def align(self, matches: Sequence[Match], shapes: Sequence[np.ndarray] = ()) -> np.ndarray:
        """The matches' points, or other shapes for them, aligned to where they lie in their boxes on average."""
        pairs = zip(self.training_boxes, matches, strict=True)
        in_boxes = np.mean([one.aligned(match.points, self.model_box) for one, match in pairs], axis=0)
        return align_together(np.array(shapes or [match.deformed for match in matches]), in_boxes)


def starts_on_boxes(training_boxes: Sequence[TrainingBox], model_box: Box) -> list[Placement]:
    return [Placement.fitting(model_box, one.box) for one in training_boxes]


def starts_on_figures(training_boxes: Sequence[TrainingBox], model_box: Box) -> list[Placement]:
    """Ours: by each figure's centroid and spread, since one box takes in thin legs and another cuts them off."""
    bodies = [_body(one) for one in training_boxes]
    aligned = [one.aligned(body, model_box) for one, body in zip(training_boxes, bodies, strict=True)]
    usual, starts = np.median(aligned, axis=0), []
    for one, body in zip(training_boxes, bodies, strict=True):
        zoom = (body[1] - body[0]) / (usual[1] - usual[0])
        sides = zoom * (model_box.width, model_box.height)
        plausible = np.abs(np.log(sides / (one.box.width, one.box.height))).max() < np.log(MOST_RESIZING)
        box = Box.centred(*(body.mean(axis=0) - zoom * usual.mean(axis=0)), *sides) if plausible else one.box
        starts.append(Placement.fitting(model_box, box))
    return starts


def back_match(
    template: Template, training_boxes: Sequence[TrainingBox], progress: Progress
) -> tuple[list[Match], np.ndarray]:
    """A finished shape matched to the outline of each box's figure, and those matches aligned."""
    starts, outlines = starts_on_figures(training_boxes, template.box), [one.outlined for one in training_boxes]
    matcher = BackMatcher(training_boxes, template.box, starts, outlines, progress)
    matches = matcher.match(template.shape)
    return matches, matcher.align(matches)


def _body(training_box: TrainingBox) -> np.ndarray:
    """(2, 2): the figure's centroid, less and plus its deviations, in image pixels. Without a figure, the box's."""
    figure, box = training_box.figure, training_box.box
    moments = cv2.moments(figure.mask, binaryImage=True)
    if min(moments["mu20"], moments["mu02"]) > 0:
        centre = figure.frame.to_image(np.array([moments["m10"], moments["m01"]]) / moments["m00"] + 0.5)
        spread = figure.frame.pixel * np.sqrt(np.array([moments["mu20"], moments["mu02"]]) / moments["m00"])
    else:
        centre, spread = box.centre, np.array([box.width, box.height]) / np.sqrt(12)
    return np.array([centre - spread, centre + spread])
