"""A drawing from a picture, an SVG or DXF file, or a LabelMe file."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from shapestudio.errors import InputError
from shapestudio.geometry.strokes import length
from shapestudio.io.documents import read_json
from shapestudio.io.drawings.drawing import Drawing
from shapestudio.io.drawings.ink import WORKING_SIDE, find_ink
from shapestudio.io.drawings.raster import MAX_STROKES, ink_to_strokes
from shapestudio.io.drawings.svg import read_exact_svg, read_svg
from shapestudio.io.formats.labelme import IGNORED_REGION, is_labelme, read_shape
from shapestudio.io.formats.records import BadRecordError, Listing, points
from shapestudio.io.images import IMAGE_SUFFIXES, read_pixels

DRAWING_SUFFIXES = (*IMAGE_SUFFIXES, ".svg", ".dxf", ".json")
_TRACING_ERROR = 1.2
"""Pixels of the size at which a picture is traced."""
_HAND_ERROR = 0.008
"""Of its size: how far a line is off that was drawn with a mouse."""


def read_drawing(path: Path) -> list[np.ndarray]:
    """Ordered strokes (n, 2) in the drawing's pixels, longest first. A closed stroke repeats its first point."""
    path = Path(path)
    read = {".svg": read_svg, ".dxf": _read_dxf, ".json": _read_labelme}.get(path.suffix.lower(), _read_picture)
    try:
        strokes = [_without_repeats(points(stroke)) for stroke in read(path)]
    except BadRecordError as error:
        raise InputError(f"{path}: {error}") from error
    strokes = [stroke for stroke in strokes if len(stroke) > 1]
    if not strokes:
        raise InputError(f"{path}: holds no lines or shapes, or only dots")
    if len(strokes) > MAX_STROKES:
        raise InputError(f"{path}: has more than the limit of {MAX_STROKES} strokes; draw only the outline")
    return sorted(strokes, key=length, reverse=True)


def read_part_drawing(path: Path, layers: Collection[str] = ()) -> Drawing:
    """For a rigid part: as exactly as the file has it, and in the file's own coordinates."""
    suffix = path.suffix.lower()
    if layers and suffix != ".dxf":
        raise InputError(f"{path}: only a DXF file has layers to choose from")
    if suffix == ".json":
        return by_hand(read_drawing(path))
    if suffix not in (".svg", ".dxf", ".dwg"):
        strokes = read_drawing(path)
        return Drawing(strokes, error=_TRACING_ERROR * max(np.vstack(strokes).max() / WORKING_SIDE, 1))
    try:
        drawing = read_exact_svg(path) if suffix == ".svg" else _exact_dxf(path, layers)
    except BadRecordError as error:
        raise InputError(f"{path}: {error}") from error
    return replace(drawing, notes=tuple(f"{path}: {one}" for one in drawing.notes))


def by_hand(strokes: Sequence[np.ndarray]) -> Drawing:
    size = np.ptp(np.vstack(strokes), axis=0).max() if len(strokes) else 0
    return Drawing(list(strokes), error=_HAND_ERROR * float(size))


def _exact_dxf(path: Path, layers: Collection[str] = ()) -> Drawing:
    from shapestudio.io.drawings.dxf import read_dxf

    return read_dxf(path, layers)


def _read_dxf(path: Path) -> list[np.ndarray]:
    return [stroke * (1, -1) for stroke in _exact_dxf(path).strokes]


def _without_repeats(stroke: np.ndarray) -> np.ndarray:
    return stroke[np.diff(stroke, axis=0, prepend=np.nan).any(axis=1)]


def _read_picture(path: Path) -> list[np.ndarray]:
    pixels = read_pixels(path)
    ink = find_ink(pixels)
    scale = np.divide(pixels.shape[1::-1], ink.shape[::-1])
    return [stroke * scale for stroke in ink_to_strokes(ink)]


def _read_labelme(path: Path) -> list[np.ndarray]:
    if not is_labelme(document := read_json(path)):
        raise BadRecordError("is not a LabelMe file")
    listing, strokes, rectangles = Listing(path.parent), [], []
    for number, record in enumerate(document["shapes"], 1):
        with listing.record(path, f"shape {number}"):
            if record.get("label") != IGNORED_REGION and record.get("shape_type") not in ("point", "points"):
                shape = read_shape(record, "")
                strokes += [*shape.strokes, *map(_closed, shape.polygons)]
                rectangles += [] if shape.box is None else [_closed(shape.box.corners)]
    if listing.skipped:  # A drawing with a part missing is another shape.
        raise InputError(listing.skipped[0])
    # Beside other shapes, a rectangle is their bounding box.
    return strokes or rectangles


def _closed(ring: np.ndarray) -> np.ndarray:
    return np.concatenate([ring, ring[:1]])
