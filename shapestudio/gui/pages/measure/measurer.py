"""Keeping the measurements up to date in the background."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from shapestudio.gui.state.session import Session
from shapestudio.measuring.request import BOXES, DETECTIONS, PROPOSALS, Request
from shapestudio.progress import Progress
from shapestudio.project import Change, StoredModel
from shapestudio.workflows.in_project.measuring import Measured, measure_project

_JOB = "measure"
_OBJECT_TABLES = {
    BOXES: ("objects", "classes"),
    PROPOSALS: ("objects", "classes", "proposals", "verdicts", "images"),
    DETECTIONS: ("classes", "runs"),
}
_OTHER_TABLES = ("images", "headers", "categories")
"""Scales and named dimensions are in these."""


class _State(NamedTuple):
    request: Request
    models: tuple[StoredModel, ...]
    object_edits: int
    """Only whether it has moved means anything."""
    other_edits: int


class Measurer(QObject):
    changed = Signal()
    outdated = Signal()
    """The project has changed. Nothing is done about it until `aim` is called."""

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self.result: Measured | None = None
        self._wanted = _State(Request(), (), 0, 0)
        self._reached: _State | None = None
        session.opened.connect(self._forget)
        session.pictures_changed.connect(lambda: self._note(Change(frozenset(("objects", "runs")), frozenset())))
        session.changed.connect(self._note)

    def aim(self, request: Request, models: tuple[StoredModel, ...]) -> None:
        """Work under way for the same request is let finish, so that a stream of edits cannot starve the page."""
        is_same = (request, models) == self._wanted[:2]
        self._wanted = state = self._wanted._replace(request=request, models=models)
        if not is_same:
            self._reached = None
        if state != self._reached and not (is_same and _JOB in self._session.jobs.running):
            self._session.jobs.start(_JOB, self.work(), partial(self._arrive, state), title="Measuring")

    def work(self) -> Callable[[Progress], Measured]:
        """For a job's thread: the measurements as they are now."""
        project, (request, models, *_) = self._session.project, self._wanted
        earlier = self.result if self._reached and self._reached[:3] == self._wanted[:3] else None

        def measure(progress: Progress) -> Measured:
            measured = measure_project(project, request, models, earlier=earlier, progress=progress)
            _ = measured.table.colourings  # It looks at every cell, which the window's thread should not.
            return measured

        return measure

    def _arrive(self, state: _State, result: Measured) -> None:
        self._reached, self.result = state, result
        self.changed.emit()

    def _note(self, change: Change) -> None:
        state = self._wanted
        self._wanted = state._replace(
            object_edits=state.object_edits + change.touches(*_OBJECT_TABLES[state.request.objects]),
            other_edits=state.other_edits + change.touches(*_OTHER_TABLES),
        )
        if self._wanted != state:
            self.outdated.emit()

    def _forget(self) -> None:
        self.result = self._reached = None
        self.changed.emit()
