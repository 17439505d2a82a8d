"""Finding edges along given lines of the full-size image, to a small fraction of a pixel."""

import math
from dataclasses import astuple, dataclass

import numpy as np

from shapestudio.compiled import kernel


@dataclass(frozen=True, eq=False)
class Readings:
    """One for each line."""

    offsets: np.ndarray
    """Pixels along the line to its edge; NaN if it has none."""
    contrasts: np.ndarray
    """The edge's slope in grey levels a pixel, positive if it brightens along the line; 0 if it has none."""
    slants: np.ndarray
    """Radians between the edge's normal and the line."""
    widths: np.ndarray
    """The standard deviation of the edge's blur, with the smoothing, in pixels."""

    def replaced(self, lines: np.ndarray, others: "Readings", chosen: np.ndarray) -> "Readings":
        """With the chosen ones of other readings, which were taken on these lines."""
        values = np.array(astuple(self))
        values[:, lines[chosen]] = np.array(astuple(others))[:, chosen]
        return Readings(*values)


def read_edges(
    pixels: np.ndarray,
    points: np.ndarray,
    normals: np.ndarray,
    *,
    reach: float,
    smoothing: float,
    faintest: np.ndarray | float,
    signs: np.ndarray | float = 0.0,
    most_slant: float = 0.6,
) -> Readings:
    """On each line, the strongest edge within `reach`, favouring near ones.

    With a sign of 1 it must brighten along the line, and with -1 darken. A sign between them is a preference.
    """
    half = math.ceil(2.6 * smoothing)
    steps = np.arange(-half, half + 1)
    bell = np.exp(-((steps / smoothing) ** 2) / 2)
    limits = (np.zeros(len(points)) + faintest, np.zeros(len(points)) + signs)
    filters = bell / bell.sum(), steps * bell / (steps**2 * bell).sum()
    return Readings(*_read(pixels, points, normals, float(reach), *filters, *limits, math.tan(most_slant)))


def colours_at(pixels: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(n, channels), from the nearest pixels."""
    rows = np.clip(points.imag.astype(int), 0, pixels.shape[0] - 1)
    return pixels[rows, np.clip(points.real.astype(int), 0, pixels.shape[1] - 1)].astype(float)


@kernel
def _read(
    pixels: np.ndarray,
    points: np.ndarray,
    normals: np.ndarray,
    reach: float,
    bell: np.ndarray,
    slope: np.ndarray,
    faintest: np.ndarray,
    signs: np.ndarray,
    most_slant: float,
) -> np.ndarray:
    """Each line is three side by side. They average the noise, and their difference gives the slant."""
    height, width, channels = pixels.shape
    half, steps = len(bell) // 2, int(reach + 0.5) + 1
    aside = max(half / 3, 1.0)
    level, tilt = np.zeros((channels, 2 * (steps + half) + 1)), np.zeros((channels, 2 * (steps + half) + 1))
    rise, strength = np.zeros((channels, 2 * steps + 1)), np.zeros(2 * steps + 1)
    found = np.zeros((4, len(points)))
    for i in range(len(points)):
        found[0, i] = np.nan
        if not (1 <= points[i].real < width - 1 and 1 <= points[i].imag < height - 1):
            continue
        level[:], tilt[:] = 0.0, 0.0
        for k in range(level.shape[1]):
            for side in range(-1, 2):
                place = points[i] + normals[i] * complex(k - steps - half, side * aside)
                x, y = min(max(place.real - 0.5, 0.0), width - 1.001), min(max(place.imag - 0.5, 0.0), height - 1.001)
                left, top = np.uint32(x), np.uint32(y)
                right, bottom, u, v = left + np.uint32(1), top + np.uint32(1), x - left, y - top
                for c in range(channels):
                    upper = (1 - u) * pixels[top, left, c] + u * pixels[top, right, c]
                    value = (1 - v) * upper + v * ((1 - u) * pixels[bottom, left, c] + u * pixels[bottom, right, c])
                    level[c, k] += value * (0.3 if side else 0.4)
                    tilt[c, k] += value * side / (2 * aside)
        for k in range(len(strength)):
            square = 0.0
            for c in range(channels):
                total = 0.0
                for j in range(len(slope)):
                    total += slope[j] * level[c, k + j]
                rise[c, k] = total
                square += total * total
            strength[k] = math.sqrt(square / channels)
        best = 0.0
        for k in range(1, len(strength) - 1):
            if strength[k] < faintest[i] or strength[k] < strength[k - 1] or strength[k] <= strength[k + 1]:
                continue
            brightening, sideways = 0.0, 0.0
            for c in range(channels):
                brightening += rise[c, k]
                for j in range(len(bell)):
                    sideways += bell[j] * tilt[c, k + j] * rise[c, k] / channels
            slant = sideways / strength[k] ** 2
            before = math.log(max(strength[k - 1] / strength[k], 1e-3))
            after = math.log(max(strength[k + 1] / strength[k], 1e-3))
            offset = k - steps + (before - after) / (2 * (before + after))
            merit = strength[k] / (1 + (2 * offset / reach) ** 2) ** 2
            merit *= 1.0 if brightening * signs[i] >= 0 else 1 - abs(signs[i])
            if merit > best and abs(slant) <= most_slant:
                best = merit
                found[0, i], found[1, i] = offset, strength[k] if brightening >= 0 else -strength[k]
                found[2, i], found[3, i] = math.atan(slant), 1 / math.sqrt(-before - after)
    return found
