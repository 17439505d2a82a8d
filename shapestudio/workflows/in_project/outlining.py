"""Outlining a project's boxes."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from shapestudio.annotations import AnnotatedImage, Annotation
from shapestudio.errors import InputError
from shapestudio.progress import Progress, Step
from shapestudio.project import Mark, ObjectClass, Project, reshaping
from shapestudio.settings import DetectSettings
from shapestudio.workflows.in_project.models import learn_each, load

if TYPE_CHECKING:
    from shapestudio.detection.model import ClassModel
    from shapestudio.features.contours import Picture


def outline(project: Project, marks: Sequence[Mark], progress: Progress) -> tuple[dict[int, Annotation], list[str]]:
    """The outlines that are found, by object id, and a line for each class or image that had to be skipped."""
    from shapestudio.batch.images import run_batch
    from shapestudio.batch.tracing import Trace

    tasks, skipped, done = {}, [], itertools.count()
    for one in project.classes.all():
        if any(mark.class_id == one.id for mark in marks):
            try:
                tasks[one.name] = Trace({one.name: _outlining_model(project, one, progress)}, DetectSettings())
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


def _outlining_model(project: Project, of_class: ObjectClass, progress: Progress) -> "ClassModel":
    """The class's newest that has a shape. One is learned if there is none, or only an outdated automatic one."""
    for stored in project.models.all():
        if stored.class_id == of_class.id and (model := load(project, stored)).templates:
            if not (stored.automatic and project.is_stale(stored)):
                return model
            break
    ((_, outcome),) = learn_each(project, [of_class], progress, automatic=True)
    if isinstance(outcome, InputError):
        raise outcome
    return outcome.learned.model
