"""Strokes from and to SVG."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from shapestudio.geometry.boxes import Box
from shapestudio.geometry.masks import paint_ring
from shapestudio.geometry.strokes import is_closed
from shapestudio.io.documents import MAX_XML_DEPTH, read_xml, xml_bytes
from shapestudio.io.drawings.drawing import Drawing
from shapestudio.io.drawings.raster import ink_to_strokes, is_line_work
from shapestudio.io.drawings.svg_styles import elements_by_id, link_of, tag_of
from shapestudio.io.files import MEGABYTE
from shapestudio.io.formats.exporting import decimal
from shapestudio.io.formats.records import BadRecordError, points

if TYPE_CHECKING:
    from shapestudio.io.drawings.svg_shapes import SvgPicture, VisibleShape

MAX_SVG_BYTES = 20 * MEGABYTE
MAX_SVG_ELEMENTS = 10_000
MAX_SVG_PATH_CHARACTERS = 1_000_000

_FINE_CURVE, _MOST_POINTS = 180, 300_000
"""Points of one curve of a rigid part, and about of all."""
_RASTER_SIDE = 1000
_NOT_DRAWN = {"image", "text", "metadata", "foreignObject", "script"}


def read_svg(path: Path) -> list[np.ndarray]:
    """The outlines of the visible shapes, after their transforms."""
    _, shapes = _visible(path, exact=False)
    strokes = [stroke for shape in shapes for stroke in shape.strokes]
    if strokes and all(map(is_closed, strokes)) and not any(shape.is_stroked for shape in shapes):
        return _centre_lines([shape.strokes for shape in shapes]) or strokes
    return strokes


def read_exact_svg(path: Path) -> Drawing:
    """For a rigid part: in the file's user units, with fine curves, and with loose lines joined."""
    from shapestudio.io.drawings.loops import join_loops
    from shapestudio.io.drawings.svg_geometry import transformed

    picture, shapes = _visible(path, exact=True)
    solid, back = [one for one in shapes if not one.is_dashed] or shapes, np.linalg.inv(picture.user_space)
    rings, chains = join_loops([transformed(stroke, back) for shape in solid for stroke in shape.strokes])
    notes = [f"dashed shapes were left out ({len(shapes) - len(solid):,})"] * (len(solid) < len(shapes))
    return Drawing([*rings, *chains], metres=picture.metres, notes=tuple(notes))


def _visible(path: Path, *, exact: bool) -> tuple["SvgPicture", list["VisibleShape"]]:
    from shapestudio.io.drawings.svg_shapes import SvgPicture

    root = read_xml(path, MAX_SVG_BYTES)
    if tag_of(root) != "svg":
        raise BadRecordError("is not an SVG file")
    for element in [one for one in root.iter() if tag_of(one) in _NOT_DRAWN]:
        del element[:]
    characters = _check_expansion(root)
    try:
        with np.errstate(all="ignore"):
            # A curve takes some twenty characters, and a file of very many has short ones.
            fine = np.clip(20 * _MOST_POINTS // max(characters, 1), 8, _FINE_CURVE)
            picture = SvgPicture(root, int(fine)) if exact else SvgPicture(root)
            shapes = picture.shapes()
    except BadRecordError:
        raise
    except Exception as error:  # The parser raises many types of exception on malformed attributes.
        raise BadRecordError("holds a path, length or transform that is not valid SVG") from error
    shapes = [replace(shape, strokes=[points(stroke) for stroke in shape.strokes]) for shape in shapes]
    drawn = [one for one in shapes if one.is_stroked or not _covers(one.strokes, picture.page)]
    # A plate may well fill its page.
    return picture, shapes if exact and not drawn else drawn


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


def _check_expansion(root: Element) -> int:
    """Count the drawing as it will be with every `use` replaced by what it refers to. Returns its characters."""
    by_id = elements_by_id(root)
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
        used = by_id.get(link_of(element)) if tag_of(element) == "use" else None
        waiting += [(child, depth + 1) for child in (*element, *([] if used is None else [used]))]
    return characters + 80 * elements


def _covers(strokes: list[np.ndarray], page: Box) -> bool:
    """Whether they are a rectangle as large as the page."""
    covered = Box.around(strokes[0]).clipped(page.right, page.bottom)
    return len(strokes) == 1 and len(strokes[0]) <= 6 and covered.area > 0.98 * page.area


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
