"""The network that describes close-ups for the judge."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from shapestudio.networks.runtime import run_shipped
from shapestudio.networks.shipped import ShippedNetwork


@dataclass(frozen=True)
class LooksNetwork(ShippedNetwork):
    """What `training/export_objects.py` makes of the object network's trunk."""

    name: str = "looks-1"
    file: str = "looks-1.onnx"
    side: int = 96
    """Of a close-up, in pixels."""
    lengths: tuple[int, ...] = 256, 288, 288, 64, 128, 256
    """Of a description's parts: coarse grids of the maps at strides 8, 16 and 32, then those maps pooled."""

    def run(self, close_ups: Sequence[np.ndarray]) -> np.ndarray:
        """float32 (n, d), for uint8 (side, side, 3)."""
        pixels = cv2.cvtColor(np.concatenate(close_ups), cv2.COLOR_RGB2RGBA)
        return run_shipped(self.file, pixels=pixels.reshape(-1, self.side, self.side, 4))[0]


LOOKS_NETWORK = LooksNetwork()
