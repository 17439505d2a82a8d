"""Objects that were marked twice."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from shapestudio.annotations import AnnotatedImage, Annotation
from shapestudio.evaluation.neighbours import Neighbours
from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.outlining.grid import grid_around

LEAST_OVERLAP = 0.5
MEANT_TOGETHER = 0.25, 5
"""A share of a class's objects, and a count. If so many lie on those of another class, as a coat on a person, that is
meant."""
_MASK_CELLS = 48


class Twins(NamedTuple):
    earlier: Annotation
    later: Annotation
    overlap: float


def twins(images: Sequence[AnnotatedImage]) -> list[Twins]:
    """Each object that lies on an earlier one of its image, with the one that it overlaps most."""
    found = [pair for image in images for pair in _on_image([one for one in image.annotations if not one.crowd])]
    counts = Counter(one.label for image in images for one in image.annotations)
    together = Counter(frozenset((pair.earlier.label, pair.later.label)) for pair in found)
    meant = {
        labels
        for labels, count in together.items()
        if len(labels) > 1 and count >= max(MEANT_TOGETHER[0] * min(map(counts.__getitem__, labels)), MEANT_TOGETHER[1])
    }
    return [pair for pair in found if frozenset((pair.earlier.label, pair.later.label)) not in meant]


def _on_image(objects: Sequence[Annotation]) -> Iterator[Twins]:
    neighbours = Neighbours([one.box for one in objects])
    for index, one in enumerate(objects):
        if near := [other for other in neighbours.of(one.box) if other < index]:
            shared = overlaps(one.box, neighbours.boxes[near])[0]
            if (overlap := float(shared.max())) >= LEAST_OVERLAP:
                other = objects[near[int(shared.argmax())]]
                # Two objects that cross each other have nearly the same box.
                overlap = (overlap + _mask_overlap(one, other)) / 2 if one.polygons and other.polygons else overlap
                yield from [Twins(other, one, overlap)] * (overlap >= LEAST_OVERLAP)


def _mask_overlap(one: Annotation, other: Annotation) -> float:
    grid = grid_around(Box.around([one.box, other.box]), 0, _MASK_CELLS)
    first, second = grid.covered_by(one.polygons), grid.covered_by(other.polygons)
    return float(np.minimum(first, second).sum() / max(np.maximum(first, second).sum(), 1e-6))
