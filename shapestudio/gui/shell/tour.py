"""The demo's strip at the foot of the window, whose buttons lead to one job after another."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QButtonGroup, QFrame, QToolButton

from shapestudio.gui.controls.widgets import ElidedLabel, divider, icon_button, label, row, with_role
from shapestudio.gui.shell.main_window import MainWindow
from shapestudio.workflows.demo.stops import Stop

if TYPE_CHECKING:
    from shapestudio.gui.pages.measure.page import MeasurePage


class Tour(QFrame):
    def __init__(self, window: MainWindow, stops: Sequence[Stop]) -> None:
        super().__init__()
        with_role(self, "info")
        self._window, self._text = window, ElidedLabel()
        self._awaited: Stop | None = None
        self.buttons = {stop.title: self._button(stop) for stop in stops}
        group = QButtonGroup(self)
        for one in self.buttons.values():
            group.addButton(one)
        close = icon_button("close", "End the tour", self.hide)
        items = (label("Demo", "strong"), divider(), *self.buttons.values(), divider(), self._text, close)
        self.setLayout(layout := row(*items, spacing=4, margins=(14, 4, 8, 4)))
        layout.setStretchFactor(self._text, 1)
        if middle := window.centralWidget().layout():
            middle.addWidget(self)
        window.commands["together"].setChecked(True)
        window.session.opened.connect(self._arrive)
        window.session.jobs.changed.connect(lambda: self.setEnabled(not window.session.is_busy))
        self.buttons[stops[0].title].click()

    def _button(self, stop: Stop) -> QToolButton:
        button = with_role(QToolButton(), "step")
        button.setText(stop.title)
        button.setCheckable(True)
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        button.clicked.connect(partial(self._go, stop))
        return button

    def _go(self, stop: Stop) -> None:
        session, self._awaited = self._window.session, stop
        self._text.setText(stop.text)
        if session.is_open and session.project.path == stop.project:
            self._arrive()
        else:
            self._window.files.open(stop.project)

    def _arrive(self) -> None:
        session, stop, self._awaited = self._window.session, self._awaited, None
        if stop is None or session.project.path != stop.project:
            self.hide()  # The user has opened something of their own.
            return
        page = self._window.show_page(stop.page)
        if stop.page == "measure" and not session.box_count:
            cast("MeasurePage", page).find_parts()
