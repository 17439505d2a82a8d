"""The detector of Ferrari, Fevrier, Jurie and Schmid: a linear score of tiled kAS histograms, in a sliding window."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from shapestudio.detection.maps import MOST_PEAKS, SIZE_STEP, Peak, ScoreMap, find_peaks, search_sizes
from shapestudio.detection.model import ClassModel
from shapestudio.detection.results import Detection, Search
from shapestudio.detection.window.tiles import Bag, Tiling
from shapestudio.errors import require
from shapestudio.features.codebook import Codebook
from shapestudio.features.contours import Contours
from shapestudio.features.frames import Frame
from shapestudio.features.kas import descriptor_segments
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.placement import Placement
from shapestudio.progress import Progress, silent
from shapestudio.settings import DetectSettings

TERM = "window"
CANDIDATES = 15
"""Beyond these, only windows that count as objects are kept."""
PEAK_OVERLAP = 0.5
"""Intersection over union. Windows that overlap by more are at the same place."""
PEAK_RANGE = 0.6
"""Windows that score this much less than a frame's best, and are beyond the margin of the negatives, are passed by."""
DRAWN_SHARE = 0.4
"""Of the greatest weight. Tiles with less are left empty in the drawing."""


@dataclass(frozen=True, eq=False)
class WeightedKas:
    """One dimension of the window's description: a type in a tile."""

    row: int
    column: int
    tile: Box
    type: int
    weight: float
    segments: np.ndarray
    """(k, 2, 2): the type's end points, fitted into the tile, in model units."""


@dataclass(frozen=True, eq=False)
class WindowModel(ClassModel):
    kind: ClassVar[str] = "window"
    codebook: Codebook
    tiling: Tiling
    weights: np.ndarray
    """float32 (rows, columns, types)."""
    bias: float

    def __post_init__(self) -> None:
        super().__post_init__()
        types = self.codebook.types
        require(types.ndim == 2 and len(types) and types.shape[1] in (2, 6, 10, 14), "the codebook")
        require(self.codebook.frequencies.shape == (len(types),) and self.codebook.threshold > 0, "the codebook")
        require((types[:, -self.codebook.k :] > 0).all(), "a type")
        shape = (self.tiling.rows, self.tiling.columns, len(types))
        require(self.weights.shape == shape and self.weights.dtype == np.float32, "the table of weights")
        require(set(self.scorer.weights) == {TERM}, "the score")

    def search(self, contours: Contours, settings: DetectSettings, progress: Progress = silent) -> Search:
        maps = self.scan(Bag.of(contours, self.codebook), contours.frame)
        return Search(contours, maps, self.candidates(maps))

    def scan(self, bag: Bag, frame: Frame) -> list[ScoreMap]:
        """The SVM's value at every position and size."""
        return self.tiling.scan(bag, self.weights, self.bias, frame, search_sizes(frame, self.tiling.box, SIZE_STEP))

    def candidates(self, maps: list[ScoreMap]) -> list[Detection]:
        best = max((float(one.values.max()) for one in maps), default=0.0)
        # An empty window scores the bias, and is no candidate however the SVM feels about it.
        floor = max(min(best - PEAK_RANGE, -1.0), self.bias + 1e-3)
        peaks = find_peaks(maps, [self.tiling.box], most=MOST_PEAKS, overlap=PEAK_OVERLAP, above=floor)
        return [one for rank, one in enumerate(map(self._scored, peaks)) if rank < CANDIDATES or one.score >= 0.5]

    def fit_box(self, contours: Contours, box: Box, settings: DetectSettings) -> Detection:
        placement = Placement.fitting(self.tiling.box, box)
        description = self.tiling.describe(Bag.of(contours, self.codebook), placement)
        return self._scored(Peak(placement, float(np.vdot(self.weights, description)) + self.bias, box))

    def strongest(self, per_tile: int = 1) -> list[WeightedKas]:
        """The types that speak most for the object in each tile, the heaviest of all first."""
        shapes = descriptor_segments(self.codebook.types)
        reach = np.abs(shapes).max(axis=(1, 2), keepdims=True) + 1e-9
        shapes = shapes * (self.tiling.tile_size / 2 / reach).min(axis=3, keepdims=True)
        found = []
        for row, column in np.ndindex(self.tiling.rows, self.tiling.columns):
            tile, weights = self.tiling.tile(row, column), self.weights[row, column]
            found += [
                WeightedKas(row, column, tile, index, float(weights[index]), shapes[index] + tile.centre)
                for index in np.argsort(-weights, kind="stable")[:per_tile].tolist()
            ]
        return sorted(found, key=lambda one: -one.weight)

    def drawing(self) -> list[np.ndarray]:
        best, *others = self.strongest()
        drawn = [best, *(one for one in others if one.weight >= DRAWN_SHARE * best.weight)]
        return [segment for one in drawn for segment in one.segments]

    def facts(self) -> dict[str, int]:
        return {"k": self.codebook.k, "tiles": len(self.tiling), "types": len(self.codebook)}

    def _scored(self, peak: Peak) -> Detection:
        terms = {TERM: peak.value}
        return Detection(self.label, peak.box, self.scorer(terms), peak, terms)
