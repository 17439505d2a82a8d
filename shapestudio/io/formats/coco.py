"""Reading COCO data-set files."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from shapestudio.annotations import Annotation, Category
from shapestudio.errors import InputError
from shapestudio.geometry.masks import mask_to_polygons
from shapestudio.io.formats.categories import CATEGORY_ID
from shapestudio.io.formats.exporting import AS_READ, SEARCHED, area, geometry_digest, silhouette
from shapestudio.io.formats.locating import local_path, usual_folders
from shapestudio.io.formats.records import (
    CROWD,
    MAX_CLASS_NUMBER,
    BadRecordError,
    Entry,
    Listing,
    box_between,
    checked_annotation,
    class_name,
    declared_size,
    four_numbers,
    numbers,
    plain,
    points,
    text,
    triples,
)
from shapestudio.io.formats.run_lengths import decode_runs, expand_counts
from shapestudio.io.formats.shapes import turned
from shapestudio.io.formats.splits import split_named, subset_split

MAX_CLICKS = 1000
"""On one object. Outlining runs a network for each."""

_FILE_FIELDS = {"images", "annotations", "categories", "licenses", "written_by"}
IMAGE_FIELDS = {"id", "file_name", "width", "height", "finished", "path"}
OBJECT_FIELDS = {"id", "image_id", "category_id", "bbox", "area", CROWD, "segmentation", "outline", "score", "details"}
OBJECT_FIELDS |= {"keypoints", "num_keypoints", "clicks", "model_points", "outline_points", "written_by", AS_READ}


def is_coco(document: Any) -> bool:
    return isinstance(document, dict) and isinstance(document.get("images"), list)


def is_result_list(document: Any) -> bool:
    return isinstance(document, list) and any(isinstance(first, dict) and "image_id" in first for first in document[:1])


def read_coco(source: Path, document: dict[str, Any], listing: Listing) -> None:
    records, objects = document.get("categories") or [], document.get("annotations") or []
    if not isinstance(records, list) or not isinstance(objects, list):
        raise InputError(f"{source}: `categories` and `annotations` must be lists")
    captions = sum(map(_is_caption, objects))
    categories = _read_categories(source, records, objects, listing)
    entries = _read_images(source, document["images"], _read_head(source, document, listing), listing)
    read_objects(source, objects, entries, categories, listing)
    if "annotations" not in document or 0 < captions == len(objects):
        listing.notes.append(f"{source}: lists images but no objects, so they do not count as finished")
        for entry in entries.values():
            entry.finished, entry.implied = False, True
    elif captions:
        listing.notes.append(f"{source}: captions are not read ({captions:,})")
    found = [one.is_detection for entry in entries.values() for one in entry.annotations]
    if all(found) and (found or SEARCHED in document):
        for entry in entries.values():
            entry.by_model = True
    else:
        listing.extra.pop(SEARCHED, None)
    listing.entries += entries.values()


def read_objects(
    source: Path, objects: list[Any], entries: Mapping[str, Entry], categories: Mapping[str, Category], listing: Listing
) -> None:
    """Add each record to its entry. Entries and categories are given by the `key` of their id."""
    first_named = {one.name: one for one in reversed(list(categories.values()))}
    has_orphans = False
    for number, record in enumerate(objects, 1):
        if _is_caption(record):
            continue
        fields = record if isinstance(record, dict) else {}
        entry = entries.get(key(fields["image_id"])) if "image_id" in fields else None
        has_orphans |= entry is None
        which = f"id {fields['id']!r}" if "id" in fields else f"number {number}"
        with listing.record(source, f"annotation {which}", entry):
            if entry is None:
                raise BadRecordError(f"no image has the id {record['image_id']!r}")
            if (category := categories.get(key(record["category_id"]))) is None:
                raise BadRecordError(f"no category has the id {record['category_id']!r}")
            try:
                entry.add(_annotation(record, category, entry.size, is_first=first_named[category.name] is category))
            except BadRecordError as error:
                raise BadRecordError(f"{error} ({category.name} in {entry.name})") from None
    for entry in entries.values() if has_orphans else ():
        # An object without an image may be that of any image without objects.
        entry.finished &= bool(entry.annotations)


def key(identifier: Any) -> str:
    """The same for 7, 7.0 and "7"."""
    return str(identifier).removesuffix(".0") if isinstance(identifier, float) else str(identifier)


def _id(identifier: Any) -> int | str:
    if isinstance(identifier, int) or (isinstance(identifier, float) and identifier.is_integer()):
        return int(identifier)
    return text(identifier, "id")


def _is_caption(record: Any) -> bool:
    return isinstance(record, dict) and "caption" in record and "category_id" not in record


def _others(record: dict[str, Any], known: set[str]) -> dict[str, Any]:
    return plain({name: value for name, value in record.items() if name not in known})


def _read_head(source: Path, document: dict[str, Any], listing: Listing) -> dict[str, Any]:
    """Returns the new ids of licences, where an earlier file used theirs for other ones."""
    new_ids = {}
    with listing.record(source, "its description"):
        listing.extra = _others(document, _FILE_FIELDS) | listing.extra
        given = plain({"all": document.get("licenses") or []})["all"]
        if not isinstance(given, list) or not isinstance(known := listing.extra.get("licenses"), list):
            listing.extra.setdefault("licenses", given)
            return {}
        for licence in (one for one in given if one not in known):
            taken = {key(one.get("id")) for one in known if isinstance(one, dict)}
            if isinstance(licence, dict) and key(old := licence.get("id")) in taken:
                licence["id"] = new_ids[key(old)] = 1 + max(map(int, filter(str.isdecimal, taken)), default=0)
            known.append(licence)
    return new_ids


def _read_categories(source: Path, records: list[Any], objects: list[Any], listing: Listing) -> dict[str, Category]:
    categories: dict[str, Category] = {}
    for number, record in enumerate(records, 1):
        with listing.record(source, f"category number {number}"):
            yolo_number = record.get("yolo_number")
            categories[key(record["id"])] = Category(
                class_name(record["name"]),
                _id(record["id"]),
                yolo_number if isinstance(yolo_number, int) and 0 <= yolo_number <= MAX_CLASS_NUMBER else None,
                tuple(text(name, "name for a keypoint") for name in record.get("keypoints") or ()),
                _others(record, {"id", "name", "yolo_number", "keypoints"}),
            )
    used = {key(one.get("category_id")) for one in objects if isinstance(one, dict)}
    parents = {str(one.extra.get("supercategory")) for one in categories.values()}
    order = sorted(categories, key=lambda id_: (len(id_), id_)) if all(map(str.isdecimal, categories)) else categories
    classes = {}
    for id_ in order:
        one = categories[id_]
        is_parent = one.extra.get("supercategory") == "none" and one.name != "none" and one.name in parents
        if id_ not in used and (is_parent or one.name == "_background_"):
            listing.headings.append(replace(one, is_heading=True))
        else:
            classes[id_] = one
    if any(one.number is not None for one in classes.values()):
        # We write a number only where it is not the category's place.
        for place, (id_, one) in enumerate(classes.items()):
            classes[id_] = one if one.number is not None else replace(one, number=place)
    listing.declare(list(classes.values()))
    return classes


def _read_images(source: Path, images: list[Any], licence_ids: dict[str, Any], listing: Listing) -> dict[str, Entry]:
    subset = source.stem.rpartition("_")[2] if "_" in source.stem else source.stem
    split = split_named(*reversed(re.split(r"[_. ]", source.stem)), *source.stem.split("-"), source.parent.name)
    # The subset is only a guess from the file's name, so a path that holds as it stands comes first.
    folders = [source.parent, *usual_folders(source, subset)]
    entries: dict[str, Entry] = {}
    ambiguous = set()
    for number, image in enumerate(images, 1):
        with listing.record(source, f"image number {number}"):
            identifier, name, extra = image["id"], text(image["file_name"], "file name"), _others(image, IMAGE_FIELDS)
            if key(extra.get("license")) in licence_ids:
                extra["license"] = licence_ids[key(extra["license"])]
            has_tags = isinstance(extra.get("tags"), list) and all(isinstance(tag, str) for tag in extra["tags"])
            entry = Entry(
                source,
                name,
                folders,
                declared_size(image.get("width"), image.get("height")),
                finished=image.get("finished") is not False,
                source_id=_id(identifier),
                subset=subset if subset.lower().startswith(("train", "val", "test")) else "",
                path=local_path(source.parent, image["path"]) if isinstance(image.get("path"), str) else None,
                split=subset_split(extra.pop("split")) if isinstance(extra.get("split"), str) else split,
                tags=extra.pop("tags") if has_tags else [],
                extra=extra,
            )
            if (other := entries.setdefault(key(identifier), entry)).name != name:
                ambiguous.add(key(identifier))
                raise BadRecordError(f"{other.name} and {name} share the id {identifier!r}, so both are left out")
    return {id_: entry for id_, entry in entries.items() if id_ not in ambiguous}


def _annotation(
    record: dict[str, Any], category: Category, size: tuple[int, int] | None, *, is_first: bool
) -> Annotation:
    extra: dict[str, Any] = _others(record, OBJECT_FIELDS) | ({} if is_first else {CATEGORY_ID: category.id})
    attributes = extra.pop("attributes") if isinstance(extra.get("attributes"), dict) else {}
    box, polygons = None, _polygons(record.get("segmentation"), size)
    keypoints = _keypoints(record["keypoints"], len(category.keypoints)) if record.get("keypoints") else None
    # Tools write four zeros where nobody drew a box.
    if record.get("bbox") and not (record["bbox"] == [0] * 4 and (polygons or keypoints is not None)):
        x, y, width, height = four_numbers(record["bbox"])
        box = box_between(x, y, x + width, y + height)
        # CVAT writes a rotated box as it was before it was turned.
        if not polygons and isinstance(degrees := attributes.get("rotation"), int | float) and degrees % 360:
            polygons, box = [turned(box.corners, attributes.pop("rotation"))], None
    has_match = record.get("model_points") is not None
    has_scores = keypoints is not None and _are_scores(extra.get("keypoint_scores"), len(keypoints))
    one = checked_annotation(
        category.name,
        box,
        polygons,
        [points(stroke) for stroke in record.get("outline") or []],
        record.get("score"),
        record.get("details"),
        keypoints=keypoints,
        keypoint_scores=tuple(extra.pop("keypoint_scores")) if has_scores else (),
        outline_points=points(record["outline_points"]) if record.get("outline_points") else None,
        clicks=_clicks(record["clicks"]) if record.get("clicks") else None,
        model_points=points(record["model_points"]) if has_match else None,
        pose=numbers(extra.pop("pose")).reshape(2, 3) if has_match and "pose" in extra else None,
        crowd=record.get(CROWD) in (1, "1"),
        attributes=attributes,
        extra=extra,
    )
    as_read = {}
    given = record.get("area")
    if isinstance(given, int | float) and given > 0 and abs(given - area(one, silhouette(one))) > 0.01:
        as_read["area"] = given
    if one.crowd and isinstance(record.get("segmentation"), dict):
        as_read["segmentation"] = record["segmentation"]
    if as_read:
        extra[AS_READ] = {"digest": geometry_digest(one), "fields": plain(as_read)}
    return one


def _are_scores(values: Any, count: int) -> bool:
    """Other programs use the field's name for other things, which are then only carried along."""
    if not isinstance(values, list) or len(values) != count:
        return False
    return all(one is None or (type(one) in (int, float) and 0 <= one <= 1) for one in values)


