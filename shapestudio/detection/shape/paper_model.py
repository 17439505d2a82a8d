"""The shape model as it was published: its score, and the box around its matched points."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from shapestudio.detection.maps import Peak
from shapestudio.detection.scoring import shape_terms
from shapestudio.detection.shape.model import ShapeModel
from shapestudio.features.contours import Contours
from shapestudio.geometry.boxes import Box
from shapestudio.matching.rpm import Match, Schedule

PAPER_WEIGHTS = {"matched points": 1.0, "distance": -1200.0, "affine distortion": -1.0, "bending": -0.4}
"""Each penalty in matched points. The paper's were chosen by hand too, and are not given."""


@dataclass(frozen=True, eq=False)
class PaperModel(ShapeModel):
    kind: ClassVar[str] = "paper"
    schedule: Schedule = field(default=Schedule(last=0.009, bending=3.0, affine=3.0), kw_only=True)
    """Any edgel within reach makes a point count as matched, so the spline is stiffer than ours, and ends colder."""

    def terms(self, match: Match, peak: Peak, contours: Contours) -> dict[str, float]:
        return published_terms(match)

    def box_of(self, match: Match) -> Box:
        return Box.around(match.points)


def published_terms(match: Match) -> dict[str, float]:
    """Section 5.4. The two sums over points are divided by their number, so that weights suit any shape."""
    starts, _, values = match.correspondences(-1)
    count, edgels = len(match.deformed), match.edgels[:, :2]
    best = np.zeros(count)
    np.maximum.at(best, np.repeat(np.arange(count), np.diff(starts)), values)
    matched = best * len(edgels) > 1
    squared_range = max(float(np.ptp(edgels, axis=0).max()), match.resolution) ** 2 if len(edgels) else 1.0
    misses = ((match.targets[-1, :, :2] - match.deformed) ** 2).sum(axis=1)
    return {
        "matched points": float(matched.mean()),
        "distance": float(misses @ matched) / count / squared_range,
        "affine distortion": shape_terms(match)["affine distortion"],
        "bending": match.bending() / squared_range,
    }
