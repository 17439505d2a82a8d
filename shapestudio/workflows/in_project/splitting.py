"""Exporting a project with a split, which the project then remembers."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from shapestudio.annotations import SPLITS, DataSet
from shapestudio.errors import InputError
from shapestudio.evaluation.reports import Table
from shapestudio.io.formats.splits import part_of
from shapestudio.io.formats.splitting import Split, dealt, kept_parts
from shapestudio.progress import Progress
from shapestudio.project import Project, SaveError
from shapestudio.project.parts import keep_parts
from shapestudio.reviewing.counts import count_objects
from shapestudio.workflows.converting import write_data_set


class Preview(NamedTuple):
    counts: Table
    images: dict[str, int]
    """By part."""
    staying: int
    """Images that are in a part already."""
    lacking: list[str]
    """The classes that have objects, but not in every part."""


def preview(data: DataSet, split: Split) -> Preview:
    images = [image for image in data.images if image.finished or image.annotations]
    parts = list(map(part_of, dealt(images, split)))
    counts, sizes = count_objects(images, data.classes, parts).classes, Counter(parts)
    lacking = [str(row[0]) for row in counts.rows[:-1] if row[1] and not all(row[-len(sizes) :])]
    return Preview(
        counts,
        {part: sizes[part] for part in SPLITS if sizes[part]},
        sum(map(bool, kept_parts(images, split))),
        lacking,
    )


def export(project: Project, to: str, target: Path, split: Split | None, progress: Progress) -> DataSet:
    """Returns what was written."""
    data = project.data_set()
    if not any(image.finished or image.annotations for image in data.images):
        nothing = "There is nothing to export yet: no image has a box or is marked finished."
        raise InputError(data.skipped[0] if data.skipped else nothing)
    written = write_data_set(data, to, target, split=split, progress=progress)
    try:
        if split and not split.sets_none_apart:
            keep_parts(project, written.images)
    except SaveError as error:
        return replace(written, notes=(*written.notes, f"{error}, so the project will not remember this split"))
    return written
