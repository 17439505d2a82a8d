"""Misses or false alarms as a wall of close-ups. Only those that are painted get decoded."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractListModel, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QImage, QKeyEvent, QPainter, QPainterPath, QPen
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from shapestudio.geometry.boxes import Box
from shapestudio.gui.canvas.drawing import DASHED, draw_boxes, draw_outline
from shapestudio.gui.canvas.viewport import Viewport
from shapestudio.gui.controls.rows import LEFT, Index
from shapestudio.gui.controls.widgets import literal_tip, reserve_scroll_bar, with_role
from shapestudio.gui.look.theme import theme
from shapestudio.gui.state.photos import as_qimage
from shapestudio.gui.state.session import Session
from shapestudio.gui.state.thumbnails import Thumbnails
from shapestudio.io.images import read_image
from shapestudio.workflows.in_project.evaluating import Mistake

TRUE_COLOUR, FOUND_COLOUR = "#56b4e9", "#ffb000"

_LEAST_WIDTH, _ASPECT, _CAPTION_HEIGHT, _GAP = 190, 4 / 3, 46, 6
_CONTEXT = 1.5
"""How many times larger than the mistake a close-up is."""
_SIDE, _MOST_KEPT = 400, 300


class _CloseUp(NamedTuple):
    region: Box
    picture: QImage


class _MistakesModel(QAbstractListModel):
    mistakes: Sequence[Mistake] = ()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.mistakes)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        one = self.mistakes[index.row()]
        text = f"{one.caption}: {one.image.name}"
        if role == Qt.ItemDataRole.ToolTipRole:
            return literal_tip(text)
        return text if role == Qt.ItemDataRole.AccessibleTextRole else None


class _MistakeDelegate(QStyledItemDelegate):
    def __init__(self, gallery: "MistakeGallery") -> None:
        super().__init__(gallery)
        self._gallery = gallery

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._gallery.gridSize()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        mistake, colours = self._gallery.mistakes[index.row()], theme()
        card = QRectF(option.rect).adjusted(_GAP + 0.5, _GAP + 0.5, -_GAP - 0.5, -_GAP - 0.5)
        area, rim = card.adjusted(0, 0, 0, -_CAPTION_HEIGHT), QPainterPath()
        rim.addRoundedRect(card, 8, 8)
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        painter.fillPath(rim, QColor(colours.field))
        for top, text, colour in ((5, mistake.caption, colours.text), (23, mistake.image.name, colours.muted)):
            line = QRectF(card.left() + 10, area.bottom() + top, card.width() - 20, 18)
            painter.setPen(QColor(colour))
            painter.drawText(
                line, LEFT, option.fontMetrics.elidedText(text, Qt.TextElideMode.ElideMiddle, int(line.width()))
            )
        painter.save()
        painter.setClipPath(rim)
        painter.setClipRect(area, Qt.ClipOperation.IntersectClip)
        painter.fillRect(area, QColor(colours.hover))
        if close_up := self._gallery.close_up(mistake):
            _paint_close_up(painter, area, mistake, close_up)
        painter.restore()
        lit = option.state & (QStyle.StateFlag.State_MouseOver | QStyle.StateFlag.State_HasFocus)
        painter.strokePath(rim, QPen(QColor(colours.accent if lit else colours.line), 2 if lit else 1))
        painter.restore()


class MistakeGallery(QListView):
    opened = Signal(object)
    """The Mistake that was clicked."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        with_role(self, "backdrop")
        self._model = _MistakesModel(self)
        self._close_ups = Thumbnails[_CloseUp | None](session, "close-up", _MOST_KEPT, self.viewport())
        self.setModel(self._model)
        self.setItemDelegate(_MistakeDelegate(self))
        self.setFrameShape(QListView.Shape.NoFrame)
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setUniformItemSizes(True)
        self.setMouseTracking(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        reserve_scroll_bar(self)
        self.setViewportMargins(_GAP, _GAP, 0, 0)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.clicked.connect(lambda index: self.opened.emit(self.mistakes[index.row()]))

    @property
    def mistakes(self) -> Sequence[Mistake]:
        return self._model.mistakes

    def show_mistakes(self, mistakes: Sequence[Mistake]) -> None:
        if mistakes != self.mistakes:
            self._model.beginResetModel()
            self._model.mistakes = mistakes
            self._model.endResetModel()

    def close_up(self, mistake: Mistake) -> _CloseUp | None:
        """None until it has been decoded, or if the image cannot be read."""
        return self._close_ups.get(mistake, partial(_read_close_up, mistake))

    def updateGeometries(self) -> None:
        room = self.viewport().width() - 2
        width = room // max(1, room // _LEAST_WIDTH)
        size = QSize(width, round((width - 2 * _GAP) / _ASPECT) + _CAPTION_HEIGHT + 2 * _GAP)
        if size != self.gridSize():
            self.setGridSize(size)
        super().updateGeometries()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentIndex().isValid():
            self.clicked.emit(self.currentIndex())
        else:
            super().keyPressEvent(event)


def _surroundings(box: Box) -> Box:
    height = _CONTEXT * max(box.height, box.width / _ASPECT, 16)
    x, y = box.centre.tolist()
    return Box.centred(x, y, height * _ASPECT, height)


def _read_close_up(mistake: Mistake) -> _CloseUp | None:
    rgb = read_image(mistake.image)
    left, top, right, bottom = map(round, _surroundings(mistake.shape.box).clipped(rgb.shape[1], rgb.shape[0]))
    if right <= left or bottom <= top:
        return None
    picture = as_qimage(rgb[top:bottom, left:right])
    if max(picture.width(), picture.height()) > _SIDE:
        picture = picture.scaled(
            _SIDE, _SIDE, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
        )
    return _CloseUp(Box(left, top, right, bottom), picture)


def _paint_close_up(painter: QPainter, area: QRectF, mistake: Mistake, close_up: _CloseUp) -> None:
    view = Viewport.fitting(_surroundings(mistake.shape.box), area)
    painter.drawImage(view.rect(close_up.region), close_up.picture)
    true = [mistake.shape.box] if mistake.is_miss else mistake.image.boxes(mistake.shape.label)
    draw_boxes(painter, [view.rect(box) for box in true], TRUE_COLOUR)
    if not mistake.is_miss:
        draw_outline(painter, view, mistake.shape, FOUND_COLOUR)
        draw_boxes(painter, [view.rect(mistake.shape.box)], FOUND_COLOUR, DASHED)
