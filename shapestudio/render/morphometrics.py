"""Pictures of measurements: histograms, shapes with their deformation grids, and gauges on an object."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shapestudio.geometry.boxes import Box
from shapestudio.geometry.scale import Scale
from shapestudio.matching.spline import warp
from shapestudio.measuring.forms import Comparison
from shapestudio.measuring.groups import NO_VALUE, Groups
from shapestudio.measuring.measurements import Measurements
from shapestudio.measuring.request import OUTLINE
from shapestudio.measuring.table import Column
from shapestudio.render.graphics import Curves, Dots, Graphic, Scene
from shapestudio.render.plots import SERIES_COLOURS, Axes, Bar, Item, Text, ticks

MARGINS = 62, 26, 16, 44
"""Pixels left of the axes, above, right and below."""
_GROUP_COLOURS = (*SERIES_COLOURS, "#882255", "#999933", "#7a5cd6", "#44aa99", "#a6611a", "#ee6677")
_NO_GROUP_COLOUR = "#8a93a1"
_MOST_BARS = 60
_GRID_CELLS, _POINTS_PER_CELL = 18, 3
"""Along a shape's longer side, and along a cell's."""
_STIFFNESS = 1e-7
"""Too little to see. It lets the spline pass between two landmarks that lie in one place."""


def group_colours(groups: Groups) -> list[str]:
    return [_NO_GROUP_COLOUR if name == NO_VALUE else _GROUP_COLOURS[at] for at, name in enumerate(groups.names)]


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


def shape_frame(comparison: Comparison) -> Scene:
    """An empty scene with room for the usual shapes."""
    extent = Box.around(comparison.space.mean)
    return Scene(extent.grown(0.2 * max(extent.width, extent.height)), (), "field")


def deformation(comparison: Comparison, shape: np.ndarray, colour: str) -> list[Graphic]:
    """A shape (k, 2) over the mean, with the square grid that a thin-plate spline carries from the mean to it."""
    mean = comparison.space.mean
    extent = Box.around(mean)
    cell = 1.2 * max(extent.width, extent.height) / _GRID_CELLS
    counts = np.ceil(np.array([extent.width, extent.height]) / cell + 2).astype(int)
    xs, ys = (np.linspace(-count / 2, count / 2, _POINTS_PER_CELL * count + 1) * cell for count in counts)
    square = np.stack(np.meshgrid(xs, ys), axis=-1) + extent.centre
    bent = warp(square.reshape(-1, 2), mean, shape, stiffness=_STIFFNESS).reshape(square.shape)
    grid = Curves([*bent[::_POINTS_PER_CELL], *bent.swapaxes(0, 1)[::_POINTS_PER_CELL]], "faint", 1, 0.7)
    if comparison.basis == OUTLINE:
        before, after = ([np.vstack([one, one[:1]])] for one in (mean, shape))
        return [grid, Curves(before, "muted", 1), Curves(after, colour, 2.2), Dots(shape[:1], colour, 6)]
    return [grid, Curves(np.stack([mean, shape], axis=1), "text", 1.3), Dots(mean, "muted", 4), Dots(shape, colour, 7)]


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
            yield Gauge(np.column_stack([ends.real, ends.imag]), written(pixels), False)
    own = table.forms.landmarks[one.label]
    points = own.points[np.searchsorted(own.rows, [row])]
    for dimension in table.dimensions[one.label]:
        if np.isfinite(value := dimension.values(points, own.names)[0]):
            caption = f"{value:.1f}°" if dimension.is_angle else written(value)
            yield Gauge(points[0, dimension.places(own.names)], f"{dimension.name} {caption}", True)


def scale_bar(scale: Scale, most_pixels: float) -> tuple[float, str]:
    """The image pixels that a bar of a round length spans, and that length in words."""
    lengths = np.array([1, 2, 5]) * 10 ** np.floor(np.log10(most_pixels * scale.length))
    length = lengths[max(0, np.searchsorted(lengths, most_pixels * scale.length) - 1)]
    return length / scale.length, f"{length:g} {scale.unit}"
