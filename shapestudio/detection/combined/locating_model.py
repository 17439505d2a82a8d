"""The default model: a locator proposes, a judge looks closely, and the shape is matched to what remains."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from shapestudio.detection.combined.matching_model import MatchingModel
from shapestudio.detection.combined.team_search import search_team
from shapestudio.detection.combined.terms import DINO_TERM, HIDDEN, LOOKS, PIECE, SHAPE
from shapestudio.detection.outlines import BELIEVED
from shapestudio.detection.results import Detection, Inspection
from shapestudio.errors import require
from shapestudio.features.analysed import AnalysedImage
from shapestudio.features.contours import Contours, Picture, crop_contours
from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.lazy import lazy
from shapestudio.networks.looks import LOOKS_NETWORK
from shapestudio.networks.objects import OBJECT_NETWORK
from shapestudio.networks.small_figure import SmallFigureFinder
from shapestudio.outlining.request import Request
from shapestudio.progress import Progress
from shapestudio.recognition.recogniser import Recogniser
from shapestudio.recognition.reductions import Reductions
from shapestudio.recognition.sightings import plain_extent
from shapestudio.settings import DetectSettings

SHAPE_IN_CLUTTER = 0.5
"""Clutter reaches about this share of an object's shape terms."""
PASSABLE = 0.8
"""Of the usual shape terms. New objects fit a little worse than those that were learned from."""
STANCES_KNOWN = 8, 20
"""Boxes. The first say little of the stances in which a class comes, and the second all."""
MATCHED_SIZE, MATCHED_MARGIN = 104, 0.15
"""A candidate's size in the pixels on which it is matched, and the surroundings there as a share of that."""
STRAYED = 0.4
"""A match whose box overlaps the locator's by less has lost an irregular object. Otherwise the box lies between the
two, and nearer to the match's the more regular the class is.
"""


@dataclass(frozen=True, eq=False, kw_only=True)
class LocatingModel(MatchingModel):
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
