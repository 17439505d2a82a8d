"""Scores over position and size, and their peaks."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from shapestudio.compiled import kernel
from shapestudio.features.frames import Frame
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.placement import Placement, Stance

MOST_PEAKS = 400
"""More than the objects that fit into one frame."""
SIZE_STEP = 2**0.25
"""Between the sizes that votes, correlations and kAS windows try. A size is then missed by at most 9%."""


@dataclass(frozen=True, eq=False)
class ScoreMap:
    """`values[row, column]` scores an object of this size centred at `origin + cell · (column, row)`, in pixels."""

    values: np.ndarray
    origin: tuple[float, float]
    cell: tuple[float, float]
    size: float
    stretch: float = 1.0
    angle: float = 0.0
    mirrored: bool = False
    view: int = 0

    @property
    def stance(self) -> Stance:
        return Stance(self.angle, self.mirrored, self.stretch)

    @property
    def extent(self) -> Box:
        """The part of the image that the map covers, when drawn."""
        (x, y), (across, down), (rows, columns) = self.origin, self.cell, self.values.shape
        return Box(x - across / 2, y - down / 2, x + (columns - 0.5) * across, y + (rows - 0.5) * down)


@dataclass(frozen=True, eq=False)
class Peak:
    placement: Placement
    value: float
    box: Box
    view: int = 0


def search_sizes(frame: Frame, model_box: Box, step: float, stances: Sequence[Stance] = (Stance(),)) -> np.ndarray:
    """The sizes, `step` times apart, from an object that fills the frame down to the smallest that it shows."""
    longer = max(model_box.width, model_box.height)
    extents = [_unit_extent(model_box, stance.angle, stance.mirrored, stance.stretch) for stance in stances]
    fills = 1.25 * max(min(frame.region.width / one.width, frame.region.height / one.height) for one in extents)
    largest = min(frame.largest / longer, fills)
    count = int(np.log(max(largest * longer / frame.smallest, 1e-9)) / np.log(step) + 1.5)
    return largest / step ** np.arange(max(count, 0))


def find_peaks(
    maps: Sequence[ScoreMap],
    model_boxes: Sequence[Box],
    *,
    most: int,
    overlap: float,
    above: float,
    enough: tuple[int, float] = (0, -np.inf),
) -> list[Peak]:
    """The best local maxima of all maps, no two overlapping by more than `overlap`. Each view has its model box.

    With `enough`, a count and a value, peaks beyond that count are given only if they exceed the value.
    """
    if not maps:
        return []
    layouts = [
        (*one.values.shape, *one.origin, *one.cell, one.size, *extent)
        for one in maps
        for extent in [_unit_extent(model_boxes[one.view], one.angle, one.mirrored, one.stretch)]
    ]
    values = np.concatenate([one.values.ravel() for one in maps], dtype=np.float32)
    table = _local_maxima(values, np.array(layouts, float), float(above))
    table = table[suppress(table[:, :4], table[:, 6], overlap=overlap, most=most)]
    table = table[: max(enough[0], np.count_nonzero(table[:, 6] > enough[1]))]
    return [
        Peak(maps[int(index)].stance.at(x, y, maps[int(index)].size), value, Box(*box), maps[int(index)].view)
        for *box, x, y, value, index in table.tolist()
    ]


@dataclass(frozen=True)
class Suppression:
    """Which of one model's candidates are taken to be the same object."""

    overlap: float = 0.3
    """Intersection over union. Objects that touch seldom reach it."""
    inside: float = 0.7
    """The shared part of the smaller box: a piece of an object is no second object."""

    def survivors(self, boxes: ArrayLike, scores: np.ndarray) -> list[int]:
        """Best first."""
        return suppress(np.asarray(boxes), scores, overlap=self.overlap, inside=self.inside)


def suppress(
    boxes: np.ndarray, scores: np.ndarray, *, overlap: float, inside: float = 1.1, most: int | None = None
) -> list[int]:
    """Indices of the boxes that no better one overlaps, best first.

    A box also goes if the two share more than `inside` of the smaller one.
    """
    order = np.argsort(-scores, kind="stable")
    ranked = np.asarray(boxes, float).reshape(-1, 4)[order]
    return order[_survivors(ranked, overlap, inside, len(order) if most is None else most)].tolist()


@lru_cache(1024)
def _unit_extent(model_box: Box, angle: float, mirrored: bool, stretch: float) -> Box:
    return Box.around(Placement(0, 0, 1, angle, mirrored, stretch).stretched(model_box.corners))


@kernel
def _local_maxima(values: np.ndarray, layouts: np.ndarray, above: float) -> np.ndarray:
    """Rows of box, centre, value and the map's index. The centre is the top of a parabola through the neighbours.

    `values` holds the maps one after another. A layout is rows, columns, origin, cell, size, and the unit extent.
    """
    found, count, here = np.empty((len(values), 8)), 0, -1
    for index in range(len(layouts)):
        height, width = int(layouts[index, 0]), int(layouts[index, 1])
        for row in range(height):
            for column in range(width):
                here += 1
                value = values[here]
                left, right = values[here - (column > 0)], values[here + (column < width - 1)]
                highest = (value > above) & (value >= left) & (value >= right)
                for dy in range(-(row > 0), 1 + (row < height - 1) if highest else -1):
                    for dx in range(-(column > 0), 1 + (column < width - 1)):
                        highest &= value >= values[here + dy * width + dx]
                if highest:
                    x = column + (_top(left, value, right) if 0 < column < width - 1 else 0.0)
                    y = row + (_top(values[here - width], value, values[here + width]) if 0 < row < height - 1 else 0.0)
                    found[count, 4] = layouts[index, 2] + x * layouts[index, 4]
                    found[count, 5] = layouts[index, 3] + y * layouts[index, 5]
                    for side in range(4):
                        found[count, side] = layouts[index, 6] * layouts[index, 7 + side] + found[count, 4 + side % 2]
                    found[count, 6], found[count, 7] = value, index
                    count += 1
    return found[:count]


@kernel
def _top(before: float, here: float, after: float) -> float:
    return (after - before) / (2 * (2 * here - before - after) + 1e-9)


@kernel
def _survivors(boxes: np.ndarray, overlap: float, inside: float, most: int) -> np.ndarray:
    kept, count = np.empty(len(boxes), np.int64), 0
    for i in range(len(boxes)):
        if count == most:
            break
        area, free = (boxes[i, 2] - boxes[i, 0]) * (boxes[i, 3] - boxes[i, 1]), True
        for j in kept[:count]:
            width = max(min(boxes[i, 2], boxes[j, 2]) - max(boxes[i, 0], boxes[j, 0]), 0.0)
            shared = width * max(min(boxes[i, 3], boxes[j, 3]) - max(boxes[i, 1], boxes[j, 1]), 0.0)
            other = (boxes[j, 2] - boxes[j, 0]) * (boxes[j, 3] - boxes[j, 1])
            if shared > overlap * (area + other - shared) or shared > inside * min(area, other):
                free = False
                break
        if free:
            kept[count] = i
            count += 1
    return kept[:count]
