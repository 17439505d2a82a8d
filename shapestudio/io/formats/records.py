"""What every reader produces, and the checks that each value passes on its way in."""

import math
import re
import reprlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from shapestudio.annotations import AnnotatedImage, Annotation, Category
from shapestudio.errors import InputError
from shapestudio.geometry.boxes import Box
from shapestudio.io.images import MAX_PIXELS

MAX_COORDINATE = 1_000_000
MAX_OBJECTS_PER_IMAGE = 100_000
MAX_POINTS_PER_CURVE = 1_000_000
MAX_CLASS_NUMBER = 100_000

CROWD = "iscrowd"
"""The attribute that marks a crowd, in formats that have no field for it."""
CONTROL_CHARACTERS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


class BadRecordError(Exception):
    """One record cannot be used. The message is the cause alone."""


class NoImageError(BadRecordError):
    """The image that a record describes was not found."""


@dataclass(frozen=True)
class ClassList:
    path: Path
    names: dict[int, str]
    """By number."""
    keypoint_shape: tuple[int, int] | None = None
    """For YOLO pose, whose rows go on after the box: how many keypoints, and how many numbers each has."""
    keypoint_names: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    flip_order: Sequence[int] = ()
    """Which keypoint each becomes in a mirror."""


@dataclass(eq=False)
class Entry:
    """An image as an annotation file describes it, before the image itself is looked for."""

    source: Path
    """The annotation file."""
    name: str
    """The image's path as listed there, perhaps without a suffix."""
    folders: Sequence[Path]
    """Where the format usually keeps its images, the likeliest first."""
    size: tuple[int, int] | None = None
    annotations: list[Annotation] = field(default_factory=list)
    finished: bool = True
    source_id: int | str | None = None
    embedded: bytes | None = None
    subset: str = ""
    """A folder, such as `train`, that tells it from other images of the same name."""
    path: Path | None = None
    """Exactly where the image is said to be."""
    own_file: bool = False
    """The annotation file describes only this image."""
    sought_names: Sequence[str] = ()
    """The names to try in turn, where `name` may be out of date."""
    in_fractions: bool = False
    """Coordinates are fractions of the image's size."""
    implied: bool = False
    """No file gives its objects, so any other description of the image goes first."""
    by_model: bool = False
    """It is part of a model's detections, even if it has none."""
    absence: str = ""
    """Why it has no image file, if that is known before one is looked for."""
    split: str = ""
    tags: list[str] = field(default_factory=list)
    extra: Mapping[str, Any] = field(default_factory=dict)

    def add(self, annotation: Annotation) -> None:
        if len(self.annotations) >= MAX_OBJECTS_PER_IMAGE:
            raise InputError(f"{self.source}: {self.name} has more than the limit of {MAX_OBJECTS_PER_IMAGE:,} objects")
        self.annotations.append(annotation)


@dataclass
class Listing:
    """What the readers found in the files that the user chose."""

    root: Path
    """The chosen folder, or the folder of the chosen file."""
    whole_folder: bool = False
    recognised: bool = False
    """A file was in a known format, even if it lists no image."""
    entries: list[Entry] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)
    """Those that the files declare, in their order."""
    skipped: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    categories: dict[str, list[Category]] = field(default_factory=dict)
    """By name."""
    headings: list[Category] = field(default_factory=list)
    keypoint_places: dict[str, dict[str, int]] = field(default_factory=dict)
    """By class, the place of each keypoint that files give by name."""
    extra: dict[str, Any] = field(default_factory=dict)
    sources: list[Path] = field(default_factory=list)
    """The files that were read, beside those of the entries."""
    unread: list[Path] = field(default_factory=list)
    """Files that may hold an image's labels, but could not be read or matched to it."""
    lacks_images: bool = False
    splits: dict[Path, str] = field(default_factory=dict)
    """Of images, label files and their folders, where a list says so."""
    class_lists: dict[Path, ClassList | InputError | None] = field(default_factory=dict)
    """What each folder searched so far declares."""

    def declare(self, categories: Sequence[Category]) -> None:
        """Those of one file. Of a class that an earlier file declared, it only adds what that one did not say."""
        earlier = {one.name for one in categories if one.name in self.categories}
        for one in categories:
            self.classes.append(one.name)
            own = self.categories.setdefault(one.name, [])
            if one.name not in earlier:
                own.append(one)
                continue
            own[0] = replace(
                own[0],
                id=one.id if own[0].id is None else own[0].id,
                number=one.number if own[0].number is None else own[0].number,
                keypoints=own[0].keypoints or one.keypoints,
                extra={**one.extra, **own[0].extra},
            )

    def recognise(self, source: Path) -> None:
        self.recognised = True
        self.sources.append(source)

    def assign(self, place: Path, split: str) -> None:
        """What is listed for two splits is in neither."""
        self.splits[place] = split if self.splits.get(place, split) == split else ""

    @contextmanager
    def record(self, source: Path, which: str, entry: Entry | None = None) -> Iterator[None]:
        """Read one record in this block. If it is bad, it is named, its `entry` is unfinished, and reading goes on."""
        try:
            yield
            return
        except BadRecordError as error:
            cause = str(error)
            self.lacks_images |= isinstance(error, NoImageError)
        except KeyError as error:
            cause = f"{error} is missing"
        except (TypeError, ValueError, AttributeError, IndexError, OverflowError, RecursionError):
            cause = "a value has the wrong type or length"
        self.skipped.append(f"{source}: {which}: {cause}")
        if entry is not None:
            entry.finished = False

    @contextmanager
    def file(self, source: Path | None = None) -> Iterator[None]:
        """Read one file of many in this block."""
        try:
            yield
        except InputError as error:
            self.skipped.append(str(error))
            self.unread += [source] if source else []


