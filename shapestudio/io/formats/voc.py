"""Pascal VOC: one XML file for each image, with boxes that count from 1 and include their last pixel."""

import math
from pathlib import Path, PurePosixPath
from xml.etree.ElementTree import Element, SubElement

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box
from shapestudio.io.documents import xml_bytes
from shapestudio.io.formats.class_lists import nearby_classes
from shapestudio.io.formats.exporting import (
    CLASS_LIST,
    Export,
    Files,
    copied,
    inner_name,
    lines_bytes,
    with_suffix,
)
from shapestudio.io.formats.locating import mirrored_folder, name_parts, usual_folders
from shapestudio.io.formats.records import (
    BadRecordError,
    Entry,
    Listing,
    box_between,
    checked_annotation,
    declared_size,
    four_numbers,
    text,
)

_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_FLAGS = ("difficult", "truncated")


def is_voc(root: Element) -> bool:
    return root.tag == "annotation"


def read_voc(source: Path, root: Element, listing: Listing) -> None:
    nearby_classes(source, listing)
    mirrors = (mirrored_folder(source, "annotations", images) for images in ("JPEGImages", "images"))
    folders = [source.parent, *filter(None, mirrors), *usual_folders(source)]
    size = declared_size(root.findtext("size/width"), root.findtext("size/height"))
    finished = root.findtext("finished", "").strip() != "0"
    with listing.record(source, "its image"):
        name = text((name_parts(root.findtext("filename", "").strip()) or [source.stem])[-1], "file name")
        entry = Entry(source, name, folders, size, finished=finished, own_file=True)
        if source.stem not in (name, PurePosixPath(name).stem):
            # Renaming an image together with its file leaves the old name inside.
            entry.sought_names = source.stem, name
        for number, element in enumerate(root.findall("object"), 1):
            with listing.record(source, f"object {number}"):
                entry.add(_annotation(element))
        listing.entries.append(entry)


def _annotation(element: Element) -> Annotation:
    if (corners := element.find("bndbox")) is None:
        raise BadRecordError("it has no bndbox")
    left, top, right, bottom = box_between(*four_numbers([corners.findtext(name) for name in _CORNERS]))
    flags = {flag: True for flag in _FLAGS if element.findtext(flag, "").strip() == "1"}
    score = element.findtext("score", "").strip() or None
    return checked_annotation(element.findtext("name"), Box(left - 1, top - 1, right, bottom), (), (), score, flags)


def write_voc(export: Export) -> Files:
    stems = [with_suffix(inner_name(image).removeprefix("JPEGImages/"), "") for image in export.images]
    export.check_distinct(f"{stem}.xml" for stem in stems)
    yield CLASS_LIST, lines_bytes(export.classes)
    yield "ImageSets/Main/default.txt", lines_bytes(stems)
    for (image, width, height), stem in zip(export.each_image(), stems, strict=True):
        file = PurePosixPath("JPEGImages", stem + PurePosixPath(image.name).suffix)
        root = Element("annotation")
        _fill(root, folder=file.parent.name, filename=file.name)
        _fill(SubElement(root, "size"), width=width, height=height, depth=3)
        _fill(root, segmented=0, **({} if image.finished else {"finished": 0}))
        root.extend([_object(annotation) for annotation in image.annotations])
        yield f"Annotations/{stem}.xml", xml_bytes(root)
        yield from copied(image, str(file))


def _object(annotation: Annotation) -> Element:
    element = Element("object")
    _fill(element, name=annotation.label, pose="Unspecified")
    _fill(element, **{flag: int(annotation.details.get(flag, False)) for flag in _FLAGS})
    if annotation.score is not None:
        _fill(element, score=float(annotation.score))
    # Many readers of this format take only whole numbers.
    left, top, right, bottom = (math.floor(side + 0.5) for side in annotation.box)
    corners = (left + 1, top + 1, max(right, left + 1), max(bottom, top + 1))
    _fill(SubElement(element, "bndbox"), **dict(zip(_CORNERS, corners, strict=True)))
    return element


def _fill(parent: Element, **children: object) -> None:
    for tag, value in children.items():
        SubElement(parent, tag).text = str(value)
