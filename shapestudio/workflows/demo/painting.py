"""Painting rounded, lit things onto a picture."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import ArrayLike

from shapestudio.geometry.placement import Placement
from shapestudio.geometry.silhouettes import SUBPIXEL_BITS, fixed_point

Skin = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray | float]]
"""From x and y in a thing's own coordinates to its colour there, and its relief in pixels."""

_LIGHT = np.array([-0.35, -0.55, 0.76])
"""The direction towards the lamp: above and to the left."""
_SHADOW_SHIFT = np.array([[1.0, 0, 4], [0, 1, 7]])
_MARGIN = 24
"""Pixels around a thing, for its shadow."""


def noise(rng: np.random.Generator, shape: tuple[int, ...], grain: float) -> np.ndarray:
    """Smooth, with a deviation of about 1 and features `grain` pixels wide."""
    coarse = rng.normal(size=[int(side / grain) + 2 for side in shape[:2]]).astype(np.float32)
    return cv2.resize(coarse, shape[1::-1], interpolation=cv2.INTER_CUBIC)


def mix(first: ArrayLike, second: ArrayLike, share: np.ndarray) -> np.ndarray:
    """Colours: the second where `share` is 1 or more, and the first where it is 0 or less."""
    weight = np.clip(share, 0, 1)[..., None]
    return (1 - weight) * np.asarray(first, np.float32) + weight * np.asarray(second, np.float32)


def paint(
    rgb: np.ndarray, outline: np.ndarray, where: Placement, skin: Skin, *, plump: float = 1.0, shadow: float = 0.45
) -> None:
    """In place, on a float picture. `plump` is 0 for a flat thing, and 1 for one that is as high as it is wide."""
    placed = where.to_image(outline)
    left, top = np.maximum(placed.min(axis=0).astype(int) - _MARGIN, 0)
    right, bottom = np.minimum(placed.max(axis=0).astype(int) + _MARGIN, rgb.shape[1::-1])
    region = rgb[top:bottom, left:right]
    ring = fixed_point(placed - (left, top))
    mask = cv2.fillPoly(np.zeros(region.shape[:2], np.uint8), [ring], 255, cv2.LINE_AA, SUBPIXEL_BITS)
    pixels = np.stack(np.meshgrid(np.arange(left, right), np.arange(top, bottom)), axis=-1) + 0.5
    colour, relief = skin(*np.moveaxis(where.to_model(pixels.reshape(-1, 2)).reshape(pixels.shape), -1, 0))

    inset = cv2.distanceTransform((mask > 127).astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    dome = cv2.GaussianBlur(np.sqrt(inset * (2 * inset.max() - inset)), (0, 0), 1 + inset.max() / 10)
    down, across = np.gradient(0.8 * plump * dome + relief)
    lit = np.maximum(_LIGHT[2] - across * _LIGHT[0] - down * _LIGHT[1], 0) / np.sqrt(1 + across**2 + down**2)
    shaded = colour * (0.42 + 0.72 * lit)[..., None] + 45 * lit[..., None] ** 40

    cover = cv2.GaussianBlur(mask.astype(np.float32) / 255, (0, 0), 0.5)
    cast = cv2.warpAffine(cover, _SHADOW_SHIFT, cover.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    region *= 1 - shadow * cv2.GaussianBlur(cast, (0, 0), 5)[..., None]
    region += cover[..., None] * (shaded - region)


def photographed(rgb: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """uint8, with a sensor's noise."""
    return np.clip(rgb + 2 * rng.standard_normal((*rgb.shape[:2], 1), np.float32), 0, 255).astype(np.uint8)
