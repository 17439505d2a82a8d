"""The tool with which an outline is drawn vertex by vertex, or freehand."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QPainter
from PySide6.QtWidgets import QButtonGroup

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import overlaps
from shapestudio.gui.canvas.drawing import draw_curves, draw_handles, faded, polyline
from shapestudio.gui.canvas.layer import Pointer
from shapestudio.gui.canvas.viewport import Viewport
from shapestudio.gui.controls.widgets import button, frame, row
from shapestudio.gui.pages.annotate.tools.area import AreaTool
from shapestudio.gui.pages.annotate.tools.gestures import REACH
from shapestudio.gui.pages.annotate.tools.tool import NEXT_OBJECT, SHIFT, is_plain
from shapestudio.gui.pages.annotate.tools.vertices import CHOSEN_COLOUR
from shapestudio.gui.pages.annotate.workbench import Workbench
from shapestudio.project import polygon_edits
from shapestudio.project.reshaping import with_polygons, without_outline

_MODES = {
    "New": "The polygon is a new object, or takes the place of the selected object's automatic outline",
    "Add": "The polygon is added to the selected object  (Shift at the first vertex)",
    "Cut": "The polygon is cut out of the selected object  (Alt at the first vertex)",
}
_CLOSING = (*NEXT_OBJECT, Qt.Key.Key_Space)
_FREEHAND_STEP = 8
"""In the widget's pixels, between the vertices that a drag leaves. A click that slips less is one vertex."""
_FILLS_BOX = 0.5
"""The overlap of a polygon's box with the selected one from which both are around the same object."""
_VEIL = 60
"""Opacity out of 255."""


class PolygonTool(AreaTool):
    commands = ("polygon",)

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.modes = {name: button(name, self.state_changed.emit, "choice") for name in _MODES}
        self.options = frame(row(*self.modes.values(), spacing=2))
        group = QButtonGroup(self)
        for name, one in self.modes.items():
            one.setCheckable(True)
            one.setToolTip(_MODES[name])
            group.addButton(one)
        self.modes["New"].setChecked(True)
        self._mode = "New"
        self._is_pressed = False

    def hints(self) -> list[str]:
        if self.path:
            return ["Click the first vertex or press Enter to close", "Right-click takes a vertex back", "Esc cancels"]
        return ["Click each vertex, or drag along the edge", "Shift adds to the selection", "Alt cuts from it"]

    def cancel(self) -> bool:
        self._is_pressed = False
        return super().cancel()

    def delete(self) -> bool:
        """The last vertex."""
        had_one, self.path = bool(self.path), self.path[:-1]
        self._show()
        return had_one

    def press(self, pointer: Pointer) -> None:
        self.pointer = pointer
        if self._closes(pointer):
            self._close()
            return
        if not self.path:
            chosen = next(name for name, one in self.modes.items() if one.isChecked())
            cuts = pointer.modifiers & Qt.KeyboardModifier.AltModifier
            self._mode = "Cut" if cuts else "Add" if pointer.modifiers & SHIFT else chosen
        self._is_pressed = True
        self.path.append(pointer.point)
        self._show()

    def move(self, pointer: Pointer) -> None:
        if self._is_pressed:
            self.extend(pointer, _FREEHAND_STEP)
        super().move(pointer)

    def release(self, pointer: Pointer) -> None:
        """A drag that comes back to its start closes the polygon."""
        was_pressed, self._is_pressed = self._is_pressed, False
        if was_pressed and self._closes(pointer):
            self._close()

    def double_click(self, pointer: Pointer) -> None:
        """Its first click has set the last vertex."""
        if len(self.path) >= 3:
            self._close()

    def right_click(self, pointer: Pointer) -> bool:
        return self.delete() or super().right_click(pointer)

    def wants_key(self, event: QKeyEvent) -> bool:
        takes_back = event.matches(QKeySequence.StandardKey.Undo) or event.matches(QKeySequence.StandardKey.Delete)
        return bool(self.path) and (takes_back or is_plain(event, *_CLOSING, Qt.Key.Key_Backspace))

    def key(self, event: QKeyEvent) -> bool:
        if not self.wants_key(event):
            return bool(self.path) or super().key(event)
        if not is_plain(event, *_CLOSING):
            self.delete()
        elif len(self.path) >= 3:
            self._close()
        else:
            self.session.remarked.emit("A polygon needs three vertices. Esc cancels it")
        return True

    def paint_live(self, painter: QPainter, view: Viewport) -> None:
        if not self.path:
            return
        closes = self.pointer is not None and self._closes(self.pointer)
        loose = [self.path[0] if closes else self.pointer.point] if self.pointer else []
        points, colour = view.to_widget(np.array([*self.path, *loose])), self.colour(removes=self._mode == "Cut")
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(faded(colour, _VEIL))
        painter.drawPolygon(polyline(points), Qt.FillRule.WindingFill)
        draw_curves(painter, [points], colour, width=1.5)
        draw_handles(painter, points[1 : len(self.path)], radius=2.6, square=False)
        draw_handles(painter, points[:1], radius=6 if closes else 4, square=False, fill=CHOSEN_COLOUR)

    def _closes(self, pointer: Pointer) -> bool:
        return len(self.path) >= 3 and np.hypot(*(pointer.point - self.path[0])) <= 1.5 * REACH * pointer.pixel

    def _close(self) -> None:
        area, selected = self.within_image(polygon_edits.lasso(np.array(self.path))), self.marks.selected
        self.cancel()
        one = selected[0] if len(selected) == 1 else None
        if self._mode == "Cut":
            self.remove(area, "Cut polygon out")
        elif self._mode == "Add" and one:
            self.add(one, area, "Add polygon")
        elif one and (new := polygon_edits.covering("", area)) and _outlines(new, one.annotation):
            self.marks.reshape([one], [with_polygons(without_outline(one.annotation), new.polygons)], "Draw polygon")
        else:
            self.add(None, area, "Draw polygon")
        self._show()

    def _show(self) -> None:
        self.state_changed.emit()
        self.moved.emit()


def _outlines(polygon: Annotation, shape: Annotation) -> bool:
    """Whether it is meant for this object, which has no outline of the user's yet."""
    return not shape.has_drawn_outline and overlaps(polygon.box, shape.box)[0, 0] >= _FILLS_BOX
