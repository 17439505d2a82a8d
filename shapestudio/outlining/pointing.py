"""Finding the box of the object under a single click, whose size nobody has told."""

from collections.abc import Iterator

import numpy as np

from shapestudio.features.analysed import AnalysedImage
from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.networks.figure_finder import FigureFinder
from shapestudio.outlining import readings
from shapestudio.outlining.close_ups import CloseUp, own_frame
from shapestudio.outlining.grid import ImageGrid
from shapestudio.outlining.pieces import piece_at
from shapestudio.outlining.snapping import gaps

FEW_ZOOMS, MANY_ZOOMS = (9, 3), (32, 16, 8, 4, 2)
"""The whole image is looked at, and these fractions of it around the click: few, if each takes a costly encoding."""
LEAST_VIEW = 48
"""Pixels."""
CELLS = 160
"""Along a view: enough for a box."""
CONFIRMATION = 0.6
"""Merit for a figure that another view finds too."""
WHOLENESS = 0.25
"""Merit for twice the size. Finders are surest of parts, and people mean whole objects."""
CUT_PENALTY = 0.6
"""Merit that a reading loses for each side of the view that it runs into, as the background does."""


def overview(image: AnalysedImage, finder: FigureFinder) -> CloseUp:
    """Of the whole image."""
    frame = own_frame(Box(0, 0, *image.size), finder, image.size)
    return image.recall((finder.name, frame), lambda: CloseUp.of(image.picture.rgb, frame, finder))


def box_at(image: AnalysedImage, point: np.ndarray, finder: FigureFinder) -> tuple[Box, list[CloseUp]]:
    """Also returns the close-ups that it made, the closest first."""
    size, (x, y) = image.size, point
    zooms = FEW_ZOOMS if finder.fixed_side else MANY_ZOOMS
    sides = (max(size) / zoom / (1 + 2 * finder.margin) for zoom in zooms if max(size) / zoom >= LEAST_VIEW)
    frames = (own_frame(Box.centred(x, y, side, side), finder, size) for side in sides)
    close_ups = [*(CloseUp.of(image.picture.rgb, frame, finder) for frame in frames), overview(image, finder)]
    seen = [(index, *one) for index, close_up in enumerate(close_ups) for one in _figures(close_up, point, size)]
    if not seen:
        return Box.centred(x, y, LEAST_VIEW / 2, LEAST_VIEW / 2).clipped(*size), close_ups
    views, boxes, merits = zip(*seen, strict=True)
    confirmed = (overlaps(boxes, boxes) * np.not_equal.outer(views, views)).max(axis=1)
    wholeness = np.log2([box.size for box in boxes])
    return boxes[np.argmax(merits + CONFIRMATION * confirmed + WHOLENESS * wholeness)], close_ups


def _figures(close_up: CloseUp, point: np.ndarray, size: tuple[int, int]) -> Iterator[tuple[Box, float]]:
    """The box and merit of the piece under the point, in each reading that has one."""
    region = close_up.frame.region
    answer, covered = close_up.answer(None, np.array([[*point, 1]]), None, ())
    grid = ImageGrid.over(region, max(region.width, region.height) / CELLS)
    # An object may well run into the image's own border.
    penalties = CUT_PENALTY * np.where(np.equal(region, (0, 0, *size)), 0.1, 1)
    for reading, confidence in zip(readings.on_grid(answer, covered, grid), answer.confidences, strict=True):
        piece = piece_at(point, grid, (reading > 0) & (grid.depth_in(region) > 0))
        if piece.any():
            box = grid.box_around(piece).clipped(*size)
            yield box, confidence + readings.steadiness(reading) - penalties @ (gaps(box, region) < grid.cell)
