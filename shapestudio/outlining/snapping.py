"""A tight box says where an outline ends more exactly than a blurred edge does."""

import cv2
import numpy as np

from shapestudio.geometry.boxes import Box
from shapestudio.outlining.grid import ImageGrid

BLUR = 3.0
"""Pixels: about how far people disagree on where an edge lies. Wider gaps mean a loose box, and stay."""
REACH = 4 * BLUR
"""Pixels from a side of the box within which the outline moves with it."""
SAY_ENDS = 60, 130
"""Pixels. From the first size to the second, an object's own edge takes over from its box as the better witness."""


def inset(logits: np.ndarray, grid: ImageGrid, pixels: float) -> np.ndarray:
    """With the edge moved inwards by up to a pixel or so. A thin part keeps its ridge, where the slope is 0."""
    slope = cv2.magnitude(*(cv2.Sobel(logits, -1, *axis, ksize=1, scale=0.5) for axis in ((1, 0), (0, 1))))
    return logits - np.float32(pixels / grid.cell) * slope


def gaps(extent: Box, box: Box) -> np.ndarray:
    """How far each side of the box lies outside the extent: left, top, right, bottom."""
    return np.subtract(box, extent) * (-1, -1, 1, 1)


def touching(gap: np.ndarray) -> np.ndarray:
    """Near 1 for gaps that blur explains, and near 0 for others."""
    return np.exp(-((gap / BLUR) ** 4))


def tightness(gap: np.ndarray) -> float:
    """How far boxes with these gaps can be trusted: not at all if half their sides touch, fully from four in five."""
    return float(np.clip((touching(gap).mean() - 0.5) / 0.3, 0, 1))


def say_of(box: Box) -> float:
    return float(np.interp(box.size, SAY_ENDS, (1, 0)))


def snapped(logits: np.ndarray, grid: ImageGrid, extent: Box, box: Box, trust: float) -> np.ndarray:
    """Stretched near its ends, so that a figure with this extent touches the box."""
    goal = extent + trust * touching(gaps(extent, box)) * np.subtract(box, extent)
    sources = []
    for axis in (0, 1):
        low, high, centres = goal[axis], goal[axis + 2], grid.centres(axis)
        reach = min(REACH, (high - low) / 2)
        shifts = np.interp(
            centres, [low, low + reach, high - reach, high], [extent[axis] - low, 0, 0, extent[axis + 2] - high]
        )
        sources.append((np.arange(len(centres)) + shifts / grid.cell).astype(np.float32))
    return cv2.remap(logits, *np.meshgrid(*sources), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
