"""All that a finder, the pixels and a class's shape say of one object, laid on one grid."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from shapestudio.errors import InputError
from shapestudio.features.frames import object_size
from shapestudio.geometry.boxes import Box, intersections, overlaps
from shapestudio.lazy import lazy
from shapestudio.networks.figure_finder import Answer
from shapestudio.networks.large import dino
from shapestudio.networks.small_figure import SmallFigureFinder
from shapestudio.outlining import readings, snapping
from shapestudio.outlining.close_ups import CloseUp
from shapestudio.outlining.grid import ImageGrid, grid_around
from shapestudio.outlining.request import NO_CLICKS, Request

SLACK = 0.03
"""Of an object's size. A figure that goes on this far beyond its box was cut by it."""
OVERREACH = 0.15
"""Of its size: how far a figure may lead beyond a guessed box."""
PATCHES = 256
"""DINOv2 sees an object as 16 by 16 patches, as in its training."""
SATURATION = 6.0
"""Beyond this logit a finder is simply sure, and more says nothing."""
DOUBT = 0.85
"""Where a finder's answer is less steady than this, the class's appearance is worth its time."""
APPEARANCE_HINT = 4.0
"""Logits, for a patch that looks just like the class."""
SILHOUETTE_HINT = 3.5
"""Logits, for a place that always belongs to a class whose shape hardly varies."""
MOST_NEIGHBOURS = 32
"""More than lie around any object, and a bound on the time for a heap of boxes."""
SAME_BOX = 0.9
"""An overlap. Such a box is the object's own, or a second label for it."""


class Effort(IntEnum):
    GLANCE = 0
    """One answer."""
    SECOND_LOOK = 1
    """Also a second answer, a second opinion, and an edge that is fitted to the colours."""
    FULL = 2
    """Also the class's appearance."""


@dataclass(frozen=True, eq=False)
class Evidence:
    request: Request
    box: Box
    """The request's, within the image."""
    bounds: Box
    """The figure stays inside."""
    neighbours: Sequence[Box]
    close_up: CloseUp
    answer: Answer
    covered: Box
    """By the answer's maps."""
    effort: Effort

    @classmethod
    def gather(
        cls, close_up: CloseUp, request: Request, neighbours: Sequence[Box], size: tuple[int, int], effort: Effort
    ) -> "Evidence":
        box = request.box.clipped(*size)
        bounds = box.grown(OVERREACH * object_size(box)).clipped(*size) if request.guessed else box
        answer, covered = close_up.answer(box, NO_CLICKS, None, neighbours)
        # For a finder that encodes nothing ahead, a second answer would double the time.
        effort = effort if request.finder.fixed_side else Effort.GLANCE
        return cls(request, box, bounds, neighbours, close_up, answer, covered, effort)

    @property
    def coarseness(self) -> float:
        """Cells of the grid to one of the finder's logits."""
        return (self.covered.area / self.answer.logits[0].size) ** 0.5 / self.grid.cell

    @lazy
    def grid(self) -> ImageGrid:
        size = object_size(self.box)
        return grid_around(self.bounds, max(SLACK * size, min(snapping.BLUR, size / 4)))

    @lazy
    def depth(self) -> np.ndarray:
        """Within the bounds, in cells."""
        return self.grid.depth_in(self.bounds)

    @lazy
    def readings(self) -> np.ndarray:
        return readings.on_grid(self.answer, self.covered, self.grid)

    @lazy
    def merits(self) -> np.ndarray:
        return readings.merits(self.readings, self.answer.confidences, self.grid, self.box, self.neighbours)

    @lazy
    def rgb(self) -> np.ndarray:
        return self.grid.resampled(self.close_up.rgb, self.close_up.grid.extent)

    @lazy
    def silhouette(self) -> np.ndarray | None:
        return self.request.silhouette(self.grid) if self.request.silhouette else None

    @lazy
    def tokens(self) -> np.ndarray:
        """(rows, columns, channels) over the grid's extent."""
        return dino.describe(self.rgb, PATCHES).patches

    @lazy
    def second_opinion(self) -> np.ndarray:
        """The small finder's logits. They are finer, since it stretches a thin box to a square."""
        close_up = replace(self.close_up, encoding=SmallFigureFinder().encode(self.close_up.rgb))
        answer, covered = close_up.answer(self.box, NO_CLICKS, None, self.neighbours)
        return np.clip(self.grid.resampled(answer.logits[0], covered), -SATURATION, SATURATION)

    def hints(self) -> tuple[np.ndarray, list[np.ndarray]]:
        """What the class says: logits to add, and maps in [0, 1] that a good reading agrees with."""
        style, logits, expected = self.request.style, np.zeros(self.grid.shape, np.float32), []
        if (style.regularity > 0 or len(self.readings) > 1) and self.silhouette is not None:
            logits += SILHOUETTE_HINT * style.regularity * (2 * self.silhouette - 1)
            expected.append(self.silhouette)
        if (
            style.appearance is not None
            and self.effort == Effort.FULL
            and readings.steadiness(self.mixed(expected)) < DOUBT
        ):
            scores = self.tokens @ style.appearance[:-1] + style.appearance[-1]
            looks = np.clip(self.grid.resampled(scores, self.grid.extent), -1, 1)
            logits += APPEARANCE_HINT * looks * np.abs(looks)
            expected.append((looks + 1) / 2 * (self.depth > 0))
        return logits, expected

    def mixed(self, expected: Sequence[np.ndarray]) -> np.ndarray:
        if len(self.readings) == 1:
            return self.readings[0]
        return readings.mixed(
            self.readings, self.merits + sum(readings.agreement(self.readings, one) for one in expected)
        )

    def weighed_cues(self, weights: np.ndarray) -> np.ndarray:
        cues = self.cues()
        if len(weights) != len(cues):
            raise InputError(
                f"the model is damaged: its outline style does not fit the network {self.request.finder.name}"
            )
        return np.tensordot(weights, cues, 1)

    def cues(self) -> np.ndarray:
        """(channels, rows, columns) at the answer's own resolution: each reading, the features, and a constant."""
        features = self.answer.features
        grid = ImageGrid(Box(0, 0, *features.shape[:0:-1]), features.shape[1:])
        logits = [grid.resampled(np.tanh(one / SATURATION), grid.extent) for one in self.answer.logits]
        return np.concatenate([logits, features, np.ones_like(features[:1])])


def neighbours_of(box: Box, boxes: np.ndarray) -> list[Box]:
    """Those of the boxes (n, 4) that reach into this one, by how far."""
    shared = intersections(box, boxes)[0] * (overlaps(box, boxes)[0] < SAME_BOX)
    return [Box(*boxes[i].tolist()) for i in np.argsort(-shared, kind="stable")[:MOST_NEIGHBOURS] if shared[i] > 0]
