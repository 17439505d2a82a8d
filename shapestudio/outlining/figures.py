"""From a box to a figure: a finder's answer, read in the light of the box, the neighbours and the class."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from shapestudio.features.figure import Figure
from shapestudio.features.frames import object_size
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.outline import Outline
from shapestudio.outlining import readings, snapping
from shapestudio.outlining.close_ups import CloseUp
from shapestudio.outlining.grid import Grid
from shapestudio.outlining.pieces import own_pieces, with_real_holes, without_specks
from shapestudio.outlining.request import Request

MOST_CELLS = 288
"""Along an object's longer side: three for each logit of the coarsest finder."""
FEWEST_CELLS = 32
FINEST_CELL = 0.75
"""Pixels. A finer grid shows no more, unless the object is tiny."""
SLACK = 0.03
"""Of an object's size. A figure that goes on this far beyond its box was cut by it."""
OVERREACH = 0.15
"""Of its size: how far a figure may lead beyond a guessed box in one step."""
WALL = 4.0
"""Logits for each cell: how steeply they fall at the box and the image's border."""
NO_CLICKS = np.empty((0, 3))


@dataclass(frozen=True, eq=False)
class Found:
    """One object's figure."""

    grid: Grid
    logits: np.ndarray
    """Positive on the object, and never on the grid's border."""
    cut: np.ndarray
    """Where the box or the image ends, although the object goes on."""
    confidence: float
    is_given: bool = False
    """It is the outline that the object had, unchanged."""

    @property
    def extent(self) -> Box:
        return self.grid.box_around(self.logits > 0)

    def outline(self) -> Outline:
        return Figure(self.grid.frame, self.logits, self.cut).outline(speck=0)


def grid_around(box: Box, reach: float, most_cells: int = MOST_CELLS) -> Grid:
    longer = max(box.width, box.height)
    cell = max(longer / most_cells, min(FINEST_CELL, longer / FEWEST_CELLS))
    return Grid.over(box.grown(reach), cell)


def find(close_up: CloseUp, request: Request, neighbours: Sequence[Box], size: tuple[int, int]) -> Found:
    box, style = request.box.clipped(*size), request.style
    bounds = box.grown(OVERREACH * object_size(box)).clipped(*size) if request.guessed else box
    grid = grid_around(bounds, max(SLACK * object_size(box), min(snapping.BLUR, object_size(box) / 4)))
    answer, covered = close_up.answer(box, NO_CLICKS, None, neighbours)
    options = readings.on_grid(answer, covered, grid)
    merit = readings.merits(options, answer.confidences, grid, box, neighbours)
    logits = readings.mixed(options, merit)
    extent = grid.box_around(without_specks(logits > 0))
    if extent.area > 0 and not request.guessed:
        trust = snapping.tightness(snapping.gaps(extent, box)) if style is None else style.tightness
        logits = snapping.snapped(logits, grid, extent, box, trust)
    logits, cut = bounded(logits, grid, bounds)
    logits = own_pieces(logits, grid, neighbours)
    logits = with_real_holes(logits, grid.resampled(close_up.rgb, close_up.grid.extent), None)
    return Found(grid, logits, cut, float(answer.confidences[merit.argmax()]))


def bounded(logits: np.ndarray, grid: Grid, bounds: Box) -> tuple[np.ndarray, np.ndarray]:
    """The logits of what lies inside, and where the figure was cut."""
    depth = grid.depth_in(bounds)
    slack = min(SLACK * object_size(bounds) / grid.cell, -depth[0, grid.shape[1] // 2] - 1)
    goes_on = (logits > 0) & (depth < -slack)
    cut = cv2.dilate(goes_on.view(np.uint8), np.ones((2 * int(slack) + 3,) * 2, np.uint8)) > 0
    return np.minimum(logits, WALL * depth), cut & (depth < 1)
