"""From evidence to a figure: a finder's answer, read in the light of the box, the neighbours and the class."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from shapestudio.features.figure import Figure
from shapestudio.features.frames import object_size
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.outline import Outline
from shapestudio.networks.figure_finder import chances
from shapestudio.outlining import readings, snapping
from shapestudio.outlining.evidence import SLACK, Effort, Evidence
from shapestudio.outlining.grid import ImageGrid
from shapestudio.outlining.pieces import SPECK, holes_of, own_pieces, with_real_holes, without_specks
from shapestudio.outlining.request import NO_CLICKS
from shapestudio.outlining.sharpening import sharpened

WALL = 4.0
"""Logits for each cell: how steeply they fall at the box and the image's border."""
SLENDER = 0.3
"""A figure's thickness over its size, below which it is slender. That of a disc or a square is 0.5."""
SECOND_OPINION = 0.5
"""The weight of the small finder's logits beside the large one's, for a slender class."""
PLAUSIBLE = 0.4
"""A reading whose merit is within this of the best may still know of a hole."""
HINTS_KEPT = 0.2
"""The share of the class's hints that still counts once the finder has heard them."""


class Outlined(NamedTuple):
    """What is kept of a figure."""

    outline: Outline
    confidence: float
    answer: tuple[np.ndarray, Box] | None = None


@dataclass(frozen=True, eq=False)
class ObjectFigure:
    """One object's figure."""

    grid: ImageGrid
    logits: np.ndarray
    """Positive on the object, and never on the grid's border."""
    cut: np.ndarray
    """Where the box or the image ends, although the object goes on."""
    confidence: float
    """The overlap with the truth that the finder expects."""
    is_given: bool = False
    """It is the outline that the object had, unchanged."""
    answer: tuple[np.ndarray, Box] | None = None
    """The best reading of the finder's first answer, from 0 to 255, and what it covers. It is only drawn."""

    @property
    def extent(self) -> Box:
        return self.grid.box_around(self.logits > 0)

    @property
    def is_slender(self) -> bool:
        """Twice the area over the perimeter is a bar's width, and a disc's radius."""
        mask = (self.logits > 0).view(np.uint8)
        rings = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
        thickness = 2 * int(np.count_nonzero(mask)) / max(sum(cv2.arcLength(one, True) for one in rings), 1)
        return thickness * self.grid.cell < SLENDER * object_size(self.extent)

    def outlined(self, size: tuple[int, int]) -> Outlined | None:
        """In an image of this size. None if the object keeps the outline that it had."""
        return None if self.is_given else Outlined(self.outline().clipped(size), self.confidence, self.answer)

    def outline(self) -> Outline:
        outline = Figure(self.grid.frame, self.logits, self.cut).outline(speck=0)
        # A box that lies wholly inside an object cuts it all round.
        return (
            outline
            if outline.strokes
            else replace(outline, strokes=tuple(np.vstack([one, one[:1]]) for one in outline.polygons))
        )


def decide(evidence: Evidence) -> ObjectFigure:
    grid, style = evidence.grid, evidence.request.style
    last, logits = reconsidered(evidence)
    logits = snapping.inset(logits, grid, style.inset)
    if style.correction is not None:
        logits += grid.resampled(last.weighed_cues(style.correction), last.covered)
    logits = _snapped(logits, evidence)
    if not (logits[evidence.depth > 1] > 0).any():
        logits = _last_resort(evidence)
    logits, cut = _bounded(logits, evidence)
    logits = with_real_holes(own_pieces(logits, grid, evidence.neighbours), evidence.rgb, solid=style.solid)
    first = (255 * chances(evidence.answer.logits[evidence.merits.argmax()])).astype(np.uint8), evidence.covered
    return ObjectFigure(grid, logits, cut, float(last.answer.confidences[last.merits.argmax()]), answer=first)


