"""Keeps the sketch's model, and what it finds on the current image, up to date with each stroke."""

from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from shapestudio.annotations import Annotation
from shapestudio.errors import InputError
from shapestudio.gui.pages.sketch.strokes import Strokes, same
from shapestudio.gui.state.session import Session
from shapestudio.settings import DetectSettings
from shapestudio.workflows.in_project.detecting import LEAST_SCORE
from shapestudio.workflows.in_project.images import OpenImage
from shapestudio.workflows.in_project.sketching import Understood, try_on, understand

_MODEL_JOB, _SEARCH_JOB = "sketch model", "sketch search"


class LiveSearch(QObject):
    changed = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self.understood: Understood | None = None
        self.objection = ""
        """Why the strokes make no model."""
        self.found: list[Annotation] | None = None
        """The best first. They stay until the next search of the same image has ended, so that nothing flickers."""
        self.problem = ""
        """Why the image could not be searched."""
        self._strokes: Strokes = ()
        self._label, self._settings = "", DetectSettings()
        self._place: object = None
        self._image: OpenImage | None = None
        self._searched: object = None
        session.opened.connect(self.rest)
        session.pictures_changed.connect(self._forget_image)

    @property
    def is_working(self) -> bool:
        return not self._session.jobs.running.keys().isdisjoint((_MODEL_JOB, _SEARCH_JOB))

    def follow(self, strokes: Strokes, label: str, settings: DetectSettings) -> None:
        session, self._settings = self._session, replace(settings, min_score=LEAST_SCORE)
        entry = session.entry
        place = entry and (session.project, entry.id, entry.location)
        if place != self._place:
            self._place, self.found, self.problem = place, None, ""
            self._image = OpenImage(session.project, entry.id) if entry else None
        if label != self._label or not same(strokes, self._strokes):
            self._strokes, self._label = strokes, label
            session.jobs.cancel(_MODEL_JOB, _SEARCH_JOB)
            if strokes:
                session.jobs.start(
                    _MODEL_JOB,
                    lambda progress: understand(strokes, label),
                    self._on_model,
                    failed=self._on_objection,
                )
            else:
                self._on_model(None)
        self._search()

    def rest(self) -> None:
        """Stop, and start afresh when next asked to follow."""
        self._label, self._searched = "", None
        self._session.jobs.cancel(_MODEL_JOB, _SEARCH_JOB)

    def _forget_image(self) -> None:
        self._place = None

    def _on_model(self, understood: Understood | None, objection: str = "") -> None:
        self.understood, self.objection = understood, objection
        if understood is None:
            self.found = None
        self._search()

    def _on_objection(self, error: InputError) -> None:
        self._on_model(None, str(error))

    def _search(self) -> None:
        jobs = self._session.jobs
        understood, image, settings = wanted = self.understood, self._image, self._settings
        if wanted != self._searched and _MODEL_JOB not in jobs.running:
            self._searched = wanted
            jobs.cancel(_SEARCH_JOB)
            if understood and image:
                jobs.start(
                    _SEARCH_JOB,
                    lambda progress: try_on(image, understood.model, settings, progress),
                    self._on_found,
                    failed=lambda error: self._on_found(None, str(error)),
                )
        self.changed.emit()

    def _on_found(self, found: list[Annotation] | None, problem: str = "") -> None:
        self.found, self.problem = found, problem
        self.changed.emit()
