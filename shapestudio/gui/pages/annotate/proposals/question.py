"""Which proposal the keys act on: the one that is pointed at, even if it is too weak to be shown otherwise."""

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QPainter

from shapestudio.gui.canvas.canvas import Canvas
from shapestudio.gui.canvas.drawing import DrawnObject, draw_objects
from shapestudio.gui.canvas.layer import Layer, Pointer
from shapestudio.gui.canvas.viewport import Viewport
from shapestudio.gui.pages.annotate.marks import Marks
from shapestudio.gui.pages.annotate.proposals.courtesy import Courtesy
from shapestudio.gui.pages.annotate.tools.gestures import grip_at
from shapestudio.gui.state.session import Session
from shapestudio.project import Mark
from shapestudio.project.reshaping import covers

REST_MILLISECONDS = 250
"""A weak proposal shows once the pointer has rested this long, so that none flickers under a passing one."""
_MIDDLE = 0.6
"""Of a weak proposal's width and height: the part that must be pointed at."""


class Question(Layer):
    """It sets `marks.pointed`, and paints the proposal in question with what the keys would make of it."""

    def __init__(self, session: Session, marks: Marks, canvas: Canvas, courtesy: Courtesy) -> None:
        super().__init__()
        self._session, self._marks, self._canvas, self._courtesy = session, marks, canvas, courtesy
        self._point: np.ndarray | None = None
        self._drawing: DrawnObject | None = None
        self._rest = QTimer(self, singleShot=True, interval=REST_MILLISECONDS)
        self._rest.timeout.connect(self._look_closer)
        canvas.pointed.connect(self._on_point)
        session.image_changed.connect(lambda: self._on_point(None))
        marks.changed.connect(self._on_marks)

    @property
    def is_looking(self) -> bool:
        """A weak proposal may yet show where the pointer is."""
        return self._rest.isActive()

    def paint_live(self, painter: QPainter, view: Viewport) -> None:
        if self._drawing and not self._courtesy.is_pressed:
            draw_objects(painter, view, [self._drawing])

    def _on_point(self, point: np.ndarray | None) -> None:
        self._point = None if self._courtesy.is_pressed else point
        marks, pointed = self._marks, self._marks.pointed
        self._rest.stop()
        if not (pointed in marks.weak and self._weak_here() is pointed):
            under = self._under()
            self._ask_about(under if under and under.proposed else None)
            if self._point is not None and marks.weak:
                self._rest.start()

    def _on_marks(self) -> None:
        """After a verdict, no weak proposal takes the place of the last until the pointer moves."""
        if self._marks.pointed is None:
            self._rest.stop()
        self._show()

    def _look_closer(self) -> None:
        if weak := self._weak_here():
            self._ask_about(weak)

    def _under(self) -> Mark | None:
        if self._point is None or not self._marks.proposals:
            return None
        grip = grip_at(self._marks, Pointer(self._point, 1 / self._canvas.view.scale, Qt.KeyboardModifier.NoModifier))
        return grip.mark if grip else None

    def _weak_here(self) -> Mark | None:
        """The best that is pointed at more squarely than any mark that is shown."""
        marks, point = self._marks, self._point
        if point is None or not marks.weak:
            return None
        weak, shown = (_off_centre(point, own) for own in (marks.weak, marks.all))
        rivals = (index for index in np.flatnonzero(shown <= 1) if covers(marks.all[index].annotation, point[None])[0])
        fitting = np.flatnonzero(weak < min([_MIDDLE, *(shown[index] for index in rivals)]))
        return marks.weak[fitting[0]] if len(fitting) else None

    def _ask_about(self, mark: Mark | None) -> None:
        if mark is not self._marks.pointed:
            self._marks.point_at(mark)
            self._show()

    def _show(self) -> None:
        marks, self._drawing = self._marks, None
        if len(marks.in_question) == 1 and not marks.is_selected(mark := marks.in_question[0]):
            shape, colour = mark.annotation, self._session.class_colour(mark.class_id)
            self._drawing = DrawnObject(
                shape, colour, f"{shape.label}? {shape.score or 0:.2f}  ·  Enter or X", True, True
            )
        self.moved.emit()


def _off_centre(point: np.ndarray, marks: list[Mark]) -> np.ndarray:
    """For each box, from 0 at its centre to 1 on its sides."""
    boxes = np.array([mark.annotation.box for mark in marks]).reshape(-1, 4)
    return (np.abs(2 * point - boxes[:, :2] - boxes[:, 2:]) / np.maximum(boxes[:, 2:] - boxes[:, :2], 1e-9)).max(axis=1)
