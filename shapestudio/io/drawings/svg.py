"""Strokes from and to SVG."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from shapestudio.geometry.boxes import Box
from shapestudio.geometry.masks import paint_ring
from shapestudio.geometry.strokes import is_closed
from shapestudio.io.documents import MAX_XML_DEPTH, read_xml, xml_bytes
from shapestudio.io.drawings.raster import ink_to_strokes, is_line_work
from shapestudio.io.files import MEGABYTE
from shapestudio.io.formats.exporting import decimal
from shapestudio.io.formats.records import BadRecordError, points

MAX_SVG_BYTES = 20 * MEGABYTE
MAX_SVG_ELEMENTS = 10_000
MAX_SVG_PATH_CHARACTERS = 1_000_000

_POINTS_PER_CURVE = 24
_RASTER_SIDE = 1000
_NOT_DRAWN = {"image", "text", "mask", "marker", "metadata", "foreignObject", "script"}


def read_svg(path: Path) -> list[np.ndarray]:
    """The outlines of the visible shapes, after their transforms."""
    import svgelements

    root = read_xml(path, MAX_SVG_BYTES)
    if _tag(root) != "svg":
        raise BadRecordError("is not an SVG file")
    _prune(root)
    _check_expansion(root)
    try:
        picture = svgelements.SVG.parse(io.BytesIO(tostring(root)), on_error="raise")
        shapes = [shape for shape in picture.elements() if isinstance(shape, svgelements.Shape) and _is_visible(shape)]
        drawn = [(shape, list(_strokes(svgelements.Path(shape)))) for shape in shapes]
        page = Box(0, 0, float(picture.width), float(picture.height))
    except Exception as error:  # The parser raises many types of exception on malformed attributes.
        raise BadRecordError("holds a path, length or transform that is not valid SVG") from error
    drawn = [(shape, [points(stroke) for stroke in strokes]) for shape, strokes in drawn if strokes]
    drawn = [(shape, strokes) for shape, strokes in drawn if not _is_backdrop(shape, strokes, page)]
    strokes = [stroke for _, own in drawn for stroke in own]
    if strokes and all(map(is_closed, strokes)) and not any(_paints(shape.stroke) for shape, _ in drawn):
        return _centre_lines([own for _, own in drawn]) or strokes
    return strokes


def drawing_to_svg(strokes: Sequence[np.ndarray]) -> str:
    """Black lines on a page that starts at (0, 0), or before it if the strokes do."""
    extent = Box.around(np.concatenate([*strokes, np.zeros((1, 2))]))
    page = Box(extent.left, extent.top, np.ceil(extent.right) + 10, np.ceil(extent.bottom) + 10)
    view = " ".join(map(decimal, (page.left, page.top, page.width, page.height)))
    root = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=view)
    root.attrib |= {"width": decimal(page.width), "height": decimal(page.height)}
    pen = {"stroke": "black", "stroke-width": "2", "stroke-linecap": "round", "stroke-linejoin": "round"}
    group = SubElement(root, "g", pen, fill="none")
    for stroke in strokes:
        tag, corners = ("polygon", stroke[:-1]) if is_closed(stroke) else ("polyline", stroke)
        SubElement(group, tag, points=" ".join(f"{decimal(x)},{decimal(y)}" for x, y in corners))
    return xml_bytes(root).decode()


def _tag(element: Element) -> str:
    return element.tag.rpartition(":")[2]


def _prune(root: Element) -> None:
    """Take out what is not line work. A symbol is only drawn where it is used, which the parser does not know."""
    for parent in list(root.iter()):
        parent[:] = [child for child in parent if _tag(child) not in _NOT_DRAWN]
        if symbols := [child for child in parent if _tag(child) == "symbol"]:
            parent[:] = [child for child in parent if child not in symbols]
            SubElement(parent, "defs").extend(symbols)


def _check_expansion(root: Element) -> None:
    """Count the drawing as it will be with every `use` replaced by what it refers to."""
    by_id = {element.get("id"): element for element in root.iter()}
    waiting, elements, characters = [(root, 1)], 0, 0
    while waiting:
        element, depth = waiting.pop()
        elements += 1
        characters += len(element.get("d", "")) + len(element.get("points", ""))
        if depth > MAX_XML_DEPTH:
            raise BadRecordError(f"its `use` elements form a loop, or nest deeper than the limit of {MAX_XML_DEPTH}")
        if elements > MAX_SVG_ELEMENTS or characters > MAX_SVG_PATH_CHARACTERS:
            raise BadRecordError(
                f"has more than the limit of {MAX_SVG_ELEMENTS:,} elements "
                f"or {MAX_SVG_PATH_CHARACTERS:,} characters of paths"
            )
        links = [value[1:] for name, value in element.items() if name.endswith("href") and _tag(element) == "use"]
        waiting += [(child, depth + 1) for child in (*element, *(by_id[link] for link in links if link in by_id))]


def _paints(colour: Any) -> bool:
    return colour is not None and colour.value is not None and colour.alpha > 0


def _is_visible(shape: Any) -> bool:
    hidden = shape.values.get("visibility") in ("hidden", "collapse") or shape.values.get("opacity") in ("0", "0.0")
    return not hidden and (_paints(shape.stroke) or _paints(shape.fill))


def _is_backdrop(shape: Any, strokes: list[np.ndarray], page: Box) -> bool:
    """An unstroked rectangle that covers the page."""
    covered = Box.around(strokes[0]).clipped(page.right, page.bottom)
    return len(strokes) == 1 and len(strokes[0]) <= 6 and not _paints(shape.stroke) and covered.area > 0.98 * page.area


def _strokes(outline: Any) -> Iterator[np.ndarray]:
    import svgelements

    stroke: list[Any] = []
    for segment in [*abs(outline), svgelements.Move()]:
        if isinstance(segment, svgelements.Move):
            if len(stroke) > 1:
                curve = np.array(stroke, dtype=float)
                if np.allclose(curve[0], curve[-1], rtol=0, atol=1e-6 * np.ptp(curve)):
                    curve[-1] = curve[0]
                yield curve
            stroke = [] if segment.end is None else [(segment.end.x, segment.end.y)]
        elif isinstance(segment, svgelements.Linear):
            stroke.append((segment.end.x, segment.end.y))
        else:
            stroke += np.asarray(segment.npoint(np.linspace(0, 1, _POINTS_PER_CURVE + 1)[1:])).tolist()


def _centre_lines(shapes: list[list[np.ndarray]]) -> list[np.ndarray]:
    """Tracing programs and brush tools store a pen line as a thin filled shape. Return nothing for other shapes."""
    extent = Box.around(np.concatenate([ring for rings in shapes for ring in rings]))
    if not extent.area:
        return []
    pixel = max(extent.width, extent.height) / _RASTER_SIDE
    ink = np.zeros((int(extent.height / pixel) + 1, int(extent.width / pixel) + 1), bool)
    for rings in shapes:
        # Going back to the start after each ring makes one ring of them all, in which holes stay empty.
        joined = np.concatenate([part for ring in rings for part in (ring, rings[0][:1])])
        paint_ring(ink, (joined - extent[:2]) / pixel, True)
    return [stroke * pixel + extent[:2] for stroke in ink_to_strokes(ink)] if is_line_work(ink) else []
