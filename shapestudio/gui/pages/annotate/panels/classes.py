"""The inspector's list of classes."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QLineEdit, QMenu, QPlainTextEdit

from shapestudio.errors import InputError
from shapestudio.gui.controls import dialogs
from shapestudio.gui.controls.rows import ListLine
from shapestudio.gui.controls.widgets import column, icon_button, label, literal_caption, menu_button, section
from shapestudio.gui.look.icons import swatch
from shapestudio.gui.pages.annotate.panels.guarded_lines import GuardedLines
from shapestudio.gui.pages.annotate.panels.panel import Panel
from shapestudio.gui.pages.annotate.workbench import Workbench
from shapestudio.gui.state.session import FIRST_CLASS
from shapestudio.project import ObjectClass
from shapestudio.project.classes import names_in
from shapestudio.project.protection import Guard, title_of
from shapestudio.render.words import counted

DIGITS = range(1, 10)
_FEWEST_LINES = 5
_MOST_PASTED = 5000
"""Classes. A longer list is some other text."""
_MOST_IN_MENU = 25
"""Classes. Among more, one is found faster by typing its name."""


class ClassPanel(Panel):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.lines = GuardedLines(self._guards, most_visible=_FEWEST_LINES)
        self.menu = QMenu(self)
        self.menu.aboutToShow.connect(self._fill_menu)
        self.add_button = icon_button("add", "New class", self._add)
        self._more = menu_button("more", "Paste a list, rename, merge, hide or delete", self.menu)
        self._empty = label(f"Add a class, or just draw: the first box makes “{FIRST_CLASS}”.", "muted", wrap=True)
        self.setLayout(column(section("Classes", self.lines, self._empty, tools=(self.add_button, self._more))))
        self.lines.picked.connect(self.pick)
        self.lines.toggled.connect(self._toggle)
        self.commands.bind(paste_classes=self._paste)
        self.lines.doubleClicked.connect(lambda: self._with_current(self._rename))
        self.lines.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.lines.customContextMenuRequested.connect(lambda at: self.menu.popup(self.lines.mapToGlobal(at)))

    def at(self, row: int) -> ObjectClass | None:
        classes = list(self.session.classes.values())
        return classes[row] if row < len(classes) else None

    def pick(self, row: int) -> None:
        if chosen := self.at(row):
            self.session.pick_class(chosen.id)
            self.marks.class_was_chosen = True

    def fit_into(self, height: int) -> None:
        """Its list gets about this many pixels, whatever else the inspector shows, so that its lines stay in place."""
        self.lines.most_visible = max(height // self.lines.verticalHeader().defaultSectionSize(), _FEWEST_LINES)
        self.lines.show_lines(self.lines.lines)
        self.lines.updateGeometry()

    def refresh(self) -> None:
        session = self.session
        counts = session.catalogue.box_counts
        self.lines.show_lines(
            [
                ListLine(one.colour, one.name, f"{counts[one.id]:,}", str(number) if number in DIGITS else "")
                for number, one in enumerate(session.classes.values(), 1)
            ]
        )
        self.lines.highlight(row for row, class_id in enumerate(session.classes) if class_id == session.class_id)
        self._empty.setVisible(not session.classes)

    def _fill_menu(self) -> None:
        self.menu.clear()
        for old in self.menu.findChildren(QMenu):
            old.deleteLater()
        self.menu.addAction(self.commands["paste_classes"])
        if not self.session.classes:
            return
        self.menu.addSeparator()
        self.menu.addAction("Rename…", partial(self._with_current, self._rename))
        self.menu.addAction("Colour…", partial(self._with_current, self._recolour))
        others = [one for one in self.session.classes.values() if one.id != self.session.class_id]
        if len(others) > _MOST_IN_MENU:
            self.menu.addAction("Merge Into…", partial(self._with_current, partial(self._ask_merge, others)))
        else:
            merge = self.menu.addMenu("Merge Into")
            for other in others:
                merging = partial(self._with_current, partial(self._merge, other))
                merge.addAction(swatch(other.colour), literal_caption(other.name), merging)
            merge.setEnabled(bool(others))
        self.menu.addSeparator()
        everyone, the_others = list(self.session.classes), [one.id for one in others]
        for guard in ("hidden", "locked"):
            self.menu.addAction(f"{title_of(guard, True)} All Others", partial(self._protect, the_others, guard, True))
            self.menu.addAction(f"{title_of(guard, False)} All Classes", partial(self._protect, everyone, guard, False))
        self.menu.addSeparator()
        self.menu.addAction("Delete", partial(self._with_current, self._delete))

    def _with_current(self, act: Callable[[ObjectClass], None]) -> None:
        if current := self.session.current_class:
            act(current)

    def _guards(self, row: int) -> dict[Guard, bool]:
        return {"hidden": one.hidden, "locked": one.locked} if (one := self.at(row)) else {}

    def _toggle(self, row: int, guard: Guard) -> None:
        if one := self.at(row):
            self._protect([one.id], guard, not getattr(one, guard))

    def _protect(self, class_ids: Sequence[int], guard: Guard, on: bool) -> None:
        self.session.edit(lambda project: project.classes.protect(class_ids, guard, on))

    def _add(self) -> None:
        """A comma may be part of a name, so only several lines are taken for a list."""
        field = QLineEdit(maxLength=2**20)
        if dialogs.ask_form(
            self, "New Class", "OK", label("Its name, or a pasted list with a name on each line"), field
        ):
            text = field.text().strip()
            self._add_all(names_in(text) if "\n" in text else [text] * bool(text))

    def _paste(self) -> None:
        field, count = QPlainTextEdit(tabChangesFocus=True), label(role="muted")
        field.textChanged.connect(lambda: count.setText(counted(len(names_in(field.toPlainText())), "class")))
        copied = names_in(QGuiApplication.clipboard().text())[: _MOST_PASTED + 1]
        field.setPlainText("".join(f"{name}\n" for name in copied))
        if copied:
            field.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # So that Enter adds them.
        prompt = label("One name on each line, or names between commas.", wrap=True)
        if dialogs.ask_form(self, "Paste a List of Classes", "Add", prompt, field, count):
            self._add_all(names_in(field.toPlainText()))

    def _add_all(self, names: Sequence[str]) -> None:
        if len(names) > _MOST_PASTED:
            self.session.warn(InputError(f"At most {_MOST_PASTED:,} classes can be added at once"))
        elif class_ids := self.session.edit(lambda project: project.classes.add_all(names)):
            self.session.pick_class(class_ids[0])

    def _rename(self, current: ObjectClass) -> None:
        prompt = "New name. Another class's name merges the two."
        if name := dialogs.ask_name(self, "Rename Class", prompt, current.name):
            self.session.edit(lambda project: project.classes.rename(current.id, name))
            self.session.pick_class_named(name)

    def _recolour(self, current: ObjectClass) -> None:
        if colour := dialogs.ask_colour(self, current.colour):
            self.session.edit(lambda project: project.classes.recolour(current.id, colour))

    def _ask_merge(self, others: Sequence[ObjectClass], current: ObjectClass) -> None:
        by_name = {one.name: one for one in others}
        name = dialogs.ask_name(self, "Merge Classes", f"Merge “{current.name}” into", choices=list(by_name))
        if name in by_name:
            self._merge(by_name[name], current)
        elif name:
            self.session.remarked.emit(f"No other class is called “{name}”")

    def _merge(self, into: ObjectClass, current: ObjectClass) -> None:
        self.session.edit(lambda project: project.classes.merge(current.id, into.id))
        self.session.pick_class(into.id)

    def _delete(self, current: ObjectClass) -> None:
        count = self.session.catalogue.box_counts[current.id]
        question = f"Delete “{current.name}” and its {counted(count, 'box')}?"
        if not count or dialogs.confirm(self, "Delete Class", question, "Delete"):
            self.session.edit(lambda project: project.classes.delete(current.id))
