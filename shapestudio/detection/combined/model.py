"""What all models of the default method have: a shape for each view, and a way to outline their objects."""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from shapestudio.detection.combined.outline_matching import match_to_outline
from shapestudio.detection.combined.scanning import describe
from shapestudio.detection.combined.view import View, view_stances
from shapestudio.detection.maps import Peak
from shapestudio.detection.model import ClassModel
from shapestudio.detection.results import Detection
from shapestudio.detection.template import Template
from shapestudio.errors import require
from shapestudio.features.cells import ORIENTATIONS
from shapestudio.features.contours import Contours
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.outline import Outline
from shapestudio.geometry.placement import Placement, Stance
from shapestudio.networks.figure_finder import FigureFinder
from shapestudio.networks.first_figure import FIRST_FIGURE
from shapestudio.networks.small_figure import SmallFigureFinder
from shapestudio.outlining.grid import ImageGrid
from shapestudio.outlining.request import Request
from shapestudio.outlining.style import OutlineStyle
from shapestudio.settings import DetectSettings

SLANT = math.radians(40)
"""Within this angle an object counts as upright."""


@dataclass(frozen=True, eq=False)
class CombinedModel(ClassModel):
    kind: ClassVar[str] = "combined"
    views: tuple[View, ...]
    either_way: bool
    """The training boxes faced both ways."""
    rotation: float
    """They were turned by up to this many radians."""
    style: OutlineStyle = OutlineStyle()
    crowd_style: OutlineStyle | None = None
    """The small finder's, if it does as well as the large one on the class's crowds. It then traces them."""

    def __post_init__(self) -> None:
        super().__post_init__()
        channels = {view.window.weights.shape[2] for view in self.views}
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

    @property
    @abstractmethod
    def outlined_from(self) -> float:
        """A detection that scores less keeps the matched shape as its outline."""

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

    def request(self, candidate: Detection, *, given: bool) -> Request | None:
        if self.finder is None or candidate.match is None or not (given or candidate.score >= self.outlined_from):
            return None
        silhouette = self.silhouette_of(candidate)
        turned = max(self.rotation, abs(candidate.match.placement.angle)) > SLANT
        return Request(
            self.finder, candidate.box, guessed=not given, turned=turned, silhouette=silhouette, style=self.style
        )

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

    def best_starts(self, contours: Contours, box: Box, settings: DetectSettings) -> list[Peak]:
        """All views and stances in a given box, in the order of their window scores."""
        starts = []
        for index, placement in self._starts(box, settings):
            window = self.views[index].window
            starts.append(Peak(placement, window.score(describe(contours.cells, window.grid, placement)), box, index))
        return sorted(starts, key=lambda peak: -peak.value)
