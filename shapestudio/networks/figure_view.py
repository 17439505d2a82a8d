"""What the small figure network is shown: a square view of one object, and its prompts as planes.

Training draws its examples with the same code.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from shapestudio.geometry.boxes import Box
from shapestudio.networks.figure_finder import Prompts

SIDE, SMALL_SIDE = 224, 96
"""Pixels along each side of a view. The small one is for objects with few pixels, and takes a third of the time."""
MARGIN = 0.12
"""Surroundings on each side of the box, as a share of its length in that direction."""
MOST_STRETCH = 2.5
"""A view is stretched to a square, which widens thin objects; but by no more, so that things keep their looks."""
PROMPT_STRIDE = 4
CLICK_REACH = 0.04
"""The distance, as a share of the view's side, over which a click's mark fades to 1/e."""
BEYOND = (124, 116, 104)
"""The colour past the picture's edge. The network normalises it to zero."""


@dataclass(frozen=True)
class FigureView:
    """A region of a picture, stretched to a square of `side` pixels."""

    region: Box
    side: int

    @classmethod
    def around(cls, box: Box, side: int) -> "FigureView":
        extent = np.maximum([box.width, box.height], 1) * (1 + 2 * MARGIN)
        return cls(Box.centred(*box.centre, *np.maximum(extent, extent.max() / MOST_STRETCH)), side)

    def shares(self, points: np.ndarray) -> np.ndarray:
        """Points (n, 2) of the picture, as shares of the view's side."""
        return (points - self.region[:2]) / (self.region.width, self.region.height)

    def cut(self, layer: np.ndarray, beyond: tuple[float, ...] = (0,), stride: int = 1) -> np.ndarray:
        """This view of a map that covers the picture pixel by pixel."""
        side = self.side // stride
        # Interpolation alone would skip pixels where the view is much coarser than the map.
        fine = side * int(np.clip(max(self.region.width, self.region.height) / side + 0.5, 1, 4))
        step = np.array([self.region.width, self.region.height]) / fine
        matrix = np.column_stack([np.diag(step), self.region[:2] + (step - 1) / 2])
        layer = cv2.warpAffine(
            layer, matrix, (fine, fine), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderValue=beyond
        )
        return cv2.resize(layer, (side, side), interpolation=cv2.INTER_AREA)

    def planes(self, prompts: Prompts) -> np.ndarray:
        """float32 (5, rows, columns): box, adding clicks, removing clicks, silhouette, neighbours. Zero is unknown."""
        cells = self.side // PROMPT_STRIDE
        centres = (np.arange(cells) + 0.5) / cells
        box, adding, removing, silhouette, neighbours = planes = np.zeros((5, cells, cells), np.float32)
        if prompts.box is not None:
            low, high = self.shares(prompts.box.corners[::2])[..., None]
            across, down = np.clip(np.minimum(centres - low, high - centres) * cells + 0.5, 0, 1)
            box[:] = 2 * np.outer(down, across) - 1
        for (x, y), adds in zip(self.shares(prompts.clicks[:, :2]), prompts.clicks[:, 2], strict=True):
            plane = adding if adds else removing
            np.maximum(plane, 4 * np.exp(-np.hypot(centres - x, centres[:, None] - y) / CLICK_REACH), out=plane)
        if prompts.silhouette is not None:
            silhouette[:] = 2 * self.cut(prompts.silhouette, stride=PROMPT_STRIDE) - 1
        for other in prompts.neighbours:
            low, high = self.shares(other.corners[::2])[..., None]
            across, down = ((2 * centres - low - high) / np.maximum(high - low, 1e-6)) ** 2
            np.maximum(neighbours, np.minimum(2 - 2 * (across + down[:, None]), 1), out=neighbours)
        return planes
