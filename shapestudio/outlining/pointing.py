"""Finding the box of the object under a single click, whose size nobody has told."""

import numpy as np

from shapestudio.geometry.boxes import Box
from shapestudio.networks.figure_finder import FigureFinder
from shapestudio.outlining import readings
from shapestudio.outlining.close_ups import CloseUp, own_frame
from shapestudio.outlining.grid import Grid
from shapestudio.outlining.pieces import labelled

ZOOMS = (1, 3, 9)
"""The whole image is looked at, and these fractions of it around the click."""
LEAST_VIEW = 100
"""Pixels."""
CELLS = 160
CUT_PENALTY = 0.25
"""Merit that a reading loses for each side of the view that it runs into, as the background does."""


def box_at(rgb: np.ndarray, point: np.ndarray, finder: FigureFinder) -> Box:
    size = rgb.shape[1], rgb.shape[0]
    best, chosen = -np.inf, Box.centred(*point, LEAST_VIEW / 4, LEAST_VIEW / 4).clipped(*size)
    for zoom in (one for one in ZOOMS if one == 1 or max(size) / one >= LEAST_VIEW):
        side = max(size) / zoom / (1 + 2 * finder.margin)
        guess = Box(0, 0, *size) if zoom == 1 else Box.centred(*point, side, side)
        close_up = CloseUp.of(rgb, own_frame(guess, finder, size), finder)
        region = close_up.frame.region
        answer, covered = close_up.answer(None, np.array([[*point, 1]]), None, ())
        grid = Grid.over(region, max(region.width, region.height) / CELLS)
        options = readings.on_grid(answer, covered, grid)
        for option, merit in zip(options, answer.confidences + readings.steadiness(options), strict=True):
            labels, _ = labelled(option > 0)
            if label := labels[grid.cells_at(point[None])][0]:
                box = grid.box_around(labels == label)
                cut = np.subtract(box, region) * (-1, -1, 1, 1) > -grid.cell
                # An object may well run into the image's own border.
                merit -= CUT_PENALTY * (cut * np.where(np.equal(region, (0, 0, *size)), 0.2, 1)).sum()
                if merit > best:
                    best, chosen = merit, box.clipped(*size)
    return chosen
