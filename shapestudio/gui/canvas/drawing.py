"""Marks that stay legible on any photograph: a bright line over a dark one, and tags with their own ground."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPaintEngine, QPainter, QPen, QPolygonF, qGray

from shapestudio.annotations import Annotation
from shapestudio.gui.canvas.viewport import Viewport
from shapestudio.project.reshaping import outline

HALO = QColor(10, 12, 16, 150)
_INK = QColor("#101216")
_MOST_DETAILED = 60
"""With more objects than this, outlines are thin and tags are left off."""


def polyline(points: np.ndarray) -> QPolygonF:
    return QPolygonF([QPointF(x, y) for x, y in points.tolist()])


def is_vector(painter: QPainter) -> bool:
    """Whether the view is being exported as SVG, so that a cached picture will not do."""
    return painter.paintEngine().type() == QPaintEngine.Type.SVG


def faded(colour: str, alpha: int) -> QColor:
    result = QColor(colour)
    result.setAlpha(alpha)
    return result


def round_pen(colour: QColor | str, width: float) -> QPen:
    return QPen(QColor(colour), width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)


def draw_boxes(painter: QPainter, rects: Sequence[QRectF], colour: str, *, dashed: bool = False) -> None:
    """Filled bars, which Qt paints many times faster than wide pens."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    whole = [rect.toRect() for rect in rects]
    bright = QColor(colour)
    for rect in whole:
        _frame(painter, rect, 2, HALO)
    if dashed:
        painter.setPen(QPen(bright, 2, Qt.PenStyle.DashLine, Qt.PenCapStyle.FlatCap))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRects(whole)
        return
    for rect in whole:
        _frame(painter, rect, 1, bright)


def draw_curves(painter: QPainter, curves: Iterable[np.ndarray], colour: str, *, width: float = 2.0) -> None:
    """Open curves, in the widget's coordinates."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    lines = [polyline(curve) for curve in curves]
    for pen in (round_pen(HALO, width + 2), round_pen(colour, width)) if width > 1 else (QPen(QColor(colour), 0),):
        painter.setPen(pen)
        for line in lines:
            painter.drawPolyline(line)


def draw_lines(painter: QPainter, ends: np.ndarray, pen: QPen) -> None:
    """Separate straight lines (n, 2, 2), in the widget's coordinates."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(pen)
    painter.drawLines([QLineF(*line) for line in ends.reshape(-1, 4).tolist()])


def draw_outline(painter: QPainter, view: Viewport, annotation: Annotation, colour: str, *, thin: bool = False) -> None:
    curves = [view.to_widget(curve) for curve in outline(annotation)]
    if annotation.polygons:
        curves = [np.vstack([ring, ring[:1]]) for ring in curves]
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(faded(colour, 36))
        for ring in () if thin else curves:
            painter.drawPolygon(polyline(ring))
    draw_curves(painter, curves, colour, width=1 if thin else 2)


def draw_tag(painter: QPainter, rect: QRectF, text: str, colour: str, *, hollow: bool = False) -> None:
    """A name at the top left of a box, kept within the widget."""
    metrics = painter.fontMetrics()
    text = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, 220)
    height = metrics.height() + 4
    tag = QRectF(max(rect.left() - 1, 0), max(rect.top() - height - 2, 0), metrics.horizontalAdvance(text) + 12, height)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(faded(_INK.name(), 225) if hollow else QColor(colour))
    painter.drawRoundedRect(tag, 3, 3)
    is_dark = qGray(QColor(colour).rgb()) < 105
    painter.setPen(QColor("white") if is_dark else QColor(colour) if hollow else _INK)
    painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, text)


def draw_handles(painter: QPainter, points: np.ndarray, *, radius: float = 4, square: bool = True) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(_INK, 1))
    painter.setBrush(QColor("white"))
    rounding = 1.5 if square else radius
    for x, y in points.tolist():
        painter.drawRoundedRect(QRectF(x - radius, y - radius, 2 * radius, 2 * radius), rounding, rounding)


class DrawnObject(NamedTuple):
    """An object as it is drawn."""

    annotation: Annotation
    colour: str
    tag: str
    tentative: bool = False
    """Dashed, so that colour is not the only difference from the user's own boxes."""


def draw_objects(painter: QPainter, view: Viewport, objects: Sequence[DrawnObject]) -> None:
    device = painter.device()
    area = QRectF(0, 0, device.width(), device.height())
    placed = [(drawn, rect) for drawn in objects if (rect := view.rect(drawn.annotation.box)).intersects(area)]
    crowded = len(placed) > _MOST_DETAILED
    groups: dict[tuple[str, bool], list[QRectF]] = {}
    for drawn, rect in placed:
        if outline(drawn.annotation):
            draw_outline(painter, view, drawn.annotation, drawn.colour, thin=crowded)
        # Dashes are worked out along the whole side, however little of it shows.
        groups.setdefault((drawn.colour, drawn.tentative), []).append(rect & area.adjusted(-9, -9, 9, 9))
    for (colour, dashed), rects in groups.items():
        draw_boxes(painter, rects, colour, dashed=dashed)
    for drawn, rect in () if crowded else placed:
        draw_tag(painter, rect, drawn.tag, drawn.colour, hollow=drawn.tentative)


def _frame(painter: QPainter, rect: QRect, reach: int, colour: QColor) -> None:
    x, y, width, height, thickness = rect.x(), rect.y(), rect.width(), rect.height(), 2 * reach
    for top in (y - reach, y + height - reach):
        painter.fillRect(x - reach, top, width + thickness, thickness, colour)
    for left in (x - reach, x + width - reach):
        painter.fillRect(left, y + reach, thickness, max(0, height - thickness), colour)
