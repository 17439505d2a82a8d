"""The detections over the photograph."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtGui import QPainter

from shapestudio.gui.canvas.drawing import DrawnObject, draw_handles, draw_objects
from shapestudio.gui.canvas.layer import Layer, Pointer
from shapestudio.gui.canvas.viewport import Viewport


class DetectionLayer(Layer):
    clicked = Signal(object)
    opened = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.objects: Sequence[DrawnObject] = ()
        self._chosen = -1

    def show(self, objects: Sequence[DrawnObject], chosen: int = -1) -> None:
        if (objects, chosen) != (self.objects, self._chosen):
            self.objects, self._chosen = objects, chosen
            self.changed.emit()

    def paint(self, painter: QPainter, view: Viewport) -> None:
        is_marked = len(self.objects) > 1
        objects = [one._replace(selected=is_marked and row == self._chosen) for row, one in enumerate(self.objects)]
        draw_objects(painter, view, objects)
        if is_marked and 0 <= self._chosen < len(self.objects):
            draw_handles(painter, view.to_widget(self.objects[self._chosen].annotation.box.corners), square=False)

    def press(self, pointer: Pointer) -> None:
        self.clicked.emit(pointer.point)

    def double_click(self, pointer: Pointer) -> None:
        self.opened.emit()
