"""A plot of a report, in the theme's colours."""

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QFrame

from shapestudio.gui.canvas.drawing import draw_lines, polyline, round_pen
from shapestudio.gui.controls.widgets import with_role
from shapestudio.gui.look.theme import THEMES, theme

if TYPE_CHECKING:
    from shapestudio.evaluation.reports import Plot, Series

_CENTRE = Qt.AlignmentFlag.AlignCenter
_ROOM_FOR_A_NUMBER = 30
_TALLEST = 1.35
"""Times its width."""


def series_style(number: int) -> tuple[QColor, bool]:
    """A model's colour and whether its line is dashed, as in the exported plots."""
    from shapestudio.render.plots import SERIES_COLOURS

    colour = QColor(SERIES_COLOURS[number % len(SERIES_COLOURS)])
    return colour.lighter(130) if theme() is THEMES["dark"] else colour, number >= len(SERIES_COLOURS)


def draw_series_line(painter: QPainter, points: np.ndarray, number: int, width: float = 2) -> None:
    colour, dashed = series_style(number)
    pen = round_pen(colour, width)
    pen.setStyle(Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(pen)
    painter.drawPolyline(polyline(points))


class PlotView(QFrame):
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
        axes = QRectF(self.rect()).adjusted(40.5, 62.5, -18.5, -48.5)
        with QPainter(self) as painter:
            self._paint_titles(painter, self.plot, axes)
            self._paint_grid(painter, self.plot, axes)
            for number, series in enumerate(self.plot.series):
                self._paint_series(painter, self.plot, axes, series, number)
            if not self.plot.series:
                painter.fillRect(axes.adjusted(1, 1, -1, -1), QColor(theme().field))
                painter.setPen(QColor(theme().muted))
                painter.drawText(axes, _CENTRE | Qt.TextFlag.TextWordWrap, "Needs images that are marked finished")

    def _paint_titles(self, painter: QPainter, plot: "Plot", axes: QRectF) -> None:
        font = QFont(self.font())
        font.setWeight(QFont.Weight.DemiBold)
        painter.setFont(font)
        painter.setPen(QColor(theme().text))
        painter.drawText(QPointF(14, 25), plot.y_label[:1].upper() + plot.y_label[1:])
        painter.setFont(self.font())
        painter.setPen(QColor(theme().muted))
        painter.drawText(QPointF(14, 43), plot.title)
        painter.drawText(QRectF(axes.left() - 18, axes.bottom() + 22, axes.width() + 36, 20), _CENTRE, plot.x_label)

    def _paint_grid(self, painter: QPainter, plot: "Plot", axes: QRectF) -> None:
        from shapestudio.render.plots import ticks

        font = QFont(self.font())
        font.setPixelSize(11)
        painter.setFont(font)
        across = ticks(plot.x_end)
        named = across[:: 1 if axes.width() / len(across) >= _ROOM_FOR_A_NUMBER else 2]
        for value in across:
            x = _placed(np.array([value, 0]), plot, axes)[0]
            painter.setPen(QColor(theme().hover if value else theme().faint))
            painter.drawLine(QLineF(x, axes.top(), x, axes.bottom()))
            painter.setPen(QColor(theme().muted))
            painter.drawText(QRectF(x - 24, axes.bottom() + 4, 48, 16), _CENTRE, f"{value:g}" if value in named else "")
        for value in ticks(1):
            y = _placed(np.array([0, value]), plot, axes)[1]
            painter.setPen(QColor(theme().hover if value else theme().faint))
            painter.drawLine(QLineF(axes.left() + 1, y, axes.right(), y))
            painter.setPen(QColor(theme().muted))
            right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
            painter.drawText(QRectF(0, y - 8, axes.left() - 7, 16), right, f"{value:g}")
        painter.setFont(self.font())

    def _paint_series(self, painter: QPainter, plot: "Plot", axes: QRectF, series: "Series", number: int) -> None:
        points, (colour, _) = _placed(series.points, plot, axes), series_style(number)
        # Earlier lines are wider, so that they show beside later ones that run the same way.
        widths = np.linspace(min(0.4 + 1.6 * len(plot.series), 4.6), 1.6, len(plot.series))
        draw_series_line(painter, points, number, float(widths[number]))
        if series.errors is not None:
            reach = series.errors[:, None, None] * np.array([(0, -1), (0, 1)])
            draw_lines(painter, _placed(series.points[:, None] + reach, plot, axes), round_pen(colour, 1.5))
        if series.errors is not None or len(points) == 1:
            painter.setPen(round_pen(colour, 8))
            painter.drawPoints(polyline(points))


def _placed(points: np.ndarray, plot: "Plot", axes: QRectF) -> np.ndarray:
    return np.clip(points / (plot.x_end, 1), 0, 1) * (axes.width(), -axes.height()) + (axes.left(), axes.bottom())
