"""The default model: a locator proposes, a judge looks closely, and the shape is matched to what remains."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from shapestudio.detection.combined.model import CombinedModel
from shapestudio.detection.combined.starts import Starts
from shapestudio.detection.combined.team_search import search_team
from shapestudio.detection.combined.terms import DINO_TERM, HIDDEN, LOOKS, PIECE, SHAPE
from shapestudio.detection.evidence import whole_chains
from shapestudio.detection.maps import Peak
from shapestudio.detection.outlines import BELIEVED
from shapestudio.detection.results import Detection, Inspection
from shapestudio.detection.scoring import Scorer, shape_terms
from shapestudio.detection.template import IN_A_BOX
from shapestudio.errors import require
from shapestudio.features.analysed import AnalysedImage
from shapestudio.features.contours import Contours, Picture, crop_contours
from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.geometry.placement import search_stances
from shapestudio.lazy import lazy
from shapestudio.matching.rpm import Schedule
from shapestudio.networks.looks import LOOKS_NETWORK
from shapestudio.networks.objects import OBJECT_NETWORK
from shapestudio.networks.small_figure import SmallFigureFinder
from shapestudio.outlining.request import Request
from shapestudio.progress import Progress
from shapestudio.recognition.recogniser import Recogniser
from shapestudio.recognition.reductions import Reductions
from shapestudio.recognition.sightings import plain_extent
from shapestudio.settings import DetectSettings

OUTLINED_FROM = 0.3
"""A score. Few detections below it are right, and an outline costs more than all that came before."""
STARTS_IN_A_BOX = 3
"""So many of the views and stances are matched into a given box."""
FIT = Scorer({"window": 5.0, "matched points": 13.0, "whole chains": 8.0, "bending": -1.5}, -12.0)
"""How well a shape fits, whatever the class. It chooses between starts, and its weights are the shape terms' ratios."""
POOR, CLEARLY_BETTER = 0.85, 0.15
"""Window scores. Below the first in the stances that the class was seen in, any other wins by the second."""
SHAPE_IN_CLUTTER = 0.5
"""Clutter reaches about this share of an object's shape terms."""
PASSABLE = 0.8
"""Of the usual shape terms. New objects fit a little worse than those that were learned from."""
STANCES_KNOWN = 8, 20
"""Boxes. The first say little of the stances in which a class comes, and the second all."""
ANY_STANCE = True, math.pi
MATCHED_SIZE, MATCHED_MARGIN = 104, 0.15
"""A candidate's size in the pixels on which it is matched, and the surroundings there as a share of that."""
STRAYED = 0.4
"""A match whose box overlaps the locator's by less has lost an irregular object. Otherwise the box lies between the
two, and nearer to the match's the more regular the class is.
"""


