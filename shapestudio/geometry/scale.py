"""How long a pixel is in the world."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from shapestudio.errors import InputError

PIXEL_SIZE = "pixel_size"
"""In an image's `extra`: its scale, which thereby travels with it through projects and COCO files."""
METRES = {"nm": 1e-9, "µm": 1e-6, "mm": 1e-3, "cm": 1e-2, "m": 1.0, "km": 1e3, "in": 0.0254}
UNKNOWN_UNIT = "unit"
"""That of a file which gives a scale but does not say in what, as TPS files do."""

_SPELLINGS = {"um": "µm", "μm": "µm", "micron": "µm", "microns": "µm", "inch": "in", "inches": "in"}
_NUMBER, _UNIT, _PIXELS = r"(\d*[.,]?\d+(?:e[-+]?\d+)?|\d+\.)", r"([^\W\d]+)", r"(?:px|pixels?)"
_PER = r"(?:/|=|per)"
_LENGTH_FIRST = re.compile(rf"{_NUMBER} ?{_UNIT}(?: ?{_PER} ?{_NUMBER}? ?{_PIXELS})?")
_PIXELS_FIRST = re.compile(rf"{_NUMBER} ?{_PIXELS} ?{_PER} ?{_NUMBER}? ?{_UNIT}")
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Scale:
    length: float
    """Of one pixel's side."""
    unit: str
    ruler: tuple[float, ...] = ()
    """The x and y of the two points that it was measured between, if it was."""

    @classmethod
    def of(cls, extra: Mapping[str, Any]) -> "Scale | None":
        """Another program may have put anything under the same name, which then is no scale."""
        match extra.get(PIXEL_SIZE):
            case {"length": int() | float() as length, "unit": str() as unit, **more} if 0 < length < math.inf:
                ruler: Any = more.get("ruler")
                is_line = isinstance(ruler, list) and [isinstance(one, int | float) for one in ruler] == [True] * 4
                return cls(float(length), _SPELLINGS.get(unit, unit) or UNKNOWN_UNIT, tuple(ruler) if is_line else ())
        return None

    @classmethod
    def parse(cls, text: str) -> "Scale":
        """From words such as "0.05 mm", "0.05 mm/px", "20 px/mm" or "10 mm = 200 px"."""
        words = " ".join(text.lower().split())
        if found := _PIXELS_FIRST.fullmatch(words):
            pixels, length, unit = found.groups("1")
        elif found := _LENGTH_FIRST.fullmatch(words):
            length, unit, pixels = found.groups("1")
        else:
            raise InputError(f"{text!r} is not a scale; write one as “0.05 mm/px”, “20 px/mm” or “10 mm = 200 px”")
        return cls(_positive(length) / _positive(pixels), unit_named(unit))

    @classmethod
    def from_ruler(cls, ends: tuple[float, ...], text: str) -> "Scale":
        """`text` is the true distance between two points of a picture, such as "10 mm"."""
        if not (found := re.fullmatch(rf"{_NUMBER} ?{_UNIT}", " ".join(text.lower().split()))):
            raise InputError(f"{text!r} is not a length; write a number and a unit, such as “10 mm”")
        return cls(_positive(found[1]) / math.dist(ends[:2], ends[2:]), unit_named(found[2]), ends)

    def __str__(self) -> str:
        return f"{self.length:.5g} {self.unit}/px"

    def as_extra(self) -> dict[str, Any]:
        ruler = {"ruler": list(self.ruler)} if self.ruler else {}
        return {PIXEL_SIZE: {"length": self.length, "unit": self.unit, **ruler}}

    def length_in(self, unit: str) -> float:
        """NaN where one unit cannot be turned into the other."""
        if unit == self.unit:
            return self.length
        return self.length * METRES.get(self.unit, math.nan) / METRES.get(unit, math.nan)


def usual_unit(scales: Iterable[Scale | None]) -> str:
    """That of most, if it is known at all. Empty without any scale."""
    used = Counter(one.unit for one in scales if one)
    return max(used, key=lambda one: (one != UNKNOWN_UNIT, used[one]), default="")


def unit_named(name: str) -> str:
    unit = _SPELLINGS.get(name := name.strip().lower(), name)
    if unit not in METRES:
        raise InputError(f"{name!r} is not a unit of length; choose from {', '.join(METRES)}")
    return unit


def _positive(number: str) -> float:
    if _THOUSANDS.fullmatch(number):
        whole, fraction = number.replace(",", ""), number.replace(",", ".")
        raise InputError(f"{number} could mean {whole} or {fraction}; write one of these")
    if not 1e-30 < (value := float(number.replace(",", "."))) < 1e30:
        raise InputError(f"a scale needs a length above 0 and of a sensible size, not {number}")
    return value
