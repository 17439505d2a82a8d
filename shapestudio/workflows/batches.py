"""Detecting and tracing over many images."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from shapestudio.annotations import AnnotatedImage, DataSet
from shapestudio.batch.images import Detect, Task, Trace, files_of, located, run_one
from shapestudio.batch.journal import open_journal
from shapestudio.batch.pools import Pool, Threads
from shapestudio.batch.resuming import record_batch
from shapestudio.errors import InputError
from shapestudio.io.atomic import check_not_a_folder
from shapestudio.io.formats.writing import choose_format, stream_coco
from shapestudio.io.images import IMAGE_SUFFIXES, list_images
from shapestudio.progress import Progress, reported, silent
from shapestudio.project import PROJECT_SUFFIX, Project
from shapestudio.workflows.converting import read_data_set


@dataclass(frozen=True, eq=False)
class Found(DataSet):
    """What a batch gave."""

    objects: int = 0
    """How many annotations the images have in all, also if those were only written and not kept."""
    resumed: int = 0
    """How many images an interrupted run had already done."""


def gather_images(inputs: Sequence[Path], *, images: Path | None = None, progress: Progress = silent) -> DataSet:
    """The images that are given as files, lie in folders, or are listed by projects and annotation files."""
    gathered: dict[tuple[Path, str], AnnotatedImage] = {}
    skipped: list[str] = []
    for path in inputs:
        listed = _listed(path, images, progress)
        if not listed.images:
            raise InputError(listed.skipped[0] if listed.skipped else f"{path}: holds no images")
        skipped += listed.skipped
        for image in listed.images:
            gathered.setdefault((image.path.absolute(), str(image.source_id)), image)
    uses = Counter(image.name for image in gathered.values())
    named = (
        replace(image, name=Path(os.path.relpath(image.path)).as_posix())
        if uses[image.name] > 1 and len(inputs) > 1
        else image
        for image in gathered.values()
    )
    return DataSet(tuple(named), (), tuple(skipped))


def apply_to_images(
    task: Task,
    data: DataSet,
    stage: str,
    *,
    edge_maps: str | None = None,
    pool: Pool = Threads(),
    progress: Progress = silent,
) -> Found:
    """With all results in memory."""
    sent = (located(image, pool) for image in data.images)
    done, failed = [], []
    results = pool.map(
        partial(run_one, task, edge_maps),
        sent,
        partial(files_of, edge_maps=edge_maps),
        lambda image, cause: f"{image.path}: {cause}",
    )
    with closing(results):
        for image, result in zip(data.images, reported(results, stage, len(data.images), progress), strict=True):
            if isinstance(result, str):
                failed.append(result)
            else:
                done.append(replace(result, path=image.path))
    _require_any(done, failed)
    return Found(tuple(done), data.classes, (*data.skipped, *failed), sum(len(one.annotations) for one in done))


def apply_and_write(
    task: Detect | Trace,
    data: DataSet,
    stage: str,
    output: Path,
    *,
    keep: bool,
    edge_maps: str | None = None,
    pool: Pool = Threads(),
    progress: Progress = silent,
) -> Found:
    """Into a COCO file, going on where an interrupted run stopped. Only with `keep` are annotations returned."""
    choose_format("coco", output)
    with open_journal(output) as journal:
        batch = record_batch(task, data.images, journal, stage, edge_maps=edge_maps, pool=pool, progress=progress)
        _require_any(batch.places, batch.failed)
        stream_coco(batch.results, data.classes, output, drafts=journal.folder)
        done, objects = [], 0
        for image in batch.results():
            objects += len(image.annotations)
            done.append(image if keep else replace(image, annotations=()))
    return Found(tuple(done), data.classes, data.skipped + batch.failed, objects, batch.resumed)


def choose_class(data: DataSet, label: str | None, source: object) -> str:
    """The class that the user means. It may go unnamed if only one has boxes."""
    boxed = sorted({one.label for image in data.images for one in image.annotations})
    if not boxed:
        raise InputError(
            f"{source}: holds no boxes" + (f" that can be used ({data.skipped[0]})" if data.skipped else "")
        )
    if label is None and len(boxed) > 1:
        raise InputError(f"{source}: holds several classes; name one of {', '.join(boxed)}")
    if label is not None and label not in boxed:
        raise InputError(f"{source}: has no boxes of the class {label!r}; it has {', '.join(boxed)}")
    return label or boxed[0]


def check_output(output: Path, inputs: Sequence[Path]) -> None:
    """Refuse, before any work is done, what would fail or destroy an input afterwards."""
    check_not_a_folder(output)
    if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise InputError(f"{output}: is also an input, and would be overwritten; choose another name")


def _require_any(done: Sequence[object], failed: Sequence[str]) -> None:
    if failed and not done:
        raise InputError(failed[0])


def _listed(path: Path, images: Path | None, progress: Progress) -> DataSet:
    if path.is_dir():
        return DataSet(tuple(AnnotatedImage(one, one.relative_to(path).as_posix()) for one in list_images(path)), ())
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return DataSet((AnnotatedImage(path, path.name),), ())
    if path.suffix == PROJECT_SUFFIX:
        # Its untouched images are the very ones that a user wants searched.
        with Project(path) as project:
            return DataSet(tuple(project.source(entry.id) for entry in project.images()), ())
    return read_data_set(path, images=images, progress=progress)
