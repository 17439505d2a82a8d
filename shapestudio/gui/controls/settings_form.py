"""A form for a record of settings, made from its fields."""

from collections.abc import Collection
from dataclasses import Field, fields, replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QFrame, QWidget

from shapestudio.gui.controls.widgets import (
    Chooser,
    IgnoresWheel,
    check_box,
    column,
    frame,
    icon_button,
    label,
    row,
    section,
)

_EDITOR_WIDTH = 108


class _NumberField(IgnoresWheel, QDoubleSpinBox):
    pass


class SettingsForm(QFrame):
    changed = Signal()
    """By the user."""

    def __init__(self, defaults: Any, *, without: Collection[str] = ()) -> None:
        super().__init__()
        self.settings = defaults
        self._defaults = defaults
        self._fields = [one for one in fields(defaults) if one.name not in without]
        self.editors = {one.name: self._editor(one) for one in self._fields}
        self._rows = {one.name: self._row(one) for one in self._fields}
        self.reset = icon_button("undo", "Reset the settings", partial(self._change, defaults))
        self.setLayout(column(section("Settings", *self._rows.values(), tools=(self.reset,))))
        self.show_settings(defaults)

    def show_settings(self, settings: Any) -> None:
        self.settings = settings
        for setting in self._fields:
            editor, value = self.editors[setting.name], getattr(settings, setting.name)
            methods = setting.metadata["methods"]
            editor.blockSignals(True)
            if isinstance(editor, QComboBox):
                editor.setCurrentText(value)
            elif isinstance(editor, QCheckBox):
                editor.setChecked(value)
            else:
                editor.setValue(value)
            editor.blockSignals(False)
            self._rows[setting.name].setHidden(bool(methods) and settings.method not in methods)
        self.reset.defaultAction().setEnabled(settings != self._defaults)

    def _change(self, settings: Any) -> None:
        self.show_settings(settings)
        self.changed.emit()

    def _row(self, setting: Field) -> QWidget:
        name = label(setting.name.replace("_", " ").capitalize())
        meaning = label(setting.metadata["meaning"], "note", wrap=True)
        return frame(column(row(name, None, self.editors[setting.name]), meaning, spacing=2, margins=(0, 0, 0, 2)))

    def _editor(self, setting: Field) -> QComboBox | QCheckBox | QDoubleSpinBox:
        def take(value: Any) -> None:
            self._change(replace(self.settings, **{setting.name: type(getattr(self._defaults, setting.name))(value)}))

        editor: QComboBox | QCheckBox | QDoubleSpinBox
        if setting.metadata["choices"]:
            editor = Chooser()
            editor.addItems(setting.metadata["choices"])
            editor.currentTextChanged.connect(take)
            editor.setFixedWidth(_EDITOR_WIDTH)
        elif setting.type is bool:
            editor = check_box()
            editor.toggled.connect(take)
        else:
            editor = _NumberField()
            editor.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            editor.setKeyboardTracking(False)
            editor.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
            editor.setDecimals(0 if setting.type is int else 2)
            editor.setSingleStep(1 if setting.type is int else 0.1)
            editor.setRange(setting.metadata["low"], setting.metadata["high"])
            editor.valueChanged.connect(take)
            editor.setFixedWidth(_EDITOR_WIDTH)
        editor.setAccessibleName(setting.name)
        return editor
