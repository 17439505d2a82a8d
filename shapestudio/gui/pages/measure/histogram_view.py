"""How the values of one column are spread."""

from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import Signal

from shapestudio.geometry.boxes import Box
from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.controls.widgets import Chooser, ElidedLabel, column, row
from shapestudio.gui.pages.measure.plot import Figure, Plot
from shapestudio.gui.pages.measure.view import MeasureView
from shapestudio.gui.state.session import Session
from shapestudio.measuring.measurements import Measurements
from shapestudio.measuring.table import Column
from shapestudio.render.graphics import Curves, Graphic
from shapestudio.render.morphometrics import Histogram, group_colours, legend
from shapestudio.render.plots import Axes


class HistogramView(MeasureView):
    title = "Histogram"
    hint = "Click a bar to select its objects in the table  ·  The line marks the chosen object"
    bar_picked = Signal(str, object)
    """A column's header, and the rows in the bar."""

    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__(session, actions)
        self._columns: list[Column] = []
        self._wanted = ""
        self._row: int | None = None
        self.histogram: Histogram
        self.chooser, self.summary, self.plot = Chooser(), ElidedLabel("muted"), Plot(self._lay_out, self._marker)
        self.chooser.setFixedWidth(210)
        self.setLayout(column(row(self.chooser, self.summary, spacing=12), self.plot, margins=(12, 10, 12, 12)))
        self.chooser.activated.connect(self._choose)
        self.plot.clicked.connect(self._pick_at)

    @property
    def column(self) -> Column:
        return self._columns[self.chooser.currentIndex()]

    def show_table(self, table: Measurements) -> None:
        self._columns = table.quantities
        self.chooser.clear()
        self.chooser.addItems([one.title for one in self._columns])
        names = [one.name for one in self._columns]
        self.chooser.setCurrentIndex(names.index(self._wanted) if self._wanted in names else 0)
        self._draw()

    def show_row(self, row: int | None) -> None:
        self._row = row
        self.plot.update()

    def _choose(self) -> None:
        self._wanted = self.column.name
        self._draw()

    def _draw(self) -> None:
        self.histogram = Histogram.of(self.column, self.groups)
        self.summary.setText(self.column.summary())
        self.plot.redraw()

    def _lay_out(self, panel: Box) -> Figure:
        column, decimals = self.column, max(self.column.decimals(4), self.column.is_whole)
        values = column.values[rows := np.flatnonzero(column.is_filled)]
        captions = [
            f"{len(own):,}, mean {values[own].mean():z,.{decimals}f}" if len(own) else "0"
            for own in self.groups.members(rows)
        ]
        panel, names = legend(self.groups, captions, panel)
        axes, items = self.histogram.lay_out(column.title, group_colours(self.groups), panel)
        return Figure(axes, [*names, *items])

    def _marker(self, axes: Axes) -> Iterator[Graphic]:
        if self._row is not None and self.column.is_filled[self._row]:
            line = [axes.rule("", x=self.column.values[self._row]).points]
            yield from (Curves(line, "field", 3.5), Curves(line, "text", 1.5))

    def _pick_at(self, point: np.ndarray) -> None:
        bar = np.searchsorted(self.histogram.edges, self.plot.figure.axes.value_at(*point)[0]) - 1
        if bar >= 0 and len(rows := np.flatnonzero(self.histogram.bar_of == bar)):
            self.bar_picked.emit(self.column.header, rows)
