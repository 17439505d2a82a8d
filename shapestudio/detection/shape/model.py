"""The model of Ferrari, Jurie and Schmid: parts that vote, and a shape that is matched from the best votes."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from shapestudio.detection.maps import MOST_PEAKS, Peak, ScoreMap, find_peaks
from shapestudio.detection.model import ClassModel
from shapestudio.detection.results import Detection, Search
from shapestudio.detection.scoring import shape_terms
from shapestudio.detection.shape.hough import Parts, vote
from shapestudio.detection.template import Template
from shapestudio.features.contours import Contours
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.placement import search_stances
from shapestudio.matching.rpm import Match
from shapestudio.progress import Progress, reported, silent
from shapestudio.settings import DetectSettings

CANDIDATES = 28
"""Peaks of a frame that are always matched. Votes rank poorly, so an object's peak is often far down."""
PATIENCE = 10
"""Beyond those, matching ends once so many in a row were no objects."""
PEAK_OVERLAP = 0.6
"""Intersection over union. A peak that a better one overlaps by more would lead to the same match."""


@dataclass(frozen=True, eq=False)
class ShapeModel(ClassModel):
    kind: ClassVar[str] = "shape"
    parts: Parts
    template: Template
    usual_votes: float = 1.0
    """The votes that score 0.5 when matching is off."""

    @property
    def templates(self) -> tuple[Template, ...]:
        return (self.template,)

    def propose(self, contours: Contours, settings: DetectSettings) -> tuple[list[ScoreMap], list[Peak]]:
        stances = search_stances(mirror=settings.mirror, rotation=np.radians(settings.rotation))
        maps = [
            one
            for stance in stances
            for one in vote(self.parts, contours.pas, contours.frame, self.template.box, stance)
        ]
        return maps, find_peaks(maps, [self.template.box], most=MOST_PEAKS, overlap=PEAK_OVERLAP, above=0)

    def terms(self, match: Match, peak: Peak, contours: Contours) -> dict[str, float]:
        return shape_terms(match)

    def box_of(self, match: Match) -> Box:
        return self.template.box_around(match)

    def search(self, contours: Contours, settings: DetectSettings, progress: Progress = silent) -> Search:
        maps, peaks = self.propose(contours, settings)
        # More stances give clutter more chances to outvote an object, so more peaks are looked at.
        wanted = round(CANDIDATES * len({(one.angle, one.mirrored) for one in maps}) ** 0.3)
        candidates: list[Detection] = []
        for peak in reported(peaks, "Matching", len(peaks), progress):
            candidates.append(self._matched(peak, contours, settings) if settings.matching else self._by_votes(peak))
            # A crowd is not cut short: the search goes on for as long as it finds objects.
            if len(candidates) >= wanted and max(one.score for one in candidates[-PATIENCE:]) < 0.5:
                break
        return Search(contours, maps, candidates)

    def fit_box(self, contours: Contours, box: Box, settings: DetectSettings) -> Detection:
        match = self.template.match_in_box(contours, box, constraint=settings.constraint)
        return self._scored(match, Peak(match.placement, 0.0, box), contours)

    def drawing(self) -> list[np.ndarray]:
        return self.template.shape.strokes()

    def facts(self) -> dict[str, int]:
        shape = self.template.shape
        return {"parts": len(self.parts), "points": len(shape.points), "modes": len(shape.variances)}

    def _matched(self, peak: Peak, contours: Contours, settings: DetectSettings) -> Detection:
        match = self.template.match(contours, peak.placement, constraint=settings.constraint, schedule=self.schedule)
        return self._scored(match, peak, contours)

    def _by_votes(self, peak: Peak) -> Detection:
        return Detection(
            self.label, peak.box, peak.value / (peak.value + self.usual_votes), peak, {"votes": peak.value}
        )

    def _scored(self, match: Match, peak: Peak, contours: Contours) -> Detection:
        terms = self.terms(match, peak, contours)
        return Detection(self.label, self.box_of(match), self.scorer(terms), peak, terms, match)
