"""Learning in the background, whenever the user's work has outgrown the models."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from shapestudio.gui.state.session import Notice, Session
from shapestudio.progress import Progress
from shapestudio.project import Change
from shapestudio.workflows.in_project.lessons import Syllabus, best_threshold
from shapestudio.workflows.in_project.models import Relearned, learn_automatic

JOB = "relearn"

_PAUSE_MILLISECONDS = 600
"""After an edit, in case another follows."""
_REST_MILLISECONDS = 60_000
"""After so long without an edit, even a model that is only a little behind is replaced."""
_RATIO = re.compile(r"\d+ times")


class _Plan(NamedTuple):
    syllabus: Syllabus
    is_learned: bool
    lacking: set[int]
    """The classes that have boxes and no model."""
    threshold: float


class Relearner(QObject):
    changed = Signal()
    """It has begun or ended a piece of work."""
    leapt = Signal()
    """The old models were outgrown, so even the proposals on screen should be made again."""

    def __init__(self, session: Session, yielding: Callable[[Progress], Progress], parent: QObject) -> None:
        super().__init__(parent)
        self._learning: Syllabus | None = None
        self.failures: Mapping[int, str] = {}
        """By class id, why it could not be learned."""
        self.threshold: float | None = None
        """The best for the images that were finished last."""
        self._session, self._yielding = session, yielding
        self._last: Syllabus | None = None
        """What was learned last, with success or not."""
        self._told: set[str] = set()
        self._is_on = self._has_news = False
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MILLISECONDS)
        self._pause.timeout.connect(self._plan)
        self._rest = QTimer(self, singleShot=True, interval=_REST_MILLISECONDS)
        self._rest.timeout.connect(self.catch_up)
        session.opened.connect(self._forget)
        session.pictures_changed.connect(self._forget)
        session.changed.connect(self._on_change)

    @property
    def is_busy(self) -> bool:
        return self._pause.isActive() or JOB in self._session.jobs.running

    @property
    def learning(self) -> Syllabus | None:
        return self._learning if JOB in self._session.jobs.running else None

    def switch(self, on: bool) -> None:
        was_on, self._is_on = self._is_on, on
        if on and not was_on:
            self._plan()
        elif not on:
            self._pause.stop()
            self._rest.stop()
            self._session.jobs.cancel(JOB)

    def catch_up(self) -> None:
        """Learn again if any model is at all behind."""
        self._plan(thorough=True)

    def _forget(self) -> None:
        self._session.jobs.cancel(JOB)
        self._last = self.threshold = None
        self.failures, self._told = {}, set()
        self._schedule()

    def _on_change(self, change: Change) -> None:
        if change.touches("objects", "verdicts", "images", "classes"):
            self._schedule()

    def _schedule(self) -> None:
        if self._is_on:
            self._has_news = True
            self._rest.stop()
            self._pause.start()

    def _plan(self, *, thorough: bool = False) -> None:
        session = self._session
        if not session.is_open or JOB in session.jobs.running:
            return
        self._has_news, self._learning = False, None
        project, counts = session.project, dict(session.catalogue.learnable_counts)

        def plan(progress: Progress) -> _Plan:
            syllabus = Syllabus.of(project, counts)
            lacking = syllabus.lessons.keys() - {stored.class_id for stored in project.models.all()}
            return _Plan(syllabus, syllabus.is_learned_in(project), lacking, best_threshold(project))

        def begin(plan: _Plan) -> None:
            self.threshold, now, last = plan.threshold, plan.syllabus, self._last
            if plan.is_learned:
                self._last, self.failures = now, {}
                self._end(rests=False)
            elif last is None or plan.lacking - self.failures.keys():
                self._learn(now, is_leap=True)
            elif now.digests != last.digests and (thorough or now.outgrows(last)):
                self._learn(now, is_leap=now.outgrows(last))
            else:
                self._end(rests=not thorough)

        session.jobs.start(JOB, plan, begin, failed=lambda error: self._end(rests=False))

    def _learn(self, syllabus: Syllabus, *, is_leap: bool) -> None:
        session, project = self._session, self._session.project

        def done(outcome: Relearned) -> None:
            self._last, self.failures = syllabus, outcome.failures
            self._tell(outcome.notes)
            if is_leap:
                self.leapt.emit()
            self._end(rests=False)

        self._learning = syllabus
        session.jobs.start(
            JOB,
            lambda progress: learn_automatic(project, syllabus.lessons, self._yielding(progress)),
            done,
            failed=lambda error: done(Relearned(dict.fromkeys(syllabus.lessons, str(error)))),
        )
        self.changed.emit()

    def _tell(self, notes: Sequence[str]) -> None:
        """Each once, although its figures change as the class grows."""
        if new := {place: one for one in notes if (place := _RATIO.sub("", one)) not in self._told}:
            self._told.update(new)
            first, *more = new.values()
            text = f"{first} (and {len(more):,} more)" if more else first
            self._session.notified.emit(Notice("info", text, "\n".join(new.values()) if more else ""))

    def _end(self, *, rests: bool) -> None:
        if self._has_news and not self._pause.isActive():
            self._pause.start()
        elif rests and not self._has_news:
            self._rest.start()
        self.changed.emit()
