"""Reading CVAT for images 1.1: one XML file for all images."""

import json
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from shapestudio.annotations import Category
from shapestudio.errors import InputError
from shapestudio.geometry.masks import mask_to_polygons
from shapestudio.io.formats.attributes import from_text
from shapestudio.io.formats.locating import local_path, usual_folders
from shapestudio.io.formats.records import (
    CROWD,
    BadRecordError,
    Entry,
    Listing,
    box_between,
    class_name,
    declared_size,
    numbers,
    points,
    text,
)
from shapestudio.io.formats.run_lengths import decode_runs
from shapestudio.io.formats.shapes import UNMARKED, LooseShape, add_objects, ellipse, polygon, turned
from shapestudio.io.formats.splits import subset_split

CORNERS = ("xtl", "ytl", "xbr", "ybr")
SCORE, KEYPOINTS = "score", "keypoints"
"""Attributes of our own. The second gives each keypoint's name and visibility, as JSON."""


def is_cvat(root: Element) -> bool:
    return root.tag == "annotations"


def read_cvat(source: Path, root: Element, listing: Listing) -> None:
    if root.find("track") is not None:
        raise InputError(f"{source}: holds the tracks of a video; export it as 'CVAT for images 1.1'")
    categories = {}
    for number, label in enumerate(root.iterfind("meta//labels/label"), 1):
        if label.findtext("type") not in ("tag", "points"):
            with listing.record(source, f"label {number}"):
                name = class_name(label.findtext("name"))
                categories[name] = _category(name, label)
    listing.declare(list(categories.values()))
    counted = root.iterfind("meta//attribute[input_type='number']")
    numeric = {attribute.findtext("name") for attribute in counted}
    for number, image in enumerate(root.findall("image"), 1):
        with listing.record(source, f"image number {number}"):
            subset = image.get("subset", "")
            entry = Entry(
                source,
                text(image.get("name"), "name"),
                usual_folders(source, subset),
                declared_size(image.get("width"), image.get("height")),
                finished=image.get("finished") != "0",
                subset=subset,
                path=local_path(source.parent, image.attrib["path"]) if "path" in image.attrib else None,
                split=subset_split(subset or root.findtext("meta/*/subset") or ""),
            )
            shapes = []
            for place, element in enumerate(image, 1):
                with listing.record(source, f"shape {place} of {entry.name}", entry):
                    if element.tag == "tag":
                        entry.tags += _tags(element)
                    else:
                        shapes.append(_shape(element, numeric))
            add_objects(entry, shapes, listing)
            listing.entries.append(entry)


def _category(name: str, label: Element) -> Category:
    declared = [{child.tag: child.text or "" for child in one} for one in label.iterfind("attributes/attribute")]
    extra = {
        "color": label.findtext("color"),
        "attributes": [one for one in declared if one.get("name") not in (SCORE, KEYPOINTS, CROWD)],
    }
    return Category(name, extra={key: value for key, value in extra.items() if value})


def _tags(element: Element) -> list[str]:
    label = text(element.get("label"), "label")
    said = (f"{label}: {one.get('name')}={one.text}" for one in element.findall("attribute") if from_text(one.text))
    return [label, *said]


def _shape(element: Element, numeric: Collection[str | None]) -> LooseShape:
    def values(*names: str) -> Any:
        return numbers([element.attrib[name] for name in names]).tolist()

    attributes = {
        name: from_text(one.text, is_number=name in numeric)
        for one in element.findall("attribute")
        if (name := one.get("name"))
    }
    box, degrees = None, float(numbers(element.get("rotation") or 0))
    polygons: tuple[np.ndarray, ...] = ()
    strokes: tuple[np.ndarray, ...] = ()
    keypoints: dict[str, Sequence[float]] = {}
    if element.tag == "box" and degrees:
        polygons = (turned(box_between(*values(*CORNERS)).corners, degrees),)
    elif element.tag == "box":
        box = box_between(*values(*CORNERS))
    elif element.tag == "polygon":
        polygons = (polygon(_curve(element)),)
    elif element.tag == "polyline":
        strokes = (_curve(element),)
    elif element.tag == "ellipse":
        polygons = (turned(ellipse(values("cx", "cy"), values("rx", "ry")), degrees),)
    elif element.tag == "mask":
        runs = [int(run) for run in element.attrib["rle"].split(",")]
        left, top, height, width = values("left", "top", "height", "width")
        first, rows = decode_runs(runs, int(height), int(width))
        polygons = mask_to_polygons(rows, (left, top + first))
    elif element.tag == "skeleton":
        keypoints = {text(one.get("label"), "label"): _joint(one) for one in element.findall("points")}
    elif element.tag == "points":
        keypoints = _keypoints(element, attributes.pop(KEYPOINTS, None))
    else:
        raise BadRecordError(f"<{element.tag}> is not read")
    if element.get("occluded") == "1" and element.tag != "points":
        attributes["occluded"] = True
    if z_order := int(element.get("z_order") or 0):
        attributes["z_order"] = z_order
    if (score := _score(attributes.get(SCORE))) is not None:
        del attributes[SCORE]
    return LooseShape(
        class_name(element.get("label")),
        int(element.get("group_id") or 0) or None,
        box,
        polygons,
        strokes,
        score,
        attributes=attributes,
        keypoints=keypoints,
        is_points=element.tag == "points",
    )


def _curve(element: Element) -> np.ndarray:
    return points([pair.split(",") for pair in element.attrib["points"].split(";") if pair.strip()])


def _joint(element: Element) -> Sequence[float]:
    if element.get("outside") == "1":
        return UNMARKED
    return (*_curve(element)[0], 1 if element.get("occluded") == "1" else 2)


def _keypoints(element: Element, legend: str | None) -> dict[str, Sequence[float]]:
    places, label = _curve(element).tolist(), element.get("label", "")
    named = {f"{label} {place}" if len(places) > 1 else label: 2 for place in range(1, len(places) + 1)}
    if legend and sum(map(bool, (given := json.loads(legend)).values())) == len(places):
        named = given
    marked = iter(places)
    return {name: (*next(marked), float(visibility)) if visibility else UNMARKED for name, visibility in named.items()}


def _score(value: Any) -> float | None:
    """Attributes are the user's own, so one that is called `score` need not be a model's."""
    number = from_text(str(value), is_number=True)
    return number if isinstance(number, float) and 0 <= number <= 1 else None
