"""Reading YOLO, as Ultralytics and Darknet lay it out: a text file for each image, in fractions of the image's size."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from shapestudio.annotations import Category
from shapestudio.errors import InputError
from shapestudio.io.documents import read_lines
from shapestudio.io.files import list_files
from shapestudio.io.formats.class_lists import (
    YAML_SUFFIXES,
    check_no_empty_list,
    is_list_name,
    nearby_classes,
    read_class_list,
)
from shapestudio.io.formats.exporting import CLASS_LIST, FLIP_ORDER, UNFINISHED_LIST
from shapestudio.io.formats.locating import ImageFinder, local_path, mirrored_folder
from shapestudio.io.formats.records import ClassList, Entry, Listing, numbers
from shapestudio.io.formats.splits import split_named
from shapestudio.io.formats.yolo_layout import Layout, nearest_file, read_layout, read_settings
from shapestudio.io.formats.yolo_rows import Dialect, Row, resemble_keypoints, row_annotation, words
from shapestudio.io.images import list_images
from shapestudio.progress import Progress, reported

_ROW = re.compile(r"[-\d.]+([\s,;]+[^\s,;]+){4}")


class _LabelFile(NamedTuple):
    entry: Entry
    classes: ClassList | None
    rows: list[tuple[int, float, Row]]
    """Each with its line number and its class."""


def is_description(path: Path) -> bool:
    """Whether this file stands for a whole data set."""
    if path.suffix.lower() == ".txt":
        return path.name.lower() == CLASS_LIST or (is_list_name(path.name) and read_class_list(path) is not None)
    return path.suffix.lower() == ".data" or is_list_name(path.name)


def read_described(description: Path, listing: Listing, finder: ImageFinder, progress: Progress) -> None:
    """The splits that a `data.yaml` names, and no other labels. Any other description stands for its folder."""
    classes = _darknet_classes(description) if description.suffix.lower() == ".data" else read_class_list(description)
    listing.sources.append(description)
    if classes:
        _declare(classes, listing)
    is_yaml = description.suffix.lower() in YAML_SUFFIXES
    if is_yaml and (layout := read_layout(description, listing)).is_declared:
        listing.skipped += layout.problems
        read_yolo(layout.label_files(), listing, finder, progress, classes, layout.images)
    else:
        read_yolo(list_files(description.parent, [".txt"]), listing, finder, progress, classes)


def read_yolo(
    sources: Sequence[Path],
    listing: Listing,
    finder: ImageFinder,
    progress: Progress,
    classes: ClassList | None = None,
    listed: Mapping[Path, Path] | None = None,
) -> None:
    """Read those of the text files that are label files. `listed` has images by their label file."""
    files: list[_LabelFile] = []
    for source in reported(sources, "Reading labels", len(sources), progress):
        with listing.file(source):
            files += filter(None, [_label_file(source, listing, finder)])
    # A list that cannot be read ends the reading, since numbers would pass for the classes' names.
    files = [file._replace(classes=classes or nearby_classes(file.entry.source, listing)) for file in files]
    files = [file for file in files if file.classes or _is_expected(file.entry, listing, finder)]
    entries = _read_rows(files, listing, progress)
    for entry in entries:
        entry.path = (listed or {}).get(entry.source)
    _mark_unfinished(entries, listing)
    listing.entries += entries
    if listed:
        unlabelled = ((labels, image) for labels, image in listed.items() if not labels.is_file())
        listing.entries += [_implied(labels.parent, image) for labels, image in unlabelled]
    elif listing.whole_folder:
        listing.entries += _backgrounds(entries, listing, finder)
    if listed is None and files and listing.whole_folder:
        _read_splits(sources, files, listing)


def _read_rows(files: Sequence[_LabelFile], listing: Listing, progress: Progress) -> list[Entry]:
    undeclared = [file for file in files if file.rows and not (file.classes and file.classes.keypoint_shape)]
    rows = [row for file in undeclared for _, _, row in file.rows]
    dialect = Dialect.of(rows)
    if not dialect.keypoint_lengths and not dialect.is_tracked and resemble_keypoints(rows):
        listing.skipped.append(
            f"{undeclared[0].entry.source}: the rows could be polygons, but look like boxes with keypoints; "
            "add `kpt_shape` to data.yaml to read the boxes"
        )
        return []
    lists = {file.classes.path: file.classes for file in files if file.classes}
    repeated = {path: _declare(classes, listing) for path, classes in lists.items()}
    entries, unnamed = [], set[int]()
    for entry, classes, its_rows in reported(files, "Checking labels", len(files), progress):
        with listing.file(entry.source):
            for line, number, row in its_rows:
                with listing.record(entry.source, f"line {line}", entry):
                    entry.add(row_annotation(number, row, classes, repeated[classes.path] if classes else (), dialect))
                    unnamed.update(() if classes else [int(number)])
            entries.append(entry)
    if unnamed:
        check_no_empty_list(listing)
        listing.declare([Category(str(number), number + 1, number) for number in sorted(unnamed)])
        listing.notes.append(f"{listing.root}: has no data.yaml or {CLASS_LIST}, so classes are called by their number")
    return entries


def _declare(classes: ClassList, listing: Listing) -> set[int]:
    """Returns the numbers whose name an earlier one has."""
    listing.sources.append(classes.path)
    named = classes.keypoint_names
    listing.declare([Category(name, n + 1, n, named.get(n, ())) for n, name in classes.names.items()])
    if classes.flip_order:
        listing.extra.setdefault(FLIP_ORDER, list(classes.flip_order))
    return classes.names.keys() - {name: number for number, name in reversed(classes.names.items())}.values()


def _darknet_classes(description: Path) -> ClassList | None:
    names = read_settings(description).get("names")
    return read_class_list(path) if (path := nearest_file(str(names), [description.parent])) else None


def _label_file(source: Path, listing: Listing, finder: ImageFinder) -> _LabelFile | None:
    """None for a text file that is about something else."""
    if source.name.lower() in (CLASS_LIST, UNFINISHED_LIST):
        return None
    mirror = mirrored_folder(source, "labels", "images")
    folders = [*filter(None, [mirror]), source.parent, source.parent.parent / "images"]
    entry = Entry(source, source.stem, folders, in_fractions=True, own_file=True)
    is_in_place = mirror is not None and not is_list_name(source.name)
    expected = is_in_place or finder.has_image(entry)
    try:
        lines = read_lines(source)
    except InputError:
        if expected:
            raise
        return None
    fitting = sum(bool(_ROW.match(line)) for _, line in lines)
    if not (is_in_place or (expected and (fitting or not lines)) or 0 < fitting == len(lines)):
        if expected and any(_ROW.match("0 " + line.partition(" ")[2]) and line[-1].isdigit() for _, line in lines):
            raise InputError(f"{source}: its rows do not start with a class's number")
        return None
    rows = []
    for number, line in lines:
        with listing.record(source, f"line {number}", entry):
            values = numbers(words(line))
            rows.append((number, float(values[0]), values[1:]))
    return _LabelFile(entry, None, rows)


def _is_expected(entry: Entry, listing: Listing, finder: ImageFinder) -> bool:
    """Without a list of classes, a table of numbers in a subfolder may be anything."""
    in_place = entry.source.parent == listing.root or mirrored_folder(entry.source, "labels", "images") is not None
    return in_place or finder.has_image(entry)


def _mark_unfinished(entries: Sequence[Entry], listing: Listing) -> None:
    folders = {above for own in {entry.source.parent for entry in entries} for above in (own, *own.parents)}
    unfinished: set[Path] = set()
    for path in filter(Path.is_file, (folder / UNFINISHED_LIST for folder in folders)):
        listing.sources.append(path)
        unfinished.update(local_path(path.parent, line) for _, line in read_lines(path))
    for entry in entries:
        entry.finished &= entry.source not in unfinished


def _backgrounds(entries: Sequence[Entry], listing: Listing, finder: ImageFinder) -> list[Entry]:
    """The images under `images/` that have no label file. Beside its labels, such an image is more likely untouched."""
    backgrounds = []
    for labels, source in {entry.source.parent: entry.source for entry in entries}.items():
        if (mirror := mirrored_folder(source, "labels", "images")) and (images := finder.real_folder(mirror)):
            labelled = {file.stem for file in labels.iterdir() if file.suffix.lower() == ".txt"}
            inside = (image for image in list_images(images, listing.notes) if image.parent == images)
            backgrounds += [_implied(labels, image) for image in inside if image.stem not in labelled]
    return backgrounds


def _implied(labels: Path, image: Path) -> Entry:
    return Entry(
        labels / f"{image.stem}.txt", image.name, [image.parent], own_file=True, implied=True, in_fractions=True
    )


def _read_splits(sources: Sequence[Path], files: Sequence[_LabelFile], listing: Listing) -> None:
    """All the labels in a folder are read, so its descriptions and lists only say which split each image is in."""
    lists = {file.classes.path for file in files if file.classes}
    labels = {file.entry.source for file in files}
    descriptions = sorted(path for path in lists if path.suffix.lower() in YAML_SUFFIXES)
    descriptions += [
        path for folder in sorted({listing.root, *(one.parent for one in lists)}) for path in folder.glob("[!.]*.data")
    ]
    layouts: list[Layout] = []
    for path in descriptions:
        with listing.file():
            layouts.append(read_layout(path, listing))
    if not any(layout.is_declared for layout in layouts):
        loose = (
            path for path in sources if split_named(path.stem) and path not in labels and "ImageSets" not in path.parts
        )
        layouts = [read_layout(path, listing) for path in loose]
    for layout in (layout for layout in layouts if layout.problems):
        more = len(layout.problems) - 1
        listing.notes.append(layout.problems[0] + (f" (and {more:,} more)" if more else ""))
