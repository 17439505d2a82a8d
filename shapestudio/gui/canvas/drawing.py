"""Marks that stay legible on any photograph: a bright line over a dark one, and tags with their own ground."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPaintEngine, QPainter, QPen, QPolygonF, qGray

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box
from shapestudio.gui.canvas.viewport import Viewport
from shapestudio.project.reshaping import outline

HALO = QColor(10, 12, 16, 150)
SOLID, DASHED, DOTTED = Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine, Qt.PenStyle.DotLine
_INK = QColor("#101216")
_MOST_DETAILED = 60
"""With more objects than this, outlines are thin."""
_MOST_TAGGED = 24
"""More tags than this would hide the objects, so then only a selected one has its tag."""
_FILL, _SELECTED_FILL = 84, 112
"""Opacities out of 255: a gap in a mask shows at a glance, and so does the photograph under it."""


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


def draw_boxes(painter: QPainter, rects: Sequence[QRectF], colour: str, line: Qt.PenStyle = SOLID) -> None:
    """Filled bars, which Qt paints many times faster than wide pens."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    whole = [rect.toRect() for rect in rects]
    bright = QColor(colour)
    for rect in whole:
        _frame(painter, rect, 2, HALO)
    if line != SOLID:
        painter.setPen(QPen(bright, 2, line, Qt.PenCapStyle.FlatCap))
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


def draw_outline(
    painter: QPainter,
    view: Viewport,
    annotation: Annotation,
    colour: str,
    *,
    thin: bool = False,
    selected: bool = False,
) -> None:
    """A crowd is hatched, in its box if it has no polygons. A white edge shows even on the class's own colour."""
    fill, edge = (_SELECTED_FILL, "white") if selected else (_FILL, colour)
    rings = annotation.polygons or ([annotation.box.corners] if annotation.crowd else [])
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.setPen(Qt.PenStyle.NoPen)
    hatching = QBrush(QColor(colour), Qt.BrushStyle.BDiagPattern)
    for brush in (faded(_INK.name(), fill), hatching) if annotation.crowd else (faded(colour, fill),):
        painter.setBrush(brush)
        for ring in rings:
            painter.drawPolygon(polyline(view.to_widget(ring)))
    curves = [curve for ring in annotation.polygons for curve in _without_slits(ring)] or annotation.strokes
    draw_curves(painter, map(view.to_widget, curves), edge, width=1 if thin else 1.5 if annotation.polygons else 2)


def draw_keypoints(painter: QPainter, view: Viewport, keypoints: np.ndarray, colour: str, names: Sequence[str]) -> None:
    """Hidden ones are hollow."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for index in np.flatnonzero(keypoints[:, 2] > 0).tolist():
        centre = QPointF(*view.to_widget(keypoints[index, :2]))
        if index < len(names):
            draw_tag(painter, QRectF(centre.x() + 6, centre.y(), 0, 0), names[index], colour, hollow=True)
        painter.setPen(Qt.PenStyle.NoPen)
        for radius, fill in (
            (5.2, _INK),
            (4.2, QColor("white")),
            (2.8, QColor(colour) if keypoints[index, 2] > 1 else _INK),
        ):
            painter.setBrush(fill)
            painter.drawEllipse(centre, radius, radius)


def draw_clicks(painter: QPainter, view: Viewport, clicks: np.ndarray) -> None:
    """A plus or a minus, so that colour is not the only difference."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for (x, y), adds in zip(view.to_widget(clicks[:, :2]).tolist(), clicks[:, 2] > 0, strict=True):
        painter.setPen(QPen(QColor("white"), 1.5))
        painter.setBrush(QColor("#0b8a5f" if adds else "#d2372c"))
        painter.drawEllipse(QPointF(x, y), 6.5, 6.5)
        painter.drawLines([QLineF(x - 2.8, y, x + 2.8, y), QLineF(x, y - 2.8, x, y + 2.8)][: 1 + adds])


