"""The loop in the background: learn from the boxes so far, and propose more on the images ahead."""

import time
from collections.abc import Sequence
from itertools import islice

from PySide6.QtCore import QObject, QTimer, Signal

from shapestudio.annotations import Annotation
from shapestudio.errors import InputError
from shapestudio.gui.controls.widgets import counted
from shapestudio.gui.state.session import Session
from shapestudio.progress import Progress, Step
from shapestudio.project import Change, ObjectClass, StoredModel
from shapestudio.settings import DetectSettings
from shapestudio.workflows.in_project.detecting import Detector
from shapestudio.workflows.in_project.models import learn_each

LEAST_BOXES = 3

_JOB = "propose"
_LOOK_AHEAD = 20
"""Images. The rest of a large folder is reached as the user moves on, by when the model is better."""
_URGENT = 4
_PAUSE_MILLISECONDS = 700
_HOLD_SECONDS = 2.0
"""After a click on an object. The next usually comes sooner, and needs the processor at once."""
_NAP_SECONDS = 0.05
_SETTINGS = DetectSettings(min_score=0.35)
"""Below the usual threshold, since rejecting costs one key and drawing costs more."""


class Proposer(QObject):
    """Works on all classes, one job at a time, and decides afresh after each what is most useful."""

    status_changed = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.status = ""
        self.enabled = bool(session.preferences.value("propose", True, bool))
        self._session = session
        self._active = False
        self._held_until = 0.0
        self._searched: dict[int, tuple[int, ...]] = {}
        """By image, the ids of the models that last searched it."""
        self._failures: dict[int, tuple[str, str]] = {}
        """By class, the training digest that could not be learned from, and why."""
        self._timer = QTimer(self, singleShot=True, interval=_PAUSE_MILLISECONDS)
        self._timer.timeout.connect(self._advance)
        session.opened.connect(self._forget)
        session.pictures_changed.connect(self._forget)
        session.changed.connect(self._on_change)
        session.image_changed.connect(self._schedule)
        session.class_changed.connect(self._advance)

    @property
    def is_idle(self) -> bool:
        return not self._timer.isActive() and _JOB not in self._session.jobs.running

    def set_enabled(self, enabled: bool) -> None:
        self.enabled = enabled
        self._session.preferences.setValue("propose", enabled)
        self.set_active(self._active)

    def set_active(self, active: bool) -> None:
        """Other pages get the processor to themselves."""
        self._active = active
        if not (active and self.enabled):
            self._session.jobs.cancel(_JOB)
        self._advance()

    def hold(self) -> None:
        """Pause for a moment, without losing the work so far."""
        self._held_until = time.monotonic() + _HOLD_SECONDS

    def _yielding(self, progress: Progress) -> Progress:
        def report(step: Step) -> None:
            progress(step)
            while time.monotonic() < self._held_until:
                time.sleep(_NAP_SECONDS)
                progress(step)

        return report

    def _forget(self) -> None:
        self._searched.clear()
        self._failures.clear()

    def _on_change(self, change: Change) -> None:
        if change.touches("objects", "images", "classes"):
            self._schedule()

    def _schedule(self) -> None:
        if self._active:
            self._timer.start()

    def _advance(self) -> None:
        if self._active and self._session.is_open and _JOB not in self._session.jobs.running:
            self.status = self._start_next()
            self.status_changed.emit()

    def _start_next(self) -> str:
        """Begin the next job if there is one, and say where things stand."""
        session = self._session
        if not self.enabled:
            return "Learns from your boxes and suggests the rest."
        newest = {stored.class_id: stored for stored in reversed(session.project.models.all())}
        counts = {key: count for key, count in session.catalogue.learnable_counts.items() if count >= LEAST_BOXES}
        if not (newest or counts):
            return self._more_boxes("the rest")
        ahead = self._images_ahead()
        if not ahead:
            return "Every image in the list is finished."
        models = tuple(newest[key] for key in sorted(newest))
        ids = tuple(stored.id for stored in models)
        waiting = [image_id for image_id in ahead if models and self._searched.get(image_id) != ids]
        due = [session.classes[key] for key in counts if self._is_due(key, newest.get(key))]
        # Stale models still serve the next images before they are replaced, so that the user is not kept waiting.
        if due and (any(one.id not in newest for one in due) or set(waiting).isdisjoint(ahead[:_URGENT])):
            self._learn(due)
            return f"Learning from {counted(sum(counts[one.id] for one in due), 'box')}…"
        if waiting:
            self._propose(models, waiting[0])
            return "Searching the images ahead…"
        if session.class_id in self._failures:
            return self._failures[session.class_id][1]
        if session.class_id not in newest:
            return self._more_boxes("this class too")
        return "Up to date. Each box that you add or accept improves the next proposals."

    def _more_boxes(self, what: str) -> str:
        count = self._session.learnable_count
        return f"Draw {counted(LEAST_BOXES - count, 'more box' if count else 'box')}, and {what} will be proposed."

    def _is_due(self, class_id: int, newest: StoredModel | None) -> bool:
        """Whether the class's boxes are others than it was last learned from, with success or not."""
        digest = self._session.project.training_digest(class_id)
        if class_id in self._failures and self._failures[class_id][0] != digest:
            del self._failures[class_id]
        return class_id not in self._failures and not (newest and newest.learned_from == digest)

    def _images_ahead(self) -> list[int]:
        """The current image comes first, unless it shows proposals, which must not change under the user's hand."""
        catalogue, current = self._session.catalogue, self._session.image_id
        ahead = [other for other in islice(catalogue.unfinished_after(current), _LOOK_AHEAD) if other != current]
        entry = self._session.entry
        if entry and not (entry.finished or entry.id in catalogue.problems or catalogue.tally(entry.id).proposals):
            return [entry.id, *ahead]
        return ahead

    def _learn(self, classes: Sequence[ObjectClass]) -> None:
        """The current class first, since each model is kept as soon as it is made."""
        project = self._session.project
        classes = sorted(classes, key=lambda one: one.id != self._session.class_id)
        digests = {one.id: project.training_digest(one.id) for one in classes}

        def learn(progress: Progress) -> dict[int, InputError]:
            outcomes = learn_each(project, classes, self._yielding(progress), automatic=True)
            return {one.id: outcome for one, outcome in outcomes if isinstance(outcome, InputError)}

        def done(errors: dict[int, InputError]) -> None:
            self._failures |= {key: (digests[key], str(error)) for key, error in errors.items()}
            self._advance()

        self._session.jobs.start(_JOB, learn, done, failed=lambda error: done(dict.fromkeys(digests, error)))

    def _propose(self, models: tuple[StoredModel, ...], image_id: int) -> None:
        session, project = self._session, self._session.project

        def keep(found: list[Annotation]) -> None:
            if session.is_busy:
                return  # Writing would wait for the import, and freeze the window.
            if image_id != session.image_id or not session.catalogue.tally(image_id).proposals:
                by_class = {stored.class_id: [one for one in found if one.label == stored.label] for stored in models}
                try:
                    project.proposals.replace(image_id, by_class)
                except InputError as error:
                    stop(error)
                    return
            move_on()

        def move_on() -> None:
            self._searched[image_id] = tuple(stored.id for stored in models)
            self._advance()

        def stop(error: InputError) -> None:
            """Until the next edit or change of image."""
            self.status = str(error)
            self.status_changed.emit()

        def search(progress: Progress) -> list[Annotation]:
            return Detector(project, models, _SETTINGS).detect(image_id, self._yielding(progress))

        session.jobs.start(_JOB, search, keep, failed=lambda error: move_on())
