"""How far a part may depart from its drawing."""

import math
import re
from dataclasses import dataclass

from shapestudio.errors import InputError, require
from shapestudio.geometry.scale import METRES, unit_named

PIXELS, DRAWING_UNITS = "px", "units"
_WORDS = re.compile(r"±? ?(\d*\.?\d+(?:e[-+]?\d+)?) ?([^\W\d]*)")


@dataclass(frozen=True)
class Tolerance:
    amount: float
    unit: str
    """`PIXELS`, `DRAWING_UNITS`, or a unit of length."""

    def __post_init__(self) -> None:
        require(0 < self.amount < math.inf and self.unit in (PIXELS, DRAWING_UNITS, *METRES), "the tolerance")

    @classmethod
    def parse(cls, text: str | float) -> "Tolerance":
        """A bare number is in pixels."""
        found = _WORDS.fullmatch(str(text).strip().lower())
        if not found or not 0 < float(found[1]) < math.inf:
            raise InputError(f"{text!r} is not a tolerance; write one as “1.5 px”, “0.2 mm” or “0.5 units”")
        words = dict.fromkeys(("", PIXELS, "pixel", "pixels"), PIXELS) | dict.fromkeys(("unit", "units"), DRAWING_UNITS)
        return cls(float(found[1]), words.get(found[2]) or unit_named(found[2]))

    def __str__(self) -> str:
        return f"{self.amount:g} {self.unit}"

    def in_pixels(self, pixels_per_unit: float, metres: float) -> float:
        """For a part at this scale, whose drawing's unit is so long."""
        if self.unit in (PIXELS, DRAWING_UNITS):
            return self.amount * (1 if self.unit == PIXELS else pixels_per_unit)
        return self.amount * METRES[self.unit] / known_length(metres, self.unit) * pixels_per_unit


def known_length(metres: float, needed_for: str) -> float:
    if not metres:
        raise InputError(f"the part's drawing has no unit, so {needed_for} mean nothing in it; name its unit first")
    return metres


def unit_name(metres: float) -> str:
    """Of a drawing whose unit is so long."""
    return next((name for name, own in METRES.items() if math.isclose(own, metres, rel_tol=1e-4)), DRAWING_UNITS)
