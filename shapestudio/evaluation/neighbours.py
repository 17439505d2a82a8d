"""Which boxes touch which, without a table of all pairs: an image may hold 100,000."""

import numpy as np
from numpy.typing import ArrayLike

from shapestudio.geometry.boxes import Box


class Neighbours:
    def __init__(self, boxes: ArrayLike) -> None:
        self.boxes = np.asarray(boxes, float).reshape(-1, 4)
        self._order = np.argsort(self.boxes[:, 0])
        self._sides = self.boxes[self._order].T.copy()
        self._rightmost = np.maximum.accumulate(self._sides[2])

    def of(self, box: Box) -> list[int]:
        """The indices, in rising order, of the boxes that share some area with this one."""
        start, stop = self._rightmost.searchsorted(box.left, "right"), self._sides[0].searchsorted(box.right)
        if start >= stop:
            return []
        _, tops, rights, bottoms = self._sides[:, start:stop]
        return sorted(self._order[start:stop][(rights > box.left) & (tops < box.bottom) & (bottoms > box.top)].tolist())
