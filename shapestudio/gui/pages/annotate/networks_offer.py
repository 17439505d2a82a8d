"""The offer of the large networks. It lies in the inspector, where it neither covers nor shifts the canvas."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QMenu, QProgressBar

from shapestudio.gui.controls.actions import Actions
from shapestudio.gui.controls.widgets import button, column, frame, icon_button, label, menu_button, row, with_role
from shapestudio.gui.menus.networks_menu import JOB
from shapestudio.gui.state.session import Session
from shapestudio.workflows.networks import DOWNLOAD_MEGABYTES, large_networks_present

_OFFERED = "networks_offered"


class NetworksOffer(QFrame):
    """It shows in one run of the window. After that there is only `reminder`, a small button for a heading."""

    download_ended = Signal()

    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__()
        with_role(self, "card")
        self._session = session
        self._is_wanted = not session.preferences.value(_OFFERED, False, bool)
        self._was_running = False
        menu = actions.fill(QMenu(self), ["download_networks", "copy_networks"])
        self.reminder = menu_button("import", "Get the large networks, for closer outlines", menu)
        self.download = button("Download", actions["download_networks"], "primary")
        self.dismiss = icon_button("close", "Not now. The Model menu has them too", self._decline)
        text = label(f"The large networks give closer outlines. They are {DOWNLOAD_MEGABYTES} MB.", wrap=True)
        buttons = row(self.download, button("From Folder…", actions["copy_networks"]))
        top = row(text, column(self.dismiss, None))
        top.setStretch(0, 1)
        self._offer = frame(column(top, buttons))
        self.amount, self._bar = label(), QProgressBar(textVisible=False)
        self.cancel = button("Cancel", lambda: session.jobs.cancel(JOB))
        progress = row(column(self.amount, self._bar, spacing=4), self.cancel, spacing=10)
        progress.setStretch(0, 1)
        self._progress = frame(progress)
        self.setLayout(column(self._offer, self._progress, margins=(10, 8, 8, 10)))
        session.jobs.changed.connect(self._on_jobs)

    def refresh(self) -> None:
        running, lacking = JOB in self._session.jobs.running, not large_networks_present()
        self._offer.setVisible(not running)
        self._progress.setVisible(running)
        self.setVisible(running or (lacking and self._is_wanted))
        self.reminder.setVisible(lacking and self.isHidden())

    def showEvent(self, event: QShowEvent) -> None:
        self._session.preferences.setValue(_OFFERED, True)

    def _decline(self) -> None:
        self._is_wanted = False
        self.refresh()

    def _on_jobs(self) -> None:
        if job := self._session.jobs.running.get(JOB):
            done = job.step.done if job.step else 0
            self.amount.setText(f"{done} of {DOWNLOAD_MEGABYTES} MB")
            self._bar.setRange(0, DOWNLOAD_MEGABYTES if done else 0)
            self._bar.setValue(done)
        if bool(job) != self._was_running:
            self._was_running = bool(job)
            self.refresh()
            if not job:
                self.download_ended.emit()
