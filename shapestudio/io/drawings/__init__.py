"""Drawings as ordered strokes."""

from shapestudio.io.drawings.drawing import Drawing
from shapestudio.io.drawings.reading import DRAWING_SUFFIXES, by_hand, read_drawing, read_part_drawing
from shapestudio.io.drawings.svg import drawing_to_svg

__all__ = ["DRAWING_SUFFIXES", "Drawing", "by_hand", "drawing_to_svg", "read_drawing", "read_part_drawing"]
