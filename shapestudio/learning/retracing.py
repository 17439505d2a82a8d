"""Redrawing a shape from where the training boxes' edges agree, once the back-matches have undone their variation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from shapestudio.features.chains import find_chains
from shapestudio.geometry import strokes as curves
from shapestudio.geometry.boxes import Box
from shapestudio.learning.back_matching import BackMatches, MatchBack
from shapestudio.learning.training_boxes import TrainingBox
from shapestudio.matching.rpm import Match
from shapestudio.matching.shape import Shape
from shapestudio.matching.spline import warp
from shapestudio.parallel import ordered_map

CELL = 0.01
"""Model units: about two pixels of a crop."""
BLUR = 1.2
"""Cells."""
WEAKEST = 0.22
"""Of the agreement along the shape's best lines."""
WEAKEST_STROKE = 0.36
"""Of the same agreement: the mean that a whole stroke needs, although it may dip lower in places."""
SHORTEST_STROKE = 0.15
"""Model units. A shorter stroke would match anywhere."""
GAP = 0.13
"""Model units. Ends that lie nearer and point at each other are joined."""
UNWARP_POINTS = 33
"""About so many points carry the spline back to the mean shape. Its cost grows with their cube."""
UNWARP_STIFFNESS = 3e-4
"""The weight of bending in that spline: just enough that a stray point does not fold it."""
RETRACINGS = 4
"""Each lets the shape grow a little along the object's rim."""


@dataclass(frozen=True, eq=False)
class Retracing(BackMatches):
    """One round. Its matches are of the shape that it began with."""

    mean: Shape
    agreement: np.ndarray
    """The map, over `extent`, that the result is drawn from."""
    extent: Box
    result: Shape


def retrace(
    shape: Shape, training_boxes: Sequence[TrainingBox], model_box: Box, points: int, match_back: MatchBack
) -> Iterator[Retracing]:
    for _ in range(RETRACINGS):
        matches, aligned = match_back(shape)
        mean, extent = Shape(aligned.mean(axis=0), shape.paths), model_box.grown(0.12)
        agreed = agreement(training_boxes, matches, mean.points, extent)
        strokes = _ridges(agreed, extent)
        shape = Shape.sampled(strokes, sum(map(curves.length, strokes)) / points) if strokes else mean
        yield Retracing(matches, aligned, mean, agreed, extent, shape)


def agreement(
    training_boxes: Sequence[TrainingBox], matches: Sequence[Match], mean: np.ndarray, extent: Box
) -> np.ndarray:
    """A map over the extent of how strongly edges of one orientation recur, in cells of `CELL`."""
    rows, columns = int(extent.height / CELL), int(extent.width / CELL)

    def votes(pair: tuple[TrainingBox, Match]) -> tuple[np.ndarray, np.ndarray]:
        training_box, match = pair
        edgels = training_box.own.edgels[np.flatnonzero(training_box.own.edgels.strengths)]
        steps = edgels.tangents * training_box.contours.frame.pixel
        local = match.placement.to_model(np.vstack([edgels.points, edgels.points + steps]))
        every = max(1, len(mean) // UNWARP_POINTS)
        here, ahead = np.split(warp(local, match.deformed[::every], mean[::every], stiffness=UNWARP_STIFFNESS), 2)
        tangents = (ahead - here) @ [1, 1j]
        x, y = np.floor((here - extent[:2]) / CELL).astype(int).T
        inside = (x >= 0) & (x < columns) & (y >= 0) & (y < rows)
        # With doubled angles, edges of one orientation add up and clutter cancels.
        return (y * columns + x)[inside], (tangents**2 / (np.abs(tangents) + 1e-12) * edgels.strengths)[inside]

    cells, values = map(
        np.concatenate, zip(*ordered_map(votes, zip(training_boxes, matches, strict=True)), strict=True)
    )
    total = np.dstack(
        [np.bincount(cells, part, rows * columns).reshape(rows, columns) for part in (values.real, values.imag)]
    )
    return np.linalg.norm(cv2.GaussianBlur(total.astype(np.float32), (0, 0), BLUR), axis=2)


def _ridges(agreed: np.ndarray, extent: Box) -> list[np.ndarray]:
    """The ridges of the agreement, as smooth strokes that are joined across small gaps."""
    peak = np.partition(agreed.ravel(), -int(2 / CELL))[-int(2 / CELL)]
    chains = find_chains(agreed / np.float32(peak + 1e-12), budget=0.2, weakest=WEAKEST)
    strengths = np.split(chains.edgels.strengths, chains.starts[1:-1])
    strokes = [
        stroke * CELL + extent[:2]
        for stroke, strength in zip(chains.strokes(), strengths, strict=False)
        if strength.mean() > WEAKEST_STROKE
    ]
    joined = [stroke for stroke in curves.join(strokes, GAP) if curves.length(stroke) > SHORTEST_STROKE]
    return [curves.smooth(curves.resample(stroke, CELL), 3) for stroke in joined]
