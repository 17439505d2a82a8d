"""The plots that `render.plots` lays out, painted in the theme's colours."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QMouseEvent, QPainter, QPaintEvent, QPixmap, QResizeEvent
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from shapestudio.geometry.boxes import Box
from shapestudio.gui.canvas.drawing import is_vector, polyline, round_pen
from shapestudio.gui.controls.widgets import ElidedLabel, column, label, row, with_role
from shapestudio.gui.look.theme import THEMES, theme
from shapestudio.render import plots
from shapestudio.render.plots import Axes, Bar, Dot, Item, Line, Text

if TYPE_CHECKING:
    from shapestudio.evaluation.reports import Plot

_TALLEST = 1.35
"""Times its width."""


def paint_items(painter: QPainter, items: Iterable[Item]) -> None:
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    font = QFont(painter.font())
    for item in items:
        colour = _colour(item.colour)
        if isinstance(item, Line):
            pen = round_pen(colour, item.width)
            if item.dashes:
                pen.setDashPattern([length / item.width for length in item.dashes])
            painter.setPen(pen)
            painter.drawPolyline(polyline(item.points))
        elif isinstance(item, Dot):
            painter.setPen(round_pen(colour, 2 * item.radius))
            painter.drawPoint(QPointF(item.x, item.y))
        elif isinstance(item, Bar):
            painter.fillRect(QRectF(item.box.left, item.box.top, item.box.width, item.box.height), colour)
        else:
            painter.setPen(colour)
            _paint_text(painter, font, item)
    painter.restore()


def _paint_text(painter: QPainter, font: QFont, text: Text) -> None:
    font.setPixelSize(text.size)
    font.setWeight(QFont.Weight.DemiBold if text.strong else QFont.Weight.Normal)
    painter.setFont(font)
    before = {"start": 0, "middle": 0.5, "end": 1}[text.anchor] * painter.fontMetrics().horizontalAdvance(text.text)
    painter.drawText(QPointF(text.x - before, text.y), text.text)


def _colour(name: str) -> QColor:
    if name not in plots.SERIES_COLOURS:
        return QColor(getattr(theme(), name, name))
    return QColor(name).lighter(130 if theme() is THEMES["dark"] else 100)


def _panel(widget: QWidget) -> Box:
    return Box(0, 0, widget.width(), widget.height())


class PlotView(QFrame):
    """A plot of a report."""

    def __init__(self) -> None:
        super().__init__()
        with_role(self, "card")
        self.plot: Plot | None = None
        self.setMinimumSize(170, 250)

    def show_plot(self, plot: "Plot") -> None:
        self.plot = plot
        self.setAccessibleName(f"{plot.y_label} against {plot.x_label}, {plot.title}")
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.setMaximumHeight(max(self.minimumHeight(), round(_TALLEST * self.width())))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.plot is None:
            return
        with QPainter(self) as painter:
            paint_items(painter, plots.report_plot(self.plot, _panel(self)))
            if not self.plot.series:
                left, top, right, bottom = plots.REPORT_MARGINS
                inside = self.rect().adjusted(left + 1, top, -right, -bottom - 1)
                painter.fillRect(inside, _colour("field"))
                painter.setPen(_colour("muted"))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(inside, flags, "Needs images that are marked finished")


class _Graph(QWidget):
    """What stays is painted once, so that an animation pays only for its cursor."""

    clicked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._lay_out: Callable[[Box], tuple[Axes, list[Item]]] | None = None
        self._moving: Callable[[Axes], Iterable[Item]] = lambda _: ()
        self._items: list[Item] = []
        self._still: QPixmap | None = None
        self.axes: Axes | None = None
        """As last painted."""

    def show_still(self, lay_out: Callable[[Box], tuple[Axes, list[Item]]]) -> None:
        self._lay_out, self._still = lay_out, None
        self.update()

    def show_moving(self, items: Callable[[Axes], Iterable[Item]]) -> None:
        self._moving = items
        self.update()

    def changeEvent(self, event: QEvent) -> None:
        self._still = None

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._lay_out is None:
            return
        ratio = self.devicePixelRatioF()
        if self.axes is None or self._still is None or self._still.size() != self.size() * ratio:
            self.axes, self._items = self._lay_out(_panel(self))
            self._still = QPixmap(self.size() * ratio)
            self._still.setDevicePixelRatio(ratio)
            self._still.fill(_colour("field"))
            with QPainter(self._still) as painter:
                painter.setFont(self.font())
                paint_items(painter, self._items)
        with QPainter(self) as painter:
            if is_vector(painter):
                paint_items(painter, self._items)
            else:
                painter.drawPixmap(0, 0, self._still)
            paint_items(painter, self._moving(self.axes))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.axes:
            self.clicked.emit(self.axes.value_at(event.position().x(), event.position().y()))


class Chart(QFrame):
    """A small plot under a title and a current value."""

    def __init__(self, title: str) -> None:
        super().__init__()
        with_role(self, "card")
        self.title, self.value = ElidedLabel("muted"), label()
        self.title.setText(title)
        self.graph = _Graph()
        self.clicked = self.graph.clicked
        """The point, in the units of the axes."""
        heading = row(self.title, self.value, margins=(4, 0, 4, 0))
        heading.setStretch(0, 1)
        layout = column(heading, self.graph, spacing=0, margins=(6, 5, 6, 3))
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setMinimumSize(100, 96)

    def show_lines(self, lines: Sequence[Sequence[float]]) -> None:
        self.graph.show_still(partial(plots.line_chart, lines))

    def show_bars(self, heights: np.ndarray) -> None:
        self.graph.show_still(partial(plots.bar_chart, heights))

    def show_points(self, points: np.ndarray, reach: float) -> None:
        self.graph.show_still(partial(plots.scatter_chart, points, reach))

    def move_cursor(self, x: float, value: str) -> None:
        self.graph.show_moving(lambda axes: [axes.rule("muted", x=x)])
        self.value.setText(value)

    def move_marker(self, x: float, y: float) -> None:
        self.graph.show_moving(lambda axes: plots.marker(axes, x, y))
