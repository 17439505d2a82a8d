"""The layout of ETHZ Shape Classes and INRIA Horses: `<image>_<class>.groundtruth` beside each photograph."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from shapestudio.errors import InputError
from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.io.documents import read_lines
from shapestudio.io.drawings.pen_strokes import trace_strokes
from shapestudio.io.formats.records import Entry, Listing, NoImageError, box_between, checked_annotation, four_numbers
from shapestudio.io.images import image_size, list_images, read_labels
from shapestudio.progress import Progress, reported

SUFFIX = ".groundtruth"

_CLASS_NAMES = {"entires": "horses"}
_OUTLINE = re.compile(r"(?P<image>.+)\.mask\.\d+\.png|(?P<with_class>.+)_outlines\.pgm")
_SCALE_NOTE = re.compile(r"_(half|big|small)$")
_DRAWINGS_FOLDER, _PLOTS_FOLDER, _EDGES_FOLDER_END, _EDGES_FILE_END = "models", "plots", "_BSE", "_edges.tif"
_MIN_OVERLAP = 0.3
"""Of an outline's extent with its box. Some outlines belong to objects that have no box."""


def read_ethz(sources: list[Path], root: Path, listing: Listing, progress: Progress) -> None:
    """Read ground-truth files whose photographs lie under `root`. In a whole folder the other ones are negatives."""
    files = list_images(root, listing.notes)
    entries = {
        path: Entry(root, path.relative_to(root).as_posix(), [root]) for path in files if _is_photograph(path, root)
    }
    photographs: dict[tuple[Path, str], list[Entry]] = defaultdict(list)
    for path, entry in entries.items():
        photographs[path.parent, path.stem].append(entry)
    labels: set[str] = set()
    described: set[str] = set()
    matched: set[Path] = set()
    for source in sources:
        folder = root / source.parent.relative_to(listing.root)
        with listing.file(), listing.record(source, "its image"):
            matches, label = _split_name(source.stem, folder, photographs)
            matched.add(source)
            described.update(entry.name for entry in matches)
            labels.add(label)
            _read_boxes(source, matches, label, listing)
    listing.sources += sources
    # Boxes that found no image may be those of any photograph beside them that has none.
    doubtful = {root / source.parent.relative_to(listing.root) for source in sources if source not in matched}
    for path, entry in entries.items():
        entry.implied = entry.name not in described
        entry.finished &= not (entry.implied and path.parent in doubtful)
    outlines = _outline_files(files, photographs, labels)
    chosen = [entry for entry in entries.values() if listing.whole_folder or entry.name in described]
    for entry in reported(chosen, "Tracing outlines", len(chosen), progress):
        with listing.file():
            _add_outlines(entry, root / entry.name, outlines[entry.name])
    listing.entries += chosen


def _is_photograph(path: Path, root: Path) -> bool:
    folders = path.relative_to(root).parts[:-1]
    if any(folder in (_DRAWINGS_FOLDER, _PLOTS_FOLDER) or folder.endswith(_EDGES_FOLDER_END) for folder in folders):
        return False
    return not path.name.endswith(_EDGES_FILE_END) and not _OUTLINE.fullmatch(path.name)


def _split_name(stem: str, folder: Path, photographs: dict[tuple[Path, str], list[Entry]]) -> tuple[list[Entry], str]:
    """Both the image's name and the class may hold underscores. The longest name that is an image's wins."""
    for cut in reversed([place for place, character in enumerate(stem) if character == "_"]):
        if matches := photographs.get((folder, stem[:cut])):
            return matches, stem[cut + 1 :]
    raise NoImageError("the image was not found")


def _read_boxes(source: Path, matches: list[Entry], label: str, listing: Listing) -> None:
    try:
        if len(matches) > 1:
            raise InputError(f"{source}: it could be for either {matches[0].name} or {matches[1].name}")
        lines = read_lines(source)
    except InputError:
        for entry in matches:
            entry.finished = False
        raise
    for number, line in lines:
        with listing.record(source, f"line {number}", matches[0]):
            box = box_between(*four_numbers(line.split()))
            matches[0].add(checked_annotation(_CLASS_NAMES.get(label, label), box))


def _outline_files(
    files: list[Path], photographs: dict[tuple[Path, str], list[Entry]], labels: set[str]
) -> dict[str, list[Path]]:
    outlines = defaultdict(list)
    for path in files:
        if match := _OUTLINE.fullmatch(path.name):
            stems = [match["image"] or match["with_class"].removesuffix(f"_{label}") for label in sorted(labels)]
            stems += [_SCALE_NOTE.sub("", stem) for stem in stems]
            for entry in next(filter(None, (photographs.get((path.parent, stem)) for stem in stems)), []):
                outlines[entry.name].append(path)
    return outlines


def _add_outlines(entry: Entry, photograph: Path, files: list[Path]) -> None:
    """Give each box the outline whose extent fits it best."""
    outlines: list[list[np.ndarray]] = []
    for path in files if entry.annotations else []:
        levels = read_labels(path)
        if levels.shape[::-1] != image_size(photograph):
            raise InputError(f"{path}: its size is not that of {photograph.name}")
        counts = np.bincount(levels.ravel())
        counts[counts.argmax()] = 0
        outlines += filter(None, (trace_strokes(levels == level) for level in np.flatnonzero(counts)))
    fit = overlaps([Box.around(np.concatenate(strokes)) for strokes in outlines], [a.box for a in entry.annotations])
    while fit.size and fit.max() >= _MIN_OVERLAP:
        outline, box = np.unravel_index(fit.argmax(), fit.shape)
        entry.annotations[box] = replace(entry.annotations[box], strokes=tuple(outlines[outline]))
        fit[outline] = fit[:, box] = 0
