"""Columns as a table that can be sorted. Only the cells in sight are ever asked for."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from types import MappingProxyType
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QItemSelection, QItemSelectionModel, Qt, Signal
from PySide6.QtGui import QColor, QFocusEvent, QIcon, QKeyEvent

from shapestudio.gui.controls.rows import LEFT, RIGHT, Index
from shapestudio.gui.controls.table_view import PlainTable
from shapestudio.gui.controls.widgets import literal_tip
from shapestudio.gui.look.icons import ICON_SIDE, swatch
from shapestudio.gui.look.theme import theme
from shapestudio.measuring.table import Column, shown_decimals

_Role, _Select = Qt.ItemDataRole, QItemSelectionModel.SelectionFlag
_ANSWERED = {
    int(one) for one in (_Role.DisplayRole, _Role.TextAlignmentRole, _Role.DecorationRole, _Role.ForegroundRole)
}
_SWATCH, _PADDING, _WIDEST = 24, 34, 260
_DIGITS = 4
_SAMPLE = 50
"""The rows by which a column's width is judged."""


@cache
def _swatch(colour: str) -> QIcon:
    """Qt would tint it in a selected row."""
    icon = swatch(colour)
    icon.addPixmap(icon.pixmap(ICON_SIDE), QIcon.Mode.Selected)
    return icon


class _Cells(QAbstractTableModel):
    columns: Sequence[Column] = ()
    decimals: Sequence[int] = ()
    order = np.empty(0, int)
    """The row that is at each place."""
    colour_of: Callable[[int], str] | None = None
    warned: Mapping[str, np.ndarray] = MappingProxyType({})
    """By the name of a column, the rows that are marked in it."""

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.order)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical or section >= len(self.columns):
            return None
        column = self.columns[section]
        if role == _Role.TextAlignmentRole:
            return RIGHT if column.is_numeric else LEFT
        if role == _Role.ToolTipRole:
            return literal_tip(f"{column.header}: click to sort")
        return column.title if role == _Role.DisplayRole else None

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        if role not in _ANSWERED:
            return None
        column, row = self.columns[index.column()], int(self.order[index.row()])
        if role == _Role.DisplayRole:
            return column.text(row, self.decimals[index.column()])
        if role == _Role.TextAlignmentRole:
            return RIGHT if column.is_numeric else LEFT
        if role == _Role.DecorationRole:
            return _swatch(self.colour_of(row)) if self.colour_of and not index.column() else None
        return QColor(theme().warning) if column.name in self.warned and self.warned[column.name][row] else None


class Grid(PlainTable):
    picked = Signal(int)
    """The row that the user has moved to."""
    opened = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.cells = _Cells(self)
        self._sorting: tuple[str, bool] = ("", False)
        """A column's header, and whether it falls."""
        self._is_quiet, self._awaited = False, ""
        self.setModel(self.cells)
        header = self.horizontalHeader()
        # A header with a selection model asks of every row whether it is selected, each time that it is painted.
        header.setSelectionModel(QItemSelectionModel(self.cells, self))
        header.sectionClicked.connect(self._on_header)
        self.selectionModel().currentRowChanged.connect(self._on_current)
        self.doubleClicked.connect(self.opened)

    @property
    def selected(self) -> np.ndarray:
        """Rows, in the order in which they are shown."""
        selection = self.selectionModel().selection()
        spans = [np.arange(one.top(), one.bottom() + 1) for one in map(selection.at, range(selection.count()))]
        return self.cells.order[np.unique(np.concatenate([np.empty(0, int), *spans]))]

    @property
    def current(self) -> int | None:
        return int(self.cells.order[self.currentIndex().row()]) if self.currentIndex().isValid() else None

    def show_columns(self, columns: Sequence[Column]) -> None:
        """The sorting stays, and so does the place that has been scrolled to."""
        cells, scrolled = (
            self.cells,
            [(bar, bar.value()) for bar in (self.horizontalScrollBar(), self.verticalScrollBar())],
        )
        place = next((at for at, one in enumerate(columns) if one.header == self._sorting[0]), -1)
        cells.beginResetModel()
        cells.columns, cells.decimals = columns, shown_decimals(columns, _DIGITS)
        if place >= 0:
            cells.order = columns[place].order(descending=self._sorting[1])
        else:
            cells.order = np.arange(len(columns[0].values) if columns else 0)
        cells.endResetModel()
        self.horizontalHeader().setSortIndicator(place, Qt.SortOrder(int(self._sorting[1])))
        for at, one in enumerate(columns):
            longest = max(
                (one.text(row, cells.decimals[at]) for row in cells.order[:_SAMPLE].tolist()), key=len, default=""
            )
            width = max(map(self.fontMetrics().horizontalAdvance, (one.title, longest)))
            self.setColumnWidth(at, min(width + _PADDING + _SWATCH * (not at), _WIDEST))
        self.updateGeometries()
        for bar, value in scrolled:
            bar.setValue(value)
        if self._awaited in (names := [one.name for one in columns]):
            self.scrollTo(cells.index(max(self.rowAt(0), 0), names.index(self._awaited)))
            self._awaited = ""

    def await_column(self, name: str) -> None:
        """It is scrolled into sight when it comes."""
        self._awaited = name

    def sort_by(self, header: str, *, descending: bool = False) -> None:
        current = self.current
        self._sorting = header, descending
        self.show_columns(self.cells.columns)
        self.select([] if current is None else [current], reveal=False)

    def select(self, rows: Sequence[int] | np.ndarray, *, reveal: bool = True) -> None:
        """Rows that follow each other as the table is sorted. `picked` is not emitted."""
        places, column = np.flatnonzero(np.isin(self.cells.order, rows)), max(self.columnAt(_PADDING), 0)
        self._is_quiet, across = True, self.horizontalScrollBar().value()
        if len(places):
            first, last = (self.cells.index(int(place), column) for place in places[[0, -1]])
            self.setAutoScroll(reveal)
            self.selectionModel().setCurrentIndex(first, _Select.NoUpdate)
            self.selectionModel().select(QItemSelection(first, last), _Select.ClearAndSelect | _Select.Rows)
            self.setAutoScroll(True)
            self.horizontalScrollBar().setValue(across)
        else:
            self.selectionModel().clear()
        self._is_quiet = False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.opened.emit()
        else:
            super().keyPressEvent(event)

    def focusInEvent(self, event: QFocusEvent) -> None:
        """Qt's own would move to the first row, and so leave the image that the user is on."""
        self.viewport().update()

    def keyboardSearch(self, search: str) -> None:
        """A stray letter must not send Qt through every row."""

    def _on_header(self, place: int) -> None:
        header = self.cells.columns[place].header
        self.sort_by(header, descending=self._sorting == (header, False))
        self.verticalScrollBar().setValue(0)

    def _on_current(self, current: Index) -> None:
        if current.isValid() and not self._is_quiet:
            self.picked.emit(int(self.cells.order[current.row()]))
