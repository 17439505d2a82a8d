"""Annotations from any source, and their conversion to another format."""

from dataclasses import replace
from pathlib import Path

from shapestudio.annotations import DataSet
from shapestudio.errors import InputError
from shapestudio.io.formats import read_annotations, write_annotations
from shapestudio.io.formats.records import check_file_name
from shapestudio.io.formats.writing import choose_format
from shapestudio.io.images import image_size
from shapestudio.progress import Progress, silent
from shapestudio.project import PROJECT_SUFFIX, read_project


def read_data_set(
    path: Path, *, images: Path | None = None, keep_missing: bool = False, progress: Progress = silent
) -> DataSet:
    """Read a project, or a file, folder or zip of annotations in any known format.

    The options are those of `read_annotations`. A project knows where its images are, and needs neither.
    """
    if Path(path).suffix.lower() == PROJECT_SUFFIX:
        return read_project(Path(path))
    return read_annotations(path, images=images, keep_missing=keep_missing, progress=progress)


def convert(source: Path, to: str, target: Path, *, images: Path | None = None, progress: Progress = silent) -> DataSet:
    """Write the annotations of `source` in another format, and return what was written."""
    if Path(target).resolve() == Path(source).resolve():
        raise InputError(f"{target}: is the input itself; choose another name for the output")
    choose_format(to, Path(target))
    data = read_data_set(source, images=images, keep_missing=True, progress=progress)
    return write_data_set(data, to, Path(target), progress=progress)


def write_data_set(data: DataSet, to: str, target: Path, *, progress: Progress = silent) -> DataSet:
    """Write with ids that count from 1. Returns what was written, with the images that were left out in `skipped`.

    An image that is not at hand keeps its annotations, as long as its size is known.
    """
    kept, skipped = [], []
    for image in data.images:
        try:
            check_file_name(image)
            kept.append(replace(image, size=image.size or image_size(image), source_id=None))
        except InputError as error:
            skipped.append(str(error))
    if skipped and not kept:
        raise InputError(skipped[0])
    written = DataSet(tuple(kept), data.classes, (*data.skipped, *skipped))
    write_annotations(written, to, target, progress=progress)
    return written
