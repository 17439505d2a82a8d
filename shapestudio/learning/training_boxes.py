"""Training boxes: the edges in each, and the common rectangle on which the boxes are laid."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import cv2
import numpy as np

from shapestudio.features.chains import Chains
from shapestudio.features.contours import Contours
from shapestudio.features.figure import CUT_OFF, Figure
from shapestudio.features.frames import object_size
from shapestudio.features.kas import Kas
from shapestudio.geometry import strokes as curves
from shapestudio.geometry.boxes import Box
from shapestudio.lazy import lazy
from shapestudio.matching.rpm import PIXELS_PER_EDGEL
from shapestudio.networks.figure_finder import Prompts
from shapestudio.networks.small_figure import SmallFigureFinder
from shapestudio.outlining.grid import ImageGrid

BOX_SLACK = 0.05
"""Boxes are drawn roughly, so edges this share of the object's size outside one still count."""
ASKED_BEYOND = 0.04
"""Of the box's size. The figure network is asked about a larger box, or it would leave out the stumps of cut limbs."""
RIM_WIDTH = 3.0
"""Working pixels."""
ON_RIM = 0.35
"""The mean weight from which a segment follows the rim."""
FEWEST_ON_RIM = 0.1
"""The share of a box's PAS that count as on the rim in any case, since the figure may be wrong."""
OFF_RIM = 0.1
"""The weight of an edge away from the figure's rim. It is not 0, since the figure may be wrong."""


@dataclass(frozen=True, eq=False)
class TrainingBox:
    """One training box, analysed close up."""

    source: str
    """The name of its image."""
    box: Box
    contours: Contours
    known_figure: Figure | None = None
    """On the contours' working pixels, if the object has been outlined already."""
    outlined_by: Literal["", "finder", "person"] = ""
    """Who gave the known figure: the model's figure finder, or a person."""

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
        """On the contours' working pixels. Unless it is known, the small figure network finds it."""
        if self.known_figure:
            return self.known_figure
        frame, rgb = self.contours.frame, self.contours.rgb
        asked = self.box.grown(ASKED_BEYOND * self.box.size)
        answer = SmallFigureFinder().encode(rgb).answer(Prompts(Box.around(frame.to_working(asked.corners))))
        grid = ImageGrid(Box(0, 0, *rgb.shape[1::-1]), rgb.shape[:2])
        logits = grid.resampled(answer.logits[0], answer.extent or grid.extent, CUT_OFF)
        return Figure.within(frame, logits, self.box)

    def outlined_as(self, figure: Figure, by: Literal["finder", "person"]) -> "TrainingBox":
        """With a figure of the same image, on any pixels."""
        frame = self.contours.frame
        figure = figure.resampled(frame, self.contours.boundaries.shape, frame.to_image)
        return replace(self, known_figure=figure, outlined_by=by)

    @lazy
    def inside(self) -> Contours:
        """The contours inside the box."""
        return self._weighted(self.contours.edgels.strengths)

    @lazy
    def own(self) -> Contours:
        """The contours inside the box, weakened away from the figure's rim, so that horizons and labels count less."""
        return self._weighted(np.sqrt(self.contours.edgels.strengths) * self._rim_weights)

    @lazy
    def outlined(self) -> Contours:
        """The contours with the figure's outline in the place of the edges."""
        strokes, step = self.figure.strokes(self.figure.rings()), PIXELS_PER_EDGEL * self.contours.frame.pixel
        return replace(self.contours, chains=Chains.along([curves.resample(one, step) for one in strokes]))

    @lazy
    def rim_pas(self) -> Kas:
        """Those of its PAS whose two segments follow the figure's rim; or all, if the figure misses the edges."""
        spans, sums = self.contours.segments.spans, np.r_[0, self._rim_weights.cumsum()]
        means = np.diff(sums[spans]).sum(axis=(1, 2)) / np.diff(spans).sum(axis=(1, 2))
        weights = means[self.pas.members].min(axis=1)
        if np.count_nonzero(weights >= ON_RIM) < 2:
            return self.pas
        return self.pas[weights >= min(ON_RIM, np.quantile(np.r_[weights, 0], 1 - FEWEST_ON_RIM))]

    @lazy
    def _rim_weights(self) -> np.ndarray:
        mask = self.figure.mask
        depth = cv2.distanceTransform(mask, cv2.DIST_L2, 3) + cv2.distanceTransform(1 - mask, cv2.DIST_L2, 3)
        x, y = self.contours.frame.to_working(self.contours.edgels.points).astype(int).T
        return OFF_RIM + (1 - OFF_RIM) * np.exp(-((np.minimum(depth[y, x], 100) / RIM_WIDTH) ** 2) / 2)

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
