"""An image from which parts are cut at any size, in a time that depends only on the size of the part."""

import math

import cv2
import numpy as np

from shapestudio.features.frames import Frame
from shapestudio.geometry.boxes import Box
from shapestudio.lazy import lazy
from shapestudio.networks.objects import halved


class Reductions:
    """An image with its halved copies, which are made when they are first needed."""

    def __init__(self, rgb: np.ndarray) -> None:
        self.rgb, self.size, self._copies = rgb, (rgb.shape[1], rgb.shape[0]), {0: rgb}

    @property
    def nbytes(self) -> int:
        return self.rgb.nbytes * 4 // 3

    @lazy
    def mean_colour(self) -> tuple[float, ...]:
        step = max(self.size) // 64 + 1
        return tuple(self.rgb[::step, ::step].mean(axis=(0, 1)).tolist())

    def cut(self, frame: Frame) -> np.ndarray:
        """The frame's working copy. Averaging the last factor of two keeps fine lines smooth."""
        level = self._level(math.floor(math.log2(frame.pixel)) - 1)
        left, top, right, bottom = (round(side / 2**level) for side in frame.region)
        region, pixel = Box(left, top, right, bottom), frame.pixel / 2**level
        if not 1.6 < pixel < min(region.width, region.height, 4):
            return Frame(region, pixel).cut(self._copy(level))
        # This takes a third of the time of averaging by an odd factor.
        return halved(cv2.resize(self._copy(level)[top:bottom, left:right], None, fx=2 / pixel, fy=2 / pixel))

    def warped(
        self, to_image: np.ndarray, size: tuple[int, int], beyond: tuple[float, ...] | None = None
    ) -> np.ndarray:
        """The picture whose pixels this matrix (2, 3) takes to the image's. Past the image's edge lies that colour."""
        (a, b, _), (c, d, _) = to_image.tolist()
        level = self._level(int(math.log2(abs(a * d - b * c) + 1e-9) / 2 + 0.35))
        matrix = to_image / 2**level
        matrix[:, 2] += matrix[:, :2].sum(axis=1) / 2 - 0.5
        border = cv2.BORDER_REPLICATE if beyond is None else cv2.BORDER_CONSTANT
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(self._copy(level), matrix, size, None, flags, border, beyond or (0,))

    def _level(self, wanted: int) -> int:
        """The nearest number of halvings that the image allows."""
        return max(min(wanted, int(math.log2(min(self.size))) - 1), 0)

    def _copy(self, level: int) -> np.ndarray:
        if level not in self._copies:
            self._copies[level] = halved(self._copy(level - 1))
        return self._copies[level]
