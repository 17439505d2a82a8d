"""A plot that can hold any number of points. What stays is painted once, so the pointer costs little."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPixmap, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from shapestudio.geometry.boxes import Box
from shapestudio.gui.canvas.drawing import is_vector
from shapestudio.gui.canvas.viewport import Viewport
from shapestudio.gui.look.theme import theme
from shapestudio.gui.scenes.painting import paint_card, paint_graphics
from shapestudio.gui.scenes.plots import paint_items
from shapestudio.render.graphics import Graphic, Scene
from shapestudio.render.plots import Axes, Item


class Figure(NamedTuple):
    """All in the widget's pixels."""

    axes: Axes
    items: Sequence[Item]
    graphics: Sequence[Graphic] = ()


class Plot(QWidget):
    pointed = Signal(object)
    """The widget's point under the pointer, or None."""
    clicked = Signal(object)
    turned = Signal(object, float)
    """The wheel, with its notches."""

    def __init__(self, lay_out: Callable[[Box], Figure], moving: Callable[[Axes], Iterable[Graphic]]) -> None:
        super().__init__()
        self._lay_out, self._moving = lay_out, moving
        self._figure: tuple[Box, Figure] | None = None
        self._still: tuple[object, QPixmap] | None = None
        self.setMouseTracking(True)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(200, 140)

    @property
    def figure(self) -> Figure:
        panel = Box(0, 0, self.width(), self.height())
        if self._figure is None or self._figure[0] != panel:
            self._figure, self._still = (panel, self._lay_out(panel)), None
        return self._figure[1]

    def redraw(self) -> None:
        self._figure = None
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        figure, ratio = self.figure, self.devicePixelRatioF()
        if self._still is None or self._still[0] != (ratio, theme()):
            still = QPixmap(self.size() * ratio)
            still.setDevicePixelRatio(ratio)
            with QPainter(still) as painter:
                painter.setFont(self.font())
                self._paint_still(painter)
            self._still = (ratio, theme()), still
        with QPainter(self) as painter:
            if is_vector(painter):
                self._paint_still(painter)
            else:
                painter.drawPixmap(0, 0, self._still[1])
            painter.setClipRect(Viewport().rect(figure.axes.area))
            paint_graphics(painter, Viewport(), self._moving(figure.axes))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.pointed.emit(_point(event))

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed.emit(None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.figure.axes.area.contains(_point(event)):
            self.clicked.emit(_point(event))

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.turned.emit(_point(event), event.angleDelta().y() / 120)

    def _paint_still(self, painter: QPainter) -> None:
        axes, items, graphics = self.figure
        paint_card(painter, QRectF(self.rect()), Viewport(), Scene(axes.area, (), "field"))
        paint_items(painter, items)
        painter.setClipRect(Viewport().rect(axes.area))
        paint_graphics(painter, Viewport(), graphics)


def _point(event: QMouseEvent | QWheelEvent) -> np.ndarray:
    return np.array([event.position().x(), event.position().y()])
