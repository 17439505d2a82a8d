"""Writing Pascal VOC."""

import math
from pathlib import PurePosixPath
from xml.etree.ElementTree import Element, SubElement

from shapestudio.annotations import SPLITS, Annotation
from shapestudio.io.documents import add_children, xml_bytes
from shapestudio.io.formats.attributes import as_text
from shapestudio.io.formats.exporting import CLASS_LIST, Export, Files, decimal, lines_bytes, with_suffix, written_rings
from shapestudio.io.formats.image_copies import copied, copy_names
from shapestudio.io.formats.records import CROWD
from shapestudio.io.formats.splits import split_of
from shapestudio.io.formats.voc import CORNERS, FLAGS


def write_voc(export: Export) -> Files:
    names = [name.removeprefix("JPEGImages/") for name in copy_names(export)]
    stems = [with_suffix(name, "") for name in names]
    export.check_distinct(f"{stem}.xml" for stem in stems)
    export.note_overhangs()
    yield CLASS_LIST, lines_bytes(export.classes)
    yield "ImageSets/Main/default.txt", lines_bytes(stems)
    for split in SPLITS:
        if listed := [stem for stem, image in zip(stems, export.images, strict=True) if split_of(image) == split]:
            yield f"ImageSets/Main/{split}.txt", lines_bytes(listed)
    for (image, width, height), name, stem in zip(export.each_image(), names, stems, strict=True):
        file = PurePosixPath("JPEGImages", name)
        root = Element("annotation")
        add_children(root, folder=file.parent.name, filename=file.name)
        add_children(SubElement(root, "size"), width=width, height=height, depth=3)
        add_children(root, segmented=0, **({} if image.finished else {"finished": 0}))
        root.extend([_object(annotation, width, height) for annotation in image.annotations])
        yield f"Annotations/{stem}.xml", xml_bytes(root)
        yield from copied(export, image, str(file))


def _object(one: Annotation, width: int, height: int) -> Element:
    said = {**one.attributes, **({CROWD: True} if one.crowd else {})}
    # Trainers know no crowds, but pass over what is difficult.
    flags = {flag: said.pop(flag) if said.get(flag) in (True, False) else False for flag in FLAGS}
    element = Element("object")
    add_children(element, name=one.label, pose=as_text(said.pop("pose", "Unspecified")))
    add_children(element, **{flag: int(is_set) for flag, is_set in (flags | {"difficult": one.is_ignored}).items()})
    if one.is_detection:
        add_children(element, score=one.score)
    # Many readers of this format take only whole numbers, and none below 1.
    left, top, right, bottom = (math.floor(side + 0.5) for side in one.box.clipped(width, height))
    left, top = min(left + 1, width), min(top + 1, height)
    corners = (left, top, max(right, left), max(bottom, top))
    add_children(SubElement(element, "bndbox"), **dict(zip(CORNERS, corners, strict=True)))
    for ring in written_rings(one):
        vertices = {
            f"{axis}{n}": decimal(at + 1)
            for n, point in enumerate(ring, 1)
            for axis, at in zip("xy", point, strict=True)
        }
        add_children(SubElement(element, "polygon"), **vertices)
    if said:
        attributes = SubElement(element, "attributes")
        for name, value in said.items():
            add_children(SubElement(attributes, "attribute"), name=as_text(name), value=as_text(value))
    return element
