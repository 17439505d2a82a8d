"""Pictures of measurements: histograms, shapes with their deformation grids, and gauges on an object."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shapestudio.geometry.boxes import Box
from shapestudio.geometry.complex_points import as_points
from shapestudio.geometry.scale import Scale
from shapestudio.landmarks.rings import outer_ring
from shapestudio.matching.spline import warp
from shapestudio.measuring.forms import Comparison
from shapestudio.measuring.groups import NO_VALUE, Groups
from shapestudio.measuring.measurements import Measurements
from shapestudio.measuring.request import OUTLINE
from shapestudio.measuring.shape_space import centroid_sizes
from shapestudio.measuring.table import Column
from shapestudio.render.graphics import Curves, Dots, Graphic, Scene
from shapestudio.render.plots import Axes, Bar, Dot, Item, Text, ticks

MARGINS = 62, 26, 16, 44
"""Pixels left of the axes, above, right and below."""
_GROUP_COLOURS = (
    *("#1f86c7", "#e06a10", "#0fa77c", "#d07cac", "#d9a400", "#62bbe8"),
    *("#a83a6e", "#999933", "#8468dc", "#6fc7b4", "#a6611a", "#ee6677"),
)
"""They show on both themes. The first six are after Okabe and Ito, so that colour-blind people tell them apart."""
_LEGEND_LINE, _LETTER, _LONGEST_NAME = 18, 6.6, 28
"""The pixels of a legend's line and about those of a letter, and the letters of a name in it."""
EXAGGERATIONS = (1, 2, 3, 5, 10)
_PLAIN_TO_SEE = 0.09
"""A Procrustes distance."""
_NO_GROUP_COLOUR = "#8a93a1"
_MOST_BARS, _OUTLINE_POINTS = 60, 120
_GRID_CELLS, _POINTS_PER_CELL = 18, 3
"""Along a shape's longer side, and along a cell's."""
_MOST_CONTROLS = 200
"""Of a spline. More would slow the pointer, and bend the grid no differently."""
_STIFFNESS = 1e-7
"""Too little to see. It lets the spline pass between two landmarks that lie in one place."""


def group_colours(groups: Groups) -> Sequence[str]:
    usual = (_NO_GROUP_COLOUR if name == NO_VALUE else _GROUP_COLOURS[at] for at, name in enumerate(groups.names))
    return groups.colours or list(usual)


def with_own_colours(groups: Groups, colours: Mapping[str, str]) -> Groups:
    return groups._replace(colours=tuple(colours.get(name, _NO_GROUP_COLOUR) for name in groups.names))


def legend(groups: Groups, captions: Sequence[str], panel: Box) -> tuple[Box, list[Item]]:
    """Along the top of the panel, with a caption after each name. Also returns what is left of the panel."""
    if len(groups.names) < 2:
        return panel, []
    items: list[Item] = []
    x, y = panel.left + 12, panel.top + _LEGEND_LINE
    for name, caption, colour in zip(groups.names, captions, group_colours(groups), strict=True):
        text = f"{name if len(name) <= _LONGEST_NAME else '…' + name[1 - _LONGEST_NAME :]} ({caption})"
        if x + (width := 26 + _LETTER * len(text)) > panel.right and items:
            x, y = panel.left + 12, y + _LEGEND_LINE
        items += [Dot(x + 4, y - 4, colour), Text(text, x + 13, y, "start", "text", 12)]
        x += width
    return panel._replace(top=y + 4), items


