"""LabelMe and X-AnyLabeling: one JSON file for each image."""

import base64
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from shapestudio.annotations import Annotation
from shapestudio.errors import InputError
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.masks import mask_to_polygons
from shapestudio.geometry.polygons import simple_rings
from shapestudio.io.formats.categories import keypoint_names
from shapestudio.io.formats.class_lists import declare_nearby_names
from shapestudio.io.formats.exporting import CLASS_LIST, Export, Files, lines_bytes, plain_details, rounded, with_suffix
from shapestudio.io.formats.image_copies import copied, copy_names
from shapestudio.io.formats.locating import usual_folders
from shapestudio.io.formats.records import (
    CROWD,
    BadRecordError,
    Entry,
    Listing,
    class_name,
    declared_size,
    four_numbers,
    plain,
    points,
    text,
)
from shapestudio.io.formats.shapes import UNMARKED, LooseShape, add_objects, ellipse, group_numbers, polygon
from shapestudio.io.formats.splits import in_split_folders
from shapestudio.io.images import IMAGE_SUFFIXES, read_header, read_image

IGNORED_REGION = "__ignore__"
_UNFINISHED_FLAG = "unfinished"
_FILE_FIELDS = {
    "version",
    "flags",
    "shapes",
    "imagePath",
    "imageData",
    "imageWidth",
    "imageHeight",
    "lineColor",
    "fillColor",
}
_SHAPE_FIELDS = {"label", "points", "group_id", "shape_type", "flags", "mask", "line_color", "fill_color", "direction"}
_SHAPE_FIELDS |= {"attributes", "description", "difficult", "score", "details", "keypoint_names", "box_margins"}


def is_labelme(document: Any) -> bool:
    return isinstance(document, dict) and isinstance(document.get("shapes"), list)


def read_labelme(source: Path, document: dict[str, Any], listing: Listing) -> None:
    declare_nearby_names(source, listing)
    listing.sources.append(source)
    with listing.record(source, "its image"):
        name = text(document.get("imagePath") or source.stem, "path")
        embedded = _decoded(document["imageData"]) if document.get("imageData") else None
        if embedded and not name.lower().endswith(IMAGE_SUFFIXES):
            name = f"{source.stem}.{_image_format(embedded).lower().replace('jpeg', 'jpg')}"
        flags = [text(flag, "name for a flag") for flag, is_set in _mapping(document.get("flags")).items() if is_set]
        entry = Entry(
            source,
            name,
            usual_folders(source),
            declared_size(document.get("imageWidth"), document.get("imageHeight")),
            finished=_UNFINISHED_FLAG not in flags,
            embedded=embedded,
            own_file=True,
            sought_names=[name] if embedded else [name, source.stem],
            tags=[flag for flag in flags if flag != _UNFINISHED_FLAG],
            extra=_others(document, _FILE_FIELDS),
        )
        shapes = []
        for number, record in enumerate(document["shapes"], 1):
            with listing.record(source, f"shape {number}", entry):
                if record.get("label") == IGNORED_REGION:
                    raise BadRecordError(f"{IGNORED_REGION} is no object; the image counts as unfinished")
                shape = read_shape(record, class_name(record.get("label")))
                # X-AnyLabeling keeps a model's scores after a person has checked the image.
                is_checked = document.get("checked") is True and shape.score is not None
                shapes.append(
                    replace(shape, details=_mapping(shape.details) | {"traced": True}) if is_checked else shape
                )
        add_objects(entry, shapes, listing)
        listing.entries.append(entry)


def read_shape(record: dict[str, Any], label: str) -> LooseShape:
    kind, corners = record.get("shape_type") or "polygon", points(record["points"])
    group = record.get("group_id")
    group = group if group is None or isinstance(group, int) else text(group, "group")
    attributes = _mapping(record.get("flags")) | _mapping(record.get("attributes"))
    attributes |= {name: record[name] for name in ("description", "difficult") if record.get(name)}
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
    elif kind in ("point", "points"):
        visibility = 1 if attributes.get("difficult") or attributes.get("occluded") else 2
        named = {
            f"{label} {place + 1}" if place else label: (*point, visibility) for place, point in enumerate(corners)
        }
        return LooseShape(label, group, keypoints=named, is_points=True)
    else:
        raise BadRecordError(f"the shape type {kind!r} is unknown")
    return LooseShape(
        label,
        group,
        box,
        polygons,
        strokes,
        record.get("score"),
        record.get("details"),
        attributes,
        {class_name(name): UNMARKED for name in record.get("keypoint_names") or ()},
        margins=four_numbers(record["box_margins"]) if "box_margins" in record else None,
        extra=_others(record, _SHAPE_FIELDS),
    )


def _others(record: dict[str, Any], known: set[str]) -> dict[str, Any]:
    return plain({name: value for name, value in record.items() if name not in known and value})


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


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
    names = in_split_folders(export.images, copy_names(export))
    export.check_distinct(with_suffix(name, ".json") for name in names)
    yield CLASS_LIST, lines_bytes(export.classes)
    for (image, width, height), name in zip(export.each_image(), names, strict=True):
        objects = [_shapes(one, keypoint_names(export.categories.of(one), one)) for one in image.annotations]
        groups = group_numbers(image.annotations, list(map(len, objects)))
        document = {
            "version": "5.0.1",
            "flags": dict.fromkeys([*image.tags, *([] if image.finished else [_UNFINISHED_FLAG])], True),
            "shapes": [
                one | {"group_id": group} for shapes, group in zip(objects, groups, strict=True) for one in shapes
            ],
            "imagePath": PurePosixPath(name).name,
            "imageData": None,
            "imageHeight": height,
            "imageWidth": width,
        }
        yield with_suffix(name, ".json"), msgspec.json.format(msgspec.json.encode(document)) + b"\n"
        yield from copied(export, image, name)


def _shapes(one: Annotation, names: list[str]) -> list[dict[str, Any]]:
    """labelme unites the shapes of a group, so a rectangle would fill the box of an object that has polygons."""
    rings = simple_rings(one.polygons)
    curves = [("polygon", ring) for ring in rings] or [("rectangle", np.reshape(one.box, (2, 2)))]
    curves += [("linestrip", stroke) for stroke in one.strokes]
    shapes = [_shape(one.label, kind, curve) for kind, curve in curves]
    attributes = {**one.attributes, **({CROWD: True} if one.crowd else {})}
    shapes[0]["flags"] = {name: value for name, value in attributes.items() if isinstance(value, bool)}
    margins = rounded(np.subtract(one.box, Box.around(np.concatenate(rings)))) if rings else []
    optional = {
        "description": attributes.pop("description") if isinstance(attributes.get("description"), str) else None,
        "attributes": {name: value for name, value in attributes.items() if not isinstance(value, bool)},
        "details": plain_details(one),
        "box_margins": margins if any(margins) else None,
        "keypoint_names": names,
    }
    shapes[0] |= {name: value for name, value in optional.items() if value}
    if one.score is not None:
        shapes[0]["score"] = float(one.score)
    for name, (x, y, visibility) in zip(names, () if one.keypoints is None else one.keypoints, strict=True):
        if visibility > 0:
            shapes.append(_shape(name, "point", [[x, y]]) | ({"flags": {"occluded": True}} if visibility == 1 else {}))
    return shapes


def _shape(label: str, kind: str, corners: ArrayLike) -> dict[str, Any]:
    return {"label": label, "flags": {}, "shape_type": kind, "points": rounded(corners)}
