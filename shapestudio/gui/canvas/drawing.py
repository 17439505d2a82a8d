"""Marks that stay legible on any photograph: a bright line over a dark one, and tags with their own ground."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import compress
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRect, QRectF, QSizeF, Qt
from PySide6.QtGui import (
    QBrush,
    QColor,
    QImage,
    QPaintEngine,
    QPainter,
    QPainterPath,
    QPen,
    QPixmap,
    QPolygonF,
    QTransform,
    qGray,
)

from shapestudio.annotations import DOUBTFUL, Annotation
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.polygons import boundaries_of
from shapestudio.gui.canvas.overlay_style import overlay_style
from shapestudio.gui.canvas.tags import TagPlaces
from shapestudio.gui.canvas.viewport import Viewport
from shapestudio.project.reshaping import outline

HALO = QColor(10, 12, 16, 150)
SOLID, DASHED, DOTTED = Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine, Qt.PenStyle.DotLine
_INK = QColor("#101216")
DOUBT = "#e5484d"
_DIAMOND = ((0, -1.3), (1.3, 0), (0, 1.3), (-1.3, 0))
_TRIANGLE = ((0, -1.8), (1.55, 0.9), (-1.55, 0.9))
"""About as large as a circle of radius 1."""
MOST_DETAILED = 40
"""With more objects than this in view, lines are thin."""
_MOST_TAGGED = 64
"""With more objects than this in view, only those that are selected or pointed at have their names."""
MOST_NAMED = 12
"""Of a larger selection, no object shows its name or its handles."""
STRAY = 8
"""How far lines and dots reach beyond an object's extent, in the widget's pixels."""
_CROWD_VEIL = 84
_SELECTED_VEIL = 48
_FAINT_BOX = 190
"""Opacities out of 255: under a crowd's hatching, over a selected box that has no mask, and of a mask's box."""
_NAME_PIXELS = 11


class _Drawable(NamedTuple):
    """In the image's pixels."""

    paths: list[QPainterPath]
    """One for each piece, with its holes and without the slits that lead to them."""
    extent: Box


_DRAWABLES: WeakKeyDictionary[Annotation, _Drawable] = WeakKeyDictionary()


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


def draw_boxes(
    painter: QPainter, rects: Sequence[QRectF], colour: str, line: Qt.PenStyle = SOLID, *, thin: bool = False
) -> None:
    """Filled bars, which Qt paints many times faster than wide pens."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    whole = [rect.toRect() for rect in rects]
    bright = QColor(colour)
    if thin:
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for pen, margin in ((QPen(HALO, 0), 1), (QPen(bright, 0, line), 0)):
            painter.setPen(pen)
            painter.drawRects([rect.adjusted(-margin, -margin, margin, margin) for rect in whole] if margin else whole)
        return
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
    filled: bool = True,
) -> None:
    """A crowd is hatched, in its box if it has no polygons. A white edge shows even on the class's own colour."""
    paths, edge = _drawable(annotation).paths, "white" if selected else _shaded(colour) if thin and filled else colour
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    placed = QTransform(view.scale, 0, 0, view.scale, view.x, view.y)
    for path in map(placed.map, paths):
        for fill in _fills(colour, overlay_style().opacity, annotation.crowd) if filled else ():
            painter.fillPath(path, fill)
        for pen in _edges(edge, thin) if annotation.polygons else ():
            painter.strokePath(path, pen)
    if annotation.strokes and not annotation.polygons:
        draw_curves(painter, map(view.to_widget, annotation.strokes), edge, width=1 if thin else 2)


def draw_highlight(painter: QPainter, view: Viewport, annotation: Annotation) -> None:
    """A white edge on its mask, or on its box if it has none. A tint would pass for part of a mask."""
    if not annotation.polygons:
        draw_boxes(painter, [view.rect(annotation.box)], "white")
        return
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for path in map(QTransform(view.scale, 0, 0, view.scale, view.x, view.y).map, _drawable(annotation).paths):
        for pen in _edges("white", False):
            painter.strokePath(path, pen)


def extent_of(annotation: Annotation) -> Box:
    """Around all that is painted of it but names."""
    return _drawable(annotation).extent


