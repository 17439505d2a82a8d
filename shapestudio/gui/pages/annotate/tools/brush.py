"""The brush, which paints an object's mask, and the eraser."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QImage, QKeyEvent, QPainter, QPen

from shapestudio.gui.canvas.drawing import HALO, polyline, round_pen
from shapestudio.gui.canvas.layer import Pointer
from shapestudio.gui.canvas.viewport import Viewport
from shapestudio.gui.controls.widgets import Slider, frame, label, row
from shapestudio.gui.pages.annotate.tools.area import AreaTool
from shapestudio.gui.pages.annotate.tools.gestures import mark_at
from shapestudio.gui.pages.annotate.tools.tool import NEXT_OBJECT, REVERSING, is_plain
from shapestudio.gui.pages.annotate.workbench import Workbench
from shapestudio.project import Mark, polygon_edits
from shapestudio.project.reshaping import covers

_WIDTHS = 3, 200, 24
"""The least, the greatest and the first, in the widget's pixels. So zooming in makes the brush finer."""
_WIDTH_STEP = 1.25
_PATH_STEP = 2
"""In the widget's pixels."""
_WET = 0.55
"""The opacity of a stroke until the button is let go."""


class BrushTool(AreaTool):
    """The selected object takes the strokes."""

    commands = ("brush", "erase")

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.width = Slider(*_WIDTHS)
        self.width.setFixedWidth(90)
        self.width.setToolTip("The width of the brush on the screen  ([ and ])")
        self.options = frame(row(label("Size", "muted"), self.width))
        self._removes = False
        self._radius = 0.0
        self._wet: tuple[Viewport, QImage, int] | None = None
        """The stroke so far as a picture, since a long one is slow to paint; and how many of its points that has."""
        self.width.valueChanged.connect(self.moved)
        self.marks.changed.connect(self.state_changed)
        bench.actions.bind(
            wider=lambda: self.width.setValue(int(np.ceil(self.width.value() * _WIDTH_STEP))),
            narrower=lambda: self.width.setValue(int(self.width.value() / _WIDTH_STEP)),
        )

    def hints(self) -> list[str]:
        selected = bool(self.marks.selected)
        if self.command == "erase":
            return [f"Drag to erase from {'the selection' if selected else 'all objects'}", "[ and ] change the size"]
        first = "Drag to add to the selected object" if selected else "Paint a new object, or start on one to extend it"
        return [first, "Shift erases", *["Enter goes on to the next object"] * selected, "[ and ] change the size"]

    def cancel(self) -> bool:
        self._wet = None
        return super().cancel()

    def press(self, pointer: Pointer) -> None:
        self.pointer, self.path, self._wet = pointer, [pointer.point], None
        self._removes = (self.command == "erase") != bool(pointer.modifiers & REVERSING)
        self._radius = self.width.value() / 2 * pointer.pixel
        if not (self._removes or self._target()):
            under = mark_at(self.marks, pointer)
            self.marks.select([under] if under and covers(under.annotation, pointer.point[None])[0] else [])
        self.moved.emit()

    def move(self, pointer: Pointer) -> None:
        self.extend(pointer, _PATH_STEP)
        super().move(pointer)

    def release(self, pointer: Pointer) -> None:
        if not self.path:
            return
        area = polygon_edits.brush_stroke(np.array([*self.path, pointer.point]), self._radius)
        self.cancel()
        if self._removes:
            self.remove(area, "Erase")
        else:
            self.add(self._target(), self.within_image(area), "Paint")

    def wants_key(self, event: QKeyEvent) -> bool:
        return bool(self.marks.selected_objects) and is_plain(event, *NEXT_OBJECT)

    def key(self, event: QKeyEvent) -> bool:
        if not self.wants_key(event):
            return super().key(event)
        self.marks.select([])
        return True

    def paint_live(self, painter: QPainter, view: Viewport) -> None:
        if self.path:
            painter.setOpacity(_WET)
            painter.drawImage(0, 0, self._wet_stroke(painter, view))
            painter.setOpacity(1)
        if self.command and self.pointer:
            centre, radius = QPointF(*view.to_widget(self.pointer.point)), self.width.value() / 2
            line = Qt.PenStyle.DashLine if self.command == "erase" else Qt.PenStyle.SolidLine
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for pen in (QPen(HALO, 3), QPen(QColor("white"), 1, line)):
                painter.setPen(pen)
                painter.drawEllipse(centre, radius, radius)

    def _target(self) -> Mark | None:
        return self.marks.selected[0] if len(self.marks.selected) == 1 else None

    def _wet_stroke(self, painter: QPainter, view: Viewport) -> QImage:
        if self._wet is None or self._wet[0] != view:
            ratio = painter.device().devicePixelRatioF()
            picture = QImage(painter.window().size() * ratio, QImage.Format.Format_ARGB32_Premultiplied)
            picture.setDevicePixelRatio(ratio)
            picture.fill(Qt.GlobalColor.transparent)
            self._wet = view, picture, 1
        _, picture, done = self._wet
        target, points = self._target(), view.to_widget(np.array(self.path[done - 1 :]))
        colour = self.colour(removes=self._removes)
        colour = self.session.class_colour(target.class_id) if target and not self._removes else colour
        with QPainter(picture) as wet:
            wet.setRenderHint(QPainter.RenderHint.Antialiasing)
            wet.setPen(round_pen(colour, 2 * self._radius * view.scale))
            wet.drawPoint(QPointF(*points[0]))
            wet.drawPolyline(polyline(points))
        self._wet = view, picture, len(self.path)
        return picture
