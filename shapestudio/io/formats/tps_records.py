"""The text of a TPS file, as tpsDig, tpsUtil, geomorph and people save it, and where its coordinates lie."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from shapestudio.errors import InputError
from shapestudio.io.documents import MAX_DOCUMENT_BYTES, read_text
from shapestudio.io.files import read_bytes
from shapestudio.io.formats.records import MAX_POINTS_PER_CURVE, BadRecordError, numbers
from shapestudio.io.images import ImageHeader

SUFFIX = ".tps"
MAX_LANDMARKS = 5000
OWN_COMMENT = "Shape Studio "
"""Before the JSON in which a comment keeps what the format has no line for."""
SPECIMEN, COMMENT = "specimen", "comment"
"""The attributes that hold the ID and the COMMENT."""
SEMILANDMARK = re.compile(r"curve(\d+)_\d+")
"""The name of a landmark that is a point of a curve."""

_FIELD = re.compile(r"([A-Za-z]\w*)\s*=\s*(.*)")
_NO_VALUE = {"na", "nan", "?", "."}
_FAR_AWAY = 9999
"""Some programs' mark for a missing landmark. Most write -1, and others -999 or NA."""

Lines = Sequence[tuple[int, str]]


@dataclass
class Specimen:
    landmarks: np.ndarray
    """(n, 2), NaN where one is missing. All coordinates are the file's, with y upwards."""
    curves: list[np.ndarray] = field(default_factory=list)
    outlines: list[np.ndarray] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)
    """By their key in capitals."""

    @property
    def scale(self) -> float | None:
        """tpsDig leaves a 0 where none was set."""
        value = _number(self.fields.get("SCALE") or "NA")
        if value < 0 or math.isinf(value):
            raise BadRecordError(f"its SCALE is {value:g}")
        return value if value > 0 else None


def specimen_lines(source: Path) -> Iterator[Lines]:
    """The numbered lines of each specimen."""
    try:
        content = read_text(source)
    except InputError:  # tpsDig writes file names in Windows's code page.
        content = read_bytes(source, MAX_DOCUMENT_BYTES).decode("cp1252", "replace")
    lines: list[tuple[int, str]] = []
    for number, line in enumerate(content.splitlines(), 1):
        # Spreadsheets add quotes and empty cells, and DOS an end mark.
        if not (line := line.strip(" \t\x1a,;").removeprefix('"').removesuffix('"')):
            continue
        if (found := _FIELD.fullmatch(line)) and found[1].upper() in ("LM", "LM3"):
            yield from [lines] if lines else []
            lines = [(number, line)]
        elif lines:
            lines.append((number, line))
    yield from [lines] if lines else []


def parsed(lines: Lines) -> Specimen:
    blocks: list[tuple[str, str, list[str]]] = []
    for _, line in lines:
        if found := _FIELD.fullmatch(line):
            blocks.append((found[1].upper(), found[2].strip(), []))
        else:
            blocks[-1][2].append(line)
    if blocks[0][0] == "LM3":
        raise BadRecordError("its landmarks are three-dimensional")
    if len(blocks[0][2]) > MAX_LANDMARKS:
        raise BadRecordError(f"it has more than the limit of {MAX_LANDMARKS:,} landmarks")
    specimen, is_outline = Specimen(_points(*blocks[0])), False
    # geomorph fills its file with zeros before the first specimen is digitised.
    if len(specimen.landmarks) > 1 and not specimen.landmarks.any():
        specimen.landmarks = specimen.landmarks[:0]
    for key, value, rows in blocks[1:]:
        if key in ("CURVES", "OUTLINES"):
            is_outline = key == "OUTLINES"
        elif key == "POINTS":
            (specimen.outlines if is_outline else specimen.curves).append(_points(key, value, rows))
        else:
            specimen.fields["COMMENT" if key == "COMMENTS" else key] = value
    return specimen


def to_pixels(header: ImageHeader) -> np.ndarray:
    """The affine map (2, 3) from a file's coordinates, which start at the bottom left of the stored picture."""
    matrix = np.array([[1.0, 0, 0], [0, -1, header.stored_size[1]]])
    matrix = matrix[::-1].copy() if header.orientation >= 5 else matrix
    for axis in {2: (0,), 3: (0, 1), 4: (1,), 6: (0,), 7: (0, 1), 8: (1,)}.get(header.orientation, ()):
        matrix[axis] = (0, 0, header.size[axis]) - matrix[axis]
    return matrix


def plain_header(size: tuple[int, int]) -> ImageHeader:
    """For an image that is not at hand."""
    return ImageHeader("", size, 1, True)


def _points(key: str, count: str, rows: Sequence[str]) -> np.ndarray:
    count = count.partition(" ")[0]
    if count.isdecimal() and int(count) > MAX_POINTS_PER_CURVE:
        raise BadRecordError(f"it has more than the limit of {MAX_POINTS_PER_CURVE:,} points")
    words = [word for row in rows for word in _words(row)]
    if not count.isdecimal() or len(words) != 2 * int(count):
        raise BadRecordError(f"{key}={count} is followed by {len(words) / 2:g} points")
    pairs = np.reshape(list(map(_number, words)), (-1, 2))
    x, y = pairs.T
    is_missing = np.isnan(x + y) | ((x == y) & ((x < 0) | (x == _FAR_AWAY)))
    numbers(pairs[~is_missing])
    return np.where(is_missing[:, None], np.nan, pairs)


def _words(row: str) -> list[str]:
    """A comma is a decimal mark where spaces or a semicolon divide the numbers."""
    words = [word.strip(",") for word in row.replace(";", " ").split()]
    return words if len(words) > 1 else row.split(",")


def _number(word: str) -> float:
    try:
        return math.nan if word.lower() in _NO_VALUE else float(word.replace(",", "."))
    except ValueError:
        raise BadRecordError(f"{word[:40]!r} is not a number") from None
