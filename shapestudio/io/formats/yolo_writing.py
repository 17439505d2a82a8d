"""Writing YOLO as Ultralytics lays it out."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import yaml

from shapestudio.annotations import Annotation
from shapestudio.errors import InputError
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.polygons import one_ring
from shapestudio.io.formats.exporting import (
    CLASS_LIST,
    FLIP_ORDER,
    UNFINISHED_LIST,
    Export,
    Files,
    lines_bytes,
    silhouette,
    with_suffix,
)
from shapestudio.io.formats.image_copies import copied, copy_names
from shapestudio.io.formats.splits import in_split_folders, is_split, split_named
from shapestudio.io.formats.splitting import TEST, TRAIN, VAL, Split, dealt
from shapestudio.landmarks.sides import counterparts

Rows = Literal["boxes", "polygons", "oriented", "pose"]


def write_yolo(export: Export, *, rows: Rows) -> Files:
    names = in_split_folders(export.images, [_without_layout(name) for name in copy_names(export)])
    labels = [f"labels/{with_suffix(name, '.txt')}" for name in names]
    export.check_distinct(labels)
    for image, label in zip(export.images, labels, strict=True):
        if Path(label).name.lower() in (CLASS_LIST, UNFINISHED_LIST):
            raise InputError(f"{export.target}: the labels of {image.path} would pass for a list; rename the image")
    objects = [one for image in export.images for one in image.annotations if not one.crowd]
    keypoints = max((len(one.keypoints) for one in objects if one.keypoints is not None), default=0) * (rows == "pose")
    if rows == "pose" and not keypoints:
        export.notes.append("no object has keypoints, so the rows are plain boxes")
    if plain := rows == "polygons" and sum(not silhouette(one) for one in objects):
        export.notes.append(f"objects without an outline became rectangles ({plain:,})")
    if plain := rows == "oriented" and sum(not (one.polygons or one.strokes) for one in objects):
        export.notes.append(f"objects without an outline got upright boxes ({plain:,})")
    export.note_overhangs()
    parts, lists = _parts(export, names)
    yield "data.yaml", _description(export, parts, keypoints)
    yield from ((name, lines_bytes(lines)) for name, lines in lists.items())
    # Without its crowds, an image has objects that have no box.
    whole = (image.finished and not any(one.crowd for one in image.annotations) for image in export.images)
    if unfinished := [label for label, is_whole in zip(labels, whole, strict=True) if not is_whole]:
        yield UNFINISHED_LIST, lines_bytes(unfinished)
    for (image, width, height), name, label in zip(export.each_image(), names, labels, strict=True):
        lines = [
            " ".join([str(export.categories.of(one).number), *_values(one, (width, height), rows, keypoints)])
            for one in image.annotations
            if one.box.clipped(width, height).area > 0 and not one.crowd
        ]
        yield label, lines_bytes(lines)
        yield from copied(export, image, f"images/{name}")


def _without_layout(name: str) -> str:
    """Without inner folders called `images` or `labels`, which would lead the way between the two astray."""
    return "/".join(part for part in name.split("/") if part.lower() not in ("images", "labels"))


def _parts(export: Export, names: Sequence[str]) -> tuple[dict[str, Any], dict[str, list[str]]]:
    """What `data.yaml` says of each part, and the lists of images that it refers to."""
    if is_split(export.images):
        folders: dict[str, list[str]] = {}
        for folder in sorted({name.partition("/")[0] for name in names}):
            folders.setdefault(split_named(folder), []).append(f"images/{folder}")
        if VAL not in folders:
            export.notes.append("no image is for validation, so `val` points to the test images")
        if TRAIN not in folders:
            export.notes.append("no image is for training, so `train` is an empty list")
        # Trainers need both keys.
        places = {TRAIN: [f"{TRAIN}.txt"], VAL: folders.get(TEST, [])} | folders
        lists: dict[str, list[str]] = {} if TRAIN in folders else {f"{TRAIN}.txt": []}
        return {part: own if len(own) > 1 else own[0] for part, own in places.items()}, lists
    if export.may_validate_on_training:
        export.notes.append("`val` points to the training images, so a validation score will be too high")
        return {TRAIN: "images", VAL: "images"}, {}
    # Lists leave every file where it would lie without a split.
    lists = {f"{TRAIN}.txt": [], f"{VAL}.txt": []}
    for image, name in zip(dealt(export.images, Split()), names, strict=True):
        lists[f"{image.split}.txt"].append(f"./images/{name}")
    count = len(lists[f"{VAL}.txt"])
    export.notes.append(
        f"{count:,} of {len(names):,} images were set apart for validation, in {VAL}.txt"
        if count
        else f"there are too few images to set one apart for validation, so {VAL}.txt is empty"
    )
    return {TRAIN: f"{TRAIN}.txt", VAL: f"{VAL}.txt"}, lists


def _description(export: Export, parts: dict[str, Any], keypoints: int) -> bytes:
    named = {one.number: one for one in export.categories.listed if one.number is not None}
    # Trainers take no gaps in the numbers.
    listed = {n: named[n].name if n in named else str(n) for n in range(max(named, default=-1) + 1)}
    document = parts | {"nc": len(listed), "names": listed}
    if keypoints:
        document["kpt_shape"] = [keypoints, 3]
        optional = {
            FLIP_ORDER: export.extra.get(FLIP_ORDER) or _flip_order(export, keypoints),
            "kpt_names": {n: list(one.keypoints) for n, one in named.items() if one.keypoints},
        }
        document |= {key: value for key, value in optional.items() if value}
    return yaml.safe_dump(document, allow_unicode=True, sort_keys=False).encode()


def _flip_order(export: Export, keypoints: int) -> list[int]:
    """By the keypoints' names, if these have sides. The format has one order for all classes, so they must agree."""
    orders = {
        (*counterparts(one.keypoints), *range(len(one.keypoints), keypoints))
        for one in export.categories.listed
        if one.keypoints
    }
    order = list(orders.pop()) if len(orders) == 1 else []
    return order if len(order) == keypoints and order != sorted(order) else []


