"""What the locator should say at each cell of a sheet."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from shapestudio.geometry.boxes import Box
from shapestudio.learning.recognition.photographs import Figure, filled
from shapestudio.networks.objects import STRIDE, USUAL_REACH
from shapestudio.recognition.levels import SEEN
from shapestudio.recognition.sightings import AXIS, SIDES

BACKGROUND, UNKNOWN = -1, -2
TOLERATED = 12, 140
"""Longer sides in pixels. An object within these that a level need not show is no background there either."""
LEAST_SHOWN = 0.4
"""Of an object that is hidden or cut. With less, it is neither asked for nor counted as wrong."""
CORE = 0.7
"""Of the way from a box's centre to its sides. Cells further out see too little of the object to be asked."""


class Targets(NamedTuple):
    owners: np.ndarray
    """(rows, columns): each cell's figure, or `BACKGROUND` or `UNKNOWN`."""
    geometry: np.ndarray
    """(n, 8), of the cells that have a figure."""


def targets_of(shape: tuple[int, ...], figures: Sequence[Figure], unknown: Sequence[Box], laid: int) -> Targets:
    """For cells of this shape, with all given in the sheet's pixels. The last `laid` figures hide those before them."""
    rows, columns = shape[:2]
    owners, claims = np.full((rows, columns), BACKGROUND), np.zeros((rows, columns))
    for box in unknown:
        owners[cells_under(box)] = UNKNOWN
    boxes = [one.box.clipped(columns * STRIDE, rows * STRIDE) for one in figures]
    first_laid, centres = len(boxes) - laid, (np.arange(max(rows, columns)) + 0.5) * STRIDE
    for index, (figure, box) in enumerate(zip(figures, boxes, strict=True)):
        if not (box.area > 0 and TOLERATED[0] < figure.length < TOLERATED[1]):
            continue
        part = cells_under(box)
        down, across = (one.stop - one.start for one in part)
        origin, pixels = (part[1].start * STRIDE, part[0].start * STRIDE), (down * STRIDE, across * STRIDE)
        whole = shown = filled(figure.rings, pixels, origin)
        for above in figures[max(index + 1, first_laid) :]:
            if _meet(above.box, box):
                shown = cv2.subtract(shown, filled(above.rings, pixels, origin))
        share = box.area / figure.box.area * (cv2.countNonZero(shown) + 1) / (cv2.countNonZero(whole) + 1)
        covered = cv2.resize(shown, (across, down), interpolation=cv2.INTER_AREA).astype(float)
        covered /= max(covered.max(), 1)
        x = (centres[part[1]] - (box.left + box.right) / 2) * (2 / max(box.width, 16))
        y = (centres[part[0], None] - (box.top + box.bottom) / 2) * (2 / max(box.height, 16))
        apart = np.hypot(x, y)
        # A ring, or what shows of a hidden object, lies far from its centre.
        reach = max(CORE, apart[covered >= covered.max() * 0.6].min() + 0.2)
        core = ((covered > 0.4) & (apart < reach)) | (
            (apart <= max(0.25, apart.min())) & (index + 1 == len(boxes) or not laid)
        )
        core &= SEEN[0] < figure.length < SEEN[1] and share > LEAST_SHOWN
        claim = np.where(core, 3 + covered - apart, 0.5 * ((covered > 0.2) | (apart < CORE)))
        won = claim > claims[part]
        claims[part][won], owners[part][won] = claim[won], np.where(core[won], index, UNKNOWN)
    return Targets(owners, _geometry(owners, figures, np.reshape(boxes, (-1, 4))))


def _meet(first: Box, second: Box) -> bool:
    return (
        first.left < second.right
        and second.left < first.right
        and first.top < second.bottom
        and second.top < first.bottom
    )


def _geometry(owners: np.ndarray, figures: Sequence[Figure], boxes: np.ndarray) -> np.ndarray:
    rows, columns = np.nonzero(owners >= 0)
    owners, places = owners[rows, columns], (np.column_stack([columns, rows]) + 0.5) * STRIDE
    present, places_among = np.unique(owners, return_inverse=True)
    extents = np.reshape([figures[one].extent for one in present.tolist()], (-1, 8))[places_among]
    reach = np.hstack([places - boxes[owners, :2], boxes[owners, 2:] - places]) + STRIDE / 2
    sides = np.log(extents[:, SIDES] / (2 * USUAL_REACH))
    return np.hstack([np.log(np.maximum(reach, 2) / USUAL_REACH), extents[:, AXIS], sides], dtype=np.float32)


def cells_under(box: Sequence[float]) -> tuple[slice, slice]:
    left, top, right, bottom = (max(side / STRIDE, 0) for side in box)
    return np.s_[int(top) : math.ceil(bottom), int(left) : math.ceil(right)]
