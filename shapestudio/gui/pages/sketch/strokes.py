"""What the pad's tools do to strokes. Coordinates are those of a square sheet."""

import numpy as np

from shapestudio.geometry.boxes import Box
from shapestudio.geometry.strokes import distances, length, resample, runs, smooth
from shapestudio.workflows.in_project.sketching import Strokes

SHEET = Box(0, 0, 600, 600)
_SPACING = 3.0
_LOADED_SHARE = 0.8
"""Of the sheet, which leaves room to add to a drawing."""


def smoothed(stroke: np.ndarray, strength: int) -> np.ndarray:
    """The blur's reach grows in step with `strength`, however fast the hand moved."""
    return smooth(resample(stroke, _SPACING), strength**2) if strength else stroke


def erased(strokes: Strokes, path: np.ndarray, radius: float) -> list[np.ndarray]:
    """What is left after an eraser has moved along `path`. Untouched strokes stay as they are."""
    trail, left = resample(path, radius / 2), []
    for stroke in strokes:
        fine = resample(stroke, min(_SPACING, max(radius / 2, 0.25)))
        kept = distances(fine, trail).min(axis=1) > radius
        left += [stroke] if kept.all() else [piece for piece in runs(fine, kept) if length(piece) > radius / 2]
    return left


def on_sheet(strokes: Strokes) -> list[np.ndarray]:
    """A drawing of any size, in the middle of the sheet."""
    extent = Box.around(np.vstack(strokes))
    scale = _LOADED_SHARE * SHEET.width / max(extent.width, extent.height)
    return [(stroke - extent.centre) * scale + SHEET.centre for stroke in strokes]


def same(first: Strokes, second: Strokes) -> bool:
    return len(first) == len(second) and all(map(np.array_equal, first, second))
