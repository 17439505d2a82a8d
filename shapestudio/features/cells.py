"""Oriented boundaries and appearance, pooled into square cells of any size."""

import math
from functools import lru_cache

import numpy as np

from shapestudio.compiled import kernel
from shapestudio.features.edgels import Edgels
from shapestudio.features.frames import Frame
from shapestudio.networks.features import FeatureNetwork

ORIENTATIONS = 8
"""A cell's first channels are its edges in so many directions over half a turn. The appearance follows."""
LEAST_SPREAD = 4.0
"""Working pixels. However small the cells, an edgel counts this far away."""
LEVEL_STEP = 2 ** (1 / 3)
"""From one level's cells to the next's. A size is then missed by at most 12%, which matching makes up for."""
FINEST_LEVEL = 3
"""Its cells are two working pixels. Finer ones would only cost memory."""
FLAT_APPEARANCE = 0.1
"""Added to a cell's mean square, which is about 1, so that normalising does not blow up a blank cell."""


class Cells:
    """A pyramid over one frame. Level l has cells of `side(l)` pixels, and is worked out when first asked for.

    Appearance is kept at the network's own stride, and is pooled only after it has been weighed or sampled.
    """

    def __init__(
        self, frame: Frame, shape: tuple[int, ...], edgels: Edgels, appearance: np.ndarray, network: FeatureNetwork
    ) -> None:
        self.frame, self.network = frame, network
        self._shape = shape
        orientations = (np.arctan2(edgels.tangents[:, 1], edgels.tangents[:, 0]) / np.pi + 2) * ORIENTATIONS
        self._edgels = np.column_stack([frame.to_working(edgels.points), orientations, edgels.strengths])
        lengths = np.sqrt(np.mean(appearance**2, axis=0) + FLAT_APPEARANCE)
        self.appearance = (appearance / lengths).transpose(1, 2, 0).copy()
        """(rows, columns, the network's channels)."""
        self._levels: dict[int, np.ndarray] = {}

    @property
    def channels(self) -> int:
        return ORIENTATIONS + self.network.channels

    def side(self, level: int) -> float:
        return self.frame.pixel * LEVEL_STEP**level

    def level_of(self, side: float) -> int:
        return round(math.log(side / self.frame.pixel, LEVEL_STEP))

    def edges(self, side: float) -> np.ndarray:
        """(ORIENTATIONS, rows, columns): about the strength of a line that runs through the cell's centre.

        The side is in working pixels.
        """
        rows, columns = (max(1, round(length / side)) for length in self._shape)
        return _spread(self._edgels, float(side), rows, columns)

    def edge_level(self, level: int) -> np.ndarray:
        """As `edges`, evened out, and near zero on ordinary background."""
        if level not in self._levels:
            usual = self.network.statistics
            self._levels[level] = usual.edge_gain * (np.sqrt(self.edges(LEVEL_STEP**level)) - usual.usual_edge)
        return self._levels[level]

    def pooling(self, level: int) -> tuple[np.ndarray, np.ndarray]:
        """The weights that take the appearance's rows, and its columns, to a level's."""
        (rows, columns), side = self.edge_level(level).shape[1:], LEVEL_STEP**level / self.network.stride
        return _tents(self.appearance.shape[0], rows, side), _tents(self.appearance.shape[1], columns, side)

    def sample(self, points: np.ndarray, side: float) -> np.ndarray:
        """(n, channels) at points of the image, from the level nearest this side, and zero outside the frame."""
        level = max(self.level_of(side), FINEST_LEVEL)
        places = (points - self.frame.origin) / self.side(level) - 0.5
        return _interpolate(self.edge_level(level), self.appearance, *self.pooling(level), places)


@lru_cache(512)
def orientation_map(angle: float, mirrored: bool) -> np.ndarray:
    """Takes a model's orientation channels to an image's, where the model lies at this angle."""
    landing = (np.arange(ORIENTATIONS) * (-1 if mirrored else 1) + angle * ORIENTATIONS / np.pi)[:, None]
    apart = (landing - np.arange(ORIENTATIONS) + ORIENTATIONS / 2) % ORIENTATIONS - ORIENTATIONS / 2
    return np.maximum(1 - np.abs(apart), 0).astype(np.float32)


@lru_cache(1024)
def _tents(old: int, new: int, side: float) -> np.ndarray:
    """(new, old) weights of a tent around each new cell."""
    centres = np.minimum((np.arange(new) + 0.5) * side - 0.5, old - 1)
    weights = np.maximum(1 - np.abs(centres[:, None] - np.arange(old)) / max(side, 1), 0)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


@kernel
def _spread(edgels: np.ndarray, side: float, rows: int, columns: int) -> np.ndarray:
    """Each edgel (x, y, orientation, strength) adds a tent to the two nearest orientations."""
    sums = np.zeros((ORIENTATIONS, rows, columns), np.float32)
    reach = max(LEAST_SPREAD / side, 1.0)
    for i in range(len(edgels)):
        x, y, lower = edgels[i, 0] / side - 0.5, edgels[i, 1] / side - 0.5, int(edgels[i, 2])
        share, amount = edgels[i, 2] - lower, edgels[i, 3] / (side * reach**4)
        for row in range(int(max(y - reach + 1, 0.0)), min(int(y + reach) + 1, rows)):
            for column in range(int(max(x - reach + 1, 0.0)), min(int(x + reach) + 1, columns)):
                weight = amount * (reach - abs(y - row)) * (reach - abs(x - column))
                sums[lower % ORIENTATIONS, row, column] += max(weight * (1 - share), 0.0)
                sums[(lower + 1) % ORIENTATIONS, row, column] += max(weight * share, 0.0)
    return sums


@kernel
def _interpolate(
    edges: np.ndarray, appearance: np.ndarray, down: np.ndarray, across: np.ndarray, places: np.ndarray
) -> np.ndarray:
    values = np.zeros((len(places), ORIENTATIONS + appearance.shape[2]), np.float32)
    for i in range(len(places)):
        left, top = int(np.floor(places[i, 0])), int(np.floor(places[i, 1]))
        # A neighbour that lies outside is given no weight, and is read from the nearest cell inside.
        u, v = places[i, 0] - left, places[i, 1] - top
        x0, x1 = min(max(left, 0), len(across) - 1), min(max(left + 1, 0), len(across) - 1)
        y0, y1 = min(max(top, 0), len(down) - 1), min(max(top + 1, 0), len(down) - 1)
        u0, u1, v0, v1 = (1 - u) * (x0 == left), u * (x1 == left + 1), (1 - v) * (y0 == top), v * (y1 == top + 1)
        for plane in range(ORIENTATIONS):
            upper = u0 * edges[plane, y0, x0] + u1 * edges[plane, y0, x1]
            values[i, plane] = v0 * upper + v1 * (u0 * edges[plane, y1, x0] + u1 * edges[plane, y1, x1])
        for row in range(down.shape[1]):
            height = v0 * down[y0, row] + v1 * down[y1, row]
            for column in range(across.shape[1] if height else 0):
                weight = np.float32(height * (u0 * across[x0, column] + u1 * across[x1, column]))
                if weight:
                    for channel in range(np.uint64(appearance.shape[2])):
                        values[i, np.uint64(ORIENTATIONS) + channel] += weight * appearance[row, column, channel]
    return values
