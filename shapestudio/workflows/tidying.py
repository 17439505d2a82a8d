"""The API's `tidy`: the same polygon operations on every object of a class, from one annotation file to another."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from shapestudio.annotations import AnnotatedImage, DataSet
from shapestudio.io.formats.writing import choose_format
from shapestudio.progress import Progress, reported, silent
from shapestudio.project import polygon_edits
from shapestudio.settings import TidySettings
from shapestudio.workflows.converting import read_data_set, write_data_set
from shapestudio.workflows.inputs import AnyPath, choose_class, optional_path
from shapestudio.workflows.overwriting import Output


def tidy(
    annotations: AnyPath,
    *,
    output: AnyPath | None = None,
    to: str = "coco",
    label: str | None = None,
    images: AnyPath | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> DataSet:
    """Tidy the outlines of every class, or of the one named. With `output`, also write them."""
    chosen, source = TidySettings(**settings), Path(annotations)
    target = None if output is None else Output(Path(output), "tidy", [source])
    if target and not choose_format(to, target.path).is_folder:
        target.check()
    data = read_data_set(
        source, images=optional_path(images), keep_missing=True, without=optional_path(output), progress=progress
    )
    labels = set(data.classes if label is None else [choose_class(data, label, annotations)])
    if target:
        target.check_not_in(data)

    def tidied(image: AnnotatedImage) -> AnnotatedImage:
        outcomes = iter(polygon_edits.tidy([one for one in image.annotations if one.label in labels], chosen))
        new = (next(outcomes) if one.label in labels else [one] for one in image.annotations)
        return replace(image, annotations=tuple(one for parts in new for one in parts))

    data = replace(data, images=tuple(map(tidied, reported(data.images, "Tidying", len(data.images), progress))))
    return write_data_set(data, to, target.path, stamp=target.stamp(source), progress=progress) if target else data
