"""A rigid part as it was drawn, and what the search works out from that."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from shapestudio.detection.rigid.edges import LEVEL_BLUR
from shapestudio.detection.rigid.optics import blurred
from shapestudio.detection.rigid.outline import (
    DepthMap,
    Pose,
    Samples,
    oriented,
    sample,
    segment_tree,
)
from shapestudio.detection.rigid.symmetry import Lookalikes, Symmetry, find_lookalikes, find_symmetry
from shapestudio.detection.rigid.voting import VoteTable, vote_table
from shapestudio.errors import InputError, require
from shapestudio.geometry.complex_points import as_complex, as_points
from shapestudio.geometry.strokes import is_closed, length, simplify
from shapestudio.lazy import lazy

if TYPE_CHECKING:
    import shapely

MOST_LENGTH = 100
"""Of all strokes together, in multiples of the part's size."""
MOST_STROKES = 2000
WORKING_SIZES = (48, 68, 96, 136, 192)
"""Pixels. The search halves the image until a part is between one of these and twice that."""
_RESOLVED = 0.65
"""The share of the outline that must show at the working size."""
_USUAL_BLUR = 1.3
"""Pixels: a sharp picture's, with the calipers' smoothing."""
_ROUGH_POINTS = 160
_END = 3.0
"""The emphasis of a point that is one of the `ends`."""
_STRAIGHT, _DOT = 1e-5, 1e-3
"""Model units. A point nearer to a straight line adds nothing, and a shorter stroke is a slip."""
_EXACT = 7e-4
"""Model units. Curves that were drawn as short lines depart from their turned selves by less."""


@dataclass(frozen=True, eq=False)
class Part:
    strokes: tuple[np.ndarray, ...]
    """(n, 2) in model units, with y pointing down and the material on their right."""
    centre: tuple[float, float]
    """In the drawing's coordinates."""
    size: float
    """One model unit in the drawing's units."""
    y_up: bool
    """As in CAD."""
    metres: float
    """The length of the drawing's unit; 0 if it is not known."""
    is_example: bool
    """It was taken from a photograph, whose pixels are its units."""
    slack: float
    """How inexact the drawing itself is, in model units."""
    plain: bool
    """Its face has no edges but those that are drawn, so that any other is a fault."""
    symmetry: Symmetry

    def __post_init__(self) -> None:
        shaped = all(one.ndim == 2 and one.shape[1] == 2 and length(one) > 0 for one in self.strokes)
        require(0 < len(self.strokes) <= MOST_STROKES and shaped, "the part's outline")
        require(0.4 < max(np.hypot(*one.T).max() for one in self.strokes) < 0.51, "the part's outline")
        require(0 < sum(map(length, self.strokes)) <= MOST_LENGTH, "the part's outline")
        require(0 < self.size < math.inf and 0 <= self.slack < 0.1 and 0 <= self.metres < math.inf, "the part's size")

    @classmethod
    def drawn(
        cls,
        strokes: Sequence[np.ndarray],
        *,
        y_up: bool = False,
        metres: float = 0.0,
        error: float = 0.0,
        is_example: bool = False,
    ) -> "Part":
        """Strokes are (n, 2) in the drawing's coordinates, and `error` is how far they may be off."""
        strokes = [np.asarray(one, float) for one in strokes]
        if not all(one.shape[1:] == (2,) and np.isfinite(one).all() for one in strokes):
            raise InputError("each stroke must be rows of x and y")
        strokes = [one for one in strokes if len(one) > 1 and length(one) > 0]
        if not strokes:
            raise InputError("has no lines")
        steps = np.concatenate([np.hypot(*np.diff(one, axis=0).T) for one in strokes])
        centre = steps @ np.concatenate([one[1:] + one[:-1] for one in strokes]) / (2 * steps.sum())
        size = 2 * max(float(np.hypot(*(one - centre).T).max()) for one in strokes)
        if len(strokes) > MOST_STROKES or steps.sum() > MOST_LENGTH * size:
            raise InputError(
                f"has more than the limit of {MOST_STROKES:,} lines, or lines {MOST_LENGTH} times as long as it is wide"
            )
        if np.linalg.svd(np.concatenate(strokes) - centre, compute_uv=False)[1] < 1e-3 * size:
            raise InputError("is one straight line, which has no pose")
        own = [simplify((one - centre) / size * (1, -1 if y_up else 1), _STRAIGHT) for one in strokes]
        own = oriented([_closed_as(one, drawn) for one, drawn in zip(own, strokes, strict=True) if length(one) > _DOT])
        slack = min(error / size, 0.02)
        symmetry = find_symmetry(own, _EXACT + 0.7 * slack)
        return cls(
            tuple(own), (float(centre[0]), float(centre[1])), size, y_up, metres, is_example, slack, True, symmetry
        )

    def leeway(self, size: float) -> tuple[float, float]:
        """Pixels within which an edge is exactly in its place, and near it, when the part is so many across."""
        own = self.slack * (min(size, self.size) if self.is_example else size)
        return max(0.3, 0.0015 * size + own / 2), max(1.0, 0.008 * size + own)

    def transform(self, pose: Pose) -> np.ndarray:
        """(2, 3): from the drawing's own coordinates to pixels."""
        linear = pose.matrix[:, :2] * (1, -1 if self.y_up else 1) / self.size
        return np.column_stack([linear, pose.matrix[:, 2] - linear @ self.centre])

    @lazy
    def closed(self) -> np.ndarray:
        """For each stroke."""
        return np.array([is_closed(one) for one in self.strokes])

    @lazy
    def area(self) -> float:
        """Of the material, in model units."""
        rings = (as_complex(one) for one in self.strokes if is_closed(one))
        return float(sum((np.conj(ring[:-1]) * ring[1:]).imag.sum() for ring in rings)) / 2

    @lazy
    def depths(self) -> DepthMap:
        return DepthMap.of(self.strokes)

    @lazy
    def lookalikes(self) -> Lookalikes | None:
        return find_lookalikes(self.strokes, self.depths, self.symmetry)

    @lazy
    def _segments(self) -> "shapely.STRtree":
        return segment_tree(self.strokes)

    def distances(self, points: np.ndarray) -> np.ndarray:
        """From the outline, in model units."""
        import shapely

        return self._segments.query_nearest(shapely.points(as_points(points)), return_distance=True, all_matches=False)[
            1
        ]

    @lazy
    def working_size(self) -> int:
        """Thin or finely toothed parts need more pixels than plain ones."""

        def shows_at(size: int) -> bool:
            seen = _expected(self, size, LEVEL_BLUR)
            return bool(
                (seen.resolved & (seen.strengths > 0.5) & (np.abs(seen.offsets) < 0.4 / size)).mean() > _RESOLVED
            )

        return next(filter(shows_at, WORKING_SIZES), WORKING_SIZES[-1])

    def expected(self, size: float, blur: float) -> "Expected":
        """Its edges in a picture where it is about so many pixels across, and about so blurred."""
        rounded = 2 ** (round(8 * math.log2(size)) / 8)
        return _expected(self, rounded, round(blur * rounded / size, 1))

    def roughly(self, size: float) -> "Expected":
        """As `expected`, for a sharp picture and for fewer sizes."""
        return _expected(self, 2 ** (round(2 * math.log2(min(size, 512))) / 2), _USUAL_BLUR)

    def rough(self, size: float) -> Samples:
        return self.roughly(size).rough

    def coarse(self, smallest: int, mirrored: bool) -> "Coarse":
        """For searching between this size and twice that."""
        return _coarse(self, smallest, mirrored)


