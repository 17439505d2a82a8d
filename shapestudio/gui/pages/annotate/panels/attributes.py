"""The inspector's flags and attributes of the selected objects."""

import json
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QSignalBlocker, QStringListModel, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCheckBox, QCompleter, QGridLayout, QLineEdit, QMenu, QWidget

from shapestudio.gui.controls import dialogs
from shapestudio.gui.controls.widgets import ElidedLabel, check_box, column, label, menu_button, section
from shapestudio.gui.pages.annotate.panels.panel import Panel
from shapestudio.gui.pages.annotate.workbench import Workbench
from shapestudio.project import Change, Project
from shapestudio.project.attributes import FLAGS, value_of, values_in_use, with_value

_TIPS = {
    "occluded": "Something hides a part of it",
    "truncated": "The edge of the image cuts it off",
    "difficult": "It is neither learned from nor counted as a miss",
    "crowd": "A region of many objects that are not told apart. It is not learned from",
}
_MOST_FIELDS = 24
_KINDS = {"Flag": bool, "Text": str, "Number": float}


class _Field(QLineEdit):
    """It offers the values that other objects have. Enter and Esc end the typing, and do nothing else."""

    left = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.offered = QStringListModel(self)
        completer = QCompleter(self.offered, self)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.setCompleter(completer)

    def event(self, event: QEvent) -> bool:
        ends = isinstance(event, QKeyEvent) and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape)
        if not (isinstance(event, QKeyEvent) and ends and event.type() != QEvent.Type.KeyRelease):
            return super().event(event)
        if event.type() == QEvent.Type.KeyPress:
            self.setModified(self.isModified() and event.key() != Qt.Key.Key_Escape)
            self.editingFinished.emit()
            self.left.emit()
        event.accept()
        return True


