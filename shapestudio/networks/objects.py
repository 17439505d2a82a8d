"""The network that finds things of any kind, from what the boundary network saw."""

from dataclasses import dataclass

import cv2
import numpy as np

from shapestudio.networks.features import FIRST_FEATURES
from shapestudio.networks.runtime import run_shipped
from shapestudio.networks.shipped import ShippedNetwork

STRIDE = 8
"""Pixels from one cell to the next."""
USUAL_REACH = 24.0
"""Pixels from a cell to its box's side, for an answer of 0."""
CHANNELS = 228
"""Of a cell: the answers, two hidden layers, the boundary network's appearance and texture, and the colour."""
CHANCE, GEOMETRY = 0, slice(1, 9)
"""The answers. First the logit of the overlap that the cell expects of its box. Then the logarithms of the distances to
that box's sides; cosine and sine of twice the long axis's angle, times the elongation; the logarithms of its sides.
"""
CONTRAST_REACH = 41
"""Pixels at half the resolution: the side of the neighbourhood to which a brightness is compared."""
FAINTEST = 2.5
"""Grey levels. Less contrast than this is noise, and is not blown up."""
LAB_UNITS = np.array([50, 12, 12], np.float32)
"""About the deviations of OpenCV's L, a and b over photographs."""


def lines_of(rgb: np.ndarray, boundaries: np.ndarray) -> np.ndarray:
    """(2, rows, columns) at half the resolution: the boundaries, and local contrast, which shows faint objects too."""
    down, across = (-side % 16 for side in boundaries.shape)
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32)
    grey, edges = (
        cv2.resize(cv2.copyMakeBorder(one, 0, down, 0, across, cv2.BORDER_REPLICATE), None, fx=0.5, fy=0.5)
        for one in (grey, boundaries)
    )
    near = CONTRAST_REACH, CONTRAST_REACH
    grey -= cv2.blur(grey, near)
    return np.stack([4 * edges, np.tanh(grey / (2 * cv2.blur(np.abs(grey), near) + 2 * FAINTEST))])


@dataclass(frozen=True)
class ObjectNetwork(ShippedNetwork):
    """What `training/train_objects.py` makes. It reads the maps of `features-1`."""

    name: str = "objects-1"
    file: str = "objects-1.onnx"

    def run(self, rgb: np.ndarray) -> np.ndarray:
        """float32 (rows, columns, CHANNELS), for uint8 (height, width, 3) of any size."""
        boundaries, texture, appearance = FIRST_FEATURES.run(rgb)
        inputs = {"lines": lines_of(rgb, boundaries), "texture": texture, "appearance": appearance}
        (cells,) = run_shipped(self.file, **{name: one[None] for name, one in inputs.items()})
        down, across = (-side % STRIDE for side in rgb.shape[:2])
        padded = cv2.copyMakeBorder(rgb, 0, down, 0, across, cv2.BORDER_REPLICATE)
        means = cv2.resize(padded, None, fx=1 / STRIDE, fy=1 / STRIDE, interpolation=cv2.INTER_AREA)
        colours = (cv2.cvtColor(means, cv2.COLOR_RGB2Lab) - np.float32(128)) / LAB_UNITS
        return np.concatenate([cells[0, : len(colours), : colours.shape[1]], colours], axis=2)


OBJECT_NETWORK = ObjectNetwork()
