"""Stages 3 and 4: improve the shape by matching it back into the boxes, then learn how it varies."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from shapestudio.detection.template import Template
from shapestudio.geometry import strokes as curves
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.procrustes import align_together
from shapestudio.learning.assembly import Assembly
from shapestudio.learning.examples import each
from shapestudio.learning.retracing import agreement, retrace
from shapestudio.learning.training_boxes import TrainingBox
from shapestudio.matching.rpm import Match
from shapestudio.matching.shape import Shape
from shapestudio.progress import Progress

FIRST_SPACING = 0.045
"""Model units between the assembled shape's points: coarse, since its strokes lie double."""
MOST_FIRST_POINTS = 250
"""It bounds the cost of matching back a cluttered assembly."""
REDUNDANT = 0.75
"""Of the points' spacing."""
SETTLED = 0.1
"""Pruning ends once it drops no more than this share of the points."""
MOST_PRUNINGS = 3
"""It ends after so many rounds in any case, since retracing follows."""
RETRACINGS = 4
"""Each lets the shape grow a little along the object's rim."""
FEWEST_POINTS = 8
"""A pruning that leaves fewer has failed, and is undone."""


@dataclass(frozen=True, eq=False)
class Refinement:
    """One iteration."""

    matches: list[Match]
    """The shape that it began with, matched back into each training box."""
    aligned: np.ndarray
    """(boxes, k, 2): those matches after Procrustes analysis."""
    mean: Shape
    dropped: np.ndarray
    """(k,) the mean's points that the result does not keep."""
    result: Shape
    agreement: np.ndarray | None = None
    """If the result was retraced: the map, over `extent`, whose ridges it follows."""
    extent: Box | None = None

    @property
    def qualities(self) -> np.ndarray:
        """The matched share of each back-match's points."""
        return np.array([match.masses.mean() for match in self.matches])


@dataclass(frozen=True, eq=False)
class Deformation:
    matches: list[Match]
    aligned: np.ndarray
    shape: Shape
    """The mean and modes of the aligned back-matches."""


def refine(
    assembly: Assembly, training_boxes: Sequence[TrainingBox], model_box: Box, points: int, progress: Progress
) -> Iterator[Refinement]:
    """Drop redundant points until few go, as the paper does; then retrace the shape a few times."""
    spacing = max(FIRST_SPACING, sum(map(curves.length, assembly.strokes)) / MOST_FIRST_POINTS)
    shape = Shape.sampled(assembly.strokes, spacing)
    confidences = np.repeat(assembly.stroke_confidences, [len(set(path)) for path in shape.paths])
    for _ in range(MOST_PRUNINGS):
        matches, aligned = back_match(Template(shape, model_box), training_boxes, progress)
        mean = Shape(aligned.mean(axis=0), shape.paths)
        shape, remaining = mean.only(~_redundant(mean, confidences, REDUNDANT * spacing))
        if len(remaining) < FEWEST_POINTS:
            shape, remaining = mean, np.arange(len(mean.points))
        confidences, dropped = confidences[remaining], ~np.isin(np.arange(len(mean.points)), remaining)
        yield Refinement(matches, aligned, mean, dropped, shape)
        if dropped.mean() <= SETTLED:
            break
    for _ in range(RETRACINGS):
        step = retraced(shape, training_boxes, model_box, points, progress)
        shape = step.result
        yield step


def retraced(
    shape: Shape, training_boxes: Sequence[TrainingBox], model_box: Box, points: int, progress: Progress
) -> Refinement:
    matches, aligned = back_match(Template(shape, model_box), training_boxes, progress)
    mean, extent = Shape(aligned.mean(axis=0), shape.paths), model_box.grown(0.12)
    agreed = agreement(training_boxes, matches, mean.points, extent)
    strokes = retrace(agreed, extent)
    result = Shape.sampled(strokes, sum(map(curves.length, strokes)) / points) if strokes else mean
    dropped = curves.distances(mean.points, result.points).min(axis=1) > result.spacing
    return Refinement(matches, aligned, mean, dropped, result, agreed, extent)


def learn_deformation(
    shape: Shape, training_boxes: Sequence[TrainingBox], model_box: Box, progress: Progress
) -> Deformation:
    matches, aligned = back_match(Template(shape, model_box), training_boxes, progress)
    return Deformation(matches, aligned, shape.with_variation(aligned))


def back_match(
    template: Template, training_boxes: Sequence[TrainingBox], progress: Progress
) -> tuple[list[Match], np.ndarray]:
    """The shape matched into each box, and the matches aligned, where they lie in their boxes on average."""
    matches = list(each(lambda one: template.match_in_box(one.own, one.box), training_boxes, "Matching back", progress))
    in_boxes = np.mean(
        [one.aligned(match.points, template.box) for one, match in zip(training_boxes, matches, strict=True)], axis=0
    )
    return matches, align_together(np.array([match.deformed for match in matches]), in_boxes)


def _redundant(shape: Shape, confidences: np.ndarray, reach: float) -> np.ndarray:
    """The points that lie very near, and along, a kept point of another stroke that is at least as confident."""
    stroke = np.empty(len(shape.points), int)
    for index, path in enumerate(shape.paths):
        stroke[path] = index
    parallel = np.abs(shape.tangents @ shape.tangents.T) > 0.8
    doubles = (curves.distances(shape.points, shape.points) < reach) & parallel & (stroke[:, None] != stroke)
    kept = np.zeros(len(stroke), bool)
    for point in np.argsort(-confidences, kind="stable"):
        kept[point] = not (doubles[point] & kept).any()
    return ~kept
