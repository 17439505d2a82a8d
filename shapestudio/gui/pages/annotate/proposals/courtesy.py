"""Making background work wait while the user's hand needs the processor."""

import time
from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QMouseEvent

from shapestudio.gui.pages.annotate.live_outliner import LiveOutliner
from shapestudio.progress import Progress, Step

_HOLD_SECONDS = 2.0
"""After a click on an object. The next usually comes sooner, and needs the processor at once."""
_NAP_SECONDS = 0.02


class Courtesy(QObject):
    """An event filter for the canvas."""

    released = Signal()

    def __init__(self, outliner: LiveOutliner, parent: QObject) -> None:
        super().__init__(parent)
        self.is_pressed = False
        """A mouse button is down on the canvas."""
        self._outliner = outliner
        self._held_until = 0.0

    @property
    def is_held(self) -> bool:
        return time.monotonic() < self._held_until

    def hold(self) -> None:
        self._held_until = time.monotonic() + _HOLD_SECONDS

    def let_go(self) -> None:
        self._held_until = 0.0

    def yielding(self, progress: Progress, also: Callable[[], bool] = bool) -> Progress:
        """Work that reports to this pauses at each step, without losing what it has done. So it does while `also`."""

        def report(step: Step) -> None:
            progress(step)
            while self.is_pressed or self._outliner.is_working or self.is_held or also():
                time.sleep(_NAP_SECONDS)
                progress(step)

        return report

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent):
            self._set_pressed(event.buttons() != Qt.MouseButton.NoButton)
        elif event.type() in (QEvent.Type.Hide, QEvent.Type.FocusOut):
            self._set_pressed(False)
        return False

    def _set_pressed(self, is_pressed: bool) -> None:
        was_pressed, self.is_pressed = self.is_pressed, is_pressed
        if was_pressed and not is_pressed:
            self.released.emit()
