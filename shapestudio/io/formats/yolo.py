"""YOLO, as Ultralytics and Darknet lay it out: a text file for each image, in fractions of the image's size."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml

from shapestudio.annotations import AnnotatedImage, Annotation
from shapestudio.errors import InputError
from shapestudio.geometry.rings import join_rings
from shapestudio.io.documents import read_lines
from shapestudio.io.files import list_files
from shapestudio.io.formats.class_lists import nearby_classes, read_yaml
from shapestudio.io.formats.exporting import (
    CLASS_LIST,
    UNFINISHED_LIST,
    Export,
    Files,
    copied,
    inner_name,
    lines_bytes,
    silhouette,
    with_suffix,
)
from shapestudio.io.formats.locating import ImageFinder, folded, local_path, mirrored_folder
from shapestudio.io.formats.records import ClassList, Entry, Listing, numbers
from shapestudio.io.formats.yolo_rows import Row, lengths_with_visibilities, resemble_keypoints, row_annotation
from shapestudio.io.images import list_images
from shapestudio.progress import Progress, reported

_ROW = re.compile(r"[-\d.]+(\s+\S+){4}")
_SPLITS = {"train": "train", "val": "val", "valid": "val", "test": "test"}


def described_files(description: Path) -> list[Path]:
    """The label files of the image folders that a `data.yaml` names, or else all text files around it."""
    document = read_yaml(description)
    root = local_path(description.parent, base) if isinstance(base := document.get("path"), str) else description.parent
    splits = [document.get(split) for split in ("train", "val", "test")]
    names = [name for split in splits for name in (split if isinstance(split, list) else [split])]
    folders = [local_path(root, name) for name in names if isinstance(name, str) and name]
    labels = [mirrored_folder(folder / "image", "images", "labels") or folder for folder in folders]
    files = [file for folder in dict.fromkeys(labels) if folder.is_dir() for file in list_files(folder, [".txt"])]
    return list(dict.fromkeys(files)) or list_files(description.parent, [".txt"])


class _LabelFile(NamedTuple):
    entry: Entry
    classes: ClassList | None
    rows: list[tuple[int, float, Row]]
    """Each with its line number and its class."""


def read_yolo(
    sources: Sequence[Path], listing: Listing, finder: ImageFinder, classes: ClassList | None, progress: Progress
) -> None:
    """Read those of the text files that are label files. Only all of them together tell keypoints from polygons."""
    files: list[_LabelFile] = []
    for source in reported(sources, "Reading labels", len(sources), progress):
        with listing.file():
            files += filter(None, [_label_file(source, listing, finder, classes)])
    undeclared = [file for file in files if file.rows and not (file.classes and file.classes.has_keypoints)]
    rows = [row for file in undeclared for _, _, row in file.rows]
    keypoint_lengths = lengths_with_visibilities(rows)
    if not keypoint_lengths and resemble_keypoints(rows):
        listing.skipped.append(
            f"{undeclared[0].entry.source}: the rows could be polygons, but look like boxes with keypoints; "
            "add `kpt_shape` to data.yaml to read the boxes"
        )
        return
    entries = []
    for entry, its_classes, its_rows in reported(files, "Checking labels", len(files), progress):
        with listing.file():
            for number, class_id, row in its_rows:
                with listing.record(entry.source, f"line {number}"):
                    entry.add(row_annotation(class_id, row, its_classes, keypoint_lengths))
            entries.append(entry)
    _mark_unfinished(entries, listing)
    listing.entries += entries + (_backgrounds(entries) if listing.whole_folder else [])


def _label_file(source: Path, listing: Listing, finder: ImageFinder, classes: ClassList | None) -> _LabelFile | None:
    """None for a text file that is about something else."""
    if source.name.lower() in (CLASS_LIST, UNFINISHED_LIST):
        return None
    mirror = mirrored_folder(source, "labels", "images")
    folders = [*filter(None, [mirror]), source.parent, source.parent.parent / "images"]
    entry = Entry(source, source.stem, folders, in_fractions=True, own_file=True)
    expected = mirror is not None or finder.has_image(entry)
    try:
        lines = read_lines(source)
    except InputError:
        if expected:
            raise
        return None
    fitting = sum(bool(_ROW.match(line)) for _, line in lines)
    if not (mirror or (expected and (fitting or not lines)) or 0 < fitting == len(lines)):
        return None
    classes = classes or nearby_classes(source, listing)
    if not expected and classes is None and source.parent != listing.root:
        return None
    rows = []
    for number, line in lines:
        with listing.record(source, f"line {number}"):
            values = numbers(line.split())
            rows.append((number, float(values[0]), values[1:]))
    return _LabelFile(entry, classes, rows)


def _mark_unfinished(entries: Sequence[Entry], listing: Listing) -> None:
    folders = {above for own in {entry.source.parent for entry in entries} for above in (own, *own.parents)}
    unfinished: set[Path] = set()
    for path in filter(Path.is_file, (folder / UNFINISHED_LIST for folder in folders)):
        with listing.file():
            unfinished.update(local_path(path.parent, line) for _, line in read_lines(path))
    for entry in entries:
        entry.finished = entry.source not in unfinished


def _backgrounds(entries: Sequence[Entry]) -> list[Entry]:
    """The images under `images/` that have no label file. Beside its labels, such an image is more likely untouched."""
    backgrounds = []
    for labels, source in {entry.source.parent: entry.source for entry in entries}.items():
        if (images := mirrored_folder(source, "labels", "images")) and images.is_dir():
            labelled = {folded(file.stem) for file in labels.iterdir() if file.suffix.lower() == ".txt"}
            backgrounds += [
                Entry(labels / f"{image.stem}.txt", image.name, [images], own_file=True)
                for image in list_images(images)
                if image.parent == images and folded(image.stem) not in labelled
            ]
    return backgrounds


def write_yolo(export: Export, *, polygons: bool) -> Files:
    names = [_image_name(image) for image in export.images]
    labels = [f"labels/{with_suffix(name, '.txt')}" for name in names]
    export.check_distinct(labels)
    for image, label in zip(export.images, labels, strict=True):
        if Path(label).name.lower() in (CLASS_LIST, UNFINISHED_LIST):
            raise InputError(f"{export.target}: the labels of {image.path} would pass for a list; rename the image")
    yield "data.yaml", _description(names, export.classes)
    if unfinished := [label for image, label in zip(export.images, labels, strict=True) if not image.finished]:
        yield UNFINISHED_LIST, lines_bytes(unfinished)
    class_ids = {name: number for number, name in enumerate(export.classes)}
    for (image, width, height), name, label in zip(export.each_image(), names, labels, strict=True):
        rows = [
            " ".join([str(class_ids[one.label]), *(f"{x:.6f}" for x in _fractions(one, width, height, polygons))])
            for one in image.annotations
            if one.box.clipped(width, height).area > 0
        ]
        yield label, lines_bytes(rows)
        yield from copied(image, f"images/{name}")


def _image_name(image: AnnotatedImage) -> str:
    """Without inner folders called `images` or `labels`, which would lead the way between the two astray."""
    return "/".join(part for part in inner_name(image).split("/") if part.lower() not in ("images", "labels"))


def _description(names: Sequence[str], classes: Sequence[str]) -> bytes:
    folders = {name.partition("/")[0] for name in names}
    splits = {_SPLITS[folder]: f"images/{folder}" for folder in sorted(folders) if folder in _SPLITS}
    remark = ""
    if len(splits) < len(folders) or not {"train", "val"} <= set(splits):
        splits = {"train": "images", "val": "images"}
        remark = "# The images are not split. Move some apart for `val` before trusting a validation score.\n"
    document = splits | {"nc": len(classes), "names": dict(enumerate(classes))}
    return (remark + yaml.safe_dump(document, allow_unicode=True, sort_keys=False)).encode()


def _fractions(annotation: Annotation, width: int, height: int, polygons: bool) -> np.ndarray:
    """Cut to the image, since trainers reject numbers outside [0, 1]."""
    box = annotation.box.clipped(width, height)
    if polygons:
        pairs = join_rings(silhouette(annotation) or [box.corners])
    else:
        pairs = np.array([box.centre, [box.width, box.height]])
    return np.clip(pairs / (width, height), 0, 1).ravel()
