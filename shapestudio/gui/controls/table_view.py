"""A table of counts that can be sorted. Only the cells in sight are ever asked for."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtWidgets import QHeaderView, QTableView

from shapestudio.gui.controls.rows import LEFT, RIGHT, Index
from shapestudio.gui.controls.widgets import with_role

_ROW_HEIGHT, _PADDING, _WIDEST = 24, 30, 280
_SAMPLE = 50
"""The rows by which a column's width is judged."""
_Role = Qt.ItemDataRole


class _Cells(QAbstractTableModel):
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[Any]] = ()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical or not 0 <= section < len(self.columns):
            return None
        return self.columns[section] if role == _Role.DisplayRole else self._alignment(section, role)

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        if role == _Role.DisplayRole:
            return _text(self.rows[index.row()][index.column()])
        return self._alignment(index.column(), role)

    def _alignment(self, column: int, role: int) -> Any:
        if role != _Role.TextAlignmentRole:
            return None
        return RIGHT if self.rows and isinstance(self.rows[0][column], int) else LEFT


class PlainTable(QTableView):
    """The look that all tables share."""

    def __init__(self) -> None:
        super().__init__()
        with_role(self, "table")
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(_ROW_HEIGHT)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setSortIndicatorShown(True)


class CountTable(PlainTable):
    def __init__(self, *, has_total: bool = False) -> None:
        """A row of totals stays last."""
        super().__init__()
        self.cells, self._has_total = _Cells(self), has_total
        self._rows: Sequence[Sequence[Any]] = ()
        self.setModel(self.cells)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.horizontalHeader().sortIndicatorChanged.connect(self._sort)

    def show_table(self, columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
        is_new = columns != self.cells.columns
        self.cells.beginResetModel()
        self.cells.columns, self.cells.rows, self._rows = columns, rows, rows
        self.cells.endResetModel()
        self._sort()
        for place, name in enumerate(columns if is_new else ()):
            texts = (name, *(_text(row[place]) for row in (*rows[:_SAMPLE], *rows[-1:])))
            self.setColumnWidth(place, min(max(map(self.fontMetrics().horizontalAdvance, texts)) + _PADDING, _WIDEST))

    def _sort(self) -> None:
        header, end = self.horizontalHeader(), len(self._rows) - self._has_total
        if 0 <= (place := header.sortIndicatorSection()) < len(self.cells.columns):
            falls = header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
            self.cells.rows = [*sorted(self._rows[:end], key=lambda row: row[place], reverse=falls), *self._rows[end:]]
            self.viewport().update()


def _text(cell: object) -> str:
    return f"{cell:,}" if isinstance(cell, int) else str(cell)
