"""One row of a YOLO label file: a class; a box, a polygon, or a box with keypoints; perhaps a score and a track."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from shapestudio.annotations import Annotation
from shapestudio.io.formats.categories import CATEGORY_ID
from shapestudio.io.formats.records import (
    MAX_CLASS_NUMBER,
    BadRecordError,
    ClassList,
    box_between,
    checked_annotation,
)

Row = np.ndarray
"""The numbers after the class."""

_LARGEST_FRACTION = 2
"""A box may overhang its image. Larger numbers are pixels."""
_BOX_AND_SCORE = 5
_SLACK = 0.01
"""How far rounding and a loose hand may put a keypoint outside its box, or a box outside the image."""


@dataclass(frozen=True)
class Dialect:
    """What only all the rows of a data set together tell about each."""

    keypoint_lengths: Collection[int]
    """Rows of these lengths have keypoints with visibilities, although no list says so."""
    is_tracked: bool
    """A whole number at the end of a row is that of a track."""

    @classmethod
    def of(cls, rows: Sequence[Row]) -> "Dialect":
        # All objects of a data set have as many keypoints, so one row that shows them speaks for all of its length.
        lengths = {len(row) for row in rows if len(row) > _BOX_AND_SCORE and _has_visibilities(row[4:])}
        longer = [row for row in rows if len(row) >= _BOX_AND_SCORE and len(row) not in lengths]
        ends = [row for row in longer if row[-1].is_integer() and row[-1] >= 1 and row[:-1].max() <= _LARGEST_FRACTION]
        # With only track 1, a box and its score would also read as a triangle that touches the bottom.
        alone = 0 < len(ends) == len(longer) and all(len(row) == 6 and _is_inside(row[None]) for row in ends)
        return cls(lengths, alone or any(row[-1] > 1 for row in ends))


def words(line: str) -> list[str]:
    """Spreadsheets put commas or semicolons between the numbers, or a comma within them."""
    if "," not in line and ";" not in line:
        return line.split()
    if len(parts := line.replace(";", " ").split()) >= 5:
        return [part.strip(",").replace(",", ".") for part in parts]
    return [part for part in re.split(r"[\s,;]+", line) if part]


def row_annotation(
    number: float, row: Row, classes: ClassList | None, repeated: Collection[int], dialect: Dialect
) -> Annotation:
    """In fractions of the image. `repeated` are the numbers whose name an earlier one has."""
    if not number.is_integer() or not 0 <= number <= MAX_CLASS_NUMBER:
        raise BadRecordError(f"the class {number:g} is not a whole number from 0 to {MAX_CLASS_NUMBER:,}")
    if classes and int(number) not in classes.names:
        raise BadRecordError(f"the class {number:g} is not in the list of names")
    if len(row) < 4:
        raise BadRecordError("a box needs four numbers")
    shape = classes.keypoint_shape if classes else None
    shape = shape or (((len(row) - 4) // 3, 3) if len(row) in dialect.keypoint_lengths else None)
    values, keypoints, attributes = row.tolist(), None, {}
    if shape and len(row) > 4:
        if not 0 <= len(row) - (end := 4 + shape[0] * shape[1]) <= 2:
            raise BadRecordError(f"it does not have the {shape[0]} keypoints of `kpt_shape`")
        values, keypoints = values[:4] + values[end:], _keypoints(row[4:end].reshape(shape))
    if (
        len(values) > 4
        and values[-1].is_integer()
        and (dialect.is_tracked or (shape and (len(values) == 6 or values[-1] > 1)))
    ):
        attributes["track_id"] = int(values.pop())
    score = values.pop() if len(values) % 2 else None
    if max(map(abs, values)) > _LARGEST_FRACTION:
        raise BadRecordError("the coordinates are not fractions of the image's size")
    x, y, width, height = values[:4]
    return checked_annotation(
        classes.names[int(number)] if classes else str(int(number)),
        None if len(values) > 4 else box_between(x - width / 2, y - height / 2, x + width / 2, y + height / 2),
        [np.reshape(values, (-1, 2))] if len(values) > 4 else [],
        score=score,
        keypoints=keypoints,
        attributes=attributes,
        extra={CATEGORY_ID: int(number) + 1} if number in repeated else {},
    )


def resemble_keypoints(rows: Sequence[Row]) -> bool:
    """Whether rows that could be polygons are far more likely to be boxes with keypoints."""
    if len(lengths := {len(row) for row in rows}) != 1 or min(lengths) <= _BOX_AND_SCORE:
        return False
    table = np.array(rows)
    centres, sizes, rest = table[:, None, :2], table[:, None, 2:4], table[:, 4:]

    def in_box(places: np.ndarray) -> np.ndarray:
        return (np.abs(places - centres) <= sizes / 2 + _SLACK).all(axis=2)

    # The second corner of a polygon lies among the others. A box's size, taken for a point, lies anywhere.
    if in_box(sizes).all() or not _is_inside(table):
        return False
    layouts = (rest.reshape(len(rows), -1, step)[..., :2] for step in (2, 3) if rest.shape[1] % step == 0)
    # A keypoint that was not marked lies at (0, 0).
    return any((in_box(keypoints) | ~keypoints.any(axis=2)).all() for keypoints in layouts)


def _is_inside(table: np.ndarray) -> bool:
    """Whether the rows, taken for boxes, lie within the image."""
    return bool((np.abs(table[:, :2] - 0.5) + table[:, 2:4] / 2 <= 0.5 + _SLACK).all())


def _keypoints(given: np.ndarray) -> np.ndarray:
    """Without a visibility, a keypoint that was not marked lies at (0, 0) or before it."""
    return given if given.shape[1] == 3 else np.column_stack([given, 2 * (given > 0).any(axis=1)])


def _has_visibilities(rest: Row) -> bool:
    """Whether the numbers after a box are keypoints (x, y, 0 to 2). A polygon along the border also has 0s and 1s."""
    flags = set(rest[2::3].tolist())
    return len(rest) % 3 == 0 and flags <= {0, 1, 2} and (2 in flags or not rest.any())
