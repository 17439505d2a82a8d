"""One scene, large: a still part that is kept as a picture, and graphics that move over it."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from shapestudio.geometry.boxes import Box
from shapestudio.gui.canvas.canvas import ZOOM_STEP
from shapestudio.gui.canvas.drawing import is_vector
from shapestudio.gui.canvas.viewport import Viewport
from shapestudio.gui.look.theme import theme
from shapestudio.gui.scenes.painting import colour_of, paint_card, paint_graphics
from shapestudio.render.graphics import NIGHT, WHITE, Card, Graphic, Scene

_MOST_ZOOM = 12.0
_CLICK_DISTANCE = 4
_TITLE_HEIGHT = 30


class Sheet(QWidget):
    """The wheel zooms, and a drag pans while zoomed."""

    clicked = Signal(object)
    """The point of the scene."""

    def __init__(self) -> None:
        super().__init__()
        self.scene = Scene(Box(0, 0, 1, 1), (), "panel")
        self.live: Sequence[Graphic] = ()
        self.title = ""
        self._zoomed: Viewport | None = None
        self._pressed: tuple[QPointF, Viewport] | None = None
        self._still: tuple[object, QImage] | None = None
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(100, 100)

    @property
    def view(self) -> Viewport:
        return self._zoomed or self._fitting()

    def show_scene(self, scene: Scene, title: str = "", live: Sequence[Graphic] = ()) -> None:
        if scene.extent != self.scene.extent:
            self._zoomed = None
        self.scene = scene
        self.show_live(live, title)

    def show_card(self, card: Card) -> None:
        self.show_scene(card.scene, card.caption)

    def show_live(self, graphics: Sequence[Graphic], title: str) -> None:
        self.live, self.title = graphics, title
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        area = QRectF(self.rect())
        with QPainter(self) as painter:
            if is_vector(painter):
                paint_card(painter, area, self.view, self.scene)
            else:
                painter.drawImage(0, 0, self._still_image())
            painter.setClipRect(self.rect().adjusted(2, 2, -2, -2))
            paint_graphics(painter, self.view, self.live)
            if self.title:
                self._paint_title(painter)

    def wheelEvent(self, event: QWheelEvent) -> None:
        least = self._fitting().scale
        scale = min(self.view.scale * ZOOM_STEP ** (event.angleDelta().y() / 120), _MOST_ZOOM * least)
        self._zoomed = self.view.zoomed(scale, event.position()) if scale > 1.01 * least else None
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = event.position(), self.view

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed and self._zoomed:
            self._zoomed = self._pressed[1].panned(event.position() - self._pressed[0])
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pressed, self._pressed = self._pressed, None
        if pressed and (event.position() - pressed[0]).manhattanLength() < _CLICK_DISTANCE:
            self.clicked.emit(self.view.to_image(event.position()))

    def _paint_title(self, painter: QPainter) -> None:
        title = painter.fontMetrics().elidedText(self.title, Qt.TextElideMode.ElideRight, self.width() - 24)
        tag = QRectF(5, 5, painter.fontMetrics().horizontalAdvance(title) + 14, _TITLE_HEIGHT - 8)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour_of(self.scene.ground))
        painter.drawRoundedRect(tag, 4, 4)
        painter.setPen(colour_of(WHITE if self.scene.ground == NIGHT else "muted"))
        painter.drawText(tag, Qt.AlignmentFlag.AlignCenter, title)

    def _fitting(self) -> Viewport:
        return Viewport.fitting(self.scene.extent, QRectF(self.rect()).adjusted(6, _TITLE_HEIGHT / 2, -6, -6))

    def _still_image(self) -> QImage:
        ratio = self.devicePixelRatioF()
        state = (self.scene, self.view, self.size(), ratio, theme())
        if self._still is None or self._still[0] != state:
            image = QImage(self.size() * ratio, QImage.Format.Format_RGB32)
            image.setDevicePixelRatio(ratio)
            with QPainter(image) as painter:
                paint_card(painter, QRectF(self.rect()), self.view, self.scene)
            self._still = state, image
        return self._still[1]
