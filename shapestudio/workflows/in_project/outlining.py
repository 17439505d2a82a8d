"""Outlining a project's objects: many at once, or one after another under the user's hand."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from shapestudio.annotations import AnnotatedImage, Annotation
from shapestudio.errors import InputError
from shapestudio.geometry.boxes import Box
from shapestudio.progress import Progress, Step
from shapestudio.project import Mark, Project
from shapestudio.project.reshaping import Click, adopted, as_drawn, has_same_shape, hugging, hugs, outline, uncrossed
from shapestudio.workflows.in_project.images import OpenImage
from shapestudio.workflows.in_project.models import load
from shapestudio.workflows.networks import large_networks_present

if TYPE_CHECKING:
    from shapestudio.detection.model import ClassModel
    from shapestudio.features.contours import Picture
    from shapestudio.workflows.outlining import ObjectOutliner

_REMEMBERED_OBJECTS = 6
"""Each holds an encoded close-up of a few megabytes."""


def outline_marks(
    project: Project, marks: Sequence[Mark], progress: Progress
) -> tuple[dict[int, Annotation], list[str]]:
    """New outlines by object id, and a line for each image that had to be skipped."""
    from shapestudio.batch.images import run_batch
    from shapestudio.workflows.outlining import outline_annotations

    models = _shape_models(project, {mark.annotation.label for mark in marks})
    by_image: dict[int, list[Mark]] = defaultdict(list)
    for mark in marks:
        by_image[mark.image_id].append(mark)
    images = [
        replace(project.source(image_id), annotations=tuple(_bare(mark) for mark in own), source_id=image_id)
        for image_id, own in by_image.items()
    ]
    others: dict[object, list[Box]] = {
        key: _other_boxes(project, key, {mark.id for mark in own}) for key, own in by_image.items()
    }
    found: dict[int, Annotation] = {}
    skipped: list[str] = []

    def report(_: Step) -> None:
        progress(Step("Outlining", len(found), len(marks)))

    def task(image: AnnotatedImage, picture: "Picture") -> AnnotatedImage:
        outlined = outline_annotations(
            picture, image.annotations, models, _networks(), report, others=others[image.source_id]
        )
        return replace(image, annotations=outlined)

    for result, own in zip(run_batch(task, images), by_image.values(), strict=True):
        if isinstance(result, str):
            skipped.append(result)
        else:
            pairs = zip(own, result.annotations, strict=True)
            found |= {mark.id: _automatic(one, mark) for mark, one in pairs if outline(one)}
    return found, skipped


@dataclass(frozen=True, eq=False)
class _Prepared:
    outliner: "ObjectOutliner"
    states: list[Annotation]
    """What the object has been since it was analysed. Undo may bring any of these back."""


class ImageOutliner:
    """It remembers the last few objects' close-ups, so that a click on one is quick. For one thread at a time."""

    def __init__(self, project: Project, image_id: int) -> None:
        self._project, self._image = project, OpenImage(project, image_id)
        self._prepared: list[_Prepared] = []

    def is_ready_for(self, mark: Mark) -> bool:
        return self._known(mark) is not None

    def prepare(self, mark: Mark | None, progress: Progress) -> None:
        """For a click on this object, or with None for one that makes a new object."""
        if mark:
            self._ready_for(mark)
        else:
            from shapestudio.workflows.outlining import prepare_image

            prepare_image(self._image.analysed, _networks())

    def in_box(self, mark: Mark, progress: Progress) -> Annotation:
        """An outline in place of any that it has."""
        outliner = self._analyse(mark, _bare(mark))
        return self._remember(outliner, _automatic(outliner.outlined(), mark))

    def under_click(self, label: str, click: Click, progress: Progress) -> Annotation:
        from shapestudio.workflows.outlining import ObjectOutliner

        others, model = _other_boxes(self._project, self._image.id, ()), self._model(label)
        outliner = ObjectOutliner.at_click(self._image.analysed, click.x, click.y, label, others, model, _networks())
        found = outliner.outlined()
        if not found.polygons:
            raise InputError("No object was found there. Drag a box around it")
        return self._remember(outliner, hugging(adopted(found)))

    def after_click(self, mark: Mark, click: Click, progress: Progress) -> Annotation:
        """The outline is the user's own from now on. A box that hugged it goes on doing so."""
        prepared, before = self._ready_for(mark), mark.annotation
        found = uncrossed(
            prepared.outliner.outlined(np.vstack([*(() if before.clicks is None else before.clicks), click]))
        )
        prepared.states.append(as_drawn(hugging(found) if hugs(before) else found))
        return prepared.states[-1]

    def _known(self, mark: Mark) -> _Prepared | None:
        return next(
            (one for one in self._prepared if any(has_same_shape(mark.annotation, state) for state in one.states)), None
        )

    def _ready_for(self, mark: Mark) -> _Prepared:
        if known := self._known(mark):
            return known
        self._remember(self._analyse(mark, mark.annotation), mark.annotation)
        return self._prepared[0]

    def _analyse(self, mark: Mark, start: Annotation) -> "ObjectOutliner":
        from shapestudio.workflows.outlining import ObjectOutliner

        others = _other_boxes(self._project, mark.image_id, {mark.id})
        return ObjectOutliner(self._image.analysed, start, others, self._model(start.label), _networks())

    def _remember(self, outliner: "ObjectOutliner", state: Annotation) -> Annotation:
        self._prepared = [_Prepared(outliner, [state]), *self._prepared][:_REMEMBERED_OBJECTS]
        return state

    def _model(self, label: str) -> "ClassModel | None":
        return next(iter(_shape_models(self._project, {label})), None)


def _networks() -> str:
    """The best that are here, also for a class whose model was learned before they came."""
    return "large" if large_networks_present() else "auto"


def _bare(mark: Mark) -> Annotation:
    """Without its outline, and without the clicks that the user has since left outside its box."""
    one = mark.annotation
    clicks = None if one.clicks is None else one.clicks[one.box.contains(one.clicks)]
    return replace(one, polygons=(), strokes=(), clicks=clicks)


def _automatic(found: Annotation, mark: Mark) -> Annotation:
    """In the box as the user left it."""
    return replace(uncrossed(found), box=mark.annotation.box, details={**found.details, "automatic": True})


def _other_boxes(project: Project, image_id: int, but: Collection[int]) -> list[Box]:
    return [one.annotation.box for one in project.objects(image_id) if one.id not in but and not one.annotation.crowd]


def _shape_models(project: Project, labels: Collection[str]) -> list["ClassModel"]:
    """Of each class the newest that has a shape and can run here. A class can do without."""
    models: dict[str, ClassModel] = {}
    for stored in project.models.all():
        if stored.label in labels and stored.label not in models:
            with suppress(InputError):
                model = load(project, stored)
                model.networks.require()
                if model.templates:
                    models[stored.label] = model
    return list(models.values())
