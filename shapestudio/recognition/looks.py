"""Close-ups of objects at one size, and the numbers that describe them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from shapestudio.lazy import lazy
from shapestudio.networks.features import FIRST_FEATURES
from shapestudio.networks.large import dino
from shapestudio.recognition.sightings import AXIS, SIDES

MARGIN = 1.25
"""The side of a close-up, over its object's."""
LEVELLED_FROM = 0.35
"""The elongation from which an object's axis is known well enough to turn its close-up by it."""
MOST_STRETCH = 3.0
"""A thin object is widened by up to this, so that it fills its close-up."""
EDGE_DIRECTIONS = np.arange(6) * np.pi / 6
LIGHTNESSES, TINTS = np.linspace(20, 235, 5, dtype=np.float32), np.linspace(-4.5, 4.5, 5, dtype=np.float32)
"""The centres of the colours' bins. Tints are roots of a and b, since most things are pale."""
COLOUR_SIDE = 24
DINO = "dinov2-small"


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

    def warped(self, to_image: np.ndarray, side: int, beyond: tuple[float, ...] | None = None) -> np.ndarray:
        """The square whose pixels this matrix (2, 3) takes to the image's. Past the image's edge lies that colour."""
        (a, b, _), (c, d, _) = to_image.tolist()
        level = max(min(int(np.log2(abs(a * d - b * c) + 1e-9) / 2 + 0.35), int(np.log2(min(self.size))) - 1), 0)
        matrix = to_image / 2**level
        matrix[:, 2] += matrix[:, :2].sum(axis=1) / 2 - 0.5
        border = cv2.BORDER_REPLICATE if beyond is None else cv2.BORDER_CONSTANT
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(self._copy(level), matrix, (side, side), None, flags, border, beyond or (0,))

    def _copy(self, level: int) -> np.ndarray:
        if level not in self._copies:
            self._copies[level] = cv2.resize(self._copy(level - 1), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        return self._copies[level]


@dataclass(frozen=True)
class Describer:
    side: int
    """Of its close-ups, in pixels."""
    levels: bool
    """It sees long objects turned upright."""
    parts: Callable[[np.ndarray], list[np.ndarray]]
    lengths: tuple[int, ...]
    shares: tuple[float, ...]
    """How much each part counts."""

    def describe(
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
        if self.levels and np.hypot(cos, sin) > LEVELLED_FROM:
            # The turn changes sides at a diagonal, where the fewest objects lie.
            (height, width), angle = (
                extent[SIDES].tolist(),
                (np.arctan2(sin, cos) / 2 + np.pi / 4) % np.pi - np.pi * 3 / 4,
            )
        longer = max(width, height, 4)
        sides = np.maximum((width, height), longer / MOST_STRETCH) * (MARGIN / self.side)
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * sides
        matrix = np.column_stack([turn, ((left + right) / 2, (top + bottom) / 2) - turn.sum(axis=1) * self.side / 2])
        close_up = image.warped(matrix if to_image is None else to_image @ matrix, self.side)
        return np.concatenate(
            self.parts(close_up if colours is None else cv2.transform(close_up, colours)), axis=None, dtype=np.float32
        )


def _small_parts(rgb: np.ndarray) -> list[np.ndarray]:
    boundaries, texture, appearance = FIRST_FEATURES.run(rgb)
    appearance = appearance / np.sqrt(np.square(appearance).mean(axis=0) + 0.1)
    middle = texture[:, 2:-2, 2:-2].reshape(len(texture), -1)
    pooled = np.concatenate([appearance.mean(axis=(1, 2)), appearance[:, 1:-1, 1:-1].mean(axis=(1, 2))])
    return [
        appearance,
        pooled,
        np.concatenate([middle.mean(axis=1), middle.std(axis=1)]),
        _edges(boundaries),
        _colours(rgb),
    ]


def _edges(boundaries: np.ndarray) -> np.ndarray:
    """(directions, 7, 7)."""
    smooth = cv2.GaussianBlur(boundaries, (0, 0), 1)
    across, down = cv2.Sobel(smooth, cv2.CV_32F, 1, 0).ravel(), cv2.Sobel(smooth, cv2.CV_32F, 0, 1).ravel()
    doubled = (
        np.stack([across * across - down * down, 2 * across * down]) / (across * across + down * down + 1e-9) ** 0.75
    )
    directions = np.column_stack([np.cos(2 * EDGE_DIRECTIONS), np.sin(2 * EDGE_DIRECTIONS)]).astype(np.float32)
    pooling = _pooling(len(smooth), 7)
    return np.sqrt(pooling @ np.square(np.maximum(directions @ doubled, 0)).reshape(-1, *smooth.shape) @ pooling.T)


def _colours(rgb: np.ndarray) -> np.ndarray:
    """The roots of a soft histogram of the middle."""
    weights, lightness, tint = _colour_tables()
    lab = cv2.cvtColor(cv2.resize(rgb, (COLOUR_SIDE,) * 2, interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2Lab).reshape(
        -1, 3
    )
    tints = (tint[lab[:, 1], :, None] * tint[lab[:, 2], None]).reshape(len(lab), -1)
    counts = (lightness[lab[:, 0]] * weights).T @ tints
    return np.sqrt(counts / (counts.sum() + 1e-9))


@cache
def _colour_tables() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pixel's weight, and each level's share in the bins of lightness and of a tint."""
    offsets, levels = np.arange(COLOUR_SIDE) - (COLOUR_SIDE - 1) / 2, np.arange(256)[:, None]
    roots = np.sign(levels - 128) * (np.sqrt(np.abs(levels - 128) + 4) - 2)
    distances = (
        np.hypot(offsets, offsets[:, None]).reshape(-1, 1) / 3.5,
        (levels - LIGHTNESSES) / 35,
        (roots - TINTS) / 1.4,
    )
    weights, lightness, tint = (np.exp(-np.minimum(one**2 / 2, 20)).astype(np.float32) for one in distances)
    return weights, lightness, tint


@cache
def _pooling(old: int, new: int) -> np.ndarray:
    return cv2.resize(np.eye(old, dtype=np.float32), (old, new), interpolation=cv2.INTER_AREA)


def _large_parts(rgb: np.ndarray) -> list[np.ndarray]:
    whole, patches, _ = dino.describe(rgb, (len(rgb) // dino.PATCH) ** 2)
    rims = [patches[0], patches[-1], patches[:, 0], patches[:, -1]]
    return [whole, patches[2:-2, 2:-2].mean(axis=(0, 1)), np.mean(rims, axis=1)]


DESCRIBERS = {
    FIRST_FEATURES.name: Describer(64, True, _small_parts, (1024, 128, 80, 294, 125), (1, 1, 1, 1, 1.5)),
    DINO: Describer(112, False, _large_parts, (384, 384, 1536), (1, 2, 1)),
}
"""By the network's name."""
