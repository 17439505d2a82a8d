"""A better box for a large object, from which of a network's patches around it belong to the object."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shapestudio.errors import require
from shapestudio.geometry.boxes import Box
from shapestudio.networks.figure_view import BEYOND
from shapestudio.networks.large import dino
from shapestudio.networks.objects import CHANNELS, OBJECT_NETWORK, STRIDE
from shapestudio.recognition.looks import DINO, MOST_STRETCH
from shapestudio.recognition.reductions import Reductions

SPAN = 1.6
"""The side of a view over that of the box."""
OBJECT_FROM = 0.3
"""A row or column counts towards a profile as far as its patches' shares pass this."""
FURTHEST = 0.3
"""Of a box's side: the most that one step moves it."""


class PatchNetwork(NamedTuple):
    patches: int
    """Along a view's side."""
    stride: int
    channels: int
    run: Callable[[np.ndarray], np.ndarray]

    def patches_in(self, image: Reductions, view: Box) -> np.ndarray:
        """(patches, patches, channels)."""
        side = self.patches * self.stride
        to_image = np.column_stack([np.diag((view.width / side, view.height / side)), view[:2]])
        return self.run(image.warped(to_image, (side, side), BEYOND))


PATCH_NETWORKS = {
    OBJECT_NETWORK.name: PatchNetwork(12, STRIDE, CHANNELS, OBJECT_NETWORK.run),
    DINO: PatchNetwork(9, dino.PATCH, dino.CHANNELS, lambda rgb: dino.describe(rgb, 9 * 9).patches),
}


@dataclass(frozen=True, eq=False)
class BoxFitter:
    """Two linear maps. The last number of each is its bias."""

    network: str
    to_share: np.ndarray
    """(channels + 1,): from a patch to the share of it that lies in the object's box."""
    to_side: np.ndarray
    """(patches + 1,): from a profile of those shares to how far its side moves inward, in lengths of the view."""

    def __post_init__(self) -> None:
        require(self.network in PATCH_NETWORKS, "the box fitter")
        patches, _, channels, _ = PATCH_NETWORKS[self.network]
        require((self.to_share.shape, self.to_side.shape) == ((channels + 1,), (patches + 1,)), "the box fitter")

    def __call__(self, image: Reductions, box: Box) -> Box:
        view = view_of(box)
        shares = affine(PATCH_NETWORKS[self.network].patches_in(image, view), self.to_share)
        inward = affine(profiles(shares), self.to_side)
        furthest = FURTHEST * np.array((box.width, box.height) * 2)
        moves = np.clip(inward * ((view.width, view.height) * 2), -furthest, furthest)
        fitted = Box(*np.add(box, moves * (1, 1, -1, -1)).tolist()).clipped(*image.size)
        return fitted if fitted.area > 1 else box


def view_of(box: Box) -> Box:
    least = max(box.width, box.height) / MOST_STRETCH
    x, y = box.centre.tolist()
    return Box.centred(x, y, SPAN * max(box.width, least), SPAN * max(box.height, least))


def profiles(shares: np.ndarray) -> np.ndarray:
    """(4, patches): the shares as they run inward from the left, the top, the right and the bottom."""
    shares = np.clip(shares, 0, 1)
    weights = np.maximum(shares - OBJECT_FROM, 1e-3)
    across, down = weights.sum(axis=1) @ shares, shares @ weights.sum(axis=0)
    return np.array([across, down, across[::-1], down[::-1]]) / weights.sum()


def affine(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return values @ weights[:-1] + weights[-1]
