"""The scripted user's hand. All that it does to the window is a mouse or key event, and all but pointing is counted."""

import time
from collections import Counter
from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QKeySequence, QMouseEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QScrollArea, QWidget

from shapestudio.gui.controls.rows import Rows
from shapestudio.gui.shell.main_window import MainWindow

Keys, Button = Qt.KeyboardModifier, Qt.MouseButton
LEFT, RIGHT, NONE = Button.LeftButton, Button.RightButton, Button.NoButton
PLAIN, SHIFT, CONTROL = Keys.NoModifier, Keys.ShiftModifier, Keys.ControlModifier


def wait_until(condition: Callable[[], object]) -> float:
    """Returns the seconds that it took."""
    began = time.perf_counter()
    while QApplication.processEvents() or not condition():
        time.sleep(0.01)
    return time.perf_counter() - began


def pause(seconds: float) -> None:
    end = time.perf_counter() + seconds
    wait_until(lambda: time.perf_counter() >= end)


class Hand:
    def __init__(self, window: MainWindow, pace: float) -> None:
        """`pace` is the seconds that each action takes."""
        self.window, self.canvas, self.pace = window, window.page.panel.canvas, pace
        self.actions: Counter[str] = Counter()
        """By purpose."""
        self.responses: list[float] = []
        """For each box that was drawn while a class was being learned, the seconds until it was saved and painted."""

    def press(self, key: str, purpose: str) -> None:
        if QApplication.activeWindow() is not self.window:
            self.window.activateWindow()  # As a window manager does after a dialog.
            wait_until(lambda: QApplication.activeWindow() is self.window)
        combination = QKeySequence(key)[0]
        target = QApplication.focusWidget() or self.window
        QTest.keyClick(target, combination.key(), combination.keyboardModifiers())
        self._count(purpose)

    def point(self, point: np.ndarray) -> None:
        _send(self.canvas, QEvent.Type.MouseMove, self._on_canvas(point), NONE, NONE, PLAIN)

    def drag(self, start: np.ndarray, end: np.ndarray, purpose: str, keys: Keys = PLAIN, button: Button = LEFT) -> None:
        self.drag_on(self.canvas, self._on_canvas(start), self._on_canvas(end), purpose, keys, button)

    def click(self, point: np.ndarray, purpose: str, keys: Keys = PLAIN, button: Button = LEFT) -> None:
        self.drag(point, point, purpose, keys, button)

    def drag_on(
        self, widget: QWidget, start: QPointF, end: QPointF, purpose: str, keys: Keys = PLAIN, button: Button = LEFT
    ) -> None:
        _send(widget, QEvent.Type.MouseMove, start, NONE, NONE, keys)
        _send(widget, QEvent.Type.MouseButtonPress, start, button, button, keys)
        for position in ((start + end) / 2, end) if start != end else ():
            _send(widget, QEvent.Type.MouseMove, position, NONE, button, keys)
        began = time.perf_counter()
        _send(widget, QEvent.Type.MouseButtonRelease, end, button, NONE, keys)
        QApplication.processEvents()
        if purpose == "draw" and self.window.page.proposer.relearner.learning:
            self.responses.append(time.perf_counter() - began)
        self._count(purpose)

    def click_on(self, widget: QWidget, purpose: str, position: QPoint | None = None) -> None:
        """Each turn of the wheel that brings it into view counts too."""
        position = position or QPoint(min(widget.width() // 2, 12), widget.height() // 2)
        while not widget.visibleRegion().contains(position):
            panel = _scroller_of(widget).viewport()
            self._turn_wheel(panel, widget.mapTo(panel, position).y() < 0, purpose)
        self.drag_on(widget, QPointF(position), QPointF(position), purpose)

    def click_row(self, rows: Rows, row: int, purpose: str) -> None:
        while not rows.viewport().rect().contains(middle := rows.visualRect(rows.model().index(row)).center()):
            self._turn_wheel(rows.viewport(), middle.y() < 0, purpose)
        self.click_on(rows.viewport(), purpose, middle)

    def will_answer(self, keys: list[str], purpose: str) -> None:
        """The next dialog."""

        def answer() -> None:
            dialog = QApplication.activeModalWidget()
            for key in keys:
                combination = QKeySequence(key)[0]
                QTest.keyClick(dialog.focusWidget() or dialog, combination.key(), combination.keyboardModifiers())
                self.actions[purpose] += 1

        QTimer.singleShot(200, answer)

    def _turn_wheel(self, widget: QWidget, up: bool, purpose: str) -> None:
        middle, turn = QPointF(widget.rect().center()), QPoint(0, 120 if up else -120)
        phase = Qt.ScrollPhase.NoScrollPhase
        QApplication.sendEvent(widget, QWheelEvent(middle, middle, QPoint(), turn, NONE, PLAIN, phase, False))
        self._count(purpose)

    def _on_canvas(self, point: np.ndarray) -> QPointF:
        """On whole pixels of the screen, as a mouse is."""
        return QPointF(*self.canvas.view.to_widget(np.asarray(point, float)).round())

    def _count(self, purpose: str) -> None:
        self.actions[purpose] += 1
        pause(self.pace)


def _send(widget: QWidget, kind: QEvent.Type, position: QPointF, button: Button, held: Button, keys: Keys) -> None:
    QApplication.sendEvent(widget, QMouseEvent(kind, position, widget.mapToGlobal(position), button, held, keys))


def _scroller_of(widget: QWidget) -> QScrollArea:
    while not isinstance(widget, QScrollArea):
        widget = widget.parentWidget()
    return widget
