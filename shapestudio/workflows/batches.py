"""Detecting and tracing over many images."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import Any

from shapestudio.annotations import AnnotatedImage, DataSet
from shapestudio.batch.images import Detect, Task, Trace, files_of, located, run_one
from shapestudio.batch.journal import open_journal
from shapestudio.batch.pools import Pool, Threads
from shapestudio.batch.resuming import record_batch
from shapestudio.errors import InputError
from shapestudio.io.files import relative_path
from shapestudio.io.formats import joined
from shapestudio.io.formats.exporting import SEARCHED
from shapestudio.io.formats.writing import stream_annotations
from shapestudio.io.images import PHOTOGRAPH_SUFFIXES, list_images
from shapestudio.io.stamps import Stamp
from shapestudio.progress import Progress, reported, silent
from shapestudio.project import PROJECT_SUFFIX, Project
from shapestudio.workflows.converting import read_data_set
from shapestudio.workflows.overwriting import Output


@dataclass(frozen=True, eq=False)
class Found(DataSet):
    """What a batch gave."""

    objects: int = 0
    """How many annotations the images have in all, also if those were only written and not kept."""
    resumed: int = 0
    """How many images an interrupted run had already done."""


def gather_images(
    inputs: Sequence[Path], *, images: Path | None = None, output: Output | None = None, progress: Progress = silent
) -> DataSet:
    """The images that are given as files, lie in folders, or are listed by projects and annotation files."""
    parts = []
    for path in inputs:
        parts.append(listed := _listed(path, images, output, progress))
        if not listed.images:
            raise InputError(listed.skipped[0] if listed.skipped else f"{path}: holds no images")
    data = joined(parts)
    if output:
        output.check_not_in(data)
    gathered: dict[tuple[Path, str], AnnotatedImage] = {}
    for image in data.images:
        gathered.setdefault((image.path.absolute(), str(image.source_id)), image)
    uses = Counter(image.name for image in gathered.values())
    named = (
        replace(image, name=relative_path(image.path)) if uses[image.name] > 1 and len(inputs) > 1 else image
        for image in gathered.values()
    )
    return replace(data, images=tuple(named))


def searched_for(data: DataSet, labels: Iterable[str]) -> DataSet:
    """Ready to hold detections of these classes. The input's other classes stay, so that their ids and numbers do."""
    sought = list(dict.fromkeys(labels))
    declared = {one.name for one in data.categories}
    classes = dict.fromkeys([*(name for name in data.classes if name in declared), *sought])
    return replace(data, classes=tuple(classes), extra={**data.extra, SEARCHED: sought})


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
    return _found(data, done, failed, objects=sum(len(one.annotations) for one in done))


def apply_and_write(
    task: Detect | Trace,
    data: DataSet,
    stage: str,
    output: Path,
    *,
    keep: bool,
    to: str = "coco",
    stamp: Stamp | None = None,
    edge_maps: str | None = None,
    pool: Pool = Threads(),
    progress: Progress = silent,
) -> Found:
    """Into a COCO file, going on where an interrupted run stopped. Only with `keep` are annotations returned."""
    with open_journal(output) as journal:
        batch = record_batch(task, data.images, journal, stage, edge_maps=edge_maps, pool=pool, progress=progress)
        _require_any(batch.places, batch.failed)
        notes = stream_annotations(data, batch.results, to, output, stamp=stamp, drafts=journal.folder)
        done, objects = [], 0
        for image in batch.results():
            objects += len(image.annotations)
            done.append(image if keep else replace(image, annotations=()))
    return _found(replace(data, notes=data.notes + notes), done, batch.failed, objects=objects, resumed=batch.resumed)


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


def _found(data: DataSet, done: Sequence[AnnotatedImage], failed: Sequence[str], **counts: int) -> Found:
    given: dict[str, Any] = {one.name: getattr(data, one.name) for one in fields(DataSet)}
    given |= {"images": tuple(done), "skipped": (*data.skipped, *failed), **counts}
    return Found(**given)


def _require_any(done: Sequence[object], failed: Sequence[str]) -> None:
    if failed and not done:
        raise InputError(failed[0])


def _listed(path: Path, images: Path | None, output: Output | None, progress: Progress) -> DataSet:
    if path.is_dir():
        skipped: list[str] = []
        own = output and output.path.resolve()
        files = (
            one for one in list_images(path, skipped) if not (own and one.name == own.name and one.resolve() == own)
        )
        return DataSet(
            tuple(AnnotatedImage(one, one.relative_to(path).as_posix()) for one in files), (), tuple(skipped)
        )
    if path.suffix.lower() in PHOTOGRAPH_SUFFIXES:
        return DataSet((AnnotatedImage(path, path.name),), ())
    if path.suffix == PROJECT_SUFFIX:
        # Its untouched images are the very ones that a user wants searched.
        with Project(path) as project:
            every = tuple(project.source(entry.id) for entry in project.images())
            return replace(project.data_set(), images=every, skipped=(), notes=())
    # What the file says of its objects does not matter here.
    return replace(read_data_set(path, images=images, progress=progress), notes=())