def _oriented(one: Annotation, size: tuple[int, int]) -> np.ndarray:
    """The corners of the smallest rectangle around its outline, clockwise from the top."""
    import shapely

    points = np.vstack(one.polygons or one.strokes or [one.box.corners])
    seen = shapely.MultiPoint(points).convex_hull.intersection(shapely.box(0, 0, *size))
    rectangle = shapely.oriented_envelope(seen)
    if not rectangle.area:
        return one.box.corners
    corners = shapely.get_coordinates(shapely.orient_polygons(rectangle))[:4]
    return np.roll(corners, -np.lexsort(corners.round(3).T)[0], axis=0)


def _ring(one: Annotation, size: tuple[int, int]) -> np.ndarray:
    """Made in thousandths of the image's sides, where the file's six decimals are the three that a ring survives."""
    unit = np.divide(size, 1000)
    ring = one_ring([ring / unit for ring in silhouette(one)], Box(0, 0, 1000, 1000)) * unit
    return ring if len(ring) else one.box.clipped(*size).corners


def _values(one: Annotation, size: tuple[int, int], rows: Rows, keypoints: int) -> list[str]:
    """Cut to the image, since trainers reject numbers outside [0, 1]."""
    box = one.box.clipped(*size)
    if rows == "polygons":
        pairs = _ring(one, size)
    elif rows == "oriented":
        pairs = _oriented(one, size)
    else:
        pairs = np.array([box.centre, [box.width, box.height]])
    values = [f"{value:.6f}" for value in (pairs / size).clip(0, 1).ravel().tolist()]
    if not keypoints:
        return values
    table = np.zeros((keypoints, 3))
    if one.keypoints is not None:
        table[: len(one.keypoints)] = one.keypoints
    for x, y, visibility in np.clip(table / (*size, 1), 0, (1, 1, 2)):
        values += [f"{x:.6f}", f"{y:.6f}", f"{visibility:g}"]
    return values
