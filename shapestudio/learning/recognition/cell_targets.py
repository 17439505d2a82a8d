"""What the locator should say at each cell of a sheet."""

from collections.abc import Sequence

import cv2
import numpy as np

from shapestudio.geometry.boxes import Box
from shapestudio.learning.recognition.photographs import Figure, filled
from shapestudio.learning.recognition.sheets import LEAST_SHOWN, Sheet
from shapestudio.networks.objects import STRIDE, USUAL_REACH
from shapestudio.recognition.levels import SEEN
from shapestudio.recognition.sightings import AXIS, SIDES

BACKGROUND, UNKNOWN = -1, -2
TOLERATED = 12, 140
"""Longer sides in pixels. An object within these that a level need not show is no background there either."""
CORE = 0.7
"""Of the way from a box's centre to its sides. Cells further out see too little of the object to be asked."""


def targets_of(sheet: Sheet, unknown: Sequence[Box]) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's figure, or `BACKGROUND` or `UNKNOWN`; and the true geometry (n, 8) of those that have a figure.

    `unknown` is in the photograph's pixels.
    """
    rows, columns = sheet.cells.shape[:2]
    owners, claims = np.full((rows, columns), BACKGROUND), np.zeros((rows, columns))
    for box in unknown:
        owners[cells_under(sheet.box_of(box))] = UNKNOWN
    boxes = [one.box.clipped(columns * STRIDE, rows * STRIDE) for one in sheet.figures]
    first_laid = len(boxes) - sheet.laid
    for index, (figure, box) in enumerate(zip(sheet.figures, boxes, strict=True)):
        if not (box.area > 0 and TOLERATED[0] < figure.length < TOLERATED[1]):
            continue
        part = cells_under(box)
        down, across = (one.stop - one.start for one in part)
        origin, shape = (part[1].start * STRIDE, part[0].start * STRIDE), (down * STRIDE, across * STRIDE)
        whole = shown = filled(figure.rings, shape, origin)
        for above in sheet.figures[max(index + 1, first_laid) :]:
            shown = cv2.subtract(shown, filled(above.rings, shape, origin))
        share = box.area / figure.box.area * (cv2.countNonZero(shown) + 1) / (cv2.countNonZero(whole) + 1)
        covered = cv2.resize(shown, (across, down), interpolation=cv2.INTER_AREA).astype(float)
        covered /= max(covered.max(), 1)
        x, y = (np.arange(one.start, one.stop) * STRIDE + STRIDE / 2 for one in part[::-1])
        apart = 2 * np.hypot(
            (x - box.centre[0]) / max(box.width, 16), (y[:, None] - box.centre[1]) / max(box.height, 16)
        )
        # A ring, or what shows of a hidden object, lies far from its centre.
        reach = max(CORE, apart[covered >= covered.max() * 0.6].min() + 0.2)
        core = ((covered > 0.4) & (apart < reach)) | ((apart <= max(0.25, apart.min())) & (shown is whole))
        core &= SEEN[0] < figure.length < SEEN[1] and share > LEAST_SHOWN
        claim = np.where(core, 3 + covered - apart, 0.5 * ((covered > 0.2) | (apart < CORE)))
        won = claim > claims[part]
        claims[part][won], owners[part][won] = claim[won], np.where(core[won], index, UNKNOWN)
    return owners, _geometry(owners, sheet.figures, np.reshape(boxes, (-1, 4)))


def _geometry(owners: np.ndarray, figures: Sequence[Figure], boxes: np.ndarray) -> np.ndarray:
    rows, columns = np.nonzero(owners >= 0)
    owners, places = owners[rows, columns], (np.column_stack([columns, rows]) + 0.5) * STRIDE
    extents = np.reshape([figures[one].extent for one in owners.tolist()], (-1, 8))
    reach = np.hstack([places - boxes[owners, :2], boxes[owners, 2:] - places]) + STRIDE / 2
    sides = np.log(extents[:, SIDES] / (2 * USUAL_REACH))
    return np.hstack([np.log(np.maximum(reach, 2) / USUAL_REACH), extents[:, AXIS], sides], dtype=np.float32)


def cells_under(box: Sequence[float]) -> tuple[slice, slice]:
    left, top, right, bottom = (max(side / STRIDE, 0) for side in box)
    return np.s_[int(top) : int(np.ceil(bottom)), int(left) : int(np.ceil(right))]
