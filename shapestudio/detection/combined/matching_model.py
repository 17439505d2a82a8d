"""The part of the default model that needs no recogniser: choosing a start for a shape in a box, and matching it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from shapestudio.detection.combined.model import CombinedModel
from shapestudio.detection.combined.starts import Starts
from shapestudio.detection.evidence import whole_chains
from shapestudio.detection.maps import Peak
from shapestudio.detection.results import Detection
from shapestudio.detection.scoring import Scorer, shape_terms
from shapestudio.detection.template import IN_A_BOX
from shapestudio.features.contours import Contours
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.placement import search_stances
from shapestudio.matching.rpm import Schedule
from shapestudio.settings import DetectSettings

OUTLINED_FROM = 0.3
"""A score. Few detections below it are right, and an outline costs more than all that came before."""
STARTS_IN_A_BOX = 3
"""So many of the views and stances are matched into a given box."""
FIT = Scorer({"window": 5.0, "matched points": 13.0, "whole chains": 8.0, "bending": -1.5}, -12.0)
"""How well a shape fits, whatever the class. It chooses between starts, and its weights are the shape terms' ratios."""
POOR, CLEARLY_BETTER = 0.85, 0.15
"""Window scores. Below the first in the stances that the class was seen in, any other wins by the second."""
ANY_STANCE = True, math.pi


@dataclass(frozen=True, eq=False)
class MatchingModel(CombinedModel):
    """It outlines given boxes, and cannot search."""

    @property
    def outlined_from(self) -> float:
        return OUTLINED_FROM

    def fit_box(self, contours: Contours, box: Box, settings: DetectSettings) -> Detection:
        """Its score says only how well the shape fits."""
        starts = self._best(contours, box, None, self._usual_stances(settings), STARTS_IN_A_BOX)
        if others := self._unusual(contours, box, None, starts[0][1], settings):
            starts[-1] = others
        matched = [
            self._matched(contours, start, settings, IN_A_BOX, FIT, {"window": start.value}) for _, start in starts
        ]
        return max(matched, key=lambda one: FIT.logit(one.terms))

    def _usual_stances(self, settings: DetectSettings) -> tuple[bool, float]:
        return self.either_way or settings.mirror, max(self.rotation, math.radians(settings.rotation))

    def _best(
        self, contours: Contours, box: Box, axis: np.ndarray | None, stances: tuple[bool, float], count: int
    ) -> list[tuple[Starts, Peak]]:
        """Of all views, in the stances with this mirroring and rotation."""
        for index, view in enumerate(self.views):
            if stances not in view.starts:
                view.starts[stances] = Starts.of(view, index, search_stances(mirror=stances[0], rotation=stances[1]))
        tables = (view.starts[stances] for view in self.views)
        found = ((table, one) for table in tables for one in table.best(contours.cells, box, axis, count))
        return sorted(found, key=lambda pair: -pair[1].value)[:count]

    def _unusual(
        self, contours: Contours, box: Box, axis: np.ndarray | None, usual: Peak, settings: DetectSettings
    ) -> tuple[Starts, Peak] | None:
        """A start in any stance, if it is far better than the best usual one."""
        if usual.value > POOR or self._usual_stances(settings) == ANY_STANCE:
            return None
        (best,) = self._best(contours, box, axis, ANY_STANCE, 1)
        return best if best[1].value > usual.value + CLEARLY_BETTER else None

    def _matched(
        self,
        contours: Contours,
        start: Peak,
        settings: DetectSettings,
        schedule: Schedule,
        scorer: Scorer,
        known: Mapping[str, float],
    ) -> Detection:
        template = self.templates[start.view]
        match = template.match(contours, start.placement, constraint=settings.constraint, schedule=schedule)
        terms = {**known, **shape_terms(match), "whole chains": whole_chains(match, contours)}
        return Detection(self.label, start.box, scorer(terms), start, terms, match)
