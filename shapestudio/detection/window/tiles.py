"""A window cut into tiles, each described by a histogram of kAS types, and its linear score at every place."""

from dataclasses import dataclass

import numpy as np

from shapestudio.compiled import kernel
from shapestudio.detection.maps import ScoreMap
from shapestudio.errors import require
from shapestudio.features.codebook import Codebook
from shapestudio.features.contours import Contours
from shapestudio.features.frames import Frame
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.placement import Placement

STRIDE = 2
"""Cells from one tile to the next. The window slides by one cell."""
SPAN = 3
"""Cells that a tile counts. It shares a cell with its neighbour, so that a kAS near their border is in both."""
CONTEXT = 1.1
"""The window's side over the box's: an object's outline lies on the rim of its box."""
FEWEST_STEPS = 4
"""A window of very few tiles still slides by at most half of its size over this."""
FULL_SCALE = 0.15
"""Of the window's size. Smaller kAS are mostly texture, and count for less."""
EVENING = 0.5
"""A description is divided by this power of its total weight, so that clutter does not win by sheer amount."""
MOST_TILES_ACROSS = 200
"""Twice what the settings allow. It bounds what a damaged file can ask for."""


@dataclass(frozen=True, eq=False)
class Bag:
    """The kAS of one frame, softly assigned to types."""

    locations: np.ndarray
    scales: np.ndarray
    masses: np.ndarray
    """What each counts for, whatever the window's size."""
    memberships: np.ndarray
    """float32 (n, types), each row of unit length or zero."""

    @classmethod
    def of(cls, contours: Contours, codebook: Codebook) -> "Bag":
        kas = contours.kas(codebook.k)
        similarities = codebook.similarities(kas.descriptors)
        lengths = np.linalg.norm(similarities, axis=1, keepdims=True)
        # A segment on a plain curve is in k groups. In a tangle it is in many more, which then share its weight.
        crowding = np.bincount(kas.members.ravel())[kas.members].mean(axis=1) / codebook.k
        masses = np.sqrt(kas.strengths) / np.maximum(crowding, 1)
        return cls(kas.locations, kas.scales, masses, similarities / (lengths + np.float32(1e-6)))

    def weights(self, size: float) -> np.ndarray:
        """What each kAS counts for in a window of this size. One as large as the window is no part of the object."""
        relative = self.scales / size
        return self.masses * np.sqrt(np.minimum(relative / FULL_SCALE, 1)) * np.clip(2 - 2 * relative, 0, 1)


