"""The one layout of plots: lines, dots, bars and text in pixels, for the window and for files.

A colour is a role that the window's theme or the file fills in, such as "muted", or that of a series.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike

from shapestudio.geometry.boxes import Box

if TYPE_CHECKING:
    from shapestudio.evaluation.reports import Plot, Series

SERIES_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
"""Told apart with any kind of colour blindness. Beyond these, the lines are dashed, and then dotted."""
SOLID, DASHED, DOTTED = DASHES = (), (7, 5), (1, 4)
"""Pixels of line and of gap."""
REPORT_MARGINS, CHART_MARGINS = (40, 62, 18, 48), (30, 7, 10, 18)
"""Pixels left of the axes, above, right and below."""
TEXT_SIZE = 13

_CHART_COLOURS = ("accent_text", "warning", "good")
_ROOM_ACROSS, _ROOM_DOWN = 2.8, 1.7
"""The least distance between numbers on an axis, in units of their text size."""
_STEPS = (3.5, 8)
"""However short or long an axis is, it is given room for so many steps."""


@dataclass(frozen=True, eq=False)
class Line:
    points: np.ndarray
    colour: str
    width: float = 1.0
    dashes: tuple[int, ...] = SOLID


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    colour: str
    radius: float = 4.0


@dataclass(frozen=True)
class Bar:
    box: Box
    colour: str


@dataclass(frozen=True)
class Text:
    text: str
    x: float
    y: float
    """Of its baseline."""
    anchor: Literal["start", "middle", "end"] = "middle"
    colour: str = "muted"
    size: int = TEXT_SIZE
    strong: bool = False


Item = Line | Dot | Bar | Text


@dataclass(frozen=True)
class Axes:
    """Where a range of values lies in the picture."""

    area: Box
    xs: tuple[float, float]
    ys: tuple[float, float]

    @classmethod
    def within(cls, panel: Box, margins: Sequence[int], xs: tuple[float, float], ys: tuple[float, float]) -> "Axes":
        # Through the middle of pixels, so that thin lines are sharp.
        left, top, right, bottom = np.add(panel, (np.add(margins, 0.5)) * (1, 1, -1, -1)).tolist()
        return cls(Box(left, top, max(right, left + 1), max(bottom, top + 1)), xs, ys)

    def place(self, points: ArrayLike) -> np.ndarray:
        """Values (n, 2) as pixels. What is out of range lies on the edge."""
        x, y = np.reshape(np.asarray(points, float), (-1, 2)).T
        left, top, right, bottom = self.area
        return np.column_stack([np.interp(x, self.xs, (left, right)), np.interp(y, self.ys, (bottom, top))])

    def value_at(self, x: float, y: float) -> np.ndarray:
        left, top, right, bottom = self.area
        return np.array([np.interp(x, (left, right), self.xs), np.interp(y, (top, bottom), self.ys[::-1])])

    def rule(self, colour: str, *, x: float | None = None, y: float | None = None) -> Line:
        """A thin line through the whole plot, at one x or one y."""
        ends = [(x, end) for end in self.ys] if x is not None else [(end, y) for end in self.xs]
        return Line(np.floor(self.place(np.array(ends, float))) + 0.5, colour)

    def grid(self, size: int, *, counts: bool = False) -> Iterator[Item]:
        """With as many round numbers as have room in this text size. With `counts`, those of x are whole."""
        for x in ticks(*self.xs, self.area.width / (_ROOM_ACROSS * size), whole=counts):
            line = self.rule("hover", x=x)
            yield from (line, Text(f"{x:g}", line.points[0, 0], self.area.bottom + size + 4, size=size))
        for y in ticks(*self.ys, self.area.height / (_ROOM_DOWN * size)):
            line = self.rule("hover", y=y)
            yield from (line, Text(f"{y:g}", self.area.left - 6, line.points[0, 1] + 0.35 * size, "end", size=size))
        yield from (self.rule("faint", x=self.xs[0]), self.rule("faint", y=self.ys[0]))


def ticks(low: float, high: float, most_steps: float, *, whole: bool = False) -> np.ndarray:
    """Round numbers from `low` to `high`."""
    least = max((high - low) / np.clip(most_steps, *_STEPS), float(whole))
    steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(least))
    step = steps[steps >= least * (1 - 1e-9)][0]
    return np.arange(int(np.ceil(low / step - 1e-9)), int(np.floor(high / step + 1e-9)) + 1) * step


def report_plot(plot: "Plot", panel: Box) -> Iterator[Item]:
    """With its titles, but without a legend."""
    axes = Axes.within(panel, REPORT_MARGINS, (0, plot.x_end), (0, 1))
    heading = plot.y_label[:1].upper() + plot.y_label[1:]
    yield Text(heading, panel.left + 14, panel.top + 25, "start", "text", strong=True)
    yield Text(plot.title, panel.left + 14, panel.top + 43, "start")
    yield Text(plot.x_label, axes.area.centre[0], axes.area.bottom + 36)
    yield from axes.grid(11)
    # Earlier lines are wider, so that they show beside later ones that run the same way.
    widths = np.linspace(min(0.4 + 1.6 * len(plot.series), 4.6), 1.6, len(plot.series))
    for number, (series, width) in enumerate(zip(plot.series, widths.tolist(), strict=True)):
        yield from _series(axes, series, number, width)


def series_line(points: np.ndarray, number: int, width: float = 2) -> Line:
    """In the colour and dashes of the series with this number, for a plot or its legend."""
    turn, colour = divmod(number, len(SERIES_COLOURS))
    return Line(points, SERIES_COLOURS[colour], width, DASHES[turn % len(DASHES)])


def _series(axes: Axes, series: "Series", number: int, width: float) -> Iterator[Item]:
    line = series_line(axes.place(series.points), number, width)
    yield line
    if series.errors is not None:
        for (x, y), error in zip(series.points, series.errors, strict=True):
            yield Line(axes.place([(x, y - error), (x, y + error)]), line.colour, 1.5)
    if series.errors is not None or len(line.points) == 1:
        yield from (Dot(x, y, line.colour) for x, y in line.points.tolist())


def line_chart(lines: Sequence[Sequence[float]], panel: Box) -> tuple[Axes, list[Item]]:
    """Up to three lines of values at 1, 2, 3 and so on."""
    axes = Axes.within(panel, CHART_MARGINS, (1, max(2, len(lines[0]))), (0, 1.08 * (max(map(max, lines)) or 1)))
    curves = [
        Line(axes.place(list(enumerate(line, 1))), colour, 2, dashes)
        for line, colour, dashes in zip(lines, _CHART_COLOURS, DASHES, strict=False)
    ]
    return axes, [*axes.grid(10, counts=True), *curves]


def bar_chart(heights: np.ndarray, panel: Box) -> tuple[Axes, list[Item]]:
    """Bars at 1, 2, 3 and so on."""
    axes = Axes.within(panel, CHART_MARGINS, (0.4, len(heights) + 0.6), (0, 1.05 * (heights.max() or 1)))
    corners = [axes.place([(x - 0.35, 0), (x + 0.35, height)]) for x, height in enumerate(heights, 1)]
    return axes, [*axes.grid(10, counts=True), *(Bar(Box.around(pair), "accent") for pair in corners)]


def scatter_chart(points: np.ndarray, reach: float, panel: Box) -> tuple[Axes, list[Item]]:
    """In a square about the origin."""
    axes = Axes.within(panel, CHART_MARGINS, (-reach, reach), (-reach, reach))
    dots = [Dot(x, y, *look) for x, y in axes.place(points).tolist() for look in (("field", 4.5), ("accent", 3.5))]
    return axes, [*axes.grid(10), axes.rule("line", x=0), axes.rule("line", y=0), *dots]


def marker(axes: Axes, x: float, y: float) -> list[Item]:
    centre = axes.place([(x, y)])
    return [Line(centre + np.outer((-5.5, 5.5), direction), "warning", 2.5) for direction in np.eye(2)]
