"""The default model: windows propose, the shape is matched to the promising few, and a verifier scores the match."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from shapestudio.detection.combined.outline_matching import match_to_outline
from shapestudio.detection.combined.scanning import describe
from shapestudio.detection.combined.view import View, describe_close_up, view_stances
from shapestudio.detection.evidence import whole_chains
from shapestudio.detection.maps import MOST_PEAKS, Peak, ScoreMap, find_peaks
from shapestudio.detection.model import ClassModel
from shapestudio.detection.results import Detection, Search
from shapestudio.detection.scoring import Scorer, shape_terms
from shapestudio.detection.template import IN_A_BOX, Template
from shapestudio.errors import require
from shapestudio.features.analysed import AnalysedImage
from shapestudio.features.cells import ORIENTATIONS, Cells
from shapestudio.features.contours import Contours
from shapestudio.features.frames import object_size
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.outline import Outline
from shapestudio.geometry.placement import Placement, Stance
from shapestudio.matching.rpm import Match
from shapestudio.networks.features import FIRST_FEATURES
from shapestudio.networks.figure_finder import FigureFinder
from shapestudio.networks.first_figure import FIRST_FIGURE
from shapestudio.networks.small_figure import SmallFigureFinder
from shapestudio.outlining.grid import ImageGrid
from shapestudio.outlining.request import Request
from shapestudio.outlining.style import OutlineStyle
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


@dataclass(frozen=True, eq=False)
class CombinedModel(ClassModel):
    kind: ClassVar[str] = "combined"
    views: tuple[View, ...]
    either_way: bool
    """The training boxes faced both ways."""
    rotation: float
    """They were turned by up to this many radians."""
    shortlist: Shortlist = Shortlist()
    style: OutlineStyle = OutlineStyle()
    crowd_style: OutlineStyle | None = None
    """The small finder's, if it does as well as the large one on the class's crowds. It then traces them."""

    def __post_init__(self) -> None:
        super().__post_init__()
        channels = {one.weights.shape[2] for view in self.views for one in (view.window, view.close_up)}
        require(channels == {ORIENTATIONS + self.networks.feature_network.channels}, "a filter's depth")
        require(0 < len(self.views) <= 16 and 0 <= self.rotation <= math.pi, "the list of views")

    @property
    def templates(self) -> tuple[Template, ...]:
        return tuple(view.template for view in self.views)

    def drawing(self) -> list[np.ndarray]:
        """The views side by side."""
        rights = np.cumsum([one.box.width + 0.2 for one in self.templates])
        places = rights - [one.box.width / 2 + 0.1 for one in self.templates] - rights[-1] / 2
        return [
            stroke + np.array([x, 0])
            for one, x in zip(self.templates, places, strict=True)
            for stroke in one.shape.strokes()
        ]

    def facts(self) -> dict[str, int]:
        return {
            "views": len(self.views),
            "either way": self.either_way,
            "rotation": round(math.degrees(self.rotation)),
            "points": sum(len(one.shape.points) for one in self.templates),
            "modes": sum(len(one.shape.variances) for one in self.templates),
        }

    def stances(self, view: View, settings: DetectSettings) -> list[Stance]:
        rotation = max(self.rotation, math.radians(settings.rotation))
        return view_stances(view.stretch, mirror=self.either_way or settings.mirror, rotation=rotation)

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

    @property
    def finder(self) -> FigureFinder | None:
        return None if self.networks.finder is FIRST_FIGURE else self.networks.finder

    def with_finder(self, finder: FigureFinder) -> "CombinedModel":
        if finder == self.finder:
            return self
        return replace(
            self,
            networks=replace(self.networks, figure=finder.name),
            style=self.style.for_any_finder(),
            crowd_style=None,
        )

    def guide(self, contours: Contours, box: Box, settings: DetectSettings) -> Detection:
        return self._fitted(contours, box, settings, close_up=self.finder is None)

    def request(self, candidate: Detection, *, given: bool) -> Request | None:
        if (
            self.finder is None
            or candidate.match is None
            or not (given or candidate.score >= self.shortlist.worthwhile)
        ):
            return None
        silhouette = self.silhouette_of(candidate)
        return Request(self.finder, candidate.box, guessed=not given, silhouette=silhouette, style=self.style)

    def request_for(self, box: Box) -> Request | None:
        if self.crowd_style is not None:
            return Request(SmallFigureFinder(), box, style=self.crowd_style)
        return None if self.finder is None else Request(self.finder, box, style=self.style)

    def match_outline(self, outline: Outline, box: Box, settings: DetectSettings) -> Detection | None:
        starts = [Peak(placement, 0.0, box, index) for index, placement in self._starts(box, settings)]
        found = match_to_outline(self.templates, starts, outline, settings.constraint)
        return found and Detection(self.label, box, 0.0, found[0], match=found[1])

    def _starts(self, box: Box, settings: DetectSettings) -> list[tuple[int, Placement]]:
        """Each view in each stance."""
        return [
            (index, view.template.placed_in(box, stance))
            for index, view in enumerate(self.views)
            for stance in self.stances(view, settings)
            if stance.stretch == 1
        ]

    def silhouette_of(self, candidate: Detection) -> Callable[[ImageGrid], np.ndarray] | None:
        match, silhouette = candidate.match, self.views[candidate.peak.view].silhouette
        return None if match is None else lambda grid: silhouette.laid_on(match, grid.frame, grid.shape)

    def _fitted(self, contours: Contours, box: Box, settings: DetectSettings, *, close_up: bool) -> Detection:
        """The window scores of all views and stances say which few starts are worth matching."""
        starts = []
        for index, placement in self._starts(box, settings):
            window = self.views[index].window
            starts.append(Peak(placement, window.score(describe(contours.cells, window.grid, placement)), box, index))
        best = sorted(starts, key=lambda peak: -peak.value)[: self.shortlist.starts_in_a_box]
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
            close_up = describe_close_up(contours, view.close_up.grid, view.template.placement_of(match))
            terms["close-up"] = view.close_up.score(close_up)
        return Detection(self.label, view.template.box_around(match), self.scorer(terms), peak, terms, match), close_up

    def _by_window(self, peak: Peak) -> Detection:
        terms = {"window": peak.value}
        return Detection(self.label, peak.box, WINDOW_ALONE(terms), peak, terms)
