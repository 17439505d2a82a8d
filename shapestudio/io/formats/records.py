"""What every reader produces, and the checks that each value passes on its way in."""

import math
import re
import reprlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from shapestudio.annotations import AnnotatedImage, Annotation
from shapestudio.errors import InputError
from shapestudio.geometry.boxes import Box
from shapestudio.io.images import MAX_PIXELS

MAX_COORDINATE = 1_000_000
MAX_OBJECTS_PER_IMAGE = 100_000
MAX_POINTS_PER_CURVE = 1_000_000

CONTROL_CHARACTERS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


class BadRecordError(Exception):
    """One record cannot be used. The message is the cause alone."""


@dataclass(frozen=True)
class ClassList:
    names: dict[int, str]
    """By id."""
    has_keypoints: bool = False
    """It describes a YOLO pose data set, whose rows go on with keypoints after the box."""


@dataclass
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
    class_lists: dict[Path, ClassList | None] = field(default_factory=dict)
    """What each folder searched so far declares."""

    @contextmanager
    def record(self, source: Path, which: str) -> Iterator[None]:
        """Read one record in this block. If it is bad, it is named and reading goes on."""
        try:
            yield
        except BadRecordError as error:
            self.skipped.append(f"{source}: {which}: {error}")
        except KeyError as error:
            self.skipped.append(f"{source}: {which}: {error} is missing")
        except (TypeError, ValueError, AttributeError, IndexError, OverflowError):
            self.skipped.append(f"{source}: {which}: a value has the wrong type or length")

    @contextmanager
    def file(self) -> Iterator[None]:
        """Read one file of many in this block."""
        try:
            yield
        except InputError as error:
            self.skipped.append(str(error))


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
) -> Annotation:
    """Without a box, the extent of the curves serves as one."""
    if box is None:
        if not any(len(curve) for curve in (*polygons, *strokes)):
            raise BadRecordError("it has neither a box nor an outline")
        box = Box.around(np.concatenate([*polygons, *strokes]))
    if box.area <= 0:
        raise BadRecordError("the box has zero area")
    if score is not None and not 0 <= float(score) <= 1:
        raise BadRecordError(f"the score {score} is not between 0 and 1")
    return Annotation(
        class_name(label),
        box,
        tuple(ring for ring in polygons if len(ring) >= 3),
        tuple(stroke for stroke in strokes if len(stroke) >= 2),
        None if score is None else float(score),
        {key: value for key, value in details.items() if isinstance(value, int | float) and math.isfinite(value)}
        if isinstance(details, Mapping)
        else {},
    )
