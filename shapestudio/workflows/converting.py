"""Annotations from any source, and their conversion to another format."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Literal

from shapestudio.annotations import DataSet
from shapestudio.errors import InputError
from shapestudio.io.formats import read_annotations, write_annotations
from shapestudio.io.formats.records import check_file_name
from shapestudio.io.formats.writing import choose_format
from shapestudio.io.images import image_size
from shapestudio.io.stamps import Stamp
from shapestudio.progress import Progress, silent
from shapestudio.project import PROJECT_SUFFIX, read_project
from shapestudio.workflows.overwriting import Output

Purpose = Literal["copying", "learning", "scoring"]


def read_data_set(
    path: Path,
    *,
    purpose: Purpose = "copying",
    images: Path | None = None,
    keep_missing: bool = False,
    without: Path | None = None,
    progress: Progress = silent,
) -> DataSet:
    """Read a project, or a file, folder or zip of annotations in any known format.

    For learning and for scoring, a model's detections in a folder are no truth, unless it holds nothing else. The other
    options are those of `read_annotations`; a project knows where its images are, and needs none.
    """
    if Path(path).suffix.lower() == PROJECT_SUFFIX:
        return read_project(Path(path), for_learning=purpose == "learning")
    data = read_annotations(
        path,
        images=images,
        keep_missing=keep_missing,
        detections_are_proposals=purpose != "copying",
        without=without,
        progress=progress,
    )
    if not (found := sum(len(image.proposals) for image in data.images)):
        return data
    if any(image.annotations for image in data.images):
        return replace(data, notes=(*data.notes, f"{path}: a model's detections ({found:,}) were not taken for truth"))
    taken = tuple(replace(image, annotations=image.proposals, proposals=()) for image in data.images)
    return replace(data, images=taken, notes=(*data.notes, f"{path}: all its boxes are a model's detections"))


def convert(
    annotations: str | PathLike[str],
    to: str,
    output: str | PathLike[str],
    *,
    images: str | PathLike[str] | None = None,
    progress: Progress = silent,
) -> DataSet:
    """Write annotations in another format. Returns what was written; its `notes` say what had no room."""
    source, folder = Path(annotations), None if images is None else Path(images)
    target = Output(Path(output), "convert", [source])
    if target.path.resolve() == source.resolve():
        raise InputError(f"{target.path}: is the input itself; choose another name for the output")
    if not choose_format(to, target.path).is_folder:
        target.check()
    data = read_data_set(source, images=folder, keep_missing=True, without=target.path, progress=progress)
    # A project may be written back to a file that it was made from, unless it has something to say of those.
    if source.suffix.lower() != PROJECT_SUFFIX or data.notes:
        target.check_not_in(data)
    return write_data_set(data, to, target.path, stamp=target.stamp(source), progress=progress)


def write_data_set(
    data: DataSet, to: str, target: Path, *, stamp: Stamp | None = None, progress: Progress = silent
) -> DataSet:
    """Returns what was written, with the images that were left out in `skipped`.

    An image that is not at hand keeps its annotations, as long as its size is known.
    """
    kept, skipped, notes = [], [], list(data.notes)
    for image in (image for image in data.images if image.finished or image.annotations):
        try:
            check_file_name(image)
            kept.append(replace(image, size=image.size or image_size(image)))
        except InputError as error:
            skipped.append(str(error))
    if skipped and not kept:
        raise InputError(skipped[0])
    if untouched := len(data.images) - len(kept) - len(skipped):
        notes.append(f"{target}: images that have no objects and are not finished were left out ({untouched:,})")
    written = replace(data, images=tuple(kept), skipped=(*data.skipped, *skipped))
    return replace(written, notes=(*notes, *write_annotations(written, to, target, stamp=stamp, progress=progress)))
