"""Measurements as columns, with a row for each object."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

PIXELS, DEGREES = "px", "°"
_MOST_DECIMALS = 30
"""Rounding to hundreds of them overflows."""
DIGITS = 8
"""That are written of a column's largest number."""


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    values: np.ndarray
    """Floats, with NaN for an empty cell; or objects, which are text or None."""
    unit: str = ""
    is_detail: bool = False
    """It is for other programs. The window shows it only on request."""

    @classmethod
    def of(cls, name: str, cells: Sequence[Any], *, is_detail: bool = False) -> "Column":
        """Of numbers if all cells that are not None are such, and else of text."""
        if all(one is None or isinstance(one, int | float | np.number | np.bool_) for one in cells):
            return cls(name, np.array(cells, float), "", is_detail)
        return cls(name, np.array([one if one is None else str(one) for one in cells], object), "", is_detail)

    @property
    def header(self) -> str:
        """A name that R and pandas take as it is, such as `area_mm2`, as far as the user's own names allow."""
        unit = self.unit.replace("µ", "u").replace("²", "2").replace(DEGREES, "deg")
        return f"{self.name}_{unit}" if unit else self.name

    @property
    def title(self) -> str:
        """For people."""
        name = self.name.replace("_", " ")
        return name[:1].upper() + name[1:] + (f" ({self.unit})" if self.unit else "")

    @property
    def is_numeric(self) -> bool:
        return self.values.dtype != object

    @cached_property
    def is_filled(self) -> np.ndarray:
        return np.isfinite(self.values) if self.is_numeric else np.array([one is not None for one in self.values], bool)

    @cached_property
    def is_whole(self) -> bool:
        return self.is_numeric and not self.unit and not (self.values[self.is_filled] % 1).any()

    @cached_property
    def _whole_digits(self) -> int:
        return 1 + math.floor(math.log10(np.abs(self.values[self.is_filled]).max(initial=0) or 1))

    def decimals(self, digits: int) -> int:
        """How many give its largest number so many digits."""
        return 0 if self.is_whole else min(max(0, digits - self._whole_digits), _MOST_DECIMALS)

    def text(self, row: int, decimals: int) -> str:
        """A cell, for people."""
        if not self.is_filled[row]:
            return ""
        return f"{self.values[row]:z,.{decimals}f}".replace("-", "−") if self.is_numeric else self.values[row]

    def summary(self) -> str:
        """Of a column that has a number."""
        known, decimals = self.values[self.is_filled], max(self.decimals(4), self.is_whole)
        spread = {"standard deviation": known.std(ddof=1)} if len(known) > 1 else {}
        figures = {"mean": known.mean(), **spread, "median": np.median(known)}
        empty = len(self.values) - len(known)
        parts = [f"n = {len(known):,}", *(f"{name} {value:z,.{decimals}f}" for name, value in figures.items())]
        return "  ·  ".join(parts + [f"{empty:,} empty"] * bool(empty))

    def cells(self) -> np.ndarray:
        """Python's numbers and text, and None."""
        if not self.is_numeric:
            return self.values
        known, cells = self.values[self.is_filled], np.full(len(self.values), None)
        cells[self.is_filled] = list(map(int, known)) if self.is_whole else known.round(self.decimals(DIGITS)) + 0.0
        return cells

    def order(self, *, descending: bool = False) -> np.ndarray:
        """The rows by their values. Empty cells come last either way."""
        filled = np.flatnonzero(self.is_filled)
        ranks = np.unique(self.values[filled], return_inverse=True)[1]
        return np.r_[filled[np.argsort(-ranks if descending else ranks, stable=True)], np.flatnonzero(~self.is_filled)]


def shown_decimals(columns: Sequence[Column], digits: int) -> list[int]:
    """Columns of one unit get as many as each other, so that they can be compared at a glance."""
    own = [one.decimals(digits) if one.is_numeric else 0 for one in columns]
    by_unit = dict(sorted((one.unit, count) for one, count in zip(columns, own, strict=True) if one.is_filled.any()))
    by_unit |= {DEGREES: 1}
    return [by_unit.get(one.unit, count) if one.unit else count for one, count in zip(columns, own, strict=True)]


def rows_of(columns: Sequence[Column]) -> Iterator[Sequence[object]]:
    """The headers, and then each row."""
    yield [one.header for one in columns]
    yield from zip(*(one.cells() for one in columns), strict=True)
