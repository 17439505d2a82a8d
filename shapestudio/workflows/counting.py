"""Counting the objects of each class and in each image."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from shapestudio.annotations import AnnotatedImage
from shapestudio.evaluation.reports import Table
from shapestudio.io.formats.splits import is_split, part_of
from shapestudio.progress import Progress, silent
from shapestudio.reviewing.counts import Counts, count_objects
from shapestudio.workflows.converting import read_data_set
from shapestudio.workflows.inputs import AnyPath, optional_path
from shapestudio.workflows.table_files import table_output, write_tables


@dataclass(frozen=True)
class Count:
    classes: Table
    images: Table
    skipped: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def count(
    annotations: AnyPath, *, output: AnyPath | None = None, images: AnyPath | None = None, progress: Progress = silent
) -> Count:
    """The objects of each class and in each image. A CSV file gets the table of images, other files both."""
    target = table_output(output, "count", annotations)
    data = read_data_set(Path(annotations), images=optional_path(images), keep_missing=True, progress=progress)
    counts = counts_of(data.images, data.classes)
    if target:
        target.check_not_in(data)
        write_tables([counts.images, counts.classes], target.path)
    return Count(*counts, data.skipped, data.notes)


def counts_of(images: Sequence[AnnotatedImage], classes: Sequence[str]) -> Counts:
    return count_objects(images, classes, list(map(part_of, images)) if is_split(images) else ())
