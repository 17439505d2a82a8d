"""The visible lines of a DXF file's model space, with its blocks in their places."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
from ezdxf.math import Matrix44, Vec3, bulge_to_arc

from shapestudio.io.formats.records import BadRecordError

MAX_DXF_ENTITIES = 50_000
"""Counting those of a block each time that it is inserted."""
MAX_DXF_POINTS = 1_000_000
MAX_DXF_NESTING = 32
_POINTS_PER_TURN = 360
"""A circle then departs from its chords by a fifty-thousandth of its diameter."""
_POINTS_PER_SPAN = 24
_NOT_THE_PART = re.compile(
    r"(?<![a-z])(defpoints|dim(s|ensions?)?|texts?|anno(tations?)?|notes?|frame|border|title(block)?|"
    r"cent(er|re)(lines?|marks?)?|hidden|construction|hatch(ing)?|bend(lines?|s)?)(?![a-z])"
)
"""What layers are usually called that hold no outline."""
_FRAME = re.compile(r"(?<![a-z])(frame|border)(?![a-z])")
"""Of those, the names that people also give to a part's outline."""


@dataclass
class Contents:
    pieces: list[np.ndarray] = field(default_factory=list)
    dimensions: list[np.ndarray] = field(default_factory=list)
    """Where the line of each lies."""
    texts: list[np.ndarray] = field(default_factory=list)
    layers: set[str] = field(default_factory=set)
    """All that hold lines, also those that are left out."""
    frames: set[str] = field(default_factory=set)
    """The layers that were left out as a sheet's frame."""


@dataclass(frozen=True)
class _Inherited:
    """What the entities of a block take from its insertion."""

    matrix: Matrix44
    layer: str = "0"
    linetype: str = "continuous"
    depth: int = 0


class DxfWalker:
    def __init__(self, document: Any, layers: Collection[str]) -> None:
        """Without `layers`, those are taken that are shown and are not named as if they held annotation."""
        self._document, self._chosen = document, {one.casefold() for one in layers}
        self._layers = {one.dxf.name.casefold(): one for one in document.layers}
        self._dashed = {one.dxf.name.casefold() for one in document.linetypes if len(one.simplified_line_pattern()) > 1}
        self._entities = self._points = 0
        self._contents = Contents()
        self._fills: list[tuple[Any, Matrix44]] = []

    def contents(self) -> Contents:
        self._walk(self._document.modelspace(), _Inherited(Matrix44()))
        # Illustration programs save a shape that has no stroke as its filling alone.
        for entity, matrix in () if self._contents.layers else self._fills:
            self._contents.layers.add(entity.dxf.layer)
            self._add(_rims(entity), matrix)
        return self._contents

    def _walk(self, entities: Iterable[Any], outer: _Inherited) -> None:
        if outer.depth > MAX_DXF_NESTING:
            raise BadRecordError(f"its blocks form a loop, or nest deeper than the limit of {MAX_DXF_NESTING}")
        for entity in entities:
            self._count(1)
            kind = entity.dxftype()
            if not entity.dxf.is_supported("layer") or entity.dxf.get("invisible", 0):
                continue
            layer = outer.layer if entity.dxf.layer == "0" else entity.dxf.layer
            own = _Inherited(outer.matrix, layer, self._linetype(entity, layer, outer), outer.depth + 1)
            if kind == "INSERT":
                self._insert(entity, own)
            elif kind == "DIMENSION":
                self._contents.dimensions += list(_placed([entity.dxf.defpoint], outer.matrix))
            elif kind in ("TEXT", "MTEXT"):
                self._contents.texts += list(_placed([entity.dxf.insert], outer.matrix))
            elif kind in _CURVES:
                self._contents.layers.add(layer)
                if self._is_wanted(own):
                    self._add(_CURVES[kind](entity), outer.matrix)
                elif not self._chosen and _FRAME.search(layer.casefold()):
                    self._contents.frames.add(layer)
            elif kind == "HATCH" and self._is_wanted(own):
                self._fills.append((entity, outer.matrix))

    def _insert(self, entity: Any, own: _Inherited) -> None:
        layer = self._layers.get(own.layer.casefold())
        if (block := entity.block()) is None or (layer is not None and layer.is_frozen() and not self._chosen):
            return
        self._count(entity.dxf.row_count * entity.dxf.column_count - 1)
        for one in entity.multi_insert() if entity.mcount > 1 else [entity]:
            self._walk(block, _Inherited(one.matrix44() @ own.matrix, own.layer, own.linetype, own.depth))

    def _linetype(self, entity: Any, layer: str, outer: _Inherited) -> str:
        name, record = entity.dxf.linetype.casefold(), self._layers.get(layer.casefold())
        if name == "bylayer":
            return "continuous" if record is None else record.dxf.linetype.casefold()
        return outer.linetype if name == "byblock" else name

    def _is_wanted(self, own: _Inherited) -> bool:
        name = own.layer.casefold()
        if own.linetype in self._dashed or re.match("center|hidden|dash|phantom|dot|divide", own.linetype):
            return False
        if self._chosen:
            return name in self._chosen
        layer = self._layers.get(name)
        return not (layer is not None and (layer.is_off() or layer.is_frozen())) and not _NOT_THE_PART.search(name)

    def _add(self, curves: Iterable[Iterable[Any]], matrix: Matrix44) -> None:
        for curve in curves:
            points = _placed(curve, matrix)
            self._points += len(points)
            if self._points > MAX_DXF_POINTS:
                raise BadRecordError(f"its curves take more than the limit of {MAX_DXF_POINTS:,} points")
            if len(points) > 1 and (size := np.ptp(points, axis=0).max()) > 0:
                if np.abs(points[0] - points[-1]).max() <= 1e-7 * size:
                    points[-1] = points[0]
                self._contents.pieces.append(points)

    def _count(self, more: int) -> None:
        self._entities += max(more, 0)
        if self._entities > MAX_DXF_ENTITIES:
            raise BadRecordError(f"has more than the limit of {MAX_DXF_ENTITIES:,} entities; save the outline alone")


