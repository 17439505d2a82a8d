"""CSV for spreadsheets: a row for each object, and one for each image that has none."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from shapestudio.annotations import AnnotatedImage, Annotation
from shapestudio.io.documents import csv_bytes
from shapestudio.io.formats.attributes import as_text
from shapestudio.io.formats.exporting import Export, decimal, plain_details

_COLUMNS = ("image", "image_width", "image_height", "finished", "class", "left", "top", "right", "bottom", "score")


def write_csv(export: Export) -> bytes:
    of_objects = list(dict.fromkeys(key for image in export.images for one in image.annotations for key in _more(one)))
    of_images = list(dict.fromkeys(key for image in export.images for key in _more_of_image(image)))
    rows: list[Sequence[object]] = [[*_COLUMNS, *of_objects, *of_images]]
    for image, width, height in export.each_image():
        start, end = [image.name, width, height, int(image.finished)], list(map(_more_of_image(image).get, of_images))
        for one in image.annotations:
            score = None if one.score is None else round(float(one.score), 6)
            sides = (Decimal(decimal(side)) for side in one.box)
            rows.append([*start, one.label, *sides, score, *map(_more(one).get, of_objects), *end])
        if not image.annotations:
            rows.append(start + [None] * (len(rows[0]) - len(start) - len(end)) + end)
    return csv_bytes(rows)


def _more(annotation: Annotation) -> dict[str, Any]:
    """An attribute whose name another column has gets a prefix."""
    cells = plain_details(annotation) | ({"iscrowd": True} if annotation.crowd else {})
    for name, value in annotation.attributes.items():
        column = f"attribute {name}" if name in (*_COLUMNS, *cells, "split", "tags") else name
        cells[column] = value if isinstance(value, int | float) else as_text(value)
    return cells


def _more_of_image(image: AnnotatedImage) -> dict[str, str]:
    return {name: value for name, value in {"split": image.split, "tags": "; ".join(image.tags)}.items() if value}
