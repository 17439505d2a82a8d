"""A model's shapes and their modes, as a drawing, as JSON and as NumPy arrays."""

import io
import json
from typing import Any

import numpy as np

from shapestudio.detection.model import ClassModel
from shapestudio.errors import InputError
from shapestudio.geometry.boxes import Box
from shapestudio.matching.shape import VALID_DEVIATIONS, Shape
from shapestudio.render.graphics import WHITE, Curves, Graphic, Scene
from shapestudio.render.pictures import encode_png
from shapestudio.render.scenes import scene_to_rgb, scene_to_svg

_INK, _FAINT, _LESS, _MORE = "#181c24", "#b4bac4", "#0072b2", "#d55e00"
_CELL_PIXELS = 300
_COLUMNS = 4


def mode_extremes(shape: Shape, mode: int) -> list[list[np.ndarray]]:
    """The strokes at the lower and the upper end of a mode's valid range."""
    return [shape.strokes(shape.instance([0] * mode + [sign * VALID_DEVIATIONS])) for sign in (-1, 1)]


def shape_to_svg(model: ClassModel) -> bytes:
    scene, side, captions = _sheet(model)
    return scene_to_svg(scene, side, model.label, captions)


def shape_to_png(model: ClassModel) -> bytes:
    return encode_png(scene_to_rgb(*_sheet(model)[:2]))


def shape_to_json(model: ClassModel) -> bytes:
    views = [{**arrays, "strokes": shape.paths} for shape, arrays in _arrays(model)]
    return json.dumps({"class": model.label, "views": views}, default=np.ndarray.tolist).encode()


def shape_to_npz(model: ClassModel) -> bytes:
    named: dict[str, Any] = {}
    for view, (shape, arrays) in enumerate(_arrays(model)):
        lines = np.vstack([np.column_stack([path[:-1], path[1:]]) for path in shape.paths])
        named |= {f"{name}_{view}": array for name, array in {**arrays, "lines": lines}.items()}
    file = io.BytesIO()
    np.savez(file, **named)
    return file.getvalue()


def _arrays(model: ClassModel) -> list[tuple[Shape, dict[str, np.ndarray]]]:
    if not model.templates:
        raise InputError(f"The {model.kind} model of {model.label!r} finds boxes only, and has no shape to export")
    return [
        (
            one.shape,
            {
                "points": one.shape.points,
                "modes": one.shape.modes.reshape(len(one.shape.variances), *one.shape.points.shape),
                "variances": one.shape.variances,
                "box": np.array(one.box),
            },
        )
        for one in model.templates
    ]


def _sheet(model: ClassModel) -> tuple[Scene, int, list[tuple[str, np.ndarray]]]:
    """Each view's mean, then each of its modes at both ends over the mean."""
    cells: list[tuple[str, list[Curves]]] = [] if model.templates else [("", [Curves(model.drawing(), _INK, 2)])]
    for view, shape in enumerate(one.shape for one in model.templates):
        name = f"View {view + 1}, mean" if len(model.templates) > 1 else "Mean"
        cells.append((name, [Curves(shape.strokes(), _INK, 2)]))
        for mode, share in enumerate(shape.variances / shape.variances.sum()):
            less, more = mode_extremes(shape, mode)
            curves = [Curves(shape.strokes(), _FAINT), Curves(less, _LESS, 1.5), Curves(more, _MORE, 1.5)]
            cells.append((f"Mode {mode + 1}, {share:.0%}, at ±3√λ", curves))
    cell = Box.around(np.vstack([stroke for _, curves in cells for one in curves for stroke in one.strokes]))
    margin = 0.12 * max(cell.width, cell.height)
    cell, columns = cell.grown(margin), min(len(cells), _COLUMNS)
    drawn: list[Graphic] = []
    captions = []
    for index, (name, curves) in enumerate(cells):
        shift = np.array([index % columns * cell.width, index // columns * cell.height]) - cell[:2]
        drawn += [Curves([stroke + shift for stroke in one.strokes], one.colour, one.width) for one in curves]
        captions.append((name, np.add(shift, (cell.centre[0], cell.bottom - margin / 3))))
    extent = Box(0, 0, columns * cell.width, -(-len(cells) // columns) * cell.height)
    side = round(_CELL_PIXELS * max(extent.width, extent.height) / max(cell.width, cell.height))
    return Scene(extent, drawn, WHITE), side, captions
