"""What was understood of the sketch: its strokes, and its PAS."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame

from shapestudio.geometry.boxes import Box
from shapestudio.gui.canvas.drawing import draw_lines, faded, polyline, round_pen
from shapestudio.gui.canvas.viewport import Viewport
from shapestudio.gui.controls.widgets import with_role
from shapestudio.gui.look.theme import THEMES, theme
from shapestudio.project.classes import CLASS_COLOURS
from shapestudio.render.words import counted
from shapestudio.workflows.in_project.sketching import Understood

_HEIGHT, _CAPTION_HEIGHT = 216, 30
_SHRUNK = 0.82
"""Neighbouring PAS share a segment. Drawn a little small, each can be told from the next."""


class Preview(QFrame):
    def __init__(self) -> None:
        super().__init__()
        with_role(self, "card")
        self.setFixedHeight(_HEIGHT)
        self.understood: Understood | None = None
        self.objection = ""

    def show_model(self, understood: Understood | None, objection: str) -> None:
        self.understood, self.objection = understood, objection
        self.setAccessibleName(objection)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        area, understood = QRectF(self.rect()), self.understood
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if understood is None:
                text = self.objection or "The strokes and PAS that are understood will appear here."
                painter.setPen(QColor(theme().warning if self.objection else theme().muted))
                centred = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(area.adjusted(32, 8, -32, -8), centred, text[0].upper() + text[1:])
                return
            half = QRectF(0, 0, area.width() / 2, area.height())
            view = self._panel(painter, half, understood, counted(len(understood.strokes), "stroke"))
            for number, stroke in enumerate(understood.strokes):
                painter.setPen(round_pen(_colour(number), 2))
                painter.drawPolyline(polyline(view.to_widget(stroke)))
            view = self._panel(painter, half.translated(half.width(), 0), understood, f"{len(understood.pas):,} PAS")
            painter.setPen(round_pen(faded(theme().faint, 150), 1))
            for stroke in understood.strokes:
                painter.drawPolyline(polyline(view.to_widget(stroke)))
            for number, ends in enumerate(view.to_widget(understood.pas)):
                middle = ends.mean(axis=(0, 1))
                pen = round_pen(_colour(number), 1.8)
                draw_lines(painter, middle + _SHRUNK * (ends - middle), pen)

    def _panel(self, painter: QPainter, area: QRectF, understood: Understood, caption: str) -> Viewport:
        painter.setPen(QColor(theme().muted))
        painter.drawText(
            area.adjusted(0, area.height() - _CAPTION_HEIGHT, 0, -4), Qt.AlignmentFlag.AlignCenter, caption
        )
        return Viewport.fitting(
            Box.around(np.vstack(understood.strokes)), area.adjusted(18, 16, -18, -_CAPTION_HEIGHT - 4)
        )


def _colour(number: int) -> QColor:
    """The classes' colours are made for photographs, and some are too pale for white paper."""
    return QColor(CLASS_COLOURS[number % len(CLASS_COLOURS)]).darker(122 if theme() is THEMES["light"] else 100)
