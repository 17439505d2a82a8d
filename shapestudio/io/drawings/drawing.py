"""A drawing in its own coordinates."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Drawing:
    strokes: list[np.ndarray]
    """(n, 2). A closed one repeats its first point."""
    y_up: bool = False
    """As in CAD."""
    metres: float = 0.0
    """The length of its unit; 0 if it does not say."""
    error: float = 0.0
    """How far its lines may be from what was meant, in its units."""
    notes: tuple[str, ...] = ()
    """What was left out."""
