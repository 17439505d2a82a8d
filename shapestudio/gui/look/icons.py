"""The line icons of resources/icons, in the theme's colours."""

from functools import cache

from PySide6.QtCore import QObject, QRectF, Qt
from PySide6.QtGui import QAction, QColor, QGuiApplication, QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QAbstractButton, QLabel

from shapestudio.gui.look.theme import theme
from shapestudio.resources import resource

ICON_SIDE = 18


@cache
def pixmap(name: str, colour: str, side: int = ICON_SIDE) -> QPixmap:
    drawing = resource(f"icons/{name}.svg").read_bytes().replace(b"currentColor", colour.encode())
    result = _blank(side)
    with QPainter(result) as painter:
        QSvgRenderer(drawing).render(painter, QRectF(0, 0, side, side))
    return result


def swatch(colour: str) -> QIcon:
    """A class's colour."""
    result = _blank(ICON_SIDE)
    with QPainter(result) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour))
        painter.drawRoundedRect(QRectF(3, 3, 12, 12), 3, 3)
    return QIcon(result)


def set_icon(target: QAction | QAbstractButton | QLabel, name: str, tone: str = "muted", side: int = ICON_SIDE) -> None:
    """`tone` is a colour of the theme by name, or a colour. The icon follows the theme through `refresh_icons`."""
    target.setProperty("themedIcon", f"{name} {tone} {side}")
    normal = pixmap(name, getattr(theme(), tone, tone), side)
    if isinstance(target, QLabel):
        target.setPixmap(normal)
        return
    icon = QIcon(normal)
    icon.addPixmap(pixmap(name, theme().faint, side), QIcon.Mode.Disabled)
    if target.isCheckable():
        icon.addPixmap(pixmap(name, theme().accent_text, side), QIcon.Mode.Normal, QIcon.State.On)
    target.setIcon(icon)


def refresh_icons(root: QObject) -> None:
    for target in root.findChildren(QObject):
        if isinstance(target, QAction | QAbstractButton | QLabel) and (description := target.property("themedIcon")):
            name, tone, side = description.split()
            set_icon(target, name, tone, int(side))


def _blank(side: int) -> QPixmap:
    ratio = max(screen.devicePixelRatio() for screen in QGuiApplication.screens())
    result = QPixmap(round(side * ratio), round(side * ratio))
    result.setDevicePixelRatio(ratio)
    result.fill(Qt.GlobalColor.transparent)
    return result
