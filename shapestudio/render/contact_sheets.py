"""Rows of labelled cards on one white page, as PNG or SVG."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement

import cv2
import numpy as np
from PIL import ImageColor

from shapestudio.geometry.boxes import Box
from shapestudio.io.documents import xml_bytes
from shapestudio.io.formats.records import one_line
from shapestudio.render.graphics import Card, CardRow, Scene
from shapestudio.render.pictures import encode_png
from shapestudio.render.scenes import add_to_svg, printed, scene_to_rgb

_CARD_SIDE, _GAP, _MARGIN = 300, 12, 20
"""Pixels."""
_FLATTEST = 0.55
"""The least height of a card, over its width."""
_LETTER_WIDTH, _LINE_HEIGHT = 0.55, 1.45
"""Of the size of the type. The first is generous, since an SVG's reader chooses its own font."""


class _Words(NamedTuple):
    text: str
    x: int
    y: int
    """The start of the baseline."""
    size: int
    colour: str
    weight: int


class _Picture(NamedTuple):
    scene: Scene
    area: Box


@dataclass(frozen=True)
class ContactSheet:
    title: str
    rows: Sequence[CardRow]
    columns: int
    """A longer row goes on below."""

    def to_png(self) -> bytes:
        items, (width, height) = self._laid_out()
        canvas, font = np.full((height, width, 3), 255, np.uint8), cv2.FontFace("sans")
        for item in items:
            if isinstance(item, _Words):
                colour = ImageColor.getrgb(printed(item.colour))
                cv2.putText(canvas, item.text, (item.x, item.y), colour, font, item.size - 1, item.weight)
            else:
                left, top, right, bottom = map(int, item.area)
                canvas[top:bottom, left:right] = scene_to_rgb(item.scene, max(right - left, bottom - top))
        return encode_png(canvas)

    def to_svg(self, name: str = "") -> bytes:
        items, (width, height) = self._laid_out()
        root = Element("svg", xmlns="http://www.w3.org/2000/svg", width=str(width), height=str(height))
        root.attrib |= {"viewBox": f"0 0 {width} {height}", "stroke-linecap": "round", "stroke-linejoin": "round"}
        SubElement(root, "title").text = one_line(name or self.title)
        for item in items:
            if isinstance(item, _Words):
                style = {"font-family": "sans-serif", "font-size": str(item.size), "font-weight": str(item.weight)}
                place = {"x": str(item.x), "y": str(item.y)}
                SubElement(root, "text", style | place, fill=printed(item.colour)).text = item.text
            else:
                add_to_svg(root, item.scene, item.area)
        return xml_bytes(root)

    def _laid_out(self) -> tuple[list[_Words | _Picture], tuple[int, int]]:
        items: list[_Words | _Picture] = []
        room = self.columns * (_CARD_SIDE + _GAP) - _GAP

        def write(text: str, x: int, y: int, width: int, size: int, colour: str = "text", weight: int = 400) -> int:
            """Returns where the next line begins."""
            for line in textwrap.wrap(one_line(text), int(width / (_LETTER_WIDTH * size))):
                items.append(_Words(line, x, y + size, size, colour, weight))
                y += round(_LINE_HEIGHT * size)
            return y

        y = write(self.title, _MARGIN, _MARGIN, room, 20, weight=600)
        for row in self.rows:
            y = write(row.heading, _MARGIN, y + _GAP, room, 16, weight=600)
            y = write(row.text, _MARGIN, y, room, 13, "muted")
            for cards in self._lines(row):
                tallest = max(card.scene.extent.height / card.scene.extent.width for card in cards)
                top = y + _GAP // 2
                bottom = top + round(_CARD_SIDE * min(max(tallest, _FLATTEST), 1))
                for column, card in enumerate(cards):
                    x = _MARGIN + column * (_CARD_SIDE + _GAP)
                    area = Box(x, top, x + _CARD_SIDE, bottom)
                    items.append(_Picture(_filling(card.scene, area), area))
                    below = write(card.caption, x, bottom + 4, _CARD_SIDE, 14)
                    for note in (card.detail, *card.notes):
                        below = write(note, x, below, _CARD_SIDE, 13, "muted")
                    y = max(y, below)
        return items, (room + 2 * _MARGIN, y + _MARGIN)

    def _lines(self, row: CardRow) -> Iterator[Sequence[Card]]:
        return (row.cards[first : first + self.columns] for first in range(0, len(row.cards), self.columns))


def _filling(scene: Scene, area: Box) -> Scene:
    """With its extent widened to the area's proportions."""
    unit = max(scene.extent.width / area.width, scene.extent.height / area.height)
    x, y = scene.extent.centre
    return replace(scene, extent=Box.centred(x, y, unit * area.width, unit * area.height))
