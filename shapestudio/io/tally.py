"""The values of a 16-bit image in order, kept as counts. As an array they would be as large as the image."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Tally:
    """It is measured, indexed, sliced and searched as the sorted array that it stands for."""

    distinct: np.ndarray
    starts: np.ndarray
    """Where each distinct value begins in that array, and then the array's length."""

    @classmethod
    def of(cls, bands: Iterable[np.ndarray], dtype: np.dtype) -> "Tally":
        lowest, counts = np.iinfo(dtype).min, np.zeros(2**16, np.int64)
        for band in bands:
            counts += np.bincount(np.subtract(band, lowest, dtype=np.intp).ravel(), minlength=len(counts))
        present = np.flatnonzero(counts)
        return cls((present + lowest).astype(dtype), np.r_[0, counts[present].cumsum()])

    @property
    def dtype(self) -> np.dtype:
        return self.distinct.dtype

    def __len__(self) -> int:
        return int(self.starts[-1])

    def __getitem__(self, place: int | slice) -> Any:
        if not isinstance(place, slice):
            return self.distinct[self.starts.searchsorted(range(len(self))[place], "right") - 1]
        start, stop, _ = place.indices(len(self))
        counts = np.diff(self.starts.clip(start, stop))
        return Tally(self.distinct[counts > 0], np.r_[0, counts[counts > 0].cumsum()])

    def searchsorted(self, value: Any, side: Any = "left") -> int:
        return int(self.starts[self.distinct.searchsorted(value, side)])
