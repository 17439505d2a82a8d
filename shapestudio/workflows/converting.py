"""Annotations from any source, and their conversion to another format."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Literal

from shapestudio.annotations import DataSet
from shapestudio.errors import InputError
from shapestudio.io.formats import read_annotations, write_annotations
from shapestudio.io.formats.records import check_file_name
from shapestudio.io.formats.splits import is_split
from shapestudio.io.formats.splitting import Split, dealt, kept_parts, split_like
from shapestudio.io.formats.writing import choose_format
from shapestudio.io.images import image_size
from shapestudio.io.stamps import Stamp
from shapestudio.progress import Progress, silent
from shapestudio.project import PROJECT_SUFFIX, read_project
from shapestudio.workflows.overwriting import Output

Purpose = Literal["copying", "learning", "scoring", "measuring"]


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

    Except for copying, a model's detections in a folder are no truth, unless it holds nothing else. Measuring needs no
    images. The other options are those of `read_annotations`; a project knows where its images are, and needs none.
    """
    if Path(path).suffix.lower() == PROJECT_SUFFIX:
        return read_project(Path(path), for_learning=purpose == "learning")
    data = read_annotations(
        path,
        images=images,
        keep_missing=keep_missing,
        keep_unsized=purpose == "measuring",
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
    split: float | None = None,
    test: float = 0.0,
    seed: int = 0,
    anew: bool = False,
    like: str | PathLike[str] | None = None,
    progress: Progress = silent,
) -> DataSet:
    """Write annotations in another format. Returns what was written; its `notes` say what had no room.

    `split` and `test` are the shares of the images to set apart for validation and for testing. Images that are in a
    part already stay there, unless they are dealt `anew`. `like` is an earlier export, whose images stay
    in the parts that they have there.
    """
    if anew and like:
        raise InputError(f"{like}: --like keeps a split and --anew replaces it; give only one of them")
    is_asked = split is not None or test or seed or anew or like
    shares = Split(Split.val if split is None else split, test, seed, anew) if is_asked else None
    source, folder = Path(annotations), None if images is None else Path(images)
    target = Output(Path(output), "convert", [source])
    if target.path.resolve() == source.resolve():
        raise InputError(f"{target.path}: is the input itself; choose another name for the output")
    chosen = choose_format(to, target.path)
    if shares and not chosen.holds_split:
        raise InputError(f"{target.path}: {chosen.title} has no room for a split; choose another format")
    if not chosen.is_folder:
        target.check()
    data = read_data_set(source, images=folder, keep_missing=True, without=target.path, progress=progress)
    # A project may be written back to a file that it was made from, unless it has something to say of those.
    if source.suffix.lower() != PROJECT_SUFFIX or data.notes:
        target.check_not_in(data)
    if like:
        earlier = read_data_set(Path(like), keep_missing=True, progress=progress).images
        data = replace(data, images=tuple(split_like(data.images, earlier)))
        if not is_split(one for one in data.images if one.split):
            raise InputError(f"{like}: has no split of the images of {source}")
    return write_data_set(data, to, target.path, split=shares, stamp=target.stamp(source), progress=progress)


def write_data_set(
    data: DataSet,
    to: str,
    target: Path,
    *,
    split: Split | None = None,
    stamp: Stamp | None = None,
    progress: Progress = silent,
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
    if split:
        if staying := sum(map(bool, kept_parts(kept, split))):
            notes.append(f"{target}: images that were in a part of the split already stayed there ({staying:,})")
        kept = dealt(kept, split)
    written = replace(data, images=tuple(kept), skipped=(*data.skipped, *skipped))
    is_unsplit = bool(split and split.sets_none_apart)
    notes += write_annotations(written, to, target, may_validate_on_training=is_unsplit, stamp=stamp, progress=progress)
    return replace(written, notes=tuple(notes))
