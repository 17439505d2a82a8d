"""Correcting a figure by clicks. Each changes the part that it lies in, and no other part comes or goes."""

from collections.abc import Sequence

import cv2
import numpy as np

from shapestudio.features.frames import object_size
from shapestudio.geometry.boxes import Box
from shapestudio.networks.figure_finder import chances
from shapestudio.outlining import readings
from shapestudio.outlining.close_ups import CloseUp
from shapestudio.outlining.evidence import SLACK
from shapestudio.outlining.figures import WALL, ObjectFigure
from shapestudio.outlining.grid import ImageGrid, grid_around
from shapestudio.outlining.pieces import SMALLEST, SURE, holes_of, labelled, piece_at
from shapestudio.outlining.readings import NOTHING

DRAWN_CELLS = 512
"""Along the longer side of an outline that exists already, so that its detail survives."""
PROMPTED = 16
"""A finder is told of no more than the last so many clicks. The figure remembers the others."""
DOT = 2.5
"""Cells: the radius of the least that a click changes."""
INSISTENCE = 0.12
"""Of the object's size: how far a click bends the logits, if the finder will not obey it."""
RIM = 0.015
"""Of the object's longer side: how far a click may move the rest of an edge that a finder made."""


def drawn_figure(polygons: Sequence[np.ndarray], size: tuple[int, int]) -> ObjectFigure:
    grid = grid_around(Box.around(np.clip(np.concatenate(polygons), 0, size)).grown(0.5), 0, DRAWN_CELLS)
    logits = np.minimum((1 - 2 * grid.covered_by(polygons)) * NOTHING, WALL * (grid.depth_in(grid.extent) - 2))
    return ObjectFigure(grid, logits, np.zeros(grid.shape, bool), 1.0, is_given=True)


def obeys(found: ObjectFigure, click: np.ndarray) -> bool:
    return bool(_holding(found.logits, found.grid, click[None])[0])


def _holding(logits: np.ndarray, grid: ImageGrid, clicks: np.ndarray) -> np.ndarray:
    """Which clicks hold with a cell to spare, since the outline is smoothed."""
    around = clicks[:, None, :2] + grid.cell * np.array([[0, 0], [-1, -1], [-1, 1], [1, -1], [1, 1]])
    inside = logits[grid.cells_at(around.reshape(-1, 2))].reshape(around.shape[:2]) > 0
    return (inside == (clicks[:, 2:] > 0)).all(axis=1)


def widened(bounds: Box, click: np.ndarray, size: tuple[int, int]) -> Box:
    """A click that adds beyond the box says that the object goes on there, and a little further."""
    reach = Box.around(click[:2]).grown(SLACK * object_size(bounds) + 1)
    return Box.around([bounds, reach]).clipped(*size)


def reached(found: ObjectFigure, close_up: CloseUp, bounds: Box, clicks: np.ndarray) -> Box:
    """The bounds, widened to the end of the part under the last click. The finder is asked without a box."""
    region = close_up.frame.region
    grid = grid_around(region, 0)
    known = np.vstack([[*_innermost(found), 1], clicks[-PROMPTED:]])
    piece = piece_at(
        clicks[-1], grid, (_asked(found, close_up, None, known, (), grid) > 0) & (grid.depth_in(region) > 0)
    )
    return Box.around([bounds, grid.box_around(piece)]) if piece.any() else bounds


def clicked(
    found: ObjectFigure,
    close_up: CloseUp,
    bounds: Box,
    clicks: np.ndarray,
    neighbours: Sequence[Box],
    *,
    is_drawn: bool,
) -> ObjectFigure:
    """After the last of the clicks. The figure stays within `bounds`. An edge that a person drew stays too."""
    click, grid = clicks[-1], found.grid
    before, cut = found.logits, found.cut
    if not grid.extent.grown(-2 * grid.cell).contains(bounds.corners).all():
        grid = ImageGrid.over(bounds, max(grid.cell, max(bounds.width, bounds.height) / DRAWN_CELLS))
        before, cut = grid.resampled(before, found.grid.extent, NOTHING), np.zeros(grid.shape, bool)
    after, walls = _asked(found, close_up, bounds, clicks[-PROMPTED:], neighbours, grid), WALL * grid.depth_in(bounds)
    sign = 1 if click[2] else -1
    if (lack := 1 - sign * after[grid.cells_at(click[None])][0]) > 0:
        spread = INSISTENCE * object_size(bounds)
        after += np.float32(sign * lack) * np.exp(-((_distances(grid, click) / spread) ** 2))
    after = np.minimum(after, walls)
    logits = _changed_at(click, grid, before, after)
    if not is_drawn:
        # An edge that is a little off is so all along, and a click on it tells the finder which way.
        logits = np.where(_from_edge(logits > 0) * grid.cell < RIM * max(bounds.width, bounds.height), after, logits)
    logits = _without_crumbs(logits, before)
    return ObjectFigure(
        grid, _obeying(logits, grid, clicks), cut & (np.sign(logits) == np.sign(before)), found.confidence
    )


