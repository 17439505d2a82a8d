"""The training images, with what is known of their objects."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from shapestudio.features.memo import Memo
from shapestudio.geometry.boxes import Box
from shapestudio.lazy import lazy
from shapestudio.recognition.reductions import Reductions


@dataclass(frozen=True, eq=False)
class Figure:
    """An object's box and outline, as they lie in some picture."""

    box: Box
    rings: tuple[np.ndarray, ...]
    classes: tuple[int, ...]
    """Its columns among the classes that are learned. Companions share an object."""
    colour: tuple[float, ...]
    """The mean, in OpenCV's Lab."""
    original: "Figure | None" = None
    """As it was photographed, if it has been moved."""

    @lazy
    def hull(self) -> np.ndarray:
        return cv2.convexHull(np.vstack(self.rings).astype(np.float32))[:, 0]

    @lazy
    def extent(self) -> np.ndarray:
        """As a sighting has it."""
        moments = cv2.moments(self.hull - self.hull[0])
        axis = complex(moments["mu20"] - moments["mu02"], 2 * moments["mu11"]) / (
            moments["mu20"] + moments["mu02"] + 1e-6
        )
        level = (self.hull @ (1, 1j)) * np.exp(-0.5j * np.angle(axis))
        return np.array([*self.box, axis.real, axis.imag, np.ptp(level.real) + 0.5, np.ptp(level.imag) + 0.5])

    @lazy
    def _slack(self) -> float:
        """The mean gap between the box and the outline."""
        return max(self.box.width + self.box.height - float(np.ptp(self.hull, axis=0).sum()), 0) / 4

    @property
    def length(self) -> float:
        return max(self.box.width, self.box.height)

    def moved(self, matrix: np.ndarray) -> "Figure":
        """By an affine map (2, 3). At a slant its box is the one that the annotator would then have drawn."""
        linear, shift = matrix[:, :2].T, matrix[:, 2]
        x, y = linear[0].tolist()
        box = Box.around(self.box.corners @ linear + shift)
        if slant := min(3 * abs(math.sin(2 * math.atan2(y, x))), 1):
            tight = Box.around(self.hull @ linear + shift).grown(self._slack * math.hypot(x, y))
            box = Box(*(slant * first + (1 - slant) * second for first, second in zip(tight, box, strict=True)))
        return Figure(
            box,
            tuple(ring @ linear + shift for ring in self.rings),
            self.classes,
            self.colour,
            self.original or self,
        )


@dataclass(frozen=True, eq=False)
class Photograph:
    name: str
    size: tuple[int, int]
    identity: Hashable
    """It changes whenever the file does."""
    read: Callable[[], Reductions]
    figures: Sequence[Figure]
    """The objects that are learned from."""
    unknown: Sequence[Box]
    """Where the classes are, but nothing is learned: crowds, odd boxes, and those past the sample."""
    others: Sequence[Box]
    """The objects of classes that are not learned now."""
    rejected: Sequence[tuple[int, Box]]
    """A class's column, and a box that is no object of it."""
    finished: bool
    memo: Memo
    """For what is worked out from its pixels."""

    @lazy
    def occupied(self) -> np.ndarray:
        return np.reshape([*(one.box for one in self.figures), *self.unknown], (-1, 4))


def filled(rings: Sequence[np.ndarray], shape: tuple[int, int], origin: Sequence[float] = (0, 0)) -> np.ndarray:
    """uint8, 255 inside."""
    corners = [np.round((ring - origin - 0.5) * 16).astype(np.int32) for ring in rings]
    return cv2.fillPoly(np.zeros(shape, np.uint8), corners, 255, cv2.LINE_8, 4)


def in_turn(
    photographs: Sequence[Photograph], count: int, most_each: int, rng: np.random.Generator
) -> list[tuple[int, Figure, int]]:
    """Objects, with each one's photograph and how often it was taken before. The classes get equal shares."""
    by_class: dict[int, list[tuple[int, Figure]]] = {}
    for index, photograph in enumerate(photographs):
        for figure in photograph.figures:
            by_class.setdefault(figure.classes[0], []).append((index, figure))
    share = min(-(-count // len(by_class)), most_each)
    orders = [(own, rng.permutation(len(own))) for own in by_class.values()]
    taken = ((own[int(order[turn % len(own)])], turn // len(own)) for own, order in orders for turn in range(share))
    return [(index, figure, times) for (index, figure), times in taken]
