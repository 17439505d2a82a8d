"""Places at which an object may be, and how those that speak of one object are merged."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shapestudio.compiled import kernel
from shapestudio.features.frames import Frame
from shapestudio.geometry.boxes import Box
from shapestudio.networks.figure_finder import chances
from shapestudio.networks.objects import CHANCE, GEOMETRY, STRIDE, USUAL_REACH

SAME_OBJECT = 0.55
"""Intersection over union. Cells whose boxes overlap more speak of one object."""
BOX, AXIS, SIDES, STANDS_OUT = slice(0, 4), slice(4, 6), slice(6, 8), 8
"""The columns of an extent. The axis is cosine and sine of twice its angle, times the elongation, which is 0 for a
round object. The sides are the length along the axis and the width across it. Last, where a sighting has it: how far
the object network, which knows no classes, sees a thing with this box.
"""


@dataclass(frozen=True, eq=False)
class Sightings:
    extents: np.ndarray
    """(n, 9), in pixels."""
    chances: np.ndarray
    """(n, classes): the overlap that is expected with a true box of each class."""
    weights: np.ndarray
    """(n,): how much each counts when several are merged."""

    def __len__(self) -> int:
        return len(self.extents)

    def __getitem__(self, rows: np.ndarray | slice) -> "Sightings":
        return Sightings(self.extents[rows], self.chances[rows], self.weights[rows])

    @property
    def boxes(self) -> np.ndarray:
        return self.extents[:, BOX]

    @property
    def lengths(self) -> np.ndarray:
        """The boxes' longer sides."""
        return (self.extents[:, 2:4] - self.extents[:, :2]).max(axis=1)

    @property
    def best(self) -> np.ndarray:
        return self.chances.max(axis=1)

    @classmethod
    def joined(cls, parts: Sequence["Sightings"]) -> "Sightings":
        return cls(*map(np.concatenate, zip(*((one.extents, one.chances, one.weights) for one in parts), strict=True)))

    @classmethod
    def of_cells(
        cls, cells: np.ndarray, logits: np.ndarray, geometry: np.ndarray, floor: float, frame: Frame
    ) -> "Sightings":
        """Of those cells (rows, columns, ...) that reach this chance."""
        rows, columns = np.nonzero(logits.max(axis=2) > np.log(floor / (1 - floor)))
        if not len(rows):
            return cls(np.empty((0, STANDS_OUT + 1)), np.empty((0, logits.shape[2])), np.empty(0))
        likely = chances(logits[rows, columns].astype(float))
        own, general = geometry[rows, columns].astype(float), cells[rows, columns, : GEOMETRY.stop].astype(float)
        agreement = reach_overlaps(own[:, BOX], general[:, GEOMETRY][:, BOX])
        extents = np.column_stack([own, agreement * chances(general[:, CHANCE])])
        places = frame.to_image((np.column_stack([columns, rows]) + 0.5) * STRIDE)
        reach = (USUAL_REACH * np.exp(np.clip(extents[:, BOX], -1.7, 3)) - STRIDE / 2) * frame.pixel
        corners = np.hstack([places - reach[:, :2], places + reach[:, 2:]])
        extents[:, BOX] = np.clip(corners, frame.region[:2] * 2, frame.region[2:] * 2)
        extents[:, SIDES] = 2 * USUAL_REACH * frame.pixel * np.exp(np.clip(extents[:, SIDES], -4, 3))
        return cls(extents, likely, likely.max(axis=1) ** 3)

    def merged(self, overlap: float = SAME_OBJECT) -> "Sightings":
        """One for each object, the likeliest first: the weighted mean of those that agree, as sure as the surest."""
        ranked = self[np.argsort(-self.best, kind="stable")]
        if not len(ranked):
            return ranked
        owners, leaders = _grouped(np.ascontiguousarray(ranked.boxes), overlap)
        order = np.argsort(owners, kind="stable")
        starts = np.searchsorted(owners[order], np.arange(len(leaders)))
        extents, means, weights = (
            np.add.reduceat((one * ranked.weights[:, None])[order], starts)
            for one in (ranked.extents, ranked.chances, np.ones((len(ranked), 1)))
        )
        means *= (ranked.best[leaders] / means.max(axis=1))[:, None]
        return Sightings(extents / weights, means, weights[:, 0])


def plain_extent(box: Box) -> np.ndarray:
    """For an object whose outline is not known."""
    elongation = (box.width**2 - box.height**2) / (box.width**2 + box.height**2 + 1e-9)
    return np.array([*box, elongation, 0, max(box.width, box.height), min(box.width, box.height)])


def with_box(extent: np.ndarray, box: Box) -> np.ndarray:
    """The same object, in a better box."""
    result = extent.copy()
    result[BOX], result[SIDES] = box, extent[SIDES] * box.size / Box(*extent[BOX]).size
    return result


def reach_overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of two boxes (n, 4) around each cell, given as the object network gives them."""
    reach = USUAL_REACH * np.exp(np.minimum([first, second, np.minimum(first, second)], 3))
    sides = np.maximum(reach[..., :2] + reach[..., 2:] - STRIDE, 0.5)
    own, other, shared = sides[..., 0] * sides[..., 1]
    return shared / (own + other - shared)


@kernel
def _grouped(boxes: np.ndarray, overlap: float) -> tuple[np.ndarray, np.ndarray]:
    """Each box joins the leader that it overlaps most, or becomes one. Returns each one's group, and the leaders."""
    owners, leaders, count = np.empty(len(boxes), np.int64), np.empty(len(boxes), np.int64), 0
    for i in range(len(boxes)):
        area, best, owners[i] = (boxes[i, 2] - boxes[i, 0]) * (boxes[i, 3] - boxes[i, 1]), overlap, count
        for group in range(count):
            j = leaders[group]
            width = min(boxes[i, 2], boxes[j, 2]) - max(boxes[i, 0], boxes[j, 0])
            if width > 0:
                shared = width * max(min(boxes[i, 3], boxes[j, 3]) - max(boxes[i, 1], boxes[j, 1]), 0.0)
                union = area + (boxes[j, 2] - boxes[j, 0]) * (boxes[j, 3] - boxes[j, 1]) - shared
                if shared > best * union:
                    best, owners[i] = shared / union, group
        if owners[i] == count:
            leaders[count] = i
            count += 1
    return owners, leaders[:count]
