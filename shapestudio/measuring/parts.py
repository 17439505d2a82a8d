"""The columns of rigid parts: their pose, their deviation, and whether they pass."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from shapestudio.detection.rigid.report import PartReport
from shapestudio.detection.rigid.tolerance import Tolerance, unit_name
from shapestudio.measuring.table import DEGREES, PIXELS, Column

PASS, FAIL = "pass", "fail"
RESULT = "result"


def limit_of(report: PartReport, tolerance: Tolerance | None) -> float | None:
    """In pixels. Without a tolerance it is the model's own, if that has one."""
    findings = report.inspection
    return tolerance.in_pixels(findings.pixels_per_unit, findings.metres_per_unit) if tolerance else findings.tolerance


def result_of(report: PartReport, tolerance: Tolerance | None) -> str | None:
    limit = limit_of(report, tolerance)
    return None if limit is None else PASS if report.deviation <= limit else FAIL


def part_columns(reports: Sequence[PartReport | None], tolerance: Tolerance | None) -> Iterator[Column]:
    """There is a report, or None, for each object. Without any part there are no columns."""
    parts = [one for one in reports if one]
    if not parts:
        return

    def column(name: str, read: Callable[[PartReport], Any], unit: str = "", *, is_detail: bool = False) -> Column:
        return Column(name, Column.of(name, [read(one) if one else None for one in reports]).values, unit, is_detail)

    # Drawings in different units of length share the column of the first.
    metres = next((own for one in parts if (own := one.inspection.metres_per_unit)), 0.0)
    metres = 1e-3 if metres and unit_name(metres) == unit_name(0) else metres
    unit = unit_name(metres)

    def per_pixel(one: PartReport) -> float:
        return (one.inspection.metres_per_unit / metres or math.nan if metres else 1) / one.inspection.pixels_per_unit

    if any(limit_of(one, tolerance) is not None for one in parts):
        yield column(RESULT, lambda one: result_of(one, tolerance))
        yield column("tolerance", lambda one: limit_of(one, tolerance), PIXELS, is_detail=True)
    yield column("deviation", lambda one: one.deviation, PIXELS)
    yield column("deviation", lambda one: one.deviation * per_pixel(one), unit, is_detail=not metres)
    yield column("worst", lambda one: None if result_of(one, tolerance) == PASS else one.inspection.fault)
    yield column("visible", lambda one: one.visible)
    for place, axis in enumerate("xy"):
        yield column(f"part_{axis}", lambda one, place=place: one.inspection.centre[place], PIXELS)  # type: ignore[misc]
    yield column("part_angle", lambda one: one.inspection.angle, DEGREES)
    yield column("part_scale", per_pixel, f"{unit}_per_px", is_detail=True)
    is_plain = not any(one.inspection.mirrored for one in parts)
    yield column("turned_over", lambda one: one.inspection.mirrored, is_detail=is_plain)
    yield column("symmetry", lambda one: one.symmetry, is_detail=True)
    yield column("extra_edges", lambda one: len(one.inspection.extra_edges), is_detail=True)
    rows = np.array([(*one.inspection.worst, *np.ravel(one.transform)) if one else [np.nan] * 8 for one in reports])
    for name, values in zip(("worst_x", "worst_y"), rows.T, strict=False):
        yield Column(name, values, PIXELS, is_detail=True)
    for name, values in zip(("11", "12", "13", "21", "22", "23"), rows.T[2:], strict=True):
        yield Column(f"transform_{name}", values, is_detail=True)
