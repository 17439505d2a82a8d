"""How the objects of one class are outlined."""

from dataclasses import dataclass, replace

import numpy as np

from shapestudio.errors import require
from shapestudio.networks.large import dino

MOST_INSET = 1.5
"""Pixels. The logits' slope tells no more than that."""


@dataclass(frozen=True, eq=False)
class OutlineStyle:
    """The defaults are for a class of which nothing is known."""

    tightness: float | None = None
    """How far its boxes can be trusted to touch the outline, in [0, 1]. With None each box is judged alone."""
    regularity: float = 0.0
    """How far its silhouette can be trusted, in [0, 1]."""
    margins: tuple[float, float] = (0.0, 0.0)
    """How much wider and higher than an outline its box usually is, as a share of the outline's extent."""
    drawn: int = 0
    """How many outlines by a person taught it."""
    solid: bool = False
    """That person counted what shows through an object as part of it."""
    slender: bool = False
    """Its objects need a close look, even in a crowd."""
    inset: float = 0.0
    """How many pixels inside the finder's edge its outlines lie."""
    appearance: np.ndarray | None = None
    """Weights on DINOv2's patch tokens, then a bias: near 1 on the class, and near −1 on its surroundings."""
    correction: np.ndarray | None = None
    """Weights on `Evidence.cues`, whose sum turns the finder's logits into that person's outlines."""

    def __post_init__(self) -> None:
        require(all(0 <= one <= 1 for one in (self.tightness or 0, self.regularity, *self.margins)), "an outline style")
        require(abs(self.inset) <= MOST_INSET, "an outline style")
        require(self.appearance is None or self.appearance.size == dino.CHANNELS + 1, "an outline style")
        for weights in (self.appearance, self.correction):
            require(weights is None or (weights.ndim == 1 and np.isfinite(weights).all()), "an outline style")

    def for_any_finder(self) -> "OutlineStyle":
        """Without what holds only for the networks that it was learned with."""
        return replace(self, appearance=None, correction=None)
