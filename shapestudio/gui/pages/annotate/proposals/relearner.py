"""Learning in the background, of those classes whose models the user's work has outgrown."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from shapestudio.errors import InputError
from shapestudio.gui.state.session import Session
from shapestudio.progress import Progress
from shapestudio.project import Change
from shapestudio.workflows.in_project.lessons import Attempt, Curriculum, best_threshold

JOB = "relearn"

_PAUSE_MILLISECONDS = 600
"""After an edit, in case another follows."""
_REST_MILLISECONDS = 60_000
"""After so long without an edit, even a model that is only a little behind is replaced."""


class _Plan(NamedTuple):
    due: dict[int, Attempt]
    threshold: float


class Relearner(QObject):
    changed = Signal()
    """It has begun or ended a piece of work."""
    leapt = Signal()
    """The new models know so much more that even the proposals on screen should be made again."""

    def __init__(self, session: Session, yielding: Callable[[Progress], Progress], parent: QObject) -> None:
        super().__init__(parent)
        self.learning: Mapping[int, Attempt] = {}
        """By class id, what is being learned."""
        self.threshold: float | None = None
        """The best for the images that were finished last."""
        self._session, self._yielding = session, yielding
        self._curriculum = Curriculum()
        self._is_on = self._has_news = self._was_taught_here = False
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MILLISECONDS)
        self._pause.timeout.connect(self._plan)
        self._rest = QTimer(self, singleShot=True, interval=_REST_MILLISECONDS)
        self._rest.timeout.connect(self.catch_up)
        session.opened.connect(self._forget)
        session.pictures_changed.connect(self._forget)
        session.changed.connect(self._on_change)
        session.image_changed.connect(self._on_image)

    @property
    def is_busy(self) -> bool:
        return self._pause.isActive() or JOB in self._session.jobs.running

    @property
    def failures(self) -> Mapping[int, str]:
        """By class id, why it could not be learned."""
        return self._curriculum.failures

    def switch(self, on: bool) -> None:
        was_on, self._is_on = self._is_on, on
        if on and not was_on:
            self._plan()
        elif not on:
            self._pause.stop()
            self._rest.stop()
            self.learning = {}
            self._session.jobs.cancel(JOB)

    def catch_up(self) -> None:
        """Learn every class whose model is at all behind."""
        self._plan(thorough=True)

    def _forget(self) -> None:
        self._session.jobs.cancel(JOB)
        self._curriculum, self.learning, self.threshold = Curriculum(), {}, None
        self._schedule()

    def _on_change(self, change: Change) -> None:
        if change.touches("objects", "verdicts", "images", "classes"):
            self._was_taught_here |= change.images == {self._session.image_id}
            self._schedule()

    def _on_image(self) -> None:
        self._was_taught_here = False

    def _schedule(self) -> None:
        if self._is_on:
            self._has_news = True
            self._rest.stop()
            self._pause.start()

    def _plan(self, *, thorough: bool = False) -> None:
        session = self._session
        if not session.is_open or JOB in session.jobs.running:
            return
        self._has_news = False
        project, curriculum, counts = session.project, self._curriculum, dict(session.catalogue.learnable_counts)

        def plan(progress: Progress) -> _Plan:
            return _Plan(curriculum.due(project, counts, thorough=thorough), best_threshold(project))

        def begin(plan: _Plan) -> None:
            self.threshold = plan.threshold
            if plan.due:
                self._learn(plan.due)
            else:
                self._end(rests=not thorough)

        session.jobs.start(JOB, plan, begin, failed=lambda error: self._end(rests=False))

    def _learn(self, due: dict[int, Attempt]) -> None:
        """The current class first, since each model is kept as soon as it is made."""
        session, project, curriculum = self._session, self._session.project, self._curriculum
        classes = [one for one in session.classes.values() if one.id in due]
        classes.sort(key=lambda one: one.id != session.class_id)
        is_leap = any(attempt.is_leap for attempt in due.values())
        taught_on, self._was_taught_here = session.image_id if self._was_taught_here else None, False

        def done(error: InputError | None) -> None:
            if error:
                curriculum.give_up(due, error)
            if is_leap or taught_on == session.image_id:
                self.leapt.emit()
            self._end(rests=True)

        self.learning = due
        session.jobs.start(
            JOB, lambda progress: curriculum.learn(project, classes, due, self._yielding(progress)), done, failed=done
        )
        self.changed.emit()

    def _end(self, *, rests: bool) -> None:
        self.learning = {}
        if self._has_news and not self._pause.isActive():
            self._pause.start()
        elif rests and not self._has_news:
            self._rest.start()
        self.changed.emit()
