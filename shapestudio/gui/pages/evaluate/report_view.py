"""A report on screen: its plots over its main table, which is also their legend, and its notes."""

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from shapestudio.gui.controls.rows import LEFT, RIGHT
from shapestudio.gui.controls.widgets import column, frame, icon_label, label, row, with_role
from shapestudio.gui.look.theme import theme
from shapestudio.gui.scenes.plots import PlotView, paint_items
from shapestudio.render.plots import series_line
from shapestudio.render.words import counted

if TYPE_CHECKING:
    from shapestudio.evaluation.reports import Report, Table

_SHARED = ("class", "images", "objects")
"""Columns that are the same for all models of one class, and so go into the caption."""
_HEAD_HEIGHT, _ROW_HEIGHT, _NAME_WIDTH, _SWATCH_WIDTH, _GAP = 38, 28, 110, 26, 10


class TableView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.columns: list[str] = []
        self.rows: list[list[str]] = []

    def show_table(self, table: "Table") -> None:
        def text(cell: object) -> str:
            return "–" if cell is None else f"{cell:.{table.decimals}f}" if isinstance(cell, float) else str(cell)

        kept = [place for place, name in enumerate(table.columns) if name not in _SHARED]
        self.columns = [table.columns[place] for place in kept]
        self.rows = [[text(cells[place]) for place in kept] for cells in table.rows]
        self.setMinimumWidth(_NAME_WIDTH + int(self._widths().sum()))
        self.setFixedHeight(_HEAD_HEIGHT + _ROW_HEIGHT * len(self.rows))
        self.setAccessibleName(
            "; ".join(" ".join(map(" ".join, zip(self.columns, one, strict=True))) for one in self.rows)
        )
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.rows:
            return
        widths = self._widths()
        # The names get a third of the spare room.
        widths += max(0, 2 * (self.width() - self.minimumWidth()) // 3) // len(widths)
        rights = (self.width() - widths.sum() + widths.cumsum()).tolist()
        names_end = self.width() - int(widths.sum())
        with QPainter(self) as painter:
            for number, (name, *cells) in enumerate(self.rows):
                top = _HEAD_HEIGHT + _ROW_HEIGHT * number
                painter.fillRect(0, top, self.width(), 1, QColor(theme().line))
                paint_items(painter, [series_line(np.array([(1, top + 15), (_SWATCH_WIDTH - 9, top + 15)]), number)])
                painter.setPen(QColor(theme().text))
                room = QRect(_SWATCH_WIDTH, top + 1, names_end - _SWATCH_WIDTH, _ROW_HEIGHT)
                painter.drawText(
                    room, LEFT, self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, room.width())
                )
                for right, cell in zip(rights, cells, strict=True):
                    painter.drawText(QRect(0, top + 1, right, _ROW_HEIGHT), RIGHT, cell)
            painter.setFont(self._small_font())
            painter.setPen(QColor(theme().muted))
            corner = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignBottom
            for right, name in zip(rights, self.columns[1:], strict=True):
                heading = (name[0].upper() + name[1:]).replace(" ", "\n")
                painter.drawText(QRect(0, 0, right, _HEAD_HEIGHT - 5), corner, heading)

    def _small_font(self) -> QFont:
        font = QFont(self.font())
        font.setPixelSize(11)
        return font

    def _widths(self) -> np.ndarray:
        """What each column of figures needs."""
        small, number = QFontMetrics(self._small_font()), self.fontMetrics().horizontalAdvance("100.0")
        return _GAP + np.array([max(number, *map(small.horizontalAdvance, name.split())) for name in self.columns[1:]])


class ReportView(QScrollArea):
    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.plots = [PlotView() for _ in range(3)]
        self.table = TableView()
        self.title, self._caption, self.notes = label(role="strong"), label(role="muted"), label(wrap=True)
        heading = row(self.title, None, self._caption, spacing=12)
        card = frame(column(heading, self.table, spacing=2, margins=(14, 12, 14, 6)), "card")
        remark = row(column(icon_label("info"), None), self.notes, spacing=10, margins=(14, 10, 14, 10))
        remark.setStretch(1, 1)
        self._remarks = frame(remark, "card")
        layout = column(row(*self.plots, spacing=12), card, self._remarks, None, spacing=12, margins=(12, 12, 12, 12))
        layout.setStretch(0, 1000)
        content = with_role(QFrame(), "backdrop")
        content.setLayout(layout)
        self.setWidget(content)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def show_report(self, report: "Report") -> None:
        for view, plot in zip(self.plots, report.plots, strict=True):
            view.show_plot(plot)
        table = report.tables[0]
        classes, image_counts, object_counts = (
            [row[table.columns.index(name)] for row in table.rows] for name in _SHARED
        )
        images = max(int(count or 0) for count in image_counts)
        objects = sum(int(count or 0) for count in dict(zip(classes, object_counts, strict=True)).values())
        self.table.show_table(table)
        self.title.setText(table.title)
        self._caption.setText(f"{counted(objects, 'object')} on {counted(images, 'image')}")
        self.notes.setText("\n".join(report.notes))
        self._remarks.setVisible(bool(report.notes))
