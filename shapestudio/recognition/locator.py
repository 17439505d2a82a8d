"""A small perceptron that says, for each cell, of which class the object under it is, and where its box lies."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from shapestudio.errors import require
from shapestudio.networks.objects import CHANCE, CHANNELS, GEOMETRY

NEIGHBOURS = tuple((down, across) for down in (-2, 0, 2) for across in (-2, 0, 2) if down or across)
"""Rows and columns from a cell to those that it also reads."""
ANSWERS = 8
"""The first outputs correct the object network's geometry. One for each class follows."""
PRIOR = 0.5
"""So much of the object network's logit is added to each class's. It decides where the examples taught nothing."""


@dataclass(frozen=True, eq=False)
class Locator:
    """The last row of each layer is its bias."""

    reduction: np.ndarray
    """(CHANNELS, k): a cell as its neighbours see it."""
    first: np.ndarray
    second: np.ndarray
    last: np.ndarray
    openness: float = 0.0
    """A thing of any kind keeps this share of the object network's chance, whatever the layers say."""

    def __post_init__(self) -> None:
        layers = self.reduction, self.first, self.second, self.last
        require(all(one.ndim == 2 and one.size and one.dtype == np.float32 for one in layers), "the locator")
        inputs, hidden = CHANNELS + len(NEIGHBOURS) * self.reduction.shape[1], self.first.shape[1]
        rows = [len(one) for one in layers]
        fits = rows == [CHANNELS, inputs + 1, hidden + 1, hidden + 1] and self.second.shape[1] == hidden
        require(fits and self.classes > 0 and 0 <= self.openness <= 1, "the locator")

    @property
    def classes(self) -> int:
        return self.last.shape[1] - ANSWERS

    def answer(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Logits (rows, columns, classes), and the geometry as the object network gives it."""
        rows, columns = cells.shape[:2]
        flat = cells.reshape(-1, CHANNELS).astype(np.float32, copy=False)
        reduced = (flat @ self.reduction).take(_neighbours(rows, columns), axis=0)
        hidden = flat @ self.first[:CHANNELS]
        hidden += reduced.reshape(len(flat), -1) @ self.first[CHANNELS:-1]
        outputs = self.outputs(hidden)[-1].reshape(rows, columns, -1)
        general = cells[..., [CHANCE]].astype(np.float32)
        logits = outputs[..., ANSWERS:] + PRIOR * general
        if self.openness:
            floor = np.log(self.openness) - np.logaddexp(0, -general)
            # Where the layers see no object, their corrections to its box mean nothing.
            outputs[..., :ANSWERS] *= logits.max(axis=2, keepdims=True) > floor
            logits = np.maximum(logits, floor)
        return logits, outputs[..., :ANSWERS] + cells[..., GEOMETRY]

    def outputs(self, weighed: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Of each layer, from the first one's weighted sums."""
        first = np.maximum(weighed + self.first[-1], 0)
        second = first + np.maximum(first @ self.second[:-1] + self.second[-1], 0)
        return first, second, second @ self.last[:-1] + self.last[-1]


@lru_cache(128)
def _neighbours(rows: int, columns: int) -> np.ndarray:
    """(cells, NEIGHBOURS): their indices. Past the edge lies the cell on it."""
    padded = np.pad(np.arange(rows * columns).reshape(rows, columns), 2, "edge")
    return np.column_stack([padded[2 + y : 2 + y + rows, 2 + x : 2 + x + columns].ravel() for y, x in NEIGHBOURS])
