"""Drawings as plain data, so that the window and the exports show the same thing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from shapestudio.geometry.boxes import Box

# After Okabe and Ito, so that they are told apart with any kind of colour blindness.
YELLOW, SKY, GREEN, VERMILION, PINK = "#f0e442", "#56b4e9", "#2fd6a5", "#ff6a33", "#e084b8"
WHITE, NIGHT = "#ffffff", "#0c0e12"


@dataclass(frozen=True, eq=False)
class Curves:
    strokes: Sequence[np.ndarray] | np.ndarray
    """Polylines. Many of one length may come as one array (n, points, 2)."""
    colour: str
    width: float = 1.0
    """In the pixels of the picture, whatever its zoom."""
    opacity: float = 1.0


@dataclass(frozen=True, eq=False)
class Dots:
    points: np.ndarray
    colour: str
    width: float = 4.0
    opacity: float = 1.0


@dataclass(frozen=True, eq=False)
class Raster:
    pixels: np.ndarray
    """uint8 RGB or RGBA."""
    box: Box
    opacity: float = 1.0


@dataclass(frozen=True, eq=False)
class Label:
    text: str
    point: tuple[float, float]
    """At half the height of the letters."""
    colour: str = "text"
    anchor: float = 0.0
    """The share of its width that lies to the left of the point."""


LABEL_SIZE = 12
"""In the pixels of the picture."""
Graphic = Curves | Dots | Raster | Label


@dataclass(frozen=True, eq=False)
class Scene:
    extent: Box
    """What has to be in sight."""
    graphics: Sequence[Graphic]
    ground: str = NIGHT


class Card(NamedTuple):
    """A small scene, with words under it."""

    scene: Scene
    caption: str
    detail: str = ""
    notes: tuple[str, ...] = ()


class CardRow(NamedTuple):
    """Cards that belong together."""

    heading: str
    text: str
    cards: Sequence[Card]


BLANK = Scene(Box(0, 0, 1, 1), (), "panel")


def tint(shares: np.ndarray, box: Box, colour: str, opacity: float = 0.55) -> Raster:
    """A map in [0, 1], as a colour that covers more where the map is higher."""
    rgb = np.broadcast_to(_bytes(colour), (*shares.shape, 3))
    return Raster(np.dstack([rgb, (255 * opacity * np.clip(shares, 0, 1)).astype(np.uint8)]), box)


def haloed(strokes: Sequence[np.ndarray] | np.ndarray, colour: str, width: float = 2.0) -> list[Graphic]:
    """A bright line over a dark one is legible on any photograph."""
    return [Curves(strokes, NIGHT, width + 2, 0.6), Curves(strokes, colour, width)]


def rectangles(boxes: Sequence[Box]) -> np.ndarray:
    return np.array([box.corners[[0, 1, 2, 3, 0]] for box in boxes]).reshape(-1, 5, 2)


def circles(centres: np.ndarray, radius: float) -> np.ndarray:
    turn = np.linspace(0, 2 * np.pi, 29)
    return centres[:, None] + radius * np.column_stack([np.cos(turn), np.sin(turn)])


def crosses(centres: np.ndarray, reach: float) -> np.ndarray:
    return (centres[:, None, None] + reach * np.array([[[-1, -1], [1, 1]], [[-1, 1], [1, -1]]])).reshape(-1, 2, 2)


def shaded(
    strokes: np.ndarray, shades: np.ndarray, colour: str, width: float = 1.0, levels: int = 5, opacity: float = 1.0
) -> list[Graphic]:
    """Strokes whose opacity follows shades in [0, 1]. A few levels draw much faster than one graphic each."""
    level = np.ceil(np.clip(shades, 0, 1) * levels)
    return [Curves(strokes[level == one], colour, width, opacity * one / levels) for one in range(1, levels + 1)]


def heat(values: np.ndarray, low: float, high: float, *, translucent: bool = False) -> np.ndarray:
    """From black through red to yellow. If translucent, what lies under the low values shows."""
    shares = np.clip((values - low) / max(high - low, 1e-12), 0, 1)
    rgb = cv2.applyColorMap((255 * shares).astype(np.uint8), cv2.COLORMAP_INFERNO)[..., ::-1]
    rgb = np.maximum(rgb, _bytes(NIGHT))
    return np.dstack([rgb, (150 + 90 * np.sqrt(shares)).astype(np.uint8)]) if translucent else rgb


def _bytes(colour: str) -> np.ndarray:
    return np.frombuffer(bytes.fromhex(colour[1:]), np.uint8)
