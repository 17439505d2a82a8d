"""CSV for spreadsheets: a row for each object, and one for each image that has none."""

from collections.abc import Sequence
from decimal import Decimal

from shapestudio.io.documents import csv_bytes
from shapestudio.io.formats.exporting import Export, decimal, plain_details

_COLUMNS = ("image", "image_width", "image_height", "finished", "class", "left", "top", "right", "bottom", "score")


def write_csv(export: Export) -> bytes:
    details = list(dict.fromkeys(key for image in export.images for one in image.annotations for key in one.details))
    rows: list[Sequence[object]] = [[*_COLUMNS, *details]]
    for image, width, height in export.each_image():
        start = [image.name, width, height, int(image.finished)]
        for one in image.annotations:
            score = None if one.score is None else round(float(one.score), 6)
            sides = (Decimal(decimal(side)) for side in one.box)
            rows.append([*start, one.label, *sides, score, *map(plain_details(one).get, details)])
        if not image.annotations:
            rows.append(start + [None] * (len(rows[0]) - len(start)))
    return csv_bytes(rows)