def draw_keypoints(
    painter: QPainter,
    view: Viewport,
    keypoints: np.ndarray,
    colour: str,
    names: Sequence[str],
    scores: Sequence[float | None] = (),
) -> None:
    """A person's are dots, hollow where hidden. Proposed ones are diamonds, and doubtful ones triangles."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    area, points = _area(painter), view.to_widget(keypoints[:, :2])
    shown = np.flatnonzero(keypoints[:, 2] > 0).tolist()
    places = TagPlaces(area, np.hstack([points[shown] - 5, points[shown] + 5]))
    for index in shown:
        centre, score = QPointF(*points[index]), scores[index] if index < len(scores) else None
        is_doubtful = score is not None and score < DOUBTFUL
        if index < len(names) and area.contains(centre):
            beside, text = QRectF(centre.x() + 5, centre.y() - 4, 0, 8), names[index] + "?" * is_doubtful
            draw_tag(painter, beside, text, colour, hollow=True, places=places)
        painter.setPen(Qt.PenStyle.NoPen)
        core = QColor(DOUBT if is_doubtful else colour) if keypoints[index, 2] != 1 else _INK
        for radius, fill in ((5.2, _INK), (4.2, QColor("white")), (2.8, core)):
            painter.setBrush(fill)
            if score is None:
                painter.drawEllipse(centre, radius, radius)
            else:
                corners = _TRIANGLE if is_doubtful else _DIAMOND
                painter.drawPolygon(QPolygonF([centre + QPointF(x, y) * radius for x, y in corners]))


def draw_clicks(painter: QPainter, view: Viewport, clicks: np.ndarray) -> None:
    """A plus or a minus, so that colour is not the only difference."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for (x, y), adds in zip(view.to_widget(clicks[:, :2]).tolist(), clicks[:, 2] > 0, strict=True):
        painter.setPen(QPen(QColor("white"), 1.5))
        painter.setBrush(QColor("#0b8a5f" if adds else "#d2372c"))
        painter.drawEllipse(QPointF(x, y), 6.5, 6.5)
        painter.drawLines([QLineF(x - 2.8, y, x + 2.8, y), QLineF(x, y - 2.8, x, y + 2.8)][: 1 + adds])


def draw_tag(
    painter: QPainter,
    rect: QRectF,
    text: str,
    colour: str,
    *,
    hollow: bool = False,
    places: TagPlaces | None = None,
    needed: bool = True,
) -> bool:
    """A name at a box, within the widget. Returns whether there was room, which there is for a `needed` one."""
    metrics = painter.fontMetrics()
    text = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, 220)
    size = QSizeF(metrics.horizontalAdvance(text) + 8, metrics.height() + 2)
    if (tag := (places or TagPlaces(_area(painter), np.empty((0, 4)))).take(rect, size, needed=needed)) is None:
        return False
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(faded(_INK.name(), 225) if hollow else QColor(colour))
    painter.drawRoundedRect(tag, 3, 3)
    is_dark = qGray(QColor(colour).rgb()) < 105
    painter.setPen(QColor("white") if is_dark else QColor(colour) if hollow else _INK)
    painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, text)
    return True


def draw_crosshair(painter: QPainter, view: Viewport, point: np.ndarray, size: tuple[int, int]) -> None:
    """Across an image of this size."""
    area = view.rect(Box(0, 0, *size)) & QRectF(painter.viewport())
    x, y = np.floor(view.to_widget(np.clip(point, 0, size)) + 1e-6).tolist()
    lines = [QLineF(area.left(), y, area.right(), y), QLineF(x, area.top(), x, area.bottom())]
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    for pen in (QPen(HALO, 0), QPen(QColor("white"), 0, DASHED)):
        painter.setPen(pen)
        painter.drawLines(lines)


def draw_handles(
    painter: QPainter, points: np.ndarray, *, radius: float = 4, square: bool = True, fill: str = "white"
) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(_INK, 1))
    painter.setBrush(QColor(fill))
    rounding = 1.5 if square else radius
    area = _area(painter)
    for x, y in points[Box(0, 0, area.width(), area.height()).grown(radius).contains(points)].tolist():
        painter.drawRoundedRect(QRectF(x - radius, y - radius, 2 * radius, 2 * radius), rounding, rounding)


class DrawnObject(NamedTuple):
    """An object as it is drawn."""

    annotation: Annotation
    colour: str
    tag: str
    tentative: bool = False
    """Dashed, so that colour is not the only difference from the user's own boxes."""
    selected: bool = False
    keypoint_names: tuple[str, ...] = ()
    filled: bool = True

    @property
    def line(self) -> Qt.PenStyle:
        return DOTTED if self.annotation.is_ignored else DASHED if self.tentative else SOLID


def draw_objects(painter: QPainter, view: Viewport, objects: Sequence[DrawnObject]) -> None:
    draw_shapes(painter, view, objects)
    boxes = np.array([one.annotation.box for one in objects]).reshape(-1, 4)
    draw_names(painter, view, objects, boxes, [one for one in objects if one.selected])


