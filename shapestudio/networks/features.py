"""Networks that give an image's boundaries and appearance, with all that depends on their weights."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from shapestudio.networks.runtime import planes, run_shipped
from shapestudio.networks.shipped import ShippedNetwork


class FeatureMaps(NamedTuple):
    boundaries: np.ndarray
    """(height, width) in [0, 1]."""
    texture: np.ndarray
    """(channels, rows, columns), finer than the appearance. Figure networks read it."""
    appearance: np.ndarray
    """(channels, rows, columns). Over ordinary photographs they are uncorrelated, with mean 0 and variance 1."""


@dataclass(frozen=True)
class Statistics:
    """How a network answers to ordinary photographs. `training/fit_statistics.py` measures them."""

    usual_edge: float
    """The mean root of the edge strength in a cell, for one orientation."""
    edge_gain: float
    """Brings the deviation of that root to about that of an appearance channel."""
    neighbour_correlation: float
    """Between the descriptions of adjacent cells."""
    shape_clutter: float
    """The paper's score that the best false alarm in one photograph of five reaches."""


class FeatureNetwork(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def channels(self) -> int:
        """Of the appearance."""

    @property
    def stride(self) -> int:
        """Pixels from one cell of the appearance to the next."""

    @property
    def statistics(self) -> Statistics: ...

    @property
    def edge_shift(self) -> tuple[float, float]:
        """Pixels from a ridge of its boundaries to the image's edge."""

    def require(self) -> None:
        """Raise an `InputError` that says how to get it, if it is not on this machine."""

    def run(self, rgb: np.ndarray) -> FeatureMaps:
        """For uint8 (height, width, 3) of any size."""


@dataclass(frozen=True)
class ShippedFeatures(ShippedNetwork):
    """What `training/train.py` makes."""

    channels: int
    stride: int
    statistics: Statistics
    edge_shift: tuple[float, float] = (0.0, 0.0)

    def run(self, rgb: np.ndarray) -> FeatureMaps:
        boundaries, texture, appearance = run_shipped(self.file, rgb=planes(rgb, multiple=self.stride))
        return FeatureMaps(boundaries[0, 0, : rgb.shape[0], : rgb.shape[1]].copy(), texture[0], appearance[0])


FIRST_FEATURES = ShippedFeatures(
    "features-1",
    "network.onnx",
    channels=64,
    stride=16,
    statistics=Statistics(usual_edge=0.12, edge_gain=6.0, neighbour_correlation=0.6, shape_clutter=0.51),
)
CENTRED_FEATURES = replace(FIRST_FEATURES, name="features-1-centred", edge_shift=(0.0, 0.4))
"""The same weights, for models whose matches are their outlines.

The ridges lie too high: by 0.33 pixels on discs of known place, and by 0.48 on photographs, as flipping them shows.
"""
