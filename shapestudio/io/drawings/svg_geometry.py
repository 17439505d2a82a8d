"""The lengths, transforms and shapes of SVG as numbers. Whatever is not valid raises an exception."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import svgelements

from shapestudio.geometry.boxes import Box
from shapestudio.io.drawings.svg_styles import Properties

DEFAULT_FONT_SIZE = 16.0
POINTS_PER_CURVE = 24
SHAPES = ("path", "rect", "circle", "ellipse", "line", "polyline", "polygon")

_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_PIXELS = {"": 1, "px": 1, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4, "q": 96 / 101.6, "pt": 96 / 72, "pc": 16}
_ACROSS, _DOWN = ("x", "x1", "x2", "cx", "rx", "width"), ("y", "y1", "y2", "cy", "ry", "height")


@dataclass(frozen=True)
class Lengths:
    """What relative units refer to."""

    width: float
    height: float
    font_size: float = DEFAULT_FONT_SIZE

    def of(self, own: Properties, name: str, default: float = 0) -> float:
        """In user units. `default` also stands for `auto` and other words."""
        if not (parts := re.fullmatch(rf"({_NUMBER})\s*([a-z%]*)", own.get(name, "").lower())):
            return default
        diagonal = math.hypot(self.width, self.height) / math.sqrt(2)
        side = self.width if name in _ACROSS else self.height if name in _DOWN else diagonal
        relative = {"%": (self.font_size if name == "font-size" else side) / 100, "rem": DEFAULT_FONT_SIZE}
        relative |= {"em": self.font_size, "ex": self.font_size / 2, "ch": self.font_size / 2}
        relative |= {"vw": self.width / 100, "vh": self.height / 100}
        return float(parts[1]) * (_PIXELS | relative)[parts[2]]


def numbers(text: str) -> list[float]:
    return [float(one) for one in re.findall(_NUMBER, text)]


def shift(x: float, y: float) -> np.ndarray:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], float)


def transformed(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return points @ matrix[:2, :2].T + matrix[:2, 2]


def transform_of(own: Properties, lengths: Lengths) -> np.ndarray:
    """(3, 3)"""
    if "transform" not in own:
        return np.eye(3)
    given = svgelements.Matrix(own["transform"])
    given.render(ppi=_PIXELS["in"], width=lengths.width, height=lengths.height, font_size=lengths.font_size)
    words = own.get("transform-origin", "0 0").replace("center", "50%").split()
    origin = dict(zip("xy", [*words, "50%"], strict=False))
    x, y = lengths.of(origin, "x"), lengths.of(origin, "y")
    matrix = np.array([[given.a, given.c, given.e], [given.b, given.d, given.f], [0, 0, 1]], float)
    return shift(x, y) @ matrix @ shift(-x, -y)


def view_box(own: Properties) -> Box | None:
    given = numbers(own.get("viewBox", ""))
    if len(given) != 4 or min(given[2:]) <= 0:
        return None
    return Box(given[0], given[1], given[0] + given[2], given[1] + given[3])


def fitting(view: Box, width: float, height: float, own: Properties) -> np.ndarray:
    """The transform that puts a view box into a viewport of this size."""
    rule = own.get("preserveAspectRatio", "")
    scale = np.array([width / view.width, height / view.height])
    if "none" not in rule:
        scale[:] = scale.max() if "slice" in rule else scale.min()
    alignment = [0 if f"{axis}Min" in rule else 1 if f"{axis}Max" in rule else 0.5 for axis in "xY"]
    corner = ((width, height) - scale * (view.width, view.height)) * alignment - scale * view[:2]
    return shift(*corner) @ np.diag([*scale, 1])


def shape_strokes(tag: str, own: Properties, lengths: Lengths, steps: int) -> list[np.ndarray]:
    """One of `SHAPES` in its own coordinates. Curves are cut into `steps` there, so transforms bend them right."""
    if tag == "line":
        return [np.reshape([lengths.of(own, name) for name in ("x1", "y1", "x2", "y2")], (2, 2))]
    if tag in ("polyline", "polygon"):
        given = numbers(own.get("points", ""))
        corners = np.reshape(given[: len(given) // 2 * 2], (-1, 2))
        return [np.vstack([corners, corners[:1]]) if tag == "polygon" else corners] if len(corners) > 1 else []
    if tag == "path":
        return list(_sampled(svgelements.Path(own.get("d", "")), steps))
    # One radius stands for both.
    across, down = lengths.of(own, "rx", lengths.of(own, "ry")), lengths.of(own, "ry", lengths.of(own, "rx"))
    if tag == "rect":
        corner = np.array([lengths.of(own, "x"), lengths.of(own, "y")])
        size = np.array([lengths.of(own, "width"), lengths.of(own, "height")])
        radii = np.clip((across, down), 0, size / 2)
    else:
        radii = np.full(2, lengths.of(own, "r")) if tag == "circle" else np.array([across, down])
        corner, size = np.array([lengths.of(own, "cx"), lengths.of(own, "cy")]) - radii, 2 * radii
    return [corner + _rounded_rectangle(size, radii, steps)] if size.min() > 0 else []


def _rounded_rectangle(size: np.ndarray, radii: np.ndarray, steps: int) -> np.ndarray:
    if not radii.all():
        return size * np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)])
    turns = (np.arange(4)[:, None] + np.linspace(0, 1, steps + 1)) * np.pi / 2
    centres = radii + (size - 2 * radii) * np.array([(1, 1), (0, 1), (0, 0), (1, 0)])
    # Rounded, so that a quarter ends exactly where the next begins.
    ring = (centres[:, None] + radii * np.dstack([np.cos(turns), np.sin(turns)]).round(12)).reshape(-1, 2)
    return np.vstack([ring, ring[:1]])


def _sampled(path: Any, steps: int) -> Iterator[np.ndarray]:
    stroke: list[Any] = []
    for segment in [*path, svgelements.Move()]:
        if isinstance(segment, svgelements.Move):
            if len(stroke) > 1:
                curve = np.array(stroke, dtype=float)
                if np.allclose(curve[0], curve[-1], rtol=0, atol=1e-6 * np.ptp(curve)):
                    curve[-1] = curve[0]
                yield curve
            stroke = [] if segment.end is None else [(segment.end.x, segment.end.y)]
        elif isinstance(segment, svgelements.Linear):
            stroke.append((segment.end.x, segment.end.y))
        else:
            stroke += np.asarray(segment.npoint(np.linspace(0, 1, steps + 1)[1:])).tolist()
