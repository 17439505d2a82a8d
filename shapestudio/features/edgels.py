"""Thinning a boundary map to edgels."""

from dataclasses import dataclass

import cv2
import numpy as np

from shapestudio.compiled import kernel

BUDGET = 0.02
"""The share of a whole image's pixels that become edgels."""
CEILING = 0.08
"""The share that not even certain edges may pass."""
WEAKEST = 0.06
"""A boundary probability. Below it, ridges are noise even in a plain image."""
CERTAIN = 0.4
"""Edges this strong are kept beyond the budget: a crowd of objects has more boundary than an ordinary scene."""


@dataclass(frozen=True, eq=False)
class Edgels:
    points: np.ndarray
    """(n, 2), to a fraction of a pixel."""
    tangents: np.ndarray
    """(n, 2) unit vectors, whose sign means nothing."""
    strengths: np.ndarray
    """(n,) in [0, 1]."""

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, which: np.ndarray) -> "Edgels":
        """By indices."""
        return Edgels(self.points.take(which, axis=0), self.tangents.take(which, axis=0), self.strengths.take(which))


def thin(boundaries: np.ndarray, *, budget: float = BUDGET, weakest: float = WEAKEST) -> tuple[Edgels, np.ndarray]:
    """The ridge points of a float32 map, strongest first, and the pixel (n, 2) that each lies in."""
    rows = _ridge_points(
        boundaries, cv2.GaussianBlur(boundaries, (5, 5), 0.9), cv2.GaussianBlur(boundaries, (9, 9), 1.8), weakest
    )
    count = max(
        int(budget * boundaries.size), min(np.count_nonzero(rows[:, 4] > CERTAIN / 2), int(CEILING * boundaries.size))
    )
    # Sorting is far quicker with 16-bit keys.
    weakness = (65535 - 65535 / rows[:, 4].max(initial=1) * rows[:, 4]).astype(np.uint16)
    rows = rows.take(np.argsort(weakness, kind="stable")[:count], axis=0)
    return Edgels(rows[:, :2], rows[:, 2:4], rows[:, 4]), rows[:, 5:].astype(np.int64)


@kernel
def _sample(values: np.ndarray, x: float, y: float) -> float:
    column, row = int(x), int(y)
    u, v = x - column, y - row
    upper = values[row, column] * (1 - u) + values[row, column + 1] * u
    lower = values[row + 1, column] * (1 - u) + values[row + 1, column + 1] * u
    return upper * (1 - v) + lower * v


@kernel
def _ridge_points(raw: np.ndarray, smooth: np.ndarray, smoother: np.ndarray, weakest: float) -> np.ndarray:
    """Rows of x, y, tangent x, tangent y, strength, column, row."""
    height, width = raw.shape
    found = np.empty((height * width, 7))
    count = 0
    crests = np.empty(width, np.int64)
    for y in range(2, height - 2):
        # A ridge falls to both sides, so each of two opposite quadrants has a lower neighbour. That is quick to see.
        waiting = 0
        for x in range(2, width - 2):
            up, down, left, right = smooth[y - 1, x], smooth[y + 1, x], smooth[y, x - 1], smooth[y, x + 1]
            falling = max(min(up, left, smooth[y - 1, x - 1]), min(down, right, smooth[y + 1, x + 1]))
            rising = max(min(up, right, smooth[y - 1, x + 1]), min(down, left, smooth[y + 1, x - 1]))
            twist = smoother[y + 1, x + 1] + smoother[y - 1, x - 1] - smoother[y + 1, x - 1] - smoother[y - 1, x + 1]
            crests[waiting] = x
            waiting += (raw[y, x] >= weakest) & (smooth[y, x] >= (rising if twist > 0 else falling))
        for x in crests[:waiting]:
            # The ridge's normal is the direction in which the map curves down most.
            xx = smoother[y, x + 1] + smoother[y, x - 1] - 2 * smoother[y, x]
            yy = smoother[y + 1, x] + smoother[y - 1, x] - 2 * smoother[y, x]
            xy = (smoother[y + 1, x + 1] + smoother[y - 1, x - 1] - smoother[y + 1, x - 1] - smoother[y - 1, x + 1]) / 4
            anisotropy = np.sqrt((xx - yy) ** 2 + 4 * xy**2)
            if xx + yy - anisotropy > -1e-3:
                continue
            cosine = (yy - xx) / (anisotropy + 1e-12)
            nx, ny = np.sqrt(max(0.0, (1 + cosine) / 2)), np.sqrt(max(0.0, (1 - cosine) / 2))
            if xy > 0:
                ny = -ny
            here, ahead, behind = smooth[y, x], _sample(smooth, x + nx, y + ny), _sample(smooth, x - nx, y - ny)
            if here > ahead and here >= behind:
                shift = (ahead - behind) / (2 * (2 * here - ahead - behind))
                found[count, 0], found[count, 1] = x + 0.5 + shift * nx, y + 0.5 + shift * ny
                found[count, 2], found[count, 3], found[count, 4] = -ny, nx, raw[y, x]
                found[count, 5], found[count, 6] = x, y
                count += 1
    return found[:count]
