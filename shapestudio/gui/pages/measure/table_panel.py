"""The table of all objects under the view, with what can be done to its rows."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QLineEdit, QStackedWidget

from shapestudio.gui.controls import dialogs
from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.controls.widgets import bar, check_box, column, divider, label, row, tool
from shapestudio.gui.pages.measure.grid import Grid
from shapestudio.gui.state.session import Session
from shapestudio.measuring.groups import Groups
from shapestudio.measuring.parts import FAIL, RESULT
from shapestudio.measuring.table import Column
from shapestudio.project.specimens import set_attribute
from shapestudio.render.morphometrics import group_colours
from shapestudio.render.words import counted
from shapestudio.workflows.in_project.measuring import Measured


class TablePanel(QFrame):
    attribute_set = Signal(str)
    """Its name."""

    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__()
        self._session, self._actions = session, actions
        self._measured: Measured | None = None
        self._attribute = "group"
        self.grid, self.count, self.everything = Grid(), label(role="strong"), check_box("All columns")
        self.everything.setToolTip(
            "Also show coordinates, further components, and sizes in pixels, as they are exported"
        )
        self.advice = label(role="muted", wrap=True)
        self.advice.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.advice)
        self._stack.addWidget(self.grid)
        tools = (tool(actions["set_attribute"], "Set Attribute…"), tool(actions["export_measurements"], "Export CSV…"))
        self.setLayout(
            column(
                bar(row(self.count, margins=(6, 0, 0, 0)), None, self.everything, divider(), *tools),
                self._stack,
                spacing=0,
            )
        )
        self.everything.toggled.connect(self._show_columns)
        self.grid.selectionModel().selectionChanged.connect(self._show_count)
        actions.bind(set_attribute=self._ask_attribute)

    def show_measured(self, measured: Measured | None, groups: Groups | None) -> None:
        self._measured, cells = measured, self.grid.cells
        cells.colour_of = None
        if measured:
            is_outlier = np.zeros(len(measured.table), bool)
            for one in measured.table.forms.comparisons:
                is_outlier[one.rows] = one.space.is_outlier
            results = next((one.values for one in measured.table.columns if one.name == RESULT), None)
            cells.warned = {"procrustes_distance": is_outlier} | ({} if results is None else {RESULT: results == FAIL})
        if groups and len(groups.names) > 1:
            colours = group_colours(groups)
            cells.colour_of = lambda row: colours[groups.of_row[row]]
        self.grid.show_columns(self._columns())
        self._stack.setCurrentWidget(self.grid if measured and len(measured.table) else self.advice)
        self._show_count()

    def select_by(self, header: str, rows: np.ndarray) -> None:
        """Rows that are neighbours when the table is sorted by this column."""
        if all(one.header != header for one in self.grid.cells.columns):
            self.everything.setChecked(True)
        self.grid.sort_by(header)
        self.grid.select(rows)

    def _columns(self) -> list[Column]:
        columns = self._measured.table.columns if self._measured else ()
        return [one for one in columns if self.everything.isChecked() or not one.is_detail]

    def _show_columns(self) -> None:
        chosen = self.grid.selected[:1]
        self.grid.show_columns(self._columns())
        self.grid.select(chosen)

    def _show_count(self) -> None:
        total, selected = len(self.grid.cells.order), len(self.grid.selected)
        self.count.setText(f"{selected:,} of " * (selected > 1) + counted(total, "object"))
        self._actions.allow(set_attribute=self._selected_boxes(), export_measurements=total, export_counts=total)

    def _selected_boxes(self) -> list[int]:
        marks = [self._measured.marks[row] for row in self.grid.selected] if self._measured else []
        return [one.id for one in marks if not (one.proposed or one.is_protected(self._session.classes))]

    def _ask_attribute(self) -> None:
        ids, value, name = self._selected_boxes(), QLineEdit(), QLineEdit(self._attribute)
        value.setPlaceholderText("Such as female. Leave it empty to remove the attribute")
        others = len(self.grid.selected) - len(ids)
        passed_over = f"{others:,} of the rows are locked, hidden or no boxes yet, and stay as they are. " * bool(
            others
        )
        prompt = label(f"{passed_over}Give {counted(len(ids), 'box')} the value", wrap=True)
        is_given = dialogs.ask_form(self, "Set Attribute", "Set", prompt, value, label("of the attribute"), name)
        if is_given and name.text().strip():
            self._attribute = name.text().strip()
            self._session.edit_many(
                len(ids), partial(set_attribute, object_ids=ids, name=self._attribute, text=value.text().strip())
            )
            self.attribute_set.emit(self._attribute)
