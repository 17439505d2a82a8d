"""Scoring a grid of cells at every position, size and stance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from shapestudio.compiled import kernel
from shapestudio.detection.maps import ScoreMap, search_sizes
from shapestudio.errors import require
from shapestudio.features.cells import LEVEL_STEP, ORIENTATIONS, Cells, orientation_map
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.placement import Placement, Stance
from shapestudio.lazy import lazy

CELL = 1 / 6
"""Model units: the side of a new filter's cells. A few boxes cannot teach more of them."""
CONTEXT = 0.75
"""Cells around the box that also count, since an object's outline lies on the rim of its box."""


@dataclass(frozen=True)
class Grid:
    """Square cells, centred on the model's plane."""

    rows: int
    columns: int
    cell: float
    """Their side, in model units."""

    @classmethod
    def over(cls, box: Box) -> "Grid":
        return cls(round(box.height / CELL + 2 * CONTEXT), round(box.width / CELL + 2 * CONTEXT), CELL)

    @lazy
    def centres(self) -> np.ndarray:
        """(rows · columns, 2), row by row."""
        xs, ys = ((np.arange(count) - (count - 1) / 2) * self.cell for count in (self.columns, self.rows))
        return np.dstack(np.meshgrid(xs, ys)).reshape(-1, 2)


def describe(cells: Cells, grid: Grid, placement: Placement) -> np.ndarray:
    """The cells (rows, columns, channels) under a placed grid, as they would be with the object upright."""
    values = cells.sample(placement.stretched(grid.centres), grid.cell * placement.size)
    values[:, :ORIENTATIONS] = values[:, :ORIENTATIONS] @ orientation_map(placement.angle, placement.mirrored).T
    return values.reshape(grid.rows, grid.columns, -1)


@dataclass(frozen=True, eq=False)
class CellFilter:
    """A linear score of `describe`."""

    box: Box
    weights: np.ndarray
    """float32 (rows, columns, channels)."""
    bias: float
    cell: float = CELL

    def __post_init__(self) -> None:
        require(1e-4 < self.box.width < 10 and 1e-4 < self.box.height < 10 and 0.02 < self.cell < 1, "a filter's box")
        require(self.weights.ndim == 3 and self.weights.size and self.weights.dtype == np.float32, "a filter")
        beyond = np.subtract(self.weights.shape[:2], np.divide((self.box.height, self.box.width), self.cell))
        require((np.abs(beyond) < 8).all(), "a filter's size")

    @lazy
    def grid(self) -> Grid:
        return Grid(self.weights.shape[0], self.weights.shape[1], self.cell)

    def score(self, description: np.ndarray) -> float:
        return float(np.vdot(self.weights, description)) + self.bias

    def scan(self, cells: Cells, stances: Sequence[Stance], view: int = 0) -> list[ScoreMap]:
        """One map for each size and stance. Appearance is weighed once, and each stance only shifts and adds."""
        weights, (height, width, channels) = self.weights.reshape(-1, cells.channels), cells.appearance.shape
        responses = (weights[:, ORIENTATIONS:] @ cells.appearance.reshape(-1, channels).T).reshape(-1, width)
        # Stretching, and half a turn, leave the edges' orientations as they are, so those stances share a response.
        kinds = [(one.mirrored, round(math.degrees(one.angle), 6) % 180) for one in stances]
        order = np.array(sorted(range(len(stances)), key=kinds.__getitem__))
        repeats = np.array([False, *(kinds[a] == kinds[b] for a, b in pairwise(order))])
        turned = np.array([weights[:, :ORIENTATIONS] @ orientation_map(one.angle, one.mirrored) for one in stances])
        shifts = np.array([stance.at(0, 0, 1 / self.cell).stretched(self.grid.centres) for stance in stances])
        margin = int(np.abs(shifts).max()) + 2
        sizes = search_sizes(cells.frame, self.box, LEVEL_STEP, stances).tolist()
        maps = []
        for level in dict.fromkeys(cells.level_of(self.cell * size) for size in sizes):
            edges, (down, across), side = cells.edge_level(level), cells.pooling(level), cells.side(level)
            pooled_across = (responses @ across.T).reshape(len(weights), height, -1)
            scores = _add_cells(edges, pooled_across, down, turned, order, repeats, shifts, margin)
            x, y = (cells.frame.origin + side / 2).tolist()
            maps += [
                ScoreMap(
                    values, (x, y), (side, side), side / self.cell, stance.stretch, stance.angle, stance.mirrored, view
                )
                for stance, values in zip(stances, scores[:, :, : len(across)] + np.float32(self.bias), strict=True)
            ]
        return maps


@kernel
def _add_cells(
    edges: np.ndarray,
    appearance: np.ndarray,
    down: np.ndarray,
    edge_weights: np.ndarray,
    order: np.ndarray,
    repeats: np.ndarray,
    shifts: np.ndarray,
    margin: int,
) -> np.ndarray:
    """For each stance, the sum of the filter cells' responses, each shifted to where its cell lies.

    `appearance` holds each cell's response, whose rows `down` has yet to pool. Stances are taken in `order`, and one
    that `repeats` has the edge weights of the one before. Planes are flat, with `margin` zeros after each row, so that
    a shift is one long loop; the result keeps those extra columns. Unsigned indices need no check for being negative,
    so the loops vectorise.
    """
    _, height, width = edges.shape
    pitch = width + margin
    size, inset = height * pitch, margin * (pitch + 1)
    flat_edges, scores = np.zeros((ORIENTATIONS, size), np.float32), np.zeros((len(shifts), size), np.float32)
    base, response = np.zeros(size, np.float32), np.zeros(size + 2 * inset, np.float32)
    for plane in range(ORIENTATIONS):
        for y in range(height):
            for x in range(width):
                flat_edges[plane, y * pitch + x] = edges[plane, y, x]
    for cell in range(len(appearance)):
        for k in range(size):
            base[k] = 0
        for y in range(height):
            for row in range(down.shape[1]):
                weight, start = down[y, row], np.uint64(y * pitch)
                if weight:
                    for column in range(np.uint64(width)):
                        base[start + column] += weight * appearance[cell, row, column]
        for turn, stance in enumerate(order):
            if not repeats[turn]:
                _respond(base, flat_edges, edge_weights[stance, cell], response[inset:])
            left, top = np.floor(shifts[stance, cell, 0]), np.floor(shifts[stance, cell, 1])
            u, v = shifts[stance, cell, 0] - left, shifts[stance, cell, 1] - top
            a, b = np.float32((1 - u) * (1 - v)), np.float32(u * (1 - v))
            c, d = np.float32((1 - u) * v), np.float32(u * v)
            upper = response[inset + int(top) * pitch + int(left) :]
            lower, total = upper[pitch:], scores[stance]
            for k in range(size):
                total[k] += a * upper[k] + b * upper[k + 1] + c * lower[k] + d * lower[k + 1]
    return scores.reshape(len(shifts), height, pitch)


@kernel
def _respond(base: np.ndarray, edges: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    for k in range(len(base)):
        total = base[k]
        for plane in range(ORIENTATIONS):
            total += weights[plane] * edges[plane, k]
        out[k] = total
