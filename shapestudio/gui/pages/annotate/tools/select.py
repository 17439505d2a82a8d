"""The tool that is in hand when no other is: it selects, moves and reshapes, and draws a box everywhere else."""

from dataclasses import dataclass, field

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box
from shapestudio.gui.canvas.drawing import DASHED, MOST_NAMED, draw_boxes, draw_handles
from shapestudio.gui.canvas.layer import Pointer
from shapestudio.gui.canvas.viewport import Viewport
from shapestudio.gui.pages.annotate.marks import Key, key_of
from shapestudio.gui.pages.annotate.tools.box import BoxDrawingTool
from shapestudio.gui.pages.annotate.tools.gestures import REACH, Grip, can_resize, grip_at, handles, is_drag, mark_at
from shapestudio.gui.pages.annotate.tools.tool import SHIFT
from shapestudio.gui.pages.annotate.tools.vertices import Vertices, draw_vertices
from shapestudio.gui.pages.annotate.workbench import Workbench
from shapestudio.project import Mark
from shapestudio.project.reshaping import Size, moved, resized, shift_within, with_vertex_added, with_vertices_moved

_ADDING = SHIFT | Qt.KeyboardModifier.ControlModifier


@dataclass(eq=False)
class _Drag:
    start: np.ndarray
    grip: Grip | None = None
    """With none, the drag spans a new box or a selection."""
    selecting: bool = False
    begun: bool = False
    held: list[Mark] = field(default_factory=list)
    vertices: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))
    shift: np.ndarray = field(default_factory=lambda: np.zeros(2))


