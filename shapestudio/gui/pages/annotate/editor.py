"""The layer on which boxes are drawn and changed with the mouse."""

from dataclasses import dataclass, field

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPen

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box
from shapestudio.gui.canvas.drawing import (
    DASHED,
    HALO,
    DrawnObject,
    draw_boxes,
    draw_clicks,
    draw_handles,
    draw_objects,
    draw_tag,
    faded,
)
from shapestudio.gui.canvas.layer import Layer, Pointer
from shapestudio.gui.canvas.viewport import Viewport
from shapestudio.gui.pages.annotate.gestures import REACH, Grip, grip_at, handles
from shapestudio.gui.pages.annotate.marks import Marks, key_of, standing_of
from shapestudio.gui.state.session import Session
from shapestudio.project import Mark
from shapestudio.project.reshaping import (
    SMALLEST_SIDE,
    drawn,
    nearest_side,
    nearest_vertex,
    outline,
    with_vertex_after,
    without_vertex,
)

_DRAG_DISTANCE = 3
"""In the widget's pixels. A shorter drag is a click."""
_VERTEX_SPACING = 7
_MOST_WITH_HANDLES = 12
_ARROWS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1)}
_SHIFT = Qt.KeyboardModifier.ShiftModifier
_ADDING = _SHIFT | Qt.KeyboardModifier.ControlModifier


@dataclass(eq=False)
class _Drag:
    start: np.ndarray
    grip: Grip | None = None
    """With none, the drag spans a new box or a selection."""
    selecting: bool = False
    begun: bool = False
    held: list[Mark] = field(default_factory=list)
    shapes: list[Annotation] = field(default_factory=list)


