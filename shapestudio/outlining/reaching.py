"""A guessed box often cuts an end off a long object, and a finder keeps to the box. A wider look finds the whole."""

from dataclasses import replace

import numpy as np

from shapestudio.features.frames import MOST_ENLARGEMENT, Frame
from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.networks.figure_finder import chances
from shapestudio.networks.small_figure import SmallFigureFinder
from shapestudio.outlining.close_ups import CloseUp, whole_pixels
from shapestudio.outlining.evidence import neighbours_of
from shapestudio.outlining.grid import ImageGrid
from shapestudio.outlining.pieces import labelled
from shapestudio.outlining.readings import NOTHING
from shapestudio.outlining.request import NO_CLICKS, Request

WIDER = 0.18
"""Of a figure's width and height: how much the second look adds on each side."""
SURROUNDINGS = 0.45
"""Of the guessed box's longer side: room for the second look and its margin."""
LENGTH = 96
"""Of the guessed box in the close-up's pixels. So coarse a look takes a third of the time, and is enough for a box."""
CELLS = 96
"""Along a look, for reading its answer."""
LEAST_PIECE = 0.1
"""Of the largest piece's area. A smaller one does not widen the box."""
CONFIDENT = 0.75
"""The overlap that the finder expects. Where it is less sure, as in clutter, the guess is the better box."""
SAME_OBJECT = 0.4
"""An overlap. A figure that shares less with the guessed box is another object's, or a part."""


def reaching(rgb: np.ndarray, request: Request, boxes: np.ndarray) -> Request:
    """With the box of the whole object. A compact object's guess is good, and a wider look would take in neighbours."""
    if not (request.may_be_cut and request.is_plain):
        return request
    size = rgb.shape[1], rgb.shape[0]
    guess, neighbours = request.box.clipped(*size), neighbours_of(request.box, boxes)
    length = max(guess.width, guess.height)
    region = whole_pixels(guess.grown(SURROUNDINGS * length), size)
    pixel = min(max(length / LENGTH, 1 / MOST_ENLARGEMENT), region.width, region.height)
    close_up = CloseUp.of(rgb, Frame(region, pixel), SmallFigureFinder())

    def look(box: Box, silhouette: np.ndarray | None) -> tuple[Box, np.ndarray, float]:
        answer, covered = close_up.answer(box, NO_CLICKS, silhouette, neighbours)
        grid = ImageGrid.over(covered, max(covered.width, covered.height) / CELLS)
        labels, areas = labelled(grid.resampled(answer.logits[0], covered, NOTHING) > 0)
        extent = grid.box_around((areas > LEAST_PIECE * areas.max())[labels]).clipped(*size)
        return extent, chances(close_up.grid.resampled(answer.logits[0], covered, NOTHING)), answer.confidences[0]

    first, figure, _ = look(guess, None)
    if not first.area > 0:
        return request
    wider = Box.around(first.centre + (1 + 2 * WIDER) * (first.corners - first.centre))
    whole, _, confidence = look(wider.clipped(*size), figure)
    is_whole = confidence > CONFIDENT and overlaps(whole, guess)[0, 0] >= SAME_OBJECT
    return replace(request, box=whole) if is_whole else request
