"""An object's outline."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Outline:
    strokes: tuple[np.ndarray, ...] = ()
    """Curves (n, 2), which are open where the object is cut off."""
    polygons: tuple[np.ndarray, ...] = ()
    """Rings (n, 2) whose last point joins the first. A hole is cut in through a slit."""

    def clipped(self, size: tuple[int, int]) -> "Outline":
        strokes, polygons = (tuple(np.clip(one, 0, size) for one in part) for part in (self.strokes, self.polygons))
        return Outline(strokes, polygons)
