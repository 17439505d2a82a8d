"""COCO data-set files, which are also what detections are written as."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from shapestudio.annotations import AnnotatedImage, Annotation
from shapestudio.errors import InputError
from shapestudio.geometry.masks import mask_to_polygons, ring_area
from shapestudio.io.formats.exporting import Export, plain_details, rounded, silhouette
from shapestudio.io.formats.locating import local_path, usual_folders
from shapestudio.io.formats.records import (
    BadRecordError,
    Entry,
    Listing,
    box_between,
    checked_annotation,
    class_name,
    declared_size,
    four_numbers,
    points,
    text,
)
from shapestudio.io.formats.run_lengths import decode_runs, expand_counts

_CROWD = "iscrowd"


def is_coco(document: Any) -> bool:
    return isinstance(document, dict) and isinstance(document.get("images"), list)


def is_result_list(document: Any) -> bool:
    return isinstance(document, list) and any(isinstance(first, dict) and "image_id" in first for first in document[:1])


def read_coco(source: Path, document: dict[str, Any], listing: Listing) -> None:
    categories, objects = document.get("categories") or [], document.get("annotations") or []
    if not isinstance(categories, list) or not isinstance(objects, list):
        raise InputError(f"{source}: `categories` and `annotations` must be lists")
    labels = _read_categories(source, categories, listing)
    entries = _read_images(source, document["images"], listing)
    for number, record in enumerate(objects, 1):
        which = f"id {record['id']!r}" if isinstance(record, dict) and "id" in record else f"number {number}"
        with listing.record(source, f"annotation {which}"):
            if "caption" in record and "category_id" not in record:
                continue
            if (entry := entries.get(_key(record["image_id"]))) is None:
                raise BadRecordError(f"no image has the id {record['image_id']!r}")
            if (label := labels.get(_key(record["category_id"]))) is None:
                raise BadRecordError(f"no category has the id {record['category_id']!r}")
            try:
                entry.add(_annotation(record, label))
            except BadRecordError as error:
                raise BadRecordError(f"{error} ({label} in {entry.name})") from None
    listing.entries += entries.values()


def _key(identifier: Any) -> str:
    """The same for 7, 7.0 and "7"."""
    return str(identifier).removesuffix(".0") if isinstance(identifier, float) else str(identifier)


def _read_categories(source: Path, categories: list[Any], listing: Listing) -> dict[str, str]:
    labels = {}
    for number, category in enumerate(categories, 1):
        with listing.record(source, f"category number {number}"):
            labels[_key(category["id"])] = class_name(category["name"])
    order = sorted(labels, key=lambda key: (len(key), key)) if all(map(str.isdecimal, labels)) else list(labels)
    listing.classes += [labels[key] for key in order if labels[key] != "_background_"]
    return labels


def _read_images(source: Path, images: list[Any], listing: Listing) -> dict[str, Entry]:
    subset = source.stem.rpartition("_")[2] if "_" in source.stem else source.stem
    folders = usual_folders(source, subset)
    # The subset is only a guess from the file's name, so a path that holds as it stands comes first.
    folders.insert(0, source.parent)
    entries: dict[str, Entry] = {}
    ambiguous = set()
    for number, image in enumerate(images, 1):
        with listing.record(source, f"image number {number}"):
            identifier, name = image["id"], text(image["file_name"], "file name")
            entry = Entry(
                source,
                name,
                folders,
                declared_size(image.get("width"), image.get("height")),
                finished=image.get("finished") is not False,
                source_id=identifier if isinstance(identifier, int) else text(_key(identifier), "id"),
                subset=subset if subset.lower().startswith(("train", "val", "test")) else "",
                path=local_path(source.parent, image["path"]) if isinstance(image.get("path"), str) else None,
            )
            if (other := entries.setdefault(_key(identifier), entry)).name != name:
                ambiguous.add(_key(identifier))
                raise BadRecordError(f"{other.name} and {name} share the id {identifier!r}, so both are left out")
    return {key: entry for key, entry in entries.items() if key not in ambiguous}


def _annotation(record: dict[str, Any], label: str) -> Annotation:
    box = None
    if record.get("bbox"):
        x, y, width, height = four_numbers(record["bbox"])
        box = box_between(x, y, x + width, y + height)
    details = dict(record.get("details") or {}) | ({_CROWD: True} if record.get(_CROWD) in (1, "1") else {})
    strokes = [points(stroke) for stroke in record.get("outline") or []]
    return checked_annotation(label, box, _polygons(record.get("segmentation")), strokes, record.get("score"), details)


def _polygons(segmentation: Any) -> Sequence[np.ndarray]:
    if not segmentation:
        return ()
    if isinstance(segmentation, dict):
        counts, (height, width) = segmentation["counts"], segmentation["size"]
        left, columns = decode_runs(expand_counts(counts) if isinstance(counts, str) else counts, width, height)
        return mask_to_polygons(columns.T, (left, 0))
    return [points(ring) for ring in (segmentation if isinstance(segmentation[0], list) else [segmentation])]


def write_coco(export: Export) -> bytes:
    return b"".join(coco_pieces(export, (image.annotations for image, _, _ in export.each_image())))


def coco_pieces(export: Export, annotations: Iterable[Sequence[Annotation]]) -> Iterator[bytes]:
    """The file bit by bit, so that only one image's annotations need be in memory."""
    category_ids = {name: number for number, name in enumerate(export.classes, 1)}
    categories = [{"id": number, "name": name, "supercategory": ""} for name, number in category_ids.items()]
    image_ids, numbers = list(_image_ids(export.images)), count(1)
    head = {"info": {"description": "Written by Shape Studio"}, "licenses": [], "categories": categories}
    yield msgspec.json.encode(head).removesuffix(b"}") + b',"images":['
    yield from _listed(_image_record(export, *pair) for pair in zip(export.images, image_ids, strict=True))
    yield b'],"annotations":['
    yield from _listed(
        {"id": next(numbers), "image_id": image_id, "category_id": category_ids[one.label]} | _record(one)
        for image_id, of_image in zip(image_ids, annotations, strict=True)
        for one in of_image
    )
    yield b"]}\n"


