"""The Learn page's jobs: reading a model, learning a new one, and replaying how an old one was learned."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QObject, Signal

from shapestudio.errors import InputError
from shapestudio.gui.state.session import Notice, Session
from shapestudio.progress import Progress, Step
from shapestudio.project import ObjectClass, StoredModel
from shapestudio.render.history import LearningHistory
from shapestudio.render.words import counted
from shapestudio.settings import LearnSettings
from shapestudio.workflows.in_project import models

if TYPE_CHECKING:
    from shapestudio.detection.model import ClassModel
    from shapestudio.workflows.learning import Learned, Record

T = TypeVar("T")

JOB = "learn"
GLANCE_SECONDS = 0.6
"""Stages that pass more quickly are not drawn on the way: nobody could read them, and drawing holds up the learning."""
_KEPT_RECORDS = 3


class Learner(QObject):
    changed = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.stored: StoredModel | None = None
        self.live: LearningHistory | None = None
        """What the running job has got to."""
        self.is_replaying = False
        self.problem = ""
        self._session = session
        self._kept: LearningHistory | None = None
        self._learned: dict[int, Learned] = {}
        self._inexact: set[int] = set()
        self._has_new_stage, self._announced_at = False, 0.0
        session.jobs.changed.connect(self._on_jobs)
        session.opened.connect(self._forget)

    @property
    def history(self) -> LearningHistory | None:
        return self.live or self._kept

    @property
    def model(self) -> "ClassModel | None":
        return self._kept.model if self._kept else None

    @property
    def is_exact(self) -> bool:
        """Whether the stages are those that made the model. A replay has only the project as it is now."""
        return self.stored is None or self.stored.id not in self._inexact & self._learned.keys()

    def show(self, stored: StoredModel | None) -> None:
        same = stored and self.stored and stored.id == self.stored.id
        before, self.stored = self.stored, stored
        if same or stored is before:
            return
        if self.is_replaying:
            self._session.jobs.cancel(JOB)
        self._kept, self.problem = None, ""
        self._session.jobs.cancel("shape")
        if stored is not None:
            project = self._session.project

            def read(progress: Progress) -> "ClassModel":
                _load_views()
                return models.load(project, stored)

            self._session.jobs.start("shape", read, self._keep, failed=self._fail)

    def pick_view(self, view: int) -> None:
        if self.model and not self.live:
            self._keep(self.model, view)

    def learn(self, of_class: ObjectClass, settings: LearnSettings) -> None:
        def done(new: models.NewModel) -> None:
            self._take(new)
            if notes := new.learned.notes:
                self._session.notified.emit(Notice("info", notes[0], "\n".join(notes)))
            self._session.warn_of_skipped("Learning", new.learned.skipped)

        learn = partial(models.learn, self._session.project, of_class, settings, self._records())
        self._start(LearningHistory(settings.method), learn, done)

    def learn_all(self, classes: Sequence[ObjectClass], settings: LearnSettings) -> None:
        """Each model is kept as soon as it is made. The current class comes first, and alone shows its stages."""
        session, project, watched = self._session, self._session.project, self._session.class_id
        classes = sorted(classes, key=lambda one: one.id != watched)
        failures: list[str] = []
        skipped: dict[str, None] = {}

        def learn(progress: Progress) -> models.NewModel | None:
            shown, done = None, 0

            def report(step: Step) -> None:
                place = min(done, len(classes) - 1)
                stage = f"Class {place + 1} of {len(classes)}, {classes[place].name}"
                progress(Step(stage, done, len(classes), step.record if classes[place].id == watched else None))

            for of_class, outcome in models.learn_each(project, classes, report, settings=settings):
                done += 1
                if isinstance(outcome, InputError):
                    failures.append(f"{of_class.name}: {outcome}")
                else:
                    skipped.update(dict.fromkeys([*outcome.learned.skipped, *outcome.learned.notes]))
                    shown = outcome if of_class.id == watched else shown
            return shown

        def done(shown: models.NewModel | None) -> None:
            if shown and session.class_id == watched:
                self._take(shown)
            self.changed.emit()
            text = f"Learned {len(classes) - len(failures)} of {counted(len(classes), 'class')}"
            if problems := [*failures, *skipped]:
                session.notified.emit(Notice("warning", f"{text}. {problems[0]}", "\n".join(problems)))
            else:
                session.remarked.emit(text)

        self._start(LearningHistory(settings.method), learn, done)

    def can_replay(self) -> bool:
        if not (self.stored and self._kept and self._kept.model and self._kept.model.origin.settings):
            return False
        names = {entry.name for entry in self._session.catalogue.entries.values()}
        return names.issuperset(self._kept.model.origin.sources) and not self._session.project.is_stale(self.stored)

    def replay(self) -> None:
        """A project keeps models but not their stages, which are large. The same boxes give them again."""
        project, stored, kept = self._session.project, self.stored, self._kept
        assert stored and kept

        def done(outcome: tuple["Learned", bool]) -> None:
            learned, exact = outcome
            self._remember(stored, learned)
            if not exact:
                self._inexact.add(stored.id)
            self._keep(learned.model, kept.view)

        self._start(kept, partial(models.replay, project, stored, self._records()), done)

    def _records(self) -> list["Record"]:
        """Whose stages need not be worked out again where they still hold."""
        return [one.record for one in self._learned.values()]

    def _take(self, new: models.NewModel) -> None:
        self.stored = new.stored
        self._session.jobs.cancel("shape")
        self._remember(new.stored, new.learned)
        self._keep(new.learned.model)
        self._session.pick_model(new.stored.id)

    def _start(self, history: LearningHistory, learn: Callable[[Progress], T], done: Callable[[T], None]) -> None:
        def run(progress: Progress) -> T:
            _load_views()
            return learn(progress)

        def stepped(step: Step) -> None:
            if step.record is not None:
                self.live, self._has_new_stage = LearningHistory.of(history.method, step.record), True

        def finish(outcome: T) -> None:
            self.live, self.is_replaying = None, False
            done(outcome)

        self.live, self.is_replaying = LearningHistory(history.method), history.model is not None
        title = "Replaying" if self.is_replaying else "Learning"
        self._session.jobs.start(JOB, run, finish, title=title, stepped=stepped)
        self._announce_stage()

    def _announce_stage(self) -> None:
        self._has_new_stage, self._announced_at = False, time.monotonic()
        self.changed.emit()

    def _remember(self, stored: StoredModel, learned: "Learned") -> None:
        self._learned = dict([*self._learned.items(), (stored.id, learned)][-_KEPT_RECORDS:])

    def _keep(self, model: "ClassModel", view: int = 0) -> None:
        assert self.stored
        learned = self._learned.get(self.stored.id)
        model = learned.model if learned else model
        view = view if view < len(model.templates) else 0
        self._kept = LearningHistory.of(model.kind, learned.record if learned else None, model, view)
        self.changed.emit()

    def _fail(self, error: InputError) -> None:
        self.problem = str(error)
        self.changed.emit()

    def _forget(self) -> None:
        self._learned, self._inexact, self.stored, self._kept = {}, set(), None, None

    def _on_jobs(self) -> None:
        if self.live and JOB not in self._session.jobs.running:
            self.live, self.is_replaying = None, False
            self.changed.emit()
        elif self.live and self._has_new_stage and time.monotonic() - self._announced_at >= GLANCE_SECONDS:
            self._announce_stage()


def _load_views() -> None:
    """They need the core, whose import would freeze the window for a second."""
    import_module("shapestudio.gui.pages.learn.views")
