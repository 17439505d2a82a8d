"""The distances and angles that the user has named for a class."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QLineEdit

from shapestudio.errors import InputError
from shapestudio.gui.controls import dialogs
from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.controls.rows import Lines, ListLine
from shapestudio.gui.controls.widgets import Chooser, button, column, frame, icon_button, label, row, section
from shapestudio.gui.state.session import Session
from shapestudio.measuring.dimensions import Dimension
from shapestudio.project.specimens import dimensions, set_dimensions
from shapestudio.render.graphics import SKY

_ROLES = {2: ("From", "To"), 3: ("From", "Corner", "To")}


class DimensionsSection(QFrame):
    added = Signal(str)
    """The name of a new distance or angle."""

    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__()
        self._session, self._actions = session, actions
        self._class_id, self._names = 0, tuple[str, ...]()
        self._dimensions: list[Dimension] = []
        self.lines, self.remove = Lines(4), icon_button("delete", "Remove the chosen one", self._remove)
        self._advice = label(
            "These are measured between landmarks, which are placed on the Annotate page.", "muted", wrap=True
        )
        ways = row(
            button("Distance…", actions["add_distance"], icon="add"), button("Angle…", actions["add_angle"], icon="add")
        )
        self.setLayout(column(section("Distances and angles", self._advice, self.lines, ways, tools=(self.remove,))))
        self.lines.picked.connect(lambda line: self._choose([line]))
        actions.bind(add_distance=partial(self._add, 2), add_angle=partial(self._add, 3))

    def refresh(self, class_id: int, names: Sequence[str]) -> None:
        """`names` are those of the class's landmarks."""
        self._class_id, self._names = class_id, tuple(names)
        if (known := dimensions(self._session.project, class_id)) != self._dimensions or not known:
            self._dimensions = known
            self._choose([])
        self.lines.show_lines(
            [
                ListLine(SKY, one.name, " – ".join(one.landmarks) if one.places(names) else "lacks a landmark")
                for one in known
            ]
        )
        self._advice.setVisible(len(names) < 2)
        self._actions.allow(add_distance=len(names) >= 2, add_angle=len(names) >= 3)

    def _choose(self, lines: list[int]) -> None:
        self.lines.highlight(lines)
        self.remove.setVisible(bool(lines))

    def _add(self, count: int) -> None:
        kind, name, choosers = "Distance" if count == 2 else "Angle", QLineEdit(), [Chooser() for _ in range(count)]
        name.setPlaceholderText("Name, such as head length" if count == 2 else "Name, such as jaw angle")
        for place, chooser in enumerate(choosers):
            chooser.addItems(self._names)
            chooser.setCurrentIndex(place)
        fields = (
            column(label(role, "muted"), one, spacing=4) for role, one in zip(_ROLES[count], choosers, strict=True)
        )
        if not dialogs.ask_form(self, f"New {kind}", "Add", name, frame(row(*fields))):
            return
        landmarks = tuple(one.currentText() for one in choosers)
        try:
            new = Dimension(" ".join(name.text().split()) or "_".join((kind.lower(), *landmarks)), landmarks)
        except InputError as error:
            self._session.warn(error)
            return
        is_taken = any(one.name == new.name for one in self._dimensions)
        if not is_taken or dialogs.confirm(self, f"New {kind}", f"“{new.name}” exists. Replace it?", "Replace"):
            self._keep([*self._dimensions, new], f"Add {kind.lower()}")
            self.added.emit(new.name)

    def _remove(self) -> None:
        self._keep(
            [one for at, one in enumerate(self._dimensions) if at not in self.lines.highlighted], "Remove measure"
        )

    def _keep(self, kept: list[Dimension], title: str) -> None:
        self._session.edit(partial(set_dimensions, class_id=self._class_id, kept=kept, title=title))
