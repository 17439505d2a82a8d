"""Every question that the window asks. Each answers None or False if the user cancels."""

from bisect import bisect
from collections.abc import Sequence
from html import escape
from itertools import accumulate
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QColorDialog,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QLineEdit,
    QPlainTextEdit,
    QTextBrowser,
    QWidget,
)

from shapestudio import __version__
from shapestudio.gui.controls.actions import GESTURES, MENUS, key_text
from shapestudio.gui.controls.widgets import column, icon_label, label, with_role
from shapestudio.gui.look.theme import theme

_Button = QDialogButtonBox.StandardButton


def ask_folder(parent: QWidget, title: str, start: Path) -> Path | None:
    return _path(QFileDialog.getExistingDirectory(parent, title, str(start)))


def ask_files(parent: QWidget, title: str, start: Path, kind: str, suffixes: Sequence[str]) -> list[Path]:
    return [Path(name) for name in QFileDialog.getOpenFileNames(parent, title, str(start), _filter(kind, suffixes))[0]]


def ask_file(parent: QWidget, title: str, start: Path, kind: str, suffixes: Sequence[str]) -> Path | None:
    return _path(QFileDialog.getOpenFileName(parent, title, str(start), _filter(kind, suffixes))[0])


def ask_target(parent: QWidget, title: str, suggested: Path, suffix: str | None) -> Path | None:
    """The name of a file to write, which will end in `suffix`, or with None that of a new folder."""
    path = _path(QFileDialog.getSaveFileName(parent, title, str(suggested), f"*{suffix}" if suffix else "")[0])
    if path is None or suffix is None or path.suffix == suffix:
        return path
    # The file dialog asked before replacing the name as typed, not this one.
    path = path.with_name(path.name + suffix)
    return path if not path.exists() or confirm(parent, title, f"{path.name} exists. Replace it?", "Replace") else None


def ask_name(parent: QWidget, title: str, prompt: str, name: str = "", choices: Sequence[str] = ()) -> str | None:
    """Any text. With choices, they are offered and completed."""
    field: QWidget
    if choices:
        field = QComboBox(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        field.addItems(choices)
        line = field.lineEdit()
    else:
        field = line = QLineEdit()
    assert line is not None
    line.setText(name)
    line.selectAll()
    accepted = _ask(_dialog(parent, title, "OK", label(prompt, wrap=True), field))
    return " ".join(line.text().split()) or None if accepted else None


def ask_form(parent: QWidget, title: str, verb: str, *content: QWidget) -> bool:
    """The fields can be read until control is back in the event loop."""
    return _ask(_dialog(parent, title, verb, *content))


def ask_colour(parent: QWidget, colour: str) -> str | None:
    chosen = QColorDialog.getColor(QColor(colour), parent, "Class Colour")
    return chosen.name() if chosen.isValid() else None


def confirm(parent: QWidget, title: str, question: str, verb: str) -> bool:
    return _ask(_dialog(parent, title, verb, label(question, wrap=True)))


def show_details(parent: QWidget, text: str) -> None:
    details = QPlainTextEdit(readOnly=True)
    details.setPlainText(text)
    details.setMinimumSize(700, 340)
    _dialog(parent, "Details", None, details).show()


def show_keys(parent: QWidget) -> None:
    groups = {
        menu.replace("&", ""): [
            (" or ".join(map(key_text, command.keys[:2])), command.text.rstrip("…"))
            for group in commands
            for command in group
            if command.keys
        ]
        for menu, commands in MENUS.items()
    }
    tables = [_key_table(title, keys) for title, keys in {"On the picture": list(GESTURES), **groups}.items() if keys]
    rows = list(accumulate(table.count("<tr>") for table in tables))
    middle = bisect(rows, rows[-1] / 2) + 1
    halves = ("".join(tables[:middle]), "".join(tables[middle:]))
    browser = QTextBrowser()
    browser.setHtml(f"<table width=100%><tr>{''.join(f'<td width=50%>{half}</td>' for half in halves)}</tr></table>")
    browser.setMinimumSize(800, 600)
    _dialog(parent, "Keys and Mouse", None, browser).show()


def show_about(parent: QWidget) -> None:
    purpose = "Learns a deformable shape from a few boxes or one sketch, and finds its outlines in photographs."
    name = label(f"Shape Studio {__version__}", "title")
    _dialog(parent, "About", None, icon_label("app", side=56), name, label(purpose, "muted", wrap=True)).show()


def _key_table(title: str, keys: Sequence[tuple[str, str]]) -> str:
    rows = "".join(
        f"<tr><td width=180 style='color:{theme().accent_text}'>{escape(key)}</td><td>{escape(meaning)}</td></tr>"
        for key, meaning in keys
    )
    return f"<h4>{title}</h4><table cellpadding=1>{rows}</table>"


def _dialog(parent: QWidget, title: str, verb: str | None, *content: QWidget) -> QDialog:
    dialog = QDialog(parent.window())
    dialog.setWindowTitle(title)
    dialog.setMinimumWidth(380)
    buttons = QDialogButtonBox(_Button.Ok | _Button.Cancel if verb else _Button.Close)
    if verb:
        # As a mere default button it would be measured without its bold face, and cut its text.
        with_role(buttons.button(_Button.Ok), "primary").setText(verb)
    else:
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    dialog.setLayout(column(*content, buttons, spacing=12, margins=(18, 16, 18, 16)))
    return dialog


def _ask(dialog: QDialog) -> bool:
    accepted = bool(dialog.exec())
    dialog.deleteLater()
    return accepted


def _filter(kind: str, suffixes: Sequence[str]) -> str:
    return f"{kind} ({' '.join(f'*{suffix}' for suffix in suffixes)});;All files (*)"


def _path(name: str) -> Path | None:
    return Path(name) if name else None
