"""Which objects the Review page shows."""

from collections import Counter
from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.controls.rows import Lines, ListLine
from shapestudio.gui.controls.widgets import button, check_box, column, label, section
from shapestudio.gui.look.theme import theme
from shapestudio.gui.pages.review.reviewer import Reviewer
from shapestudio.gui.state.session import Session
from shapestudio.reviewing.doubts import Reason
from shapestudio.workflows.in_project.reviewing import FILTERS, Entry, Listing

MISSING = Reason.MISSING.capitalize()
_DOUBTFUL = ("Worth a look", *(reason.capitalize() for reason in Reason))


class ReviewInspector(QFrame):
    changed = Signal()
    """The user has chosen other objects."""

    def __init__(self, session: Session, actions: Actions, reviewer: Reviewer) -> None:
        super().__init__()
        self._session, self._reviewer = session, reviewer
        self.filter = next(iter(FILTERS))
        self.class_id: int | None = None
        self.filters, self.classes = Lines(most_visible=len(FILTERS)), Lines(most_visible=7)
        self.this_image = check_box("Only the current image")
        self._advice = label(role="muted", wrap=True)
        self.setLayout(
            column(
                section("Show", self.filters, self.this_image),
                section("Classes", self.classes),
                section(
                    "Missing objects", self._advice, button("Look for Them", actions["find_missing"], icon="search")
                ),
                None,
                spacing=0,
            )
        )
        self.filters.picked.connect(lambda row: self.choose(list(FILTERS)[row], self.class_id))
        self.classes.picked.connect(lambda row: self.choose(self.filter, [None, *session.classes][row]))
        self.this_image.toggled.connect(self.changed)

    def choose(self, name: str, class_id: int | None) -> None:
        self.filter, self.class_id = name, class_id
        self.changed.emit()

    def show_listing(self, listing: Listing | None) -> list[Entry]:
        """Returns the entries that are chosen."""
        classes, colours, reviewer = self._session.classes, theme(), self._reviewer
        self.class_id = self.class_id if self.class_id in classes else None
        passing = {name: self._here(listing.passing[name]) if listing else [] for name in FILTERS}
        by_class = Counter(entry.mark.class_id for entry in passing[self.filter])
        if self.class_id:
            passing = {
                name: [one for one in own if one.mark.class_id == self.class_id] for name, own in passing.items()
            }
        details = {name: f"{len(own):,}" for name, own in passing.items()}
        details |= {} if reviewer.has_judged else dict.fromkeys(_DOUBTFUL, "…")
        details |= {} if reviewer.has_searched else {MISSING: "?"}
        tones = dict.fromkeys(_DOUBTFUL, colours.warning) | {"Checked": colours.good}
        self.filters.show_lines(
            [
                ListLine(tones.get(name, colours.muted), name, details[name], hollow=not passing[name])
                for name in FILTERS
            ]
        )
        self.filters.highlight([list(FILTERS).index(self.filter)])
        own = [ListLine(one.colour, one.name, f"{by_class[one.id]:,}") for one in classes.values()]
        self.classes.show_lines([ListLine(colours.muted, "All classes", f"{by_class.total():,}", hollow=True), *own])
        self.classes.highlight([[None, *classes].index(self.class_id)])
        self._advice.setText(
            "Learn from your boxes, and search the finished images."
            if self._session.catalogue.finished_count
            else "Only finished images are searched, and there are none yet."
        )
        return passing[self.filter]

    def _here(self, entries: Sequence[Entry]) -> list[Entry]:
        image_id = self._session.image_id
        return (
            [one for one in entries if one.mark.image_id == image_id] if self.this_image.isChecked() else list(entries)
        )