def numbers(values: Any) -> np.ndarray:
    """Coordinates, given as numbers or as text, that are finite and within the limit."""
    try:
        array = np.array(values, dtype=float)
    except (ValueError, TypeError):
        raise BadRecordError(f"the coordinates {reprlib.repr(values)} are not all numbers") from None
    largest = np.abs(array).max(initial=0)
    if not math.isfinite(largest):
        raise BadRecordError("a coordinate is missing or not a finite number")
    if largest > MAX_COORDINATE:
        raise BadRecordError(f"a coordinate is beyond the limit of {MAX_COORDINATE:,}")
    return array


def points(values: Any) -> np.ndarray:
    """(n, 2) from pairs, or from a flat list of x and y in turn."""
    array = numbers(values)
    if array.size % 2 or (array.ndim > 1 and array.shape[-1] != 2):
        raise BadRecordError("the coordinates are not pairs of x and y")
    if array.size > 2 * MAX_POINTS_PER_CURVE:
        raise BadRecordError(f"it has more than the limit of {MAX_POINTS_PER_CURVE:,} points")
    return array.reshape(-1, 2)


def triples(values: Any, what: str) -> np.ndarray:
    """(n, 3) from rows or from a flat list."""
    if (array := numbers(values)).size % 3 or (array.ndim > 1 and array.shape[-1] != 3):
        raise BadRecordError(f"its {what} do not have three numbers each")
    return array.reshape(-1, 3)


def four_numbers(values: Any) -> list[float]:
    if (array := numbers(values)).size != 4:
        raise BadRecordError("a box needs four numbers")
    return array.ravel().tolist()


def box_between(x1: float, y1: float, x2: float, y2: float) -> Box:
    """As `Box.around` for two corners, at a fraction of its cost."""
    return Box(min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2))


def one_line(name: str) -> str:
    return CONTROL_CHARACTERS.sub(" ", name)


def text(value: Any, what: str) -> str:
    """A name as one stripped line."""
    line = one_line(str(value)).strip() if isinstance(value, (str, int, float)) else ""
    if not line:
        raise BadRecordError(f"it has no {what}")
    return line


def class_name(value: Any) -> str:
    """Names that differ only in their spaces look alike, so they are one class."""
    return " ".join(text(value, "class name").split())


def check_file_name(image: AnnotatedImage) -> None:
    """Line breaks and the bytes of another encoding can be in a file's name, but not in every annotation format."""
    if CONTROL_CHARACTERS.search(image.name):
        raise InputError(f"{str(image.path)!r}: the name holds a character that annotation files cannot; rename it")


def declared_size(width: Any, height: Any) -> tuple[int, int] | None:
    """None for the zeros and blanks that tools write when they do not know."""
    try:
        size = round(float(width)), round(float(height))
    except (TypeError, ValueError, OverflowError):
        return None
    return size if min(size) > 0 and size[0] * size[1] <= MAX_PIXELS else None


def checked_annotation(
    label: Any,
    box: Box | None,
    polygons: Sequence[np.ndarray] = (),
    strokes: Sequence[np.ndarray] = (),
    score: Any = None,
    details: Any = None,
    *,
    keypoints: np.ndarray | None = None,
    attributes: Mapping[str, Any] | None = None,
    crowd: bool = False,
    **fields: Any,
) -> Annotation:
    """Without a box, the extent of the curves or of the keypoints serves as one."""
    if box is None:
        curves = [*polygons, *strokes] or ([] if keypoints is None else [keypoints[keypoints[:, 2] > 0, :2]])
        if not any(map(len, curves)):
            raise BadRecordError("it has neither a box nor an outline")
        box = Box.around(np.concatenate(curves))
    if box.area <= 0:
        raise BadRecordError("the box has zero area")
    if score is not None and not 0 <= float(score) <= 1:
        raise BadRecordError(f"the score {score} is not between 0 and 1")
    said, details = plain(attributes or {}), details if isinstance(details, Mapping) else {}
    details = {key: value for key, value in details.items() if isinstance(value, int | float) and math.isfinite(value)}
    # Files that were written with format 1 have a person's flags among the model's details.
    said |= {flag: True for flag in ("difficult", "truncated", CROWD) if details.pop(flag, False)}
    marks = [said.pop(name, False) for name in (CROWD, "is_crowd")]
    return Annotation(
        class_name(label),
        box,
        tuple(ring for ring in polygons if len(ring) >= 3),
        tuple(stroke for stroke in strokes if len(stroke) >= 2),
        None if score is None else float(score),
        details,
        keypoints=keypoints,
        crowd=crowd or any(mark in (True, "1") for mark in marks),
        attributes=said,
        **fields,
    )


def plain(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Fields that are carried along, as strict JSON holds them: NaN becomes null."""
    return msgspec.json.decode(msgspec.json.encode(dict(fields))) if fields else {}
