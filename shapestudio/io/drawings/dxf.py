"""A part's outline from a DXF file, without the dimensions, text, frame and other views around it."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import shapely

from shapestudio.errors import InputError
from shapestudio.io.drawings.bridging import Enclosure, enclosure
from shapestudio.io.drawings.drawing import Drawing
from shapestudio.io.drawings.dxf_entities import Contents, DxfWalker
from shapestudio.io.drawings.dxf_parsing import parse_dxf
from shapestudio.io.drawings.loops import SLIP, gap_of, join_loops
from shapestudio.io.formats.records import BadRecordError

_METRES = {1: 0.0254, 2: 0.3048, 4: 1e-3, 5: 1e-2, 6: 1.0, 7: 1e3, 9: 2.54e-5, 10: 0.9144, 12: 1e-9, 13: 1e-6, 14: 0.1}
"""By the header's `$INSUNITS`."""
_TITLE_TEXTS = 4
"""A title block has at least so many."""
_BROKEN = 0.5
"""A chain whose ends are nearer than this share of its size was meant to be closed."""
_WIDE_GAP = 0.1
"""So were lines that enclose the rest but for gaps of this share of their size."""


def read_dxf(path: Path, layers: Collection[str] = ()) -> Drawing:
    """The largest closed outline with the holes in it. `layers` are the only ones to read, if given."""
    try:
        document, notes = parse_dxf(path)
        contents = DxfWalker(document, layers).contents()
    except (BadRecordError, InputError):
        raise
    except Exception as error:  # The parser raises many types of exception on a damaged file.
        raise BadRecordError("is damaged, or is not a DXF file") from error
    _require_lines(contents, layers)
    rings, chains = join_loops(contents.pieces)
    strokes, left_out = _part_among(rings, chains, contents)
    notes += left_out
    if contents.frames:
        notes += (
            f"layers that are named like a sheet's frame were left out ({', '.join(sorted(contents.frames)[:5])})",
        )
    return Drawing(strokes, True, _METRES.get(document.header.get("$INSUNITS", 0), 0.0), notes=notes)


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
    loose = len(chains)
    if mended := _around_the_rest(enclosure(chains, SLIP), faces, contents):
        faces, before, loose = [mended.face, *faces], before + 1, loose - mended.chains
    else:
        _refuse_open_outline(chains, faces, contents)
    if not faces:
        raise BadRecordError("has no closed outline; join the ends of its lines")
    outer = shapely.make_valid(faces[0])
    shapely.prepare(outer)
    own = [faces[0], *(one for one in faces[1:] if outer.contains(one.exterior))]
    notes = [f"closed outlines outside the largest were left out ({before - len(own):,})"] * (before > len(own))
    notes += [f"lines that close no outline were left out ({loose:,})"] * bool(loose)
    return [shapely.get_coordinates(one.exterior) for one in own], tuple(notes)


def _around_the_rest(found: Enclosure | None, faces: list[shapely.Polygon], contents: Contents) -> Enclosure | None:
    """Dimensions that were drawn as plain lines may enclose a part too, but touch its corners."""
    if found is None or not faces:
        return found
    is_clear = found.face.exterior.distance(faces[0]) > SLIP * np.sqrt(found.face.area)
    return found if found.face.contains(faces[0]) and is_clear and not _is_frame(found.face, faces, contents) else None


def _refuse_open_outline(chains: list[np.ndarray], faces: list[shapely.Polygon], contents: Contents) -> None:
    """One of its holes would otherwise pass for the part."""
    largest = faces[0].area if faces else 0
    gaps = [
        one[[0, -1]]
        for one in chains
        if len(one) > 3 and gap_of(one) < _BROKEN and shapely.MultiPoint(one).convex_hull.area > largest
    ]
    if not gaps and (found := _around_the_rest(enclosure(chains, _WIDE_GAP), faces, contents)):
        gaps = [found.gap]
    for (x, y), (other_x, other_y) in gaps:
        raise BadRecordError(f"its outline is open between ({x:z.6g}, {y:z.6g}) and ({other_x:z.6g}, {other_y:z.6g})")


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
