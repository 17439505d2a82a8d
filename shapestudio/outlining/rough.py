"""A rough outline, in a fifth of the time of a good one. It is enough for pictures in which the object is small."""

import numpy as np

from shapestudio.features.figure import Figure
from shapestudio.geometry.boxes import Box
from shapestudio.networks.small_figure import SmallFigureFinder
from shapestudio.outlining.close_ups import CloseUp
from shapestudio.outlining.evidence import neighbours_of
from shapestudio.outlining.readings import NOTHING
from shapestudio.outlining.request import NO_CLICKS

FINDER = SmallFigureFinder(object_size=90)
"""At this size it takes its small view, except of a long box."""


def rough_rings(rgb: np.ndarray, box: Box, boxes: np.ndarray) -> tuple[np.ndarray, ...]:
    """Polygons; or the box, if nothing shows in it. `boxes` (n, 4) are those of all the image's objects."""
    seen = box.clipped(rgb.shape[1], rgb.shape[0])
    close_up = CloseUp.around(rgb, seen, FINDER)
    answer, covered = close_up.answer(seen, NO_CLICKS, None, neighbours_of(box, boxes))
    logits = close_up.grid.resampled(answer.logits[0], covered, NOTHING)
    return Figure.within(close_up.frame, logits, seen).polygons() or (seen.corners,)
