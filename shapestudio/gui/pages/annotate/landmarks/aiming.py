"""Which landmark the pointer means, and how that is shown."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from shapestudio.gui.canvas.drawing import HALO, draw_tag
from shapestudio.gui.canvas.layer import Pointer
from shapestudio.gui.canvas.viewport import Viewport

_REACH, _TIGHT_REACH = 11, 5
"""In the widget's pixels."""


def nearest_keypoint(keypoints: np.ndarray, pointer: Pointer, *, tight: bool) -> int | None:
    """The marked one within reach. That is `tight` while a click may also place a new one close by."""
    apart = np.where(keypoints[:, 2] > 0, np.linalg.norm(keypoints[:, :2] - pointer.point, axis=1), np.inf)
    reach = (_TIGHT_REACH if tight else _REACH) * pointer.pixel
    return int(apart.argmin()) if apart.min(initial=np.inf) <= reach else None


def draw_focus(painter: QPainter, view: Viewport, point: np.ndarray) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in (QPen(HALO, 3.5), QPen(QColor("white"), 1.5)):
        painter.setPen(pen)
        painter.drawEllipse(QPointF(*view.to_widget(point)), _REACH + 1, _REACH + 1)


def draw_aim(painter: QPainter, view: Viewport, point: np.ndarray, name: str, colour: str) -> None:
    """Beside the cursor: the landmark that a click would place."""
    x, y = view.to_widget(point).tolist()
    draw_tag(painter, QRectF(x + 14, y - 8, 0, 0), name, colour)
