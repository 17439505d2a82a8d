"""Writing COCO: data-set files, which are also what detections are written as, and bare lists of results."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import PurePosixPath
from typing import Any

import msgspec
import numpy as np

from shapestudio.annotations import AnnotatedImage, Annotation, Category
from shapestudio.io.formats.coco import IMAGE_FIELDS, OBJECT_FIELDS
from shapestudio.io.formats.exporting import (
    AS_READ,
    OWN_INFO,
    Export,
    Files,
    area,
    geometry_digest,
    plain_details,
    rounded,
    with_suffix,
    written_rings,
)
from shapestudio.io.formats.image_copies import copied, copy_names
from shapestudio.io.formats.splits import in_split_folders, is_split

EachImage = Iterable[Sequence[Annotation]]
"""The annotations of each of an export's images in turn, so that only one image's need be in memory."""


def coco_pieces(export: Export, annotations: EachImage) -> Iterator[bytes]:
    table = export.categories
    categories = [_category_record(one, place) for place, one in enumerate(table.listed)]
    head = {"info": OWN_INFO, "licenses": [], **export.extra}
    head["categories"] = [*(_category_record(one, None) for one in table.headings), *categories]
    yield msgspec.json.encode(head).removesuffix(b"}") + b',"images":['
    yield from _listed(_image_record(export, *pair) for pair in zip(export.images, export.image_ids, strict=True))
    yield b'],"annotations":['
    numbers = count(1)
    yield from _listed({"id": next(numbers)} | record for record in _records(export, annotations))
    yield b"]}\n"


def result_pieces(export: Export, annotations: EachImage) -> Iterator[bytes]:
    """As pycocotools' `loadRes` takes them. It needs a score, so a person's object gets 1."""
    yield b"["
    yield from _listed({"score": 1.0} | record for record in _records(export, annotations) if not record["iscrowd"])
    yield b"]\n"


def write_coco_folders(export: Export) -> Files:
    """A folder for each part of the split, with its images and a file that lists only those."""
    given = [
        replace(image, source_id=image_id) for image, image_id in zip(export.images, export.image_ids, strict=True)
    ]
    names = in_split_folders(given, copy_names(export))
    # Trainers keep what they work out for an image under its stem.
    export.check_distinct(with_suffix(name, "") for name in names)
    folders: dict[str, list[AnnotatedImage]] = {}
    has_folders = is_split(given)
    for image, name in zip(given, names, strict=True):
        folder, _, inner = name.partition("/") if has_folders else ("", "", name)
        folders.setdefault(folder, []).append(replace(image, name=inner, path=export.target / name))
    for folder, images in folders.items():
        file = PurePosixPath(folder, "_annotations.coco.json")
        part = replace(export, images=images, target=export.target / file)
        yield str(file), b"".join(coco_pieces(part, (image.annotations for image in images)))
    for (image, _, _), name in zip(export.each_image(), names, strict=True):
        yield from copied(export, image, name)


def _listed(records: Iterable[dict[str, Any]]) -> Iterator[bytes]:
    return ((b"," if index else b"") + msgspec.json.encode(record) for index, record in enumerate(records))


def _category_record(category: Category, place: int | None) -> dict[str, Any]:
    record = {"id": category.id, "name": category.name, "supercategory": "", **category.extra}
    if category.keypoints:
        record["keypoints"] = category.keypoints
        record.setdefault("skeleton", [])  # pycocotools draws no keypoints without one.
    return record if category.number in (place, None) else record | {"yolo_number": category.number}


def _image_record(export: Export, image: AnnotatedImage, image_id: int | str) -> dict[str, Any]:
    assert image.size is not None
    record: dict[str, Any] = {
        "id": image_id,
        "file_name": image.name,
        "width": int(image.size[0]),
        "height": int(image.size[1]),
    }
    optional = {"path": export.way_to(image), "split": image.split, "tags": image.tags}
    record |= {name: value for name, value in image.extra.items() if name not in IMAGE_FIELDS}
    record |= {name: value for name, value in optional.items() if value}
    return record if image.finished else record | {"finished": False}


def _records(export: Export, annotations: EachImage) -> Iterator[dict[str, Any]]:
    for image_id, of_image in zip(export.image_ids, annotations, strict=True):
        for one in of_image:
            yield {"image_id": image_id, "category_id": export.categories.of(one).id} | _record(one)


def _record(one: Annotation) -> dict[str, Any]:
    box, rings = one.box, written_rings(one)
    record = {
        "bbox": rounded([box.left, box.top, box.width, box.height]),
        "area": area(one, rings),
        "iscrowd": int(one.crowd),
        "segmentation": [rounded(ring.ravel()) for ring in rings],
        "outline": [rounded(stroke) for stroke in one.strokes],
    }
    record |= {name: value for name, value in one.extra.items() if name not in OBJECT_FIELDS}
    if (as_read := one.extra.get(AS_READ)) and as_read["digest"] == geometry_digest(one):
        record |= as_read["fields"]
    if one.score is not None:
        record["score"] = float(one.score)
    if one.keypoints is not None:
        record["keypoints"] = [value for point in _flagged(one.keypoints) for value in point]
        record["num_keypoints"] = int(np.count_nonzero(one.keypoints[:, 2]))
    if one.keypoint_scores:
        record["keypoint_scores"] = one.keypoint_scores
    if one.outline_points is not None:
        record["outline_points"] = rounded(one.outline_points)
    if one.clicks is not None:
        record["clicks"] = _flagged(one.clicks)
    if one.model_points is not None:
        record["model_points"] = rounded(one.model_points)
    if one.pose is not None:
        record["pose"] = rounded(one.pose)
    optional = {"attributes": dict(one.attributes), "details": plain_details(one)}
    return record | {name: value for name, value in optional.items() if value}


def _flagged(points: np.ndarray) -> list[list[float]]:
    """Rows of x, y and a flag. A flag is a whole number, unless it is a model's confidence."""
    return [[x, y, int(flag) if flag.is_integer() else flag] for x, y, flag in rounded(points)]
