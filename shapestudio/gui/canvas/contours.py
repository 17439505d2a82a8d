"""What the learner sees of a photograph: its boundaries, their straight segments, and pairs of those."""

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtGui import QColor, QPainter, QPen

from shapestudio.gui.canvas.drawing import draw_lines, faded, polyline, round_pen
from shapestudio.gui.canvas.layer import Layer
from shapestudio.gui.canvas.viewport import Viewport
from shapestudio.project.classes import CLASS_COLOURS

if TYPE_CHECKING:
    from shapestudio.features.contours import Contours

KINDS = ("boundaries", "segments", "pas")

_VEIL = QColor(8, 10, 14, 150)
_SEGMENT_COLOUR = "#5fe3e0"
_MOST_PAS = 150


class ContourLayer(Layer):
    def __init__(self) -> None:
        super().__init__()
        self.contours: Contours | None = None
        self.kinds: set[str] = set()

    def show(self, contours: "Contours | None", kinds: set[str]) -> None:
        if (contours, kinds) != (self.contours, self.kinds):
            self.contours, self.kinds = contours, kinds
            self.changed.emit()

    def paint(self, painter: QPainter, view: Viewport) -> None:
        if self.contours is None or not self.kinds:
            return
        # Thin lines are legible on any photograph once it is dimmed.
        painter.fillRect(view.rect(self.contours.frame.region), _VEIL)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for kind, paint in zip(KINDS, (_paint_boundaries, _paint_segments, _paint_pas), strict=True):
            if kind in self.kinds:
                paint(painter, view, self.contours)


def _paint_boundaries(painter: QPainter, view: Viewport, contours: "Contours") -> None:
    """Brighter where stronger."""
    strengths, starts = contours.edgels.strengths, contours.chains.starts
    for stroke, start in zip(contours.chains.strokes(), starts, strict=False):
        strength = float(strengths[start : start + len(stroke)].mean())
        painter.setPen(QPen(faded("white", min(255, round(110 + 240 * strength))), 1))
        painter.drawPolyline(polyline(view.to_widget(stroke)))


def _paint_segments(painter: QPainter, view: Viewport, contours: "Contours") -> None:
    ends = view.to_widget(contours.segments.ends)
    draw_lines(painter, ends, QPen(QColor(_SEGMENT_COLOUR), 1))
    painter.setPen(round_pen(_SEGMENT_COLOUR, 3.5))
    painter.drawPoints(polyline(ends.reshape(-1, 2)))


def _paint_pas(painter: QPainter, view: Viewport, contours: "Contours") -> None:
    """All of them would cover each other, so the strongest that share no segment stand for the rest."""
    pas, used = contours.pas, set[int]()
    for index in np.argsort(-pas.strengths * np.sqrt(pas.scales)):
        if used.isdisjoint(members := pas.members[index].tolist()) and len(used) < 2 * _MOST_PAS:
            ends = view.to_widget(contours.segments.ends[members])
            colour = CLASS_COLOURS[len(used) // 2 % len(CLASS_COLOURS)]
            draw_lines(painter, ends, round_pen(colour, 2.5))
            draw_lines(painter, ends.mean(axis=1), QPen(faded(colour, 170), 1))
            used.update(members)