class SelectTool(BoxDrawingTool):
    commands = ("select",)

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.vertices = Vertices(self.session, self.marks)
        self._hover: Grip | None = None
        self._drag: _Drag | None = None
        self._rested: np.ndarray | None = None
        """Where the cursor was when a whole object was last selected or dragged, until it has moved on."""
        self._selection: list[Key] = []
        self.marks.changed.connect(self._on_marks)

    def hints(self) -> list[str]:
        if count := len(self.vertices.chosen):
            chosen = f"{count:,} {'vertices' if count > 1 else 'vertex'}"
            return [f"{chosen} selected", "Drag or use the arrows to move", "Del removes", "Esc lets go"]
        return []

    def cancel(self) -> bool:
        was_busy, self._drag = self._drag is not None, None
        self.objects.preview()
        if not was_busy and len(self.vertices.chosen):
            self.vertices.choose()
            was_busy = True
        return super().cancel() or was_busy

    def delete(self) -> bool:
        """The selected vertices, or the one that is pointed at. A cursor on the outline never means the object."""
        if len(self.vertices.chosen):
            self.vertices.remove(self.vertices.chosen)
        elif (grip := self._aimed()) and grip.vertex is not None:
            self.vertices.remove(grip.vertex[None])
        elif grip:
            self.session.remarked.emit("Point at a vertex to remove it, or away from the outline to delete the object")
        else:
            return self._drag is not None
        return True

    def nudge(self, shift: np.ndarray) -> None:
        if self._drag:
            return
        if len(self.vertices.chosen):
            self.vertices.move(self.vertices.chosen, shift)
        else:
            super().nudge(shift)

    def press(self, pointer: Pointer) -> None:
        self.pointer = pointer
        self._hover = grip = grip_at(self.marks, pointer)
        selecting = bool(pointer.modifiers & _ADDING)
        self._drag = _Drag(pointer.point, grip if grip and grip.holds and not selecting else None, selecting)

    def move(self, pointer: Pointer) -> None:
        self.pointer, drag = pointer, self._drag
        if self._rested is not None and is_drag(self._rested, pointer):
            self._rested = None
        if drag is None:
            self._aim()
        elif drag.begun or is_drag(drag.start, pointer):
            if not drag.begun:
                self._begin(drag)
            self._follow(drag, pointer)
        self.moved.emit()

    def release(self, pointer: Pointer) -> None:
        self.move(pointer)
        drag, self._drag = self._drag, None
        if drag is None:
            return
        self._rested = None if self._hover and self._hover.is_on_outline else pointer.point
        if not drag.begun:
            self._click(pointer, adding=drag.selecting)
        elif drag.selecting:
            self._select_within(Box.around([drag.start, pointer.point]))
        elif self.corner is not None:
            self.complete_box()
        else:
            self._drop(drag)
        self._on_marks()

    def double_click(self, pointer: Pointer) -> None:
        """On a vertex it removes that, and on a side it adds one."""
        grip, point = grip_at(self.marks, pointer), pointer.point
        if not (grip and grip.is_on_outline) or self._rested is not None or pointer.modifiers & _ADDING:
            self.press(pointer)
        elif grip.vertex is not None and np.hypot(*(grip.vertex - point)) <= REACH * pointer.pixel:
            self.vertices.remove(grip.vertex[None])
        else:
            self.vertices.choose()
            inside = np.clip(point, 0, self.marks.size)
            self.marks.reshape([grip.mark], [with_vertex_added(grip.mark.annotation, point, inside)], "Add vertex")

    def leave(self) -> None:
        if not self._drag:
            self.pointer = None
            self._aim()

    def paint_live(self, painter: QPainter, view: Viewport) -> None:
        if not self.command:
            return
        drag, selected = self._drag, self.marks.selected
        shapes = list(map(self.objects.shape_of, selected if len(selected) <= MOST_NAMED else ()))
        if len(shapes) == 1:
            draw_vertices(painter, view, shapes[0], self._marked_vertices())
        for shape in filter(can_resize, shapes):
            roomy = len(shapes) == 1 and min(shape.box.width, shape.box.height) * view.scale > 6 * REACH
            draw_handles(painter, view.to_widget(handles(shape.box) if roomy else shape.box.corners))
        if drag and drag.selecting and self.pointer:
            draw_boxes(painter, [view.rect(Box.around([drag.start, self.pointer.point]))], "white", DASHED)
        elif self.corner is not None or not (self._hover and self._hover.holds):
            self.paint_box(painter, view)

    def _marked_vertices(self) -> np.ndarray:
        """Those that a drag or Del would take."""
        if (drag := self._drag) and len(drag.vertices) and self.corner is None:
            return drag.vertices + drag.shift
        grip = None if drag else self._aimed()
        return np.vstack([self.vertices.chosen, *([] if grip is None or grip.vertex is None else [grip.vertex])])

    def _aimed(self) -> Grip | None:
        """The place on the outline that the user has pointed at. A click that selects may land near one by chance."""
        return self._hover if self._hover and self._hover.is_on_outline and self._rested is None else None

    def _begin(self, drag: _Drag) -> None:
        drag.begun = True
        if grip := drag.grip:
            if not self.marks.is_selected(grip.mark):
                self.marks.select([grip.mark])
            drag.held = self.marks.selected
            if grip.vertex is not None:
                drag.vertices = self.vertices.with_company(grip.vertex)

    def _follow(self, drag: _Drag, pointer: Pointer) -> None:
        grip, size, drag.shift = drag.grip, self.marks.size, pointer.point - drag.start
        if not (grip and size) or grip.means_new_box(drag.start, pointer.point, just_drawn=self.marks.just_drawn):
            self.corner = None if drag.selecting else drag.start
            self.objects.preview()
            return
        self.corner = None
        if len(drag.vertices):
            drag.shift = self.vertices.allowed(drag.vertices, drag.shift)
        if grip.sides or grip.is_on_outline:
            self.objects.preview([(grip.mark, _reshaped(drag, grip, size))])
        else:
            drag.shift = shift_within([mark.annotation for mark in drag.held], drag.shift, size)
            self.objects.preview(shift=drag.shift)

    def _drop(self, drag: _Drag) -> None:
        marks, grip, size = self.marks, drag.grip, self.marks.size
        if not (grip and size):
            return
        if len(drag.vertices):
            self.vertices.move(drag.vertices, drag.shift)
        elif grip.sides or grip.on_outline:
            marks.place(drag.held, [_reshaped(drag, grip, size)], "Resize" if grip.sides else "Add vertex")
        else:
            marks.place(drag.held, [moved(mark.annotation, drag.shift) for mark in drag.held], "Move")
        self.objects.preview()

    def _click(self, pointer: Pointer, *, adding: bool) -> None:
        grip = grip_at(self.marks, pointer)
        if grip and grip.vertex is not None and np.hypot(*(grip.vertex - pointer.point)) <= REACH * pointer.pixel:
            self.vertices.toggle(grip.vertex) if adding else self.vertices.choose(grip.vertex[None])
            return
        # A near miss of a vertex holds it in a drag, but must not keep a click from the neighbour.
        mark = mark_at(self.marks, pointer) or (grip.mark if grip else None)
        if not adding:
            self.vertices.choose()
            self.marks.select([mark] if mark else [])
        elif mark and not len(self.vertices.chosen):
            self.marks.toggle(mark)

    def _select_within(self, band: Box) -> None:
        """Whole objects, or if it holds none, vertices of the selected one."""
        marks = self.marks
        inside = [
            marks.all[index] for index in np.flatnonzero(band.contains(marks.boxes.reshape(-1, 2, 2)).all(axis=1))
        ]
        if inside:
            marks.select([*marks.selected, *inside])
        else:
            self.vertices.choose(np.vstack([self.vertices.chosen, self.vertices.within(band)]))

    def _on_marks(self) -> None:
        before, self._selection = self._selection, list(map(key_of, self.marks.selected))
        if self._selection != before and self.pointer:
            self._rested = self.pointer.point
        self.vertices.follow()
        self._aim()
        self.state_changed.emit()

    def _aim(self) -> None:
        if not self._drag:
            self._hover = grip_at(self.marks, self.pointer) if self.pointer and self.command else None
            self.cursor = self._hover.cursor if self._hover else Qt.CursorShape.CrossCursor
            self.objects.hover(self._hover.mark if self._hover else None)
            self.moved.emit()


def _reshaped(drag: _Drag, grip: Grip, size: Size) -> Annotation:
    shape = grip.mark.annotation
    if grip.sides:
        return resized(shape, grip.sides, drag.shift, size)
    if grip.on_outline:
        return with_vertex_added(shape, drag.start, np.clip(drag.start + drag.shift, 0, size))
    return with_vertices_moved(shape, drag.vertices, drag.shift)
