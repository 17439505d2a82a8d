"""The Detect page's jobs: inspecting the current image, and searching all of them."""

from collections.abc import Callable
from importlib import import_module

from PySide6.QtCore import QObject, Signal

from shapestudio.annotations import AnnotatedImage, Annotation
from shapestudio.errors import InputError
from shapestudio.gui.state.session import Session
from shapestudio.progress import Progress
from shapestudio.workflows.in_project.detecting import Detector, Inspected

_JOB, _ALL_JOB = "detect", "detect all"


class Searcher(QObject):
    changed = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.detector: Detector | None = None
        self.found: list[Annotation] | None = None
        """On the current image, the best first. The project may know them before the inspection is done."""
        self.inspected: Inspected | None = None
        self.all: dict[int, AnnotatedImage] | None = None
        self.problem = ""
        self._session = session
        self._image_id: int | None = None
        self.is_searching = False
        session.jobs.changed.connect(self._on_jobs)
        session.pictures_changed.connect(lambda: self.aim(None, None))

    def aim(self, detector: Detector | None, image_id: int | None, *, again: bool = False) -> None:
        if (detector, image_id) == (self.detector, self._image_id) and not again:
            return
        if detector != self.detector:
            self.all = None
            self._session.jobs.cancel(_ALL_JOB)
        self.detector, self._image_id, self.found, self.inspected, self.problem = detector, image_id, None, None, ""
        self.is_searching = False
        self._session.jobs.cancel(_JOB)
        if detector and image_id:
            self.found = detector.known(image_id)
            self._inspect(detector, image_id)
        self.changed.emit()

    def search_all(self, then: Callable[[], object] = lambda: None) -> None:
        def done(outcome: tuple[dict[int, AnnotatedImage], list[str]]) -> None:
            self.all, skipped = outcome
            self._session.warn_of_skipped("Detection", skipped)
            self.changed.emit()
            then()

        if self.detector:
            self._session.jobs.start(_ALL_JOB, self.detector.everywhere, done, title="Detecting")

    def _inspect(self, detector: Detector, image_id: int) -> None:
        def inspect(progress: Progress) -> Inspected:
            # What draws the stages needs the core, whose import would freeze the window for a second.
            import_module("shapestudio.gui.pages.detect.search_stages")
            return detector.inspect(image_id, progress)

        def done(inspected: Inspected) -> None:
            self.inspected, self.found = inspected, inspected.found

        def fail(error: InputError) -> None:
            self.problem = str(error)

        self._session.jobs.start(_JOB, inspect, done, title="Searching", failed=fail)
        self.is_searching = True

    def _on_jobs(self) -> None:
        """However the search ends, which may be by Cancel."""
        if self.is_searching and _JOB not in self._session.jobs.running:
            self.is_searching = False
            self.changed.emit()
