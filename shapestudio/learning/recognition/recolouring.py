"""Recolouring objects for learning: often if any colour may come, and never if it tells the classes apart."""

from collections.abc import Sequence

import numpy as np

from shapestudio.learning.recognition.photographs import Photograph

MOST_RECOLOURED = 0.5
"""The share of the copies of an object."""
COLOURFUL = 20, 55
"""Distances in OpenCV's Lab: the deviation of one colour under different lights, and that of objects of any colour."""
TELLING = 0.6, 1.2
"""The deviation of colours between the classes over that within one. From the second on, it is part of the class."""


def recoloured_shares(photographs: Sequence[Photograph], classes: int) -> list[float]:
    """For each class, from one object in each of its photographs."""
    colours: list[list[tuple[float, ...]]] = [[] for _ in range(classes)]
    for photograph in photographs:
        for column, colour in {one.classes[0]: one.colour for one in photograph.figures}.items():
            colours[column].append(colour)
    between = np.sqrt(np.var([np.mean(own, axis=0) for own in colours if own], axis=0).sum())

    def share(own: Sequence[tuple[float, ...]]) -> float:
        # One photograph says nothing of a class's colours, so any colour counts as one more.
        within = np.sqrt(np.var(own, axis=0).sum() + COLOURFUL[1] ** 2 / len(own))
        return float(np.interp(within, COLOURFUL, (0, MOST_RECOLOURED)) * np.interp(between / within, TELLING, (1, 0)))

    return [share(own) if own else 0.0 for own in colours]


def recolouring(rng: np.random.Generator) -> np.ndarray:
    """A matrix (3, 4) for `cv2.transform`: other hues, and half of the time light for dark."""
    saturation, sign = rng.uniform(0, 1.3), rng.choice([-1, 1])
    mixing = (saturation * np.eye(3) + (1 - saturation) / 3)[rng.permutation(3)]
    return np.column_stack([sign * mixing * np.exp(rng.normal(-0.1, 0.15, (3, 1))), np.full(3, 255 * (sign < 0))])
