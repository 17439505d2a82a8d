"""What the user has had the chance to see of the current image, so that no key finishes it unseen."""

import time
from collections.abc import Iterable

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainter

from shapestudio.geometry.boxes import Box
from shapestudio.gui.canvas.layer import Layer
from shapestudio.gui.canvas.viewport import Viewport
from shapestudio.gui.pages.annotate.marks import Marks
from shapestudio.gui.state.session import Session
from shapestudio.project import Change

GLANCE_SECONDS = 0.4
"""A key that comes sooner after something has appeared was on its way before."""
_CELLS = 32
"""Along each side of the image."""


class Sight(Layer):
    """It paints nothing. The canvas asks it to whenever the photograph is on screen with its marks."""

    def __init__(self, session: Session, marks: Marks) -> None:
        super().__init__()
        self._marks = marks
        self._unseen = np.ones((_CELLS, _CELLS), bool)
        self._shown_at = 0.0
        self._proposals: set[tuple[int, Box]] = set()
        self._gone: set[tuple[int, Box]] = set()
        session.image_changed.connect(lambda: self._unseen.fill(True))
        session.changed.connect(self._on_change)
        marks.changed.connect(self._on_marks)

    @property
    def has_shown_all(self) -> bool:
        """Every part of the image has been in view since its proposals last changed."""
        return not self._unseen.any()

    @property
    def is_fresh(self) -> bool:
        return time.monotonic() - self._shown_at < GLANCE_SECONDS

    def paint_live(self, painter: QPainter, view: Viewport) -> None:
        if self.has_shown_all or not (size := self._marks.size):
            return
        device, middles = painter.device(), (np.arange(_CELLS) + 0.5) / _CELLS
        first, last = (view.to_image(QPointF(*corner)) / size for corner in ((0, 0), (device.width(), device.height())))
        across, down = ((first[:, None] <= middles) & (middles <= last[:, None])).tolist()
        if self._unseen[in_view := np.ix_(down, across)].any():
            self._unseen[in_view], self._shown_at = False, time.monotonic()

    def _on_marks(self) -> None:
        before, self._proposals = self._proposals, {(one.class_id, one.annotation.box) for one in self._marks.proposals}
        self._gone = before - self._proposals
        self._forget(self._proposals - before)

    def _on_change(self, change: Change) -> None:
        """A proposal that a new model has withdrawn leaves a gap, which the user must see too."""
        if change.touches("proposals"):
            self._forget(self._gone)
        self._gone = set()

    def _forget(self, proposals: Iterable[tuple[int, Box]]) -> None:
        for _, box in proposals if (size := self._marks.size) else ():
            column, row = np.clip(box.centre / size * _CELLS, 0, _CELLS - 1).astype(int)
            self._unseen[row, column] = True
            self.moved.emit()
