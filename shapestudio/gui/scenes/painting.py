"""Graphics, painted by Qt. A colour may also be the name of one of the theme's."""

import struct
from collections.abc import Iterable

import numpy as np
from PySide6.QtCore import QByteArray, QDataStream, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QImage, QPainter, QPainterPath, QPen, QPolygonF
from PySide6.QtWidgets import QApplication

from shapestudio.geometry.boxes import Box
from shapestudio.gui.canvas.drawing import draw_lines, round_pen
from shapestudio.gui.canvas.layer import Layer
from shapestudio.gui.canvas.viewport import Viewport
from shapestudio.gui.look.theme import theme
from shapestudio.render.graphics import LABEL_SIZE, Curves, Dots, Graphic, Label, Raster, Scene

CORNER = 7


def colour_of(name: str) -> QColor:
    return QColor(getattr(theme(), name, name))


def paint_graphics(painter: QPainter, view: Viewport, graphics: Iterable[Graphic]) -> None:
    painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for graphic in graphics:
        if isinstance(graphic, Raster):
            _paint_raster(painter, view, graphic)
            continue
        colour = colour_of(graphic.colour)
        if isinstance(graphic, Label):
            _paint_label(painter, view, graphic, colour)
            continue
        colour.setAlphaF(graphic.opacity)
        if isinstance(graphic, Dots):
            painter.setPen(round_pen(colour, graphic.width))
            painter.drawPoints(_polygon(view.to_widget(graphic.points)))
        elif len(graphic.strokes):
            _paint_curves(painter, view, graphic, colour)


def paint_card(painter: QPainter, area: QRectF, view: Viewport, scene: Scene) -> None:
    """A scene on its ground, with round corners, to lie on the stage."""
    painter.save()
    painter.setClipRect(area, Qt.ClipOperation.IntersectClip)
    painter.fillRect(area, colour_of(scene.ground))
    paint_graphics(painter, view, scene.graphics)
    # Painting the corners over is smooth, and far quicker than clipping to them.
    painter.setPen(QPen(QColor(theme().backdrop), CORNER))
    painter.drawRoundedRect(area.adjusted(-CORNER / 2, -CORNER / 2, CORNER / 2, CORNER / 2), 1.5 * CORNER, 1.5 * CORNER)
    painter.setPen(QPen(QColor(theme().line), 1))
    painter.drawRoundedRect(area.adjusted(0.5, 0.5, -0.5, -0.5), CORNER, CORNER)
    painter.restore()


class GraphicsLayer(Layer):
    """Graphics over the photograph of a canvas."""

    def __init__(self) -> None:
        super().__init__()
        self.graphics: list[Graphic] = []
        self.clip = Box(0, 0, 0, 0)

    def show(self, graphics: list[Graphic]) -> None:
        if graphics or self.graphics:
            self.graphics = graphics
            self.changed.emit()

    def paint(self, painter: QPainter, view: Viewport) -> None:
        painter.setClipRect(view.rect(self.clip))
        paint_graphics(painter, view, self.graphics)


def _paint_curves(painter: QPainter, view: Viewport, graphic: Curves, colour: QColor) -> None:
    strokes = graphic.strokes
    if graphic.width <= 1:
        # Qt has a quick way for hairlines, and one path saves a call for each stroke.
        if isinstance(strokes, np.ndarray):
            points, ends = strokes.reshape(-1, 2), np.arange(1, len(strokes) + 1) * strokes.shape[1]
        else:
            points, ends = np.concatenate(strokes), np.cumsum([len(stroke) for stroke in strokes])
        pen = QPen(colour, 1)
        pen.setCosmetic(True)
        painter.setPen(pen)
        painter.drawPath(_path(view.to_widget(points), ends))
    elif isinstance(strokes, np.ndarray) and strokes.shape[1] == 2:
        draw_lines(painter, view.to_widget(strokes), round_pen(colour, graphic.width))
    else:
        painter.setPen(round_pen(colour, graphic.width))
        for stroke in strokes:
            painter.drawPolyline(_polygon(view.to_widget(stroke)))


def _paint_label(painter: QPainter, view: Viewport, graphic: Label, colour: QColor) -> None:
    font = QFont(QApplication.font())
    font.setPixelSize(LABEL_SIZE)
    painter.setFont(font)
    painter.setPen(colour)
    (x, y), metrics = view.to_widget(np.array(graphic.point)), painter.fontMetrics()
    start = QPointF(x - graphic.anchor * metrics.horizontalAdvance(graphic.text), y + metrics.capHeight() / 2)
    painter.drawText(start, graphic.text)


def _paint_raster(painter: QPainter, view: Viewport, graphic: Raster) -> None:
    if painter.hasClipping():
        graphic = _cropped(graphic, painter.clipBoundingRect(), view)
    pixels = np.ascontiguousarray(graphic.pixels)
    if not pixels.size:
        return
    layout = QImage.Format.Format_RGB888 if pixels.shape[2] == 3 else QImage.Format.Format_RGBA8888
    image = QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], layout)
    painter.setOpacity(graphic.opacity)
    painter.drawImage(view.rect(graphic.box), image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied))
    painter.setOpacity(1)


def _cropped(graphic: Raster, area: QRectF, view: Viewport) -> Raster:
    """What is out of sight would cost time, and space in an SVG."""
    size, corner = np.array(graphic.pixels.shape[1::-1]), np.array(graphic.box[:2])
    cell = np.array([graphic.box.width, graphic.box.height]) / size
    first = np.clip(np.floor((view.to_image(area.topLeft()) - corner) / cell), 0, size).astype(int)
    last = np.clip(np.ceil((view.to_image(area.bottomRight()) - corner) / cell), 0, size).astype(int)
    pixels = graphic.pixels[first[1] : last[1], first[0] : last[0]]
    return Raster(pixels, Box.around([corner + first * cell, corner + last * cell]), graphic.opacity)


def _polygon(points: np.ndarray) -> QPolygonF:
    """Through Qt's stream format, which spares a Python object for each point."""
    polygon, data = QPolygonF(), QByteArray(struct.pack(">I", len(points)) + points.astype(">f8").tobytes())
    QDataStream(data) >> polygon
    return polygon


def _path(points: np.ndarray, ends: np.ndarray) -> QPainterPath:
    """Strokes that stop before these indices, in the same way."""
    elements = np.empty(len(points), [("continues", ">i4"), ("point", ">f8", 2)])
    elements["continues"], elements["point"] = 1, points
    elements["continues"][ends[ends < len(points)]] = elements["continues"][:1] = 0
    path, data = QPainterPath(), QByteArray(struct.pack(">i", len(points)) + elements.tobytes() + bytes(8))
    QDataStream(data) >> path
    return path
