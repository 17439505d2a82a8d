"""The tool with which a click makes an object, and further clicks add to its outline or take from it."""

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QPainter

from shapestudio.geometry.boxes import areas
from shapestudio.gui.canvas.drawing import draw_clicks
from shapestudio.gui.canvas.layer import Pointer
from shapestudio.gui.canvas.viewport import Viewport
from shapestudio.gui.pages.annotate.live_outliner import Target
from shapestudio.gui.pages.annotate.tools.box import BoxDrawingTool
from shapestudio.gui.pages.annotate.tools.tool import NEXT_OBJECT, REVERSING, is_plain
from shapestudio.gui.pages.annotate.workbench import Workbench
from shapestudio.project import Mark
from shapestudio.project.reshaping import Click, covers

_SLIP = 8
"""In the widget's pixels. A hand that clicks quickly moves this far without meaning to draw a box."""
_NEAR = 0.06
"""Of a box's size. A click on an end that its outline lacks often lands so far beyond it."""


def is_within_reach(selected: Mark, point: np.ndarray) -> bool:
    """Whether a click here is meant for this object, even if it lies on another."""
    box = selected.annotation.box
    return bool(box.grown(_NEAR * box.size).contains(point[None])[0])


class ClickTool(BoxDrawingTool):
    """The selected object is the one that takes the clicks. A drag draws a box."""

    clicked = Signal()

    commands = ("click_add", "click_remove")

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._outliner = bench.outliner
        self._unmade: Target | None = None
        self._pressed: Pointer | None = None
        self.marks.changed.connect(self.take_up)
        self._outliner.changed.connect(self._on_waiting)
        self._outliner.made.connect(self._on_made)
        self.session.image_changed.connect(self._let_go)

    @property
    def adds(self) -> bool:
        """What the left button does."""
        return self.command == "click_add"

    def take_up(self) -> None:
        if self.command and (image_id := self.marks.image_id):
            mark = self._selected()
            self._outliner.prepare(Target(image_id, mark.id if mark and not mark.proposed else None))

    def cancel(self) -> bool:
        self._let_go()
        return super().cancel()

    def hints(self) -> list[str]:
        if self._unmade or self._selected():
            left = "Click adds" if self.adds else "Click removes"
            other = "Right-click removes" if self.adds else "Q goes back to adding"
            return [left, other, "Enter goes on to the next object", "Ctrl+Z takes a click back", "Esc ends"]
        first = "Click an object to outline it, or drag a box" if self.adds else "Click what an outline should lose"
        return [first, *(["Enter accepts the proposal"] if self.marks.proposals else []), "Esc ends"]

    def press(self, pointer: Pointer) -> None:
        self._pressed = pointer

    def move(self, pointer: Pointer) -> None:
        start = self._pressed
        if start and np.abs(pointer.point - start.point).max() > _SLIP * pointer.pixel:
            self.corner, self._unmade = start.point, None
        super().move(pointer)

    def release(self, pointer: Pointer) -> None:
        self.move(pointer)
        start, self._pressed = self._pressed, None
        if self.corner is not None:
            self.complete_box()
        elif start:
            self._click(start.point, adds=self.adds != bool(start.modifiers & REVERSING))

    def double_click(self, pointer: Pointer) -> None:
        """Its first click has said it all."""

    def right_click(self, pointer: Pointer) -> bool:
        return self._click(pointer.point, adds=False) or super().right_click(pointer)

    def wants_key(self, event: QKeyEvent) -> bool:
        if event.matches(QKeySequence.StandardKey.Undo):
            return bool(self._outliner.waiting_clicks())
        in_hand = self._unmade or self.marks.selected_objects
        return bool(in_hand) and is_plain(event, *NEXT_OBJECT)

    def key(self, event: QKeyEvent) -> bool:
        if not self.wants_key(event):
            return super().key(event)
        if event.matches(QKeySequence.StandardKey.Undo):
            self._outliner.drop_last_click()
        else:
            self._unmade = None
            self.marks.select([])
            self.state_changed.emit()
        return True

    def paint_live(self, painter: QPainter, view: Viewport) -> None:
        if self.corner is not None:
            self.paint_box(painter, view)
        if waiting := self._outliner.waiting_clicks():
            painter.setOpacity(0.65)
            draw_clicks(painter, view, np.array(waiting, float))

    def _click(self, point: np.ndarray, *, adds: bool) -> bool:
        """Whether there was any use for it."""
        marks, image_id = self.marks, self.marks.image_id
        if not (image_id and marks.size and (point >= 0).all() and (point <= marks.size).all()):
            return False
        (x, y), mark = point.round(2).tolist(), self._selected()
        under = None if self._unmade else self._under(point)
        is_another = mark and under and under.annotation.polygons and not is_within_reach(mark, point)
        if under and (is_another or not mark):
            marks.select([mark := under])
            if adds and mark.annotation.polygons:
                return True  # It holds the point already.
        if mark and mark.proposed:
            marks.accept([mark])
            mark = self._selected()
        if not (self._unmade or mark):
            if not adds:
                return False
            marks.select([])
            self._unmade = Target(image_id, label=self.session.label)
        self._outliner.click(self._unmade or Target(image_id, mark.id if mark else None), Click(x, y, adds))
        self.clicked.emit()
        return True

    def _selected(self) -> Mark | None:
        selected = self.marks.selected
        return selected[0] if len(selected) == 1 and not selected[0].annotation.crowd else None

    def _under(self, point: np.ndarray) -> Mark | None:
        """The smallest object whose silhouette holds the point, or whose box does if it has none."""
        under = [
            mark for mark in self.marks.all if not mark.annotation.crowd and covers(mark.annotation, point[None])[0]
        ]
        return under[int(areas(np.array([mark.annotation.box for mark in under])).argmin())] if under else None

    def _on_made(self, target: Target) -> None:
        if target is self._unmade:
            self._unmade = None
            self.marks.select(mark for mark in self.marks.all if mark.id == target.id and not mark.proposed)

    def _on_waiting(self) -> None:
        if not self._outliner.waiting_clicks():
            self._unmade = None
        self.state_changed.emit()
        self.moved.emit()

    def _let_go(self) -> None:
        self._unmade = self._pressed = None
