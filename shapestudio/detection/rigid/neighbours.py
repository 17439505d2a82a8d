"""Which of the parts in an image lie on which."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shapestudio.detection.rigid.fitting import Fit


@dataclass(frozen=True, eq=False)
class Neighbours:
    """The parts around one part."""

    upper: Sequence[Fit] = ()
    """Those that lie on it, or only touch it."""
    lower: Sequence[Fit] = ()

    @classmethod
    def of(cls, fit: Fit, others: Sequence[Fit]) -> "Neighbours":
        near = [
            one
            for one in others
            if one is not fit and abs(one.pose.centre - fit.pose.centre) < 0.53 * (one.pose.size + fit.pose.size)
        ]
        under = [_shown_on(fit, one) > max(_shown_on(one, fit), 0.3) for one in near]
        return cls(*([one for one, low in zip(near, under, strict=True) if low == side] for side in (False, True)))

    def above(self, points: np.ndarray, margin: float) -> np.ndarray:
        """Whether each point is under one, or within so many pixels of that."""
        return _on_any(self.upper, points, margin)

    def below(self, points: np.ndarray, margin: float) -> np.ndarray:
        return _on_any(self.lower, points, margin)

    def on_outlines(self, points: np.ndarray, margin: float) -> np.ndarray:
        near = (np.abs(one.depths(points)) < margin for one in (*self.upper, *self.lower))
        return np.any([np.zeros(len(points), bool), *near], axis=0)


def off_image(points: np.ndarray, size: tuple[int, int], margin: float = 2.0) -> np.ndarray:
    x, y = points.real, points.imag
    return (np.minimum(x, y) < margin) | (x > size[0] - margin) | (y > size[1] - margin)


def _shown_on(fit: Fit, other: Fit) -> float:
    """The share of the outline that shows where it crosses the other's face."""
    crossing = (other.depths(fit.points) > 2 * fit.blur) & fit.expected.resolved
    return float((np.abs(fit.misses[crossing]) < fit.blur).sum() / (crossing.sum() + 3))


def _on_any(fits: Sequence[Fit], points: np.ndarray, margin: float) -> np.ndarray:
    return np.any([np.zeros(len(points), bool), *(one.depths(points) > -margin for one in fits)], axis=0)
