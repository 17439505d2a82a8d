"""Applying a task to many images, with the results in memory or in a file."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import Any

from shapestudio.annotations import AnnotatedImage, DataSet
from shapestudio.batch.images import Detect, Task, files_of, located, run_one
from shapestudio.batch.journal import open_journal
from shapestudio.batch.pools import Pool, Threads, open_pool
from shapestudio.batch.resuming import record_batch
from shapestudio.batch.tracing import Trace
from shapestudio.errors import InputError
from shapestudio.io.formats.writing import STREAMED_FORMATS, choose_format, stream_annotations
from shapestudio.io.stamps import Stamp
from shapestudio.progress import Progress, reported, silent
from shapestudio.workflows.inputs import AnyPath
from shapestudio.workflows.overwriting import Output


@dataclass(frozen=True, eq=False)
class Found(DataSet):
    """What a batch gave."""

    objects: int = 0
    """How many annotations the images have in all, also if those were only written and not kept."""
    resumed: int = 0
    """How many images an interrupted run had already done."""


def checked_output(output: AnyPath | None, to: str, command: str, inputs: Sequence[Path]) -> Output | None:
    if output is None:
        return None
    target = Output(Path(output), command, inputs)
    target.check()
    choose_format(to, target.path, STREAMED_FORMATS)
    return target


def run_task(
    task: Detect | Trace,
    data: DataSet,
    stage: str,
    target: Output | None,
    to: str,
    keep: bool,
    scheduler: str | None,
    workers: int,
    **options: Any,
) -> Found:
    """On threads or a cluster, and into a file if there is a target."""
    with open_pool(scheduler, workers) as pool:
        if target is None:
            return apply_to_images(task, data, stage, pool=pool, **options)
        stamp = target.stamp(target.inputs[0] if isinstance(task, Trace) else None)
        return apply_and_write(task, data, stage, target.path, keep=keep, to=to, stamp=stamp, pool=pool, **options)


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


def _found(data: DataSet, done: Sequence[AnnotatedImage], failed: Sequence[str], **counts: int) -> Found:
    given: dict[str, Any] = {one.name: getattr(data, one.name) for one in fields(DataSet)}
    given |= {"images": tuple(done), "skipped": (*data.skipped, *failed), **counts}
    return Found(**given)


def _require_any(done: Sequence[object], failed: Sequence[str]) -> None:
    if failed and not done:
        raise InputError(failed[0])