class AttributePanel(Panel):
    """Every attribute that the objects of a class have is offered for all of them."""

    left = Signal()
    """The keys can go back to the canvas."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.editors: dict[str, QCheckBox | _Field] = {}
        self._kinds: dict[str, type] = {}
        self._added: dict[str, type] = {}
        """Those that the user has named, and that no object may have yet."""
        self._in_use: dict[frozenset[int], dict[str, list[Any]]] = {}
        self._ids: list[int] = []
        self._image_id = 0
        self._parts: list[QWidget] = []
        self._grid = QGridLayout()
        self._grid.setSpacing(5)
        self._more = label(role="note", wrap=True)
        self.menu = QMenu(self)
        for text, kind in _KINDS.items():
            self.menu.addAction(f"New {text}…", partial(self._add, kind))
        adding = menu_button("add", "New attribute", self.menu)
        self.setLayout(column(section("Attributes", self._grid, self._more, tools=(adding,))))
        self.marks.changed.connect(self._show)
        self.session.changed.connect(self._on_change)
        self.hide()

    def _on_change(self, change: Change) -> None:
        """What the user says here is noted as they say it, so an ordinary edit need not read the class again."""
        if len(change.images) != 1:
            self._in_use.clear()

    def _show(self) -> None:
        selected = self.marks.selected_objects
        if [mark.id for mark in selected] != self._ids:
            for name in list(self.editors):
                self._take_text(name)
            self._added.clear()
        self._ids, self._image_id = [mark.id for mark in selected], self.marks.image_id or 0
        self.setVisible(bool(selected))
        if not selected:
            return
        shapes, known = [mark.annotation for mark in selected], self._known()
        for name, value in {name: value for shape in shapes for name, value in shape.attributes.items()}.items():
            known[name] = known.get(name, []) + [value] * (value not in known.get(name, []))
        own = self._added | {name: _kind_of(values) for name, values in known.items() if name not in FLAGS}
        kinds = dict.fromkeys(FLAGS, bool) | dict(sorted(own.items())[:_MOST_FIELDS])
        self._more.setText(f"{len(own) - _MOST_FIELDS:,} more are kept, and not shown.")
        self._more.setVisible(len(own) > _MOST_FIELDS)
        if kinds != self._kinds:
            self._build(kinds)
        for name, editor in self.editors.items():
            _show_values(editor, [value_of(shape, name) for shape in shapes], known.get(name, ()))

    def _known(self) -> dict[str, list[Any]]:
        ids, classes = frozenset(mark.class_id for mark in self.marks.selected_objects), self.session.classes
        if ids not in self._in_use:
            self._in_use[ids] = values_in_use(self.session.project, [classes[key] for key in ids if key in classes])
        return self._in_use[ids]

    def _build(self, kinds: dict[str, type]) -> None:
        """Flags stand two in a row, and under them each other attribute has a row."""
        for part in self._parts:
            self._grid.removeWidget(part)
            part.hide()
            part.deleteLater()
        self._kinds, self.editors, self._parts = kinds, {}, []
        flags = [name for name, kind in kinds.items() if kind is bool]
        for place, name in enumerate(flags):
            self.editors[name] = flag = check_box(name.capitalize() if name in FLAGS else name)
            flag.setToolTip(_TIPS.get(name, ""))
            flag.setMinimumWidth(1)
            flag.clicked.connect(partial(self._take_flag, name))
            self._put(flag, *divmod(place, 2))
        for place, name in enumerate((name for name in kinds if name not in flags), len(flags)):
            self.editors[name], caption = (field := _Field()), ElidedLabel()
            caption.setText(name)
            field.setReadOnly(kinds[name] is object)
            field.setAccessibleName(name)
            field.editingFinished.connect(partial(self._take_text, name))
            field.left.connect(self.left)
            self._put(caption, place, 0)
            self._put(field, place, 1)

    def _put(self, part: QWidget, row: int, column: int) -> None:
        self._parts.append(part)
        self._grid.addWidget(part, row, column)
        self._grid.setColumnStretch(column, 1)

    def _add(self, kind: type) -> None:
        if name := dialogs.ask_name(self, "New Attribute", "Its name. It is offered for all objects of the class."):
            self._added[name] = kind
            if kind is bool:
                self._say(name, True)
            self._show()
            if isinstance(field := self.editors.get(name), _Field):
                field.setFocus()

    def _take_flag(self, name: str) -> None:
        self._say(name, not all(value_of(mark.annotation, name) for mark in self.marks.selected_objects))

    def _take_text(self, name: str) -> None:
        field = self.editors.get(name)
        if not isinstance(field, _Field):
            return
        text, was_modified = field.text().strip(), field.isModified()
        field.setModified(False)
        value = _number(text) if self._kinds[name] is float else text
        if was_modified and (value is not None or not text):
            self._say(name, value if text else None)
        elif was_modified:
            self.session.remarked.emit(f"“{name}” takes a number")
        if field.hasFocus() and self._ids == [mark.id for mark in self.marks.selected_objects]:
            self._show()

    def _say(self, name: str, value: Any) -> None:
        """Of the objects that the fields were shown for, which may no longer be selected."""
        ids, image_id = set(self._ids), self._image_id

        def say(project: Project) -> None:
            marks = (mark for mark in project.objects(image_id) if mark.id in ids)
            said = [replace(mark, annotation=with_value(mark.annotation, name, value)) for mark in marks]
            project.reshape(said, f"Set {name}")

        self._in_use.clear()
        self.session.edit(say)


def _kind_of(values: Sequence[Any]) -> type:
    """Lists and records, which only a file can bring, are `object`: they are shown, and kept as they are."""
    kinds = {float if type(value) is int else type(value) for value in values if value is not None}
    return object if kinds - {bool, float, str} else kinds.pop() if len(kinds) == 1 else str


def _number(text: str) -> float | None:
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return None
    return None if not math.isfinite(number) else int(number) if number.is_integer() else number


def _text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def _show_values(editor: QCheckBox | _Field, values: Sequence[Any], offered: Sequence[Any]) -> None:
    """Of all selected objects."""
    if isinstance(editor, QCheckBox):
        states = Qt.CheckState
        with QSignalBlocker(editor):
            editor.setCheckState(
                states.Checked if all(values) else states.PartiallyChecked if any(values) else states.Unchecked
            )
    elif not editor.isModified():
        texts = set(map(_text, values))
        editor.setPlaceholderText("several" if len(texts) > 1 else "")
        editor.setText("" if len(texts) > 1 else texts.pop())
        editor.offered.setStringList(sorted(filter(None, map(_text, offered))))
