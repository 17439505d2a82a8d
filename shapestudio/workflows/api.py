"""The API's `learn`, `sketch` and `detect`. It mirrors the commands, whose options are its keyword arguments."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from shapestudio.batch.images import Detect
from shapestudio.errors import InputError
from shapestudio.progress import Progress, silent
from shapestudio.settings import DetectSettings, LearnSettings
from shapestudio.workflows.applying import Found, checked_output, run_task
from shapestudio.workflows.converting import read_data_set
from shapestudio.workflows.inputs import (
    AnyPath,
    as_paths,
    boxed_classes,
    choose_class,
    gather_images,
    optional_path,
    searched_for,
)
from shapestudio.workflows.landmarks import in_terms_of, with_landmarks
from shapestudio.workflows.model import Model, ready


def learn(
    annotations: AnyPath,
    *,
    label: str | None = None,
    images: AnyPath | None = None,
    edge_maps: str | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Model:
    """Learn every class, or the one named, from the boxes in a project or an annotation file.

    With the default method the classes learn from each other. A class that cannot be learned is named in `skipped`, as
    long as another can. Odd boxes, and images on which most objects have no box, are named in `notes`.
    """
    from shapestudio.workflows.learning import learn_classes

    chosen = LearnSettings(**settings)
    data = read_data_set(Path(annotations), purpose="learning", images=optional_path(images), progress=progress)
    labels = boxed_classes(data, annotations) if label is None else [choose_class(data, label, annotations)]
    usable = {one.label for image in data.images for one in image.annotations if not one.is_ignored}
    if not usable.intersection(labels):
        raise InputError(f"{annotations}: has only crowds and difficult objects of {', '.join(map(repr, labels))}")
    notes = [
        f"{one!r} has only crowds and difficult objects, and is not learned." for one in labels if one not in usable
    ]
    labels = [one for one in labels if one in usable]
    classes, skipped, errors = [], list(data.skipped), []
    for name, outcome in learn_classes(
        data.images, labels, settings=chosen, edge_maps=edge_maps, watched=False, progress=progress
    ):
        if isinstance(outcome, InputError):
            errors.append(outcome)
            skipped.append(f"the class {name!r}: {outcome}")
        else:
            try:
                model, slips = with_landmarks(outcome.model, data, progress)
            except InputError as error:
                model, slips = outcome.model, []
                skipped.append(f"the landmarks of {name!r}: {error}")
            classes.append(model)
            notes += slips
            skipped += outcome.skipped
            notes += outcome.notes
    if not classes:
        raise errors[0]
    return Model(*classes, skipped=list(dict.fromkeys(skipped)), notes=[*data.notes, *dict.fromkeys(notes)])


def sketch(
    drawing: AnyPath | Sequence[np.ndarray],
    *,
    label: str | None = None,
    rigid: bool = False,
    tolerance: str | float | None = None,
    scale: str | None = None,
    unit: str | None = None,
    mirror: bool = False,
    layers: Sequence[str] = (),
    box: Sequence[float] | None = None,
    example: int | None = None,
    images: AnyPath | None = None,
) -> Model:
    """A model from a drawing's file, or from strokes (n, 2). The class is named after the file unless given.

    The options after `rigid` are for a rigid part, which may also be taken from a photograph with a `box` (left, top,
    right, bottom), or from an `example` in an annotation file.
    """
    from shapestudio.io.drawings import Drawing, read_drawing
    from shapestudio.workflows.rigid_parts import PartOptions, part_from_drawing, part_from_file
    from shapestudio.workflows.sketching import sketch_model

    path = Path(drawing) if isinstance(drawing, str | PathLike) else None
    strokes = [] if isinstance(drawing, str | PathLike) else list(drawing)
    options = PartOptions("" if tolerance is None else str(tolerance), scale or "", unit or "", mirror)
    source: dict[str, Any] = {"layers": [layers] if isinstance(layers, str) else list(layers), "box": box}
    source |= {"example": example, "images": optional_path(images)}
    if rigid and path:
        model, notes = part_from_file(path, label, options, **source)
        return Model(model, notes=notes)
    if rigid:
        return Model(part_from_drawing(Drawing(strokes), label or "part", "The drawing", options))
    if options != PartOptions() or layers or any(one is not None for one in (box, example, images)):
        raise InputError(f"{path or 'The sketch'}: these options are for a rigid part; add --rigid")
    if path is None:
        return Model(sketch_model(strokes, label or "sketch"))
    return Model(sketch_model(read_drawing(path), label or path.stem, path.name))


def detect(
    models: Model | Sequence[Model],
    inputs: AnyPath | Sequence[AnyPath],
    *,
    output: AnyPath | None = None,
    to: str = "coco",
    images: AnyPath | None = None,
    edge_maps: str | None = None,
    workers: int = 0,
    scheduler: str | None = None,
    keep: bool = True,
    tolerance: str | float | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Found:
    """Search images, folders, or the images that annotations list. `scheduler` is a Dask cluster's address.

    With `output`, also write a COCO file, going on where an interrupted run stopped. With `keep=False` the
    annotations then go only there, so that memory stays flat. `to="coco-results"` writes a bare list of results.
    """
    model = models if isinstance(models, Model) else Model(*(one for own in models for one in own.classes))
    task = Detect(ready(model if tolerance is None else model.with_tolerance(tolerance)), DetectSettings(**settings))
    paths = as_paths(inputs)
    target = checked_output(output, to, "detect", paths)
    data = gather_images(paths, images=optional_path(images), output=target, progress=progress)
    data = searched_for(data, (one.label for one in task.models))
    data, adapted = in_terms_of(data, [(one.label, one) for one in task.models])
    task = replace(task, models=adapted)
    return run_task(
        task, data, "Detecting", target, to, keep, scheduler, workers, edge_maps=edge_maps, progress=progress
    )
