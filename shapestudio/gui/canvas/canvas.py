"""A photograph that can be zoomed and panned, under a stack of layers."""

from typing import cast

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from shapestudio.geometry.boxes import Box
from shapestudio.gui.canvas.drawing import STRAY, is_vector
from shapestudio.gui.canvas.layer import Layer, Pointer
from shapestudio.gui.canvas.overlay_style import overlay_style
from shapestudio.gui.canvas.viewport import Viewport
from shapestudio.gui.look.theme import theme
from shapestudio.gui.state.photos import Photo

ZOOM_STEP = 1.25
_MARGIN = 20
_MOST_SCALE = 64.0
_SHARP_FROM = 2.0
"""The magnification from which pixels are squares. A small picture that merely fills the view stays smooth longer."""
_CLICK_DISTANCE = 4
_REST_MILLISECONDS = 90
"""Longer than the pause between two steps of a wheel that is being turned."""


class Canvas(QWidget):
    view_changed = Signal()
    pointed = Signal(object)
    """The image point under the cursor, or None."""
    needs_pixels = Signal()
    """The photograph is shown larger than the copy that was decoded."""
    menu_requested = Signal(QPoint)

    def __init__(self) -> None:
        super().__init__()
        self.photo: Photo | None = None
        self.view = Viewport()
        self.tool = Layer(self)
        self._layers: list[Layer] = []
        self._claimant: Layer | None = None
        self._overlays_hidden = False
        self._tones: np.ndarray | None = None
        self._fitted = True
        self._waiting = False
        self._backdrop: QImage | None = None
        self._still: QImage | None = None
        self._outdated = QRectF()
        """The part of the still picture that a layer has changed."""
        self._stand_in: tuple[QImage, Viewport] | None = None
        self._rest = QTimer(self, singleShot=True, interval=_REST_MILLISECONDS)
        self._rest.timeout.connect(self._repaint_layers)
        self._look: object = None
        self._pan: tuple[QPointF, Viewport] | None = None
        self._is_panning = False
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setMinimumSize(240, 180)

    @property
    def magnification(self) -> float:
        """The screen's true pixels for each of the image's."""
        return self.view.scale * self.devicePixelRatioF()

    @property
    def is_ready(self) -> bool:
        return self.photo is not None and not self._waiting

    def add_layer(self, layer: Layer, *, tool: bool = False) -> None:
        layer.setParent(self)
        self._layers.append(layer)
        layer.changed.connect(self._repaint_layers)
        layer.changed_within.connect(self._repaint_within)
        layer.moved.connect(self._repaint_live)
        if tool:
            self.tool = layer

    def use_tool(self, layer: Layer) -> None:
        """One of its layers."""
        if layer is not self.tool:
            self.tool.leave()
            self.tool = layer
            self._repaint_layers()

    def wait(self) -> None:
        """Another photograph is on its way. The last frame stays, to avoid a flash, but takes no input."""
        self._waiting = True

    def show_photo(self, photo: Photo | None) -> None:
        """The zoom is kept between images of one size, as in a series from one camera."""
        same_size = photo and self.photo and photo.size == self.photo.size
        self.photo, self._waiting = photo, False
        if self._fitted or not same_size:
            self.fit()
        else:
            self._set_view(self.view)

    def hide_overlays(self, hidden: bool) -> None:
        self._overlays_hidden = hidden
        self._repaint_layers()

    def set_tones(self, brightness: float, contrast: float) -> None:
        """Both in [-1, 1], for the display only."""
        levels = (np.linspace(0, 1, 256) ** (3.0**-brightness) - 0.5) * 4.0**contrast + 0.5
        self._tones = np.round(np.clip(levels, 0, 1) * 255).astype(np.uint8) if brightness or contrast else None
        self._set_view(self.view)

    def fit(self) -> None:
        self._fitted = True
        self._set_view(self._fitting())

    def show_region(self, box: Box) -> None:
        self._fitted = False
        view, middle = Viewport.fitting(box, QRectF(self.rect())), QRectF(self.rect()).center()
        self._set_view(view.zoomed(min(view.scale, _MOST_SCALE), middle))

    def zoom(self, factor: float, fixed: QPointF | None = None) -> None:
        fitting = self._fitting().scale
        scale = min(max(self.view.scale * factor, min(fitting, 1) / 4), max(_MOST_SCALE, fitting))
        self._fitted = False
        self._glide(self.view.zoomed(scale, QRectF(self.rect()).center() if fixed is None else fixed))

    def bring_into_view(self, region: Box) -> None:
        """Without zooming, and only if some of it is outside."""
        area, shown = QRectF(self.rect()), self.view.rect(region)
        if not (self._fitted or area.contains(shown)):
            self._set_view(self.view.panned(area.center() - shown.center()))

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._look != (look := (theme().backdrop, overlay_style(), self.devicePixelRatioF())):
            self._look, self._backdrop, self._still, self._stand_in = look, None, None, None
        with QPainter(self) as painter:
            if vector := is_vector(painter):
                painter.drawImage(0, 0, self._render_backdrop())
            elif self._stand_in:
                self._paint_stand_in(painter, *self._stand_in)
            else:
                painter.drawImage(0, 0, self._current_still())
            if self._takes_input():
                for layer in self._layers:
                    painter.save()
                    if vector:
                        layer.paint(painter, self.view)
                    layer.paint_live(painter, self.view)
                    painter.restore()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._set_view(self._fitting() if self._fitted else self.view)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom(ZOOM_STEP ** (event.angleDelta().y() / 120), event.position())

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self.zoom(1 + event.value(), event.position())
            return True
        is_shortcut = event.type() == QEvent.Type.ShortcutOverride
        if is_shortcut and self._takes_input() and self.tool.wants_key(cast(QKeyEvent, event)):
            event.accept()
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            self._pan, self._is_panning = (event.position(), self.view), False
        elif self._takes_input():
            self._claimant = self._claiming(event)
            (self._claimant or self.tool).press(self._pointer(event))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self._takes_input() and not self._claiming(event):
            self.tool.double_click(self._pointer(event))
        else:
            self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pan:
            start, view = self._pan
            # The tremor of a right click must not move the picture.
            self._is_panning |= (event.position() - start).manhattanLength() >= _CLICK_DISTANCE
            if self._is_panning:
                self._fitted = False
                self.setCursor(Qt.CursorShape.ClosedHandCursor)
                self._glide(view.panned(event.position() - start))
            return
        if self._takes_input():
            (self._claimant or self.tool).move(self._pointer(event))
        self.pointed.emit(self.view.to_image(event.position()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            pressed, self._claimant = self._claimant or self.tool, None
            if self._takes_input():
                pressed.release(self._pointer(event))
        elif self._pan:
            self._pan = None
            self._repaint_live()
            is_right_click = (
                not self._is_panning and event.button() == Qt.MouseButton.RightButton and self._takes_input()
            )
            if is_right_click and not self.tool.right_click(self._pointer(event)):
                self.menu_requested.emit(event.globalPosition().toPoint())

    def leaveEvent(self, event: QEvent) -> None:
        self.tool.leave()
        self.pointed.emit(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.setAccepted(self._takes_input() and self.tool.key(event))

    def _takes_input(self) -> bool:
        return self.is_ready and not self._overlays_hidden

    def _claiming(self, event: QMouseEvent) -> Layer | None:
        return next((layer for layer in self._layers if layer.claims(self._pointer(event))), None)

    def _pointer(self, event: QMouseEvent) -> Pointer:
        return Pointer(self.view.to_image(event.position()), 1 / self.view.scale, event.modifiers())

    def _fitting(self) -> Viewport:
        area = QRectF(self.rect()).adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)
        return Viewport.fitting(Box(0, 0, *self.photo.size), area) if self.photo else Viewport()

    def _set_view(self, view: Viewport) -> None:
        if self.photo:
            # Some of the image always stays in sight.
            shown = view.rect(Box(0, 0, *self.photo.size))
            x = min(max(view.x, 2 * _MARGIN - shown.width()), self.width() - 2 * _MARGIN)
            y = min(max(view.y, 2 * _MARGIN - shown.height()), self.height() - 2 * _MARGIN)
            view = view if self._fitted else Viewport(view.scale, x, y)
        self.view = view
        self._backdrop = self._still = self._stand_in = None
        self.update()
        self.view_changed.emit()

    def _glide(self, view: Viewport) -> None:
        """One step of many."""
        is_slow = any(layer.is_slow for layer in self._layers) and self._takes_input()
        stand_in = self._stand_in or ((self._still, self.view) if self._still and is_slow else None)
        self._set_view(view)
        self._stand_in = stand_in
        if stand_in:
            self._rest.start()

    def _paint_stand_in(self, painter: QPainter, picture: QImage, view: Viewport) -> None:
        """The picture of an earlier view where it belongs now, and the bare photograph around it."""
        corners = np.array([view.to_image(QPointF()), view.to_image(QRectF(self.rect()).bottomRight())])
        target = self.view.rect(Box.around(corners))
        if not target.contains(QRectF(self.rect())):
            painter.drawImage(0, 0, self._render_backdrop(rough=True))
        painter.drawImage(target, picture)

    def _repaint_within(self, region: Box) -> None:
        self._outdated |= self.view.rect(region).adjusted(-STRAY, -STRAY, STRAY, STRAY)
        if not self._waiting:
            self._repaint_live()

    def _repaint_layers(self) -> None:
        if not self._waiting:
            self._still = self._stand_in = None
            self._repaint_live()

    def _repaint_live(self) -> None:
        if not self._pan:
            self.setCursor(self.tool.cursor if self._takes_input() else Qt.CursorShape.ArrowCursor)
        self.update()

    def _current_still(self) -> QImage:
        """The photograph under what the layers `paint`."""
        if self._backdrop is None:
            self._backdrop = self._render_backdrop()
        area = self._outdated.toAlignedRect() & self.rect()
        if self._still is None:
            self._still = self._backdrop.copy()
            self._paint_layers(self._still, self.rect())
        elif not (area.isEmpty() or self._waiting):
            with QPainter(self._still) as painter:
                painter.setClipRect(area)
                painter.drawImage(0, 0, self._backdrop)
            self._paint_layers(self._still, area)
        self._outdated = QRectF()
        return self._still

    def _paint_layers(self, still: QImage, area: QRect) -> None:
        for layer in self._layers if self._takes_input() else ():
            with QPainter(still) as painter:
                painter.setFont(self.font())
                painter.setClipRect(area)
                layer.paint(painter, self.view)

    def _render_backdrop(self, *, rough: bool = False) -> QImage:
        ratio = self.devicePixelRatioF()
        backdrop = QImage(self.size() * ratio, QImage.Format.Format_RGB32)
        backdrop.fill(QColor(theme().backdrop))
        if self.photo:
            level = self.photo.level(self.magnification)
            view = Viewport(self.magnification, self.view.x * ratio, self.view.y * ratio)
            target = view.rect(Box(0, 0, *self.photo.size))
            sharp = self.photo.is_complete and self.magnification >= _SHARP_FROM * (4 if self._fitted else 1)
            _draw_visible_part(backdrop, level, target, smooth=not (sharp or rough))
            if self._tones is not None:
                _map_tones(backdrop, target, self._tones)
            if not self.photo.is_complete and level.width() < target.width() - 1 and not self._waiting:
                self.needs_pixels.emit()
        backdrop.setDevicePixelRatio(ratio)
        return backdrop


def _draw_visible_part(backdrop: QImage, image: QImage, target: QRectF, *, smooth: bool) -> None:
    """Qt scales in fixed point, which drifts if the rectangle reaches far outside the widget."""
    placed = QTransform(target.width() / image.width(), 0, 0, target.height() / image.height(), target.x(), target.y())
    visible = QRectF(placed.inverted()[0].mapRect(QRectF(backdrop.rect())).toAlignedRect().intersected(image.rect()))
    with QPainter(backdrop) as painter:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
        painter.drawImage(placed.mapRect(visible), image, visible)


def _map_tones(backdrop: QImage, target: QRectF, tones: np.ndarray) -> None:
    area = target.intersected(QRectF(backdrop.rect())).toRect()
    pixels = np.frombuffer(backdrop.bits(), np.uint8).reshape(backdrop.height(), backdrop.width(), 4)
    part = pixels[area.top() : area.bottom() + 1, area.left() : area.right() + 1, :3]
    part[:] = tones[part]