def _keypoints(values: Any, named: int) -> np.ndarray:
    """Converters from pose estimators write NaN or -1 for an unmarked point, and some leave the visibility out."""
    array = np.array(values, dtype=float)
    if named and array.size == 2 * named and (array.size % 3 or array.ravel()[2::3].max() > 2):
        array = np.column_stack([pairs := array.reshape(-1, 2), 2 * (pairs > 0).any(axis=1)])
    if array.size % 3 == 0 and (array.ndim == 1 or array.shape[-1] == 3):
        array = array.reshape(-1, 3)
        array[np.isnan(array).any(axis=1) | (array[:, 2] < 0)] = 0
    return triples(array, "keypoints")


def _clicks(values: Any) -> np.ndarray:
    if len(clicks := triples(values, "clicks")) > MAX_CLICKS:
        raise BadRecordError(f"it has more than the limit of {MAX_CLICKS:,} clicks")
    return clicks


def _polygons(segmentation: Any, size: tuple[int, int] | None) -> Sequence[np.ndarray]:
    if not segmentation:
        return ()
    if isinstance(segmentation, dict):
        return _mask_polygons(segmentation, size)
    if isinstance(segmentation[0], dict):
        return [ring for mask in segmentation for ring in _mask_polygons(mask, size)]
    is_one_ring = not isinstance(segmentation[0], list) or all(np.shape(one) == (2,) for one in segmentation)
    return [points(ring) for ring in ([segmentation] if is_one_ring else segmentation) if ring]


def _mask_polygons(mask: dict[str, Any], size: tuple[int, int] | None) -> Sequence[np.ndarray]:
    counts, (height, width) = mask["counts"], mask["size"]
    left, columns = decode_runs(expand_counts(counts) if isinstance(counts, str) else counts, width, height)
    if size not in (None, (width, height)):
        raise BadRecordError("its mask is {}×{}, but its image {}×{}".format(width, height, *size or ()))
    return mask_to_polygons(columns.T, (left, 0))