class Editor(Layer):
    armed_changed = Signal(bool)

    def __init__(self, session: Session, marks: Marks) -> None:
        super().__init__()
        self.armed = False
        """The next drag, or pair of clicks, draws a box even if it starts on another."""
        self.serves_clicks = False
        """The click tool has the mouse. The selection then has no handles, and is painted apart from the rest."""
        self._still: object = None
        self._session, self._marks = session, marks
        self._pointer: Pointer | None = None
        self._hover: Grip | None = None
        self._drag: _Drag | None = None
        marks.changed.connect(self._on_marks)
        session.image_changed.connect(self._drop)

    @property
    def is_dragging(self) -> bool:
        return self._drag is not None

    def arm(self, armed: bool) -> None:
        self.armed = armed
        self.armed_changed.emit(armed)
        self._on_marks()

    def cancel(self) -> None:
        """Give up what is under way, or else the selection."""
        if not (self._drag or self.armed):
            self._marks.select([])
        self._drag = None
        self.arm(False)

    def press(self, pointer: Pointer) -> None:
        if self._drag:
            return  # The second click of a box, which the release completes.
        self._pointer, grip = pointer, self._grip(pointer)
        if pointer.modifiers & _ADDING and not self.armed:
            self._drag = _Drag(pointer.point, selecting=True)
            return
        if grip and not (grip.is_whole and self._marks.is_selected(grip.mark)):
            self._marks.select([grip.mark])
        self._drag = _Drag(pointer.point, grip, held=self._marks.selected if grip else [])

    def span_from(self, pointer: Pointer) -> None:
        """Begin a box for another tool, which passes on the rest of the drag."""
        self._pointer, self._drag = pointer, _Drag(pointer.point)

    def move(self, pointer: Pointer) -> None:
        self._pointer, drag = pointer, self._drag
        if drag is None:
            self._aim()
        elif drag.begun or np.abs(pointer.point - drag.start).max() >= _DRAG_DISTANCE * pointer.pixel:
            if drag.grip and self._marks.size:
                drag.shapes = drag.grip.dragged(drag.held, pointer.point - drag.start, self._marks.size)
            if not drag.begun:
                drag.begun = True
                self.changed.emit()
        self.moved.emit()

    def release(self, pointer: Pointer) -> None:
        self.move(pointer)
        drag, marks = self._drag, self._marks
        if drag is None or (self.armed and not drag.begun):
            return
        self._drag = None
        if not drag.begun:
            self._click(pointer, adding=drag.selecting)
        elif drag.grip:
            marks.place(drag.held, drag.shapes, drag.grip.title)
        elif drag.selecting:
            inside = Box.around([drag.start, pointer.point]).contains(marks.boxes.reshape(-1, 2, 2)).all(axis=1)
            marks.select([*marks.selected, *(marks.all[index] for index in np.flatnonzero(inside))])
        elif (box := self._spanned(drag)) and min(box.width, box.height) >= max(SMALLEST_SIDE, 2 * pointer.pixel):
            marks.draw(box)
        self.arm(False)

    def double_click(self, pointer: Pointer) -> None:
        selected, reach = self._marks.selected, REACH * pointer.pixel
        shape = selected[0].annotation if len(selected) == 1 and not self.armed else None
        if shape and (vertex := nearest_vertex(shape, pointer.point, reach)):
            self._marks.reshape(selected, [without_vertex(shape, vertex)], "Remove vertex")
        elif shape and (vertex := nearest_side(shape, pointer.point, reach)):
            self._marks.reshape(selected, [with_vertex_after(shape, vertex, pointer.point)], "Add vertex")
        else:
            self.press(pointer)

    def right_click(self, pointer: Pointer) -> bool:
        """The menu is to act on what lies here."""
        grip = grip_at(self._marks, pointer)
        if not (grip and self._marks.is_selected(grip.mark)):
            self._marks.select([grip.mark] if grip else [])
        return False

    def leave(self) -> None:
        if not self._drag:
            self._pointer = self._hover = None
            self.moved.emit()

    def key(self, event: QKeyEvent) -> bool:
        if event.key() not in _ARROWS or self._drag:
            return False
        self._marks.nudge(np.array(_ARROWS[Qt.Key(event.key())]) * (10.0 if event.modifiers() & _SHIFT else 1.0))
        return True

    def paint(self, painter: QPainter, view: Viewport) -> None:
        held = set(map(key_of, self._drag.held)) if self._drag and self._drag.begun else set()
        moving = set(map(key_of, self._clicked())) | held
        still = [mark for mark in self._marks.all if key_of(mark) not in moving]
        in_question = set(map(key_of, self._marks.in_question))
        draw_objects(
            painter, view, [self._drawing(mark, mark.annotation, key_of(mark) in in_question) for mark in still]
        )
        if not moving:
            self._paint_selection(painter, view, [(mark, mark.annotation) for mark in self._marks.selected])

    def paint_live(self, painter: QPainter, view: Viewport) -> None:
        drag, pointer = self._drag, self._pointer
        if clicked := self._clicked():
            self._paint_moving(painter, view, [(mark, mark.annotation) for mark in clicked])
        if drag and drag.grip and drag.begun:
            self._paint_moving(painter, view, list(zip(drag.held, drag.shapes, strict=True)))
        elif drag and drag.selecting and pointer:
            draw_boxes(painter, [view.rect(Box.around([drag.start, pointer.point]))], "white", DASHED)
        elif self._hover and not drag:
            mark = self._hover.mark
            hovered = self._drawing(mark, mark.annotation, mark.proposed and mark in self._marks.in_question)
            # A tint would pass for part of a mask that is being judged.
            if not (hovered.selected and hovered.annotation.polygons):
                painter.fillRect(view.rect(hovered.annotation.box), faded(hovered.colour, 30))
            hovered.draw_tag(painter, view)
        elif pointer and not (drag and drag.grip):
            self._paint_crosshair(painter, view, pointer)
            if drag and drag.begun and (box := self._spanned(drag)):
                colour = self._session.class_colour(self._session.class_id)
                draw_boxes(painter, [view.rect(box)], colour)
                draw_tag(painter, view.rect(box), f"{box.width:.0f} × {box.height:.0f}", colour)

    def _clicked(self) -> list[Mark]:
        return self._marks.selected_objects if self.serves_clicks and self._marks.selected_count == 1 else []

    def _paint_moving(self, painter: QPainter, view: Viewport, moving: list[tuple[Mark, Annotation]]) -> None:
        draw_objects(painter, view, [self._drawing(mark, shape) for mark, shape in moving])
        self._paint_selection(painter, view, moving)

    def _paint_crosshair(self, painter: QPainter, view: Viewport, pointer: Pointer) -> None:
        if size := self._marks.size:
            area = view.rect(Box(0, 0, *size)) & QRectF(painter.viewport())
            x, y = np.floor(view.to_widget(np.clip(pointer.point, 0, size)) + 1e-6).tolist()
            lines = [QLineF(area.left(), y, area.right(), y), QLineF(x, area.top(), x, area.bottom())]
            for pen in (QPen(HALO, 0), QPen(QColor("white"), 0, Qt.PenStyle.DashLine)):
                painter.setPen(pen)
                painter.drawLines(lines)

    def _paint_selection(self, painter: QPainter, view: Viewport, selected: list[tuple[Mark, Annotation]]) -> None:
        for mark, shape in selected:
            if not outline(shape) or len(selected) > 1:
                painter.fillRect(view.rect(shape.box), faded(self._session.class_colour(mark.class_id), 48))
        if not self.serves_clicks:
            self._paint_handles(painter, view, [shape for _, shape in selected])
        if len(selected) == 1 and (clicks := selected[0][1].clicks) is not None:
            draw_clicks(painter, view, clicks)

    def _paint_handles(self, painter: QPainter, view: Viewport, selected: list[Annotation]) -> None:
        for curve in outline(selected[0]) if len(selected) == 1 else ():
            draw_handles(painter, _spaced(view.to_widget(curve)), radius=2.6, square=False)
        for shape in selected if len(selected) <= _MOST_WITH_HANDLES else ():
            roomy = len(selected) == 1 and min(shape.box.width, shape.box.height) * view.scale > 6 * REACH
            draw_handles(painter, view.to_widget(handles(shape.box) if roomy else shape.box.corners))

    def _drawing(self, mark: Mark, shape: Annotation, in_question: bool = False) -> DrawnObject:
        marks, standing = self._marks, standing_of(mark)
        tag = f"{shape.label} ({standing})" if standing else shape.label
        if mark.proposed:
            tag = f"{shape.label}? {shape.score or 0:.2f}" + ("  ·  Enter or X" if in_question else "")
        of_class, selected = self._session.classes.get(mark.class_id), marks.is_selected(mark)
        names = of_class.keypoints if of_class and selected and marks.selected_count == 1 else ()
        return DrawnObject(
            shape,
            self._session.class_colour(mark.class_id),
            tag,
            mark.proposed or mark.left_out,
            selected or in_question,
            names,
        )

    def _spanned(self, drag: _Drag) -> Box | None:
        size = self._marks.size
        return drawn(drag.start, self._pointer.point, size) if self._pointer and size else None

    def _click(self, pointer: Pointer, *, adding: bool) -> None:
        grip = self._grip(pointer)
        if not adding:
            self._marks.select([grip.mark] if grip else [])
        elif grip:
            self._marks.toggle(grip.mark)

    def _grip(self, pointer: Pointer) -> Grip | None:
        return None if self.armed else grip_at(self._marks, pointer)

    def _aim(self) -> None:
        self._hover = self._grip(self._pointer) if self._pointer else None
        self.cursor = self._hover.cursor if self._hover else Qt.CursorShape.CrossCursor

    def _on_marks(self) -> None:
        if not self._drag:
            self._aim()
        clicked, before = self._clicked(), self._still
        self._still = clicked and (
            [one for one in self._marks.all if one is not clicked[0]],
            dict(self._session.classes),
        )
        (self.moved if clicked and self._still == before else self.changed).emit()

    def _drop(self) -> None:
        self._drag = None


def _spaced(points: np.ndarray) -> np.ndarray:
    """As many of a curve's points as can be told apart. Zooming in shows the rest."""
    travelled = np.r_[0, np.hypot(*np.diff(points, axis=0).T).cumsum()]
    return points[np.unique(travelled // _VERTEX_SPACING, return_index=True)[1]]
