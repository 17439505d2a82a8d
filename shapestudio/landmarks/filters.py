"""Correlation filters that find each landmark in ever smaller patches, down to the image's own pixels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy import fft

from shapestudio.errors import require
from shapestudio.geometry.placement import Placement
from shapestudio.geometry.strokes import distances
from shapestudio.landmarks.surroundings import Surroundings
from shapestudio.lazy import lazy

SPANS = (0.4, 0.2, 0.1, 0.05, 0.025, 0.0125)
"""In diagonals: the side of the patches of each level."""
SIDE = 24
"""Samples along a patch, each of two by two of its pixels."""
FINEST = 0.8
"""Image pixels to a sample. A finer level would see only blur."""
DIRECTIONS = 8
CHANNELS = DIRECTIONS + 3
TILTS = (0.0, -0.2, 0.2)
"""Radians. A limb or a head is turned against its body by about so much, so each example is also learned turned."""
RIDGE = 1.5
"""The ridge penalty, as a multiple of the patches' mean spectral power."""
SHARPNESS = 10.0
"""The log odds between a place that answers as the examples did and one that does not answer."""
STRAY = 2.0
"""Samples: how far a landmark usually is from where the last level left it."""
TOGETHER = 0.25
"""Of a patch's side: landmarks that are as near each other move together."""
GRAIN = 0.004
"""A gradient, in full contrast for each pixel, that is no more than a photograph's noise."""

_STEPS = np.arange(SIDE) - (SIDE - 1) / 2
_WINDOW = np.outer(*[np.cos(_STEPS / SIDE * np.pi) ** 1.5] * 2)[..., None].astype(np.float32)
_ANSWER = fft.rfft2(np.exp(-(_STEPS[:, None] ** 2 + _STEPS**2) / 2).astype(np.float32))
_ANGLES = np.arange(DIRECTIONS) * 2 * np.pi / DIRECTIONS
_WAYS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)], np.float32)


def level_count(diagonal: float) -> int:
    """For objects of this size in pixels."""
    return max(sum(span * diagonal / SIDE >= FINEST for span in SPANS), 1)


