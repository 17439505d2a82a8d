"""The pictures from which the locator learns: levels of the training images, and varied views of their objects."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

import cv2
import numpy as np

from shapestudio.features.frames import WORKING_SIDE, Frame
from shapestudio.geometry.boxes import Box, intersections
from shapestudio.learning.recognition.cell_targets import Targets, targets_of
from shapestudio.learning.recognition.photographs import Figure, Photograph, filled
from shapestudio.learning.recognition.recolouring import recolouring
from shapestudio.networks.objects import OBJECT_NETWORK
from shapestudio.recognition.levels import Tile, level_pixels, tiles_of
from shapestudio.recognition.reductions import Reductions

SIDE = 160
"""Of a view, in pixels: the longest object with some of its surroundings."""
LENGTHS = 20, 100
"""Of the object in a view, in pixels: nearly all that one level shows."""
TURNED_SHARE, BLURRED, HEAPED = 0.4, 0.3, 0.33
"""The shares of the views that lie at any angle, that have fewer pixels, and that have more objects laid on them."""
FADED, GRAINY = 0.08, 0.3
"""And the shares that have far less contrast, and more noise."""
GRAIN = 3, 24
"""Grey levels: the least and the greatest deviation of that noise."""
STEP = np.float32(1 / 14)
"""The channels have a deviation near 1, and seldom pass 9."""


@dataclass(frozen=True, eq=False)
class Sheet:
    photograph: int
    to_sheet: np.ndarray
    """(2, 3), from the photograph's pixels."""
    packed: np.ndarray
    """The object network's cells as int8, in steps of `STEP`, since there are many."""
    figures: Sequence[Figure]
    """In its own pixels. Later ones may hide earlier ones."""
    targets: Targets
    tile: Tile | None = None
    """If it is a part of a level."""
    heap: np.ndarray | None = None
    """Its pixels, if objects were laid on it."""
    laid: int = 0
    """How many of the figures."""

    @property
    def cells(self) -> np.ndarray:
        return self.packed * STEP

    def box_of(self, box: Sequence[float] | np.ndarray) -> Box:
        return _moved(Box(*box), self.to_sheet)


def _packed_cells(rgb: np.ndarray) -> np.ndarray:
    cells = OBJECT_NETWORK.run(rgb)
    rows = cells.reshape(len(cells), -1)
    return cv2.addWeighted(rows, 1 / STEP, rows, 0, 0, dtype=cv2.CV_8S).reshape(cells.shape)


def level_sheets(photograph: Photograph, index: int, smallest: float) -> list[Sheet]:
    """Each level down to objects of this share of the image. Of a fine one, the part that holds most objects."""
    sheets = []
    for pixel in level_pixels(photograph.size, smallest * max(photograph.size)):
        marked = np.reshape([*photograph.occupied, *(box for _, box in photograph.rejected)], (-1, 4))
        tiles = tiles_of(photograph.size, pixel, WORKING_SIDE + 2)
        frame = max(tiles, key=lambda one: np.count_nonzero(intersections(one.frame.region, marked))).frame
        cells = photograph.memo.recall((photograph.identity, "cells", frame), partial(_level_cells, photograph, frame))
        matrix = np.column_stack([np.eye(2), -frame.origin]) / pixel
        figures = _within(photograph.figures, matrix, cells.shape[1] * 8, len(cells) * 8)
        targets = targets_of(cells.shape, figures, [_moved(box, matrix) for box in photograph.unknown], 0)
        sheets.append(Sheet(index, matrix, cells, figures, targets, Tile(frame, frame.region)))
    return sheets


def _level_cells(photograph: Photograph, frame: Frame) -> np.ndarray:
    return _packed_cells(photograph.read().cut(frame))


def view_sheet(
    photograph: Photograph, index: int, image: Reductions, figure: Figure, recoloured: float, rng: np.random.Generator
) -> Sheet:
    """The object at another size and place, as another camera might show it."""
    zoom = np.exp(rng.uniform(*np.log(LENGTHS))) / max(figure.length, 3)
    matrix = _placing(figure, zoom, SIDE * rng.uniform(0.2, 0.8, 2), rng)
    rgb = image.warped(cv2.invertAffineTransform(matrix), (SIDE, SIDE), image.mean_colour)
    figures, laid = _within(photograph.figures, matrix, SIDE, SIDE), 0
    if rng.random() < HEAPED:
        centre, laid = figure.moved(matrix).box.centre, int(rng.integers(1, 6))
        for _ in range(laid):
            other, way = photograph.figures[int(rng.integers(len(photograph.figures)))], rng.uniform(0, 2 * np.pi)
            apart = zoom * (figure.box.size + other.box.size) / 2 * rng.uniform(0.35, 1.05)
            placing = _placing(other, zoom, centre + apart * np.array([np.cos(way), np.sin(way)]), rng)
            figures.append(other.moved(placing))
            _lay_on(rgb, figures[-1], image, placing)
    seen = cv2.transform(rgb, recolouring(rng)) if rng.random() < recoloured else rgb
    cells = _packed_cells(_rephotographed(seen, rng))
    targets = targets_of(cells.shape, figures, [_moved(box, matrix) for box in photograph.unknown], laid)
    return Sheet(index, matrix, cells, figures, targets, heap=rgb if laid else None, laid=laid)


