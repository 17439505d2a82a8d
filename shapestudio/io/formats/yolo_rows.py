"""One row of a YOLO label file: a class, then a box, a polygon, or a box with keypoints."""

from collections.abc import Collection, Sequence

import numpy as np

from shapestudio.annotations import Annotation
from shapestudio.io.formats.records import BadRecordError, ClassList, box_between, checked_annotation

Row = np.ndarray
"""The numbers after the class."""

_LARGEST_FRACTION = 2
"""A box may overhang its image. Larger numbers are pixels."""
_BOX_AND_SCORE = 5
_SLACK = 0.01
"""How far rounding and a loose hand may put a keypoint outside its box, or a box outside the image."""


def row_annotation(
    class_id: float, row: Row, classes: ClassList | None, keypoint_lengths: Collection[int]
) -> Annotation:
    if not class_id.is_integer() or class_id < 0:
        raise BadRecordError(f"the class {class_id:g} is not a whole number")
    if classes and int(class_id) not in classes.names:
        raise BadRecordError(f"the class {class_id:g} is not in the list of names")
    label = classes.names[int(class_id)] if classes else str(int(class_id))
    if len(row) < 4:
        raise BadRecordError("a box needs four numbers")
    values = (row[:4] if (classes and classes.has_keypoints) or len(row) in keypoint_lengths else row).tolist()
    score = values.pop() if len(values) % 2 else None
    if max(map(abs, values)) > _LARGEST_FRACTION:
        raise BadRecordError("the coordinates are not fractions of the image's size")
    if len(values) > 4:
        return checked_annotation(label, None, [np.reshape(values, (-1, 2))], score=score)
    x, y, width, height = values
    box = box_between(x - width / 2, y - height / 2, x + width / 2, y + height / 2)
    return checked_annotation(label, box, score=score)


def lengths_with_visibilities(rows: Sequence[Row]) -> set[int]:
    """All objects of a data set have as many keypoints, so one row that shows them speaks for all of its length."""
    return {len(row) for row in rows if len(row) > _BOX_AND_SCORE and _has_visibilities(row[4:])}


def resemble_keypoints(rows: Sequence[Row]) -> bool:
    """Whether rows that could be polygons are far more likely to be boxes with keypoints."""
    if len(lengths := {len(row) for row in rows}) != 1 or min(lengths) <= _BOX_AND_SCORE:
        return False
    table = np.array(rows)
    centres, sizes, rest = table[:, None, :2], table[:, None, 2:4], table[:, 4:]

    def in_box(places: np.ndarray) -> np.ndarray:
        return (np.abs(places - centres) <= sizes / 2 + _SLACK).all(axis=2)

    # The second corner of a polygon lies among the others. A box's size, taken for a point, lies anywhere.
    if in_box(sizes).all() or (np.abs(centres - 0.5) + sizes / 2 > 0.5 + _SLACK).any():
        return False
    layouts = (rest.reshape(len(rows), -1, step)[..., :2] for step in (2, 3) if rest.shape[1] % step == 0)
    # A keypoint that was not marked lies at (0, 0).
    return any((in_box(keypoints) | ~keypoints.any(axis=2)).all() for keypoints in layouts)


def _has_visibilities(rest: Row) -> bool:
    """Whether the numbers after a box are keypoints (x, y, 0 to 2). A polygon along the border also has 0s and 1s."""
    flags = set(rest[2::3].tolist())
    return len(rest) % 3 == 0 and flags <= {0, 1, 2} and (2 in flags or not rest.any())
