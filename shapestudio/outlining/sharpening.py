"""A finder's logits are coarse. Where an object differs in colour from what is beside it, the pixels know better."""

import cv2
import numpy as np

BAND = 1.4
"""In cells of the finder's logits: about how far its edge may be off."""
PULL = 6.0
"""Logits, for a pixel that has just the colour of one side."""
NOISE = 20.0
"""Of 255. Sides whose colours differ by less cannot be told apart."""


def sharpened(logits: np.ndarray, rgb: np.ndarray, coarseness: float) -> np.ndarray:
    """Each pixel near the edge is drawn to the side whose nearby colour it has. A logit was `coarseness` cells wide."""
    band, mask = BAND * coarseness, (logits > 0).view(np.uint8)
    depth = cv2.distanceTransform(mask, cv2.DIST_L2, 3) - cv2.distanceTransform(1 - mask, cv2.DIST_L2, 3)
    near = np.nonzero(np.abs(depth) < 3 * band)
    colours = cv2.GaussianBlur(rgb.astype(np.float32), (0, 0), band / 4)
    moments = np.dstack([colours, np.einsum("ijk,ijk->ij", colours, colours)])

    def side(sign: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The mean and variance of its colours around each pixel, and how much of it there is."""
        strip = (np.abs(sign * depth - 1.5 * band) < band).astype(np.float32)
        amount, sums = (cv2.GaussianBlur(one, (0, 0), 2 * band)[near] for one in (strip, moments * strip[..., None]))
        means = sums / (amount[:, None] + 1e-4)
        return means[:, :3], np.maximum(means[:, 3] - np.square(means[:, :3]).sum(axis=1), 0), amount

    (figure, ground), variances, amounts = zip(side(1), side(-1), strict=True)
    contrast = np.square(figure - ground).sum(axis=1)
    share = np.clip(((colours[near] - ground) * (figure - ground)).sum(axis=1) / (contrast + 1e-3), 0, 1)
    trust = contrast / (contrast + 4 * sum(variances) + NOISE**2) * (np.minimum(*amounts) > 0.02)
    logits = logits.copy()
    logits[near] += PULL * trust * (2 * share - 1) * np.exp(-((depth[near] / (1.5 * band)) ** 2))
    return logits
