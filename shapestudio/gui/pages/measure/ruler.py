"""Two clicks on a ruler in the photograph, or one drag along it."""

import math

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter

from shapestudio.gui.canvas.drawing import draw_curves, draw_handles, draw_tag
from shapestudio.gui.canvas.layer import Layer, Pointer
from shapestudio.gui.canvas.viewport import Viewport
from shapestudio.render.graphics import YELLOW

_LEAST_APART = 6
"""Pixels of the screen. Nearer ends are one unsteady click."""


class Ruler(Layer):
    measured = Signal(object)
    """The x and y of both ends."""
    cancelled = Signal()

    cursor = Qt.CursorShape.CrossCursor

    def __init__(self) -> None:
        super().__init__()
        self._ends: np.ndarray | None = None

    def forget(self) -> None:
        self._ends = None
        self.moved.emit()

    def press(self, pointer: Pointer) -> None:
        if self._ends is None:
            self._ends = np.array([pointer.point, pointer.point])
        self.move(pointer)

    def move(self, pointer: Pointer) -> None:
        if self._ends is not None:
            self._ends[1] = pointer.point
            self.moved.emit()

    def release(self, pointer: Pointer) -> None:
        self.move(pointer)
        if self._ends is not None and math.dist(*self._ends) >= _LEAST_APART * pointer.pixel:
            self.measured.emit(tuple(self._ends.ravel().tolist()))

    def wants_key(self, event: QKeyEvent) -> bool:
        return event.key() == Qt.Key.Key_Escape

    def key(self, event: QKeyEvent) -> bool:
        if is_used := self.wants_key(event):
            self.cancelled.emit()
        return is_used

    def paint_live(self, painter: QPainter, view: Viewport) -> None:
        if self._ends is not None:
            ends = view.to_widget(self._ends)
            draw_curves(painter, [ends], YELLOW, width=1.5)
            draw_handles(painter, ends[:1], radius=2.5, square=False)
            x, y = ends[1].tolist()
            draw_tag(painter, QRectF(x + 12, y - 6, 0, 0), f"{math.dist(*self._ends):.1f} px", YELLOW, hollow=True)