def draw_tag(
    painter: QPainter, rect: QRectF, text: str, colour: str, *, hollow: bool = False, taken: list[QRectF] | None = None
) -> None:
    """A name at the top left of a box, kept within the widget. It is left off if its place is `taken`, or takes it."""
    metrics = painter.fontMetrics()
    text = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, 220)
    height, width = metrics.height() + 4, metrics.horizontalAdvance(text) + 12
    tag = QRectF(max(rect.left() - 1, 0), max(rect.top() - height - 2, 0), width, height)
    if taken is not None:
        if any(map(tag.intersects, taken)):
            return
        taken.append(tag)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(faded(_INK.name(), 225) if hollow else QColor(colour))
    painter.drawRoundedRect(tag, 3, 3)
    is_dark = qGray(QColor(colour).rgb()) < 105
    painter.setPen(QColor("white") if is_dark else QColor(colour) if hollow else _INK)
    painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, text)


def draw_crosshair(painter: QPainter, view: Viewport, point: np.ndarray, size: tuple[int, int]) -> None:
    """Across an image of this size."""
    area = view.rect(Box(0, 0, *size)) & QRectF(painter.viewport())
    x, y = np.floor(view.to_widget(np.clip(point, 0, size)) + 1e-6).tolist()
    lines = [QLineF(area.left(), y, area.right(), y), QLineF(x, area.top(), x, area.bottom())]
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    for pen in (QPen(HALO, 0), QPen(QColor("white"), 0, DASHED)):
        painter.setPen(pen)
        painter.drawLines(lines)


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
    selected: bool = False
    keypoint_names: Sequence[str] = ()

    @property
    def line(self) -> Qt.PenStyle:
        return DOTTED if self.annotation.is_ignored else DASHED if self.tentative else SOLID

    def draw_tag(self, painter: QPainter, view: Viewport, taken: list[QRectF] | None = None) -> None:
        draw_tag(painter, view.rect(self.annotation.box), self.tag, self.colour, hollow=self.line != SOLID, taken=taken)


def draw_objects(painter: QPainter, view: Viewport, objects: Sequence[DrawnObject]) -> None:
    device = painter.device()
    area = QRectF(0, 0, device.width(), device.height())
    placed = [(one, rect) for one in objects if (rect := view.rect(one.annotation.box)).intersects(area)]
    many = len(placed) > _MOST_DETAILED
    groups: dict[tuple[str, Qt.PenStyle], list[QRectF]] = {}
    for one, rect in placed:
        if outline(one.annotation) or one.annotation.crowd:
            draw_outline(painter, view, one.annotation, one.colour, thin=many, selected=one.selected)
        # Dashes are worked out along the whole side, however little of it shows.
        groups.setdefault((one.colour, one.line), []).append(rect & area.adjusted(-9, -9, 9, 9))
    for (colour, line), rects in groups.items():
        draw_boxes(painter, rects, colour, line)
    chosen, taken = [one for one, _ in placed if one.selected], list[QRectF]()
    others = [one for one, _ in placed if not one.selected] if len(placed) <= _MOST_TAGGED else []
    for one in [*chosen[:_MOST_TAGGED], *others]:
        one.draw_tag(painter, view, taken)
    for one, _ in placed:
        if one.annotation.keypoints is not None:
            draw_keypoints(painter, view, one.annotation.keypoints, one.colour, one.keypoint_names)


def _without_slits(ring: np.ndarray) -> list[np.ndarray]:
    """The ring as open curves, less the pieces along which it runs both ways to reach a hole."""
    closed = np.vstack([ring, ring[:1]])
    points = list(map(tuple, closed.tolist()))
    if len(set(points)) == len(ring):
        return [closed]
    pieces = set(pairwise(points))
    slits = [index + 1 for index, (start, end) in enumerate(pairwise(points)) if (end, start) in pieces]
    return np.split(closed, slits)


def _frame(painter: QPainter, rect: QRect, reach: int, colour: QColor) -> None:
    x, y, width, height, thickness = rect.x(), rect.y(), rect.width(), rect.height(), 2 * reach
    for top in (y - reach, y + height - reach):
        painter.fillRect(x - reach, top, width + thickness, thickness, colour)
    for left in (x - reach, x + width - reach):
        painter.fillRect(left, y + reach, thickness, max(0, height - thickness), colour)
