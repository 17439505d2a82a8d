"""A class's mean outline with a photograph on it, for placing landmarks where no single object is at hand."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.complex_points import as_complex
from shapestudio.landmarks.outline_points import mean_outline
from shapestudio.matching.spline import warp

SIDE = 900
"""Pixels along the longer side of the picture."""
MARGIN = 0.25
"""In radii of the outline."""
STIFFNESS = 1e-3
"""Of the spline, so that the ripples of one outline do not bend the picture."""
COARSE = 10
"""Pixels of the picture between the places at which the spline is worked out."""


@dataclass(frozen=True, eq=False)
class MeanShape:
    typical: int
    """The place of the object that is most like the mean."""
    _mean: np.ndarray
    _own: np.ndarray
    """The corresponding points of the mean, in radii, and of that object, in its image's pixels."""

    @property
    def outline(self) -> np.ndarray:
        """In the picture's pixels."""
        return (self._mean - self._extent[:2]) * self._zoom

    def on_object(self, points: np.ndarray) -> np.ndarray:
        """From the picture to the image of the typical object."""
        return warp(points / self._zoom + self._extent[:2], self._mean, self._own, stiffness=STIFFNESS)

    def picture(self, rgb: np.ndarray) -> np.ndarray:
        """The typical object's image, bent so that its outline is the mean one."""
        across, down = (round(side * self._zoom / COARSE) for side in (self._extent.width, self._extent.height))
        places = (np.dstack(np.meshgrid(np.arange(-1, across + 1), np.arange(-1, down + 1))) + 0.5) * COARSE
        sources = self.on_object(places.reshape(-1, 2)).reshape(places.shape).astype(np.float32)
        sources = cv2.resize(sources, None, fx=COARSE, fy=COARSE)[COARSE:-COARSE, COARSE:-COARSE]
        left, top, right, bottom = map(int, Box.around(sources).grown(2).clipped(rgb.shape[1], rgb.shape[0]))
        shrink = min(1.0, 1.5 * SIDE / max(right - left, bottom - top))
        part = cv2.resize(rgb[top:bottom, left:right], None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        x, y = np.moveaxis(((sources - (left, top)) * shrink - 0.5).astype(np.float32), 2, 0)
        return cv2.remap(part, x, y, cv2.INTER_LINEAR, borderValue=(128, 128, 128))

    @property
    def _extent(self) -> Box:
        return Box.around(self._mean).grown(MARGIN)

    @property
    def _zoom(self) -> float:
        return SIDE / max(self._extent.width, self._extent.height)


def mean_shape(annotations: Sequence[Annotation], eligible: np.ndarray) -> MeanShape | None:
    """None unless one of the `eligible` objects (n,) has a closed outline."""
    if (mean := mean_outline(annotations)) is None:
        return None
    found = mean.points_on(annotations)
    usable = np.flatnonzero(eligible & ~np.isnan(found.points[:, 0, 0]))
    if not len(usable):
        return None
    rings = as_complex(found.points[usable])
    rings = np.where(found.mirrored[usable, None], rings.conj(), rings)
    fits = np.abs(rings @ (as_complex(mean.points) - as_complex(mean.points).mean()).conj()) / rings.std(axis=1)
    # A mirror image would show left as right.
    typical = int(usable[np.lexsort((-fits, found.mirrored[usable]))[0]])
    return MeanShape(typical, mean.points, found.points[typical])
