"""Writing CVAT for images 1.1."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from shapestudio.annotations import Annotation, Category
from shapestudio.geometry.polygons import simple_rings
from shapestudio.io.documents import add_children, xml_bytes
from shapestudio.io.formats.attributes import as_text
from shapestudio.io.formats.categories import keypoint_names
from shapestudio.io.formats.cvat import CORNERS, KEYPOINTS, SCORE
from shapestudio.io.formats.exporting import Export, decimal
from shapestudio.io.formats.records import CROWD
from shapestudio.io.formats.shapes import group_numbers

_DECLARATION = ("name", "mutable", "input_type", "default_value", "values")


def write_cvat(export: Export) -> bytes:
    root = Element("annotations")
    add_children(root, version="1.1")
    task = SubElement(SubElement(root, "meta"), "task")
    add_children(task, size=len(export.images), mode="annotation")
    used: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for number, (image, width, height) in enumerate(export.each_image()):
        element = SubElement(root, "image", id=str(number), name=image.name, width=str(width), height=str(height))
        optional = {"subset": image.split, "path": export.way_to(image), "finished": "" if image.finished else "0"}
        element.attrib |= {name: as_text(value) for name, value in optional.items() if value}
        objects = [_shapes(one, export.categories.of(one), used[one.label]) for one in image.annotations]
        for shapes, group in zip(objects, group_numbers(image.annotations, list(map(len, objects))), strict=True):
            for shape in shapes:
                shape.attrib |= {"group_id": str(group)} if group else {}
            element.extend(shapes)
        element.extend([Element("tag", label=as_text(tag)) for tag in image.tags])
    labels = SubElement(task, "labels")
    for name in export.classes:
        _declare(SubElement(labels, "label"), export.categories.named(name), used[name])
    tags = dict.fromkeys(tag for image in export.images for tag in image.tags if tag not in used)
    for tag in tags:
        add_children(SubElement(labels, "label"), name=as_text(tag), type="tag", attributes="")
    return xml_bytes(root)


def _shapes(one: Annotation, category: Category, used: dict[str, list[Any]]) -> list[Element]:
    """`used` collects the values of the attributes, which CVAT takes only if they are declared."""

    def describe(shape: Element, attributes: Mapping[str, Any]) -> None:
        for name, value in attributes.items():
            SubElement(shape, "attribute", name=as_text(name)).text = as_text(value)
            used[name].append(value)

    said = dict(one.attributes)
    is_occluded = said.pop("occluded") if said.get("occluded") in (True, False) else False
    z_order = said.pop("z_order") if isinstance(said.get("z_order"), int) else 0
    if said.get("rotation") == 0:  # What CVAT itself adds to every box of a COCO export.
        del said["rotation"]
    said |= ({CROWD: True} if one.crowd else {}) | (
        {SCORE: str(one.score and float(one.score))} if one.is_detection else {}
    )
    shared = {"label": one.label, "occluded": str(int(is_occluded)), "z_order": str(int(z_order))}
    shapes = [Element("box", shared | dict(zip(CORNERS, map(decimal, one.box), strict=True)))]
    describe(shapes[0], said)
    for tag, curves in (("polygon", simple_rings(one.polygons)), ("polyline", one.strokes)):
        shapes += [Element(tag, shared, points=_listed(curve)) for curve in curves]
    if one.keypoints is not None and (marked := one.keypoints[:, 2] > 0).any():
        shapes.append(Element("points", shared, points=_listed(one.keypoints[marked, :2])))
        legend = zip(keypoint_names(category, one), np.ceil(one.keypoints[:, 2]).astype(int).tolist(), strict=True)
        describe(shapes[-1], {KEYPOINTS: dict(legend)})
    return shapes


def _listed(curve: np.ndarray) -> str:
    return ";".join(f"{decimal(x)},{decimal(y)}" for x, y in curve)


def _declare(label: Element, category: Category, used: Mapping[str, list[Any]]) -> None:
    add_children(label, name=category.name)
    if isinstance(colour := category.extra.get("color"), str):
        add_children(label, color=as_text(colour))
    given = category.extra.get("attributes")
    declared = {name: _declaration(name, values) for name, values in used.items()}
    declared |= {
        str(one.get("name")): one for one in (given if isinstance(given, list) else []) if isinstance(one, dict)
    }
    attributes = SubElement(label, "attributes")
    for one in declared.values():
        add_children(
            SubElement(attributes, "attribute"), **{tag: as_text(one[tag]) for tag in _DECLARATION if tag in one}
        )


def _declaration(name: str, values: list[Any]) -> dict[str, str]:
    kind, default, allowed = "text", "", ""
    if all(isinstance(value, bool) for value in values):
        kind, default, allowed = "checkbox", "false", "false"
    elif all(isinstance(value, int | float) for value in values):
        step = 1 if all(isinstance(value, int) for value in values) else 0.001
        kind, default, allowed = "number", str(min(values)), f"{min(values)}\n{max(values) + step}\n{step}"
    return dict(zip(_DECLARATION, (name, "False", kind, default, allowed), strict=True))