def describe(around: Surroundings, placement: Placement, centre: np.ndarray, span: float) -> np.ndarray:
    """(SIDE, SIDE, CHANNELS): the gradient in each direction and the colours, whatever the contrast, fading outward."""
    rgb = around.patch(placement, span, 2 * SIDE, centre).astype(np.float32) / 255
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    across, down = cv2.Sobel(grey, -1, 1, 0, scale=1 / 8), cv2.Sobel(grey, -1, 0, 1, scale=1 / 8)
    strength = cv2.magnitude(across, down)
    # Each direction answers to gradients within 53 degrees of it, so neighbours overlap.
    edges = np.maximum(cv2.merge([across, down]) @ _WAYS - 0.6 * strength[..., None], 0) / 0.4
    edges, strength, colours = (
        cv2.resize(one, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
        for one in (cv2.GaussianBlur(edges, (0, 0), 1.2), strength, rgb)
    )
    energy = cv2.GaussianBlur(strength**2, (0, 0), 2)
    edges /= np.sqrt(energy + energy.mean() + GRAIN**2)[..., None]
    edges -= edges.reshape(SIDE**2, -1).mean(axis=0)
    colours -= cv2.mean(colours)[:3]
    return np.dstack([edges, colours * (0.5 / (colours.std() + 5 * GRAIN))]) * _WINDOW


def training_patches(around: Surroundings, placement: Placement, pixel: np.ndarray, levels: int) -> np.ndarray:
    """(levels, tilts, SIDE, SIDE, CHANNELS) around one landmark."""
    tilted = [replace(placement, angle=placement.angle + tilt) for tilt in TILTS]
    patches = [[describe(around, one, one.to_model(pixel), span) for one in tilted] for span in SPANS[:levels]]
    return np.array(patches, np.float16)


class Refined(NamedTuple):
    points: np.ndarray
    """(n, 2), in the object's plane."""
    spreads: np.ndarray
    """(levels, n): how widely each level's belief was spread, over what it would be without an answer."""


@dataclass(frozen=True, eq=False)
class Filters:
    weights: np.ndarray
    """(levels, n, SIDE, SIDE, CHANNELS), int8."""
    gains: np.ndarray
    """(levels, n): the unit of the weights."""

    def __post_init__(self) -> None:
        fits = self.gains.ndim == 2 and self.weights.shape == (*self.gains.shape, SIDE, SIDE, CHANNELS)
        require(fits and 0 < len(self.gains) <= len(SPANS), "a landmark's filter")

    @lazy
    def _spectra(self) -> np.ndarray:
        return fft.rfft2(self.weights * self.gains[..., None, None, None].astype(np.float32), axes=(2, 3))

    def refine(self, around: Surroundings, placement: Placement, points: np.ndarray, free: np.ndarray) -> Refined:
        """From points (n, 2) of the object's plane. Only those that are `free` move."""
        points, spreads = points.copy(), np.ones((min(len(self.gains), level_count(placement.size)), len(points)))
        for spread, spectra, span in zip(spreads, self._spectra, SPANS, strict=False):
            patches = np.array([describe(around, placement, point, span) for point in points[free]])
            maps = fft.irfft2((fft.rfft2(patches, axes=(1, 2)) * spectra[free]).sum(axis=-1))
            shifts, answer, _ = _believed(maps, np.zeros((len(maps), 2)))
            trust = np.exp(-((distances(points[free], points[free]) / (TOGETHER * span)) ** 2) / 2) * answer.clip(0)
            np.fill_diagonal(trust, 0)
            shifts, _, spread[free] = _believed(maps, trust @ shifts / (1 + trust.sum(axis=1, keepdims=True)))
            points[free] += shifts * span / SIDE
        return Refined(points, spreads)


def _believed(maps: np.ndarray, expected: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean shift (n, 2) in samples, the answer there, and the spread, given where each landmark is expected."""
    across, down = ((_STEPS - expected[:, axis, None]) ** 2 / (2 * STRAY**2) for axis in (0, 1))
    logs = SHARPNESS * maps - across[:, None] - down[..., None]
    belief = np.exp(logs - logs.max(axis=(1, 2), keepdims=True))
    belief /= belief.sum(axis=(1, 2), keepdims=True)
    sides = np.stack([belief.sum(axis=1), belief.sum(axis=2)], axis=1)
    shifts = sides @ _STEPS
    variance = np.maximum(sides @ _STEPS**2 - shifts**2, 0).mean(axis=1)
    return shifts, (belief * maps).sum(axis=(1, 2)), np.sqrt(variance) / STRAY


def learn_filters(patches: Sequence[Sequence[np.ndarray]], levels: int) -> Filters:
    """From each landmark's `training_patches`, by ridge regression onto a peak. One without any never answers."""
    weights = np.zeros((levels, len(patches), SIDE, SIDE, CHANNELS), np.float32)
    for place, own in enumerate(patches):
        for level in range(levels if own else 0):
            weights[level, place] = _regressed(np.concatenate([one[level] for one in own], dtype=np.float32))
    gains = np.abs(weights).max(axis=(2, 3, 4)) / 127 + np.float32(1e-12)
    return Filters(np.round(weights / gains[..., None, None, None]).astype(np.int8), gains)


def _regressed(patches: np.ndarray) -> np.ndarray:
    """Each frequency is a small problem of its own."""
    spectra = np.ascontiguousarray(fft.rfft2(patches, axes=(1, 2)).transpose(1, 2, 0, 3))
    powers, mean = spectra.conj().swapaxes(2, 3) @ spectra / len(patches), spectra.mean(axis=2)
    ridge = RIDGE * np.mean(np.abs(spectra) ** 2) + GRAIN**2
    solved = np.linalg.solve(powers + ridge * np.eye(CHANNELS), (mean.conj() * _ANSWER[..., None])[..., None])[..., 0]
    # A landmark on blank ground has nothing to answer to, and its noise must not be made to look like something.
    peak = max(fft.irfft2((solved * mean).sum(axis=-1)).max(), 0.1)
    return fft.irfft2(solved / peak, axes=(0, 1))
