"""Placing a model with the mouse, to start an annealing wherever the user likes."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPainter

from shapestudio.geometry.boxes import Box
from shapestudio.geometry.placement import Placement
from shapestudio.gui.canvas.drawing import draw_curves
from shapestudio.gui.canvas.layer import Layer, Pointer
from shapestudio.gui.canvas.viewport import Viewport
from shapestudio.matching.shape import Shape
from shapestudio.render.graphics import YELLOW

_LEAST_DRAG = 8
"""In the widget's pixels. A shorter one is a click, which keeps the size."""


class Placer(Layer):
    """The shape follows the cursor. A press fixes its centre, and a drag sets its size."""

    placed = Signal(object)

    cursor = Qt.CursorShape.CrossCursor

    def __init__(self) -> None:
        super().__init__()
        self.shape: Shape | None = None
        self.placement = Placement(0, 0, 100)
        self._pressed = False

    def show(self, shape: Shape | None, **changes: float) -> None:
        self.shape, self.placement = shape, replace(self.placement, **changes)  # type: ignore[arg-type]
        self.moved.emit()

    def press(self, pointer: Pointer) -> None:
        self.move(pointer)
        self._pressed = True

    def move(self, pointer: Pointer) -> None:
        if self.shape is None:
            return
        reach = float(np.linalg.norm(pointer.point - (self.placement.x, self.placement.y)))
        if not self._pressed:
            self.show(self.shape, x=float(pointer.point[0]), y=float(pointer.point[1]))
        elif reach > _LEAST_DRAG * pointer.pixel:
            extent = Box.around(self.shape.points)
            self.show(self.shape, size=2 * reach / max(extent.width, extent.height))

    def release(self, pointer: Pointer) -> None:
        pressed, self._pressed = self._pressed, False
        if pressed and self.shape is not None:
            self.placed.emit(self.placement)

    def paint_live(self, painter: QPainter, view: Viewport) -> None:
        if self.shape is not None:
            draw_curves(painter, self.shape.strokes(view.to_widget(self.placement.to_image(self.shape.points))), YELLOW)
