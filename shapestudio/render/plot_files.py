"""A report's plots side by side, each over its legend, as SVG and PNG."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from xml.etree.ElementTree import Element, SubElement

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from shapestudio.evaluation.reports import Plot
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.strokes import resample
from shapestudio.io.documents import xml_bytes
from shapestudio.io.formats.records import one_line
from shapestudio.render.pictures import encode_png
from shapestudio.render.plots import REPORT_MARGINS, Dot, Item, Line, Text, report_plot, series_line

_ON_PAPER = {"text": "#181c24", "muted": "#4a5260", "faint": "#7d8593", "hover": "#dfe3ea"}
_PANEL_WIDTH, _PANEL_HEIGHT, _LEGEND_ROW = 460, 390, 19
_LONGEST_TEXT = 48
"""Characters that fit in a panel."""
_PNG_ZOOM = 2
_SMOOTHING = 2
"""Pillow draws without antialiasing, so it draws this much larger."""


def plots_to_svg(plots: Sequence[Plot]) -> bytes:
    width, height = map(str, _size(plots))
    root = Element("svg", xmlns="http://www.w3.org/2000/svg", width=width, height=height)
    root.attrib |= {"viewBox": f"0 0 {width} {height}", "font-family": "sans-serif"}
    root.attrib |= {"stroke-linejoin": "round", "stroke-linecap": "round"}
    SubElement(root, "rect", width=width, height=height, fill="white")
    for item in _page(plots):
        if isinstance(item, Text):
            style = {"text-anchor": item.anchor, "font-size": str(item.size), "fill": item.colour}
            style |= {"font-weight": "600"} if item.strong else {}
            SubElement(root, "text", style, x=f"{item.x:.1f}", y=f"{item.y:.1f}").text = item.text
        elif isinstance(item, Dot):
            SubElement(root, "circle", cx=f"{item.x:.1f}", cy=f"{item.y:.1f}", r=f"{item.radius:g}", fill=item.colour)
        elif isinstance(item, Line):
            style = {"stroke": item.colour, "stroke-width": f"{item.width:g}", "fill": "none"}
            style |= {"stroke-dasharray": " ".join(map(str, item.dashes))} if item.dashes else {}
            SubElement(root, "polyline", style, points=" ".join(f"{x:.1f},{y:.1f}" for x, y in item.points))
    return xml_bytes(root)


def plots_to_png(plots: Sequence[Plot]) -> bytes:
    (width, height), zoom = _size(plots), _PNG_ZOOM * _SMOOTHING
    picture = Image.new("RGB", (width * zoom, height * zoom), "white")
    pen = ImageDraw.Draw(picture)
    for item in _page(plots):
        if isinstance(item, Text):
            anchor = {"start": "ls", "middle": "ms", "end": "rs"}[item.anchor]
            font = ImageFont.load_default(item.size * zoom)
            pen.text((item.x * zoom, item.y * zoom), item.text, item.colour, font, anchor, stroke_width=item.strong)
        elif isinstance(item, Dot):
            pen.circle((item.x * zoom, item.y * zoom), item.radius * zoom, item.colour)
        elif isinstance(item, Line):
            for piece in _dashes(item):
                pen.line((zoom * piece.ravel()).tolist(), item.colour, round(item.width * zoom), "curve")
    return encode_png(np.asarray(picture.reduce(_SMOOTHING)))


def _size(plots: Sequence[Plot]) -> tuple[int, int]:
    return _PANEL_WIDTH * len(plots), _PANEL_HEIGHT + _LEGEND_ROW * (max(len(plot.series) for plot in plots) + 1)


def _page(plots: Sequence[Plot]) -> Iterator[Item]:
    for index, plot in enumerate(plots):
        panel = Box(index * _PANEL_WIDTH, 0, (index + 1) * _PANEL_WIDTH, _PANEL_HEIGHT)
        for item in (*report_plot(plot, panel), *_legend(plot, panel)):
            on_paper = replace(item, colour=_ON_PAPER.get(item.colour, item.colour))
            yield replace(on_paper, text=_shortened(on_paper.text)) if isinstance(on_paper, Text) else on_paper


def _legend(plot: Plot, panel: Box) -> Iterator[Item]:
    left = panel.left + REPORT_MARGINS[0]
    for number, series in enumerate(plot.series):
        y = panel.bottom + _LEGEND_ROW * (number + 0.7)
        yield series_line(np.array([(left, y - 4), (left + 31, y - 4)]), number)
        yield Text(series.name, left + 39, y, "start", "text")


def _shortened(text: str) -> str:
    line = one_line(text)
    return line if len(line) <= _LONGEST_TEXT else "…" + line[1 - _LONGEST_TEXT :]


def _dashes(line: Line) -> list[np.ndarray]:
    if len(line.points) < 2:
        return []
    if not line.dashes:
        return [line.points]
    pixels = resample(line.points, 1)
    # Two more points give the length that round ends would.
    return [pixels[start : start + line.dashes[0] + 2] for start in range(0, len(pixels) - 1, sum(line.dashes))]
