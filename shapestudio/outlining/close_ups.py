"""Which parts of an image a figure finder is shown."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from shapestudio.features.frames import MOST_ENLARGEMENT, Frame, object_size
from shapestudio.geometry.boxes import Box
from shapestudio.networks.figure_finder import Answer, Encoding, FigureFinder, Prompts
from shapestudio.outlining.grid import ImageGrid
from shapestudio.outlining.snapping import gaps

LEAST_MARGIN = 4.0
"""Pixels. The edge of a tiny object is blurred, and shows only against some background."""
PADDING = 0.12
"""Of an object's longer side. SAM misreads a box that fills its view, so a blank follows where the image ends."""
BLANK = 124, 116, 104
"""The mean colour of the photographs that it knows."""
LARGEST_SHARED = 0.7
"""Of a shared close-up's side."""


@dataclass(frozen=True, eq=False)
class CloseUp:
    """One part of an image, encoded. It is asked, and answers, in the image's pixels."""

    frame: Frame
    grid: ImageGrid
    """Of `rgb`, with any padding."""
    rgb: np.ndarray
    encoding: Encoding
    is_padded: bool

    @classmethod
    def of(cls, rgb: np.ndarray, frame: Frame, finder: FigureFinder, padded_to: Box | None = None) -> "CloseUp":
        lacking = np.ceil(np.maximum(gaps(frame.region, padded_to or frame.region), 0) / frame.pixel).astype(int)
        left, top, right, bottom = lacking
        cut = cv2.copyMakeBorder(frame.cut(rgb), top, bottom, left, right, cv2.BORDER_CONSTANT, value=BLANK)
        height, width = cut.shape[:2]
        extent = Box.around(frame.to_image(np.array([[0, 0], [width, height]]) - (left, top)))
        return cls(frame, ImageGrid(extent, (height, width)), cut, finder.encode(cut), bool(lacking.any()))

    @classmethod
    def around(cls, rgb: np.ndarray, box: Box, finder: FigureFinder) -> "CloseUp":
        """Of one object."""
        padded_to = box.grown(PADDING * max(box.width, box.height)) if finder.fixed_side else None
        return cls.of(rgb, own_frame(box, finder, (rgb.shape[1], rgb.shape[0])), finder, padded_to)

    @property
    def nbytes(self) -> int:
        """About the memory that it takes, at most."""
        return 6 * self.rgb.nbytes

    def answer(
        self, box: Box | None, clicks: np.ndarray, silhouette: np.ndarray | None, neighbours: Sequence[Box]
    ) -> tuple[Answer, Box]:
        """Also returns what its maps cover. The silhouette lies on `grid`."""
        local = np.column_stack([self.grid.frame.to_working(clicks[:, :2]), clicks[:, 2]])[
            self.frame.region.contains(clicks)
        ]
        prompts = Prompts(box and self._local(box), local, silhouette, tuple(map(self._local, neighbours)))
        answer = self.encoding.answer(prompts)
        covered = Box.around(self.grid.frame.to_image(answer.extent.corners)) if answer.extent else self.grid.extent
        return _within(self.frame.region, answer, covered) if self.is_padded else (answer, covered)

    def _local(self, box: Box) -> Box:
        return Box.around(self.grid.frame.to_working(box.corners))


def _within(region: Box, answer: Answer, covered: Box) -> tuple[Answer, Box]:
    """Without the cells that see padding, so that an object which the image cuts seems to go on."""
    counts, origin = np.array(answer.logits.shape[:0:-1]), np.array(covered[:2])
    cell = np.divide((covered.width, covered.height), counts)
    left, top = first = np.clip(np.ceil((region[:2] - origin) / cell + 0.5), 0, counts - 1).astype(int)
    right, bottom = last = np.clip(np.floor((region[2:] - origin) / cell - 0.5), first + 1, counts).astype(int)
    logits, features = (one[:, top:bottom, left:right] for one in (answer.logits, answer.features))
    return Answer(logits, answer.confidences, features), Box.around(np.array([first, last]) * cell + origin)


def own_frame(box: Box, finder: FigureFinder, size: tuple[int, int]) -> Frame:
    """The close-up of one object in an image of this size."""
    if finder.fixed_side:
        side = max(box.width, box.height)
        return _square_frame(box.centre, side + 2 * max(finder.margin * side, LEAST_MARGIN), finder.fixed_side, size)
    region = whole_pixels(box.grown(max(finder.margin * object_size(box), LEAST_MARGIN)), size)
    pixel = max(object_size(box) / finder.object_size, 1 / MOST_ENLARGEMENT)
    return Frame(region, min(pixel, region.width, region.height))


def shared_frames(
    boxes: Sequence[Box], pixels: Sequence[float], side: int, size: tuple[int, int]
) -> list[tuple[Frame, list[int]]]:
    """Few square close-ups of this side, each with the indices of its boxes.

    `pixels` has for each box the coarsest working pixel that will do.
    """
    corners = np.array(boxes, float).reshape(-1, 2, 2)
    longer = np.ptp(corners, axis=1).max(axis=1, keepdims=True)
    margins = np.maximum(0.1 * np.array(list(map(object_size, boxes))).reshape(-1, 1), 2)
    lows, highs = np.maximum(corners[:, 0] - margins, 0), np.minimum(corners[:, 1] + margins, size)
    widest = np.maximum(np.multiply(pixels, side), longer[:, 0] + 2 * margins[:, 0])
    waiting, frames = np.ones(len(boxes), bool), []
    for seed in np.argsort(widest, kind="stable"):
        if not waiting[seed]:
            continue
        span = np.minimum(widest[seed], size)
        near = np.flatnonzero(
            waiting & (np.maximum(highs, highs[seed]) - np.minimum(lows, lows[seed]) <= span + 1e-6).all(axis=1)
        )
        # The best square that holds the seed starts where some box does, along each axis.
        starts = [np.unique(np.minimum(lows[near, axis], lows[seed, axis])) for axis in (0, 1)]
        starts = [one[:: len(one) // 64 + 1] for one in starts]
        across, down = (
            (lows[near, axis] >= one[:, None]) & (highs[near, axis] <= one[:, None] + span[axis] + 1e-6)
            for axis, one in enumerate(starts)
        )
        column, row = divmod(int((across.astype(float) @ down.T).argmax()), len(down))
        members = near[across[column] & down[row]]
        waiting[members] = False
        needed = Box.around(np.vstack([lows[members], highs[members]]))
        length = max(needed.width, needed.height, longer[members].max() / LARGEST_SHARED)
        frames.append((_square_frame(needed.centre, length, side, size), members.tolist()))
    return frames


def _square_frame(centre: np.ndarray, length: float, side: int, size: tuple[int, int]) -> Frame:
    """Moved into the image, and as nearly square as that allows."""
    sides = np.minimum(length, size)
    start = np.clip(centre - sides / 2, 0, size - sides)
    region = whole_pixels(Box(*start, *(start + sides)), size)
    return Frame(region, min(max(region.width, region.height) / side, region.width, region.height))


def whole_pixels(box: Box, size: tuple[int, int]) -> Box:
    left, top, right, bottom = box.clipped(*size)
    return Box(math.floor(left), math.floor(top), math.ceil(right), math.ceil(bottom))
