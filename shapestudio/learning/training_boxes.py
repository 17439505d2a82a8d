"""Training boxes: the edges in each, and the common rectangle on which the boxes are laid."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from shapestudio.features.chains import Chains
from shapestudio.features.contours import Contours
from shapestudio.features.figure import Figure, find_figure
from shapestudio.features.frames import object_size
from shapestudio.features.kas import Kas
from shapestudio.geometry.boxes import Box
from shapestudio.lazy import lazy

BOX_SLACK = 0.05
"""Boxes are drawn roughly, so edges this share of the object's size outside one still count."""
RIM_WIDTH = 3.0
"""Working pixels."""
OFF_RIM = 0.1
"""The weight of an edge away from the figure's rim. It is not 0, since the figure may be wrong."""


@dataclass(frozen=True, eq=False)
class TrainingBox:
    """One training box, analysed close up."""

    source: str
    """The name of its image."""
    box: Box
    contours: Contours

    @property
    def nbytes(self) -> int:
        """About the memory that it takes, with its figure."""
        return self.contours.nbytes + 5 * self.contours.boundaries.size

    @lazy
    def pas(self) -> Kas:
        return self.kas(2)

    def kas(self, k: int) -> Kas:
        """The groups that lie wholly inside the box."""
        groups = self.contours.kas(k)
        inside = np.logical_and(*self.holds(self.contours.segments.ends).T)
        return groups[inside[groups.members].all(axis=1)]

    @lazy
    def figure(self) -> Figure:
        return find_figure(self.contours, self.box)

    @lazy
    def inside(self) -> Contours:
        """The contours inside the box."""
        return self._weighted(self.contours.edgels.strengths)

    @lazy
    def own(self) -> Contours:
        """The contours inside the box, weakened away from the figure's rim, so that horizons and labels count less."""
        edgels, mask = self.contours.edgels, self.figure.mask
        depth = cv2.distanceTransform(mask, cv2.DIST_L2, 3) + cv2.distanceTransform(1 - mask, cv2.DIST_L2, 3)
        x, y = self.contours.frame.to_working(edgels.points).astype(int).T
        on_rim = np.exp(-((np.minimum(depth[y, x], 100) / RIM_WIDTH) ** 2) / 2)
        return self._weighted(np.sqrt(edgels.strengths) * (OFF_RIM + (1 - OFF_RIM) * on_rim))

    def _weighted(self, strengths: np.ndarray) -> Contours:
        edgels = replace(self.contours.edgels, strengths=strengths * self.holds(self.contours.edgels.points))
        return replace(self.contours, chains=Chains(edgels, self.contours.chains.starts))

    def holds(self, points: np.ndarray) -> np.ndarray:
        return self.box.grown(BOX_SLACK * object_size(self.box)).contains(points)

    def aligned(self, points: np.ndarray, model_box: Box) -> np.ndarray:
        """Image points in model units, with this box laid on the model's."""
        return (points - self.box.centre) * (model_box.width / self.box.width, model_box.height / self.box.height)


def mean_box(boxes: Sequence[Box]) -> Box:
    """The centred box of unit size whose aspect ratio is the geometric mean of these."""
    box = Box.centred(0, 0, np.exp(np.mean([np.log(one.width / one.height) for one in boxes])), 1)
    return Box.centred(0, 0, box.width / object_size(box), box.height / object_size(box))
