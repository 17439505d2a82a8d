"""What a search leaves behind: enough to report it, and to draw every stage of it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from shapestudio.annotations import Annotation
from shapestudio.detection.maps import Peak, ScoreMap
from shapestudio.features.contours import Contours
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.outline import Outline
from shapestudio.geometry.silhouettes import silhouette
from shapestudio.lazy import lazy
from shapestudio.matching.rpm import Match


def outline_through(match: Match) -> Outline:
    """The matched shape's strokes, and their silhouette."""
    strokes = match.shape.strokes(match.points)
    return Outline(tuple(strokes), tuple(silhouette(strokes, match.shape.closing_lines, match.shape.holes)))


@dataclass(frozen=True, eq=False)
class Detection:
    """A scored candidate. Those that survive suppression and the threshold are the detections."""

    label: str
    box: Box
    score: float
    peak: Peak
    """The proposal that it started from."""
    terms: Mapping[str, float] = field(default_factory=dict)
    """What the score was made from, unweighted. The model's `scorer` weighs them."""
    match: Match | None = None
    outline: Outline = Outline()
    answer: tuple[np.ndarray, Box] | None = None
    """A figure finder's first answer, from 0 to 255, and the part of the image that it covers. It is only drawn."""
    contours: Contours | None = None
    """The close-up that it was matched to, if that was not its search's frame. Only inspections keep it."""

    @property
    def strokes(self) -> tuple[np.ndarray, ...]:
        return self.outline.strokes

    @property
    def polygons(self) -> tuple[np.ndarray, ...]:
        return self.outline.polygons

    @property
    def model_points(self) -> np.ndarray | None:
        """(k, 2): where the points of the view's shape were matched, in pixels."""
        return None if self.match is None else self.match.points

    @property
    def pose(self) -> np.ndarray:
        """(2, 3): the affine map from the model's plane to pixels; without a match, that of the proposal."""
        return (self.match or self.peak.placement).pose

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

    def annotation(self, label: str | None = None) -> Annotation:
        """`label` replaces the model's own."""
        # A freshly compiled kernel and its cached copy may differ in the last bits, which must not reach a file.
        score, points = float(f"{self.score:.8g}"), self.model_points
        return Annotation(
            label or self.label,
            self.box,
            self.polygons,
            self.strokes,
            score,
            self.details,
            model_points=None if points is None else points.round(4),
            pose=self.pose.round(4),
        )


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
    """What one model found in an image."""

    searches: list[Search]
    """The whole image first, then the tiles that hold a detection."""
    detections: list[Detection]
    """The best first."""