@dataclass(frozen=True)
class Tiling:
    box: Box
    """The mean training box, centred, in model units."""
    rows: int
    columns: int

    def __post_init__(self) -> None:
        require(1e-4 < self.box.width < 10 and 1e-4 < self.box.height < 10, "the window")
        require(0 < self.rows <= MOST_TILES_ACROSS and 0 < self.columns <= MOST_TILES_ACROSS, "the number of tiles")

    @classmethod
    def of(cls, box: Box, tiles: int) -> "Tiling":
        """About this many tiles, as near to square as they can be."""
        columns = min(max(1, round(np.sqrt(tiles * box.width / box.height))), tiles)
        return cls(box, max(1, round(tiles / columns)), columns)

    def __len__(self) -> int:
        return self.rows * self.columns

    @property
    def tile_size(self) -> np.ndarray:
        """(width, height) in model units."""
        return CONTEXT * np.array([self.box.width / self.columns, self.box.height / self.rows])

    def tile(self, row: int, column: int) -> Box:
        """In model units."""
        x, y = (np.array([column, row]) - (np.array([self.columns, self.rows]) - 1) / 2) * self.tile_size
        return Box.centred(x, y, *self.tile_size)

    def describe(self, bag: Bag, placement: Placement) -> np.ndarray:
        """float32 (rows, columns, types): the histograms of the window at this placement."""
        fine, cell, extent = self._grid(placement.size, placement.stretch)
        cells = np.floor((bag.locations - (placement.x, placement.y)) / cell + extent / 2).astype(np.int64)
        histograms, total = _tile_histograms(
            cells, bag.weights(placement.size), bag.memberships, self.rows, self.columns, fine * STRIDE, fine * SPAN
        )
        return histograms / np.float32((total + 1) ** EVENING)

    def scan(self, bag: Bag, weights: np.ndarray, bias: float, frame: Frame, sizes: np.ndarray) -> list[ScoreMap]:
        """`weights · describe(...) + bias` at every place, in one map for each size.

        The score is linear, so each kAS's types are weighed first. The integral histogram then needs two bins, the
        score and the total weight, in place of one for each type.
        """
        worth = np.ascontiguousarray(bag.memberships @ weights.reshape(len(self), -1).T)
        worth = worth.reshape(-1, self.rows, self.columns)
        maps = []
        for size in sizes.tolist():
            fine, cell, extent = self._grid(size)
            width, height = (np.array([frame.region.width, frame.region.height]) / cell).astype(int) + 1
            cells = np.floor((bag.locations - frame.origin) / cell + extent / 2).astype(np.int64)
            sums, totals = _window_sums(cells, bag.weights(size), worth, height, width, fine * STRIDE, fine * SPAN)
            values = sums / (totals + 1) ** np.float32(EVENING) + np.float32(bias)
            maps.append(ScoreMap(values, frame.region[:2], (float(cell[0]), float(cell[1])), size))
        return maps

    def _grid(self, size: float, stretch: float = 1.0) -> tuple[int, np.ndarray, np.ndarray]:
        """How many times the cells are subdivided, their (width, height) in pixels, and the window's in cells."""
        fine = -(-FEWEST_STEPS // max(self.rows, self.columns))
        cell = self.tile_size * size * (stretch, 1 / stretch) / (fine * STRIDE)
        return fine, cell, fine * (STRIDE * (np.array([self.columns, self.rows]) - 1) + SPAN)


@kernel
def _integrate(counts: np.ndarray) -> None:
    """Turn (rows, columns, bins), whose first row and column are empty, into its integral histogram."""
    for y in range(1, counts.shape[0]):
        for x in range(1, counts.shape[1]):
            for b in range(counts.shape[2]):
                counts[y, x, b] += counts[y - 1, x, b] + counts[y, x - 1, b] - counts[y - 1, x - 1, b]


@kernel
def _square_sum(integral: np.ndarray, y: int, x: int, span: int, b: int) -> float:
    return integral[y + span, x + span, b] - integral[y, x + span, b] - integral[y + span, x, b] + integral[y, x, b]


@kernel
def _tile_histograms(
    cells: np.ndarray, weights: np.ndarray, memberships: np.ndarray, rows: int, columns: int, stride: int, span: int
) -> tuple[np.ndarray, float]:
    """The histogram of each tile of one window, and the sum of the weights in all tiles."""
    height, width, types = stride * (rows - 1) + span, stride * (columns - 1) + span, memberships.shape[1]
    integral = np.zeros((height + 1, width + 1, types + 1))
    for i in range(len(cells)):
        x, y = cells[i, 0], cells[i, 1]
        if 0 <= x < width and 0 <= y < height:
            integral[y + 1, x + 1, types] += weights[i]
            for b in range(types):
                integral[y + 1, x + 1, b] += weights[i] * memberships[i, b]
    _integrate(integral)
    histograms, total = np.empty((rows, columns, types), np.float32), 0.0
    for row in range(rows):
        for column in range(columns):
            total += _square_sum(integral, stride * row, stride * column, span, types)
            for b in range(types):
                histograms[row, column, b] = _square_sum(integral, stride * row, stride * column, span, b)
    return histograms, total


@kernel
def _window_sums(
    cells: np.ndarray, weights: np.ndarray, worth: np.ndarray, height: int, width: int, stride: int, span: int
) -> tuple[np.ndarray, np.ndarray]:
    """For the window that starts at each cell: the worth of its kAS in their tiles, and the sum of their weights."""
    integral = np.zeros((height + span, width + span, 2))
    for i in range(len(cells)):
        if weights[i] > 0:
            # Shifted by each tile's offset, all the tiles of a window fall on its first.
            for row in range(worth.shape[1]):
                for column in range(worth.shape[2]):
                    x, y = cells[i, 0] - stride * column, cells[i, 1] - stride * row
                    if 0 <= x < width + span - 1 and 0 <= y < height + span - 1:
                        integral[y + 1, x + 1, 0] += weights[i] * worth[i, row, column]
                        integral[y + 1, x + 1, 1] += weights[i]
    _integrate(integral)
    sums, totals = np.empty((height, width), np.float32), np.empty((height, width), np.float32)
    for y in range(height):
        for x in range(width):
            sums[y, x], totals[y, x] = _square_sum(integral, y, x, span, 0), _square_sum(integral, y, x, span, 1)
    return sums, totals
