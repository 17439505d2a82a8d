"""What is right and wrong on an image, by the truth."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import overlaps

Size = tuple[int, int]
_FRACTION_BITS = 4


@lru_cache(256)
def mask_of(shape: Annotation, size: Size) -> np.ndarray:
    mask = np.zeros(size[::-1], np.uint8)
    for ring in shape.polygons:
        cv2.fillPoly(mask, [np.round((ring - 0.5) * 2**_FRACTION_BITS).astype(np.int32)], 1, shift=_FRACTION_BITS)
    return mask > 0


def mask_overlap(first: Annotation, second: Annotation, size: Size) -> float:
    one, other = mask_of(first, size), mask_of(second, size)
    return np.count_nonzero(one & other) / max(np.count_nonzero(one | other), 1)


def worst_error(shape: Annotation, truth: Annotation, size: Size) -> tuple[np.ndarray, bool]:
    """The deepest point of the largest wrong region, and whether the mask lacks it."""
    own, true = mask_of(shape, size), mask_of(truth, size)
    regions = []
    for lacks, wrong in ((True, true & ~own), (False, own & ~true)):
        count, labels, statistics, _ = cv2.connectedComponentsWithStats(wrong.astype(np.uint8), connectivity=4)
        regions += [(statistics[index, cv2.CC_STAT_AREA], index, lacks, labels) for index in range(1, count)]
    _, index, lacks, labels = max(regions, key=lambda region: region[0])
    return deepest(labels == index), lacks


def deepest(mask: np.ndarray) -> np.ndarray:
    depth = cv2.distanceTransform(np.pad(mask, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    return np.array(np.unravel_index(depth.argmax(), depth.shape))[::-1] + 0.5


def fewest_vertices(truth: Annotation, size: Size, overlap: float) -> tuple[np.ndarray, ...]:
    """The coarsest polygons that overlap the true mask this much."""
    for tolerance in (8, 6, 4, 3, 2, 1.5, 1, 0.5):
        rings = (cv2.approxPolyDP(ring.astype(np.float32), tolerance, True)[:, 0] for ring in truth.polygons)
        coarse = Annotation("", truth.box, tuple(ring.astype(float) for ring in rings if len(ring) >= 3))
        if coarse.polygons and mask_overlap(coarse, truth, size) >= overlap:
            break
    return coarse.polygons


@dataclass(frozen=True)
class Judge:
    box_overlap: float
    """The intersection over union from which a box is right."""
    mask_overlap: float = 0.0
    """With 0, masks are not asked for."""

    def pair(self, truth: Sequence[Annotation], shapes: Sequence[Annotation], *, named: bool) -> dict[int, int]:
        """For each true object that can have one, a shape whose box is right; if `named`, its class too. By index."""
        fits = overlaps([one.box for one in truth], [one.box for one in shapes])
        fits[fits < self.box_overlap] = 0
        if named:
            fits *= np.reshape([[one.label == other.label for other in shapes] for one in truth], fits.shape)
        rows, columns = linear_sum_assignment(fits + (fits > 0), maximize=True)
        return {row: column for row, column in zip(rows.tolist(), columns.tolist(), strict=True) if fits[row, column]}

    def has_right_mask(self, shape: Annotation, truth: Annotation, size: Size) -> bool:
        return not self.mask_overlap or mask_overlap(shape, truth, size) >= self.mask_overlap

    def verify(
        self, truth: Sequence[Annotation], shapes: Sequence[Annotation], size: Size
    ) -> list[tuple[float, float]]:
        """The overlaps of each object's box and mask. Raises unless the shapes are the true objects and no more."""
        pairs = [(truth[row], shapes[column]) for row, column in self.pair(truth, shapes, named=True).items()]
        if not len(truth) == len(shapes) == sum(self.has_right_mask(shape, true, size) for true, shape in pairs):
            raise ValueError(f"{len(shapes)} objects for {len(truth)} true ones, of which {len(pairs)} have their box")
        return [(overlaps(true.box, shape.box)[0, 0], mask_overlap(shape, true, size)) for true, shape in pairs]
