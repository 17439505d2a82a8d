"""Plots as SVG and PNG, side by side. One layout serves both."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from xml.etree.ElementTree import Element, SubElement

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from shapestudio.evaluation.reports import Plot, Series
from shapestudio.geometry.strokes import resample
from shapestudio.io.documents import xml_bytes
from shapestudio.io.formats.records import one_line
from shapestudio.render.pictures import encode_png

SERIES_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
"""Told apart with any kind of colour blindness. Beyond these, the lines are dashed."""
INK, GRID = "#181c24", "#dfe3ea"
PANEL_WIDTH = 460
LEFT, TOP, RIGHT, BOTTOM = 56, 58, 436, 338
"""The axes' box in a panel."""
LEGEND_TOP, LINE_HEIGHT, TEXT_SIZE, DASH = 398, 19, 13, 6
LONGEST_NAME = 48
PNG_ZOOM = 2
SMOOTHING = 2


@dataclass(frozen=True, eq=False)
class _Line:
    points: np.ndarray
    colour: str
    width: float = 1.0
    dashed: bool = False


@dataclass(frozen=True)
class _Text:
    text: str
    x: float
    y: float
    anchor: str = "middle"
    size: int = TEXT_SIZE


def plots_to_svg(plots: Sequence[Plot]) -> bytes:
    width, height = map(str, _size(plots))
    root = Element("svg", xmlns="http://www.w3.org/2000/svg", width=width, height=height)
    root.attrib |= {"viewBox": f"0 0 {width} {height}", "font-family": "sans-serif", "stroke-linejoin": "round"}
    SubElement(root, "rect", width=width, height=height, fill="white")
    for item in _layout(plots):
        if isinstance(item, _Text):
            style = {"text-anchor": item.anchor, "font-size": str(item.size), "fill": INK}
            SubElement(root, "text", style, x=f"{item.x:.1f}", y=f"{item.y:.1f}").text = item.text
        else:
            style = {"stroke": item.colour, "stroke-width": f"{item.width:g}", "fill": "none"}
            style |= {"stroke-dasharray": str(DASH)} if item.dashed else {}
            SubElement(root, "polyline", style, points=" ".join(f"{x:.1f},{y:.1f}" for x, y in item.points))
    return xml_bytes(root)


def plots_to_png(plots: Sequence[Plot]) -> bytes:
    (width, height), zoom = _size(plots), PNG_ZOOM * SMOOTHING
    picture = Image.new("RGB", (width * zoom, height * zoom), "white")
    pen = ImageDraw.Draw(picture)
    for item in _layout(plots):
        if isinstance(item, _Text):
            anchor = {"start": "ls", "middle": "ms", "end": "rs"}[item.anchor]
            pen.text((item.x * zoom, item.y * zoom), item.text, INK, ImageFont.load_default(item.size * zoom), anchor)
        else:
            for piece in list(pairwise(resample(item.points, DASH)))[::2] if item.dashed else [item.points]:
                pen.line((zoom * np.ravel(piece)).tolist(), item.colour, round(item.width * zoom), "curve")
    return encode_png(np.asarray(picture.reduce(SMOOTHING)))


def _size(plots: Sequence[Plot]) -> tuple[int, int]:
    return PANEL_WIDTH * len(plots), LEGEND_TOP + LINE_HEIGHT * max(len(plot.series) for plot in plots)


def _layout(plots: Sequence[Plot]) -> Iterator[_Line | _Text]:
    for index, plot in enumerate(plots):
        left = index * PANEL_WIDTH + LEFT
        yield from _axes(plot, left)
        for number, series in enumerate(plot.series):
            yield from _series(plot, left, series, number)


def _placed(points: object, plot: Plot, left: float) -> np.ndarray:
    shares = np.clip(np.asarray(points, float).reshape(-1, 2) / (plot.x_end, 1), 0, 1)
    return shares * (RIGHT - LEFT, TOP - BOTTOM) + (left, BOTTOM)


def _axes(plot: Plot, left: float) -> Iterator[_Line | _Text]:
    middle = left + (RIGHT - LEFT) / 2
    yield _Text(_plain(plot.title), middle, 24, size=TEXT_SIZE + 2)
    yield _Text(_plain(plot.x_label), middle, BOTTOM + 38)
    yield _Text(_plain(plot.y_label), left - 28, TOP - 14, "start")
    for x in ticks(plot.x_end):
        line = _placed([(x, 0), (x, 1)], plot, left)
        yield from (_Line(line, GRID), _Text(f"{x:g}", line[0, 0], BOTTOM + 18))
    for y in ticks(1):
        line = _placed([(0, y), (plot.x_end, y)], plot, left)
        yield from (_Line(line, GRID), _Text(f"{y:g}", left - 8, line[0, 1] + 4, "end"))
    yield _Line(_placed([(0, 1), (0, 0), (plot.x_end, 0)], plot, left), INK)


def _series(plot: Plot, left: float, series: Series, number: int) -> Iterator[_Line | _Text]:
    colour, dashed = SERIES_COLOURS[number % len(SERIES_COLOURS)], number >= len(SERIES_COLOURS)
    points = _placed(series.points, plot, left)
    if len(points) > 1:
        yield _Line(points, colour, 2, dashed)
    if series.errors is not None or len(points) == 1:
        yield from (_Line(np.add(point, [(-3, 0), (3, 0)]), colour, 6) for point in points)
    if series.errors is not None:
        for (x, y), error in zip(series.points, series.errors, strict=True):
            yield _Line(_placed([(x, y - error), (x, y + error)], plot, left), colour, 1.5)
    y = LEGEND_TOP + LINE_HEIGHT * number
    yield _Line(np.array([(left, y - 4), (left + 30, y - 4)]), colour, 2, dashed)
    yield _Text(_plain(series.name), left + 38, y, "start")


def ticks(end: float) -> np.ndarray:
    """At most nine round numbers from 0."""
    steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(end / 8))
    step = steps[steps >= end / 8][0]
    return np.arange(int(end / step + 1e-9) + 1) * step


def _plain(text: str) -> str:
    line = one_line(text)
    return line if len(line) <= LONGEST_NAME else "…" + line[1 - LONGEST_NAME :]
