"""A combined model of format 1: windows propose, the shape is matched to the best, and a close-up verifies it."""

from dataclasses import dataclass, replace

import numpy as np

from shapestudio.detection.combined.model import CombinedModel
from shapestudio.detection.combined.scanning import CellFilter
from shapestudio.detection.combined.view import describe_close_up
from shapestudio.detection.evidence import whole_chains
from shapestudio.detection.maps import MOST_PEAKS, Peak, ScoreMap, find_peaks
from shapestudio.detection.results import Detection, Search
from shapestudio.detection.scoring import Scorer, shape_terms
from shapestudio.detection.template import IN_A_BOX
from shapestudio.errors import require
from shapestudio.features.analysed import AnalysedImage
from shapestudio.features.cells import Cells
from shapestudio.features.contours import Contours
from shapestudio.features.frames import object_size
from shapestudio.geometry.boxes import Box
from shapestudio.matching.rpm import Match
from shapestudio.networks.features import FIRST_FEATURES
from shapestudio.progress import Progress, reported, silent
from shapestudio.settings import DetectSettings

SHORTFALL = 0.04
"""A match may end short of its object, so an outline may lead this share of its size beyond the matched box."""
WINDOW_ALONE = Scorer({"window": 5.0}, 0.0)
"""Without matching: the margins of the window's SVM score 0.01 and 0.99."""


@dataclass(frozen=True)
class Shortlist:
    """Which windows are worth the costly steps. Window scores are an SVM's, whose margins lie at −1 and 1."""

    fewest: int = 6
    """So many of a frame's best windows are matched, unless they are hopeless."""
    promising: float = -0.3
    """Every window that scores more is matched, even when there are many."""
    hopeless: float = -1.0
    overlap: float = 0.5
    """A window that a better one overlaps by more would lead to the same match."""
    surprise: float = 0.6
    """A close-up seldom scores more than this above its window."""
    worthwhile: float = 0.05
    """A candidate that cannot reach this score gets no close-up, and its outline is left as matched."""
    starts_in_a_box: int = 3
    """So many of the views and stances are matched into a given box."""

    def __post_init__(self) -> None:
        require(self.fewest >= 0 and self.starts_in_a_box > 0, "the shortlist")


@dataclass(frozen=True, eq=False, kw_only=True)
class ScanningModel(CombinedModel):
    close_ups: tuple[CellFilter, ...]
    """For each view. It judges a candidate once that is cut out, upright and at one size."""
    shortlist: Shortlist

    def __post_init__(self) -> None:
        super().__post_init__()
        depths = [one.weights.shape[2] for one in self.close_ups]
        require(depths == [view.window.weights.shape[2] for view in self.views], "a filter's depth")

    @property
    def outlined_from(self) -> float:
        return self.shortlist.worthwhile

    def propose(self, cells: Cells, settings: DetectSettings) -> tuple[list[ScoreMap], list[Peak]]:
        maps = [
            one for i, view in enumerate(self.views) for one in view.window.scan(cells, self.stances(view, settings), i)
        ]
        return maps, self.shortlisted(maps)

    def shortlisted(self, maps: list[ScoreMap]) -> list[Peak]:
        boxes, rules = [one.box for one in self.templates], self.shortlist
        enough = rules.fewest, rules.promising
        return find_peaks(maps, boxes, most=MOST_PEAKS, overlap=rules.overlap, above=rules.hopeless, enough=enough)

    def search(self, contours: Contours, settings: DetectSettings, progress: Progress = silent) -> Search:
        if not len(contours.edgels):
            return Search(contours, [], [])
        maps, peaks = self.propose(contours.cells, settings)
        if not settings.matching:
            return Search(contours, maps, [self._by_window(peak) for peak in peaks])
        waiting = reported(peaks, "Matching", len(peaks), progress)
        return Search(contours, maps, [self.verify(peak, contours, settings)[0] for peak in waiting])

    def verify(
        self, peak: Peak, contours: Contours, settings: DetectSettings, *, always: bool = False
    ) -> tuple[Detection, np.ndarray | None]:
        """Match and score a proposal. Also returns the close-up, which is skipped if it could not save the match."""
        match = self.templates[peak.view].match(
            contours, peak.placement, constraint=settings.constraint, schedule=self.schedule
        )
        return self._judged(match, peak, contours, looks=True if always else None)

    def fit_box(self, contours: Contours, box: Box, settings: DetectSettings) -> Detection:
        return self._fitted(contours, box, settings, close_up=True)

    def guide(self, contours: Contours, box: Box, settings: DetectSettings) -> Detection:
        return self._fitted(contours, box, settings, close_up=self.finder is None)

    def _fitted(self, contours: Contours, box: Box, settings: DetectSettings, *, close_up: bool) -> Detection:
        """The window scores of all views and stances say which few starts are worth matching."""
        best = self.best_starts(contours, box, settings)[: self.shortlist.starts_in_a_box]
        matches = [
            self.templates[one.view].match(contours, one.placement, constraint=settings.constraint, schedule=IN_A_BOX)
            for one in best
        ]
        judged = [
            self._judged(match, peak, contours, looks=close_up)[0] for match, peak in zip(matches, best, strict=True)
        ]
        return max(judged, key=lambda one: self.scorer.logit(one.terms))

    def outline(self, candidate: Detection, image: AnalysedImage, *, given: bool) -> Detection:
        """By the first figure network, as models of format 1 do."""
        match, box, silhouette = candidate.match, candidate.box, self.views[candidate.peak.view].silhouette
        if match is None or not (given or candidate.score >= self.shortlist.worthwhile):
            return super().outline(candidate, image, given=given)
        crop = image.around(box, FIRST_FEATURES)
        if given:
            return replace(candidate, outline=silhouette.outline(match, crop, box))
        outline = silhouette.outline(match, crop, box.grown(SHORTFALL * object_size(box)))
        around = Box.around(np.concatenate([box.corners, *outline.polygons])).clipped(*image.size)
        return replace(candidate, box=around, outline=outline)

    def _judged(
        self, match: Match, peak: Peak, contours: Contours, *, looks: bool | None
    ) -> tuple[Detection, np.ndarray | None]:
        """`looks` says whether it gets a close-up. With None, it does if that could save it."""
        view, rules, close_up = self.views[peak.view], self.shortlist, None
        terms = shape_terms(match) | {
            "whole chains": whole_chains(match, contours),
            "window": peak.value,
            "close-up": rules.hopeless,
        }
        if looks is None:
            looks = self.scorer(terms | {"close-up": peak.value + rules.surprise}) > rules.worthwhile
        if looks:
            close_up = describe_close_up(contours, self.close_ups[peak.view].grid, view.template.placement_of(match))
            terms["close-up"] = self.close_ups[peak.view].score(close_up)
        return Detection(self.label, view.template.box_around(match), self.scorer(terms), peak, terms, match), close_up

    def _by_window(self, peak: Peak) -> Detection:
        terms = {"window": peak.value}
        return Detection(self.label, peak.box, WINDOW_ALONE(terms), peak, terms)