@dataclass(frozen=True, eq=False)
class Histogram:
    edges: np.ndarray
    counts: np.ndarray
    """(groups, bars)."""
    bar_of: np.ndarray
    """For each row, or -1."""

    @classmethod
    def of(cls, column: Column, groups: Groups) -> "Histogram":
        """The column must have a number. Bars are of a round width."""
        known = column.values[column.is_filled]
        wanted = (np.ptp(known) or abs(known[0]) or 1) / min(2 * len(known) ** (1 / 3) + 4, _MOST_BARS)
        widths = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(wanted))
        width = max(widths[np.abs(np.log(widths / wanted)).argmin()], column.is_whole)
        shift = 0.5 * column.is_whole
        bars = np.floor((known + shift) / width)
        bar_of = np.full(len(column.values), -1)
        bar_of[column.is_filled] = bars - bars.min()
        counts = np.zeros((len(groups.names), bar_of.max() + 1))
        np.add.at(counts, (groups.of_row[column.is_filled], bar_of[column.is_filled]), 1)
        return cls((bars.min() + np.arange(counts.shape[1] + 1)) * width - shift, counts, bar_of)

    def lay_out(self, title: str, colours: Sequence[str], panel: Box) -> tuple[Axes, list[Item]]:
        tops, width = self.counts.cumsum(axis=0), self.edges[1] - self.edges[0]
        axes = Axes.within(
            panel, MARGINS, (self.edges[0] - width, self.edges[-1] + width), (0, max(1.05 * tops.max(), 4))
        )
        bars = [
            Bar(Box.around(axes.place([(low + 0.04 * width, top - count), (low + 0.96 * width, top)])), colour)
            for colour, own_counts, own_tops in zip(colours, self.counts, tops, strict=True)
            for low, count, top in zip(self.edges, own_counts, own_tops, strict=False)
            if count
        ]
        return axes, [*titled_axes(axes, title, "Objects", whole_y=True), *bars]


def titled_axes(axes: Axes, x_title: str, y_title: str, *, whole_y: bool = False) -> Iterator[Item]:
    """With room for long numbers."""
    area = axes.area
    for x in ticks(*axes.xs, area.width / 70):
        line = axes.rule("line" if x == 0 else "hover", x=x)
        yield from (line, Text(f"{x:,.8g}", line.points[0, 0], area.bottom + 15, size=11))
    for y in ticks(*axes.ys, area.height / 40, whole=whole_y):
        line = axes.rule("line" if y == 0 else "hover", y=y)
        yield from (line, Text(f"{y:,.8g}", area.left - 6, line.points[0, 1] + 4, "end", size=11))
    yield from (axes.rule("faint", x=axes.xs[0]), axes.rule("faint", y=axes.ys[0]))
    yield Text(x_title, area.centre[0], area.bottom + 34, colour="text", size=12)
    yield Text(y_title, 12, area.top - 9, "start", "text", 12)


def fitting_exaggeration(distance: float) -> int:
    """The factor by which differences of this Procrustes distance become plain, yet do not fold the grid."""
    return max((one for one in EXAGGERATIONS if one * distance <= _PLAIN_TO_SEE), default=1)


class ShapePainter:
    """Draws any shape of one space over its mean, with the grid that a thin-plate spline bends between them."""

    def __init__(self, table: Measurements, comparison: Comparison) -> None:
        self._mean, self._is_outline = comparison.space.mean, comparison.basis == OUTLINE
        self._body = np.empty((0, 2)) if self._is_outline else _typical_outline(table, comparison)
        extent = Box.around(np.vstack([self._mean, self._body]))
        cell = max(extent.width, extent.height) / (_GRID_CELLS - 2)
        counts = np.ceil(np.array([extent.width, extent.height]) / cell + 1.5).astype(int)
        xs, ys = (np.linspace(-count / 2, count / 2, _POINTS_PER_CELL * count + 1) * cell for count in counts)
        self._square = np.stack(np.meshgrid(xs, ys), axis=-1) + extent.centre
        self.frame = Scene(Box.around(self._square).grown(1.2 * cell), (), "field")

    def graphics(self, shape: np.ndarray, colour: str, exaggeration: float) -> list[Graphic]:
        mean, square = self._mean, self._square
        shape = mean + exaggeration * (shape - mean)
        moved = _warped(np.vstack([self._body, square.reshape(-1, 2)]), mean, shape)
        body, bent = moved[: len(self._body)], moved[len(self._body) :].reshape(square.shape)
        grid = Curves([*bent[::_POINTS_PER_CELL], *bent.swapaxes(0, 1)[::_POINTS_PER_CELL]], "faint", 1, 0.7)
        if self._is_outline:
            return [grid, Curves(_closed(mean), "muted", 1), Curves(_closed(shape), colour, 2.2)]
        moves = Curves(np.stack([mean, shape], axis=1), "text", 1.3)
        return [grid, Curves(_closed(body), colour, 1.5, 0.55), moves, Dots(mean, "muted", 4), Dots(shape, colour, 7)]


