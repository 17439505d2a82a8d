"""LabelMe and X-AnyLabeling: one JSON file for each image."""

import base64
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec
import numpy as np

from shapestudio.annotations import Annotation
from shapestudio.errors import InputError
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.masks import mask_to_polygons
from shapestudio.io.formats.class_lists import nearby_classes
from shapestudio.io.formats.exporting import (
    CLASS_LIST,
    Export,
    Files,
    copied,
    inner_name,
    lines_bytes,
    plain_details,
    rounded,
    with_suffix,
)
from shapestudio.io.formats.locating import usual_folders
from shapestudio.io.formats.records import BadRecordError, Entry, Listing, class_name, declared_size, points, text
from shapestudio.io.formats.shapes import POINTS_ONLY, LooseShape, add_objects, ellipse, polygon
from shapestudio.io.images import IMAGE_SUFFIXES, read_header, read_image

IGNORED_REGION = "__ignore__"
_UNFINISHED_FLAG = "unfinished"


def is_labelme(document: Any) -> bool:
    return isinstance(document, dict) and isinstance(document.get("shapes"), list)


def read_labelme(source: Path, document: dict[str, Any], listing: Listing) -> None:
    nearby_classes(source, listing)
    with listing.record(source, "its image"):
        name = text(document.get("imagePath") or source.stem, "path")
        embedded = _decoded(document["imageData"]) if document.get("imageData") else None
        if embedded and not name.lower().endswith(IMAGE_SUFFIXES):
            name = f"{source.stem}.{_image_format(embedded).lower().replace('jpeg', 'jpg')}"
        entry = Entry(
            source,
            name,
            usual_folders(source),
            declared_size(document.get("imageWidth"), document.get("imageHeight")),
            finished=not (isinstance(flags := document.get("flags"), dict) and flags.get(_UNFINISHED_FLAG)),
            embedded=embedded,
            own_file=True,
            sought_names=[name] if embedded else [name, source.stem],
        )
        shapes = []
        for number, record in enumerate(document["shapes"], 1):
            with listing.record(source, f"shape {number}"):
                if record.get("label") == IGNORED_REGION:
                    entry.finished = False
                    raise BadRecordError(f"{IGNORED_REGION} is no object; the image counts as unfinished")
                shapes.append(read_shape(record, class_name(record.get("label"))))
        add_objects(entry, shapes, listing)
        listing.entries.append(entry)


def read_shape(record: dict[str, Any], label: str) -> LooseShape:
    kind, corners = record.get("shape_type") or "polygon", points(record["points"])
    box = None
    polygons: tuple[np.ndarray, ...] = ()
    strokes: tuple[np.ndarray, ...] = ()
    if kind == "rectangle":
        box = Box.around(corners)
    elif kind in ("polygon", "rotation", "quadrilateral", "oriented_rectangle"):
        polygons = (polygon(corners),)
    elif kind in ("line", "linestrip"):
        strokes = (corners,)
    elif kind == "circle":
        polygons = (ellipse(corners[0], float(np.linalg.norm(corners[1] - corners[0]))),)
    elif kind == "mask":
        polygons = mask_to_polygons(_mask(_decoded(record["mask"])), tuple(np.floor(corners.min(axis=0))))
    else:
        raise BadRecordError(POINTS_ONLY if kind in ("point", "points") else f"the shape type {kind!r} is unknown")
    group = None if record.get("group_id") is None else str(record["group_id"])
    return LooseShape(label, group, box, polygons, strokes, record.get("score"), record.get("details"))


def _decoded(encoded: str) -> bytes:
    try:
        return base64.b64decode(encoded)
    except ValueError:
        raise BadRecordError("the embedded data is not base64") from None


def _image_format(data: bytes) -> str:
    try:
        return read_header(data).format
    except InputError as error:
        raise BadRecordError(error) from error


def _mask(data: bytes) -> np.ndarray:
    try:
        return read_image(data)[..., 0] > 0
    except InputError as error:
        raise BadRecordError(error) from error


def write_labelme(export: Export) -> Files:
    export.check_distinct(with_suffix(inner_name(image), ".json") for image in export.images)
    yield CLASS_LIST, lines_bytes(export.classes)
    for image, width, height in export.each_image():
        name = inner_name(image)
        document = {
            "version": "5.0.1",
            "flags": {} if image.finished else {_UNFINISHED_FLAG: True},
            "shapes": [shape for group, one in enumerate(image.annotations, 1) for shape in _shapes(one, group)],
            "imagePath": PurePosixPath(name).name,
            "imageData": None,
            "imageHeight": height,
            "imageWidth": width,
        }
        yield with_suffix(name, ".json"), msgspec.json.format(msgspec.json.encode(document)) + b"\n"
        yield from copied(image, name)


def _shapes(annotation: Annotation, group: int) -> list[dict[str, Any]]:
    curves = [("rectangle", np.reshape(annotation.box, (2, 2)))]
    curves += [("polygon", ring) for ring in annotation.polygons]
    curves += [("linestrip", stroke) for stroke in annotation.strokes]
    shared: dict[str, Any] = {"label": annotation.label, "group_id": group if len(curves) > 1 else None, "flags": {}}
    shapes = [shared | {"shape_type": kind, "points": rounded(curve)} for kind, curve in curves]
    if annotation.score is not None:
        shapes[0]["score"] = float(annotation.score)
    if annotation.details:
        shapes[0]["details"] = plain_details(annotation)
    return shapes
