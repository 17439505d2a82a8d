"""The calls into the core that jobs make.

The core compiles on first use and is slow to import, so it is imported here, inside the functions, on a job's thread.
"""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from shapestudio.annotations import AnnotatedImage, Annotation
from shapestudio.errors import InputError
from shapestudio.io.images import read_image
from shapestudio.progress import Progress, Step
from shapestudio.project import Mark, ObjectClass, Project, StoredModel, reshaping
from shapestudio.settings import DetectSettings, LearnSettings

if TYPE_CHECKING:
    from shapestudio.detection.model import ClassModel
    from shapestudio.detection.shape.hough import Parts
    from shapestudio.features.contours import Contours, Picture
    from shapestudio.workflows.learning import Learned


def learn(
    project: Project,
    learned_class: ObjectClass,
    progress: Progress,
    *,
    settings: LearnSettings = LearnSettings(),
    automatic: bool = False,
) -> tuple[StoredModel, "Learned"]:
    """Learn from the class's boxes, and keep the model in the project."""
    from shapestudio.io.model_file import model_to_bytes
    from shapestudio.workflows.learning import learn_class

    digest = project.training_digest(learned_class.id)
    images = project.data_set(for_learning=True).images
    learned = learn_class(images, learned_class.name, settings=settings, progress=progress)
    data = model_to_bytes(learned.model)
    progress(Step("Saving", 0, 1))
    return project.models.add(learned_class.id, data, learned_from=digest, automatic=automatic), learned


def replay(project: Project, stored: StoredModel, progress: Progress) -> tuple["Learned", bool]:
    """Learn again as this model was learned, keep nothing, and say whether the same model came out."""
    from shapestudio.io.model_file import model_to_bytes
    from shapestudio.workflows.learning import learn_class

    model, images = load(project, stored), project.data_set(for_learning=True).images
    learned = learn_class(images, stored.label, settings=model.origin.settings or LearnSettings(), progress=progress)
    return learned, model_to_bytes(learned.model) == model_to_bytes(model)


def load(project: Project, stored: StoredModel) -> "ClassModel":
    """Under the name that its class has now."""
    return _parsed(project.models.data(stored.id), stored.label)


def import_model(project: Project, path: Path) -> StoredModel:
    """Its class is made if the project has none of that name."""
    from shapestudio.io.model_file import load_model, model_to_bytes

    model = load_model(path)
    return project.models.add(model.label, model_to_bytes(model), name=path.stem)


def check_target(project: Project, target: Path) -> None:
    from shapestudio.workflows.exporting import check_not_an_image_of

    check_not_an_image_of(project, target)


def export_model(project: Project, stored: StoredModel, to: str, target: Path) -> None:
    from shapestudio.workflows.exporting import write_model

    write_model(load(project, stored), to, target)


def detect(
    project: Project, stored: StoredModel, image_id: int, settings: DetectSettings, progress: Progress
) -> list[Annotation]:
    found = load(project, stored).detect(read_image(project.source(image_id)), settings=settings, progress=progress)
    return [detection.annotation(stored.label) for detection in found]


def outline(project: Project, marks: Sequence[Mark], progress: Progress) -> tuple[dict[int, Annotation], list[str]]:
    """The outlines that are found, by object id, and a line for each class or image that had to be skipped."""
    from shapestudio.batch.images import Trace, run_batch

    tasks, skipped, done = {}, [], itertools.count()
    for one in project.classes.all():
        if any(mark.class_id == one.id for mark in marks):
            try:
                tasks[one.name] = Trace(_outlining_model(project, one, progress), one.name, DetectSettings())
            except InputError as error:
                skipped.append(str(error))
    by_image: dict[int, list[Mark]] = {}
    for mark in marks:
        if mark.annotation.label in tasks:
            by_image.setdefault(mark.image_id, []).append(mark)

    def trace(image: AnnotatedImage, picture: "Picture") -> AnnotatedImage:
        """Box by box, so that a crowded image can be cancelled too."""
        traced: list[Annotation] = []
        for one in image.annotations:
            progress(Step("Outlining", next(done), len(marks)))
            traced += tasks[one.label](replace(image, annotations=(one,)), picture).annotations
        return replace(image, annotations=tuple(traced))

    images = [
        replace(
            project.source(image_id),
            annotations=tuple(replace(mark.annotation, polygons=(), strokes=()) for mark in own),
        )
        for image_id, own in by_image.items()
    ]
    found: dict[int, Annotation] = {}
    for result, own in zip(run_batch(trace, images), by_image.values(), strict=True):
        if isinstance(result, str):
            skipped.append(result)
        else:
            found |= {mark.id: one for mark, one in zip(own, result.annotations, strict=True) if reshaping.outline(one)}
    return found, skipped


def part_segments(parts: "Parts") -> np.ndarray:
    """(n, 2, 2, 2): the end points of each part's two segments, where they lie in the model."""
    from shapestudio.features.kas import descriptor_segments

    return descriptor_segments(parts.descriptors) * parts.scales[:, None, None, None] + parts.locations[:, None, None]


def contours(project: Project, image_id: int) -> "Contours":
    from shapestudio.features.contours import find_contours

    return find_contours(read_image(project.source(image_id)))


def _outlining_model(project: Project, of_class: ObjectClass, progress: Progress) -> "ClassModel":
    """The class's newest that has a shape. One is learned if there is none, or only an outdated automatic one."""
    for stored in project.models.all():
        if stored.class_id == of_class.id and (model := load(project, stored)).templates:
            if not (stored.automatic and project.is_stale(stored)):
                return model
            break
    return learn(project, of_class, progress, automatic=True)[1].model


@lru_cache(maxsize=8)
def _parsed(data: bytes, label: str) -> "ClassModel":
    from shapestudio.io.model_file import model_from_bytes

    return replace(model_from_bytes(data), label=label)
