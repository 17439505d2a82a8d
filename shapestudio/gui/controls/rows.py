"""Lists that cost the same for ten rows as for a hundred thousand: only the visible rows are ever asked for."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPen
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableView, QWidget

from shapestudio.gui.controls.widgets import literal_tip, with_role
from shapestudio.gui.look.theme import theme

Index = QModelIndex | QPersistentModelIndex
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class _RowsModel(QAbstractListModel):
    def __init__(self, text: Callable[[int], str], parent: QWidget) -> None:
        super().__init__(parent)
        self.count = 0
        self._text = text

    def rowCount(self, parent: Index | None = None) -> int:
        return self.count

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.ToolTipRole:
            return literal_tip(self._text(index.row()))
        return self._text(index.row()) if role == Qt.ItemDataRole.AccessibleTextRole else None


class _RowDelegate(QStyledItemDelegate):
    def __init__(self, view: "Rows") -> None:
        super().__init__(view)
        self._view = view

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        area = option.rect.adjusted(self._view.inset, 1, -self._view.inset, -1)
        painter.save()
        try:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            if index.row() in self._view.highlighted:
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(theme().accent_soft))
                painter.drawRoundedRect(area, 6, 6)
            self._view.paint_row(painter, area, index.row())
        finally:
            painter.restore()


class Rows(QTableView):
    """A subclass paints and names its rows. The owner says which are highlighted, so it holds the only selection."""

    picked = Signal(int)
    inset = 0

    def __init__(self, row_height: int) -> None:
        super().__init__()
        with_role(self, "rows")
        self.highlighted: set[int] = set()
        self._model = _RowsModel(self.row_text, self)
        self.setModel(self._model)
        self.setItemDelegate(_RowDelegate(self))
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.horizontalHeader().hide()
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(row_height)
        self.pressed.connect(lambda index: self.picked.emit(index.row()))

    def paint_row(self, painter: QPainter, area: QRect, row: int) -> None:
        raise NotImplementedError

    def row_text(self, row: int) -> str:
        """For the tool tip and for screen readers."""
        raise NotImplementedError

    def set_count(self, count: int) -> None:
        if count != self._model.count:
            self._model.beginResetModel()
            self._model.count = count
            self._model.endResetModel()
            self.updateGeometry()
            self.updateGeometries()  # The scroll bar's range, which `reveal` needs at once.
        self.viewport().update()

    def highlight(self, rows: Iterable[int]) -> None:
        before, self.highlighted = self.highlighted, set(rows)
        if len(self.highlighted) == 1 and self.highlighted != before:
            self.reveal()
        self.viewport().update()

    def reveal(self) -> None:
        if self.highlighted:
            self.scrollTo(self._model.index(min(self.highlighted)))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        step = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}.get(Qt.Key(event.key()))
        row = min(self.highlighted, default=-1) + (step or 0)
        if step and 0 <= row < self._model.count:
            self.picked.emit(row)
        event.setAccepted(step is not None)


class ListLine(NamedTuple):
    colour: str
    text: str
    detail: str = ""
    key: str = ""
    """The key that picks it."""
    hollow: bool = False


class Lines(Rows):
    """A short list for the inspector: a swatch, a name and a detail on each line."""

    _HEIGHT = 28

    def __init__(self, most_visible: int = 6) -> None:
        super().__init__(self._HEIGHT)
        self.lines: Sequence[ListLine] = ()
        self.most_visible = most_visible
        self.fills = False
        """It grows beyond `most_visible` lines where there is room."""

    def show_lines(self, lines: Sequence[ListLine]) -> None:
        self.lines = lines
        self.set_count(len(lines))
        if not self.fills:
            self.setMaximumHeight(self.sizeHint().height())
        self.setVisible(bool(lines))

    def sizeHint(self) -> QSize:
        return QSize(100, self._HEIGHT * min(len(self.lines), self.most_visible))

    def minimumSizeHint(self) -> QSize:
        return QSize(100, self._HEIGHT * min(len(self.lines), 3))

    def row_text(self, row: int) -> str:
        return self.lines[row].text

    def paint_row(self, painter: QPainter, area: QRect, row: int) -> None:
        line, metrics = self.lines[row], painter.fontMetrics()
        painter.setPen(QPen(QColor(line.colour), 1.5))
        painter.setBrush(Qt.BrushStyle.NoBrush if line.hollow else QColor(line.colour))
        painter.drawRoundedRect(QRectF(area.left() + 8.5, area.center().y() - 4.5, 11, 11), 2.5, 2.5)
        text_area = area.adjusted(28, 0, -8, 0)
        if line.key:
            cap = QRectF(area.right() - 22.5, area.center().y() - 7.5, 17, 17)
            painter.setPen(QColor(theme().line))
            painter.setBrush(QColor(theme().field))
            painter.drawRoundedRect(cap, 4, 4)
            painter.setPen(QColor(theme().muted))
            painter.drawText(cap, Qt.AlignmentFlag.AlignCenter, line.key)
        if self.lines[0].key:
            text_area.adjust(0, 0, -24, 0)
        painter.setPen(QColor(theme().muted))
        painter.drawText(text_area, RIGHT, line.detail)
        room = text_area.width() - metrics.horizontalAdvance(line.detail) - 8
        painter.setPen(QColor(theme().text))
        painter.drawText(text_area, LEFT, metrics.elidedText(line.text, Qt.TextElideMode.ElideRight, room))