def draw_shapes(painter: QPainter, view: Viewport, objects: Sequence[DrawnObject]) -> int:
    """Masks, boxes and keypoints. Returns how many objects are in view."""
    area, extents = _area(painter), _placed(view, np.array([extent_of(one.annotation) for one in objects]))
    in_view = int(np.count_nonzero(_meet(extents, area)))
    many = in_view > MOST_DETAILED
    wanted = painter.clipBoundingRect() if painter.hasClipping() else area
    shown = list(compress(objects, _meet(extents, wanted.adjusted(-STRAY, -STRAY, STRAY, STRAY)).tolist()))
    groups: dict[tuple[str, Qt.PenStyle], list[QRectF]] = {}
    # Dashes are worked out along the whole side, however little of it shows.
    reach = area.adjusted(-2 * STRAY, -2 * STRAY, 2 * STRAY, 2 * STRAY)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for one in shown:
        if outline(one.annotation) or one.annotation.crowd:
            # In a crowd, dashes alone would not tell a proposal from its neighbours.
            lit = one.selected or (many and one.tentative)
            draw_outline(painter, view, one.annotation, one.colour, thin=many, selected=lit, filled=one.filled)
        elif one.selected and one.filled:
            painter.fillRect(view.rect(one.annotation.box), faded(one.colour, _SELECTED_VEIL))
        rect = view.rect(one.annotation.box) & reach
        if one.selected or not one.annotation.polygons or not (many or one.line == SOLID):
            groups.setdefault(("white" if many and one.selected else one.colour, one.line), []).append(rect)
        elif overlay_style().boxes:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            painter.setPen(QPen(faded(one.colour, _FAINT_BOX), 0, one.line))
            painter.drawRect(rect)
    for colour, line in sorted(groups, key=str):
        draw_boxes(painter, groups[colour, line], colour, line, thin=many)
    for one in shown:
        if (keypoints := one.annotation.keypoints) is not None:
            draw_keypoints(painter, view, keypoints, one.colour, one.keypoint_names, one.annotation.keypoint_scores)
    return in_view


def draw_names(
    painter: QPainter, view: Viewport, objects: Sequence[DrawnObject], boxes: np.ndarray, needed: Sequence[DrawnObject]
) -> None:
    """Of the `needed` objects, and of all others whose names harm nothing. `boxes` (n, 4) are those of `objects`."""
    area, rects = _area(painter), _placed(view, boxes)
    in_view = np.flatnonzero(_meet(rects, area))
    places, named = TagPlaces(area, rects[in_view]), set[DrawnObject]()
    needed = [one for one in needed if view.rect(one.annotation.box).intersects(area)] * (len(needed) <= MOST_NAMED + 1)
    others = (
        [objects[index] for index in in_view.tolist()] if overlay_style().names and len(in_view) <= _MOST_TAGGED else []
    )
    font = painter.font()
    font.setPixelSize(_NAME_PIXELS)
    painter.save()
    painter.setFont(font)
    # One that is only pointed at comes last, so that no other name has to move for it.
    for group, is_needed in (([one for one in needed if one.selected], True), (others, False), (needed, True)):
        for one in (one for one in group if one not in named):
            rect, hollow = view.rect(one.annotation.box), one.line != SOLID
            if draw_tag(painter, rect, one.tag, one.colour, hollow=hollow, places=places, needed=is_needed):
                named.add(one)
    painter.restore()


def _placed(view: Viewport, boxes: np.ndarray) -> np.ndarray:
    return view.to_widget(boxes.reshape(-1, 2)).reshape(-1, 4)


def _area(painter: QPainter) -> QRectF:
    """All of the widget or picture, in the painter's coordinates."""
    device = painter.device()
    ratio = device.devicePixelRatioF() if isinstance(device, QImage | QPixmap) else 1
    return QRectF(0, 0, device.width() / ratio, device.height() / ratio)


def _meet(rects: np.ndarray, area: QRectF) -> np.ndarray:
    left, top, right, bottom = rects.T
    return (left <= area.right()) & (right >= area.left()) & (top <= area.bottom()) & (bottom >= area.top())


def _drawable(annotation: Annotation) -> _Drawable:
    if (known := _DRAWABLES.get(annotation)) is None:
        paths = []
        for piece in boundaries_of(annotation.polygons or [annotation.box.corners] * annotation.crowd):
            paths.append(path := QPainterPath())
            for ring in piece:
                path.addPolygon(polyline(ring))
                path.closeSubpath()
        dots = [] if annotation.keypoints is None else [annotation.keypoints[annotation.keypoints[:, 2] > 0, :2]]
        extent = Box.around(np.vstack([annotation.box.corners, *outline(annotation), *dots]))
        known = _DRAWABLES[annotation] = _Drawable(paths, extent)
    return known


@lru_cache(1024)
def _fills(colour: str, opacity: int, is_crowd: bool) -> list[QBrush]:
    if is_crowd:
        return [QBrush(faded(_INK.name(), _CROWD_VEIL)), QBrush(QColor(colour), Qt.BrushStyle.BDiagPattern)]
    return [QBrush(faded(colour, round(2.55 * opacity)))]


@lru_cache(1024)
def _shaded(colour: str) -> str:
    """For an edge without a halo, which must part two masks of one class."""
    return QColor(colour).darker(150).name()


@lru_cache(1024)
def _edges(colour: str, thin: bool) -> list[QPen]:
    return [QPen(QColor(colour), 0)] if thin else [round_pen(HALO, 3.5), round_pen(colour, 1.5)]


def _frame(painter: QPainter, rect: QRect, reach: int, colour: QColor) -> None:
    x, y, width, height, thickness = rect.x(), rect.y(), rect.width(), rect.height(), 2 * reach
    for top in (y - reach, y + height - reach):
        painter.fillRect(x - reach, top, width + thickness, thickness, colour)
    for left in (x - reach, x + width - reach):
        painter.fillRect(left, y + reach, thickness, max(0, height - thickness), colour)
