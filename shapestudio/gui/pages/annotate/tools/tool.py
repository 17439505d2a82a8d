"""What the Annotate page expects of a tool."""

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from shapestudio.gui.canvas.layer import Layer, Pointer
from shapestudio.gui.pages.annotate.tools.gestures import grip_at
from shapestudio.gui.pages.annotate.workbench import Workbench

SHIFT = Qt.KeyboardModifier.ShiftModifier
REVERSING = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.AltModifier
NEXT_OBJECT = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_F, Qt.Key.Key_N)
"""F is X-AnyLabeling's key, and N is CVAT's."""
_ARROWS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1)}
_LONG_NUDGE = 10.0
"""Pixels, with Shift."""


def is_plain(event: QKeyEvent, *keys: Qt.Key) -> bool:
    return event.key() in keys and not event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier


class Tool(Layer):
    """A layer that gets the mouse and the keys while it is in hand. It paints over the objects, in hand or not."""

    state_changed = Signal()
    """Its hints are others now."""
    finished = Signal()
    """It has done its work, and the select tool can take over."""

    commands: tuple[str, ...]
    """The checkable commands that take it up. Each is a button beside the canvas."""
    options: QWidget | None = None
    """Shown in the bar over the canvas while it is in hand."""
    cursor = Qt.CursorShape.CrossCursor

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self.session, self.marks, self.objects = bench.session, bench.marks, bench.objects
        self.command: str | None = None
        """The one that took it up, or None while it is not in hand."""

    def take_up(self) -> None: ...

    def cancel(self) -> bool:
        """Give up what is under way, and say whether anything was. Called for Esc, another tool and another image."""
        return False

    def delete(self) -> bool:
        """Whether it had something of its own for Del. If not, the selected objects go."""
        return False

    def hints(self) -> list[str]:
        """What can be done now, for the status bar."""
        return []

    def nudge(self, shift: np.ndarray) -> None:
        """An arrow key."""
        self.marks.nudge(shift)

    def key(self, event: QKeyEvent) -> bool:
        if event.key() not in _ARROWS:
            return False
        self.nudge(np.array(_ARROWS[Qt.Key(event.key())]) * (_LONG_NUDGE if event.modifiers() & SHIFT else 1.0))
        return True

    def right_click(self, pointer: Pointer) -> bool:
        """The menu is to act on what lies here."""
        grip = grip_at(self.marks, pointer)
        if not (grip and self.marks.is_selected(grip.mark)):
            self.marks.select([grip.mark] if grip else [])
        return False
