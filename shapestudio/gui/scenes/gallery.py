"""Many small scenes in a scrolling grid. Only the cards in sight are ever made."""

import time
from collections.abc import Callable, Collection, Sequence

from PySide6.QtCore import QEvent, QRect, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QHelpEvent,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip

from shapestudio.gui.canvas.drawing import is_vector
from shapestudio.gui.canvas.viewport import Viewport
from shapestudio.gui.controls.rows import LEFT, RIGHT
from shapestudio.gui.controls.widgets import literal_tip, reserve_scroll_bar
from shapestudio.gui.look.theme import theme
from shapestudio.gui.scenes.painting import CORNER, paint_card
from shapestudio.render.graphics import Card, CardRow

_GAP = 8
_LINE_HEIGHT = 20
_HEADING_HEIGHT = 30
_FRAME_SECONDS = 0.004
"""Cards that are not drawn within this time wait for the next frame, so that a slider stays smooth."""


class Gallery(QAbstractScrollArea):
    picked = Signal(int)
    opened = Signal(int)

    def __init__(self, card_width: int = 130, aspect: float = 1.3, notes: int = 0) -> None:
        """Cards are at least `card_width` wide, grow on a large screen, and have room for this many notes."""
        super().__init__()
        self.count, self.current, self.aspect = 0, -1, aspect
        self.card: Callable[[int], Card]
        self._least_width, self._text_height = card_width, _LINE_HEIGHT * (1 + notes)
        self._drawn: dict[int, QImage] = {}
        self._fresh: set[int] = set()
        self._look: object = None
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        reserve_scroll_bar(self)
        self.setMinimumWidth(card_width + 12)

    @property
    def is_drawn(self) -> bool:
        return self._fresh.issuperset(self._in_sight())

    def show_cards(self, count: int, card: Callable[[int], Card], current: int = -1) -> None:
        self.count, self.card = count, card
        self._fresh.clear()
        self._set_range()
        self.select(current)

    def select(self, index: int) -> None:
        self.current = index
        if index >= 0:
            cell, bar = self.cell(index), self.verticalScrollBar()
            bar.setValue(bar.value() + min(cell.top(), max(cell.bottom() - self.viewport().height(), 0)))
        self.viewport().update()

    def cell(self, index: int) -> QRect:
        columns, step = self._grid()
        x, y = index % columns * step.width(), index // columns * step.height() - self.verticalScrollBar().value()
        return QRect(x, y, step.width() - _GAP, step.height() - _GAP // 2)

    def paintEvent(self, event: QPaintEvent) -> None:
        look, in_sight = (self._grid(), theme(), self.devicePixelRatioF()), self._in_sight()
        if look != self._look:
            self._look = look
            self._fresh.clear()
        self._drawn = {index: self._drawn[index] for index in in_sight if index in self._drawn}
        self._fresh &= self._drawn.keys()
        deadline = time.perf_counter() + _FRAME_SECONDS
        with QPainter(self.viewport()) as painter:
            painter.setClipRect(self.viewport().rect())
            painter.fillRect(self.viewport().rect(), QColor(theme().backdrop))
            for index in in_sight:
                cell = self.cell(index)
                if is_vector(painter):
                    self._paint_card(painter, QRectF(cell), index)
                    continue
                if index not in self._fresh and time.perf_counter() < deadline:
                    self._drawn[index] = self._picture(cell.size(), index)
                    self._fresh.add(index)
                if index in self._drawn:
                    painter.drawImage(cell, self._drawn[index])
            if self.current in in_sight:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QPen(QColor(theme().accent), 3))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                ring = QRectF(self.cell(self.current)).adjusted(1.5, 1.5, -1.5, -self._text_height - 1.5)
                painter.drawRoundedRect(ring, CORNER - 1, CORNER - 1)
        if not self.is_drawn:
            QTimer.singleShot(0, self, self.viewport().update)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._set_range()
        self.select(self.current)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for index in self._in_sight():
            if self.cell(index).contains(event.position().toPoint()):
                self._pick(index)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.current >= 0 and self.cell(self.current).contains(event.position().toPoint()):
            self.opened.emit(self.current)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        columns, key = self._grid()[0], Qt.Key
        step = {key.Key_Left: -1, key.Key_Right: 1, key.Key_Up: -columns, key.Key_Down: columns}.get(key(event.key()))
        if step and 0 <= self.current + step < self.count:
            self._pick(self.current + step)
        event.setAccepted(step is not None)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            for card in (self.card(index) for index in self._in_sight() if self.cell(index).contains(event.pos())):
                text = "\n".join([f"{card.caption}  {card.detail}", *card.notes])
                QToolTip.showText(event.globalPos(), literal_tip(text), self)
            return True
        return super().viewportEvent(event)

    def _pick(self, index: int) -> None:
        self.select(index)
        self.picked.emit(index)

    def _grid(self) -> tuple[int, QSize]:
        """The number of columns, and the step from one card to the next."""
        room = self.viewport().width() + _GAP - 2
        wanted = self._least_width * max(self.viewport().height() / 620, 1)
        columns = max(int(room // (wanted + _GAP)), 1)
        width = max(room // columns, 2 * _GAP)
        return columns, QSize(width, round((width - _GAP) / self.aspect) + self._text_height + _GAP // 2)

    def _in_sight(self) -> range:
        (columns, step), top = self._grid(), self.verticalScrollBar().value()
        first, last = top // step.height(), (top + self.viewport().height()) // step.height()
        return range(first * columns, min((last + 1) * columns, self.count))

    def _set_range(self) -> None:
        (columns, step), bar = self._grid(), self.verticalScrollBar()
        bar.setRange(0, max(-(-self.count // columns) * step.height() - self.viewport().height(), 0))
        bar.setPageStep(self.viewport().height())
        bar.setSingleStep(30)

    def _picture(self, size: QSize, index: int) -> QImage:
        image = QImage(size * self.devicePixelRatioF(), QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(self.devicePixelRatioF())
        image.fill(QColor(theme().backdrop))
        with QPainter(image) as painter:
            painter.setFont(self.font())
            self._paint_card(painter, QRectF(0, 0, size.width(), size.height()), index)
        return image

    def _paint_card(self, painter: QPainter, cell: QRectF, index: int) -> None:
        card, area, metrics = self.card(index), cell.adjusted(0, 0, 0, -self._text_height), painter.fontMetrics()
        paint_card(painter, area, Viewport.fitting(card.scene.extent, area), card.scene)
        line = QRectF(area.left() + 2, area.bottom(), area.width() - 4, _LINE_HEIGHT)
        painter.setPen(QColor(theme().text))
        painter.drawText(line, RIGHT, card.detail)
        room = int(line.width()) - metrics.horizontalAdvance(f"{card.detail} " if card.detail else "")
        painter.setPen(QColor(theme().text if card.notes else theme().muted))
        painter.drawText(line, LEFT, metrics.elidedText(card.caption, Qt.TextElideMode.ElideMiddle, room))
        painter.setPen(QColor(theme().muted))
        for note in card.notes:
            line.translate(0, _LINE_HEIGHT)
            painter.drawText(line, LEFT, metrics.elidedText(note, Qt.TextElideMode.ElideRight, int(line.width())))


class CardTable(Gallery):
    """Rows of one length, each under its heading. It marks rows, and not cards."""

    def __init__(self, columns: int) -> None:
        super().__init__(aspect=1.25, notes=1)
        self.rows: Sequence[CardRow] = ()
        self.marked: Collection[int] = ()
        self._columns = columns

    def show_rows(self, rows: Sequence[CardRow]) -> None:
        self.rows = rows
        cards = [card for row in rows for card in row.cards]
        self.show_cards(len(cards), cards.__getitem__)

    def mark(self, rows: Collection[int]) -> None:
        self.marked = rows
        self.viewport().update()

    def select(self, index: int) -> None:
        super().select(-1)

    def cell(self, index: int) -> QRect:
        return super().cell(index).adjusted(0, _HEADING_HEIGHT, 0, 0)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        strong = QFont(self.font())
        strong.setWeight(QFont.Weight.DemiBold)
        with QPainter(self.viewport()) as painter:
            for first in self._in_sight()[:: self._columns]:
                row, is_marked = self.rows[first // self._columns], first // self._columns in self.marked
                line = QRect(2, self.cell(first).top() - _LINE_HEIGHT - 3, self.viewport().width() - 4, _LINE_HEIGHT)
                for text, font, colour in (
                    (
                        row.heading + " (current)" * is_marked,
                        strong,
                        theme().accent_text if is_marked else theme().text,
                    ),
                    (row.text, self.font(), theme().muted),
                ):
                    painter.setFont(font)
                    painter.setPen(QColor(colour))
                    shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, line.width())
                    painter.drawText(line, LEFT, shown)
                    line.setLeft(line.left() + painter.fontMetrics().horizontalAdvance(shown) + 12)

    def _grid(self) -> tuple[int, QSize]:
        width = max((self.viewport().width() + _GAP - 2) // self._columns, 2 * _GAP)
        height = round((width - _GAP) / self.aspect) + self._text_height + _GAP // 2 + _HEADING_HEIGHT
        return self._columns, QSize(width, height)