@dataclass(frozen=True, eq=False)
class Expected:
    samples: Samples
    """A pixel apart, or more under a wide blur."""
    offsets: np.ndarray
    """Where the blur puts the edge, along the normal, in model units."""
    strengths: np.ndarray
    resolved: np.ndarray
    """False in sharp corners and in details that the blur hides."""
    seen: Samples
    """The outline as the blur leaves it."""
    rough: Samples
    """Few points of `seen`, of equal weight."""
    ends: np.ndarray
    """Those of `rough` that hold the pose nearly alone in some direction, as the ends of a rod do."""


@dataclass(frozen=True, eq=False)
class Coarse:
    table: VoteTable
    outline: Samples
    """Points of equal weight, to align."""
    stretches: np.ndarray
    """How much further than the others each looks for its edge. Votes hardly notice where a rod ends."""


def _closed_as(stroke: np.ndarray, drawn: np.ndarray) -> np.ndarray:
    """A stroke that ends where it began, but for rounding, is closed."""
    is_ring = len(stroke) > 3 and np.abs(drawn[0] - drawn[-1]).max() <= 1e-6 * np.ptp(drawn, axis=0).max()
    return np.vstack([stroke[:-1], stroke[:1]]) if is_ring else stroke


@lru_cache(64)
def _expected(part: Part, size: float, blur: float) -> Expected:
    samples = sample(part.strokes, max(1.0, 0.6 * blur) / size)
    seen = blurred(samples, blur / size)
    shown = seen.strengths >= 0.35 * min(np.median(seen.strengths), 1)
    resolved = shown & (np.abs(np.angle(seen.normals / samples.normals)) < 0.25)
    outline = replace(samples, points=samples.points + seen.offsets * samples.normals, normals=seen.normals)[shown]
    few = outline.spread(_ROUGH_POINTS)
    is_end = outline.emphases[few] > _END
    return Expected(samples, seen.offsets, seen.strengths, resolved, outline, outline[few], np.flatnonzero(is_end))


@lru_cache(64)
def _coarse(part: Part, smallest: int, mirrored: bool) -> Coarse:
    outline = _expected(part, 1.4 * smallest, LEVEL_BLUR).seen
    outline = outline.mirrored if mirrored else outline
    # Of anchors that the symmetry makes equal, one is enough.
    sector = 2 * np.pi / (part.symmetry.order or 60)
    own = outline[np.angle(outline.points) % (2 * np.pi) <= sector + 0.05]
    own = own if len(own) else outline
    count = int(np.clip(own.lengths.sum() / 0.035, 8, 250))
    anchors = own[np.unique(np.linspace(0, len(own) - 1, count).astype(int))]
    aligned = outline.spread(int(np.clip(outline.lengths.sum() / 0.045, 64, 200)))
    return Coarse(vote_table(outline, anchors), outline[aligned], np.clip(outline.emphases[aligned] / 1.5, 1, 2.5))
