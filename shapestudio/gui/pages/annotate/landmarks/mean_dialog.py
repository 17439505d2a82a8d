"""Placing landmarks on a class's mean shape."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box
from shapestudio.gui.canvas.canvas import Canvas
from shapestudio.gui.canvas.drawing import draw_keypoints, draw_outline
from shapestudio.gui.canvas.layer import Layer, Pointer
from shapestudio.gui.canvas.viewport import Viewport
from shapestudio.gui.controls import dialogs
from shapestudio.gui.controls.widgets import label
from shapestudio.gui.pages.annotate.landmarks.aiming import draw_aim, nearest_keypoint
from shapestudio.gui.state.photos import Photo, as_qimage
from shapestudio.render.words import counted
from shapestudio.workflows.in_project.landmarks import MeanPicture


class _Placing(Layer):
    """Clicks place the landmarks in their order."""

    cursor = Qt.CursorShape.CrossCursor

    def __init__(self, outline: np.ndarray, names: Sequence[str], colour: str) -> None:
        super().__init__()
        self.keypoints = np.zeros((len(names), 3))
        self._outline = Annotation("", Box.around(outline), strokes=(np.vstack([outline, outline[:1]]),))
        self._names, self._colour = names, colour
        self._next = 0
        self._held: int | None = None
        self._pointer: Pointer | None = None

    def press(self, pointer: Pointer) -> None:
        is_placing = self._next < len(self._names)
        self._held = nearest_keypoint(self.keypoints, pointer, tight=is_placing)
        if self._held is None and is_placing:
            self._held, self._next = self._next, self._next + 1
            self.move(pointer)

    def move(self, pointer: Pointer) -> None:
        self._pointer = pointer
        if self._held is not None:
            self.keypoints[self._held] = *pointer.point, 2
        self.moved.emit()

    def release(self, pointer: Pointer) -> None:
        self._held = None
        self.moved.emit()

    def right_click(self, pointer: Pointer) -> bool:
        self._next += 1
        self.moved.emit()
        return True

    def paint_live(self, painter: QPainter, view: Viewport) -> None:
        draw_outline(painter, view, self._outline, self._colour, thin=True)
        draw_keypoints(painter, view, self.keypoints, self._colour, self._names)
        if self._pointer and self._held is None and self._next < len(self._names):
            draw_aim(painter, view, self._pointer.point, self._names[self._next], self._colour)


def ask_on_mean_shape(parent: QWidget, mean: MeanPicture, names: Sequence[str], colour: str) -> dict[int, np.ndarray]:
    """By place, the landmarks that were set, in the pixels of the typical object's image."""
    canvas, layer = Canvas(), _Placing(mean.shape.outline, names, colour)
    canvas.setMinimumSize(720, 460)
    canvas.add_layer(layer, tool=True)
    canvas.show_photo(Photo((mean.rgb.shape[1], mean.rgb.shape[0]), (as_qimage(mean.rgb),)))
    advice = (
        f"The mean of {counted(mean.averaged, 'outline')}, with the most typical object bent onto it. Click to place "
        f"each landmark in turn, beginning with “{names[0]}”. Drag one to move it, or right-click to skip one."
    )
    if not dialogs.ask_form(parent, "Mean Shape", "Place and Propose", label(advice, "muted", wrap=True), canvas):
        return {}
    places = np.flatnonzero(layer.keypoints[:, 2])
    return dict(zip(places.tolist(), mean.shape.on_object(layer.keypoints[places, :2]), strict=True))
