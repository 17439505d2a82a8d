"""Measuring a project's boxes, proposals or detections."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from shapestudio.annotations import DataSet
from shapestudio.measuring.measurements import Measurements, measure_data
from shapestudio.measuring.request import BOXES, DETECTIONS, PROPOSALS, Request
from shapestudio.progress import Progress, silent
from shapestudio.project import Mark, Project, StoredModel, specimens
from shapestudio.project.categories import CATEGORIES, categories_of
from shapestudio.workflows.in_project.detecting import USUAL, Detector


@dataclass(frozen=True, eq=False)
class Measured:
    """With the way from each row back to the project."""

    table: Measurements
    image_ids: tuple[int, ...]
    """Of the table's images, rising."""
    marks: tuple[Mark, ...]
    """One for each row."""
    by_image: Mapping[int, Sequence[Mark]]

    @property
    def has_bare_boxes(self) -> bool:
        marks = (self.marks[row] for row in np.flatnonzero(np.isnan(self.table.forms.sizes.area)))
        return any(not (one.proposed or one.annotation.has_outline) for one in marks)

    def awaits_landmarks(self, label: str) -> bool:
        """Whether some boxes of the class have landmarks, and others none."""
        if (own := self.table.forms.landmarks.get(label)) is None:
            return False
        has_none = np.isnan(own.points).all(axis=(1, 2))
        return not has_none.all() and any(not self.marks[row].proposed for row in own.rows[has_none])

    def rows_on(self, image_id: int) -> range:
        place = bisect_left(self.image_ids, image_id)
        return self.table.rows_on(place) if self.image_ids[place : place + 1] == (image_id,) else range(0)


def measure_project(
    project: Project,
    request: Request,
    models: Sequence[StoredModel] = (),
    *,
    earlier: Measured | None = None,
    progress: Progress = silent,
) -> Measured:
    """`models` are those whose detections are wanted. With `earlier`, the objects are known not to have changed."""
    images, skipped = specimens.pictures(project, progress)
    labels = {one.id: one.name for one in project.classes.all() if request.label in (None, one.name)}
    earlier = earlier if earlier and earlier.image_ids == tuple(images) else None
    by_image = earlier.by_image if earlier else _marks(project, request, labels, models, progress)
    filled = (
        replace(
            image,
            annotations=tuple(one.annotation for one in by_image.get(key, ())),
            finished=key in by_image if request.objects == DETECTIONS else image.finished,
        )
        for key, image in images.items()
    )
    categories = categories_of(project.store.rows(CATEGORIES))
    data = DataSet(tuple(filled), tuple(labels.values()), skipped, categories=categories)
    table = measure_data(data, request, forms=earlier.table.forms if earlier else None, progress=progress)
    if request.objects == DETECTIONS and by_image and (waiting := len(images.keys() - by_image.keys())):
        table = replace(table, notes=(f"Not searched yet: {waiting:,} of {len(images):,} images.", *table.notes))
    marks = (one for key in images for one in by_image.get(key, ()) if not one.annotation.crowd)
    return Measured(table, tuple(images), tuple(marks), by_image)


def search_everywhere(project: Project, models: Sequence[StoredModel], progress: Progress) -> list[str]:
    """Each model searches alone, so that the project keeps what it finds. Returns a line for each unreadable image."""
    skipped = (line for one in models for line in Detector(project, (one,), USUAL).everywhere(progress)[1])
    return list(dict.fromkeys(skipped))


def _marks(
    project: Project, request: Request, labels: Mapping[int, str], models: Sequence[StoredModel], progress: Progress
) -> dict[int, list[Mark]]:
    if request.objects == BOXES:
        return specimens.boxes(project, labels, progress)
    if request.objects == PROPOSALS:
        marks, found = specimens.boxes(project, labels, progress), specimens.proposals(project, labels, progress)
    else:
        marks, found = {}, specimens.detections(project, [one for one in models if one.class_id in labels], progress)
    for key, own in found.items():
        marks[key] = [*marks.get(key, ()), *(one for one in own if (one.annotation.score or 0) >= request.min_score)]
    return marks
