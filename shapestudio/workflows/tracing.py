"""Giving outlines to the boxes of a project or an annotation file."""

from pathlib import Path
from typing import Any

from shapestudio.annotations import DataSet
from shapestudio.batch.tracing import Trace
from shapestudio.detection.model import ClassModel
from shapestudio.errors import InputError
from shapestudio.progress import Progress, silent
from shapestudio.settings import DetectSettings
from shapestudio.workflows.applying import Found, checked_output, run_task
from shapestudio.workflows.converting import read_data_set
from shapestudio.workflows.inputs import (
    AnyPath,
    boxed_classes,
    choose_class,
    optional_path,
)
from shapestudio.workflows.landmarks import in_terms_of
from shapestudio.workflows.model import Model, load
from shapestudio.workflows.outlining import tracer_for


def trace(
    model: Model | AnyPath | None = None,
    annotations: AnyPath | None = None,
    *,
    output: AnyPath | None = None,
    label: str | None = None,
    overwrite: bool = False,
    networks: str = "auto",
    images: AnyPath | None = None,
    edge_maps: str | None = None,
    workers: int = 0,
    scheduler: str | None = None,
    keep: bool = True,
    progress: Progress = silent,
    **settings: Any,
) -> Found:
    """The annotations, with an outline for each box that has none, or with `overwrite` for each. Clicks are obeyed.

    The model may be left out: `trace(annotations)`. The other options are those of `detect`.
    """
    if annotations is None and not isinstance(model, Model):
        model, annotations = None, model
    if annotations is None:
        raise TypeError("trace() needs annotations")
    if not (model is None or isinstance(model, Model)):
        model = load(model)
    target = checked_output(output, "coco", "trace", [source := Path(annotations)])
    data = read_data_set(source, images=optional_path(images), without=optional_path(output), progress=progress)
    if target:
        target.check_not_in(data)
    models = _by_label(model, data, label, annotations) if model else {}
    data, adapted = in_terms_of(data, models.items())
    models = dict(zip(models, adapted, strict=True))
    only = None if label is None else choose_class(data, label, annotations)
    if not model:
        boxed_classes(data, annotations)
    task = Trace(tracer_for(models, networks, DetectSettings(**settings)), only, overwrite)
    return run_task(
        task, data, "Tracing", target, "coco", keep, scheduler, workers, edge_maps=edge_maps, progress=progress
    )


def _by_label(model: Model, data: DataSet, label: str | None, source: object) -> dict[str, ClassModel]:
    """A model of one class also serves boxes of another name, if they are named or are the only ones."""
    if len(model.classes) == 1:
        own = model.label if model.label in data.classes else None
        return {choose_class(data, label or own, source): model.core}
    if label is not None:
        return {choose_class(data, label, source): model.only(label).core}
    boxed = boxed_classes(data, source)
    if not (shared := set(boxed).intersection(model.labels)):
        raise InputError(f"{source}: has no boxes of the model's classes; it has {', '.join(boxed)}")
    return {one.label: one for one in model.classes if one.label in shared}
