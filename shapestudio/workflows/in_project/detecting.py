"""Searching a project's images with some of its models."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from shapestudio.annotations import AnnotatedImage, Annotation
from shapestudio.io.images import read_image
from shapestudio.progress import Progress, Step
from shapestudio.project import Project, SaveError, StoredModel
from shapestudio.settings import DetectSettings
from shapestudio.workflows.in_project.models import load

if TYPE_CHECKING:
    from shapestudio.detection.model import ClassModel
    from shapestudio.detection.results import Inspection
    from shapestudio.features.contours import Picture

LEAST_SCORE = 0.05
"""Weak detections are kept too, so that moving the threshold needs no new search."""
USUAL = DetectSettings(min_score=LEAST_SCORE)


class Inspected(NamedTuple):
    """One image's search."""

    found: list[Annotation]
    """The best first."""
    stages: Mapping[int, tuple["ClassModel", "Inspection"]]
    """By the id of the class."""


@dataclass(frozen=True)
class Detector:
    """Models of different classes, which compete. The project keeps what one alone finds with the usual settings."""

    project: Project
    models: tuple[StoredModel, ...]
    settings: DetectSettings

    def known(self, image_id: int) -> list[Annotation] | None:
        return self.project.models.detections(self.models[0], image_id) if self._is_kept else None

    def detect(self, image_id: int, progress: Progress) -> list[Annotation]:
        from shapestudio.detection.landmarks import annotations_of
        from shapestudio.detection.search import detect

        models, image = self._loaded(), read_image(self.project.source(image_id))
        return annotations_of(detect(models, image, settings=self.settings, progress=progress), models, image, progress)

    def inspect(self, image_id: int, progress: Progress) -> Inspected:
        from shapestudio.detection.landmarks import annotations_of
        from shapestudio.detection.search import search

        models, image = self._loaded(), read_image(self.project.source(image_id))
        inspections = search(models, image, settings=self.settings, progress=progress, keep_searches=True)
        found = annotations_of([one for own in inspections for one in own.detections], models, image, progress)
        found.sort(key=lambda one: -(one.score or 0))
        self._keep(image_id, found)
        class_ids = (stored.class_id for stored in self.models)
        return Inspected(found, dict(zip(class_ids, zip(models, inspections, strict=True), strict=True)))

    def everywhere(self, progress: Progress) -> tuple[dict[int, AnnotatedImage], list[str]]:
        """Each image with its detections, and a line for each that could not be read."""
        from shapestudio.batch.images import run_batch
        from shapestudio.detection.landmarks import annotations_of
        from shapestudio.detection.search import detect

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
        models, known_before = self._loaded(), len(found)

        def report(_: Step) -> None:
            progress(Step("Detecting", len(found) + len(skipped) - known_before, len(waiting)))

        def task(image: AnnotatedImage, picture: "Picture") -> AnnotatedImage:
            """A job's progress may be called from any thread, so Cancel also stops the images that are under way."""
            detections = detect(models, picture, settings=self.settings, progress=report)
            return replace(image, annotations=tuple(annotations_of(detections, models, picture.rgb, report)))

        for result, image_id in zip(run_batch(task, list(waiting.values())), waiting, strict=True):
            if isinstance(result, str):
                skipped.append(result)
            else:
                found[image_id] = result
                self._keep(image_id, list(result.annotations))
        return dict(sorted(found.items())), skipped

    def export(
        self, found: Mapping[int, AnnotatedImage], least: float, to: str, target: Path, progress: Progress
    ) -> tuple[str, ...]:
        """Under the ids that images and classes were imported with. Returns what the format had no room for."""
        from shapestudio.workflows.exporting import write_detections
        from shapestudio.workflows.inputs import searched_for

        images = (replace(one, annotations=above(one.annotations, least), finished=True) for one in found.values())
        data = replace(self.project.data_set(), images=tuple(images), skipped=(), notes=())
        return write_detections(searched_for(data, (one.label for one in self.models)), to, target, progress)

    @property
    def _is_kept(self) -> bool:
        return len(self.models) == 1 and self.settings == USUAL

    def _loaded(self) -> list["ClassModel"]:
        return [load(self.project, stored) for stored in self.models]

    def _keep(self, image_id: int, found: list[Annotation]) -> None:
        # Keeping them only saves time, so a project that cannot be written still shows its results.
        with suppress(SaveError):
            if self._is_kept and self.known(image_id) is None:
                self.project.models.keep_detections(self.models[0].id, image_id, found)


def above(found: Iterable[Annotation], least: float) -> tuple[Annotation, ...]:
    return tuple(one for one in found if (one.score or 0) >= least)
