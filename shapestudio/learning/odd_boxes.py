"""Boxes whose size is far from that of the rest of their class. They are mostly slips of the hand."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from shapestudio.annotations import AnnotatedImage
from shapestudio.geometry.boxes import Box

ODD = 4.0
"""The `oddness` from which a box is left out of learning."""
LEAST_SPREAD = 0.3
"""Of the logarithm of a class's sizes. A box within 3.3 times the usual size is therefore never odd."""
FEWEST = 3
"""Boxes. Of fewer, nobody can say which is the odd one."""
COMPANY = 0.1, 3
"""A share of the boxes, and a count. So many of about one size are a kind of their own, however far from the rest."""


@dataclass(frozen=True)
class OddBox:
    image: str
    label: str
    box: Box
    ratio: float
    """Its longer side over that of the class's usual box."""

    @property
    def reason(self) -> str:
        times, way = (self.ratio, "longer") if self.ratio > 1 else (1 / self.ratio, "shorter")
        return f"is {times:.0f} times {way} than the usual {self.label!r} box"

    def __str__(self) -> str:
        (x, y), size = self.box.centre, f"{self.box.width:.0f}×{self.box.height:.0f}"
        return f"{self.image}: the {size} box at ({x:.0f}, {y:.0f}) {self.reason}, so it is not learned from"


def oddness(boxes: ArrayLike, image_sizes: ArrayLike) -> np.ndarray:
    """For one class's boxes (n, 4) on images of these sizes (n, 2): how many deviations each is from the usual size.

    A box is usual if it is so either in pixels or as a share of its image, since images may be crops or reductions.
    """
    lengths = _log_lengths(boxes)
    if len(lengths) < FEWEST:
        return np.zeros(len(lengths))
    return np.minimum(_deviations(lengths), _deviations(lengths - np.log(np.max(image_sizes, axis=1))))


def odd_boxes(images: Sequence[AnnotatedImage], label: str) -> list[OddBox]:
    """No pixels are read. Without the images' sizes, boxes are compared in pixels."""
    pairs = [(image, box) for image in images for box in image.boxes(label)]
    if len(pairs) < FEWEST:
        return []
    boxes, known = [box for _, box in pairs], all(image.size for image, _ in pairs)
    odd = oddness(boxes, [image.size if known and image.size else (1, 1) for image, _ in pairs]) > ODD
    ratios = np.exp(_log_lengths(boxes) - np.median(_log_lengths(boxes))).tolist()
    return [OddBox(pairs[i][0].name, label, boxes[i], ratios[i]) for i in np.flatnonzero(odd)]


def _log_lengths(boxes: ArrayLike) -> np.ndarray:
    return np.log(np.maximum(np.ptp(np.reshape(boxes, (-1, 2, 2)), axis=1).max(axis=1, initial=0), 0.5))


def _deviations(values: np.ndarray) -> np.ndarray:
    apart, ordered = np.abs(values - np.median(values)), np.sort(values)
    deviations = apart / max(1.48 * float(np.median(apart)), LEAST_SPREAD)
    alike = np.searchsorted(ordered, values + LEAST_SPREAD) - np.searchsorted(ordered, values - LEAST_SPREAD)
    return np.where(alike >= max(COMPANY[0] * len(values), COMPANY[1]), np.minimum(deviations, ODD / 2), deviations)
