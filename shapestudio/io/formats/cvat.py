"""CVAT for images 1.1: one XML file for all images."""

from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from shapestudio.annotations import Annotation
from shapestudio.errors import InputError
from shapestudio.geometry.masks import mask_to_polygons
from shapestudio.io.documents import xml_bytes
from shapestudio.io.formats.exporting import Export, decimal
from shapestudio.io.formats.locating import local_path, usual_folders
from shapestudio.io.formats.records import (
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
from shapestudio.io.formats.shapes import POINTS_ONLY, LooseShape, add_objects, ellipse, polygon

_CORNERS = ("xtl", "ytl", "xbr", "ybr")


def is_cvat(root: Element) -> bool:
    return root.tag == "annotations"


def read_cvat(source: Path, root: Element, listing: Listing) -> None:
    if root.find("track") is not None:
        raise InputError(f"{source}: holds the tracks of a video; export it as 'CVAT for images 1.1'")
    for number, label in enumerate(root.iterfind("meta//labels/label"), 1):
        if label.findtext("type") not in ("tag", "points", "skeleton"):
            with listing.record(source, f"label {number}"):
                listing.classes.append(class_name(label.findtext("name")))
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
            )
            shapes = []
            for place, element in enumerate(image, 1):
                if element.tag != "tag":
                    with listing.record(source, f"shape {place} of {entry.name}"):
                        shapes.append(_shape(element))
            add_objects(entry, shapes, listing)
            listing.entries.append(entry)


def _shape(element: Element) -> LooseShape:
    def values(*names: str) -> Any:
        return numbers([element.attrib[name] for name in names]).tolist()

    def curve() -> np.ndarray:
        return points([pair.split(",") for pair in element.attrib["points"].split(";") if pair.strip()])

    box, degrees = None, float(numbers(element.get("rotation") or 0))
    polygons: tuple[np.ndarray, ...] = ()
    strokes: tuple[np.ndarray, ...] = ()
    if element.tag == "box" and degrees:
        polygons = (_turned(box_between(*values(*_CORNERS)).corners, degrees),)
    elif element.tag == "box":
        box = box_between(*values(*_CORNERS))
    elif element.tag == "polygon":
        polygons = (polygon(curve()),)
    elif element.tag == "polyline":
        strokes = (curve(),)
    elif element.tag == "ellipse":
        polygons = (_turned(ellipse(values("cx", "cy"), values("rx", "ry")), degrees),)
    elif element.tag == "mask":
        runs = [int(run) for run in element.attrib["rle"].split(",")]
        left, top, height, width = values("left", "top", "height", "width")
        first, rows = decode_runs(runs, int(height), int(width))
        polygons = mask_to_polygons(rows, (left, top + first))
    else:
        raise BadRecordError(POINTS_ONLY if element.tag == "points" else f"<{element.tag}> is not read")
    group = None if element.get("group_id", "0") == "0" else element.get("group_id")
    return LooseShape(class_name(element.get("label")), group, box, polygons, strokes, _score(element))


def _score(element: Element) -> float | None:
    """Attributes are the user's own, so one that is called `score` need not be a model's."""
    try:
        score = float(element.findtext("attribute[@name='score']", ""))
    except ValueError:
        return None
    return score if 0 <= score <= 1 else None


def _turned(ring: np.ndarray, degrees: float) -> np.ndarray:
    """Clockwise about its centre."""
    cos, sin, centre = np.cos(np.radians(degrees)), np.sin(np.radians(degrees)), ring.mean(axis=0)
    return (ring - centre) @ np.array([[cos, sin], [-sin, cos]]) + centre


def write_cvat(export: Export) -> bytes:
    root = Element("annotations")
    SubElement(root, "version").text = "1.1"
    task = SubElement(SubElement(root, "meta"), "task")
    SubElement(task, "size").text = str(len(export.images))
    SubElement(task, "mode").text = "annotation"
    labels = SubElement(task, "labels")
    scored = {one.label for image in export.images for one in image.annotations if one.score is not None}
    for name in export.classes:
        label = SubElement(labels, "label")
        SubElement(label, "name").text = name
        attributes = SubElement(label, "attributes")
        if name in scored:
            attribute = SubElement(attributes, "attribute")
            for tag, value in {"name": "score", "mutable": "False", "input_type": "text", "values": ""}.items():
                SubElement(attribute, tag).text = value
    for number, (image, width, height) in enumerate(export.each_image()):
        element = SubElement(root, "image", id=str(number), name=image.name, width=str(width), height=str(height))
        if way := export.way_to(image):
            element.set("path", way)
        if not image.finished:
            element.set("finished", "0")
        for group, annotation in enumerate(image.annotations, 1):
            _add_shapes(element, annotation, group)
    return xml_bytes(root)


def _add_shapes(image: Element, annotation: Annotation, group: int) -> None:
    shared = {"label": annotation.label, "occluded": "0", "z_order": "0"}
    if annotation.polygons or annotation.strokes:
        shared["group_id"] = str(group)
    box = SubElement(image, "box", shared | dict(zip(_CORNERS, map(decimal, annotation.box), strict=True)))
    if annotation.score is not None:
        SubElement(box, "attribute", name="score").text = str(float(annotation.score))
    for tag, curves in (("polygon", annotation.polygons), ("polyline", annotation.strokes)):
        for curve in curves:
            SubElement(image, tag, shared, points=";".join(f"{decimal(x)},{decimal(y)}" for x, y in curve))
