"""A small chart in the theme's colours."""

from collections.abc import Callable, Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QFont, QMouseEvent
from PySide6.QtWidgets import QFrame, QSizePolicy

from shapestudio.gui.controls.widgets import ElidedLabel, column, label, row, with_role
from shapestudio.gui.scenes.painting import colour_of

LINE_COLOURS = ("accent_text", "warning", "good")
_LINE_STYLES = (Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine, Qt.PenStyle.DotLine)


class _Graph(pg.GraphicsView):
    clicked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        # Not a PlotItem, whose menus are slow to make and outlive it.
        self.box = pg.ViewBox(enableMenu=False, enableMouse=False)
        self.axes = [pg.AxisItem(side, linkView=self.box, maxTickLength=3) for side in ("left", "bottom")]
        layout = pg.GraphicsLayout()
        layout.setContentsMargins(0, 6, 8, 0)
        layout.setSpacing(0)
        for item, place in zip((self.box, *self.axes), ((0, 1), (0, 0), (1, 1)), strict=True):
            layout.addItem(item, *place)
        self.setCentralItem(layout)
        font = QFont(self.font())
        font.setPixelSize(10)
        for axis in self.axes:
            axis.setStyle(tickFont=font, maxTickLevel=0, hideOverlappingLabels=False)
            axis.setCacheMode(axis.CacheMode.DeviceCoordinateCache)
        self.axes[0].setWidth(30)
        self.setAntialiasing(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = self.box.mapSceneToView(self.mapToScene(event.position().toPoint()))
        self.clicked.emit(np.array([point.x(), point.y()]))


class Chart(QFrame):
    def __init__(self, title: str) -> None:
        super().__init__()
        with_role(self, "card")
        self.title, self.value = ElidedLabel("muted"), label()
        self.title.setText(title)
        self.graph = _Graph()
        self.clicked = self.graph.clicked
        """The point, in the units of the axes."""
        self._items: Callable[[], list[pg.GraphicsObject]] = list
        self._cursor = pg.InfiniteLine(angle=90)
        self._marker = pg.ScatterPlotItem(size=13, symbol="+")
        heading = row(self.title, self.value, margins=(4, 0, 4, 0))
        heading.setStretch(0, 1)
        layout = column(heading, self.graph, spacing=0, margins=(6, 5, 6, 3))
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.setMinimumSize(100, 96)

    def show_lines(self, lines: Sequence[Sequence[float]]) -> None:
        """Values at 1, 2, 3 and so on, with a cursor."""

        def items() -> list[pg.GraphicsObject]:
            pens = [pg.mkPen(colour_of(c), width=2, style=s) for c, s in zip(LINE_COLOURS, _LINE_STYLES, strict=True)]
            curves = [
                pg.PlotCurveItem(np.arange(1, len(line) + 1), np.array(line, float), pen=pen, antialias=True)
                for line, pen in zip(lines, pens, strict=False)
            ]
            return [self._cursor, *curves]

        top = max(map(max, lines)) or 1
        self._show(items, (1, len(lines[0])), (0, 1.08 * top))
        # These plots are low, and have room for three round numbers.
        self.graph.axes[0].setTickSpacing(levels=[(float(f"{0.45 * top:.1g}"), 0)])

    def show_bars(self, heights: np.ndarray) -> None:
        def items() -> list[pg.GraphicsObject]:
            places, brush = np.arange(1, len(heights) + 1), colour_of("accent")
            return [pg.BarGraphItem(x=places, height=heights, width=0.7, brush=brush, pen=pg.mkPen(None))]

        self._show(items, (0.4, len(heights) + 0.6), (0, 1.05 * heights.max()))
        self.graph.axes[1].setTickSpacing(levels=[(1 + len(heights) // 11, 0)])

    def show_points(self, points: np.ndarray, reach: float) -> None:
        """In a square about the origin, with a marker."""

        def items() -> list[pg.GraphicsObject]:
            dots = pg.ScatterPlotItem(*points.T, size=8, brush=colour_of("accent"), pen=colour_of("field"))
            return [*(pg.InfiniteLine(0, angle, colour_of("line")) for angle in (0, 90)), dots, self._marker]

        self._show(items, (-reach, reach), (-reach, reach))

    def move_cursor(self, x: float, value: str) -> None:
        self._cursor.setValue(x)
        self.value.setText(value)

    def move_marker(self, x: float, y: float) -> None:
        self._marker.setData([x], [y])

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange and self.layout():
            self._draw()

    def _show(
        self, items: Callable[[], list[pg.GraphicsObject]], xs: tuple[float, float], ys: tuple[float, float]
    ) -> None:
        self._items = items
        self.graph.box.setRange(xRange=xs, yRange=ys, padding=0.01)
        self._draw()

    def _draw(self) -> None:
        self.graph.setBackground(colour_of("field"))
        for axis in self.graph.axes:
            axis.setPen(colour_of("faint"))
            axis.setTextPen(colour_of("muted"))
        self._cursor.setPen(colour_of("muted"))
        self._marker.setPen(colour_of("warning"))
        self._marker.setBrush(colour_of("warning"))
        self.graph.box.clear()
        for item in self._items():
            self.graph.box.addItem(item, ignoreBounds=True)
