"""The status bar: hints, the running job, the cursor's pixel, and whether all is saved."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar

from shapestudio.gui.controls.widgets import ElidedLabel, frame, icon_button, icon_label, label, row, with_role
from shapestudio.gui.look.icons import set_icon
from shapestudio.gui.state.jobs import Job
from shapestudio.gui.state.session import Session

_REMARK_MILLISECONDS = 5000
_COMPILING_MILLISECONDS = 400
"""The note outlasts a kernel by this long, so that it does not flicker before the next."""


class Status(QStatusBar):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._hint = ""
        self.message = ElidedLabel("muted")
        self.position = label(role="muted")
        self.saved = label(role="muted")
        self._saved_icon = icon_label("check", "good", 14)
        self.compiling = label("Compiling for this computer, on first use only…", role="muted")
        self.compiling.hide()
        self._compiled_timer = QTimer(self, singleShot=True, interval=_COMPILING_MILLISECONDS)
        self._compiled_timer.timeout.connect(self.compiling.hide)
        self._job_text = label(role="muted")
        self._progress = QProgressBar(textVisible=False)
        self._progress.setFixedWidth(110)
        self.cancel = icon_button("close", "Cancel", self._cancel)
        self._job_part = frame(row(self._job_text, self._progress, self.cancel, spacing=8))
        saved = row(self._saved_icon, self.saved, spacing=4)
        layout = row(
            self.message, self.compiling, self._job_part, self.position, saved, spacing=24, margins=(10, 0, 10, 0)
        )
        layout.setStretch(0, 1)
        content = frame(layout)
        content.setMinimumHeight(24)
        self.addPermanentWidget(content, 1)
        self.setSizeGripEnabled(False)
        self._remark_timer = QTimer(self, singleShot=True, interval=_REMARK_MILLISECONDS)
        self._remark_timer.timeout.connect(self._show_hint)
        session.remarked.connect(self._remark)
        session.jobs.changed.connect(self._show_job)
        session.jobs.compiling.connect(self._show_compiling)
        session.saving_changed.connect(self._show_saving)
        session.opened.connect(self._show_saving)
        self._show_job()
        self._show_saving()

    def set_hint(self, hint: str) -> None:
        self._hint = hint
        if not self._remark_timer.isActive():
            self._show_hint()

    def _show_hint(self) -> None:
        with_role(self.message, "muted").setText(self._hint)

    def _remark(self, text: str) -> None:
        with_role(self.message, "").setText(text)
        self._remark_timer.start()

    def _shown_job(self) -> Job | None:
        return next((job for job in reversed(self._session.jobs.running.values()) if job.title), None)

    def _cancel(self) -> None:
        if job := self._shown_job():
            self._session.jobs.cancel(job.kind)

    def _show_job(self) -> None:
        job = self._shown_job()
        self._job_part.setVisible(job is not None)
        if job:
            stage = job.step.stage if job.step else job.title
            self._job_text.setText(f"{job.title}…" if job.title.startswith(stage) else f"{job.title}: {stage.lower()}…")
            self._progress.setRange(0, job.step.total if job.step else 0)
            self._progress.setValue(job.step.done if job.step else 0)

    def _show_compiling(self, busy: bool) -> None:
        if busy:
            self._compiled_timer.stop()
            self.compiling.show()
        else:
            self._compiled_timer.start()

    def _show_saving(self) -> None:
        unsaved, is_open = bool(self._session.unsaved), self._session.is_open
        self.saved.setText("Not saved" if unsaved else "Saved" if is_open else "")
        set_icon(self._saved_icon, *(("warning", "error") if unsaved else ("check", "good")), 14)
        self._saved_icon.setVisible(is_open)
