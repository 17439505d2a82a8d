"""The pyramid on which objects are located. Each level halves the last, so that every object is seen at a good size."""

import math
from dataclasses import dataclass

import numpy as np

from shapestudio.features.frames import MOST_ENLARGEMENT, TILE_SIDE, Frame, spans, whole_frame
from shapestudio.geometry.boxes import Box

SEEN = 17.0, 112.0
"""The longer sides, in working pixels, of the objects that one level shows."""
SMALLER_THAN_SEEN = 2.5
"""Objects are looked for down to so many times shorter than a small training box."""
COARSE_LEVELS = 2 ** np.arange(2.5, 0.9, -0.5)
"""Their pixels over those of the whole image's usual copy. They cost little, so they lie close together."""
OVERLAP = 96
"""Working pixels that neighbouring tiles share. Each keeps its nearer half of them."""


@dataclass(frozen=True)
class Tile:
    frame: Frame
    own: Box
    """The part of the image for which it speaks."""


def level_pixels(size: tuple[int, int], likely: float, possible: float) -> tuple[list[float], int]:
    """The sides of the levels' pixels, the coarsest first, down to objects of the `possible` length; and how many of
    them those of the `likely` length need.

    The finest level costs as much as all others. It is left out if two coarser ones show all possible objects, and is
    half a step coarser if it is searched only in case and that will do.
    """
    pixels, needed = _down_to(size, possible), len(_down_to(size, likely))
    if len(pixels) == len(COARSE_LEVELS) and SEEN[0] * pixels[-3] <= possible:
        return pixels[:-1], needed - 1
    if len(pixels) > needed and SEEN[0] * pixels[-1] * math.sqrt(2) <= possible:
        pixels[-1] *= math.sqrt(2)
    return pixels, needed


def _down_to(size: tuple[int, int], length: float) -> list[float]:
    pixels = (whole_frame(*size).pixel * COARSE_LEVELS).tolist()
    while SEEN[0] * pixels[-1] > length and pixels[-1] > 1.1 / MOST_ENLARGEMENT:
        pixels.append(max(pixels[-1] / 2, 1 / MOST_ENLARGEMENT))
    return pixels


def tiles_of(size: tuple[int, int], pixel: float, side: int = TILE_SIDE * 3 // 2) -> list[Tile]:
    """One level, in parts of at most this side."""

    def parts(length: int) -> list[tuple[int, int, float, float]]:
        ends = spans(length, side * pixel, OVERLAP * pixel) if length > side * pixel else [(0, length)]
        seams = [-np.inf, *((ends[i][1] + ends[i + 1][0]) / 2 for i in range(len(ends) - 1)), np.inf]
        return [(*one, seams[i], seams[i + 1]) for i, one in enumerate(ends)]

    return [
        Tile(Frame(Box(left, top, right, bottom), pixel), Box(own_left, own_top, own_right, own_bottom))
        for top, bottom, own_top, own_bottom in parts(size[1])
        for left, right, own_left, own_right in parts(size[0])
    ]
