"""Cutting square patches out of an object's surroundings, at any size, angle and side.

An object's plane has its origin at the centre of its box and the box's diagonal as its unit. That of a thin, a round
or an oval object keeps its length however the object is turned.
"""

import math

import cv2
import numpy as np

from shapestudio.geometry.boxes import Box
from shapestudio.geometry.placement import Placement

MARGIN = 0.6
"""In diagonals: no patch reaches further beyond the box."""


def upright(box: Box) -> Placement:
    x, y = box.centre.tolist()
    return Placement(x, y, math.hypot(box.width, box.height))


class Surroundings:
    """The full-size pixels, with halved copies that are made when a coarse patch needs them."""

    def __init__(self, rgb: np.ndarray, box: Box) -> None:
        self.box = box
        left, top, right, bottom = box.grown(MARGIN * upright(box).size + 1).clipped(rgb.shape[1], rgb.shape[0])
        self._origin = np.array([int(left), int(top)])
        self._copies = [rgb[int(top) : math.ceil(bottom), int(left) : math.ceil(right)]]

    def patch(self, placement: Placement, span: float, side: int, centre: np.ndarray | None = None) -> np.ndarray:
        """(side, side, 3): the square of the plane that is `span` wide. The image's border is continued."""
        pixel = span * placement.size / side
        halvings = self._halved(max(math.floor(math.log2(pixel / 0.75)), 0))
        first = (0 if centre is None else centre) + np.full(2, (span / side - span) / 2)
        start = (placement.to_image(first) - self._origin) / 2**halvings - 0.5
        matrix = np.column_stack([placement.rotation.T * pixel / 2**halvings, start])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(self._copies[halvings], matrix, (side, side), None, flags, cv2.BORDER_REPLICATE)

    def _halved(self, times: int) -> int:
        """How many of the halvings there was room for."""
        while len(self._copies) <= times and min((last := self._copies[-1]).shape[:2]) > 1:
            even = last[: last.shape[0] // 2 * 2, : last.shape[1] // 2 * 2]
            self._copies.append(cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        return min(times, len(self._copies) - 1)
