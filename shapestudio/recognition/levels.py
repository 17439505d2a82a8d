"""The pyramid on which objects are located. Each level halves the last, so that every object is seen at a good size."""

import math
from dataclasses import dataclass

import numpy as np

from shapestudio.features.frames import MOST_ENLARGEMENT, TILE_SIDE, Frame, spans, whole_frame
from shapestudio.geometry.boxes import Box

SEEN = 17.0, 112.0
"""The longer sides, in working pixels, of the objects that one level shows."""
COARSE_LEVELS = 2 ** np.arange(2.5, 0.9, -0.5)
"""Their pixels over those of the whole image's usual copy. They cost little, so they lie close together."""
OVERLAP = 96
"""Working pixels that neighbouring tiles share. Each keeps its nearer half of them."""


@dataclass(frozen=True)
class Tile:
    frame: Frame
    own: Box
    """The part of the image for which it speaks."""


def level_pixels(size: tuple[int, int], smallest: float) -> list[float]:
    """The sides of the levels' pixels, the coarsest first, down to the level that shows objects of this length."""
    usual = whole_frame(*size).pixel
    pixels = (usual * COARSE_LEVELS).tolist()
    while SEEN[0] * pixels[-1] > smallest and pixels[-1] > 1.1 / MOST_ENLARGEMENT:
        pixels.append(max(pixels[-1] / 2, 1 / MOST_ENLARGEMENT))
    return pixels


def searched_pixels(size: tuple[int, int], likely: float, possible: float) -> tuple[list[float], int]:
    """The levels down to objects of the second length, and how many of them those of the first need.

    A last level that is searched only in case is half a step coarser if that will do, which halves its cost.
    """
    pixels, needed = level_pixels(size, possible), len(level_pixels(size, likely))
    if len(pixels) > needed and SEEN[0] * pixels[-1] * math.sqrt(2) <= possible:
        pixels[-1] *= math.sqrt(2)
    return pixels, needed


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
