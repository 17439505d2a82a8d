"""One view of a class: its shape, and how it looks from afar and close up."""

from dataclasses import dataclass

import numpy as np

from shapestudio.detection.combined.scanning import CELL, CellFilter, describe
from shapestudio.detection.combined.silhouette import Silhouette
from shapestudio.detection.template import Template
from shapestudio.errors import require
from shapestudio.features.contours import Contours
from shapestudio.features.network import APPEARANCE_STRIDE
from shapestudio.features.upright import upright_contours
from shapestudio.geometry.placement import Placement


@dataclass(frozen=True, eq=False)
class View:
    template: Template
    silhouette: Silhouette
    window: CellFilter
    """Scans the whole image."""
    close_up: CellFilter
    """Judges a candidate once it is cut out, upright and at one size."""
    stretch: float
    """How much wider and lower, or narrower and taller, its boxes commonly are."""

    def __post_init__(self) -> None:
        require(1 <= self.stretch < 3, "a view's stretch")

    @property
    def stretches(self) -> tuple[float, ...]:
        return stretches(self.stretch)


def stretches(usual: float) -> tuple[float, ...]:
    return (1.0, usual, 1 / usual)


def describe_close_up(contours: Contours, grid: np.ndarray, placement: Placement) -> np.ndarray:
    """As `describe`, from a new pass of the network, in which each cell of the grid is one of the network's own."""
    rows, columns = grid.shape[:2]
    width, height, zoom = columns * APPEARANCE_STRIDE, rows * APPEARANCE_STRIDE, APPEARANCE_STRIDE / CELL
    close_up = upright_contours(contours, placement, (width, height), zoom)
    return describe(close_up.cells, grid, Placement(width / 2, height / 2, zoom))
