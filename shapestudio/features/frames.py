"""The reduced copies and tiles on which an image is analysed, so that results do not depend on its resolution."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from shapestudio.geometry.boxes import Box

WORKING_SIDE = 512
"""Pixels along the longer side of the whole image's copy: about the size that the network was trained on."""
SMALLEST_FRACTION = 1 / 14
"""Of that side. A smaller object covers under three cells of the appearance."""
SMALLEST_PIXELS = WORKING_SIDE * SMALLEST_FRACTION
"""The longer side of the smallest object that one frame can show, in working pixels."""
SMALLER_THAN_SEEN = 0.8
"""New objects are looked for down to this share of a small training box."""
SHARED_STEP = 2 ** (1 / 3)
"""Least sizes are rounded to these steps, by at most 12%, so that classes of about one size search the same tiles."""
FINE_PIXELS = 60
"""The longer side that finer levels give to the smallest object, so that its details show."""
LEVEL_ZOOM = 3.0
"""The most that one level enlarges the last. Each costs its square, so few and wide steps are cheapest."""
TILE_SIDE = 768
"""Working pixels. It bounds the network's memory, and keeps the overlap of tiles a small part of them."""
MOST_ENLARGEMENT = 3.0
"""Working pixels to an image pixel. Beyond that there is only blur to see."""
CROP_SIZE = 176
"""Working pixels of an object's size in its crop, as the first figure network was trained."""
CROP_MARGIN = 0.15
"""Of the object's size: the surroundings that a crop shows on each side."""


@dataclass(frozen=True)
class Frame:
    """A region of an image, with whole-pixel corners, and the side of a working pixel in image pixels."""

    region: Box
    pixel: float
    smallest: float = 0.0
    largest: float = math.inf
    """`smallest` and `largest` bound the longer side of the objects to look for, in image pixels."""

    @property
    def origin(self) -> np.ndarray:
        return np.array(self.region[:2], dtype=float)

    @property
    def pixels(self) -> tuple[Box, float]:
        """What its working copy depends on."""
        return self.region, self.pixel

    def shows(self, box: Box) -> bool:
        """Whether a search of this frame can find an object with this box."""
        return self.smallest <= max(box.width, box.height) <= self.largest and bool(self.region.contains(box.centre))

    def to_image(self, points: np.ndarray) -> np.ndarray:
        return points * self.pixel + self.origin

    def to_working(self, points: np.ndarray) -> np.ndarray:
        return (points - self.origin) / self.pixel

    def cut(self, image: np.ndarray) -> np.ndarray:
        """The working copy of this region."""
        left, top, right, bottom = map(int, self.region)
        part = image[top:bottom, left:right]
        if min(part.shape[:2]) < self.pixel:
            return np.zeros((1, 1, *image.shape[2:]), image.dtype)
        pixel = self.pixel
        while pixel > 4:  # Halving is several times as quick as any other reduction.
            part, pixel = cv2.resize(part, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), pixel / 2
        interpolation = cv2.INTER_AREA if pixel > 1.2 else cv2.INTER_CUBIC
        return cv2.resize(part, None, fx=1 / pixel, fy=1 / pixel, interpolation=interpolation)


def whole_frame(width: int, height: int) -> Frame:
    """The copy that shows the whole image. A panorama gets more pixels, to keep its short side useful."""
    longer, shorter = max(width, height), min(width, height)
    pixel = max(min(longer, 2 * shorter), longer / 8) / WORKING_SIDE
    return Frame(Box(0, 0, width, height), pixel, SMALLEST_PIXELS * pixel, 1.1 * longer)


def search_frames(width: int, height: int, smallest: float | None = None) -> list[Frame]:
    """The whole image, then tiles of finer levels until objects with a longer side of `smallest` pixels show."""
    level = whole_frame(width, height)
    if smallest is None or smallest >= FINE_PIXELS * level.pixel:
        return [replace(level, smallest=smallest or level.smallest)]
    frames, pixel = [replace(level, smallest=max(smallest, level.smallest))], level.pixel
    finest = max(smallest / FINE_PIXELS, 1 / MOST_ENLARGEMENT)
    while pixel > finest:
        largest = 1.5 * FINE_PIXELS * pixel
        pixel = max(pixel / LEVEL_ZOOM, min(finest, pixel / 1.5))
        frames += [
            Frame(Box(left, top, right, bottom), pixel, max(smallest, SMALLEST_PIXELS * pixel), largest)
            for top, bottom in spans(height, TILE_SIDE * pixel, largest)
            for left, right in spans(width, TILE_SIDE * pixel, largest)
        ]
    return frames


def least_size(share: float) -> float:
    """The smallest share of an image to search for, if a class's small boxes have this share. 0 needs no tiles."""
    steps = math.ceil(math.log(SMALLEST_FRACTION / (SMALLER_THAN_SEEN * share), SHARED_STEP))
    return SMALLEST_FRACTION / SHARED_STEP ** (steps - 0.5) if steps > 0 else 0.0


def crop_frame(box: Box, width: int, height: int, size: float = CROP_SIZE, margin: float = CROP_MARGIN) -> Frame:
    """A copy of one box and its surroundings, in which every object has about the same size."""
    left, top, right, bottom = box.grown(margin * object_size(box)).clipped(width, height)
    region = Box(math.floor(left), math.floor(top), math.ceil(right), math.ceil(bottom))
    return Frame(region, max(object_size(box) / size, 1 / MOST_ENLARGEMENT))


def object_size(box: Box) -> float:
    """The unit of length for an object: the root of its area, kept in reach of its length if it is very thin."""
    return max(box.size, 0.45 * max(box.width, box.height))


def spans(length: int, side: float, overlap: float) -> list[tuple[int, int]]:
    """The fewest equal intervals of at most `side` that cover the length and share `overlap`."""
    count = max(1, math.ceil((length - overlap) / (side - overlap)))
    step = (length - overlap) / count
    return [(math.floor(i * step), min(length, math.ceil((i + 1) * step + overlap))) for i in range(count)]