def _asked(
    found: ObjectFigure,
    close_up: CloseUp,
    box: Box | None,
    clicks: np.ndarray,
    neighbours: Sequence[Box],
    grid: ImageGrid,
) -> np.ndarray:
    """The finder's logits, given the figure so far. Readings that obey the clicks come first."""
    earlier = close_up.grid.resampled(found.logits, found.grid.extent, NOTHING)
    answer, covered = close_up.answer(box, clicks, chances(earlier), neighbours)
    options = readings.on_grid(answer, covered, grid)
    obeyed = np.mean((options[:, *grid.cells_at(clicks)] > 0) == (clicks[:, 2] > 0), axis=1)
    return readings.mixed(options, answer.confidences + list(map(readings.steadiness, options)) + 2 * obeyed)


def _innermost(found: ObjectFigure) -> np.ndarray:
    depth = cv2.distanceTransform((found.logits > 0).view(np.uint8), cv2.DIST_L2, 3)
    return found.grid.frame.to_image(np.add(cv2.minMaxLoc(depth)[3], 0.5))


def _changed_at(click: np.ndarray, grid: ImageGrid, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Only the patch of difference at the click is taken over."""
    differs = (after > 0) & (before <= 0) if click[2] else (after <= 0) & (before > 0)
    patch = piece_at(click, grid, differs | (_distances(grid, click) < DOT * grid.cell))
    patch = cv2.dilate(patch.view(np.uint8), np.ones((5, 5), np.uint8)) > 0
    return np.where(patch, (np.maximum if click[2] else np.minimum)(before, after), before)


def _from_edge(mask: np.ndarray) -> np.ndarray:
    """In cells, on either side."""
    inside, outside = (cv2.distanceTransform(one.view(np.uint8), cv2.DIST_L2, 3) for one in (mask, ~mask))
    return inside + outside


def _without_crumbs(logits: np.ndarray, before: np.ndarray) -> np.ndarray:
    """Without the tiny pieces and holes that the change has left. Others may be a person's."""
    mask, least = logits > 0, SMALLEST * np.count_nonzero(before > 0)
    changed = cv2.dilate((mask != (before > 0)).view(np.uint8), np.ones((3, 3), np.uint8)) > 0
    for labels, areas in (labelled(mask), holes_of(mask)):
        is_crumb = (areas > 0) & (areas < least) & (np.bincount(labels[changed], minlength=len(areas)) > 0)
        logits = np.where(is_crumb[labels], -logits, logits)
    return logits


def _obeying(logits: np.ndarray, grid: ImageGrid, clicks: np.ndarray) -> np.ndarray:
    """A dot for each click that would not hold otherwise. Of two clicks on one spot the later wins."""
    index = -1
    while len(failing := np.flatnonzero(~_holding(logits, grid, clicks[index + 1 :]))):
        index += int(failing[0]) + 1
        click, earlier = clicks[index], clicks[:index]
        apart = np.linalg.norm(earlier[:, :2] - click[:2], axis=1)[earlier[:, 2] != click[2]] / grid.cell
        dot = SURE * (np.clip(apart.min(initial=np.inf) / 2, 1.5, DOT) - _distances(grid, click) / grid.cell)
        logits = np.maximum(logits, dot, dtype=np.float32) if click[2] else np.minimum(logits, -dot, dtype=np.float32)
    return logits


def _distances(grid: ImageGrid, point: np.ndarray) -> np.ndarray:
    return np.hypot(grid.centres(0) - np.float32(point[0]), grid.centres(1)[:, None] - np.float32(point[1]))
