"""The Detect page's jobs: inspecting the current image, and searching all of them."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, Signal

from shapestudio.annotations import AnnotatedImage, Annotation, DataSet
from shapestudio.errors import InputError
from shapestudio.gui import work
from shapestudio.gui.pages.search_options import LEAST_SCORE
from shapestudio.gui.state.session import Session
from shapestudio.io.images import read_image
from shapestudio.progress import Progress, Step
from shapestudio.project import Project, SaveError, StoredModel
from shapestudio.settings import DetectSettings

if TYPE_CHECKING:
    from shapestudio.detection.model import ClassModel
    from shapestudio.detection.results import Inspection
    from shapestudio.features.contours import Picture

USUAL = DetectSettings(min_score=LEAST_SCORE)

_JOB, _ALL_JOB = "detect", "detect all"


@dataclass(frozen=True)
class Run:
    """A model with settings. The project keeps what is found with the usual ones."""

    project: Project
    stored: StoredModel
    settings: DetectSettings

    def known(self, image_id: int) -> list[Annotation] | None:
        return self.project.models.detections(self.stored, image_id) if self.settings == USUAL else None

    def keep(self, image_id: int, found: list[Annotation]) -> None:
        # Keeping them only saves time, so a project that cannot be written still shows its results.
        with suppress(SaveError):
            if self.settings == USUAL and self.known(image_id) is None:
                self.project.models.keep_detections(self.stored.id, image_id, found)

    def inspect(self, model: "ClassModel", picture: "np.ndarray | Picture", progress: Progress) -> "Inspection":
        def outlined(_: object) -> bool:
            """Following many outlines takes long enough to need its own chance to cancel."""
            progress(Step("Outlining", 0, 0))
            return True

        return model.inspect(picture, settings=self.settings, progress=progress, outlined=outlined)

    def everywhere(self, progress: Progress) -> tuple[dict[int, AnnotatedImage], list[str]]:
        """Each image with its detections, and a line for each that could not be read."""
        from shapestudio.batch.images import run_batch

        found: dict[int, AnnotatedImage] = {}
        waiting: dict[int, AnnotatedImage] = {}
        skipped: list[str] = []
        for entry in self.project.images():
            progress(Step("Reading", 0, 0))
            image, known = self.project.source(entry.id), self.known(entry.id)
            if known is None:
                waiting[entry.id] = image
            else:
                found[entry.id] = replace(image, annotations=tuple(known))
        model, known_before = work.load(self.project, self.stored), len(found)

        def report(_: Step) -> None:
            progress(Step("Detecting", len(found) + len(skipped) - known_before, len(waiting)))

        def search(image: AnnotatedImage, picture: "Picture") -> AnnotatedImage:
            """A job's progress may be called from any thread, so Cancel also stops the images that are under way."""
            annotations = [one.annotation(model.label) for one in self.inspect(model, picture, report).detections]
            return replace(image, annotations=tuple(annotations))

        for result, image_id in zip(run_batch(search, list(waiting.values())), waiting, strict=True):
            if isinstance(result, str):
                skipped.append(result)
            else:
                found[image_id] = result
                self.keep(image_id, list(result.annotations))
        return dict(sorted(found.items())), skipped

    def data_set(self, found: dict[int, AnnotatedImage], least: float) -> DataSet:
        images = (
            replace(one, annotations=above(one.annotations, least), finished=True, source_id=None)
            for one in found.values()
        )
        return DataSet(tuple(images), (self.stored.label,))


def above(found: Iterable[Annotation], least: float) -> tuple[Annotation, ...]:
    return tuple(one for one in found if (one.score or 0) >= least)


class Searcher(QObject):
    changed = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.run: Run | None = None
        self.found: list[Annotation] | None = None
        """On the current image, the best first. The project may know them before the inspection is done."""
        self.model: ClassModel | None = None
        self.inspection: Inspection | None = None
        self.all: dict[int, AnnotatedImage] | None = None
        self.problem = ""
        self._session = session
        self._image_id: int | None = None
        self.is_searching = False
        session.jobs.changed.connect(self._on_jobs)

    def aim(self, run: Run | None, image_id: int | None, *, again: bool = False) -> None:
        if (run, image_id) == (self.run, self._image_id) and not again:
            return
        if run != self.run:
            self.all = None
            self._session.jobs.cancel(_ALL_JOB)
        self.run, self._image_id, self.found, self.inspection, self.problem = run, image_id, None, None, ""
        self.is_searching = False
        self._session.jobs.cancel(_JOB)
        if run and image_id:
            self.found = run.known(image_id)
            self._inspect(run, image_id)
        self.changed.emit()

    def search_all(self, then: Callable[[], object] = lambda: None) -> None:
        def done(outcome: tuple[dict[int, AnnotatedImage], list[str]]) -> None:
            self.all, skipped = outcome
            self._session.warn_of_skipped("Detection", skipped)
            self.changed.emit()
            then()

        if self.run:
            self._session.jobs.start(_ALL_JOB, self.run.everywhere, done, title="Detecting")

    def _inspect(self, run: Run, image_id: int) -> None:
        def inspect(progress: Progress) -> tuple["ClassModel", "Inspection", list[Annotation]]:
            # What draws the stages needs the core and pyqtgraph, whose import would freeze the window for a second.
            import_module("shapestudio.gui.pages.detect.search_stages")
            model, image = work.load(run.project, run.stored), read_image(run.project.source(image_id))
            inspection = run.inspect(model, image, progress)
            found = [one.annotation(model.label) for one in inspection.detections]
            run.keep(image_id, found)
            return model, inspection, found

        def done(outcome: tuple["ClassModel", "Inspection", list[Annotation]]) -> None:
            self.model, self.inspection, self.found = outcome

        def fail(error: InputError) -> None:
            self.problem = str(error)

        self._session.jobs.start(_JOB, inspect, done, title="Searching", failed=fail)
        self.is_searching = True

    def _on_jobs(self) -> None:
        """However the search ends, which may be by Cancel."""
        if self.is_searching and _JOB not in self._session.jobs.running:
            self.is_searching = False
            self.changed.emit()
