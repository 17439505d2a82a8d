"""One view of a class: its shape, and how it looks."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from shapestudio.detection.combined.scanning import CellFilter, Grid, describe
from shapestudio.detection.combined.silhouette import Silhouette
from shapestudio.detection.template import Template
from shapestudio.errors import require
from shapestudio.features.contours import Contours
from shapestudio.features.upright import upright_contours
from shapestudio.geometry.placement import Placement, Stance, search_stances
from shapestudio.lazy import lazy

if TYPE_CHECKING:
    from shapestudio.detection.combined.starts import Starts

STRETCHED_UP_TO = math.pi / 4
"""Radians. Where objects turn further, the many angles cost enough, and matching has to find the stretch."""


@dataclass(frozen=True, eq=False)
class View:
    template: Template
    silhouette: Silhouette
    window: CellFilter
    """Says where and in which stance the view lies, before it is matched."""
    stretch: float
    """How much wider and lower, or narrower and taller, its boxes commonly are."""

    def __post_init__(self) -> None:
        require(1 <= self.stretch < 3, "a view's stretch")

    @lazy
    def starts(self) -> dict[tuple[bool, float], "Starts"]:
        """Its tables by their mirroring and rotation, as far as they were needed."""
        return {}


def view_stances(stretch: float, *, mirror: bool, rotation: float) -> list[Stance]:
    """Those in which a view with this usual stretch is scanned, in learning as in searching."""
    stretches = (1.0, stretch, 1 / stretch) if rotation < STRETCHED_UP_TO else (1.0,)
    return search_stances(mirror=mirror, rotation=rotation, stretches=stretches)


def describe_close_up(contours: Contours, grid: Grid, placement: Placement) -> np.ndarray:
    """As `describe`, from a new pass of the network, in which each cell of the grid is one of the network's own."""
    stride = contours.network.stride
    width, height, zoom = grid.columns * stride, grid.rows * stride, stride / grid.cell
    close_up = upright_contours(contours, placement, (width, height), zoom)
    return describe(close_up.cells, grid, Placement(width / 2, height / 2, zoom))
