"""Finding the box of the object under a single click, whose size nobody has told."""

import numpy as np

from shapestudio.features.analysed import AnalysedImage
from shapestudio.geometry.boxes import Box
from shapestudio.networks.figure_finder import FigureFinder
from shapestudio.outlining import readings
from shapestudio.outlining.close_ups import CloseUp, own_frame
from shapestudio.outlining.grid import Grid
from shapestudio.outlining.pieces import labelled

ZOOMS = (9, 3)
"""The whole image is looked at, and these fractions of it around the click."""
LEAST_VIEW = 100
"""Pixels."""
CELLS = 160
CUT_PENALTY = 0.25
"""Merit that a reading loses for each side of the view that it runs into, as the background does."""


def overview(image: AnalysedImage, finder: FigureFinder) -> CloseUp:
    """Of the whole image."""
    frame = own_frame(Box(0, 0, *image.size), finder, image.size)
    return image.recall((finder.name, frame), lambda: CloseUp.of(image.picture.rgb, frame, finder))


def box_at(image: AnalysedImage, point: np.ndarray, finder: FigureFinder) -> tuple[Box, list[CloseUp]]:
    """Also returns the close-ups that it made, the closest first."""
    size, (x, y) = image.size, point
    sides = (max(size) / zoom / (1 + 2 * finder.margin) for zoom in ZOOMS if max(size) / zoom >= LEAST_VIEW)
    frames = (own_frame(Box.centred(x, y, side, side), finder, size) for side in sides)
    close_ups = [*(CloseUp.of(image.picture.rgb, frame, finder) for frame in frames), overview(image, finder)]
    best, chosen = -np.inf, Box.centred(x, y, LEAST_VIEW / 4, LEAST_VIEW / 4).clipped(*size)
    for close_up in close_ups:
        region = close_up.frame.region
        answer, covered = close_up.answer(None, np.array([[*point, 1]]), None, ())
        grid = Grid.over(region, max(region.width, region.height) / CELLS)
        options = readings.on_grid(answer, covered, grid)
        for option, merit in zip(options, answer.confidences + list(map(readings.steadiness, options)), strict=True):
            labels, _ = labelled(option > 0)
            if label := labels[grid.cells_at(point[None])][0]:
                box = grid.box_around(labels == label)
                cut = np.subtract(box, region) * (-1, -1, 1, 1) > -grid.cell
                # An object may well run into the image's own border.
                merit -= CUT_PENALTY * (cut * np.where(np.equal(region, (0, 0, *size)), 0.2, 1)).sum()
                if merit > best:
                    best, chosen = merit, box.clipped(*size)
    return chosen, close_ups
