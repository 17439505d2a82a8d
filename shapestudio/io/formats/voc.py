"""Reading Pascal VOC: one XML file for each image, with boxes that count from 1 and include their last pixel."""

import math
import re
from pathlib import Path, PurePosixPath
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box
from shapestudio.io.documents import read_lines
from shapestudio.io.formats.attributes import from_text
from shapestudio.io.formats.class_lists import declare_nearby_names
from shapestudio.io.formats.locating import mirrored_folder, name_parts, usual_folders
from shapestudio.io.formats.records import (
    BadRecordError,
    Entry,
    Listing,
    box_between,
    checked_annotation,
    declared_size,
    four_numbers,
    numbers,
    points,
    text,
)
from shapestudio.io.formats.shapes import polygon, turned
from shapestudio.io.formats.splits import split_named

CORNERS = ("xmin", "ymin", "xmax", "ymax")
FLAGS = ("difficult", "truncated", "occluded")
_NO_ATTRIBUTES = {"name", "score", "type", "id", "deleted", *FLAGS}
_VERTEX = re.compile(r"[xy]\d*")


def is_voc(root: Element) -> bool:
    return root.tag == "annotation"


def read_voc(source: Path, root: Element, listing: Listing) -> None:
    declare_nearby_names(source, listing)
    listing.sources.append(source)
    mirrors = (mirrored_folder(source, "annotations", images) for images in ("JPEGImages", "images"))
    folders = [source.parent, *filter(None, mirrors), *usual_folders(source)]
    size = declared_size(root.findtext("size/width"), root.findtext("size/height"))
    finished = root.findtext("finished", "").strip() != "0"
    with listing.record(source, "its image"):
        name = text((name_parts(root.findtext("filename", "").strip()) or [source.stem])[-1], "file name")
        entry = Entry(source, name, folders, size, finished=finished, own_file=True)
        entry.tags += ["verified"] * (root.get("verified") == "yes")  # labelImg's mark.
        if source.stem not in (name, PurePosixPath(name).stem):
            # Renaming an image together with its file leaves the old name inside.
            entry.sought_names = source.stem, name
        for number, element in enumerate(root.findall("object"), 1):
            with listing.record(source, f"object {number}", entry):
                if element.findtext("deleted", "").strip() != "1":
                    entry.add(_annotation(element))
        listing.entries.append(entry)
    if root.find("object/part") is not None:
        listing.notes.append(f"{listing.root}: the parts of Pascal VOC objects are not read")


def read_image_sets(sources: list[Path], listing: Listing) -> None:
    """The split that `ImageSets/Main`, beside the `Annotations` folder of these files, gives them."""
    folders = {next((up for up in one.parents if up.name.lower() == "annotations"), None) for one in sources}
    for folder in sorted(filter(None, folders)):
        lists = sorted((folder.parent / "ImageSets" / "Main").glob("*.txt"))
        splits = {path: split for path in lists if (split := split_named(path.stem))}
        if "train" not in splits.values():
            splits |= {path: "train" for path in lists if path.stem == "trainval"}
        for path, split in splits.items():
            listing.sources.append(path)
            with listing.file():
                for _, line in read_lines(path):
                    listing.assign(folder / f"{line}.xml", split)


def _annotation(element: Element) -> Annotation:
    attributes, box = _attributes(element), None
    polygons = [polygon(_vertices(one) - 1) for one in element.findall("polygon") if len(one)]
    if (rotated := element.find("robndbox")) is not None:
        x, y, width, height, radians = numbers([rotated.findtext(name) for name in ("cx", "cy", "w", "h", "angle")])
        upright = box_between(x - width / 2, y - height / 2, x + width / 2, y + height / 2)
        polygons = [turned(upright.corners, math.degrees(radians))]
    elif (corners := element.find("bndbox")) is None:
        if not polygons:
            raise BadRecordError("it has no bndbox")
    elif corners.find("xmin") is None and corners.find("x1") is not None:
        polygons = [polygon(_vertices(corners) - 1)]
    else:
        left, top, right, bottom = box_between(*four_numbers([corners.findtext(name) for name in CORNERS]))
        box = Box(_start(left), _start(top), right, bottom)
        # CVAT writes a rotated box as it was before it was turned, and counts from 0.
        degrees = from_text(str(attributes.get("rotation")), is_number=True)
        if not polygons and isinstance(degrees, int | float):
            del attributes["rotation"]
            if degrees % 360:
                box, polygons = None, [turned(Box(left, top, right, bottom).corners, degrees)]
    score = element.findtext("score", "").strip() or None
    return checked_annotation(element.findtext("name"), box, polygons, (), score, attributes=attributes)


def _start(first_pixel: float) -> float:
    """A tool that writes 0 means the image's border, and not a pixel outside it."""
    return 0.0 if 0 <= first_pixel < 1 else first_pixel - 1


def _vertices(element: Element) -> np.ndarray:
    """From `x1`, `y1`, `x2` and so on, or from points that each have an `x` and a `y`."""
    given = [(one.tag, one.text) for one in element.iter() if _VERTEX.fullmatch(one.tag)]
    given.sort(key=lambda pair: int(pair[0][1:] or 0))
    return points(list(zip(*([value for tag, value in given if tag[0] == axis] for axis in "xy"), strict=True)))


def _attributes(element: Element) -> dict[str, Any]:
    said = {one.tag: from_text(one.text) for one in element if not len(one) and (one.text or "").strip()}
    attributes = {name: value for name, value in said.items() if name not in _NO_ATTRIBUTES}
    if str(attributes.get("pose")).strip().lower() == "unspecified":
        del attributes["pose"]
    attributes |= {flag: True for flag in FLAGS if str(said.get(flag)).strip() in ("1", "True", "yes")}
    attributes |= {one.tag: True for one in element.iterfind("actions/*") if (one.text or "").strip() == "1"}
    for one in element.iterfind("attributes/attribute"):
        attributes[text(one.findtext("name"), "name for an attribute")] = from_text(one.findtext("value"))
    return attributes
