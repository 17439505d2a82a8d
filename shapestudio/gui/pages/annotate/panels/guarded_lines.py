"""A list of the inspector whose lines can be hidden and locked."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QResizeEvent

from shapestudio.gui.controls.rows import Lines
from shapestudio.gui.look.icons import pixmap
from shapestudio.gui.look.theme import theme
from shapestudio.project.protection import Guard

_ICONS: dict[Guard, tuple[str, str]] = {"hidden": ("shown", "hide"), "locked": ("unlocked", "locked")}
"""When it is off, and on."""
_ICON_SIDE, _PITCH = 15, 21
_DIMMED = 0.45


class GuardedLines(Lines):
    """An eye and a padlock end each line. They show under the cursor, and wherever they are closed."""

    toggled = Signal(int, str)
    """A row, and the Guard that was clicked."""

    _HEIGHT = 24

    def __init__(self, guards: Callable[[int], dict[Guard, bool]], most_visible: int) -> None:
        """`guards` says of a row which it has, and whether each is on."""
        super().__init__(most_visible)
        self._guards, self._pointed = guards, -1
        self.setMouseTracking(True)

    def switch_at(self, row: int, guard: Guard) -> QPoint:
        return _switch(self.visualRect(self.model().index(row, 0)), guard).center()

    def paint_row(self, painter: QPainter, area: QRect, row: int) -> None:
        guards = self._guards(row)
        for guard, on in guards.items():
            if on or row == self._pointed:
                icon = pixmap(_ICONS[guard][on], theme().accent_text if on else theme().muted, _ICON_SIDE)
                painter.drawPixmap(_switch(area, guard).center() - QPoint(_ICON_SIDE // 2, _ICON_SIDE // 2), icon)
        painter.setOpacity(_DIMMED if guards.get("hidden") else 1)
        has_icons = any(guards.values()) or (guards and row == self._pointed)
        super().paint_row(painter, area.adjusted(0, 0, 4 - len(_ICONS) * _PITCH if has_icons else 0, 0), row)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """A selection brings panels with it, which may take the room of its own line."""
        super().resizeEvent(event)
        if len(self.highlighted) == 1:
            self.reveal()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._point_at(self.rowAt(round(event.position().y())))

    def leaveEvent(self, event: QEvent) -> None:
        self._point_at(-1)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self._toggle(event):
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if not self._toggle(event):
            super().mouseDoubleClickEvent(event)

    def _toggle(self, event: QMouseEvent) -> bool:
        index = self.indexAt(point := event.position().toPoint())
        for guard in (
            self._guards(index.row()) if index.isValid() and event.button() == Qt.MouseButton.LeftButton else ()
        ):
            if _switch(self.visualRect(index), guard).contains(point):
                self.toggled.emit(index.row(), guard)
                return True
        return False

    def _point_at(self, row: int) -> None:
        if row != self._pointed:
            self._pointed = row
            self.viewport().update()


def _switch(line: QRect, guard: Guard) -> QRect:
    return QRect(line.right() - _PITCH * (len(_ICONS) - list(_ICONS).index(guard)), line.top(), _PITCH, line.height())
