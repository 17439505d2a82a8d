"""How near an outline lies to the true one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from shapestudio.annotations import Annotation
from shapestudio.geometry.strokes import length, resample

TOLERANCE = 0.04
"""Of the diagonal of the true outline's extent."""
TIGHT_TOLERANCE = 0.01
"""Of the same diagonal: two or three pixels on a usual object."""
MOST_POINTS = 20_000
"""A longer curve is sampled more thinly than at every pixel."""


@dataclass(frozen=True)
class OutlineAccuracy:
    """Means over objects."""

    coverage: float
    """The share of the true outline that lies near ours."""
    precision: float
    """The share of ours that lies near the true one."""
    tight: float
    """Their F-measure at a quarter of the tolerance."""
    objects: int


def outline_of(annotation: Annotation) -> Sequence[np.ndarray]:
    """Its strokes, or else the rims of its polygons."""
    return annotation.strokes or [np.vstack([ring, ring[:1]]) for ring in annotation.polygons]


def outline_accuracy(pairs: Iterable[tuple[Sequence[np.ndarray], Annotation]]) -> OutlineAccuracy | None:
    """For pairs of our strokes and a true object. Objects without an outline do not count; None if that is all."""
    rows = [_compare(ours, theirs) for ours, true in pairs if (theirs := outline_of(true))]
    if not rows:
        return None
    coverage, precision, tight = np.mean(rows, axis=0).tolist()
    return OutlineAccuracy(coverage, precision, tight, len(rows))


def _compare(our_strokes: Sequence[np.ndarray], true_strokes: Sequence[np.ndarray]) -> tuple[float, float, float]:
    from scipy.spatial import KDTree  # It would hold up the window's pages that only name these figures.

    if not our_strokes:
        return 0.0, 0.0, 0.0
    ours, theirs = _points(our_strokes), _points(true_strokes)
    diagonal = np.linalg.norm(np.ptp(theirs, axis=0))
    gaps = KDTree(ours).query(theirs)[0], KDTree(theirs).query(ours)[0]
    coverage, precision = (float(np.mean(gap < TOLERANCE * diagonal)) for gap in gaps)
    covered, precise = (float(np.mean(gap < TIGHT_TOLERANCE * diagonal)) for gap in gaps)
    return coverage, precision, 2 * covered * precise / max(covered + precise, 1e-9)


def _points(strokes: Sequence[np.ndarray]) -> np.ndarray:
    spacing = max(1.0, sum(map(length, strokes)) / MOST_POINTS)
    return np.vstack([resample(stroke, spacing) for stroke in strokes])
