"""Drawing a box: the gesture, which several tools share, and the tool that does nothing else."""

import numpy as np
from PySide6.QtGui import QPainter

from shapestudio.geometry.boxes import Box
from shapestudio.gui.canvas.drawing import draw_boxes, draw_crosshair, draw_tag
from shapestudio.gui.canvas.layer import Pointer
from shapestudio.gui.canvas.viewport import Viewport
from shapestudio.gui.pages.annotate.tools.gestures import is_drag
from shapestudio.gui.pages.annotate.tools.tool import Tool
from shapestudio.gui.pages.annotate.workbench import Workbench
from shapestudio.project.reshaping import SMALLEST_SIDE, drawn


class BoxDrawingTool(Tool):
    """It keeps track of the cursor, and of the first corner of a box that is being drawn."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.pointer: Pointer | None = None
        self.corner: np.ndarray | None = None

    def move(self, pointer: Pointer) -> None:
        self.pointer = pointer
        self.moved.emit()

    def leave(self) -> None:
        if self.corner is None:
            self.pointer = None
            self.moved.emit()

    def cancel(self) -> bool:
        was_drawing, self.corner = self.corner is not None, None
        self.moved.emit()
        return was_drawing

    def complete_box(self) -> None:
        box, self.corner = self._spanned(), None
        if box and self.pointer and min(box.width, box.height) >= max(SMALLEST_SIDE, 2 * self.pointer.pixel):
            self.marks.draw(box)
        self.moved.emit()

    def paint_box(self, painter: QPainter, view: Viewport) -> None:
        """And the crosshair, by which a corner is aimed."""
        if self.pointer and (size := self.marks.size):
            draw_crosshair(painter, view, self.pointer.point, size)
        if box := self._spanned():
            proposal = self.marks.replaced_by(box)
            label = proposal.annotation.label if proposal else self.session.label
            colour = self.session.class_colour(proposal.class_id if proposal else self.session.class_id)
            draw_boxes(painter, [view.rect(box)], colour)
            draw_tag(painter, view.rect(box), f"{label}  {box.width:.0f} × {box.height:.0f}", colour)

    def _spanned(self) -> Box | None:
        size = self.marks.size
        return (
            drawn(self.corner, self.pointer.point, size) if self.corner is not None and self.pointer and size else None
        )


class BoxTool(BoxDrawingTool):
    """The next drag, or pair of clicks, draws a box even if it starts on another."""

    commands = ("box",)

    def hints(self) -> list[str]:
        return ["Drag, or click two opposite corners", "Esc cancels"]

    def press(self, pointer: Pointer) -> None:
        if self.corner is None:
            self.corner = pointer.point

    def release(self, pointer: Pointer) -> None:
        self.move(pointer)
        if self.corner is not None and is_drag(self.corner, pointer):
            self.complete_box()
            self.finished.emit()

    def paint_live(self, painter: QPainter, view: Viewport) -> None:
        if self.command:
            self.paint_box(painter, view)
