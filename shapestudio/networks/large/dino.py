"""DINOv2 (small): what each patch of a picture looks like, in terms that carry over between objects of a kind."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from shapestudio.networks.large import sessions
from shapestudio.networks.large.weights import DINO

PATCH = 14
CHANNELS = 384


class Tokens(NamedTuple):
    whole: np.ndarray
    """(CHANNELS,): the class token."""
    patches: np.ndarray
    """(rows, columns, CHANNELS), of the last layer."""
    middle: np.ndarray
    """The same of the sixth layer, which knows more of texture and less of meaning."""


def describe(rgb: np.ndarray, patches: int) -> Tokens:
    """For uint8 (h, w, 3), scaled to about this many patches. Time grows with their number."""
    height, width = rgb.shape[:2]
    zoom = math.sqrt(patches / (height * width))
    rows, columns = (min(max(round(side * zoom), 2), patches // 2) for side in (height, width))
    interpolation = cv2.INTER_AREA if zoom * PATCH < 1 else cv2.INTER_CUBIC
    scaled = cv2.resize(rgb, (columns * PATCH, rows * PATCH), interpolation=interpolation)
    middle, last = sessions.run_large("dino.onnx", DINO, rgb=scaled)
    return Tokens(last[0, 0], last[0, 1:].reshape(rows, columns, -1), middle[0, 1:].reshape(rows, columns, -1))
