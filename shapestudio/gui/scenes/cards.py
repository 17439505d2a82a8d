"""A wall of close-ups of objects. Only the cards in sight are ever asked for, or decoded."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple, cast

import numpy as np
from PySide6.QtCore import QEvent, QItemSelection, QItemSelectionModel, QRectF, QSize, QStringListModel, Qt, Signal
from PySide6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPainterPath, QPen
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from shapestudio.annotations import AnnotatedImage, Annotation
from shapestudio.geometry.boxes import Box
from shapestudio.gui.canvas.drawing import DASHED, SOLID, draw_boxes, draw_curves, draw_outline, draw_tag
from shapestudio.gui.canvas.viewport import Viewport
from shapestudio.gui.controls.rows import LEFT, RIGHT, Index
from shapestudio.gui.controls.widgets import literal_tip, reserve_scroll_bar, with_role
from shapestudio.gui.look.theme import theme
from shapestudio.gui.state.photos import as_qimage
from shapestudio.gui.state.session import Session
from shapestudio.gui.state.thumbnails import Thumbnails
from shapestudio.io.images import image_size, read_thumbnail

_ASPECT, _CAPTION_HEIGHT, _GAP = 4 / 3, 44, 5
_CONTEXT = 1.5
"""How many times larger than its object a close-up is."""
_SIDE, _MOST_KEPT = 400, 300
"""Pixels of a close-up, and close-ups in memory."""
_BUTTON = QSize(44, 24)
_PAGING = Qt.Key.Key_PageUp, Qt.Key.Key_PageDown
_State, _Select = QStyle.StateFlag, QItemSelectionModel.SelectionFlag


class Card(NamedTuple):
    image: AnnotatedImage
    shape: Annotation
    colour: str
    title: str
    detail: str
    tone: str = "text"
    """The title's colour of the theme."""
    figure: str = ""
    """A number beside the title."""
    tag: str = ""
    tentative: bool = False
    """Its box is dashed."""
    beside: Sequence[tuple[Box, str]] = ()
    """Other boxes to draw, with their colours."""
    more: str = ""
    """For the tool tip."""


class _CloseUp(NamedTuple):
    region: Box
    picture: QImage


class _Cards(QStringListModel):
    """Its strings are empty. They only let Qt count the rows without calling Python, which it does for each."""

    card: Callable[[int], Card]

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role not in (Qt.ItemDataRole.ToolTipRole, Qt.ItemDataRole.AccessibleTextRole):
            return None
        card = self.card(index.row())
        text = "\n".join(dict.fromkeys(filter(None, (card.tag, card.title, card.detail, card.more, card.image.name))))
        return literal_tip(text) if role == Qt.ItemDataRole.ToolTipRole else text


class _CardDelegate(QStyledItemDelegate):
    def __init__(self, wall: "CardWall") -> None:
        super().__init__(wall)
        self._wall = wall

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._wall.gridSize()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        card, colours = self._wall.card(index.row()), theme()
        is_selected, is_hovered = bool(option.state & _State.State_Selected), option.state & _State.State_MouseOver
        whole, rim = _card_rect(QRectF(option.rect)), QPainterPath()
        area = whole.adjusted(0, 0, 0, -_CAPTION_HEIGHT)
        rim.addRoundedRect(whole, 8, 8)
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        painter.fillPath(rim, QColor(colours.accent_soft if is_selected else colours.field))
        _paint_caption(painter, QRectF(whole.left() + 9, area.bottom() + 4, whole.width() - 18, 18), card)
        painter.save()
        painter.setClipPath(rim)
        painter.setClipRect(area, Qt.ClipOperation.IntersectClip)
        painter.fillRect(area, QColor(colours.hover))
        if close_up := self._wall.close_up(card):
            _paint_close_up(painter, area, card, close_up, bare=self._wall.hides_marks)
        if card.tag and not self._wall.hides_marks:
            painter.translate(area.topLeft())
            tag = painter.fontMetrics().elidedText(card.tag, Qt.TextElideMode.ElideMiddle, int(area.width()) - 24)
            draw_tag(painter, QRectF(6, painter.fontMetrics().height() + 11, 0, 0), tag, card.colour)
        painter.restore()
        if is_hovered:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours.accent))
            painter.drawRoundedRect(_button_rect(QRectF(option.rect)), 6, 6)
            painter.setPen(QColor("white"))
            painter.drawText(_button_rect(QRectF(option.rect)), Qt.AlignmentFlag.AlignCenter, "Fix")
        # The keys act on the selection alone, so the card that only has the focus must not look selected.
        plain = colours.faint if option.state & _State.State_HasFocus else colours.line
        width = 3 if is_selected else 1.5 if is_hovered else 1
        painter.strokePath(rim, QPen(QColor(colours.accent if is_selected or is_hovered else plain), width))
        painter.restore()


