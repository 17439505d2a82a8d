"""What a page puts on a canvas."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter

from shapestudio.gui.canvas.viewport import Viewport


class Pointer(NamedTuple):
    point: np.ndarray
    """In the image's pixels."""
    pixel: float
    """The side of one of the widget's pixels, in the image's."""
    modifiers: Qt.KeyboardModifier


class Layer(QObject):
    """Painted in the widget's coordinates, over the layers before it. The defaults do nothing."""

    changed = Signal()
    """What `paint` draws is out of date."""
    changed_within = Signal(object)
    """It is so only in this Box of the image, give or take the width of a line."""
    moved = Signal()
    """Only what `paint_live` draws is."""

    cursor = Qt.CursorShape.ArrowCursor
    is_slow = False
    """`paint` takes too long for every frame of a pan or a zoom, so the last picture stands in for a moment."""

    def paint(self, painter: QPainter, view: Viewport) -> None:
        """What stays still. The canvas keeps the result until the view changes or `changed` is emitted."""

    def paint_live(self, painter: QPainter, view: Viewport) -> None:
        """What moves. Called for every frame."""

    def claims(self, pointer: Pointer) -> bool:
        """Whether this press, with the drag that follows it, is its own although it is not the canvas's `tool`."""
        return False

    def press(self, pointer: Pointer) -> None:
        """The left button. Input goes to the canvas's `tool`, unless another layer `claims` it."""

    def move(self, pointer: Pointer) -> None: ...

    def release(self, pointer: Pointer) -> None: ...

    def double_click(self, pointer: Pointer) -> None:
        self.press(pointer)

    def right_click(self, pointer: Pointer) -> bool:
        """Whether it was used up. If not, the context menu opens."""
        return False

    def leave(self) -> None: ...

    def wants_key(self, event: QKeyEvent) -> bool:
        """Whether it takes this key away from the command that usually has it."""
        return False

    def key(self, event: QKeyEvent) -> bool:
        """Whether the key was used."""
        return False
