"""The objects of a project that are measured, and what the user says of them for that."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from shapestudio.annotations import AnnotatedImage
from shapestudio.measuring.dimensions import DIMENSIONS, Dimension, dimensions_of
from shapestudio.progress import Progress, reported, silent
from shapestudio.project.attributes import with_value
from shapestudio.project.categories import CATEGORIES, categories_of, revise_categories
from shapestudio.project.project import Project
from shapestudio.project.protection import unprotected
from shapestudio.project.records import Mark, StoredModel, annotation_of, object_columns

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")
_AT_ONCE = 500
"""Rows. While they are read, the window cannot read."""


class Pictures(NamedTuple):
    images: dict[int, AnnotatedImage]
    """By id, with their scales but without annotations."""
    skipped: tuple[str, ...]
    """A line for each whose file has changed since it was marked."""


def pictures(project: Project, progress: Progress = silent) -> Pictures:
    photographs, scale = project.photographs.in_use(progress=progress), project.scales.of_project()
    images, skipped = {}, []
    for row in project.store.rows("SELECT * FROM images ORDER BY id"):
        if (photograph := photographs.get(row["id"])) and photograph.has_changed:
            skipped.append(f"{photograph.path}: {photograph.difference}; check its boxes in the window")
        else:
            image = project.annotated(row, [], scale)
            images[row["id"]] = replace(image, size=photograph.size) if photograph else image
    return Pictures(images, tuple(skipped))


def boxes(project: Project, labels: Mapping[int, str], progress: Progress = silent) -> dict[int, list[Mark]]:
    """By image id, those of the classes with these ids and names."""
    found = defaultdict(list)
    ids = [
        key
        for key, class_id in project.store.rows("SELECT id, class_id FROM objects ORDER BY id")
        if class_id in labels
    ]
    for start in reported(starts := range(0, len(ids), _AT_ONCE), "Reading objects", len(starts), progress):
        among = ", ".join(map(str, ids[start : start + _AT_ONCE]))
        for row in project.store.rows(f"SELECT * FROM objects WHERE id IN ({among}) ORDER BY id"):
            if label := labels.get(row["class_id"]):
                guards = {name: bool(row[name]) for name in ("hidden", "locked")}
                found[row["image_id"]].append(
                    Mark(row["id"], row["image_id"], row["class_id"], annotation_of(row, label), **guards)
                )
    return found


def proposals(project: Project, class_ids: Collection[int], progress: Progress = silent) -> dict[int, list[Mark]]:
    """By image id, those that await a verdict."""
    rows = project.store.rows("SELECT DISTINCT image_id FROM proposals")
    return {
        image_id: [one for one in project.proposals.open_on(image_id) if one.class_id in class_ids]
        for (image_id,) in reported(rows, "Reading proposals", len(rows), progress)
    }


def detections(project: Project, models: Sequence[StoredModel], progress: Progress = silent) -> dict[int, list[Mark]]:
    """For each image that all these models have searched. A detection has no id of its own, so its mark's is 0."""
    rows, found = project.store.rows("SELECT DISTINCT image_id FROM runs") if models else [], {}
    for (image_id,) in reported(rows, "Reading detections", len(rows), progress):
        kept = [project.models.detections(model, image_id) for model in models]
        if None not in kept:
            pairs = zip(models, kept, strict=True)
            found[image_id] = [
                Mark(0, image_id, model.class_id, one, True) for model, own in pairs for one in own or ()
            ]
    return found


def dimensions(project: Project, class_id: int) -> list[Dimension]:
    rows = [row for row in project.store.rows(CATEGORIES) if row["class_id"] == class_id]
    return next(filter(None, (dimensions_of(one.extra) for one in categories_of(rows))), [])


def set_dimensions(project: Project, class_id: int, kept: Iterable[Dimension], title: str) -> None:
    """Of two with one name, the later stays."""
    fields = {DIMENSIONS: {one.name: list(one.landmarks) for one in kept}}
    with project.store.edit(title) as edit:
        revise_categories(edit, class_id, lambda known: replace(known, extra={**known.extra, **fields}))


def set_attribute(project: Project, object_ids: Iterable[int], name: str, text: str) -> None:
    """Text that is written as a number is, such as 3.5 but not 007, becomes one. Without text, they lose it."""
    value = json.loads(text) if _NUMBER.fullmatch(text) else text or None
    with project.store.edit("Set attribute") as edit:
        for object_id in unprotected(edit, object_ids):
            for row in edit.rows("SELECT * FROM objects WHERE id = ?", object_id):
                edit.update("objects", object_id, **object_columns(with_value(annotation_of(row, ""), name, value)))
