"""An image's edges at each halving of its size, from plain gradients."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from shapestudio.compiled import kernel
from shapestudio.lazy import lazy

LEVEL_BLUR = 1.1
"""Pixels of a level: about how blurred it is once its gradient is taken."""
_FAINTEST = 1.5
"""Grey levels a pixel. Rounding and compression make edges as strong."""
_SOBEL_GAIN = 8


@dataclass(frozen=True, eq=False)
class Level:
    """Edgels, in pixels of one level."""

    pixel: int
    """How many of the image's pixels one of this level's is across."""
    index: np.ndarray
    """(height, width): the edgel at each pixel, or -1. No line can slip through between two edgels."""
    points: np.ndarray
    gradients: np.ndarray
    """In grey levels a pixel."""


@dataclass(frozen=True, eq=False)
class Pieces:
    """Short straight runs of edgels, whose directions are surer than those of single ones."""

    points: np.ndarray
    normals: np.ndarray
    strengths: np.ndarray

    def __getitem__(self, chosen: np.ndarray) -> "Pieces":
        return Pieces(self.points[chosen], self.normals[chosen], self.strengths[chosen])


class Pyramid:
    """Each level is worked out when it is first asked for."""

    def __init__(self, rgb: np.ndarray) -> None:
        first, *others = cv2.split(rgb)
        is_grey = not any(cv2.norm(first, other, cv2.NORM_INF) for other in others)
        self._pixels = [np.ascontiguousarray(first[..., None] if is_grey else rgb)]
        self._levels: dict[int, Level] = {}
        self.size = rgb.shape[1], rgb.shape[0]

    @property
    def nbytes(self) -> int:
        return 12 * self.size[0] * self.size[1]

    def pixels(self, number: int = 0) -> np.ndarray:
        """uint8 (height, width, 1 or 3)."""
        while len(self._pixels) <= number:
            last = self._pixels[-1]
            height, width = (max(side // 2, 1) for side in last.shape[:2])
            # An even size, so that the level is exactly half as large.
            half = cv2.resize(last[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
            self._pixels.append(np.atleast_3d(half))
        return self._pixels[number]

    @lazy
    def noise(self) -> float:
        """The standard deviation of a pixel's noise, in grey levels, judged by the calmer parts of the image."""
        rows = self.pixels()[:: max(self.size[1] // 100, 1), :, 0].astype(np.float32)
        bends = np.abs(np.diff(rows, 2, axis=1)).ravel()
        runs = bends[: len(bends) // 32 * 32].reshape(-1, 32).mean(axis=1)
        return float(np.median(runs)) / math.sqrt(12 / math.pi) if len(runs) else 0.0

    def level(self, number: int) -> Level:
        if number not in self._levels:
            smooth = cv2.GaussianBlur(self.pixels(number), (3, 3), 0.6 if number else 0.85)
            across, down = (cv2.Sobel(smooth, cv2.CV_16S, *way) for way in ((1, 0), (0, 1)))
            faintest = _SOBEL_GAIN * max(_FAINTEST, 0.8 * self.noise / 2**number)
            marks = cv2.Canny(across, down, faintest, 1.6 * faintest, L2gradient=True)
            self._levels[number] = Level(2**number, *_edgels(marks, np.atleast_3d(across), np.atleast_3d(down)))
        return self._levels[number]


def pieces_of(level: Level, radius: int) -> Pieces:
    """They lie between one and two radii apart."""
    return Pieces(*_pieces(level.index, level.points, level.gradients, radius))


@kernel
def _edgels(marks: np.ndarray, across: np.ndarray, down: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each is placed between the pixels by a parabola, in the channel in which it is strongest."""
    height, width = marks.shape
    total = 0
    for y in range(height):
        for x in range(width):
            total += marks[y, x] > 0
    index = np.full((height, width), -1, np.int32)
    points, gradients = np.empty(total, np.complex128), np.empty(total, np.complex128)
    count = 0
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            if not marks[y, x]:
                continue
            best, channel = 0.0, 0
            for c in range(across.shape[2]):
                square = float(across[y, x, c]) ** 2 + float(down[y, x, c]) ** 2
                if square > best:
                    best, channel = square, c
            gx, gy = float(across[y, x, channel]), float(down[y, x, channel])
            dx, dy = (1, 0) if abs(gx) > abs(gy) else (0, 1)
            before = across[y - dy, x - dx, channel] * gx + down[y - dy, x - dx, channel] * gy
            after = across[y + dy, x + dx, channel] * gx + down[y + dy, x + dx, channel] * gy
            shift = min(max((after - before) / max(2 * (2 * best - before - after), 1e-9), -0.6), 0.6)
            points[count] = complex(x + 0.5 + shift * dx, y + 0.5 + shift * dy)
            gradients[count] = complex(gx / _SOBEL_GAIN, gy / _SOBEL_GAIN)
            index[y, x] = count
            side = 1 if shift > 0 else -1
            if index[y + side * dy, x + side * dx] < 0:
                index[y + side * dy, x + side * dx] = count
            count += 1
    return index, points[:count], gradients[:count]


@kernel
def _pieces(
    index: np.ndarray, points: np.ndarray, gradients: np.ndarray, radius: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    height, width = index.shape
    middles, normals, strengths = np.empty_like(points), np.empty_like(points), np.empty(len(points))
    visitor = np.full(len(points), -1, np.int32)
    used = np.zeros(len(points), np.uint8)
    count = 0
    for seed in range(len(points)):
        if used[seed]:
            continue
        own = gradients[seed]
        normal = own * (1 / math.sqrt(own.real**2 + own.imag**2))
        middle, gradient, members = 0j, 0j, 0
        for along in range(-radius, radius + 1):
            for aside in (-0.5, 0.5):
                place = points[seed] + normal * complex(aside, along)
                if not (0 <= place.real < width and 0 <= place.imag < height):
                    continue
                other = index[int(place.imag), int(place.real)]
                if other < 0 or visitor[other] == seed:
                    continue
                visitor[other] = seed
                relative = gradients[other] * normal.conjugate()
                if relative.real > 1.5 * abs(relative.imag):
                    used[other] = 1
                    middle, gradient, members = middle + points[other], gradient + gradients[other], members + 1
        if members > radius:
            total = math.sqrt(gradient.real**2 + gradient.imag**2)
            middles[count], normals[count] = middle * (1 / members), gradient * (1 / total)
            strengths[count] = total / (2 * radius + 1)
            count += 1
    return middles[:count], normals[:count], strengths[:count]
