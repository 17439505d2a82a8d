"""A part's outline from a DXF file, without the dimensions, text, frame and other views around it."""

import io
import logging
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from shapestudio.io.drawings.drawing import Drawing
from shapestudio.io.drawings.dxf_entities import Contents, DxfWalker
from shapestudio.io.drawings.loops import gap_of, join_loops
from shapestudio.io.files import MEGABYTE, read_bytes
from shapestudio.io.formats.records import BadRecordError

MAX_DXF_BYTES = 20 * MEGABYTE
_METRES = {1: 0.0254, 2: 0.3048, 4: 1e-3, 5: 1e-2, 6: 1.0, 7: 1e3, 9: 2.54e-5, 10: 0.9144, 12: 1e-9, 13: 1e-6, 14: 0.1}
"""By the header's `$INSUNITS`."""
_TITLE_TEXTS = 4
"""A title block has at least so many."""
_BROKEN = 0.5
"""A chain whose ends are nearer than this share of its size was meant to be closed."""

# What it mends in a file is nothing that the user could act on.
logging.getLogger("ezdxf").addHandler(logging.NullHandler())


def read_dxf(path: Path, layers: Collection[str] = ()) -> Drawing:
    """The largest closed outline with the holes in it. `layers` are the only ones to read, if given."""
    data = read_bytes(path, MAX_DXF_BYTES)
    try:
        document = _parsed(data, path)
        contents = DxfWalker(document, layers).contents()
    except BadRecordError:
        raise
    except Exception as error:  # The parser raises many types of exception on a damaged file.
        raise BadRecordError("is damaged, or is not a DXF file") from error
    _require_lines(contents, layers)
    rings, chains = join_loops(contents.pieces)
    strokes, notes = _part_among(rings, chains, contents)
    return Drawing(strokes, True, _METRES.get(document.header.get("$INSUNITS", 0), 0.0), notes=notes)


def _parsed(data: bytes, path: Path) -> Any:
    import ezdxf.recover

    if data.startswith(b"AC10"):
        raise BadRecordError("is a DWG file; save it as DXF")
    return ezdxf.readfile(path) if data.startswith(b"AutoCAD Binary DXF") else ezdxf.recover.read(io.BytesIO(data))[0]


def _require_lines(contents: Contents, layers: Collection[str]) -> None:
    names = ", ".join(sorted(contents.layers)[:20])
    if not names:
        raise BadRecordError("has no lines, arcs, circles, polylines or splines in its model space")
    if unknown := [one for one in layers if one.casefold() not in map(str.casefold, contents.layers)]:
        raise BadRecordError(f"has no lines on a layer {unknown[0]!r}; its layers are {names}")
    if not contents.pieces:
        raise BadRecordError(f"all its lines are dashed, hidden or annotation; name the outline's layer among {names}")
    if not all(np.abs(one).max() < 1e12 for one in contents.pieces):
        raise BadRecordError("holds impossible coordinates")


def _part_among(
    rings: list[np.ndarray], chains: list[np.ndarray], contents: Contents
) -> tuple[list[np.ndarray], tuple[str, ...]]:
    faces = sorted((one for one in map(shapely.Polygon, rings) if one.area > 0), key=lambda one: -one.area)
    before = len(faces)
    while len(faces) > 1 and _is_frame(faces[0], faces[1:], contents):
        rim = faces[0].exterior
        faces = [
            one for one in faces[1:] if one.distance(rim) > 1e-4 * rim.length or _is_frame(one, faces[2:], contents)
        ]
    for chain in chains:
        is_largest = len(chain) > 3 and shapely.MultiPoint(chain).convex_hull.area > (faces[0].area if faces else 0)
        if is_largest and gap_of(chain) < _BROKEN:
            (x, y), (other_x, other_y) = chain[[0, -1]]
            raise BadRecordError(f"its outline is open between ({x:.6g}, {y:.6g}) and ({other_x:.6g}, {other_y:.6g})")
    if not faces:
        raise BadRecordError("has no closed outline; join the ends of its lines")
    outer = shapely.make_valid(faces[0])
    shapely.prepare(outer)
    own = [faces[0], *(one for one in faces[1:] if outer.contains(one.exterior))]
    notes = [f"closed outlines outside the largest were left out ({before - len(own):,})"] * (before > len(own))
    notes += [f"lines that close no outline were left out ({len(chains):,})"] * bool(chains)
    return [shapely.get_coordinates(one.exterior) for one in own], tuple(notes)


def _is_frame(face: shapely.Polygon, others: list[shapely.Polygon], contents: Contents) -> bool:
    """A part's own dimensions lie outside it. A sheet's frame is a rectangle around them all, or around a title."""
    if face.area < 0.999 * face.envelope.area:
        return False
    if contents.dimensions:
        return bool(shapely.contains_xy(face, contents.dimensions).all()) and any(map(face.contains, others))
    if len(contents.texts) < _TITLE_TEXTS or not shapely.contains_xy(face, contents.texts).all():
        return False
    # A plate may be engraved too, but its holes have no holes.
    inner = [one for one in others[:50] if face.contains(one) and one.is_valid]
    return any(first.contains(second) for first in inner[:5] for second in inner if second is not first)