def _listed(records: Iterable[dict[str, Any]]) -> Iterator[bytes]:
    return ((b"," if index else b"") + msgspec.json.encode(record) for index, record in enumerate(records))


def _image_record(export: Export, image: AnnotatedImage, image_id: int | str) -> dict[str, Any]:
    assert image.size is not None
    record = {"id": image_id, "file_name": image.name, "width": int(image.size[0]), "height": int(image.size[1])}
    if way := export.way_to(image):
        record["path"] = way
    return record if image.finished else record | {"finished": False}


def _image_ids(images: Sequence[AnnotatedImage]) -> Iterator[int | str]:
    """The id that each image came with, or a new one if it has none or an earlier image has taken it."""
    reserved = {str(image.source_id) for image in images}
    unused = (number for number in count(1) if str(number) not in reserved)
    taken = set()
    for image in images:
        yield next(unused) if image.source_id is None or str(image.source_id) in taken else image.source_id
        taken.add(str(image.source_id))


def _record(annotation: Annotation) -> dict[str, Any]:
    box, rings, details = annotation.box, silhouette(annotation), plain_details(annotation)
    record = {
        "bbox": rounded([box.left, box.top, box.width, box.height]),
        "area": rounded(sum(map(ring_area, rings)) or box.area),
        _CROWD: int(details.pop(_CROWD, False)),
        "segmentation": [rounded(ring.ravel()) for ring in rings if len(ring) >= 3],
        "outline": [rounded(stroke) for stroke in annotation.strokes],
    }
    if annotation.score is not None:
        record["score"] = float(annotation.score)
    return record | ({"details": details} if details else {})
