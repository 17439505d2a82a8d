"""Work off the GUI thread. Jobs of one kind run one at a time, and the newest request wins."""

import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from shapestudio.compiled import watching_compilation
from shapestudio.errors import Cancelled, InputError
from shapestudio.gui.state.memory import release_freed_memory
from shapestudio.progress import Progress, Step

T = TypeVar("T")

_REPORT_SECONDS = 0.05
_REST_MILLISECONDS = 2000
"""After this long without a job, the memory that jobs have freed goes back to the system."""


@dataclass(eq=False)
class Job:
    kind: str
    title: str
    """Shown in the status bar with a way to cancel. A job without one runs unseen."""
    outlives_project: bool = False
    step: Step | None = None
    cancelled: bool = False
    reported_at: float = 0.0


class Jobs(QObject):
    changed = Signal()
    """A job has begun, advanced or ended."""
    refused = Signal(object)
    """The InputError of a job that has no `failed` of its own."""
    compiling = Signal(bool)
    """A kernel has begun or ceased to compile, which only happens on first use."""
    _posted = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.running: dict[str, Job] = {}
        self._threads: list[threading.Thread] = []
        self._next: dict[str, Callable[[], None] | None] = {}
        """For each kind that has a thread, what that thread runs next."""
        self._next_lock = threading.Lock()
        self._shut = False
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)
        self._rest = QTimer(self, singleShot=True, interval=_REST_MILLISECONDS)
        self._rest.timeout.connect(release_freed_memory)
        self.changed.connect(self._time_the_rest)
        self._watching = ExitStack()
        self._watching.enter_context(
            watching_compilation(lambda busy: self._posted.emit(lambda: self.compiling.emit(busy)))
        )

    def start(
        self,
        kind: str,
        work: Callable[[Progress], T],
        done: Callable[[T], object],
        *,
        title: str = "",
        failed: Callable[[InputError], object] | None = None,
        stepped: Callable[[Step], object] | None = None,
        outlives_project: bool = False,
    ) -> None:
        """Cancel the running job of this kind, and run `work`, which must touch no widget.

        The other callbacks run on the GUI thread, and never once the job is cancelled. `stepped` gets every step
        that carries a record. An error that is not an InputError is raised again on the GUI thread.
        """
        if self._shut:
            return
        if kind in self.running:
            self.running[kind].cancelled = True
        job = self.running[kind] = Job(kind, title, outlives_project)

        def advance(step: Step) -> None:
            job.step = step
            if stepped:
                stepped(step)
            self.changed.emit()

        def progress(step: Step) -> None:
            if job.cancelled:
                raise Cancelled
            if step.record is not None or time.monotonic() - job.reported_at > _REPORT_SECONDS:
                job.reported_at = time.monotonic()
                self._post(job, advance, step)

        def run() -> None:
            try:
                if not job.cancelled:
                    self._post(job, self._end, job, done, work(progress))
            except Cancelled:
                self._post(job, self.cancel, kind)
            except InputError as error:
                self._post(job, self._end, job, failed or self.refused.emit, error)
            except Exception as error:
                self._post(job, self._end, job, _raise, error)

        self._submit(kind, run)
        self.changed.emit()

    def cancel(self, *kinds: str) -> None:
        for kind in kinds:
            if job := self.running.pop(kind, None):
                job.cancelled = True
        self.changed.emit()

    def cancel_project_work(self) -> None:
        self.cancel(*(kind for kind, job in self.running.items() if not job.outlives_project))

    def shut_down(self) -> None:
        """Cancel everything, and wait until the threads have ended."""
        self._shut = True
        self.cancel(*self.running)
        for thread in self._threads:
            thread.join()
        self._watching.close()

    def _submit(self, kind: str, run: Callable[[], None]) -> None:
        with self._next_lock:
            has_thread, self._next[kind] = kind in self._next, run
        if not has_thread:
            thread = threading.Thread(target=self._serve, args=(kind,), name=f"shapestudio-{kind}")
            self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
            thread.start()

    def _serve(self, kind: str) -> None:
        """An idle thread ends, since the allocator keeps the memory that a thread has freed for that thread."""
        while True:
            with self._next_lock:
                if (run := self._next.pop(kind)) is None:
                    return
                self._next[kind] = None
            run()

    def _time_the_rest(self) -> None:
        if self.running:
            self._rest.stop()
        else:
            self._rest.start()

    def _post(self, job: Job, function: Callable[..., object], *arguments: object) -> None:
        self._posted.emit(lambda: job.cancelled or function(*arguments))

    def _call(self, function: Callable[[], object]) -> None:
        function()

    def _end(self, job: Job, deliver: Callable[[Any], object], outcome: object) -> None:
        del self.running[job.kind]
        try:
            deliver(outcome)
        finally:
            self.changed.emit()


def _raise(error: Exception) -> None:
    raise error
