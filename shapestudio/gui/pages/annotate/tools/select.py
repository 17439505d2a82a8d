"""The tool that is in hand when no other is: it selects, moves and reshapes, and draws a box on empty ground."""

from dataclasses import dataclass, field

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box
from shapestudio.gui.canvas.drawing import DASHED, draw_boxes, draw_handles
from shapestudio.gui.canvas.layer import Pointer
from shapestudio.gui.canvas.viewport import Viewport
from shapestudio.gui.pages.annotate.tools.box import BoxDrawingTool
from shapestudio.gui.pages.annotate.tools.gestures import REACH, Grip, grip_at, handles, is_drag
from shapestudio.gui.pages.annotate.tools.tool import SHIFT
from shapestudio.gui.pages.annotate.workbench import Workbench
from shapestudio.project import Mark
from shapestudio.project.reshaping import nearest_side, nearest_vertex, outline, with_vertex_after, without_vertex

_VERTEX_SPACING = 7
_MOST_WITH_HANDLES = 12
_ADDING = SHIFT | Qt.KeyboardModifier.ControlModifier


@dataclass(eq=False)
class _Drag:
    start: np.ndarray
    grip: Grip | None = None
    """With none, the drag spans a new box or a selection."""
    selecting: bool = False
    begun: bool = False
    held: list[Mark] = field(default_factory=list)
    shapes: list[Annotation] = field(default_factory=list)


class SelectTool(BoxDrawingTool):
    commands = ("select",)

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._hover: Grip | None = None
        self._drag: _Drag | None = None
        self.marks.changed.connect(self._aim)

    def cancel(self) -> bool:
        was_dragging, self._drag = self._drag is not None, None
        self.objects.preview()
        return super().cancel() or was_dragging

    def press(self, pointer: Pointer) -> None:
        self.pointer, grip = pointer, grip_at(self.marks, pointer)
        if pointer.modifiers & _ADDING:
            self._drag = _Drag(pointer.point, selecting=True)
            return
        if grip and not (grip.is_whole and self.marks.is_selected(grip.mark)):
            self.marks.select([grip.mark])
        self._drag = _Drag(pointer.point, grip, held=self.marks.selected if grip else [])

    def move(self, pointer: Pointer) -> None:
        self.pointer, drag = pointer, self._drag
        if drag is None:
            self._aim()
        elif drag.begun or is_drag(drag.start, pointer):
            drag.begun = True
            if drag.grip and self.marks.size:
                drag.shapes = drag.grip.dragged(drag.held, pointer.point - drag.start, self.marks.size)
                self.objects.preview(zip(drag.held, drag.shapes, strict=True))
            elif not drag.selecting:
                self.corner = drag.start
        self.moved.emit()

    def release(self, pointer: Pointer) -> None:
        self.move(pointer)
        drag, marks, self._drag = self._drag, self.marks, None
        if drag is None:
            return
        if not drag.begun:
            self._click(pointer, adding=drag.selecting)
        elif drag.grip:
            self.objects.preview()
            marks.place(drag.held, drag.shapes, drag.grip.title)
        elif drag.selecting:
            inside = Box.around([drag.start, pointer.point]).contains(marks.boxes.reshape(-1, 2, 2)).all(axis=1)
            marks.select([*marks.selected, *(marks.all[index] for index in np.flatnonzero(inside))])
        else:
            self.complete_box()
        self._aim()

    def double_click(self, pointer: Pointer) -> None:
        selected, reach = self.marks.selected, REACH * pointer.pixel
        shape = selected[0].annotation if len(selected) == 1 else None
        if shape and (vertex := nearest_vertex(shape, pointer.point, reach)):
            self.marks.reshape(selected, [without_vertex(shape, vertex)], "Remove vertex")
        elif shape and (vertex := nearest_side(shape, pointer.point, reach)):
            self.marks.reshape(selected, [with_vertex_after(shape, vertex, pointer.point)], "Add vertex")
        else:
            self.press(pointer)

    def leave(self) -> None:
        if not self._drag:
            self.pointer = None
            self._aim()

    def nudge(self, shift: np.ndarray) -> None:
        if not self._drag:
            super().nudge(shift)

    def paint_live(self, painter: QPainter, view: Viewport) -> None:
        if not self.command:
            return
        drag, selected = self._drag, list(map(self.objects.shape_of, self.marks.selected))
        for curve in outline(selected[0]) if len(selected) == 1 else ():
            draw_handles(painter, _spaced(view.to_widget(curve)), radius=2.6, square=False)
        for shape in selected if len(selected) <= _MOST_WITH_HANDLES else ():
            roomy = len(selected) == 1 and min(shape.box.width, shape.box.height) * view.scale > 6 * REACH
            draw_handles(painter, view.to_widget(handles(shape.box) if roomy else shape.box.corners))
        if drag and drag.selecting and self.pointer:
            draw_boxes(painter, [view.rect(Box.around([drag.start, self.pointer.point]))], "white", DASHED)
        elif not (drag.grip if drag else self._hover):
            self.paint_box(painter, view)

    def _click(self, pointer: Pointer, *, adding: bool) -> None:
        grip = grip_at(self.marks, pointer)
        if not adding:
            self.marks.select([grip.mark] if grip else [])
        elif grip:
            self.marks.toggle(grip.mark)

    def _aim(self) -> None:
        if not self._drag:
            self._hover = grip_at(self.marks, self.pointer) if self.pointer and self.command else None
            self.cursor = self._hover.cursor if self._hover else Qt.CursorShape.CrossCursor
            self.objects.hover(self._hover.mark if self._hover else None)
            self.moved.emit()


def _spaced(points: np.ndarray) -> np.ndarray:
    """As many of a curve's points as can be told apart. Zooming in shows the rest."""
    travelled = np.r_[0, np.hypot(*np.diff(points, axis=0).T).cumsum()]
    return points[np.unique(travelled // _VERTEX_SPACING, return_index=True)[1]]
