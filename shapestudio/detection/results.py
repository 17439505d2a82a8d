"""What a search leaves behind: enough to report it, and to draw every stage of it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from shapestudio.annotations import Annotation
from shapestudio.detection.maps import Peak, ScoreMap
from shapestudio.features.contours import Contours
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.silhouettes import silhouette
from shapestudio.lazy import lazy
from shapestudio.matching.rpm import Match


@dataclass(frozen=True, eq=False)
class Outline:
    strokes: tuple[np.ndarray, ...] = ()
    polygons: tuple[np.ndarray, ...] = ()

    @classmethod
    def through(cls, match: Match) -> "Outline":
        """The matched shape's strokes, and their silhouette."""
        strokes = match.shape.strokes(match.points)
        return cls(tuple(strokes), tuple(silhouette(strokes, match.shape.closing_lines)))


@dataclass(frozen=True, eq=False)
class Detection:
    """A scored candidate. Those that survive suppression and the threshold are the detections."""

    box: Box
    score: float
    peak: Peak
    """The proposal that it started from."""
    terms: Mapping[str, float] = field(default_factory=dict)
    """What the score was made from, unweighted. The model's `scorer` weighs them."""
    match: Match | None = None
    outline: Outline = Outline()

    @property
    def strokes(self) -> tuple[np.ndarray, ...]:
        return self.outline.strokes

    @property
    def polygons(self) -> tuple[np.ndarray, ...]:
        return self.outline.polygons

    @lazy
    def details(self) -> dict[str, float | int | bool]:
        """The view, the mirroring, and the angle in degrees clockwise."""
        if self.match is None:
            return {}
        placement = self.match.placement
        (a, b), (c, d) = self.match.affine
        turned = placement.angle + math.atan2(b - c, a + d) * (-1 if placement.mirrored else 1)
        return {
            "view": self.peak.view,
            "mirrored": placement.mirrored,
            "angle": round(math.remainder(math.degrees(turned), 360), 1),
        }

    def annotation(self, label: str) -> Annotation:
        # A freshly compiled kernel and its cached copy may differ in the last bits, which must not reach a file.
        return Annotation(label, self.box, self.polygons, self.strokes, float(f"{self.score:.8g}"), self.details)


@dataclass(frozen=True, eq=False)
class Search:
    """One frame of an image, searched."""

    contours: Contours
    maps: list[ScoreMap]
    """Votes or window scores, by size."""
    candidates: list[Detection]
    """Before suppression, and without outlines."""


@dataclass(frozen=True, eq=False)
class Inspection:
    searches: list[Search]
    """The whole image first, then the tiles that hold a detection."""
    detections: list[Detection]
    """The best first."""
