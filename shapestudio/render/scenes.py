"""Scenes as RGB arrays and as SVG, without Qt."""

import base64
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement

import cv2
import numpy as np
from PIL import Image, ImageColor

from shapestudio.geometry.boxes import Box
from shapestudio.geometry.silhouettes import SUBPIXEL_BITS, fixed_point
from shapestudio.render.graphics import LABEL_SIZE, WHITE, Curves, Dots, Label, Raster, Scene
from shapestudio.render.pictures import encode_png

_SMOOTHING = 2
"""OpenCV's lines have whole widths, so they are drawn larger and then reduced."""
_REGULAR = 400
"""The weight of the type. Unless it is given, OpenCV mixes in letters of the last weight that it drew."""
_BASELINE = 0.36
"""Of the size of the type: how far it lies below the middle of the letters."""
_ON_PAPER = {
    "panel": WHITE,
    "text": "#181c24",
    "muted": "#5d6675",
    "faint": "#b4bac4",
    "line": "#d7dbe2",
    "accent": "#2563d9",
    "accent_text": "#1d56c2",
    "good": "#12805c",
    "warning": "#946200",
}


def picture_size(scene: Scene, side: int) -> tuple[int, int, float]:
    """The width, height and zoom at which the scene's longer side is `side`."""
    zoom = side / max(scene.extent.width, scene.extent.height)
    return max(round(scene.extent.width * zoom), 1), max(round(scene.extent.height * zoom), 1), zoom


def scene_to_rgb(scene: Scene, side: int) -> np.ndarray:
    width, height, zoom = picture_size(scene, side)
    zoom, corner = zoom * _SMOOTHING, np.array(scene.extent[:2])
    canvas = np.full((height * _SMOOTHING, width * _SMOOTHING, 3), _rgb(scene.ground), np.uint8)
    for graphic in scene.graphics:
        if isinstance(graphic, Raster):
            layer = _placed(graphic, corner, zoom, canvas.shape[1::-1])
            cover = layer[..., 3] * np.float32(graphic.opacity / 255)
            canvas = cv2.blendLinear(np.ascontiguousarray(layer[..., :3]), canvas, cover, 1 - cover)
        elif isinstance(graphic, Label):
            font, size = cv2.FontFace("sans"), (LABEL_SIZE - 1) * _SMOOTHING
            length = cv2.getTextSize((0, 0), graphic.text, (0, 0), font, size, _REGULAR)[2]
            start = (graphic.point - corner) * zoom + (-graphic.anchor * length, _BASELINE * size)
            cv2.putText(
                canvas, graphic.text, start.round().astype(int).tolist(), _rgb(graphic.colour), font, size, _REGULAR
            )
        else:
            lines = [fixed_point((stroke - corner) * zoom) for stroke in _strokes(graphic)]
            layer, thickness = canvas.copy(), max(round(graphic.width * _SMOOTHING) - 1, 1)
            cv2.polylines(layer, lines, False, _rgb(graphic.colour), thickness, cv2.LINE_AA, SUBPIXEL_BITS)
            canvas = cv2.addWeighted(layer, graphic.opacity, canvas, 1 - graphic.opacity, 0)
    return cv2.resize(canvas, (width, height), interpolation=cv2.INTER_AREA)


def add_to_svg(root: Element, scene: Scene, area: Box) -> None:
    """The scene's extent fills the area, which has its proportions."""
    zoom, corner = area.width / scene.extent.width, np.array(scene.extent[:2])
    place = {"x": f"{area.left:g}", "y": f"{area.top:g}", "width": f"{area.width:g}", "height": f"{area.height:g}"}
    # An inner drawing hides what reaches beyond it.
    drawing = SubElement(root, "svg", place)
    if _rgb(scene.ground) != _rgb(WHITE):
        SubElement(drawing, "rect", width=place["width"], height=place["height"], fill=printed(scene.ground))
    for graphic in scene.graphics:
        if isinstance(graphic, Raster):
            size = round(area.width * _SMOOTHING), round(area.height * _SMOOTHING)
            data = base64.b64encode(encode_png(_placed(graphic, corner, zoom * _SMOOTHING, size))).decode()
            image = {"width": place["width"], "height": place["height"], "opacity": f"{graphic.opacity:g}"}
            SubElement(drawing, "image", image, href=f"data:image/png;base64,{data}")
            continue
        if isinstance(graphic, Label):
            x, y = (graphic.point - corner) * zoom + (0, _BASELINE * LABEL_SIZE)
            anchor = ("start", "middle", "end")[round(2 * graphic.anchor)]
            style = {"font-family": "sans-serif", "font-size": str(LABEL_SIZE), "text-anchor": anchor}
            SubElement(
                drawing, "text", style, x=f"{x:.1f}", y=f"{y:.1f}", fill=printed(graphic.colour)
            ).text = graphic.text
            continue
        style = {"fill": "none", "stroke": printed(graphic.colour), "stroke-width": f"{graphic.width:g}"}
        group = SubElement(drawing, "g", style, opacity=f"{graphic.opacity:g}")
        for stroke in _strokes(graphic):
            points = ((stroke - corner) * zoom).tolist()
            SubElement(group, "polyline", points=" ".join(f"{x:.2f},{y:.2f}" for x, y in points))


def printed(colour: str) -> str:
    """In a file, where there is no theme to give a colour's name its meaning."""
    return _ON_PAPER.get(colour, colour)


def with_one_palette(pictures: Sequence[np.ndarray]) -> list[Image.Image]:
    """Half of the colours go to large areas, and half to rare ones, which keeps thin lines bright."""
    sample, palette = Image.fromarray(np.vstack([pictures[0], pictures[-1]])), Image.new("P", (1, 1))
    halves = (sample.quantize(127, way) for way in (Image.Quantize.MEDIANCUT, Image.Quantize.MAXCOVERAGE))
    palette.putpalette([level for half in halves for level in (half.getpalette() or [])[: 3 * 127]])
    return [Image.fromarray(one).quantize(palette=palette, dither=Image.Dither.NONE) for one in pictures]


def _strokes(graphic: Curves | Dots) -> Sequence[np.ndarray] | np.ndarray:
    """A dot is a line of no length with round ends."""
    return graphic.strokes if isinstance(graphic, Curves) else np.repeat(graphic.points[:, None], 2, axis=1)


def _rgb(colour: str) -> tuple[int, ...]:
    return ImageColor.getrgb(printed(colour))


def _placed(raster: Raster, corner: np.ndarray, zoom: float, size: tuple[int, ...]) -> np.ndarray:
    """RGBA, in the pixels of a picture of this size."""
    pixels = np.ascontiguousarray(raster.pixels)
    scales = zoom * np.array([raster.box.width, raster.box.height]) / pixels.shape[1::-1]
    # OpenCV counts from the centres of pixels, a scene from their corners.
    matrix = np.column_stack([np.diag(scales), (raster.box[:2] - corner) * zoom + (scales - 1) / 2])
    rgba = pixels if pixels.shape[2] == 4 else cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA)
    placed = cv2.warpAffine(rgba, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    placed[..., 3] *= cv2.warpAffine(np.ones(pixels.shape[:2], np.uint8), matrix, size, flags=cv2.INTER_NEAREST)
    return placed