@dataclass(frozen=True, eq=False, kw_only=True)
class LocatingModel(CombinedModel):
    recogniser: Recogniser
    column: int
    """Its class among the recogniser's."""
    usual_terms: dict[str, float]
    """The median of each term over its training objects."""
    has_shape: bool = True
    """Otherwise its objects' outlines have too little in common to speak of one."""
    nests: tuple[int, ...] = ()
    """The columns of the classes inside whose boxes its own often lie."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require(0 <= self.column < self.recogniser.locator.classes, "the class's column")
        known = (
            {*LOOKS, *SHAPE, PIECE, HIDDEN} - {DINO_TERM}
            if len(self.recogniser.judges) < 2
            else {*LOOKS, *SHAPE, PIECE, HIDDEN}
        )
        require(
            PIECE in self.scorer.weights and self.scorer.weights.keys() <= self.usual_terms.keys() <= known, "the score"
        )

    @lazy
    def passable_shape(self) -> dict[str, float]:
        """The shape's terms at which it speaks neither for nor against an object."""
        return {name: PASSABLE * self.usual_terms.get(name, 0) for name in SHAPE}

    @property
    def shape_trust(self) -> float:
        """The share of the way from clutter to a usual object that the shape's terms make."""
        parts = self.scorer.contributions(self.usual_terms)
        shape = sum(parts.get(name, 0) for name in SHAPE) * SHAPE_IN_CLUTTER
        return float(np.clip(shape / max(shape + sum(parts.get(name, 0) for name in LOOKS), 1e-6), 0, 1))

    def require_networks(self) -> None:
        super().require_networks()
        OBJECT_NETWORK.require()
        LOOKS_NETWORK.require()

    @property
    def team(self) -> Hashable:
        return self.recogniser.key

    @property
    def outlined_from(self) -> float:
        return OUTLINED_FROM

    def search_with(
        self, team: Sequence[Self], image: AnalysedImage, settings: DetectSettings, progress: Progress, *, keep: bool
    ) -> list[Inspection]:
        return search_team(team, image, settings, progress, keep=keep)

    def request(self, candidate: Detection, *, given: bool) -> Request | None:
        """The large finder's time goes to sure detections, and not to a class that does as well without it."""
        request = super().request(candidate, given=given)
        if request and not given and request.finder.fixed_side and (self.crowd_style or candidate.score < BELIEVED):
            return replace(request, finder=SmallFigureFinder(), style=self.crowd_style or self.style.for_any_finder())
        return request

    def score_box(self, image: AnalysedImage, box: Box, settings: DetectSettings) -> float:
        extent, judge = plain_extent(box)[None], self.recogniser.judges[0]
        verdict = judge(judge.descriptions(Reductions(image.picture.rgb), extent))[0, self.column]
        return float(np.clip(verdict + super().score_box(image, box, settings), 0, 2) / 2)

    def fit_box(self, contours: Contours, box: Box, settings: DetectSettings) -> Detection:
        """Its score says only how well the shape fits."""
        starts = self._best(contours, box, None, self._usual_stances(settings), STARTS_IN_A_BOX)
        if others := self._unusual(contours, box, None, starts[0][1], settings):
            starts[-1] = others
        matched = [
            self._matched(contours, start, settings, IN_A_BOX, FIT, {"window": start.value}) for _, start in starts
        ]
        return max(matched, key=lambda one: FIT.logit(one.terms))

    def close_contours(self, picture: Picture, box: Box) -> Contours:
        """Every candidate is matched at about one size, so that its terms do not depend on its own."""
        return crop_contours(picture, box, self.networks.feature_network, MATCHED_SIZE, MATCHED_MARGIN)

    def verified(
        self,
        contours: Contours,
        box: Box,
        axis: np.ndarray,
        looks: Mapping[str, float],
        settings: DetectSettings,
        least_logit: float = -math.inf,
    ) -> Detection | None:
        """The shape matched to a sighting. None if its window shows that it cannot reach that logit."""
        ((table, first),) = self._best(contours, box, axis, self._usual_stances(settings), 1)
        start = table.nudged(contours.cells, first)
        terms = {**looks, "window": start.value}
        if self.scorer.logit(self.usual_terms | terms) < least_logit:
            return None
        # An object in a stance that the class was never seen in is matched as it lies, which counts against it.
        if others := self._unusual(contours, box, axis, first, settings):
            start = others[0].nudged(contours.cells, others[1])
            sureness = self.style.regularity * float(np.interp(self.origin.boxes, STANCES_KNOWN, (0, 1)))
            terms["window"] -= sureness * max(start.value - terms["window"], 0)
        one = self._matched(contours, start, settings, self.schedule, self.scorer, terms)
        assert one.match is not None
        matched, share = self.templates[start.view].box_around(one.match), (1 + 0.8 * self.style.regularity) / 2
        blend = Box(*(share * np.array(matched) + (1 - share) * np.array(box)).tolist())
        return replace(one, box=blend) if overlaps(box, matched) > STRAYED * (1 - self.style.regularity) else one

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
