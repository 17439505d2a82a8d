"""Where names go, so that none covers another or hides an object."""

from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QRectF, QSizeF

_GAP = 2
_MOST_COVERED = 0.06
"""Of an object's box: the share that a name may lie on. A thin object fills little more than three times that."""
_MOST_OVERHANG = 2.5
"""A name that is more times as wide as its object could be any neighbour's."""


class TagPlaces:
    """All in the widget's coordinates."""

    def __init__(self, area: QRectF, boxes: np.ndarray) -> None:
        self._area, self._boxes = area, boxes
        self._sizes = np.maximum((boxes[:, 2:] - boxes[:, :2]).prod(axis=1), 1)
        self._taken: list[QRectF] = []

    def take(self, rect: QRectF, size: QSizeF, *, needed: bool) -> QRectF | None:
        """A place at an object's box. A name that is not `needed` gets one only where it does no harm."""
        if not needed and size.width() > _MOST_OVERHANG * max(rect.width(), rect.height()):
            return None
        costs = []
        for tag in self._around(rect, size):
            overlaps = any(map(tag.intersects, self._taken))
            costs.append((overlaps + self._covered(tag), tag))
            if costs[-1][0] <= _MOST_COVERED:
                break
        cost, tag = min(costs, key=lambda pair: pair[0])
        if cost > _MOST_COVERED and not needed:
            return None
        self._taken.append(tag)
        return tag

    def _around(self, rect: QRectF, size: QSizeF) -> Iterator[QRectF]:
        """Above, below and inside, from either side, and always within the widget."""
        area, width, height = self._area, size.width(), size.height()
        for top in (rect.top() - height - _GAP, rect.bottom() + _GAP, rect.top() + _GAP):
            for left in (rect.left() - 1, rect.right() + 1 - width):
                x, y = max(min(left, area.right() - width), 0), max(min(top, area.bottom() - height), 0)
                yield QRectF(x, y, width, height)

    def _covered(self, tag: QRectF) -> float:
        """The largest share of any object's box that lies under it."""
        ends = np.minimum(self._boxes[:, 2:], (tag.right(), tag.bottom()))
        shared = (ends - np.maximum(self._boxes[:, :2], (tag.left(), tag.top()))).clip(0).prod(axis=1)
        return float((shared / self._sizes).max(initial=0))
