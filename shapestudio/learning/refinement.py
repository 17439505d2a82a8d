"""Stages 3 and 4: improve the shape by matching it back into the boxes, then learn how it varies."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from shapestudio.geometry import strokes as curves
from shapestudio.learning.assembly import Assembly
from shapestudio.learning.back_matching import BackMatcher, BackMatches
from shapestudio.learning.relinking import relink
from shapestudio.matching.rpm import Match, Schedule
from shapestudio.matching.shape import Shape

SCHEDULE = Schedule(first=0.06, last=0.023, steps=7, bending=0.7, affine=10.0)
"""Stiff, or the shape would shrink with every iteration; and it ends warm, so that doubled lines find the same edge."""
USUAL_LENGTH = 4.0
"""Model units: about that of an outline. It turns the wanted number of points into their spacing."""
MOST_POINTS = 400
"""It bounds the cost of matching back a cluttered assembly."""
REDUNDANT_ACROSS = 0.028
"""Model units. Lines that lie nearer are one; the two sides of a mug's handle lie twice as far apart."""
REDUNDANT_ALONG = 0.7
"""Of the points' spacing: a little over the half within which a stroke always has a point."""
PARALLEL = 0.7
"""A cosine. Lines that meet at a wider angle make a corner, and neither is redundant."""
SETTLED = 0.1
"""Refinement ends once it drops no more than this share of the points, as in the paper."""
MOST_ITERATIONS = 3
"""Where edges are as cluttered as a giraffe's, further ones only wear the shape away."""
FEWEST_POINTS = 8
"""A pruning that leaves fewer has failed, and is undone."""


@dataclass(frozen=True, eq=False)
class Refinement(BackMatches):
    """One iteration. Its matches are of the shape that it began with."""

    mean: Shape
    dropped: np.ndarray
    """(k,) the mean's points that the result does not keep."""
    result: Shape
    """Evenly spaced along the kept points."""


@dataclass(frozen=True, eq=False)
class Deformation(BackMatches):
    shape: Shape
    """The mean and modes of the aligned back-matches."""


def refine(assembly: Assembly, points: int, matcher: BackMatcher) -> Iterator[Refinement]:
    """Match back, average and drop the redundant points, until few are dropped."""
    spacing = USUAL_LENGTH / points
    shape = _sampled(assembly.strokes, spacing)
    confidences = _carried(np.concatenate(assembly.confidences), np.concatenate(assembly.strokes), shape)
    for _ in range(MOST_ITERATIONS):
        matches = matcher.match(shape, SCHEDULE)
        aligned = matcher.align(matches, [_on_the_edges(match) for match in matches])
        mean = Shape(aligned.mean(axis=0), shape.paths)
        kept = np.flatnonzero(~redundant(mean, confidences))
        paths = [kept[path] for path in relink(mean.points[kept], mean.tangents[kept], shape.spacing)]
        paths = paths if sum(map(len, paths)) >= FEWEST_POINTS else list(mean.paths)
        kept = np.concatenate(paths)
        shape = _sampled([curves.smooth(curves.resample(mean.points[path], spacing / 2), 2) for path in paths], spacing)
        confidences = _carried(confidences[kept], mean.points[kept], shape)
        dropped = ~np.isin(np.arange(len(mean.points)), kept)
        yield Refinement(matches, aligned, mean, dropped, shape)
        if dropped.mean() <= SETTLED:
            break


def learn_deformation(shape: Shape, matcher: BackMatcher) -> Deformation:
    matches = matcher.match(shape)
    aligned = matcher.align(matches)
    return Deformation(matches, aligned, shape.with_variation(aligned).with_holes())


def redundant(shape: Shape, confidences: np.ndarray) -> np.ndarray:
    """The points that lie very near, and along, a kept point that is at least as confident and no neighbour."""
    points, tangents = shape.points @ [1, 1j], shape.tangents @ [1, 1j]
    offsets = (points - points[:, None]) * tangents.conj()
    doubles = (np.abs(offsets.real) < REDUNDANT_ALONG * shape.spacing) & (np.abs(offsets.imag) < REDUNDANT_ACROSS)
    doubles &= np.abs(shape.tangents @ shape.tangents.T) > PARALLEL
    for path in shape.paths:
        for step in (1, 2):
            doubles[path[step:], path[:-step]] = doubles[path[:-step], path[step:]] = False
    kept = np.zeros(len(points), bool)
    for point in np.argsort(-confidences, kind="stable"):
        kept[point] = not (doubles[point] & kept).any()
    return ~kept


def _on_the_edges(match: Match) -> np.ndarray:
    """The match's targets Y, as far as each was found. A stiff spline alone cannot lay two lines on one edge."""
    return match.deformed + np.sqrt(match.masses.clip(0))[:, None] * (match.targets[-1, :, :2] - match.deformed)


def _sampled(strokes: list[np.ndarray], spacing: float) -> Shape:
    return Shape.sampled(strokes, max(spacing, sum(map(curves.length, strokes)) / MOST_POINTS))


def _carried(values: np.ndarray, places: np.ndarray, shape: Shape) -> np.ndarray:
    """For each of the shape's points, the value of the nearest place."""
    return values[curves.distances(shape.points, places).argmin(axis=1)]
