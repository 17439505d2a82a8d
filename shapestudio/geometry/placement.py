"""Where a model lies in an image."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shapestudio.geometry.boxes import Box
from shapestudio.lazy import lazy

ANGLE_STEP = np.radians(18)
"""Between the angles that a search tries. Matching makes up for half of it."""


@dataclass(frozen=True)
class Stance:
    """A placement without its position and size."""

    angle: float = 0.0
    mirrored: bool = False
    stretch: float = 1.0

    def at(self, x: float, y: float, size: float) -> "Placement":
        return Placement(x, y, size, self.angle, self.mirrored, self.stretch)


def search_stances(*, mirror: bool, rotation: float, stretches: Sequence[float] = (1.0,)) -> list[Stance]:
    """Stances, the plain one first, that come within half a step of every angle up to `rotation` radians either way."""
    steps = int(rotation / ANGLE_STEP + 0.5)
    turns = sorted(range(-steps + (steps * ANGLE_STEP > 3.1), steps + 1), key=abs)
    sides = (False, True) if mirror else (False,)
    return [
        Stance(float(turn * ANGLE_STEP), side, stretch) for side in sides for turn in turns for stretch in stretches
    ]


@dataclass(frozen=True)
class Placement:
    """Maps model units to pixels: mirror left to right, turn, scale by `size`, move to (x, y)."""

    x: float
    y: float
    size: float
    angle: float = 0.0
    """Radians, clockwise on the screen."""
    mirrored: bool = False
    stretch: float = 1.0
    """The model starts this much wider, and as much lower. That is a deformation, so it is not part of the map."""

    @classmethod
    def fitting(cls, model_box: Box, box: Box) -> "Placement":
        """The placement that lays a centred box of the model on a box in the image."""
        across, down = box.width / model_box.width, box.height / model_box.height
        x, y = box.centre.tolist()
        return cls(x, y, float(np.sqrt(across * down)), stretch=float(np.sqrt(across / down)))

    @lazy
    def rotation(self) -> np.ndarray:
        """The orthogonal (2, 2) part, which multiplies row vectors from the right."""
        cos, sin, side = math.cos(self.angle), math.sin(self.angle), -1 if self.mirrored else 1
        return np.array([[side * cos, side * sin], [-sin, cos]])

    def to_image(self, points: np.ndarray) -> np.ndarray:
        return points @ (self.size * self.rotation) + (self.x, self.y)

    def to_model(self, points: np.ndarray) -> np.ndarray:
        return (points - (self.x, self.y)) @ (self.rotation.T / self.size)

    @property
    def pose(self) -> np.ndarray:
        """`stretched` as a matrix (2, 3)."""
        return np.column_stack([(self.stretched(np.eye(2)) - (self.x, self.y)).T, (self.x, self.y)])

    def stretched(self, points: np.ndarray) -> np.ndarray:
        """Model points where matching starts them, in pixels."""
        return self.to_image(points * (self.stretch, 1 / self.stretch))
