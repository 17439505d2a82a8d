"""Scenes as RGB arrays and as SVG, without Qt."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement

import cv2
import numpy as np
from PIL import Image, ImageColor

from shapestudio.geometry.silhouettes import SUBPIXEL_BITS, fixed_point
from shapestudio.io.documents import xml_bytes
from shapestudio.io.formats.records import one_line
from shapestudio.render.graphics import Curves, Dots, Raster, Scene

_SMOOTHING = 2
"""OpenCV's lines have whole widths, so they are drawn larger and then reduced."""


def picture_size(scene: Scene, side: int) -> tuple[int, int, float]:
    """The width, height and zoom at which the scene's longer side is `side`."""
    zoom = side / max(scene.extent.width, scene.extent.height)
    return max(round(scene.extent.width * zoom), 1), max(round(scene.extent.height * zoom), 1), zoom


def scene_to_rgb(scene: Scene, side: int) -> np.ndarray:
    width, height, zoom = picture_size(scene, side)
    zoom, corner = zoom * _SMOOTHING, np.array(scene.extent[:2])
    canvas = np.full((height * _SMOOTHING, width * _SMOOTHING, 3), ImageColor.getrgb(scene.ground), np.uint8)
    for graphic in scene.graphics:
        layer = canvas.copy()
        if isinstance(graphic, Raster):
            scales = zoom * np.array([graphic.box.width, graphic.box.height]) / graphic.pixels.shape[1::-1]
            # OpenCV counts from the centres of pixels, a scene from their corners.
            shift = (graphic.box[:2] - corner) * zoom + (scales - 1) / 2
            matrix, rgb = np.column_stack([np.diag(scales), shift]), np.ascontiguousarray(graphic.pixels[..., :3])
            cv2.warpAffine(rgb, matrix, layer.shape[1::-1], layer, borderMode=cv2.BORDER_TRANSPARENT)
        else:
            lines = [fixed_point((stroke - corner) * zoom) for stroke in _strokes(graphic)]
            thickness = max(round(graphic.width * _SMOOTHING) - 1, 1)
            cv2.polylines(layer, lines, False, ImageColor.getrgb(graphic.colour), thickness, cv2.LINE_AA, SUBPIXEL_BITS)
        canvas = cv2.addWeighted(layer, graphic.opacity, canvas, 1 - graphic.opacity, 0)
    return cv2.resize(canvas, (width, height), interpolation=cv2.INTER_AREA)


def scene_to_svg(scene: Scene, side: int, title: str, captions: Sequence[tuple[str, np.ndarray]] = ()) -> bytes:
    """A scene of curves and dots, with each caption centred on its point."""
    width, height, zoom = picture_size(scene, side)
    root = Element("svg", xmlns="http://www.w3.org/2000/svg", width=str(width), height=str(height))
    root.attrib |= {"viewBox": f"0 0 {width} {height}", "stroke-linecap": "round", "stroke-linejoin": "round"}
    SubElement(root, "title").text = one_line(title)
    for graphic in scene.graphics:
        assert not isinstance(graphic, Raster)
        style = {
            "fill": "none",
            "stroke": graphic.colour,
            "stroke-width": str(graphic.width),
            "opacity": str(graphic.opacity),
        }
        group = SubElement(root, "g", style)
        for stroke in _strokes(graphic):
            points = ((stroke - scene.extent[:2]) * zoom).tolist()
            SubElement(group, "polyline", points=" ".join(f"{x:.2f},{y:.2f}" for x, y in points))
    for text, point in captions:
        x, y = (point - scene.extent[:2]) * zoom
        style = {"font-family": "sans-serif", "font-size": "13", "text-anchor": "middle"}
        SubElement(root, "text", style, x=f"{x:.1f}", y=f"{y:.1f}").text = text
    return xml_bytes(root)


def with_one_palette(pictures: Sequence[np.ndarray]) -> list[Image.Image]:
    """Half of the colours go to large areas, and half to rare ones, which keeps thin lines bright."""
    sample, palette = Image.fromarray(np.vstack([pictures[0], pictures[-1]])), Image.new("P", (1, 1))
    halves = (sample.quantize(127, way) for way in (Image.Quantize.MEDIANCUT, Image.Quantize.MAXCOVERAGE))
    palette.putpalette([level for half in halves for level in (half.getpalette() or [])[: 3 * 127]])
    return [Image.fromarray(one).quantize(palette=palette, dither=Image.Dither.NONE) for one in pictures]


def _strokes(graphic: Curves | Dots) -> Sequence[np.ndarray] | np.ndarray:
    """A dot is a line of no length with round ends."""
    return graphic.strokes if isinstance(graphic, Curves) else np.repeat(graphic.points[:, None], 2, axis=1)
