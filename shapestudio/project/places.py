"""Whether two marks on an image mean the same object."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from shapestudio.annotations import Annotation
from shapestudio.evaluation.neighbours import Neighbours
from shapestudio.geometry.boxes import Box
from shapestudio.project.reshaping import covers

_SAME_PLACE = 0.45
"""The overlap of two boxes from which they are taken for one object, unless their silhouettes say otherwise."""
_SAME_BOX = 0.85
"""The overlap from which silhouettes are not asked."""
_SHARED_SILHOUETTE = 0.3
"""Of the smaller. Long objects that cross, or lie side by side at a slant, share less although their boxes overlap."""
_SAMPLES = 20
"""Points along each side of the grid on which two silhouettes are compared."""
_REMEMBERED_PAIRS = 1024


class Places:
    """Some marks of one image, ready to be looked up by place."""

    def __init__(self, annotations: Sequence[Annotation]) -> None:
        self._annotations = annotations
        self._neighbours = Neighbours([one.box for one in annotations])

    def overlapping(self, box: Box, least: float = _SAME_PLACE) -> list[int]:
        """The indices of those whose boxes overlap this one so much, over the union."""
        return [index for index in self._near(box) if _overlap(box, self._annotations[index].box) >= least]

    def labels_at(self, box: Box) -> set[str]:
        return {self._annotations[index].label for index in self.overlapping(box)}

    def on(self, other: Annotation) -> list[Annotation]:
        """Those that mean the same object as the other."""
        near = (self._annotations[index] for index in self._near(other.box))
        return [one for one in near if _are_one_object(one, other)]

    def _near(self, box: Box) -> list[int]:
        return self._neighbours.of(box) if self._annotations else []


def _overlap(first: Box, second: Box) -> float:
    """Of boxes that touch. For a single pair this is many times quicker than `overlaps`."""
    width = min(first.right, second.right) - max(first.left, second.left)
    shared = width * (min(first.bottom, second.bottom) - max(first.top, second.top))
    return shared / (first.area + second.area - shared) if shared else 0.0


def _are_one_object(first: Annotation, second: Annotation) -> bool:
    """Boxes of one class that hold each other's centres are, too: one is a poor box for the other's object."""
    overlap = _overlap(first.box, second.box)
    if overlap >= _SAME_BOX:
        return True
    if overlap < _SAME_PLACE and not (first.label == second.label and _are_concentric(first.box, second.box)):
        return False
    return not (first.polygons and second.polygons) or _share_silhouette(first, second)


def _are_concentric(first: Box, second: Box) -> bool:
    across, down = (
        abs(first.left + first.right - second.left - second.right),
        abs(first.top + first.bottom - second.top - second.bottom),
    )
    return across < min(first.width, second.width) and down < min(first.height, second.height)


@lru_cache(_REMEMBERED_PAIRS)
def _share_silhouette(first: Annotation, second: Annotation) -> bool:
    left, top, right, bottom = Box.around([first.box, second.box])
    steps = (np.arange(_SAMPLES) + 0.5) / _SAMPLES
    points = np.stack(np.meshgrid(left + steps * (right - left), top + steps * (bottom - top)), axis=-1).reshape(-1, 2)
    one, other = covers(first, points), covers(second, points)
    return bool((one & other).sum() >= _SHARED_SILHOUETTE * min(one.sum(), other.sum()))
