"""Close-ups of objects at one size, and the numbers that describe them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from shapestudio.networks.large import dino
from shapestudio.networks.looks import LOOKS_NETWORK
from shapestudio.networks.objects import halved
from shapestudio.recognition.reductions import Reductions
from shapestudio.recognition.sightings import AXIS, SIDES

MARGIN = 1.25
"""The side of a close-up, over its object's."""
LEVELLED_FROM = 0.35
"""The elongation from which an object's axis is known well enough to turn its close-up by it."""
MOST_STRETCH = 3.0
"""A thin object is widened by up to this, so that it fills its close-up."""
LIGHTNESSES, TINTS = np.linspace(20, 235, 5, dtype=np.float32), np.linspace(-4.5, 4.5, 5, dtype=np.float32)
"""The centres of the colours' bins. Tints are roots of a and b, since most things are pale."""
COLOUR_SIDE = LOOKS_NETWORK.side // 4
DINO = "dinov2-small"


@dataclass(frozen=True)
class Describer:
    side: int
    """Of its close-ups, in pixels."""
    levels: bool
    """It sees long objects turned upright."""
    parts: Callable[[Sequence[np.ndarray]], list[np.ndarray]]
    """From close-ups to arrays that have a row for each."""
    lengths: tuple[int, ...]
    shares: tuple[float, ...]
    """How much each part counts."""

    def describe(self, close_ups: Sequence[np.ndarray]) -> np.ndarray:
        """float32 (n, d). Several at once take half the time."""
        return np.hstack([one.reshape(len(close_ups), -1) for one in self.parts(close_ups)], dtype=np.float32)

    def close_up(
        self,
        image: Reductions,
        extent: np.ndarray,
        to_image: np.ndarray | None = None,
        colours: np.ndarray | None = None,
    ) -> np.ndarray:
        """`to_image` (2, 2) turns or mirrors the picture, with the extent given as it then lies.

        `colours` is a matrix for `cv2.transform`.
        """
        left, top, right, bottom = extent[:4].tolist()
        (cos, sin), width, height, angle = extent[AXIS].tolist(), right - left, bottom - top, 0.0
        if self.levels and math.hypot(cos, sin) > LEVELLED_FROM:
            height, width = extent[SIDES].tolist()
            # The turn changes sides at a diagonal, where the fewest objects lie.
            angle = (math.atan2(sin, cos) / 2 + math.pi / 4) % math.pi - math.pi * 3 / 4
        least = max(width, height, 4) / MOST_STRETCH
        across, down = (max(one, least) * MARGIN / self.side for one in (width, height))
        a, b, c, d = math.cos(angle) * across, -math.sin(angle) * down, math.sin(angle) * across, math.cos(angle) * down
        x, y = (left + right - (a + b) * self.side) / 2, (top + bottom - (c + d) * self.side) / 2
        matrix = np.array([[a, b, x], [c, d, y]])
        close_up = image.warped(matrix if to_image is None else to_image @ matrix, (self.side, self.side))
        return close_up if colours is None else cv2.transform(close_up, colours)


def _small_parts(close_ups: Sequence[np.ndarray]) -> list[np.ndarray]:
    return [LOOKS_NETWORK.run(close_ups), _colours(close_ups)]


def _colours(close_ups: Sequence[np.ndarray]) -> np.ndarray:
    """The roots of a soft histogram of each one's middle."""
    weights, lightness, tint = _colour_tables()
    reduced = halved(halved(np.concatenate(close_ups))).reshape(len(close_ups), -1, 3)
    light, a, b = cv2.cvtColor(reduced, cv2.COLOR_RGB2Lab).transpose(2, 0, 1)
    pairs = (lightness.take(light, axis=1) * weights)[:, None] * tint.take(a, axis=1)
    counts = pairs.reshape(-1, *a.shape).transpose(1, 0, 2) @ tint.take(b, axis=1).transpose(1, 2, 0)
    return np.sqrt(counts / (counts.sum(axis=(1, 2), keepdims=True) + 1e-9))


@cache
def _colour_tables() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pixel's weight, and each level's share (bins, levels) in the bins of lightness and of a tint."""
    offsets, levels = np.arange(COLOUR_SIDE) - (COLOUR_SIDE - 1) / 2, np.arange(256)
    roots = np.sign(levels - 128) * (np.sqrt(np.abs(levels - 128) + 4) - 2)
    distances = (
        np.hypot(offsets, offsets[:, None]).ravel() / 3.5,
        (levels - LIGHTNESSES[:, None]) / 35,
        (roots - TINTS[:, None]) / 1.4,
    )
    weights, lightness, tint = (np.exp(-np.minimum(one**2 / 2, 20)).astype(np.float32) for one in distances)
    return weights, lightness, tint


def _large_parts(close_ups: Sequence[np.ndarray]) -> list[np.ndarray]:
    tokens = [dino.describe(one, (len(one) // dino.PATCH) ** 2) for one in close_ups]
    patches = np.array([one.patches for one in tokens])
    rims = np.stack([patches[:, 0], patches[:, -1], patches[:, :, 0], patches[:, :, -1]], axis=1)
    return [np.array([one.whole for one in tokens]), patches[:, 2:-2, 2:-2].mean(axis=(1, 2)), rims.mean(axis=2)]


DESCRIBERS = {
    LOOKS_NETWORK.name: Describer(
        LOOKS_NETWORK.side, True, _small_parts, (*LOOKS_NETWORK.lengths, 125), (1, 1, 1, 1, 1, 2, 1.5)
    ),
    DINO: Describer(112, False, _large_parts, (384, 384, 1536), (1, 2, 1)),
}
"""By the network's name."""