def _placed(vertices: Iterable[Any], matrix: Matrix44) -> np.ndarray:
    """Seen from above."""
    return np.array([(one.x, one.y) for one in matrix.transform_vertices(vertices)]).reshape(-1, 2)


def _steps(start: float, span: float, turn: float) -> np.ndarray:
    return start + np.linspace(0, span, max(math.ceil(span / turn * _POINTS_PER_TURN), 2) + 1)


def _arc(entity: Any) -> Iterator[Iterable[Any]]:
    start = entity.dxf.start_angle
    yield entity.vertices(_steps(start, (entity.dxf.end_angle - start) % 360 or 360, 360))


def _ellipse(entity: Any) -> Iterator[Iterable[Any]]:
    start = entity.dxf.start_param
    span = (entity.dxf.end_param - start) % math.tau
    yield entity.vertices(_steps(start, span if span > 1e-5 else math.tau, math.tau))


def _spline(entity: Any) -> Iterator[Iterable[Any]]:
    if _POINTS_PER_SPAN * (entity.control_point_count() + 30 * entity.fit_point_count()) > MAX_DXF_POINTS:
        raise BadRecordError(f"its curves take more than the limit of {MAX_DXF_POINTS:,} points")
    if entity.closed and not entity.control_point_count():
        yield _ring_through(np.array(entity.fit_points))
        return
    spline = entity.construction_tool()
    # Span by span, since a knot may be a corner. Outside these knots a periodic spline is not defined.
    knots = np.unique(spline.knots()[spline.degree : spline.count + 1])
    steps = max(_POINTS_PER_SPAN, _POINTS_PER_TURN // len(knots))
    yield spline.points([*np.linspace(knots[:-1], knots[1:], steps, endpoint=False).T.ravel(), knots[-1]])


def _ring_through(points: np.ndarray) -> list[Vec3]:
    """The periodic cubic spline by chord length. The library would leave such a curve open."""
    from scipy.interpolate import CubicSpline

    points = points[np.abs(points - np.roll(points, 1, axis=0)).any(axis=1)]
    points = np.vstack([points, points[:1]])
    knots = np.r_[0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()]
    steps = np.linspace(0, len(knots) - 1, max(_POINTS_PER_SPAN * len(knots), _POINTS_PER_TURN))
    return Vec3.list(CubicSpline(knots, points, bc_type="periodic")(np.interp(steps, np.arange(len(knots)), knots)))


def _rims(entity: Any) -> Iterator[Iterable[Any]]:
    from ezdxf.path import from_hatch

    for path in from_hatch(entity):
        for rim in path.sub_paths():
            yield rim.flattening(math.inf, _POINTS_PER_SPAN)


def _polyline(entity: Any) -> Iterator[Iterable[Any]]:
    if entity.dxftype() == "POLYLINE" and not (entity.is_2d_polyline or entity.is_3d_polyline):
        return
    if entity.dxftype() == "LWPOLYLINE":
        rows, closed = [(Vec3(x, y), bulge) for x, y, bulge in entity.get_points("xyb")], entity.closed
    else:  # A fitted polyline also lists the frame of its spline, which is not drawn.
        rows = [(Vec3(one.dxf.location), one.dxf.bulge) for one in entity.vertices if not one.dxf.flags & 16]
        closed = entity.is_closed
    rows += rows[: int(closed)]
    points = [place for place, _ in rows[:1]]
    for (start, bulge), (end, _) in pairwise(rows):
        if abs(bulge) > 1e-9 and start != end and len(points) <= MAX_DXF_POINTS:
            centre, sweep = Vec3(bulge_to_arc(start, end, bulge)[0]), 4 * math.atan(bulge)
            turns = math.copysign(1, sweep) * _steps(0, abs(sweep), math.tau)[1:-1]
            points += [centre + (start - centre).rotate(turn) for turn in turns]
        points.append(end)
    yield points if getattr(entity, "is_3d_polyline", False) else entity.ocs().points_to_wcs(points)


_CURVES: dict[str, Callable[[Any], Iterable[Iterable[Any]]]] = {
    "LINE": lambda entity: [[entity.dxf.start, entity.dxf.end]],
    "CIRCLE": lambda entity: [entity.vertices(_steps(0, 360, 360))],
    "ARC": _arc,
    "ELLIPSE": _ellipse,
    "SPLINE": _spline,
    "LWPOLYLINE": _polyline,
    "POLYLINE": _polyline,
}