def _lay_on(rgb: np.ndarray, figure: Figure, image: Reductions, placing: np.ndarray) -> None:
    """With a little of its surroundings, or like objects would show no edge between them."""
    square = np.ones((3, 3), np.uint8)
    mask = cv2.dilate(filled(figure.rings, (SIDE, SIDE)), square)
    left, top, width, height = cv2.boundingRect(cv2.dilate(mask, square, iterations=2))
    if not width:
        return
    part = np.s_[top : top + height, left : left + width]
    alpha = cv2.GaussianBlur(mask[part] / np.float32(255), (3, 3), 0.6)
    to_image = cv2.invertAffineTransform(placing - [[0, 0, left], [0, 0, top]])
    rgb[part] = cv2.blendLinear(image.warped(to_image, (width, height)), rgb[part], alpha, 1 - alpha)


@cache
def blank_sheets() -> list[Sheet]:
    """Nothing but grain, from black to white. Training images seldom show that, and new ones often do."""
    rng, sheets = np.random.default_rng(0), []
    for level in (0, 3, 8, 20, 60, 130, 200, 252):
        side = int(SIDE / rng.uniform(1, 3))
        grain = np.clip(rng.normal(level, rng.uniform(0.5, 3), (side, side, 1)), 0, 255).astype(np.uint8).repeat(3, 2)
        cells = _packed_cells(cv2.resize(grain, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC))
        sheets.append(Sheet(-1, np.eye(2, 3), cells, (), targets_of(cells.shape, (), (), 0)))
    return sheets


def _placing(figure: Figure, zoom: float, centre: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    angle = rng.uniform(0, 360) if rng.random() < TURNED_SHARE else rng.normal(0, 4)
    linear = cv2.getRotationMatrix2D((0, 0), angle, zoom)[:, :2] * (
        rng.choice([-1, 1]) * np.exp(rng.normal(0, 0.08)),
        1,
    )
    return np.column_stack([linear, centre - linear @ figure.box.centre])


def _moved(box: Box, matrix: np.ndarray) -> Box:
    return Box.around(box.corners @ matrix[:, :2].T + matrix[:, 2])


def _within(figures: Sequence[Figure], matrix: np.ndarray, width: int, height: int) -> list[Figure]:
    """Those that may show, moved."""
    boxes = np.reshape([one.box for one in figures], (-1, 2, 2))
    centres, reach = boxes.mean(axis=1) @ matrix[:, :2].T + matrix[:, 2], np.ptp(boxes, axis=1).max(axis=1, initial=0)
    reach = reach * np.hypot(*matrix[:, 0])
    near = (np.abs(centres - (width / 2, height / 2)) - reach[:, None] / 2 < (width / 2, height / 2)).all(axis=1)
    return [figures[i].moved(matrix) for i in np.flatnonzero(near & (reach > 10) & (reach < 200)).tolist()]


def _rephotographed(rgb: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if rng.random() < BLURRED:
        share = rng.uniform(0.35, 0.8)
        reduced = cv2.resize(rgb, None, fx=share, fy=share, interpolation=cv2.INTER_AREA)
        rgb = cv2.resize(reduced, rgb.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    gain = np.exp(rng.normal(0, 0.2)) if rng.random() > FADED else rng.uniform(0.2, 0.6)
    tinting = np.diag(gain * np.exp(rng.normal(0, 0.04, 3)))
    rgb = cv2.transform(rgb, np.column_stack([tinting, np.full(3, (1 - gain) * rng.uniform(0, 160))]))
    return _grainy(rgb, min(gain, 1), rng) if rng.random() < GRAINY else rgb


def _grainy(rgb: np.ndarray, contrast: float, rng: np.random.Generator) -> np.ndarray:
    side = int(len(rgb) / rng.uniform(1, 2))
    grain = cv2.resize(rng.standard_normal((side, side), np.float32), rgb.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    deviation = contrast * np.exp(rng.uniform(*np.log(GRAIN)))
    return cv2.addWeighted(rgb, 1, cv2.merge([grain] * 3), deviation, 0, dtype=cv2.CV_8U)
