"""Stages 3 and 4: improve the shape by matching it back into the boxes, then learn how it varies."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from shapestudio.geometry import strokes as curves
from shapestudio.learning.assembly import Assembly
from shapestudio.learning.back_matching import BackMatches, MatchBack, back_match  # noqa: F401
from shapestudio.matching.shape import Shape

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
FEWEST_POINTS = 8
"""A pruning that leaves fewer has failed, and is undone."""


@dataclass(frozen=True, eq=False)
class Refinement(BackMatches):
    """One iteration. Its matches are of the shape that it began with."""

    mean: Shape
    dropped: np.ndarray
    """(k,) the mean's points that the result does not keep."""
    result: Shape


@dataclass(frozen=True, eq=False)
class Deformation(BackMatches):
    shape: Shape
    """The mean and modes of the aligned back-matches."""


def refine(assembly: Assembly, match_back: MatchBack) -> Iterator[Refinement]:
    spacing = max(FIRST_SPACING, sum(map(curves.length, assembly.strokes)) / MOST_FIRST_POINTS)
    shape = Shape.sampled(assembly.strokes, spacing)
    confidences = np.repeat(assembly.stroke_confidences, [len(set(path)) for path in shape.paths])
    for _ in range(MOST_PRUNINGS):
        matches, aligned = match_back(shape)
        mean = Shape(aligned.mean(axis=0), shape.paths)
        shape, remaining = mean.only(~_redundant(mean, confidences, REDUNDANT * spacing))
        if len(remaining) < FEWEST_POINTS:
            shape, remaining = mean, np.arange(len(mean.points))
        confidences, dropped = confidences[remaining], ~np.isin(np.arange(len(mean.points)), remaining)
        yield Refinement(matches, aligned, mean, dropped, shape)
        if dropped.mean() <= SETTLED:
            break


def learn_deformation(shape: Shape, match_back: MatchBack) -> Deformation:
    matches, aligned = match_back(shape)
    return Deformation(matches, aligned, shape.with_variation(aligned).with_holes())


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
