"""The commands that bring the large networks here, and say where they run."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from shapestudio.errors import InputError
from shapestudio.gui.controls import dialogs
from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.state.session import Notice, Session
from shapestudio.workflows import networks

JOB = "networks"


class NetworksMenu(QObject):
    """The commands stay when the networks are here, since they also replace a file that has been damaged."""

    def __init__(self, window: QWidget, session: Session, actions: Actions) -> None:
        super().__init__(window)
        self._window, self._session = window, session
        self._has_failed = False
        actions.bind(download_networks=self._fetch, copy_networks=self._ask_folder, use_gpu=self._choose_device)
        self._use_gpu = actions["use_gpu"]
        if session.preferences.value("gpu", False, bool):
            self._use_gpu.setChecked(True)
            self._choose_device()

    def _choose_device(self) -> None:
        session, wanted = self._session, self._use_gpu.isChecked()

        def fail(error: InputError) -> None:
            self._use_gpu.setChecked(False)
            session.preferences.setValue("gpu", False)
            session.notified.emit(Notice("warning", f"The large networks stay on the CPU: {error}."))

        session.jobs.start(
            "device",
            lambda _: networks.use_device("gpu" if wanted else "cpu"),
            lambda _: session.preferences.setValue("gpu", wanted),
            failed=fail,
            outlives_project=True,
        )

    def _ask_folder(self) -> None:
        if folder := dialogs.ask_folder(self._window, "Folder with the Large Networks", Path.home()):
            self._fetch(folder)

    def _fetch(self, folder: Path | None = None) -> None:
        session = self._session
        if JOB in session.jobs.running:
            return

        def done(_: Path) -> None:
            text = "The large networks are here, and are used from now on."
            if self._has_failed:  # The banner must not go on saying so.
                session.notified.emit(Notice("info", text))
            else:
                session.remarked.emit(text)

        def fail(error: InputError) -> None:
            safe = "" if networks.large_networks_present() else " The small networks go on working."
            remedies = {"Download": self._fetch, "From Folder…": self._ask_folder}
            self._has_failed = True
            session.notified.emit(Notice("warning", f"{error}.{safe}", remedies=remedies))

        fetch = partial(networks.download_networks, folder)
        session.jobs.start(JOB, fetch, done, title="Large networks", failed=fail, outlives_project=True)
