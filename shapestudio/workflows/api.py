"""The Python API. It mirrors the commands, whose options are its keyword arguments."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from shapestudio.annotations import Annotation, DataSet
from shapestudio.batch.images import Detect, Trace
from shapestudio.batch.pools import open_pool
from shapestudio.detection import model as core
from shapestudio.features.contours import Picture
from shapestudio.geometry.boxes import Box
from shapestudio.io.formats.writing import STREAMED_FORMATS, choose_format
from shapestudio.io.images import as_rgb, read_image
from shapestudio.io.model_file import load_model, save_model
from shapestudio.io.pictures import with_edges
from shapestudio.parallel import serial_algebra
from shapestudio.progress import Progress, silent
from shapestudio.settings import DetectSettings, LearnSettings
from shapestudio.workflows.batches import (
    Found,
    apply_and_write,
    apply_to_images,
    choose_class,
    gather_images,
    searched_for,
)
from shapestudio.workflows.converting import read_data_set
from shapestudio.workflows.overwriting import Output

AnyPath = str | PathLike[str]
Image = np.ndarray | AnyPath


@dataclass(frozen=True, eq=False)
class Model:
    """A model of one class. An image is a path, or an array (height, width) or (height, width, 3 or 4) in RGB order."""

    core: core.ClassModel
    skipped: tuple[str, ...] = ()
    """One line for each record or image that learning had to leave out."""
    notes: tuple[str, ...] = ()
    """What else there is to say of the annotations that it was learned from."""

    @property
    def label(self) -> str:
        return self.core.label

    def detect(self, image: Image, *, edges: Image | None = None, **settings: Any) -> list[Annotation]:
        """The objects in one image, the best first. `edges` is an edge map of your own."""
        with serial_algebra():
            found = self.core.detect(_picture(image, edges), settings=DetectSettings(**settings))
        return [one.annotation(self.label) for one in found]

    def trace(
        self, image: Image, boxes: Sequence[Sequence[float]], *, edges: Image | None = None, **settings: Any
    ) -> list[Annotation]:
        """An outline for each box (left, top, right, bottom)."""
        with serial_algebra():
            traced = self.core.trace(
                _picture(image, edges), [Box.around(box) for box in boxes], settings=DetectSettings(**settings)
            )
        return [one.annotation(self.label) for one in traced]

    def save(self, path: AnyPath) -> None:
        save_model(self.core, Path(path))

    def info(self) -> dict[str, Any]:
        """What `shapestudio info` prints."""
        origin = self.core.origin
        return {
            "class": self.label,
            "method": self.core.kind,
            **self.core.facts(),
            "boxes": origin.boxes,
            "sources": list(origin.sources),
            "settings": origin.settings.in_use() if origin.settings else {},
        }


def load(path: AnyPath) -> Model:
    return Model(load_model(Path(path)))


def learn(
    annotations: AnyPath,
    *,
    label: str | None = None,
    images: AnyPath | None = None,
    edge_maps: str | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Model:
    """Learn a class from the boxes in a project or an annotation file."""
    from shapestudio.workflows.learning import learn_class

    chosen = LearnSettings(**settings)
    data = read_data_set(Path(annotations), purpose="learning", images=_optional(images), progress=progress)
    learned = learn_class(
        data.images, choose_class(data, label, annotations), settings=chosen, edge_maps=edge_maps, progress=progress
    )
    return Model(learned.model, data.skipped + learned.skipped, data.notes)


def sketch(drawing: AnyPath | Sequence[np.ndarray], *, label: str | None = None) -> Model:
    """A model from a drawing's file, or from strokes (n, 2). The class is named after the file unless given."""
    from shapestudio.io.drawings import read_drawing
    from shapestudio.workflows.sketching import sketch_model

    if not isinstance(drawing, str | PathLike):
        return Model(sketch_model(drawing, label or "sketch"))
    path = Path(drawing)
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
    progress: Progress = silent,
    **settings: Any,
) -> Found:
    """Search images, folders, or the images that annotations list. `scheduler` is a Dask cluster's address.

    With `output`, also write a COCO file, going on where an interrupted run stopped. With `keep=False` the
    annotations then go only there, so that memory stays flat. `to="coco-results"` writes a bare list of results.
    """
    task = Detect([one.core for one in ([models] if isinstance(models, Model) else models)], DetectSettings(**settings))
    paths = [Path(one) for one in ([inputs] if isinstance(inputs, str | PathLike) else inputs)]
    target = _checked(output, to, "detect", paths)
    data = gather_images(paths, images=_optional(images), output=target, progress=progress)
    data = searched_for(data, (one.label for one in task.models))
    return _run(task, data, "Detecting", target, to, keep, scheduler, workers, edge_maps=edge_maps, progress=progress)


def trace(
    model: Model,
    annotations: AnyPath,
    *,
    output: AnyPath | None = None,
    label: str | None = None,
    overwrite: bool = False,
    images: AnyPath | None = None,
    edge_maps: str | None = None,
    workers: int = 0,
    scheduler: str | None = None,
    keep: bool = True,
    progress: Progress = silent,
    **settings: Any,
) -> Found:
    """The annotations, with an outline for each box of the class that has none, or with `overwrite` for each.

    The other options are those of `detect`.
    """
    target = _checked(output, "coco", "trace", [source := Path(annotations)])
    data = read_data_set(source, images=_optional(images), without=_optional(output), progress=progress)
    if target:
        target.check_not_in(data)
    label = choose_class(data, label or (model.label if model.label in data.classes else None), annotations)
    task = Trace(model.core, label, DetectSettings(**settings), overwrite)
    return _run(task, data, "Tracing", target, "coco", keep, scheduler, workers, edge_maps=edge_maps, progress=progress)


def _checked(output: AnyPath | None, to: str, command: str, inputs: Sequence[Path]) -> Output | None:
    if output is None:
        return None
    target = Output(Path(output), command, inputs)
    target.check()
    choose_format(to, target.path, STREAMED_FORMATS)
    return target


def _run(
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
    with open_pool(scheduler, workers) as pool:
        if target is None:
            return apply_to_images(task, data, stage, pool=pool, **options)
        stamp = target.stamp(target.inputs[0] if isinstance(task, Trace) else None)
        return apply_and_write(task, data, stage, target.path, keep=keep, to=to, stamp=stamp, pool=pool, **options)


def _optional(path: AnyPath | None) -> Path | None:
    return None if path is None else Path(path)


def _picture(image: Image, edges: Image | None) -> Picture:
    return Picture(_rgb(image)) if edges is None else with_edges(_rgb(image), _rgb(edges), "the edge map")


def _rgb(image: Image) -> np.ndarray:
    return read_image(Path(image)) if isinstance(image, str | PathLike) else as_rgb(np.asarray(image))
