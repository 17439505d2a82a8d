"""The turns and mirrorings that lay an outline on itself, wholly or nearly."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shapestudio.detection.rigid.outline import (
    DepthMap,
    Pose,
    Samples,
    dot,
    motions,
    sample,
    segment_tree,
)
from shapestudio.errors import require
from shapestudio.geometry.complex_points import as_complex, as_points

ROUND = 0
"""The order of an outline that every turn leaves as it is."""
MOST_ORDER = 360
_NEARLY = 0.6
"""A turn that keeps this share of the outline in place can be mistaken for the right one."""
_TRIED_TURNS = 360


@dataclass(frozen=True)
class Symmetry:
    order: int
    """How many equal poses a full turn has, or `ROUND`."""
    mirror: bool
    """Turned over, it looks the same."""

    def __post_init__(self) -> None:
        require(0 <= self.order <= MOST_ORDER, "the symmetry")

    def __str__(self) -> str:
        turning = {ROUND: ["round"], 1: []}.get(self.order, [f"{self.order}-fold"])
        return ", ".join(turning + ["mirror"] * (self.mirror and self.order != ROUND)) or "none"

    def least_turned(self, pose: Pose) -> Pose:
        """Of the poses that look the same, the one whose angle is nearest to 0."""
        angle = float(np.angle(pose.turn))
        step = 2 * np.pi / self.order if self.order else 0.0
        return pose.turned(-step * round(angle / step) if step else -angle)


@dataclass(frozen=True, eq=False)
class Lookalikes:
    """Turns about a pivot that keep most of an outline in place, as with a disc that has one keyway."""

    pivot: complex
    angles: np.ndarray
    telling: Samples
    """The points that these turns move off the outline."""


def find_symmetry(strokes: Sequence[np.ndarray], tolerance: float) -> Symmetry:
    """`tolerance` is how far the outline may lie from its turned self, in model units."""
    import shapely

    lines = segment_tree(strokes)
    samples = sample(strokes, 0.004)
    points = np.concatenate([samples.points, *(as_complex(one[:: len(one) // 200 + 1]) for one in strokes)])

    def keeps(*turns: complex, mirrored: bool = False) -> bool:
        """A few points first, which refute nearly every turn."""
        own = np.conj(points) if mirrored else points
        tries = (some * turn for some in (own[:: len(own) // 16 + 1], own) for turn in turns)
        return all(
            len(set(lines.query(shapely.points(as_points(one)), "dwithin", tolerance)[0])) == len(one) for one in tries
        )

    # No polygon is kept by both of these turns.
    if keeps(np.exp(1j), np.exp(0.37j)):
        return Symmetry(ROUND, True)
    # A very small turn keeps any outline within the tolerance, so a large multiple of it is tried first.
    turns = {n: np.exp(2j * np.pi / n * np.array([n // 2, max(n // 3, 1), 1])) for n in range(MOST_ORDER, 1, -1)}
    order = next((n for n, own in turns.items() if keeps(*own)), 1)
    # A mirror's axis shows in the phase of any moment that does not vanish.
    unit, radii = np.exp(1j * np.angle(samples.points)), np.abs(samples.points)
    moments = {n: (samples.lengths * radii**2 * unit**n).sum() for n in range(order, 7 * order, order)}
    n = max(moments, key=lambda n: abs(moments[n]))
    axes = (np.angle(moments[n]) + np.pi * np.arange(n // order)) / n
    return Symmetry(order, any(keeps(np.exp(2j * axis), mirrored=True) for axis in axes))


def find_lookalikes(strokes: Sequence[np.ndarray], depths: DepthMap, symmetry: Symmetry) -> Lookalikes | None:
    if symmetry.order == ROUND:
        return None
    samples = sample(strokes, 0.003)
    samples = samples[:: len(samples) // 1000 + 1]
    angles = np.arange(1, _TRIED_TURNS // symmetry.order) * 2 * np.pi / _TRIED_TURNS
    outer = samples[samples.strokes == np.bincount(samples.strokes).argmax()]
    best: tuple[float, Lookalikes | None] = 0.0, None
    for pivot in (complex(outer.points.mean()), _hub(samples)):
        kept = np.abs(depths.at(pivot + (samples.points - pivot) * np.exp(1j * angles)[:, None])) < 0.007
        shares = kept.mean(axis=1)
        # The smallest turns keep any outline in place.
        alike = (shares >= _NEARLY) & (np.minimum(angles, 2 * np.pi / symmetry.order - angles) > 0.06)
        if alike.any() and shares[alike].sum() > best[0]:
            moved = 1 - kept[alike].mean(axis=0)
            telling = np.flatnonzero(moved > moved.max() / 3)
            chosen = samples[telling[:: len(telling) // 48 + 1]]
            best = shares[alike].sum(), Lookalikes(pivot, angles[shares >= _NEARLY], chosen)
    return best[1]


def _hub(samples: Samples) -> complex:
    """The point that most normals pass through: the centre of the outline's round stretches."""
    rows, pivot = motions(samples.points, samples.normals * 1j), 0j
    for scale in (0.2, 0.1, 0.05, 0.02, 0.01, 0.005):
        weights = 1 / (1 + (dot(samples.points - pivot, samples.normals * 1j) / scale) ** 2)
        pivot = complex(*np.linalg.lstsq(rows[:, :2] * weights[:, None], rows[:, 2] * weights)[0])
    return pivot
