"""Maps that cover a rectangle of an image, and carrying them from one rectangle to another."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from shapestudio.features.frames import Frame
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.silhouettes import SUBPIXEL_BITS, fixed_point

BORDER = 3
"""Cells around what a grid must hold, so that every outline closes inside it."""
MOST_CELLS = 288
"""Along an object's longer side: three for each logit of the coarsest finder."""
FEWEST_CELLS = 32
"""So that a tiny object's outline is still smooth."""
LONGEST = 1500
"""Cells along a box that is so thin that it would otherwise have none across."""
FINEST_CELL = 0.75
"""Pixels. A finer grid shows no more, unless the object is tiny."""


@dataclass(frozen=True)
class ImageGrid:
    """Square cells."""

    extent: Box
    """In the image's pixels. It may reach beyond the image."""
    shape: tuple[int, int]

    @classmethod
    def over(cls, box: Box, cell: float) -> "ImageGrid":
        left, top = (cell * (math.floor(side / cell) - BORDER) for side in box[:2])
        columns, rows = (math.ceil(length / cell) + BORDER for length in (box.right - left, box.bottom - top))
        return cls(Box(left, top, left + columns * cell, top + rows * cell), (rows, columns))

    @property
    def cell(self) -> float:
        return self.extent.width / self.shape[1]

    @property
    def frame(self) -> Frame:
        return Frame(self.extent, self.cell)

    def centres(self, axis: int) -> np.ndarray:
        """The cells' x (axis 0) or y."""
        return (self.extent[axis] + (np.arange(self.shape[1 - axis]) + 0.5) * self.cell).astype(np.float32)

    def cells_at(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """An index into a map, for the cells nearest to points (n, 2 or more)."""
        x, y = np.clip(self.frame.to_working(points[:, :2]), 0, np.array(self.shape[::-1]) - 1).astype(int).T
        return y, x

    def resampled(self, values: np.ndarray, extent: Box, beyond: float | None = None) -> np.ndarray:
        """A map over another extent, on this grid. Where it ends, its border goes on, or `beyond` stands."""
        scale = np.divide(values.shape[1::-1], (extent.width, extent.height))
        shift = (np.array(self.extent[:2]) + self.cell / 2 - extent[:2]) * scale - 0.5
        return cv2.warpAffine(
            np.ascontiguousarray(values),
            np.column_stack([np.diag(scale * self.cell), shift]),
            self.shape[::-1],
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE if beyond is None else cv2.BORDER_CONSTANT,
            borderValue=beyond or 0,
        )

    def depth_in(self, box: Box) -> np.ndarray:
        """How many cells each lies inside the box; negative outside."""
        across, down = (np.minimum(self.centres(i) - box[i], box[i + 2] - self.centres(i)) / self.cell for i in (0, 1))
        return np.minimum(across, down[:, None]).astype(np.float32)

    def box_around(self, mask: np.ndarray) -> Box:
        """Its area is 0 if the mask is empty."""
        x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
        return Box(*self.frame.to_image(np.array([[x, y], [x + width, y + height]])).ravel().tolist())

    def covered_by(self, polygons: Sequence[np.ndarray]) -> np.ndarray:
        """The share of each cell, in [0, 1]."""
        fine = np.zeros(np.multiply(self.shape, 4), np.uint8)
        for ring in polygons:
            points = np.clip(4 * self.frame.to_working(ring), -1e6, 1e6)
            cv2.fillPoly(fine, [fixed_point(points)], 255, shift=SUBPIXEL_BITS)
        return cv2.resize(fine, self.shape[::-1], interpolation=cv2.INTER_AREA) / np.float32(255)


def grid_around(box: Box, reach: float, most_cells: int = MOST_CELLS) -> ImageGrid:
    """As fine as the object's outline needs."""
    longer = max(box.width, box.height)
    cell = max(longer / most_cells, min(FINEST_CELL, longer / FEWEST_CELLS))
    return ImageGrid.over(box.grown(reach), min(cell, max(min(box.width, box.height) / 4, longer / LONGEST)))