def reconsidered(evidence: Evidence) -> tuple[Evidence, np.ndarray]:
    """The finder's last word, and the logits that follow from it and the class's hints.

    The hints are coarse. Given back as a prompt with the first answer, they come out fitted to the image's edges.
    """
    grid, close_up, box = evidence.grid, evidence.close_up, evidence.box
    hints, expected = evidence.hints()
    logits = evidence.mixed(expected)
    if evidence.request.guessed:
        extent = grid.box_around(without_specks(logits > 0) & (evidence.depth > 0))
        if snapping.gaps(extent, box).min() < -SLACK * object_size(box) / 2 and extent.area > 0:
            box = Box.around([box, extent.grown(SLACK * object_size(box))])
    if evidence.effort == Effort.GLANCE and box == evidence.box:
        return evidence, logits + hints
    prompt = close_up.grid.resampled(np.minimum(logits + hints, WALL * evidence.depth), grid.extent, readings.NOTHING)
    answer, covered = close_up.answer(box, NO_CLICKS, chances(prompt), evidence.neighbours)
    last = replace(evidence, answer=answer, covered=covered)
    logits = last.mixed(expected) + HINTS_KEPT * hints
    if evidence.effort == Effort.GLANCE:
        return last, logits
    if evidence.request.style.slender:
        logits += SECOND_OPINION * evidence.second_opinion
    logits = _with_agreed_holes(logits, evidence)
    return last, sharpened(logits, evidence.rgb, last.coarseness)


def _with_agreed_holes(logits: np.ndarray, evidence: Evidence) -> np.ndarray:
    """SAM's readings often differ on a hole, and their mixture fills it. The small finder then has the casting vote."""
    figure, plausible = logits > 0, evidence.readings[evidence.merits > evidence.merits.max() - PLAUSIBLE]
    least = SPECK * np.count_nonzero(figure)
    disputed = figure & np.any([(areas > least)[labels] for labels, areas in map(holes_of, plausible > 0)], axis=0)
    if not disputed.any():
        return logits
    labels, areas = holes_of(evidence.second_opinion > 0)
    known, filled = (np.bincount(labels[where], minlength=len(areas)) for where in (disputed, figure))
    agreed = (areas > 0) & (known > areas / 4) & (filled > areas / 2)
    near = cv2.dilate(agreed[labels].view(np.uint8), np.ones((5, 5), np.uint8)) > 0
    return np.where(near, np.minimum(logits, evidence.second_opinion), logits)


def _snapped(logits: np.ndarray, evidence: Evidence) -> np.ndarray:
    grid, box, tightness = evidence.grid, evidence.box, evidence.request.style.tightness
    extent = grid.box_around(without_specks(logits > 0))
    trust = snapping.say_of(box) * (snapping.tightness(snapping.gaps(extent, box)) if tightness is None else tightness)
    # A guessed box is about as exact as the finder, so they meet halfway.
    trust /= 2 if evidence.request.guessed else 1
    return snapping.snapped(logits, grid, extent, box, trust) if extent.area > 0 and trust > 0 else logits


def _last_resort(evidence: Evidence) -> np.ndarray:
    """The finder saw nothing, so the class's silhouette stands in, or else the box."""
    if evidence.silhouette is not None and (evidence.silhouette[evidence.depth > 1] > 0.5).any():
        return WALL * (2 * evidence.silhouette - 1)
    return WALL * evidence.grid.depth_in(evidence.box)


def _bounded(logits: np.ndarray, evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
    """The logits of what lies within the bounds, and where the figure was cut."""
    depth, grid = evidence.depth, evidence.grid
    slack = SLACK * object_size(evidence.box) / grid.cell
    goes_on = (logits > 0) & (depth < -slack)
    cut = cv2.dilate(goes_on.view(np.uint8), np.ones((2 * int(slack) + 3,) * 2, np.uint8)) > 0
    return np.minimum(logits, WALL * depth), cut & (depth < 1)
