"""Pictures whose masks are known."""

import cv2
import numpy as np

from shapestudio.geometry.boxes import Box
from shapestudio.geometry.masks import paint_ring

SHAPE = 240, 320
Y, X = np.mgrid[: SHAPE[0], : SHAPE[1]] + 0.5
RED, BLUE, WHITE = (200, 40, 30), (30, 60, 190), (250, 250, 250)


def disc(x, y, radius):
    return np.hypot(X - x, Y - y) < radius


def bar(left, top, right, bottom):
    return Box(left, top, right, bottom).contains(np.dstack([X, Y]))


def picture(*layers, seed=0):
    """Masks with their colours, on mottled green."""
    rng = np.random.default_rng(seed)
    rgb = np.array([110, 150, 100]) + cv2.resize(
        rng.normal(0, 9, (12, 16, 3)), SHAPE[::-1], interpolation=cv2.INTER_CUBIC
    )
    for mask, colour in layers:
        rgb[mask] = colour
    return np.clip(cv2.GaussianBlur(rgb, (0, 0), 0.6) + rng.normal(0, 2, rgb.shape), 0, 255).astype(np.uint8)


def box_of(mask):
    return Box.around(np.argwhere(mask)[:, ::-1] + 0.5).grown(0.5)


def mask_of(one):
    mask = np.zeros(SHAPE, np.uint8)
    for ring in one.polygons:
        paint_ring(mask, ring, 1)
    return mask > 0


def overlap(one, mask):
    ours = mask_of(one)
    return (ours & mask).sum() / (ours | mask).sum()