class CardWall(QListView):
    fix_wanted = Signal(int)
    """The row whose button was clicked."""

    def __init__(self, session: Session, job: str, least_width: int) -> None:
        super().__init__()
        with_role(self, "backdrop")
        self.hides_marks = False
        self._least_width, self._cards = least_width, _Cards(self)
        self._close_ups = Thumbnails[_CloseUp | None](session, job, _MOST_KEPT, self.viewport())
        self._reader, self._pressed_button = _Reader(), -1
        self.setModel(self._cards)
        self.setItemDelegate(_CardDelegate(self))
        self.setFrameShape(QListView.Shape.NoFrame)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setUniformItemSizes(True)
        self.setMouseTracking(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        reserve_scroll_bar(self)
        self.setViewportMargins(_GAP, _GAP, 0, 0)
        session.opened.connect(self._reader.forget)
        session.pictures_changed.connect(self._reader.forget)

    @property
    def selected_rows(self) -> list[int]:
        selection = self.selectionModel().selection()
        spans = map(selection.at, range(selection.count()))
        return sorted({row for span in spans for row in range(span.top(), span.bottom() + 1)})

    def card(self, row: int) -> Card:
        return self._cards.card(row)

    def show_cards(self, count: int, card: Callable[[int], Card]) -> None:
        """The place that has been scrolled to stays."""
        self._cards.card = card
        if count != self._cards.rowCount():
            place = self.verticalScrollBar().value()
            self._cards.setStringList([""] * count)
            self.doItemsLayout()
            self.verticalScrollBar().setValue(place)
        self.viewport().update()

    def select_rows(self, rows: Iterable[int], *, reveal: bool = False) -> None:
        """They are in rising order, and the first becomes the current one."""
        selection = QItemSelection()
        for _, run in groupby(enumerate(rows), key=lambda pair: pair[1] - pair[0]):
            own = [row for _, row in run]
            selection.select(self._cards.index(own[0]), self._cards.index(own[-1]))
        if not selection.isEmpty():
            self.setAutoScroll(reveal)
            self.selectionModel().setCurrentIndex(self._cards.index(selection.first().top()), _Select.NoUpdate)
            self.setAutoScroll(True)
        self.selectionModel().select(selection, _Select.ClearAndSelect)

    def set_least_width(self, width: int) -> None:
        self._least_width = width
        self.updateGeometries()

    def hide_marks(self, hidden: bool) -> None:
        self.hides_marks = hidden
        self.viewport().update()

    def close_up(self, card: Card) -> _CloseUp | None:
        """None until it has been decoded, or if the image cannot be read."""
        box = card.shape.box
        return self._close_ups.get((card.image.path, box), partial(self._reader.close_up, card.image, box))

    def updateGeometries(self) -> None:
        room = self.viewport().width() - 2
        width = room // max(1, room // self._least_width)
        size = QSize(width, round((width - 2 * _GAP) / _ASPECT) + _CAPTION_HEIGHT + 2 * _GAP)
        if size != self.gridSize():
            self.setGridSize(size)
        super().updateGeometries()
        self.verticalScrollBar().setSingleStep(size.height() // 4)

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        """Qt would work out the place of every card that has changed."""
        self.viewport().update()

    def keyboardSearch(self, search: str) -> None:
        """Letters are commands here."""

    def event(self, event: QEvent) -> bool:
        """These keys turn to another image elsewhere."""
        if event.type() == QEvent.Type.ShortcutOverride and cast(QKeyEvent, event).key() in _PAGING:
            event.accept()
            return True
        return super().event(event)

    def viewportEvent(self, event: QEvent) -> bool:
        """The button on a card takes its clicks, so that they do not count as clicks on the card."""
        if isinstance(event, QMouseEvent) and event.button() == Qt.MouseButton.LeftButton:
            index = self.indexAt(event.position().toPoint())
            is_on = index.isValid() and _button_rect(QRectF(self.visualRect(index))).contains(event.position())
            if event.type() == QEvent.Type.MouseButtonPress:
                self._pressed_button = index.row() if is_on and not event.modifiers() else -1
            elif event.type() == QEvent.Type.MouseButtonRelease and is_on and index.row() == self._pressed_button:
                self.fix_wanted.emit(index.row())
            if self._pressed_button >= 0:
                return True
        return super().viewportEvent(event)


class _Reader:
    """It keeps the last image, since cards of one image often follow each other. For one thread at a time."""

    def __init__(self) -> None:
        self._last: tuple[object, np.ndarray] | None = None

    def forget(self) -> None:
        self._last = None

    def close_up(self, image: AnnotatedImage, box: Box) -> _CloseUp | None:
        size, around = image_size(image), _surroundings(box)
        # A JPEG is quickly decoded at a half, a quarter or an eighth of its size.
        side = max(size) // 2 ** int(np.clip(np.log2(around.width / _SIDE), 0, 3))
        if (last := self._last) is None or last[0] != (image.path, side):
            last = self._last = (image.path, side), read_thumbnail(image, side)
        scale = np.divide(last[1].shape[1::-1], size)
        corners = np.round(around.clipped(*size).corners[::2] * scale).astype(int)
        (left, top), (right, bottom) = corners
        if right <= left or bottom <= top:
            return None
        picture = as_qimage(last[1][top:bottom, left:right])
        if picture.width() > _SIDE:
            picture = picture.scaledToWidth(_SIDE, Qt.TransformationMode.SmoothTransformation)
        return _CloseUp(Box.around(corners / scale), picture)


def _card_rect(cell: QRectF) -> QRectF:
    return cell.adjusted(_GAP + 0.5, _GAP + 0.5, -_GAP - 0.5, -_GAP - 0.5)


def _button_rect(cell: QRectF) -> QRectF:
    card, button = _card_rect(cell), QRectF(0, 0, _BUTTON.width(), _BUTTON.height())
    button.moveBottomRight(card.adjusted(0, 0, -6, -6 - _CAPTION_HEIGHT).bottomRight())
    return button


def _surroundings(box: Box) -> Box:
    height = _CONTEXT * max(box.height, box.width / _ASPECT, 16)
    x, y = box.centre.tolist()
    return Box.centred(x, y, height * _ASPECT, height)


def _paint_caption(painter: QPainter, line: QRectF, card: Card) -> None:
    metrics, colours = painter.fontMetrics(), theme()
    painter.setPen(QColor(colours.muted))
    painter.drawText(line, RIGHT, card.figure)
    # The names of a camera's files differ at their ends.
    gap = Qt.TextElideMode.ElideMiddle if card.detail == card.image.name else Qt.TextElideMode.ElideRight
    detail = metrics.elidedText(card.detail, gap, int(line.width()))
    painter.drawText(line.translated(0, line.height()), LEFT, detail)
    room = int(line.width()) - (metrics.horizontalAdvance(card.figure) + 6) * bool(card.figure)
    painter.setPen(QColor(getattr(colours, card.tone)))
    painter.drawText(line, LEFT, metrics.elidedText(card.title, Qt.TextElideMode.ElideMiddle, room))


def _paint_close_up(painter: QPainter, area: QRectF, card: Card, close_up: _CloseUp, *, bare: bool) -> None:
    view = Viewport.fitting(_surroundings(card.shape.box), area)
    painter.drawImage(view.rect(close_up.region), close_up.picture)
    if bare:
        return
    for box, colour in card.beside:
        if (rect := view.rect(box)).intersects(area):
            draw_boxes(painter, [rect], colour)
    draw_outline(painter, view, card.shape, card.colour)
    if card.tentative or not card.shape.has_outline:
        draw_boxes(painter, [view.rect(card.shape.box)], card.colour, DASHED if card.tentative else SOLID)
    else:  # A bold box would hide the outline that is to be judged.
        draw_curves(painter, [view.to_widget(card.shape.box.corners[[0, 1, 2, 3, 0]])], card.colour, width=1)
