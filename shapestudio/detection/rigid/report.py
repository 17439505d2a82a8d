"""What an annotation says of a rigid part. It lies in `Annotation.extra`, and so travels through files and projects."""

from enum import IntEnum
from typing import Any

import msgspec
import numpy as np

from shapestudio.annotations import Annotation
from shapestudio.detection.rigid.tolerance import unit_name

INSPECTION = "inspection"
_SAME_PLACE = 0.01
"""Pixels, for the rounding of files."""


class State(IntEnum):
    """Of a point of the drawing."""

    MEASURED = 0
    MISSING = 1
    HIDDEN = 2


class Findings(msgspec.Struct, frozen=True):
    centre: tuple[float, float]
    """Where the centre of the drawing's outline lies."""
    angle: float
    """Degrees clockwise."""
    mirrored: bool
    pixels_per_unit: float
    metres_per_unit: float
    """0 if the drawing has no unit."""
    worst: tuple[float, float]
    fault: str
    """What is the matter at the worst place."""
    tolerance: float | None
    """The model's, in pixels."""
    profile: list[list[tuple[float, float, float, State]]]
    """Along each stroke of the drawing: x, y, the signed distance in pixels, and the state."""
    extra_edges: list[list[tuple[float, float, float]]]
    """The points of each: x, y, and the distance from the outline."""

    def written(self, pixels: float) -> str:
        """A length, in the drawing's unit if it has one."""
        if not self.metres_per_unit:
            return f"{pixels:.3g} px"
        return f"{pixels / self.pixels_per_unit:.3g} {unit_name(self.metres_per_unit)}"


class PartReport(msgspec.Struct, frozen=True, omit_defaults=True):
    """All lengths and places are in pixels."""

    transform: tuple[tuple[float, float, float], tuple[float, float, float]]
    deviation: float
    visible: float
    symmetry: str
    inspection: Findings
    passed: bool | None = None

    @classmethod
    def of(cls, annotation: Annotation) -> "PartReport | None":
        """None if it is no rigid part, or if it was moved since it was measured."""
        if INSPECTION not in annotation.extra or annotation.pose is None:
            return None
        try:
            report = msgspec.convert(dict(annotation.extra), cls)
        except msgspec.ValidationError:  # Another program may have put anything under the same name.
            return None
        is_in_place = np.allclose(annotation.pose[:, 2], report.inspection.centre, rtol=0, atol=_SAME_PLACE)
        return report if is_in_place and report.inspection.pixels_per_unit > 0 else None

    def as_extra(self) -> dict[str, Any]:
        return msgspec.json.decode(msgspec.json.encode(self))
