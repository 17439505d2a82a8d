"""A drawing as a model: its PAS are the parts and its strokes the shape."""

import math
from dataclasses import dataclass, field, replace
from typing import ClassVar

from shapestudio.detection.evidence import whole_chains
from shapestudio.detection.maps import MOST_PEAKS, Peak, ScoreMap, find_peaks
from shapestudio.detection.scoring import Scorer, shape_terms
from shapestudio.detection.shape.model import PEAK_OVERLAP, ShapeModel
from shapestudio.detection.sketch.correlation import correlate
from shapestudio.features.contours import Contours
from shapestudio.geometry.placement import Stance, search_stances
from shapestudio.matching.rpm import Match, Schedule
from shapestudio.settings import DetectSettings

STRETCHES = (1.0, 0.87, 1.15, 0.76, 1.32)
"""One drawing says nothing of how proportions vary, so several are tried."""
WEAKEST_CORRELATION = 0.02
"""Of the most that an edge can support a point. Below this the image is all but blank."""
SKETCH_SCORER = Scorer(
    {
        "matched points": 16.0,
        "distance": -0.3,
        "affine distortion": -2.0,
        "bending": -5.0,
        "whole chains": 7.0,
        "correlation": 6.0,
        "stretch": -9.0,
    },
    bias=-13.3,
)
"""Logits for each unit of a term. They are fixed, since a drawing has no examples to learn them from."""


@dataclass(frozen=True, eq=False)
class SketchModel(ShapeModel):
    kind: ClassVar[str] = "sketch"
    schedule: Schedule = field(default=Schedule(bending=0.7, affine=0.7), kw_only=True)
    """No learned modes hold a drawing, so it bends less. Its proportions are a guess, so they give more."""

    def propose(self, contours: Contours, settings: DetectSettings) -> tuple[list[ScoreMap], list[Peak]]:
        """Correlation finds more objects than the votes of one drawing's PAS, which serve when matching is off."""
        if not settings.matching:
            return super().propose(contours, settings)
        stances = search_stances(mirror=settings.mirror, rotation=math.radians(settings.rotation), stretches=STRETCHES)
        maps = correlate(self.template, contours, stances)
        return maps, find_peaks(
            maps, [self.template.box], most=MOST_PEAKS, overlap=PEAK_OVERLAP, above=WEAKEST_CORRELATION
        )

    def terms(self, match: Match, peak: Peak, contours: Contours) -> dict[str, float]:
        return shape_terms(match) | {
            "whole chains": whole_chains(match, contours),
            "correlation": peak.value or self._correlation_in_box(match, contours),
            "stretch": math.log(match.placement.stretch) ** 2,
        }

    def _correlation_in_box(self, match: Match, contours: Contours) -> float:
        """For a start that no search has scored: the best correlation at its size."""
        start, box = match.placement, self.template.box
        side = start.size * max(box.width, box.height)
        one_size = contours.limited_to(replace(contours.frame, smallest=side, largest=side))
        maps = correlate(self.template, one_size, [Stance(start.angle, start.mirrored, start.stretch)])
        return max((float(one.values.max()) for one in maps), default=0.0)
