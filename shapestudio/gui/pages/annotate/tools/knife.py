"""The tool that splits an object in two along a line."""

import numpy as np
import shapely
from PySide6.QtGui import QPainter

from shapestudio.annotations import Annotation
from shapestudio.gui.canvas.drawing import draw_curves
from shapestudio.gui.canvas.layer import Pointer
from shapestudio.gui.canvas.viewport import Viewport
from shapestudio.gui.pages.annotate.tools.area import AreaTool
from shapestudio.gui.pages.annotate.tools.gestures import is_drag
from shapestudio.gui.pages.annotate.workbench import Workbench
from shapestudio.project import Mark, polygon_edits

_STEP = 6
_OVERSHOOT = 10
"""In the widget's pixels: between the points of a cut, and how far it goes on at either end. A hand stops short."""


class KnifeTool(AreaTool):
    """It cuts along a drag, or straight between two clicks."""

    commands = ("split",)

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._is_pressed = False

    def hints(self) -> list[str]:
        return ["Drag across an object, or click on either side of it", "Esc ends"]

    def press(self, pointer: Pointer) -> None:
        self._is_pressed, self.path = True, self.path or [pointer.point]

    def move(self, pointer: Pointer) -> None:
        if self._is_pressed:
            self.extend(pointer, _STEP)
        super().move(pointer)

    def release(self, pointer: Pointer) -> None:
        self._is_pressed = False
        if self.path and (len(self.path) > 1 or is_drag(self.path[0], pointer)):
            path = [*self.path, pointer.point] if is_drag(self.path[-1], pointer) else self.path
            self.cancel()
            self._cut(_lengthened(np.array(path), _OVERSHOOT * pointer.pixel))

    def paint_live(self, painter: QPainter, view: Viewport) -> None:
        if self.path and self.pointer:
            draw_curves(painter, [view.to_widget(np.array([*self.path, self.pointer.point]))], "white", width=1.5)

    def _cut(self, line: np.ndarray) -> None:
        """Through the selection, or if it misses that, through whatever it crosses."""
        for marks in (self.marks.selected, self.near(shapely.LineString(line))):
            successors = [_parts(mark, line) for mark in marks]
            if any(len(parts) > 1 for parts in successors):
                self.marks.replace(marks, successors, "Split")
                return
        self.session.remarked.emit("The line must cross an object from one side to the other")


def _parts(mark: Mark, line: np.ndarray) -> list[Annotation]:
    return [polygon_edits.by_hand(mark.annotation, part) for part in polygon_edits.split(mark.annotation, line)]


def _lengthened(path: np.ndarray, by: float) -> np.ndarray:
    outward = path[[0, -1]] - path[[1, -2]]
    first, last = path[[0, -1]] + by * outward / np.hypot(*outward.T)[:, None]
    return np.vstack([first, path, last])
