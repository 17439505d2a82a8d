"""The chosen object, cut from the current photograph."""

from PySide6.QtCore import QRectF, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QWidget

from shapestudio.geometry.boxes import Box
from shapestudio.gui.canvas.drawing import DrawnObject, draw_keypoints, draw_outline
from shapestudio.gui.canvas.viewport import Viewport
from shapestudio.gui.scenes.painting import CORNER, colour_of
from shapestudio.gui.state.session import Session

_HEIGHT = 150


class CloseUp(QWidget):
    opened = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.shown: DrawnObject | None = None
        self.setFixedHeight(_HEIGHT)
        session.photos.changed.connect(self.update)

    def show_object(self, one: DrawnObject | None) -> None:
        """It must be on the current image."""
        self.shown = one
        self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.opened.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        area, rim = QRectF(self.rect()), QPainterPath()
        rim.addRoundedRect(area, CORNER, CORNER)
        with QPainter(self) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            painter.fillPath(rim, colour_of("backdrop"))
            painter.setClipPath(rim)
            if self.shown is None:
                return
            one = self.shown.annotation
            view = Viewport.fitting(one.box.grown(0.08 * one.box.size), area)
            if photo := self._session.photos.current:
                painter.drawImage(view.rect(Box(0, 0, *photo.size)), photo.level(view.scale * self.devicePixelRatioF()))
            draw_outline(painter, view, one, self.shown.colour)
            if one.keypoints is not None:
                draw_keypoints(painter, view, one.keypoints, self.shown.colour, (), one.keypoint_scores)
