"""The loop in the background: learn from the boxes so far, and propose more on the images ahead."""

from itertools import islice

from PySide6.QtCore import QObject, QTimer, Signal

from shapestudio.annotations import Annotation
from shapestudio.errors import InputError
from shapestudio.gui import work
from shapestudio.gui.controls.widgets import counted
from shapestudio.gui.state.session import Session
from shapestudio.progress import Progress
from shapestudio.project import Change, ObjectClass, StoredModel
from shapestudio.settings import DetectSettings

LEAST_BOXES = 3

_JOB = "propose"
_LOOK_AHEAD = 20
"""Images. The rest of a large folder is reached as the user moves on, by when the model is better."""
_URGENT = 4
_PAUSE_MILLISECONDS = 700
_SETTINGS = DetectSettings(min_score=0.35)
"""Below the usual threshold, since rejecting costs one key and drawing costs more."""


class Proposer(QObject):
    """Works on the current class, one job at a time, and decides afresh after each what is most useful."""

    status_changed = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.status = ""
        self.enabled = bool(session.preferences.value("propose", True, bool))
        self._session = session
        self._active = False
        self._searched: set[tuple[int, int]] = set()
        """Pairs of model and image."""
        self._failure: tuple[str, str] | None = None
        """The training digest that could not be used, and why."""
        self._timer = QTimer(self, singleShot=True, interval=_PAUSE_MILLISECONDS)
        self._timer.timeout.connect(self._advance)
        session.opened.connect(self._forget)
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

    def _forget(self) -> None:
        self._searched.clear()
        self._failure = None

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
        session, current = self._session, self._session.current_class
        if not self.enabled:
            return "Learns from your boxes and suggests the rest."
        count = session.box_count
        model = session.project.models.newest(current.id) if current else None
        if current is None or (count < LEAST_BOXES and model is None):
            more = counted(LEAST_BOXES - count, "more box" if count else "box")
            return f"Draw {more}, and the rest will be proposed."
        ahead = self._images_ahead()
        if not ahead:
            return "Every image in the list is finished."
        digest = session.project.training_digest(current.id)
        if self._failure and self._failure[0] == digest:
            return self._failure[1]
        # A stale model still serves the next images before it is replaced, so that the user is not kept waiting.
        is_stale = model and count >= LEAST_BOXES and model.learned_from != digest
        if model is None or (is_stale and all((model.id, one) in self._searched for one in ahead[:_URGENT])):
            self._learn(current, digest)
            return f"Learning from {counted(count, 'box')}…"
        for image_id in ahead:
            if (model.id, image_id) not in self._searched:
                self._propose(model, image_id, digest)
                return "Searching the images ahead…"
        return "Up to date. Each box that you add or accept improves the next proposals."

    def _images_ahead(self) -> list[int]:
        """The current image comes first, unless it shows proposals, which must not change under the user's hand."""
        catalogue, current = self._session.catalogue, self._session.image_id
        ahead = [other for other in islice(catalogue.unfinished_after(current), _LOOK_AHEAD) if other != current]
        entry = self._session.entry
        if entry and not (entry.finished or entry.id in catalogue.problems or catalogue.tally(entry.id).proposals):
            return [entry.id, *ahead]
        return ahead

    def _learn(self, learned_class: ObjectClass, digest: str) -> None:
        project = self._session.project
        self._session.jobs.start(
            _JOB,
            lambda progress: work.learn(project, learned_class, progress, automatic=True),
            lambda learned: self._advance(),
            failed=lambda error: self._give_up(digest, error),
        )

    def _propose(self, model: StoredModel, image_id: int, digest: str) -> None:
        session, project = self._session, self._session.project

        def search(progress: Progress) -> list[Annotation]:
            return work.detect(project, model, image_id, _SETTINGS, progress)

        def keep(found: list[Annotation]) -> None:
            if session.is_busy:
                return  # Writing would wait for the import, and freeze the window.
            if image_id != session.image_id or not session.catalogue.tally(image_id).proposals:
                try:
                    project.proposals.replace(image_id, model.class_id, found)
                except InputError as error:
                    self._failure = digest, str(error)
            move_on()

        def move_on() -> None:
            self._searched.add((model.id, image_id))
            self._advance()

        session.jobs.start(_JOB, search, keep, failed=lambda error: move_on())

    def _give_up(self, digest: str, error: InputError) -> None:
        self._failure = digest, str(error)
        self._advance()
