"""A class's mean silhouette, and the outline that it leads to once the shape is matched."""

from dataclasses import dataclass

import cv2
import numpy as np

from shapestudio.detection.results import outline_through
from shapestudio.errors import require
from shapestudio.features.contours import Contours
from shapestudio.features.figure import find_figure
from shapestudio.features.frames import Frame
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.outline import Outline
from shapestudio.matching.rpm import Match
from shapestudio.matching.spline import warp

CELL = 0.015
"""Model units: under three pixels of a crop. Stored silhouettes have it."""
COARSE_STEP = 12
"""The spline is smooth, so it is worked out only at every so many pixels."""
STIFFNESS = 1e-3
"""The weight of bending in the spline back to the model's plane: enough that stray points do not fold it."""
LEAST_SHARE = 0.3
"""A figure that covers less than this of the matched silhouette has failed, and the matched shape stands in."""


@dataclass(frozen=True, eq=False)
class Silhouette:
    """How often each place of the model's plane belongs to the object. It is centred, in cells of `CELL`."""

    values: np.ndarray

    def __post_init__(self) -> None:
        require(
            self.values.ndim == 2 and 0 < max(self.values.shape) < 2000 and self.values.dtype == np.float32,
            "a silhouette",
        )

    def laid_on(self, match: Match, frame: Frame, shape: tuple[int, ...]) -> np.ndarray:
        """Over the working pixels of a frame, deformed as the match is."""
        height, width = shape
        rows, columns = height // COARSE_STEP + 1, width // COARSE_STEP + 1
        pixels = (np.dstack(np.meshgrid(np.arange(columns), np.arange(rows))).reshape(-1, 2) + 0.5) * COARSE_STEP
        local = match.placement.to_model(frame.to_image(pixels))
        places = warp(local, match.deformed[::2], match.shape.points[::2], stiffness=STIFFNESS)
        cells = (
            (places / CELL + np.divide(self.values.shape[::-1], 2) - 0.5).astype(np.float32).reshape(rows, columns, 2)
        )
        return cv2.remap(
            self.values,
            cv2.resize(cells, None, fx=COARSE_STEP, fy=COARSE_STEP)[:height, :width],
            None,
            cv2.INTER_LINEAR,
        )

    def outline(self, match: Match, contours: Contours, box: Box) -> Outline:
        guide = self.laid_on(match, contours.frame, contours.boundaries.shape)
        figure = find_figure(contours, box, guide)
        outline = figure.outline()
        holds = outline.polygons and (guide * figure.mask).sum() >= LEAST_SHARE * guide.sum()
        return outline if holds else outline_through(match)
