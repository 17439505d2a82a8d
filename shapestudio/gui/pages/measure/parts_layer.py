"""Rigid parts over their photograph: coloured by their deviation, or one of them in a step of its fit."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter

from shapestudio.detection.rigid.report import PartReport
from shapestudio.geometry.boxes import Box
from shapestudio.gui.canvas.drawing import HALO, draw_curves, draw_lines, draw_tag, faded, polyline, round_pen
from shapestudio.gui.canvas.layer import Layer, Pointer
from shapestudio.gui.canvas.viewport import Viewport
from shapestudio.measuring.parts import FAIL, PASS
from shapestudio.render.deviations import FAULT, HIDDEN, SCALE, DrawnPart, FitFrame
from shapestudio.render.graphics import GREEN, NIGHT, SKY, VERMILION, WHITE, YELLOW

_RING = 13
"""Pixels of the screen around the worst place."""
_LEAST_TAGGED = 36
"""Pixels of the screen. A tag would hide a smaller part."""
_SWATCH, _INSET, _DASHES = 30, 10, (2, 3)


class ShownPart(NamedTuple):
    row: int
    number: int
    """On its image."""
    box: Box
    report: PartReport
    limit: float
    result: str | None
    drawn: DrawnPart


class PartsLayer(Layer):
    clicked = Signal(int)
    """The row of a part."""
    opened = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[ShownPart] = []
        self.chosen: ShownPart | None = None
        self.frame: FitFrame | None = None
        """Of the chosen part's fit. It is shown in place of all deviations."""

    def paint(self, painter: QPainter, view: Viewport) -> None:
        if self.frame:
            draw_curves(painter, map(view.to_widget, self.frame.strokes), YELLOW, width=1.5)
            _draw_dots(painter, view.to_widget(self.frame.edges), SKY, 3)
            return
        area = QRectF(painter.window())
        in_view = [one for one in self.parts if view.rect(one.box).intersects(area)]
        for one in sorted(in_view, key=lambda one: one is self.chosen):
            _draw_part(painter, view, one.drawn, 3 if one is self.chosen else 2)
        for one in in_view:
            is_chosen, rect = one is self.chosen, view.rect(one.box)
            if is_chosen or one.result == FAIL:
                _draw_ring(painter, view.to_widget(np.array(one.report.inspection.worst)), is_chosen)
            if is_chosen or max(rect.width(), rect.height()) >= _LEAST_TAGGED:
                text = f"#{one.number}  {one.result or f'{one.report.deviation:.2f} px'}"
                colour = {PASS: GREEN, FAIL: VERMILION}.get(one.result or "", WHITE)
                draw_tag(painter, QRectF(rect.center().x() - 24, rect.top(), 0, 0), text, colour, hollow=not is_chosen)
        if self.parts:
            _draw_key(painter, (self.chosen or self.parts[0]))

    def press(self, pointer: Pointer) -> None:
        if under := [one for one in self.parts if one.box.contains(pointer.point)]:
            nearest = min(under, key=lambda one: np.hypot(*(pointer.point - one.report.inspection.centre)))
            self.clicked.emit(nearest.row)

    def double_click(self, pointer: Pointer) -> None:
        self.opened.emit()


def _draw_part(painter: QPainter, view: Viewport, part: DrawnPart, width: float) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    lines = {colour: [polyline(view.to_widget(one)) for one in own] for colour, own in part.stretches.items()}
    # All halos first, or each would cut into the stretch before it.
    for is_halo in (True, False):
        for colour, own in lines.items():
            thick = 1.2 if colour == HIDDEN else width
            pen = round_pen(HALO if is_halo else colour, thick + 2 * is_halo)
            if colour == HIDDEN and not is_halo:
                pen.setDashPattern(_DASHES)
            painter.setPen(pen)
            for line in own:
                painter.drawPolyline(line)
    for colour, ends in part.whiskers.items():
        draw_lines(painter, view.to_widget(ends), round_pen(colour, 1.2))
    _draw_dots(painter, view.to_widget(part.extras), FAULT, width)


def _draw_dots(painter: QPainter, points: np.ndarray, colour: str, width: float) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for pen in (round_pen(HALO, width + 1.5), round_pen(colour, width)):
        painter.setPen(pen)
        painter.drawPoints(polyline(points))


def _draw_ring(painter: QPainter, centre: np.ndarray, is_chosen: bool) -> None:
    angles = np.linspace(0, 2 * np.pi, 33)
    ring = centre + _RING * np.column_stack([np.cos(angles), np.sin(angles)])
    draw_curves(painter, [ring], WHITE, width=2 if is_chosen else 1.2)


def _draw_key(painter: QPainter, part: ShownPart) -> None:
    """On the picture, so that an exported view explains itself."""
    metrics, limit = painter.fontMetrics(), part.report.inspection.written(part.limit)
    line, bottom = metrics.height(), painter.window().height() / painter.device().devicePixelRatioF() - _INSET
    others = ((FAULT, "missing or extra"), (HIDDEN, "hidden"))
    width = len(SCALE) * _SWATCH + sum(metrics.horizontalAdvance(text) + 14 for _, text in others) + 16
    card = QRectF(_INSET, bottom - line - 20, width, line + 20)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(faded(NIGHT, 215))
    painter.drawRoundedRect(card, 4, 4)
    left, top = card.left() + 8, card.top() + 8
    for place, colour in enumerate(SCALE):
        painter.fillRect(QRectF(left + place * _SWATCH, top, _SWATCH, 4), QColor(colour))
    painter.setPen(QColor(WHITE))
    for place, text in ((1, f"−{limit}"), (len(SCALE) - 1, f"+{limit}")):
        painter.drawText(QRectF(left + place * _SWATCH - 40, top + 6, 80, line), Qt.AlignmentFlag.AlignCenter, text)
    left += len(SCALE) * _SWATCH
    for colour, text in others:
        left, room = left + 14, metrics.horizontalAdvance(text)
        pen = round_pen(colour, 1.2 if colour == HIDDEN else 3)
        pen.setDashPattern(_DASHES if colour == HIDDEN else [])
        draw_lines(painter, np.array([[left, top + 2], [left + room, top + 2]]), pen)
        painter.setPen(QColor(WHITE))
        painter.drawText(QRectF(left, top + 6, room + 1, line), Qt.AlignmentFlag.AlignCenter, text)
        left += room
