"""Ours: redrawing a shape from where the boxes' figures agree, once the back-matches have undone their variation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from shapestudio.features.figure import Figure
from shapestudio.geometry import strokes as curves
from shapestudio.geometry.boxes import Box
from shapestudio.learning.back_matching import BackMatcher, BackMatches
from shapestudio.learning.training_boxes import TrainingBox
from shapestudio.matching.rpm import Match, Schedule
from shapestudio.matching.shape import Shape
from shapestudio.matching.spline import warp
from shapestudio.outlining.grid import ImageGrid

ROUNDS = 3
"""The first closes the shape. Each further one aligns the figures by what the last has added, such as legs."""
SCHEDULE = Schedule(first=0.08, last=0.015, steps=8, bending=1.0, affine=8.0)
"""Stiff: a supple spline would fold a figure's limbs into a shape that has none yet."""
CELL = 0.01
"""Model units: about two pixels of a crop."""
COARSE_STEP = 4
"""Cells between the places at which a spline is worked out."""
MARGIN = 0.1
"""Model units around the model's box, beside the grid's own border: room for limbs that few boxes take in."""
UNWARP_POINTS = 33
"""About so many points carry the mean shape to the one that was matched. The cost grows with their cube."""
UNWARP_STIFFNESS = 3e-4
"""The weight of bending in that spline: just enough that a stray point does not fold it."""
FEWEST_WITNESSES = 0.2
"""The share of the boxes that must take a place in, for their agreement on it to count in full."""
WITNESSES = 7
"""Boxes: as many in any case, so that two or three wrong figures add nothing."""
BOX_RIM = 0.03
"""Of an object's size. A figure network ends its figure this near to the box, whether the object ends or not."""
LIMB_WIDTH = 13
"""Cells. A ridge of the agreement up to this width is a limb that lies a little differently in each box."""
LIMB_GAIN = 1.5
"""Times a ridge's height over its surroundings, added to it. A limb then needs about a third of the figures."""
SOLID = 0.75
"""Agreement. A ridge beside more than this belongs to the body's rim, and is not raised."""


@dataclass(frozen=True, eq=False)
class Retracing(BackMatches):
    """One round. Its matches are of the shape that it began with, to the figures' outlines."""

    mean: Shape
    agreement: np.ndarray
    """Over `extent`: of the boxes that take a place in, the share whose figure covers it."""
    extent: Box
    result: Shape
    """The line on which the agreement is a half, once its narrow ridges are raised."""


def retrace(shape: Shape, points: int, matcher: BackMatcher) -> Iterator[Retracing]:
    coarse = ImageGrid.over(matcher.model_box.grown(MARGIN), COARSE_STEP * CELL)
    grid = ImageGrid(coarse.extent, (COARSE_STEP * coarse.shape[0], COARSE_STEP * coarse.shape[1]))
    places = np.dstack(np.meshgrid(coarse.centres(0), coarse.centres(1))).reshape(-1, 2).astype(float)
    for _ in range(ROUNDS):
        matches = matcher.match(shape, SCHEDULE)
        aligned = matcher.align(matches)
        mean, every = Shape(aligned.mean(axis=0), shape.paths), max(1, len(shape.points) // UNWARP_POINTS)
        basis = shape.basis.at(warp(places, mean.points[::every], shape.points[::every], stiffness=UNWARP_STIFFNESS))
        agreed = _agreement(matcher.training_boxes, matches, basis.reshape(*coarse.shape, -1))
        rings = outline_of_agreement(agreed, grid, len(matches))
        shape = Shape.sampled(rings, sum(map(curves.length, rings)) / points) if rings else mean
        yield Retracing(matches, aligned, mean, agreed, grid.extent, shape)


def outline_of_agreement(agreed: np.ndarray, grid: ImageGrid, boxes: int) -> list[np.ndarray]:
    """Closed strokes. Raising ridges lengthens limbs, but makes no piece of its own, and needs more than one box."""
    smooth = cv2.GaussianBlur(agreed, (0, 0), 1.2)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (LIMB_WIDTH, LIMB_WIDTH))
    ridges = np.maximum(cv2.morphologyEx(smooth, cv2.MORPH_TOPHAT, disc) - 1 / boxes, 0)
    ridges *= cv2.dilate(smooth, np.ones((5, 5))) < SOLID
    above = cv2.GaussianBlur(agreed + LIMB_GAIN * ridges, (0, 0), 0.8) - 0.5
    pieces = cv2.connectedComponents((above > 0).view(np.uint8))[1]
    above[(np.bincount(pieces.ravel(), smooth.ravel() > 0.5) == 0)[pieces] & (pieces > 0)] = -0.5
    above[[0, -1]] = above[:, [0, -1]] = -0.5
    rings = Figure(grid.frame, above, np.zeros(grid.shape, bool)).rings()
    return [ring for outer, holes in rings for ring in (outer, *holes)]


def _agreement(training_boxes: Sequence[TrainingBox], matches: Sequence[Match], basis: np.ndarray) -> np.ndarray:
    """`basis` is the matches' spline basis on the coarse grid. What lies outside a box is unknown, and not ground."""
    weights = np.array([match.masses.mean() for match in matches]) ** 2 + 1e-6
    total = np.zeros((COARSE_STEP * basis.shape[0], COARSE_STEP * basis.shape[1], 2), np.float32)
    for one, match, weight in zip(training_boxes, matches, (weights / weights.sum()).tolist(), strict=True):
        frame, mask = one.figure.frame, one.figure.mask
        (left, top), (right, bottom) = frame.to_working(np.reshape(one.box, (2, 2))).tolist()
        rim = BOX_RIM * one.box.size / frame.pixel
        left, top, right, bottom = np.maximum(np.round([left + rim, top + rim, right - rim, bottom - rim]), 0).astype(
            int
        )
        seen = mask.copy()
        seen[top:bottom, left:right] = 1
        places = frame.to_working(match.placement.to_image(basis @ match.coefficients[-1])) - 0.5
        dense = cv2.resize(places.astype(np.float32), total.shape[1::-1])
        total += cv2.remap(cv2.merge([mask, seen]) * np.float32(weight), dense, None, cv2.INTER_LINEAR)
    return total[..., 0] / np.maximum(total[..., 1], min(max(FEWEST_WITNESSES, WITNESSES / len(matches)), 1))
