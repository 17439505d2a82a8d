"""What a score is made of, as bars for and against."""

from collections.abc import Mapping

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from shapestudio.gui.controls.rows import LEFT, RIGHT, Rows
from shapestudio.gui.look.theme import theme

_HEIGHT = 22
_BAR_WIDTH, _NUMBER_WIDTH = 64, 46


class TermBars(Rows):
    def __init__(self) -> None:
        super().__init__(_HEIGHT)
        self.terms: list[tuple[str, float]] = []
        self._raw: Mapping[str, float] = {}
        self.verticalHeader().setMinimumSectionSize(_HEIGHT)
        self.verticalHeader().setDefaultSectionSize(_HEIGHT)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def show_terms(self, contributions: Mapping[str, float], raw: Mapping[str, float]) -> None:
        self.terms, self._raw = list(contributions.items()), raw
        self.set_count(len(self.terms))
        self.setFixedHeight(_HEIGHT * len(self.terms))

    def row_text(self, row: int) -> str:
        name, value = self.terms[row]
        return (
            f"{name}: {self._raw[name]:.3g}, which adds {value:+.2f}" if name in self._raw else f"{name}: {value:+.2f}"
        )

    def paint_row(self, painter: QPainter, area: QRect, row: int) -> None:
        name, value = self.terms[row]
        room = area.width() - _BAR_WIDTH - _NUMBER_WIDTH - 4
        painter.setPen(QColor(theme().text))
        painter.drawText(area, LEFT, painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, room))
        painter.setPen(QColor(theme().muted))
        painter.drawText(area, RIGHT, f"{value:+.2f}".replace("-", "−"))
        middle = area.right() - _NUMBER_WIDTH - _BAR_WIDTH / 2
        length = value / (max(abs(one) for _, one in self.terms) or 1) * (_BAR_WIDTH / 2 - 2)
        painter.fillRect(QRectF(middle, area.top() - 1, 1, _HEIGHT), QColor(theme().line))
        colour = theme().accent if value > 0 else theme().warning
        painter.fillRect(QRectF(middle, area.center().y() - 3, length, 8).normalized(), QColor(colour))
