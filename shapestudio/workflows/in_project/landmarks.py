"""Proposing the landmarks of a project's objects."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from shapestudio.annotations import AnnotatedImage, Annotation
from shapestudio.errors import InputError
from shapestudio.io.images import read_image
from shapestudio.landmarks.marking import is_open
from shapestudio.progress import Progress, Step
from shapestudio.project import Mark, ObjectClass, Project, specimens
from shapestudio.project.landmarks import names_of
from shapestudio.workflows.in_project.models import load

if TYPE_CHECKING:
    from shapestudio.features.contours import Picture
    from shapestudio.landmarks.mean_shape import MeanShape
    from shapestudio.landmarks.model import LandmarkModel


class MeanPicture(NamedTuple):
    shape: "MeanShape"
    rgb: np.ndarray
    typical: Mark
    """The object whose photograph it shows."""
    averaged: int


class Taught(NamedTuple):
    model: "LandmarkModel | None"
    notes: Sequence[str] = ()


def learn(project: Project, of_class: ObjectClass, progress: Progress) -> Taught:
    """From the placed landmarks. Without any, those of the class's newest model that has some."""
    from shapestudio.workflows.landmarks import learn_class_landmarks

    learned, notes = learn_class_landmarks(project.data_set(for_learning=True), of_class.name, progress=progress)
    if learned:
        return Taught(learned.only(names_of(project, of_class.id)), notes)
    for stored in project.models.all():
        if stored.class_id == of_class.id and not stored.automatic:
            with suppress(InputError):
                if (model := load(project, stored)).landmarks:
                    model.networks.require()
                    return Taught(model.landmarks)
    return Taught(None)


def objects_of(project: Project, of_class: ObjectClass, progress: Progress) -> list[Mark]:
    by_image = specimens.boxes(project, {of_class.id: of_class.name}, progress)
    return [mark for own in by_image.values() for mark in own if not mark.annotation.crowd]


def propose(
    project: Project, model: "LandmarkModel", marks: Sequence[Mark], progress: Progress
) -> tuple[dict[int, Annotation], list[str]]:
    """By id, the objects that have open landmarks with their proposals; and a line for each image that was skipped."""
    from shapestudio.batch.images import run_batch

    wanting = [mark for mark in marks if is_open(mark.annotation, len(model.names)).any()]
    by_image: dict[int, list[Mark]] = defaultdict(list)
    for mark in wanting:
        by_image[mark.image_id].append(mark)
    images = [
        replace(project.source(image_id), annotations=tuple(mark.annotation for mark in own))
        for image_id, own in by_image.items()
    ]
    found: dict[int, Annotation] = {}
    skipped: list[str] = []

    def task(image: AnnotatedImage, picture: "Picture") -> AnnotatedImage:
        proposed = []
        for one in image.annotations:
            progress(Step("Placing landmarks", len(found), len(wanting)))
            proposed.append(model.propose(picture.rgb, one))
        return replace(image, annotations=tuple(proposed))

    for result, own in zip(run_batch(task, images), by_image.values(), strict=True):
        if isinstance(result, str):
            skipped.append(result)
        else:
            found |= {mark.id: one for mark, one in zip(own, result.annotations, strict=True)}
    return found, skipped


def mean_picture(project: Project, of_class: ObjectClass, progress: Progress) -> MeanPicture:
    """On an object that has no placed landmarks yet, so that none is replaced."""
    from shapestudio.landmarks.mean_shape import mean_shape
    from shapestudio.landmarks.outline_points import MOST_AVERAGED

    outlined = [mark for mark in objects_of(project, of_class, progress) if mark.annotation.has_outline]
    marks = outlined[:: len(outlined) // MOST_AVERAGED + 1]
    shapes = [mark.annotation for mark in marks]
    now = {one.id: one for image_id in {mark.image_id for mark in marks} for one in project.objects(image_id)}
    is_free = [(one := now.get(mark.id)) and not (one.hidden or one.locked or one.left_out) for mark in marks]
    is_new = [one.placed_keypoints is None and not one.is_ignored for one in shapes]
    if (shape := mean_shape(shapes, np.array(is_free, bool) & np.array(is_new, bool))) is None:
        lacking = "outlined object whose landmarks are still to be placed" if marks else "outlines. Find some first"
        raise InputError(f"“{of_class.name}” has no {lacking}")
    typical = marks[shape.typical]
    return MeanPicture(shape, shape.picture(read_image(project.source(typical.image_id))), typical, len(marks))
