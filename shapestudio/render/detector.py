"""What a model has learned beside its shape: how it scores, and at which sizes and angles it searches."""

import math

import numpy as np

from shapestudio.detection.combined.locating_model import LocatingModel
from shapestudio.detection.combined.model import CombinedModel
from shapestudio.detection.combined.team_looks import ROOM
from shapestudio.detection.combined.terms import HIDDEN, PIECE, SHAPE
from shapestudio.detection.model import ClassModel
from shapestudio.features.frames import SMALLEST_FRACTION
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.placement import Stance
from shapestudio.render.graphics import Card, Curves, Dots, Graphic, Label, Scene
from shapestudio.render.search_texts import NO_SHAPE

_SHAPE_TERMS = {"matched points", "distance", "affine distortion", "bending", "whole chains"}
"""Those of the match. The others judge how the place looks."""
_SHAPE, _LOOKS = "accent", "good"
_EXTENT = Box(0, 0, 1.6, 1)
_LEFT, _RIGHT = 0.1, 1.5
_USUAL_IMAGE = 4000
"""Pixels along the longer side of a 12-megapixel photograph."""


def detector_cards(model: ClassModel) -> list[Card]:
    trust = [_trust_card(model)] if isinstance(model, LocatingModel) else []
    return [*trust, _weights_card(model), _sizes_card(model), _stances_card(model)]


def _trust_card(model: LocatingModel) -> Card:
    trust = model.shape_trust
    middle = _LEFT + trust * (_RIGHT - _LEFT)
    bars = ((_LEFT, middle, _SHAPE), (middle, _RIGHT, _LOOKS))
    drawn: list[Graphic] = [
        Curves([np.array([(a, 0.55), (b, 0.55)])], colour, 14) for a, b, colour in bars if b - a > 0.01
    ]
    drawn += [Label(f"Shape {trust:.0%}", (_LEFT, 0.36)), Label(f"Looks {1 - trust:.0%}", (_RIGHT, 0.36), anchor=1)]
    note = (
        "The share of each in what lifts a usual object's score above that of clutter." if model.has_shape else NO_SHAPE
    )
    return Card(Scene(_EXTENT, drawn, "panel"), "How far it trusts shape and looks", notes=(note,))


def _weights_card(model: ClassModel) -> Card:
    weights = {**model.scorer.weights, "bias": model.scorer.bias}
    of_shape = {*SHAPE} if isinstance(model, LocatingModel) else _SHAPE_TERMS
    drawn: list[Graphic] = []
    for (name, weight), y in zip(weights.items(), np.linspace(0, 1, len(weights) + 2)[1:].tolist(), strict=False):
        if name not in ("bias", PIECE, HIDDEN):
            drawn.append(Dots(np.array([(_LEFT + 0.1, y)]), _SHAPE if name in of_shape else _LOOKS, 9))
        number = f"{weight:+,.{0 if abs(weight) >= 1000 else 2}f}".replace("-", "−")
        drawn += [Label(name, (_LEFT + 0.18, y)), Label(number, (_RIGHT - 0.1, y), "muted", 1)]
    kinds = "Blue terms judge the shape, and green ones the looks. " if weights.keys() - of_shape - {"bias"} else ""
    return Card(Scene(_EXTENT, drawn, "panel"), "The weights of the score", notes=(f"{kinds}A sum of 0 scores 0.5.",))


def _sizes_card(model: ClassModel) -> Card:
    least = model.least_size or SMALLEST_FRACTION
    octaves = max(math.ceil(-math.log2(min(least, model.origin.smallest))), 4) + 1

    def place(share: float) -> float:
        return _RIGHT + (_RIGHT - _LEFT) * math.log2(min(share, 1)) / octaves

    def line(*ends: tuple[float, float]) -> list[np.ndarray]:
        return [np.array(ends)]

    drawn: list[Graphic] = [
        Curves(line((_LEFT, 0.55), (_RIGHT, 0.55)), "line", 2),
        Curves(line((place(least), 0.55), (_RIGHT, 0.55)), _SHAPE, 9),
        Label("of the image's longer side", (0.8, 0.85), "muted", 0.5),
    ]
    for octave in range(0, octaves, 1 + octaves // 7):
        drawn.append(Label(f"1/{2**octave}" if octave else "1", (place(2.0**-octave), 0.7), "muted", 0.5))
    if model.origin.settings:
        x = place(model.origin.smallest)
        drawn += [
            Curves(line((x, 0.35), (x, 0.49)), "text", 2),
            Label("a small training box", (x, 0.26), anchor=round(2 * x / 1.6) / 2),
        ]
    note = f"From 1/{1 / least:.0f} of the image to all of it. "
    if isinstance(model, LocatingModel):
        note += f"Under 1/{1 / (ROOM * least):.0f} it does not look if all that it has found is far larger."
    else:
        note += f"In a photograph of {_USUAL_IMAGE:,} px, that is from {least * _USUAL_IMAGE:.0f} px."
    return Card(Scene(_EXTENT, drawn, "panel"), "The sizes that it searches", notes=(note,))


def _stances_card(model: ClassModel) -> Card:
    either_way, rotation = (model.either_way, model.rotation) if isinstance(model, CombinedModel) else (False, 0.0)
    angles = [0.0] if not rotation else [-rotation, 0.0, rotation] if rotation < 3 else [0.0, 2.1, 4.2]
    sides, strokes = (False, True)[: 1 + either_way], model.templates[0].shape.strokes()
    size = 0.85 * min(1.6 / len(angles), 1 / len(sides)) / (2 * np.linalg.norm(np.vstack(strokes), axis=1).max())
    drawn: list[Graphic] = []
    for row, mirrored in enumerate(sides):
        for column, angle in enumerate(angles):
            placed = Stance(angle, mirrored).at(1.6 * (column + 0.5) / len(angles), (row + 0.5) / len(sides), size)
            drawn.append(Curves([placed.to_image(one) for one in strokes], "text", 1.5))
    turned = (
        "Upright"
        if not rotation
        else "At any angle"
        if rotation >= 3
        else f"Turned by up to {math.degrees(rotation):.0f}°"
    )
    more = (
        "Others are tried where these fit poorly."
        if isinstance(model, LocatingModel)
        else "The Detect page's settings can add to that."
    )
    is_free = either_way and rotation >= 3
    note = f"{turned}, facing {'either' if either_way else 'one'} way. {'' if is_free else more}"
    return Card(Scene(_EXTENT, drawn, "panel"), "How it expects objects to lie", notes=(note,))
