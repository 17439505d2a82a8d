"""The shapes that can be seen in an SVG file, and where they lie on its page."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from xml.etree.ElementTree import Element

import numpy as np

from shapestudio.geometry.boxes import Box
from shapestudio.io.drawings.svg_geometry import (
    POINTS_PER_CURVE,
    SHAPES,
    Lengths,
    fitting,
    numbers,
    shape_strokes,
    shift,
    transform_of,
    transformed,
    view_box,
)
from shapestudio.io.drawings.svg_styles import Properties, elements_by_id, link_of, own_properties, tag_of
from shapestudio.io.formats.records import points

_INHERITED = {
    "visibility": "visible",
    "color": "black",
    "fill": "black",
    "fill-opacity": "1",
    "stroke": "none",
    "stroke-opacity": "1",
    "stroke-width": "1",
    "stroke-dasharray": "none",
    "stroke-linecap": "butt",
}
"""With their initial values."""
_UNSTATED_SIDE = 1000
"""Pixels, of a page without a size or a view box."""
_METRES_A_PIXEL = 0.0254 / 96
_FAINTEST = 0.005
"""An opacity below this changes a pixel by one level at most."""
_BLACK = re.compile(r"black|#0{3}f?|#0{6}(ff)?|rgb\(0%?[, ]+0%?[, ]+0%?\)")
_EVERYWHERE = Box(-np.inf, -np.inf, np.inf, np.inf)


@dataclass(frozen=True, eq=False)
class VisibleShape:
    strokes: list[np.ndarray]
    is_stroked: bool
    """Else it is only filled."""
    is_dashed: bool


@dataclass(frozen=True, eq=False)
class _Context:
    """What an element takes from those around it."""

    lengths: Lengths
    matrix: np.ndarray = field(default_factory=lambda: np.eye(3))
    style: Properties = field(default_factory=_INHERITED.copy)
    opacity: float = 1
    in_sight: tuple[Box, ...] = ()
    """A shape must reach into each: the page, and the extents of clipping paths and masks."""
    within: str = ""
    """`clipPath` or `mask`, while one of these is measured."""


class SvgPicture:
    def __init__(self, root: Element, points_per_curve: int = POINTS_PER_CURVE) -> None:
        """Its `use` elements must not form a loop."""
        self._root, self._own = root, own_properties(root)
        self._by_id, self._steps = elements_by_id(root), points_per_curve
        self._extents: dict[Element, Box | None] = {}
        self._paints: dict[Element, bool] = {}
        own, view = self._own[root], view_box(self._own[root])
        # Percentages refer to a page around the picture, and there is none.
        lengths = Lengths(0, 0, Lengths(0, 0).of(own, "font-size", Lengths.font_size))
        width, height = lengths.of(own, "width"), lengths.of(own, "height")
        self._has_edges = bool(view or (width and height))
        if view:
            scale = width / view.width or height / view.height or 1
            width, height = width or scale * view.width, height or scale * view.height
        self.page = Box(0, 0, width or _UNSTATED_SIDE, height or _UNSTATED_SIDE)

    @property
    def user_space(self) -> np.ndarray:
        """(3, 3): from the user units of the outermost element to the page."""
        view = view_box(own := self._own[self._root])
        return fitting(view, self.page.width, self.page.height, own) if view else np.eye(3)

    @property
    def metres(self) -> float:
        """The length of a user unit, where the page's size is given in a unit of length such as mm; else 0."""
        own = self._own[self._root]
        is_physical = any(re.search(r"(mm|cm|in|pt|pc)$", own.get(side, "")) for side in ("width", "height"))
        return float(self.user_space[0, 0]) * _METRES_A_PIXEL if is_physical else 0.0

    def shapes(self) -> list[VisibleShape]:
        in_sight = (self.page,) if self._has_edges else ()
        return list(self._drawn(self._root, _Context(Lengths(*self.page[2:]), in_sight=in_sight)))

    def _drawn(self, element: Element, outer: _Context, used_by: Properties | None = None) -> Iterator[VisibleShape]:
        tag, own = tag_of(element), self._own[element]
        is_drawn = tag in (*SHAPES, "svg", "g", "a", "switch", "use") or (tag == "symbol" and used_by is not None)
        is_hidden = own.get("display", "").lower() == "none" and tag != "symbol"
        if not is_drawn or is_hidden or not _is_for_us(own) or not (context := self._entered(own, outer)):
            return
        if tag in SHAPES:
            yield from self._shape(tag, own, context)
        elif tag == "use":
            if (target := self._by_id.get(link_of(element))) is not None:
                place = shift(context.lengths.of(own, "x"), context.lengths.of(own, "y"))
                yield from self._drawn(target, replace(context, matrix=context.matrix @ place), own)
        else:
            if tag in ("svg", "symbol"):
                context = self._in_viewport(element, context, used_by or {})
            children = [one for one in element if _is_for_us(self._own[one]) and tag_of(one) not in ("title", "desc")]
            for child in children[:1] if tag == "switch" else children:
                yield from self._drawn(child, context)

    def _entered(self, own: Properties, outer: _Context) -> _Context | None:
        """None if nothing in the element can be seen."""
        style = outer.style | {
            name: _INHERITED[name] if value.lower() == "initial" else value
            for name in _INHERITED
            if (value := own.get(name, "")).lower() not in ("", "inherit", "unset")
        }
        lengths = replace(outer.lengths, font_size=outer.lengths.of(own, "font-size", outer.lengths.font_size))
        matrix = outer.matrix @ transform_of(own, lengths)
        in_sight = outer.in_sight
        for name in () if outer.within else ("clip-path", "mask"):
            if (cover := self._referred(own.get(name, ""))) is not None and tag_of(cover) in ("clipPath", "mask"):
                if (extent := self._extent(cover, lengths)) is None:
                    return None
                if extent is not _EVERYWHERE:
                    in_sight += (Box.around(transformed(extent.corners, matrix)),)
        return _Context(lengths, matrix, style, outer.opacity * _share(own.get("opacity", "")), in_sight, outer.within)

    def _in_viewport(self, element: Element, context: _Context, used_by: Properties) -> _Context:
        own, lengths, matrix = self._own[element], context.lengths, context.matrix
        width, height = lengths.width, lengths.height
        if element is not self._root:
            width = lengths.of(used_by, "width", lengths.of(own, "width", width))
            height = lengths.of(used_by, "height", lengths.of(own, "height", height))
            matrix = matrix @ shift(lengths.of(own, "x"), lengths.of(own, "y"))
        if view := view_box(own):
            matrix, width, height = matrix @ fitting(view, width, height, own), view.width, view.height
        return replace(context, matrix=matrix, lengths=replace(lengths, width=width, height=height))

    def _shape(self, tag: str, own: Properties, context: _Context) -> Iterator[VisibleShape]:
        style = context.style
        if style["visibility"].lower() in ("hidden", "collapse") or not np.linalg.det(context.matrix):
            return
        dashes = numbers(style["stroke-dasharray"])
        is_all_gaps = (
            len(dashes) % 2 == 0 and any(dashes) and not any(dashes[::2]) and style["stroke-linecap"] == "butt"
        )
        has_pen = context.lengths.of(style, "stroke-width", 1) > 0 and not is_all_gaps
        is_stroked = has_pen and self._shows("stroke", context)
        if not (is_stroked or context.within == "clipPath" or self._shows("fill", context)):
            return
        strokes = [transformed(one, context.matrix) for one in shape_strokes(tag, own, context.lengths, self._steps)]
        strokes = [one for one in strokes if is_stroked or _has_area(one)]
        if strokes := [one for one in strokes if all(_meets(Box.around(one), box) for box in context.in_sight)]:
            yield VisibleShape(strokes, is_stroked, is_stroked and any(dashes[1::2] or dashes))

    def _shows(self, name: str, context: _Context) -> bool:
        """Whether the fill or the stroke leaves a trace."""
        paint = context.style[name]
        if paint.startswith("url("):
            if (server := self._referred(paint)) is not None:
                paint = "white" if self._has_paint(server) else "none"
            else:
                paint = paint.partition(")")[2].strip() or "none"
        paint = (context.style["color"] if paint.lower() == "currentcolor" else paint).lower()
        if context.within == "mask" and _BLACK.fullmatch(paint):
            return False
        return context.opacity * _share(context.style[f"{name}-opacity"]) * _alpha(paint) >= _FAINTEST

    def _has_paint(self, server: Element) -> bool:
        """False for a gradient that is clear throughout. One without stops may take those of another."""
        if server not in self._paints:
            source = server if len(server) else self._by_id.get(link_of(server), server)
            stops = [self._own[one] for one in source if tag_of(one) == "stop"]
            alphas = [_share(one.get("stop-opacity", "")) * _alpha(one.get("stop-color", "").lower()) for one in stops]
            self._paints[server] = max(alphas) >= _FAINTEST if stops else bool(len(source) or link_of(source))
        return self._paints[server]

    def _referred(self, value: str) -> Element | None:
        link = re.match(r"""url\(\s*["']?#([^"')\s]+)""", value)
        return self._by_id.get(link[1]) if link else None

    def _extent(self, cover: Element, lengths: Lengths) -> Box | None:
        """Of what a clipping path or a mask lets through; None if that is nothing."""
        if cover not in self._extents:
            own = self._own[cover]
            is_by_alpha = own.get("mask-type") == "alpha"
            context = self._entered(own, _Context(lengths, within="clipPath" if is_by_alpha else tag_of(cover)))
            assert context is not None
            strokes = [one for child in cover for shape in self._drawn(child, context) for one in shape.strokes]
            is_relative = "objectBoundingBox" in (own.get("clipPathUnits"), own.get("maskContentUnits"))
            # Text, images and filters are not measured.
            is_unknown = any(tag_of(one) in ("text", "image") or "filter" in self._own[one] for one in cover.iter())
            extent = Box.around(np.concatenate(strokes)) if strokes else None
            self._extents[cover] = _EVERYWHERE if is_unknown or (strokes and is_relative) else extent
        return self._extents[cover]


