"""What is known of an object before it is outlined."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from shapestudio.geometry.boxes import Box
from shapestudio.networks.figure_finder import FigureFinder
from shapestudio.outlining.grid import ImageGrid
from shapestudio.outlining.style import OutlineStyle

NO_CLICKS = np.empty((0, 3))


@dataclass(frozen=True, eq=False)
class Request:
    finder: FigureFinder
    box: Box
    """It covers some of the image."""
    clicks: np.ndarray = field(default_factory=NO_CLICKS.copy)
    """(n, 3): x, y, and 1 to add or 0 to remove, in the order in which they were made."""
    polygons: tuple[np.ndarray, ...] = ()
    """The outline that it has. Only clicks change that."""
    drawn: bool = True
    """A person made that outline, and no finder."""
    guessed: bool = False
    """A program guessed the box, so the object may reach beyond it."""
    turned: bool = False
    """It, or its class, lies at a slant."""
    silhouette: Callable[[ImageGrid], np.ndarray] | None = None
    """Where its class's shape puts it, in [0, 1]."""
    style: OutlineStyle = OutlineStyle()

    @property
    def may_be_cut(self) -> bool:
        """The guessed box of a long object at any angle often lacks an end.

        That of an upright class may end early on purpose, above a giraffe's knees or a swan's reflection.
        """
        return self.guessed and self.turned and self.style.slender

    @property
    def is_plain(self) -> bool:
        """It is a box and no more."""
        return not (len(self.clicks) or self.polygons)
