"""What a network that tells figure from ground is asked, and what it answers. Lengths are in the close-up's pixels."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from shapestudio.geometry.boxes import Box


@dataclass(frozen=True, eq=False)
class Prompts:
    """All that is known of one object. There is a box, or a click that adds."""

    box: Box | None = None
    clicks: np.ndarray = field(default_factory=lambda: np.empty((0, 3)))
    """(n, 3): x, y, and 1 to add or 0 to remove, in the order in which they were made."""
    silhouette: np.ndarray | None = None
    """float32 (h, w) in [0, 1]: a rough mask, from a class's shape or from an earlier outline."""
    neighbours: tuple[Box, ...] = ()
    """The boxes of other objects. They may reach beyond the close-up."""


@dataclass(frozen=True, eq=False)
class Answer:
    """Its maps have whatever resolution the network works at."""

    logits: np.ndarray
    """float32 (readings, rows, columns), positive on the object. The first is the network's own choice."""
    confidences: np.ndarray
    """(readings,): the overlap with the truth that the network expects of each, in [0, 1]."""
    features: np.ndarray
    """float32 (channels, rows, columns): what the last layer sees, from which a class learns its own reading."""
    extent: Box | None = None
    """What the maps cover, if not the whole close-up."""


class Encoding(Protocol):
    """A close-up, with all the work done that does not depend on the prompts. Threads may share it."""

    def answer(self, prompts: Prompts) -> Answer: ...


class FigureFinder(Protocol):
    @property
    def name(self) -> str:
        """What a model stores. Other weights get another name."""

    @property
    def object_size(self) -> int:
        """The size in pixels at which it likes to see an object."""

    @property
    def margin(self) -> float:
        """How much of the surroundings it likes to see on each side, as a share of the object's size."""

    @property
    def fixed_side(self) -> int | None:
        """The side to which it scales every close-up, if it does. Neighbours then gain by sharing one."""

    def require(self) -> None:
        """Raise an `InputError` that says how to get it, if it is not on this machine."""

    def encode(self, rgb: np.ndarray) -> Encoding:
        """For a uint8 close-up (h, w, 3) of any size."""


def chances(logits: np.ndarray) -> np.ndarray:
    return 0.5 + np.tanh(logits / 2) / 2
