"""The sheet that is drawn on, and its three tools."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QImage, QKeyEvent, QPainter, QPen

from shapestudio.geometry.boxes import Box
from shapestudio.geometry.strokes import is_closed, length
from shapestudio.gui.canvas.canvas import Canvas
from shapestudio.gui.canvas.drawing import draw_curves, draw_handles, faded, polyline, round_pen
from shapestudio.gui.canvas.layer import Layer, Pointer
from shapestudio.gui.canvas.viewport import Viewport
from shapestudio.gui.look.theme import theme
from shapestudio.gui.pages.sketch.sketch_list import SketchList
from shapestudio.gui.pages.sketch.strokes import SHEET, Strokes, erased, same, smoothed
from shapestudio.gui.state.photos import Photo

TOOLS = ("pen", "points", "eraser")

# In the widget's pixels.
_ERASER_RADIUS = 10
_CLOSING_REACH = 9
_SHORTEST = 4
_INK_WIDTH = 2.5


class Pad(Layer):
    cursor = Qt.CursorShape.CrossCursor

    def __init__(self, sketches: SketchList) -> None:
        super().__init__()
        self._sketches = sketches
        self.tool, self.smoothing, self.colour = TOOLS[0], 0, ""
        self.underlay: Photo | None = None
        self.path: list[np.ndarray] = []
        """Of the stroke or the rub that is under way. A line of points is saved at each click."""
        self._rubbed: Strokes | None = None
        self._pointer: Pointer | None = None
        self.canvas = Canvas()
        self.canvas.setAccessibleName("Sketch pad")
        self.canvas.add_layer(self, tool=True)
        # The canvas needs a picture to zoom and pan. The paper is painted over it, in the theme's colour.
        blank = QImage(1, 1, QImage.Format.Format_ARGB32)
        blank.fill(Qt.GlobalColor.transparent)
        self.canvas.show_photo(Photo((int(SHEET.width), int(SHEET.height)), (blank,)))
        sketches.changed.connect(self._on_sketches)

    def choose(self, tool: str) -> None:
        self.tool = tool
        self.finish()

    def trace_over(self, photo: Photo | None) -> None:
        self.underlay = photo
        self.changed.emit()

    def finish(self) -> None:
        self.path, self._rubbed = [], None
        self.changed.emit()

    def paint(self, painter: QPainter, view: Viewport) -> None:
        sheet, strokes = view.rect(SHEET), self._sketches.strokes if self._rubbed is None else self._rubbed
        painter.setPen(QColor(theme().line))
        painter.setBrush(QColor(theme().field))
        painter.drawRect(sheet.toRect())
        if self.underlay:
            whole = Box(0, 0, *self.underlay.size)
            placed = Viewport.fitting(whole, sheet.adjusted(1, 1, 0, 0))
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(placed.rect(whole), self.underlay.level(placed.scale * self.canvas.devicePixelRatioF()))
            painter.fillRect(placed.rect(whole), faded(theme().field, 70))
        elif not strokes and not self.path:
            painter.setPen(QColor(theme().muted))
            painter.drawText(
                sheet, Qt.AlignmentFlag.AlignCenter, "Draw your object's outline here,\nor drop a drawing."
            )
        self._ink(painter, view, strokes)

    def paint_live(self, painter: QPainter, view: Viewport) -> None:
        pointer = self._pointer
        if self.tool == "eraser":
            if pointer:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QPen(QColor(theme().muted), 1))
                painter.setBrush(faded(theme().field, 150))
                painter.drawEllipse(QPointF(*view.to_widget(pointer.point)), _ERASER_RADIUS, _ERASER_RADIUS)
        elif self.path:
            ahead = (
                [self.path[0] if self._closes(pointer) else pointer.point] if pointer and self.tool == "points" else []
            )
            self._ink(painter, view, [np.array([*self.path, *ahead])])
            if self.tool == "points":
                draw_handles(painter, view.to_widget(np.array(self.path)), radius=3.5, square=False)

    def press(self, pointer: Pointer) -> None:
        self._pointer = pointer
        if self.tool != "points":
            self.path = [pointer.point]
            self.move(pointer)
        elif self._closes(pointer):
            self._set_line([*self.path, self.path[0]], "Close line")
        elif not self.path or _gap(pointer, self.path[-1]) > _SHORTEST:
            self._set_line([*self.path, pointer.point], "Add point")
        self.changed.emit()

    def move(self, pointer: Pointer) -> None:
        self._pointer = pointer
        if self.path and self.tool == "eraser":
            self.path.append(pointer.point)
            before = self._sketches.strokes if self._rubbed is None else self._rubbed
            self._rubbed = erased(before, np.array(self.path[-2:]), _ERASER_RADIUS * pointer.pixel)
            self.changed.emit()
        elif self.path and self.tool == "pen" and _gap(pointer, self.path[-1]) >= 1:
            self.path.append(pointer.point)
        self.moved.emit()

    def release(self, pointer: Pointer) -> None:
        if not self.path or self.tool == "points":
            return
        self.move(pointer)
        stroke = np.array([*self.path, self.path[0]] if self._closes(pointer) else self.path)
        left = self._rubbed
        self.finish()
        if left is None and length(stroke) > _SHORTEST * pointer.pixel:
            steadied = smoothed(stroke, self.smoothing)
            self._sketches.redraw(lambda strokes: [*strokes, steadied], "Draw stroke")
        elif left is not None and not same(left, self._sketches.strokes):
            self._sketches.redraw(lambda _: left, "Erase")

    def double_click(self, pointer: Pointer) -> None:
        if self.tool == "points":
            self.finish()
        else:
            self.press(pointer)

    def right_click(self, pointer: Pointer) -> bool:
        self.finish()
        return True

    def leave(self) -> None:
        self._pointer = None
        self.moved.emit()

    def key(self, event: QKeyEvent) -> bool:
        if not self.path:
            return False
        if event.key() in (Qt.Key.Key_Escape, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.finish()
        elif event.key() in (Qt.Key.Key_Backspace, Qt.Key.Key_Delete) and self.tool == "points":
            self._set_line(self.path[:-1], "Remove point")
        else:
            return False
        return True

    def _closes(self, pointer: Pointer) -> bool:
        if len(self.path) < 3 or _gap(pointer, self.path[0]) > _CLOSING_REACH:
            return False
        return length(np.array(self.path)) > 4 * _CLOSING_REACH * pointer.pixel

    def _set_line(self, points: list[np.ndarray], title: str) -> None:
        """A single point is no stroke, so the line is in the sketch only from its second."""
        replaced, line = len(self.path) > 1, [np.array(points)] if len(points) > 1 else []
        self.path = points
        if replaced or line:
            self._sketches.redraw(lambda strokes: [*(strokes[:-1] if replaced else strokes), *line], title)
        self.changed.emit()

    def _on_sketches(self) -> None:
        """Undo and redo move the end of the line that is under way. Closing it or changing sketch ends it."""
        if self.tool == "points" and len(self.path) > 1:
            ours = [one for one in self._sketches.strokes[-1:] if np.array_equal(one[0], self.path[0])]
            self.path = list(ours[0]) if ours and not is_closed(ours[0]) else []
        self.changed.emit()

    def _ink(self, painter: QPainter, view: Viewport, strokes: Strokes) -> None:
        curves = [view.to_widget(stroke) for stroke in strokes]
        if self.underlay:
            draw_curves(painter, curves, self.colour, width=_INK_WIDTH)
            return
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(round_pen(theme().text, _INK_WIDTH))
        for curve in curves:
            painter.drawPolyline(polyline(curve))


def _gap(pointer: Pointer, point: np.ndarray) -> float:
    """In the widget's pixels."""
    return float(np.linalg.norm(pointer.point - point)) / pointer.pixel
