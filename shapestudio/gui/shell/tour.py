"""The demo's strip at the foot of the window, whose buttons lead to one job after another."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, cast

from platformdirs import user_data_path
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QButtonGroup, QFrame, QToolButton

from shapestudio.gui.controls.widgets import ElidedLabel, divider, icon_button, label, row, with_role
from shapestudio.gui.state.session import EXCLUSIVE_JOB
from shapestudio.progress import Progress
from shapestudio.workflows.demo.stops import Stop

if TYPE_CHECKING:
    from shapestudio.gui.pages.measure.page import MeasurePage
    from shapestudio.gui.shell.main_window import MainWindow


def run_demo_and_tour(window: "MainWindow") -> None:
    """For a user who has no terminal."""

    def work(progress: Progress) -> Sequence[Stop]:
        from shapestudio.workflows.demo.run import run_demo

        return run_demo(user_data_path("shapestudio", appauthor=False) / "demo", progress).stops

    window.session.jobs.start(EXCLUSIVE_JOB, work, partial(Tour, window), title="Preparing the demo")


class Tour(QFrame):
    def __init__(self, window: "MainWindow", stops: Sequence[Stop]) -> None:
        super().__init__()
        with_role(self, "info")
        self._window, self._text = window, ElidedLabel()
        self._awaited: Stop | None = None
        self.buttons = {stop.title: self._button(stop) for stop in stops}
        group = QButtonGroup(self)
        for one in self.buttons.values():
            group.addButton(one)
        close = icon_button("close", "End the tour", self.hide)
        steps = row(label("Demo", "strong"), divider(), *self.buttons.values(), divider(), spacing=4)
        self.setLayout(layout := row(steps, self._text, close, spacing=4, margins=(14, 4, 8, 4)))
        layout.setStretchFactor(self._text, 1)
        window.parts.addWidget(self)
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
        self._window.commands["together"].setChecked(stop.page == "detect")
        page = self._window.show_page(stop.page)
        if stop.page == "measure" and not session.box_count:
            cast("MeasurePage", page).find_parts()
