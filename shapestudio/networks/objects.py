"""The network that finds things of any kind."""

from dataclasses import dataclass

import cv2
import numpy as np

from shapestudio.networks.runtime import run_shipped
from shapestudio.networks.shipped import ShippedNetwork

STRIDE = 8
"""Pixels from one cell to the next."""
USUAL_REACH = 24.0
"""Pixels from a cell to its box's side, for an answer of 0."""
CHANNELS = 204
"""Of a cell: the answers, a hidden layer, principal components of the trunk's maps, and the colour."""
CHANCE, GEOMETRY = 0, slice(1, 9)
"""The answers. First the logit of the overlap that the cell expects of its box. Then the logarithms of the distances to
that box's sides; cosine and sine of twice the long axis's angle, times the elongation; the logarithms of its sides.
"""
LOOKS = slice(57, 137)
"""The channels from the trunk's coarse maps, which see much of the picture around an object too."""
GREY = 116
"""The level that stands for zero in the network's inputs, and so lies beyond their edges."""
CONTRAST_REACH = 41
"""Pixels at half the resolution: the side of the neighbourhood to which a brightness is compared."""
FAINTEST = 2.5
"""Grey levels. Less contrast than this is noise, and is not blown up."""
LAB_UNITS = np.array([50, 12, 12], np.float32)
"""About the deviations of OpenCV's L, a and b over photographs."""


def inputs_of(rgb: np.ndarray) -> dict[str, np.ndarray]:
    """For uint8 (height, width, 3), padded below and on the right to whole cells of the coarsest layer."""
    down, across = (-side % (2 * STRIDE) for side in rgb.shape[:2])
    padded = cv2.copyMakeBorder(rgb, 0, down, 0, across, cv2.BORDER_REPLICATE) if down or across else rgb
    half = halved(padded)
    colours = (cv2.cvtColor(halved(halved(half)), cv2.COLOR_RGB2Lab) - np.float32(128)) / LAB_UNITS
    return {"pixels": cv2.cvtColor(padded, cv2.COLOR_RGB2RGBA), "contrast": _contrast(half), "colours": colours}


def halved(rgb: np.ndarray) -> np.ndarray:
    return cv2.resize(rgb, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _contrast(half: np.ndarray) -> np.ndarray:
    """uint8 (height / 4, width / 4, 4): local contrast, which shows faint objects too, at 2×2 places each."""
    grey, near = cv2.cvtColor(half, cv2.COLOR_RGB2GRAY).astype(np.float32), (CONTRAST_REACH, CONTRAST_REACH)
    grey -= cv2.blur(grey, near)
    levels = cv2.convertScaleAbs(np.tanh(grey / (2 * cv2.blur(np.abs(grey), near) + 2 * FAINTEST)), None, 100, GREY)
    rows, columns = (side // 2 for side in levels.shape)
    return levels.view(np.uint16).reshape(rows, 2, columns).transpose(0, 2, 1).copy().view(np.uint8)


@dataclass(frozen=True)
class ObjectNetwork(ShippedNetwork):
    """What `training/train_objects.py` makes."""

    name: str = "objects-2"
    file: str = "objects-2.onnx"

    def run(self, rgb: np.ndarray) -> np.ndarray:
        """float32 (rows, columns, CHANNELS), for uint8 (height, width, 3) of any size."""
        (cells,) = run_shipped(self.file, **{name: one[None] for name, one in inputs_of(rgb).items()})
        return cells[0, : -(-len(rgb) // STRIDE), : -(-rgb.shape[1] // STRIDE)]


OBJECT_NETWORK = ObjectNetwork()
