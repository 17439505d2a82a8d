"""The mapping between an image's pixels and the widget that shows it."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from shapestudio.geometry.boxes import Box


@dataclass(frozen=True)
class Viewport:
    """widget = image * scale + (x, y), in Qt's device-independent pixels."""

    scale: float = 1.0
    x: float = 0.0
    y: float = 0.0

    @classmethod
    def fitting(cls, content: Box, area: QRectF) -> "Viewport":
        scale = max(min(area.width() / max(content.width, 1e-9), area.height() / max(content.height, 1e-9)), 1e-9)
        x, y = (content.centre * scale).tolist()
        return cls(scale, area.center().x() - x, area.center().y() - y)

    def to_widget(self, points: np.ndarray) -> np.ndarray:
        return points * self.scale + (self.x, self.y)

    def to_image(self, position: QPointF) -> np.ndarray:
        return np.array([position.x() - self.x, position.y() - self.y]) / self.scale

    def rect(self, box: Box) -> QRectF:
        scale = self.scale
        return QRectF(box.left * scale + self.x, box.top * scale + self.y, box.width * scale, box.height * scale)

    def zoomed(self, scale: float, fixed: QPointF) -> "Viewport":
        """At another scale, with the same image point under `fixed`."""
        x, y = (self.to_image(fixed) * scale).tolist()
        return Viewport(scale, fixed.x() - x, fixed.y() - y)

    def panned(self, shift: QPointF) -> "Viewport":
        return Viewport(self.scale, self.x + shift.x(), self.y + shift.y())
