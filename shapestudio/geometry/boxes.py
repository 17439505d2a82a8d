"""Axis-aligned boxes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Box(NamedTuple):
    """In pixels. A whole image is (0, 0, width, height)."""

    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, points: ArrayLike) -> "Box":
        """The extent of points (n, 2); also the box between two corners in any order."""
        axes = np.asarray(points, dtype=float).reshape(-1, 2).T.copy()
        return cls(*axes.min(axis=1).tolist(), *axes.max(axis=1).tolist())

    @classmethod
    def centred(cls, x: float, y: float, width: float, height: float) -> "Box":
        return cls(float(x - width / 2), float(y - height / 2), float(x + width / 2), float(y + height / 2))

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def size(self) -> float:
        """The side of a square of the same area."""
        return float(np.sqrt(self.area))

    @property
    def centre(self) -> np.ndarray:
        return np.array([self.left + self.right, self.top + self.bottom]) / 2

    @property
    def corners(self) -> np.ndarray:
        """(4, 2), clockwise from the top left."""
        left, top, right, bottom = self
        return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], dtype=float)

    def grown(self, margin: float) -> "Box":
        return Box(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)

    def clipped(self, width: float, height: float) -> "Box":
        """The part inside an image of this size; its area is 0 if there is none."""
        return Box(*(float(min(max(side, 0), end)) for side, end in zip(self, (width, height) * 2, strict=True)))

    def contains(self, points: np.ndarray) -> np.ndarray:
        """Which of the points (..., 2) lie inside."""
        x, y = points[..., 0], points[..., 1]
        return (x >= self.left) & (x <= self.right) & (y >= self.top) & (y <= self.bottom)


def _rows(boxes: ArrayLike) -> np.ndarray:
    return np.asarray(boxes, dtype=float).reshape(-1, 4)


def areas(boxes: ArrayLike) -> np.ndarray:
    left, top, right, bottom = _rows(boxes).T
    return (right - left) * (bottom - top)


def intersections(first: ArrayLike, second: ArrayLike) -> np.ndarray:
    """Shared areas (n, m) of boxes (n, 4) and (m, 4)."""
    a, b = _rows(first)[:, None], _rows(second)[None]
    width = np.minimum(a[..., 2], b[..., 2]) - np.maximum(a[..., 0], b[..., 0])
    height = np.minimum(a[..., 3], b[..., 3]) - np.maximum(a[..., 1], b[..., 1])
    return np.maximum(width, 0) * np.maximum(height, 0)


def overlaps(first: ArrayLike, second: ArrayLike) -> np.ndarray:
    """Intersection over union (n, m) of boxes (n, 4) and (m, 4)."""
    shared = intersections(first, second)
    return shared / np.maximum(areas(first)[:, None] + areas(second)[None] - shared, 1e-12)
