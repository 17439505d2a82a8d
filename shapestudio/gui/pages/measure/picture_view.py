"""The current photograph, with what was measured drawn where it was measured."""

import numpy as np
from PySide6.QtCore import QRectF, Signal
from PySide6.QtGui import QPainter

from shapestudio.geometry.scale import Scale
from shapestudio.gui.canvas.canvas import Canvas
from shapestudio.gui.canvas.drawing import DrawnObject, draw_curves, draw_handles, draw_objects, draw_tag
from shapestudio.gui.canvas.layer import Layer, Pointer
from shapestudio.gui.canvas.panel import CanvasPanel
from shapestudio.gui.canvas.tags import TagPlaces
from shapestudio.gui.canvas.viewport import Viewport
from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.controls.widgets import column, tool
from shapestudio.gui.pages.measure.ruler import Ruler
from shapestudio.gui.pages.measure.view import MeasureView
from shapestudio.gui.state.session import Session
from shapestudio.measuring.measurements import Measurements
from shapestudio.render.graphics import SKY, WHITE, YELLOW
from shapestudio.render.morphometrics import Gauge, gauges, scale_bar

_LONGEST_BAR, _BAR_INSET = 140, 16
_LEAST_CAPTIONED = 30
"""Pixels of the screen. The caption of a shorter gauge would hide it."""
_LEAST_NAMED = 300
"""Pixels of the screen. On a smaller object, the names of its landmarks would hide the measurements."""


def drawn(session: Session, table: Measurements, row: int, *, chosen: bool) -> DrawnObject:
    one = table.annotations[row]
    class_id = next((own.id for own in session.classes.values() if own.name == one.label), None)
    rows = table.rows_on(table.image_of[row])
    names = table.forms.landmarks[one.label].names if chosen else ()
    tag = one.label + f" #{row - rows.start + 1}" * (len(rows) > 1)
    return DrawnObject(one, session.class_colour(class_id), tag, one.is_detection, chosen and len(rows) > 1, names)


class _Overlay(Layer):
    clicked = Signal(object)
    opened = Signal()

    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        self._canvas = canvas
        self.objects: list[DrawnObject] = []
        self.gauges: list[Gauge] = []
        self.scale: Scale | None = None

    def paint(self, painter: QPainter, view: Viewport) -> None:
        objects = [
            one if one.annotation.box.size * view.scale >= _LEAST_NAMED else one._replace(keypoint_names=())
            for one in self.objects
        ]
        draw_objects(painter, view, objects)
        area = QRectF(self._canvas.rect())
        places = TagPlaces(area, np.empty((0, 4)))
        for gauge in self.gauges:
            _draw_gauge(painter, view.to_widget(gauge.points), gauge.caption, SKY if gauge.is_named else WHITE, places)
        if not self.scale:
            return
        if self.scale.ruler:
            ends = np.reshape(self.scale.ruler, (2, 2))
            caption = f"{np.linalg.norm(ends[1] - ends[0]) * self.scale.length:.5g} {self.scale.unit}"
            _draw_gauge(painter, view.to_widget(ends), caption, YELLOW, places)
        pixels, caption = scale_bar(self.scale, _LONGEST_BAR / view.scale)
        left, y = _BAR_INSET, area.bottom() - _BAR_INSET
        draw_curves(painter, [np.array([(left, y), (left + pixels * view.scale, y)])], WHITE, width=3)
        draw_tag(painter, QRectF(left, y - 4, 0, 0), caption, YELLOW, hollow=True)

    def press(self, pointer: Pointer) -> None:
        self.clicked.emit(pointer.point)

    def double_click(self, pointer: Pointer) -> None:
        self.opened.emit()


def _draw_gauge(painter: QPainter, points: np.ndarray, caption: str, colour: str, places: TagPlaces) -> None:
    """The caption of a length or width lies beyond its end, clear of the object."""
    draw_curves(painter, [points], colour, width=1.5)
    if colour == WHITE:
        x, y = (points[1] + 6).tolist()
        y += painter.fontMetrics().height() + 4
    else:
        x, y = (points[1] if len(points) > 2 else points.mean(axis=0)).tolist()
        x, y = x + 6, y + painter.fontMetrics().height() + 12
    if colour != SKY:
        draw_handles(painter, points, radius=2.5, square=False)
    if np.ptp(points, axis=0).max() >= _LEAST_CAPTIONED:
        draw_tag(painter, QRectF(x, y, 0, 0), caption, colour, hollow=True, places=places)


class PictureView(MeasureView):
    title = "Picture"
    hint = "Click an object to find its row  ·  Double-click to correct it  ·  U sets the scale from a ruler"
    opened = Signal()

    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__(session, actions)
        self.table: Measurements | None = None
        self.rows = range(0)
        """Those of the current image."""
        self.panel = CanvasPanel(session, actions, tool(actions["ruler"], "Ruler"))
        self.overlay, self.ruler = _Overlay(self.panel.canvas), Ruler()
        self.panel.canvas.add_layer(self.overlay, tool=True)
        self.panel.canvas.add_layer(self.ruler)
        self.setLayout(column(self.panel))
        self.setFocusProxy(self.panel)
        self.overlay.clicked.connect(self._pick_at)
        self.overlay.opened.connect(self.opened)
        session.image_changed.connect(self.ruler.forget)

    def hold_ruler(self, held: bool) -> None:
        self.ruler.forget()
        self.panel.canvas.use_tool(self.ruler if held else self.overlay)

    def show_table(self, table: Measurements) -> None:
        self.table = table

    def show_image(self, rows: range, scale: Scale | None) -> None:
        self.rows, self.overlay.scale = rows, scale

    def show_row(self, row: int | None) -> None:
        table, overlay = self.table, self.overlay
        overlay.objects = [drawn(self.session, table, one, chosen=one == row) for one in self.rows] if table else []
        overlay.gauges = list(gauges(table, row)) if table and row is not None and row in self.rows else []
        overlay.changed.emit()

    def _pick_at(self, point: np.ndarray) -> None:
        boxes = {row: one.annotation.box for row, one in zip(self.rows, self.overlay.objects, strict=True)}
        if under := [row for row, box in boxes.items() if box.contains(point)]:
            self.picked.emit(min(under, key=lambda row: boxes[row].area))
