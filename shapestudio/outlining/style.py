"""How the objects of one class are outlined."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class OutlineStyle:
    tightness: float
    """How far its boxes can be trusted to touch the outline, in [0, 1]."""
    appearance: np.ndarray | None = None
