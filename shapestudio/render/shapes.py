"""A model's shapes and their modes, as a drawing, as JSON and as NumPy arrays."""

import io
import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from shapestudio.detection.model import ClassModel
from shapestudio.errors import InputError
from shapestudio.geometry.boxes import Box
from shapestudio.matching.shape import VALID_DEVIATIONS, Shape
from shapestudio.render.contact_sheets import ContactSheet
from shapestudio.render.graphics import Card, CardRow, Curves, Scene
from shapestudio.render.words import counted

_LESS, _MORE = "#0072b2", "#d55e00"
_LEGEND = "Grey is the mean. Blue and orange lie three standard deviations below and above it."
_COLUMNS = 4


def variance_shares(shape: Shape) -> tuple[np.ndarray, str]:
    """Each mode's share, and of what. A model of format 1 does not know the variance that its modes left out."""
    if shape.total_variance:
        return shape.shares, "the total variance"
    return shape.variances / shape.variances.sum(), "the kept variance"


def modes_sentence(shape: Shape) -> str:
    shares, whole = variance_shares(shape)
    if not shape.total_variance:
        return "This model is from an earlier version, which did not record the variance that its modes left out."
    return f"{counted(len(shares), 'mode')}, with {shares.sum():.1%} of {whole}."


def drawing_scene(strokes: list[np.ndarray]) -> Scene:
    extent = Box.around(np.vstack(strokes))
    return Scene(extent.grown(0.08 * max(extent.width, extent.height)), [Curves(strokes, "text", 2)], "panel")


def mode_extremes(shape: Shape, mode: int) -> list[list[np.ndarray]]:
    """The strokes at the lower and the upper end of a mode's valid range."""
    return [shape.strokes(shape.instance([0] * mode + [sign * VALID_DEVIATIONS])) for sign in (-1, 1)]


def mode_cards(shapes: Sequence[Shape]) -> list[list[Card]]:
    """For each shape its mean, and then each mode at both ends over the mean. All are at one scale."""
    extremes = [[mode_extremes(shape, mode) for mode in range(len(shape.variances))] for shape in shapes]
    strokes = [stroke for view in extremes for mode in view for end in mode for stroke in end]
    extent, rows = drawing_scene([*strokes, *(shape.points for shape in shapes)]).extent, []
    for shape, modes in zip(shapes, extremes, strict=True):
        cards = [Card(Scene(extent, [Curves(shape.strokes(), "text", 2)], "panel"), "Mean" if modes else "Shape")]
        shares, whole = variance_shares(shape)
        for mode, (less, more) in enumerate(modes):
            curves = [Curves(shape.strokes(), "faint"), Curves(less, _LESS, 1.5), Curves(more, _MORE, 1.5)]
            cards.append(Card(Scene(extent, curves, "panel"), f"Mode {mode + 1}", f"{shares[mode]:.1%} of {whole}"))
        rows.append(cards)
    return rows


def shape_to_svg(model: ClassModel) -> bytes:
    return _sheet(model).to_svg(model.label)


def shape_to_png(model: ClassModel) -> bytes:
    return _sheet(model).to_png()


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
                "total_variance": np.array(one.shape.total_variance),
                "box": np.array(one.box),
            },
        )
        for one in model.templates
    ]


def _sheet(model: ClassModel) -> ContactSheet:
    title = f"{model.label}: the {model.kind} model"
    if not model.templates:
        card = Card(drawing_scene(model.drawing()), "The heaviest features")
        return ContactSheet(title, [CardRow("", "It finds boxes only, and has no shape.", [card])], 1)
    shapes, rows = [one.shape for one in model.templates], []
    for view, (shape, cards) in enumerate(zip(shapes, mode_cards(shapes), strict=True)):
        heading = f"View {view + 1} of {len(shapes)}" if shapes[1:] else ""
        rows.append(CardRow(heading, f"{modes_sentence(shape)} {_LEGEND}" if cards[1:] else "", cards))
    return ContactSheet(title, rows, min(max(len(row.cards) for row in rows), _COLUMNS))
