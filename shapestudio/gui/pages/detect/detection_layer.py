"""The detections over the photograph."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtGui import QPainter

from shapestudio.gui.canvas.drawing import OutlineDrawing, draw_figures, draw_handles
from shapestudio.gui.canvas.layer import Layer, Pointer
from shapestudio.gui.canvas.viewport import Viewport


class DetectionLayer(Layer):
    clicked = Signal(object)
    opened = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.figures: Sequence[OutlineDrawing] = ()
        self._chosen = -1

    def show(self, figures: Sequence[OutlineDrawing], chosen: int = -1) -> None:
        if (figures, chosen) != (self.figures, self._chosen):
            self.figures, self._chosen = figures, chosen
            self.changed.emit()

    def paint(self, painter: QPainter, view: Viewport) -> None:
        draw_figures(painter, view, self.figures)
        if len(self.figures) > 1 and 0 <= self._chosen < len(self.figures):
            draw_handles(painter, view.to_widget(self.figures[self._chosen].annotation.box.corners), square=False)

    def press(self, pointer: Pointer) -> None:
        self.clicked.emit(pointer.point)

    def double_click(self, pointer: Pointer) -> None:
        self.opened.emit()