def _is_for_us(own: Properties) -> bool:
    return "requiredExtensions" not in own


def _share(text: str) -> float:
    given = numbers(text)
    return min(max(given[0] / (100 if text.endswith("%") else 1), 0), 1) if given else 1


def _alpha(colour: str) -> float:
    if colour in ("none", "transparent"):
        return 0
    if digits := re.fullmatch(r"#[0-9a-f]{3}([0-9a-f])|#[0-9a-f]{6}([0-9a-f]{2})", colour):
        return int(digits[2] or 2 * digits[1], 16) / 255
    if function := re.fullmatch(r"\w+\(([^()]*)\)", colour):
        _, slash, share = function[1].partition("/")
        return _share((share if slash else "".join(function[1].split(",")[3:])).strip())
    return 1


def _has_area(stroke: np.ndarray) -> bool:
    """A straight line has nothing to fill."""
    offsets = points(stroke) - stroke[0]
    furthest = offsets[np.abs(offsets).sum(axis=1).argmax()]
    return not np.abs(offsets @ (furthest[1], -furthest[0])).max() <= 1e-9 * (furthest @ furthest)


def _meets(one: Box, other: Box) -> bool:
    return not (one.right < other.left or one.left > other.right or one.bottom < other.top or one.top > other.bottom)
