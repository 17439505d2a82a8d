"""What an object looks like in each cell of a square grid over its plane."""

import numpy as np

from shapestudio.geometry.placement import Placement
from shapestudio.landmarks.surroundings import Surroundings
from shapestudio.networks.features import FIRST_FEATURES
from shapestudio.networks.large import dino

SPAN = 1.1
"""In diagonals: the side of the grid, with room for a box that is a little off."""
SIDE = 20
"""Cells. The object is then about as large as those that the small network was trained on."""
CELL = SPAN / SIDE
STEPS = ((np.arange(SIDE) + 0.5) * CELL - SPAN / 2).astype(np.float32)
PLACES = np.stack(np.meshgrid(STEPS, STEPS), axis=-1).reshape(-1, 2)
"""(cells, 2), row by row."""
DINO_SIDE = 16
"""Patches. They cover the same square, in half of the time that one for each cell would take."""
SMALL_LAYERS = 2
SMALL_CHANNELS = 40 + FIRST_FEATURES.channels
LARGE_CHANNELS = SMALL_CHANNELS + 2 * dino.CHANNELS

Looks = list[np.ndarray]
"""Layers (cells, channels), the small network's first."""


def looks_of(around: Surroundings, placement: Placement, *, large: bool = False) -> Looks:
    """The small network's texture and appearance; if `large`, also DINOv2's last and middle tokens."""
    _, texture, appearance = FIRST_FEATURES.run(around.patch(placement, SPAN, 8 * SIDE))
    # A strided convolution centres each cell on its first pixel.
    layers = [_on_grid(one.transpose(1, 2, 0), 0.5 - 0.5 * len(one[0]) / (8 * SIDE)) for one in (texture, appearance)]
    if large:
        tokens = dino.describe(around.patch(placement, SPAN, dino.PATCH * DINO_SIDE), DINO_SIDE**2)
        layers += [_on_grid(tokens.patches), _on_grid(tokens.middle)]
    return layers


def _on_grid(cells: np.ndarray, shift: float = 0.0) -> np.ndarray:
    """From (n, n, channels), whose centres lie `shift` of their cells before where they should."""
    count = len(cells)
    places = np.clip((np.arange(SIDE) + 0.5) * count / SIDE - 0.5 + shift, 0, count - 1)
    weights = np.maximum(1 - np.abs(places[:, None] - np.arange(count)), 0).astype(np.float32)
    rows = (weights @ cells.reshape(count, -1)).reshape(SIDE, count, -1)
    return (weights @ rows).reshape(SIDE**2, -1)
