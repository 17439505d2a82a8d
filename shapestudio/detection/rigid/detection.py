"""A measured part as a detection, with the report that its annotation carries."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from shapestudio.annotations import Annotation
from shapestudio.detection.maps import Peak
from shapestudio.detection.results import Detection
from shapestudio.detection.rigid.measuring import Measured
from shapestudio.detection.rigid.outline import Pose
from shapestudio.detection.rigid.report import Findings, PartReport, State
from shapestudio.detection.rigid.tolerance import Tolerance
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.complex_points import as_points
from shapestudio.geometry.masks import nest_rings
from shapestudio.geometry.outline import Outline
from shapestudio.geometry.placement import Placement
from shapestudio.geometry.strokes import runs, simplify

_STRAIGHT = 0.15
"""Pixels. An outline leaves out what departs from a straight line by less, which is noise."""
_PROFILE_STRIDE = 3
"""Where nothing changes, a report has every so-manyth sample."""


@dataclass(frozen=True, eq=False)
class PartDetection(Detection):
    measured: Measured = field(kw_only=True)
    tolerance: Tolerance | None = field(kw_only=True)

    @classmethod
    def of(
        cls,
        label: str,
        score: float,
        terms: dict[str, float],
        measured: Measured,
        tolerance: Tolerance | None,
        size: tuple[int, int],
    ) -> "PartDetection":
        """`size` is the image's."""
        voted, box = measured.fit.steps[0].pose, Box.around(as_points(measured.fit.points))
        start = Placement(voted.centre.real, voted.centre.imag, voted.size, float(np.angle(voted.turn)), voted.mirrored)
        peak, outline = Peak(start, score, box), _outline(measured)
        own = Box.around(np.vstack(outline.strokes or [box.corners])).clipped(*size)
        return cls(label, own, score, peak, terms, outline=outline, measured=measured, tolerance=tolerance)

    @property
    def _pose(self) -> Pose:
        return self.measured.fit.part.symmetry.least_turned(self.measured.fit.pose)

    @property
    def pose(self) -> np.ndarray:
        return self._pose.matrix

    @property
    def model_points(self) -> np.ndarray:
        return as_points(self._pose.points(self.measured.fit.part.rough(128).points[::4]))

    @property
    def details(self) -> dict[str, float | int | bool]:
        return {"mirrored": self._pose.mirrored, "angle": round(math.degrees(np.angle(self._pose.turn)), 4) + 0.0}

    def annotation(self, label: str | None = None) -> Annotation:
        return replace(super().annotation(label), extra=self.report().as_extra())

    def report(self) -> PartReport:
        measured, part, pose = self.measured, self.measured.fit.part, self._pose
        (deviation, worst, fault), scale = measured.worst, pose.size / part.size
        limit = None if self.tolerance is None else round(self.tolerance.in_pixels(scale, part.metres), 4)
        extras = [np.column_stack([as_points(one.points), one.depths]).round(2).tolist() for one in measured.extras]
        findings = Findings(
            (round(pose.centre.real, 4), round(pose.centre.imag, 4)),
            self.details["angle"],
            pose.mirrored,
            float(f"{scale:.8g}"),
            part.metres,
            (round(worst.real, 2), round(worst.imag, 2)),
            fault,
            limit,
            _profile(measured),
            extras,
        )
        # A drawing's origin may lie far from the part, so the matrix needs many digits.
        (a, b, c), (d, e, f) = ([float(f"{one:.12g}") + 0.0 for one in row] for row in part.transform(pose))
        deviation = round(deviation, 3)
        passed = None if limit is None else deviation <= limit
        visible = round(measured.visible, 3)
        return PartReport(((a, b, c), (d, e, f)), deviation, visible, str(part.symmetry), findings, passed)


def _outline(measured: Measured) -> Outline:
    """The part as it is: where its edges were found, as drawn where it is hidden, and without what is missing."""
    fit, departures = measured.fit, measured.departures
    moves = np.where(departures.states == State.MEASURED, departures.distances, 0)
    points, strokes, rings = as_points(fit.points + moves * fit.normals), [], []
    for closed, own in zip(fit.part.closed, fit.expected.samples.by_stroke(), strict=True):
        there, path = departures.states[own] != State.MISSING, np.r_[own, own[: int(closed)]]
        strokes += [simplify(one, _STRAIGHT) for one in runs(points[path], there[path - own[0]], shortest=3)]
        if closed and there.mean() > 0.25 and there.sum() > 3:
            rings.append(simplify(points[own[there]], _STRAIGHT))
    return Outline(tuple(strokes), nest_rings([one for one in rings if len(one) > 2]))


def _profile(measured: Measured) -> list[list[tuple[float, float, float, State]]]:
    fit, states, distances = measured.fit, measured.departures.states, np.nan_to_num(measured.departures.distances)
    changes = (np.abs(np.diff(distances)) > 0.2) | (np.diff(states) != 0)
    kept = np.r_[changes, True] | np.r_[True, changes] | ~fit.expected.resolved
    kept[::_PROFILE_STRIDE] = kept[np.abs(distances).argmax()] = True
    rows, profile = np.column_stack([as_points(fit.points), distances]).round(2) + 0.0, []
    for closed, own in zip(fit.part.closed, fit.expected.samples.by_stroke(), strict=True):
        chosen = np.r_[own[0], own[1:-1][kept[own[1:-1]]], own[-1], own[: int(closed)]]
        profile.append(list(zip(*rows[chosen].T.tolist(), states[chosen].tolist(), strict=True)))
    return profile
