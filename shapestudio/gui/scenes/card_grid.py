"""A few cards that share the room, each of which can be zoomed."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QGridLayout

from shapestudio.gui.controls.widgets import ElidedLabel, column, frame, label, with_role
from shapestudio.gui.scenes.sheet import Sheet
from shapestudio.render.graphics import Card

_MOST = 4


class CardGrid(QFrame):
    def __init__(self) -> None:
        super().__init__()
        with_role(self, "backdrop")
        self.cards: Sequence[Card] = ()
        self.sheets = [Sheet() for _ in range(_MOST)]
        self._words = [(ElidedLabel("strong"), label(role="muted", wrap=True)) for _ in self.sheets]
        self._cells = [
            frame(column(one, *words, spacing=2)) for one, words in zip(self.sheets, self._words, strict=True)
        ]
        for _, note in self._words:
            # Notes of one and of two lines leave their pictures the same size.
            note.setMinimumHeight(2 * self.fontMetrics().lineSpacing() + 2)
            note.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(12, 12, 12, 12)
        self._grid.setSpacing(10)
        self._columns = 0
        self._arrange()

    def show_cards(self, cards: Sequence[Card]) -> None:
        self.cards = cards
        for card, sheet, (caption, note) in zip(cards, self.sheets, self._words, strict=False):
            sheet.show_scene(card.scene)
            caption.setText(card.caption)
            note.setText(" ".join(card.notes))
        self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        """In as many columns as make the pictures largest."""
        count = len(self.cards)

        def zoom(columns: int) -> float:
            extent = self.cards[0].scene.extent
            return min(
                self.width() / columns / extent.width, (self.height() / -(-count // columns) - 50) / extent.height
            )

        columns = max((one for one in (1, 2, 3) if one <= count and (one < 3 or count == 3)), key=zoom, default=1)
        for index, cell in enumerate(self._cells):
            if columns != self._columns:
                self._grid.removeWidget(cell)
                self._grid.addWidget(cell, *divmod(index, columns))
            cell.setVisible(index < count)
        for index in range(_MOST):
            self._grid.setColumnStretch(index, int(index < columns))
            self._grid.setRowStretch(index, int(index * columns < count))
        self._columns = columns
