"""The rubber band that accepts or rejects all the proposals inside it."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter

from shapestudio.geometry.boxes import Box
from shapestudio.gui.canvas.drawing import DASHED, draw_boxes, draw_tag, faded
from shapestudio.gui.canvas.layer import Layer, Pointer
from shapestudio.gui.canvas.viewport import Viewport
from shapestudio.gui.pages.annotate.marks import Marks
from shapestudio.gui.pages.annotate.tools.gestures import grip_at, is_drag
from shapestudio.gui.pages.annotate.tools.tool import SHIFT
from shapestudio.gui.state.session import Session
from shapestudio.project import Mark

_ACCEPTING, _REJECTING = "#3ddc97", "#ff6b5e"
_TINT = 110
"""Opacity out of 255, of the proposals that the band has caught."""


class Band(Layer):
    """With Ctrl it accepts, and with Shift too it rejects, the proposals whose centres it holds or the one clicked."""

    def __init__(self, session: Session, marks: Marks) -> None:
        super().__init__()
        self._marks = marks
        self._start: np.ndarray | None = None
        self._pointer: Pointer | None = None
        self._rejects = False
        session.image_changed.connect(self.cancel)

    def claims(self, pointer: Pointer) -> bool:
        return bool(pointer.modifiers & Qt.KeyboardModifier.ControlModifier and self._marks.proposals)

    def cancel(self) -> None:
        self._start = None
        self.moved.emit()

    def press(self, pointer: Pointer) -> None:
        self._start, self._pointer, self._rejects = pointer.point, pointer, bool(pointer.modifiers & SHIFT)

    def double_click(self, pointer: Pointer) -> None:
        """Its second click would hit whatever lay under the first's proposal."""

    def move(self, pointer: Pointer) -> None:
        self._pointer = pointer
        if self._start is not None:
            self.moved.emit()

    def release(self, pointer: Pointer) -> None:
        if self._start is None:
            return
        caught = self._caught(self._start, pointer)
        self.cancel()
        if caught and not caught[0].proposed:
            self._marks.toggle(caught[0])
        elif caught and self._rejects:
            self._marks.delete(caught)
        elif caught:
            self._marks.accept(caught, select=False)

    def paint_live(self, painter: QPainter, view: Viewport) -> None:
        if self._start is None or not (pointer := self._pointer) or not is_drag(self._start, pointer):
            return
        caught, band = self._caught(self._start, pointer), view.rect(Box.around([self._start, pointer.point]))
        verb, colour = ("Reject", _REJECTING) if self._rejects else ("Accept", _ACCEPTING)
        for mark in caught:
            painter.fillRect(view.rect(mark.annotation.box), faded(colour, _TINT))
        draw_boxes(painter, [band], colour, DASHED)
        draw_tag(painter, band, f"{verb} {len(caught):,}", colour)

    def _caught(self, start: np.ndarray, pointer: Pointer) -> list[Mark]:
        proposals = self._marks.proposals
        if not is_drag(start, pointer):
            grip = grip_at(self._marks, pointer)
            return [grip.mark] if grip else []
        centres = np.array([mark.annotation.box for mark in proposals]).reshape(-1, 2, 2).mean(axis=1)
        return [proposals[index] for index in np.flatnonzero(Box.around([start, pointer.point]).contains(centres))]
