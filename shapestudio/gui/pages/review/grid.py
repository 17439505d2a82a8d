"""The objects as cards. They keep their places while the user works, although the doubts about them change."""

from collections.abc import Callable, Sequence
from typing import Any

from shapestudio.gui.scenes.cards import Card, CardWall
from shapestudio.gui.state.session import Session
from shapestudio.reviewing.doubts import Reason
from shapestudio.workflows.in_project.reviewing import Entry, Key, twins_of

CARD_WIDTHS = 120, 196, 400
"""The least, the usual and the most."""


class ObjectGrid(CardWall):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "review close-up", CARD_WIDTHS[1])
        self.entries: Sequence[Entry] = ()
        self._session = session
        self._places: dict[Key, int] = {}
        self.setSelectionMode(CardWall.SelectionMode.ExtendedSelection)
        self.setSelectionRectVisible(True)

    @property
    def selected(self) -> list[Entry]:
        return [self.entries[row] for row in self.selected_rows]

    def show_sorted(self, entries: Sequence[Entry], order: Callable[[Entry], Any]) -> None:
        """From the top, with nothing selected."""
        self.clearSelection()
        self._places = {one.key: place for place, one in enumerate(sorted(entries, key=order))}
        self.show_entries(entries)
        self.scrollToTop()

    def show_entries(self, entries: Sequence[Entry]) -> None:
        """New ones come last. If the selected ones have all gone, the one that takes their place is selected."""
        before, places = self.selected_rows, self._places
        selected = {self.entries[row].key for row in before}
        self.clearSelection()
        shown = self.entries = sorted(entries, key=lambda one: places.setdefault(one.key, len(places)))
        self.show_cards(len(shown), lambda row: self._card(shown[row]))
        if before and shown:
            self.select_rows(
                [row for row, one in enumerate(shown) if one.key in selected] or [min(before[0], len(shown) - 1)]
            )

    def select_next(self) -> None:
        """The card after the selection, which is about to be dealt with."""
        if (rows := self.selected_rows) and rows[-1] + 1 < len(self.entries):
            self.select_rows([rows[-1] + 1], reveal=len(rows) == 1)

    def select_key(self, key: Key) -> None:
        self.select_rows([row for row, one in enumerate(self.entries) if one.key == key], reveal=True)

    def _card(self, entry: Entry) -> Card:
        mark, shape = entry.mark, entry.mark.annotation
        size = f"{shape.box.width:.0f} × {shape.box.height:.0f}" + ", crowd" * shape.crowd
        colour = self._session.class_colour(mark.class_id)
        tag = shape.label + " (protected)" * mark.is_protected(self._session.classes)
        card = Card(entry.image, shape, colour, size, entry.image.name, tag=tag, tentative=mark.proposed)
        if entry.is_checked:
            return card._replace(title="✓ Checked", tone="good")
        if not entry.doubts:
            return card
        first, *others = entry.doubts
        twins = twins_of(entry) if any(one.reason == Reason.DUPLICATE for one in entry.doubts) else []
        return card._replace(
            title=first.reason.capitalize(),
            detail=first.explanation,
            tone="warning",
            figure=f"{entry.strength:.2f}",
            beside=[(box, "white") for box in twins],
            more="\n".join(f"{one.reason.capitalize()}: {one.explanation}" for one in others),
        )