def _warped(points: np.ndarray, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    step = len(source) // _MOST_CONTROLS + 1
    return warp(points, source[::step], target[::step], stiffness=_STIFFNESS)


def _closed(ring: np.ndarray) -> list[np.ndarray]:
    return [np.vstack([ring, ring[:1]])] if len(ring) else []


def _typical_outline(table: Measurements, comparison: Comparison) -> np.ndarray:
    """That of the object nearest to the mean, carried to the mean by its landmarks. Bare points are hard to read."""
    is_outlined = np.isfinite(table.forms.sizes.area[comparison.rows])
    if not is_outlined.any():
        return np.empty((0, 2))
    place = np.where(is_outlined, comparison.space.distances, np.inf).argmin()
    one = table.annotations[row := comparison.rows[place]]
    own, ring = table.forms.landmarks[one.label], outer_ring(one, _OUTLINE_POINTS)
    points = own.points[np.searchsorted(own.rows, row), list(map(own.names.index, comparison.names))]
    if ring is None:
        return np.empty((0, 2))
    source, outline = ((one - points.mean(axis=0)) / centroid_sizes(points[None]) for one in (points, as_points(ring)))
    return _warped(outline, source, comparison.space.mean)


class Gauge(NamedTuple):
    points: np.ndarray
    """The ends of a distance, or the three points of an angle."""
    caption: str
    is_named: bool


def gauges(table: Measurements, row: int) -> Iterator[Gauge]:
    """Where an object's length, width and named dimensions were measured."""
    one, sizes, pixel = table.annotations[row], table.forms.sizes, table.pixel_lengths[row]

    def written(pixels: float) -> str:
        return f"{pixels * pixel:.4g} {table.unit}" if pixel > 0 else f"{pixels:.1f} px"

    if np.isfinite(sizes.angle[row]):
        axis, centroid = (
            np.exp(1j * np.radians(sizes.angle[row])),
            complex(sizes.centroid_x[row], sizes.centroid_y[row]),
        )
        offsets = np.concatenate(one.polygons or one.strokes) @ [1, 1j] - centroid
        for direction, pixels in ((axis, sizes.length[row]), (1j * axis, sizes.width[row])):
            along = (offsets / direction).real
            ends = centroid + direction * np.array([along.min(), along.max()])
            ends = ends[np.argsort(ends.real + ends.imag)]
            yield Gauge(as_points(ends), written(pixels), False)
    own = table.forms.landmarks[one.label]
    points = own.points[np.searchsorted(own.rows, [row])]
    for dimension in table.dimensions[one.label]:
        if np.isfinite(value := dimension.values(points, own.names)[0]):
            caption = f"{value:.1f}°" if dimension.is_angle else written(value)
            yield Gauge(points[0, dimension.places(own.names)], caption, True)


def scale_bar(scale: Scale, most_pixels: float) -> tuple[float, str]:
    """The image pixels that a bar of a round length spans, and that length in words."""
    lengths = np.array([1, 2, 5]) * 10 ** np.floor(np.log10(most_pixels * scale.length))
    length = lengths[max(0, np.searchsorted(lengths, most_pixels * scale.length) - 1)]
    return length / scale.length, f"{length:g} {scale.unit}"
