"""The outlines of the training boxes, and what a class has learned from them."""

import numpy as np

from shapestudio.detection.combined.model import CombinedModel
from shapestudio.detection.combined.silhouette import CELL
from shapestudio.geometry.boxes import Box
from shapestudio.render import graphics
from shapestudio.render.graphics import Card, Curves, Graphic, Scene
from shapestudio.render.history import LearningHistory
from shapestudio.render.learning import Pictured, training_scene
from shapestudio.render.words import counted


def outlined_boxes(history: LearningHistory) -> list[int]:
    """A person's first."""
    own = [(one.outlined_by != "person", index) for index, one in enumerate(history.training_boxes) if one.outlined_by]
    return [index for _, index in sorted(own)]


def outline_in_box(history: LearningHistory, index: int) -> Pictured:
    training = history.training_boxes[index]
    rings = [ring for outer, holes in training.figure.rings() for ring in (outer, *holes)]
    by_person = training.outlined_by == "person"
    drawn = graphics.haloed(rings, graphics.SKY if by_person else graphics.GREEN)
    return training_scene(training, drawn, light=0.85), "by a person" if by_person else "network"


def silhouette_card(history: LearningHistory) -> Card:
    model = history.model
    assert isinstance(model, CombinedModel)
    view = model.views[history.view]
    rows, columns = view.silhouette.values.shape
    extent = Box.centred(0, 0, columns * CELL, rows * CELL)
    drawn: list[Graphic] = [
        graphics.tint(view.silhouette.values, extent, graphics.GREEN, 0.7),
        Curves(view.template.shape.strokes(), "text", 1.5),
    ]
    return Card(Scene(extent, drawn, "panel"), "The silhouette, and the shape over it", notes=_style_notes(model))


def _style_notes(model: CombinedModel) -> tuple[str, ...]:
    style, large = model.style, model.networks.finder.fixed_side
    side, margin = "inside" if style.inset >= 0 else "outside", float(np.mean(style.margins))
    notes = {
        f"{'SAM 2.1' if large else 'The small figure network'} outlines this class.": True,
        f"{counted(style.drawn, 'outline')} by a person taught it.": style.drawn,
        f"The silhouette is trusted to {style.regularity:.0%}.": style.regularity,
        "The objects differ too much from the silhouette for it to be trusted.": not style.regularity,
        f"Outlines are drawn {abs(style.inset):.1f} px {side} the network's edge.": abs(style.inset) >= 0.05,
        f"Boxes are {margin:.0%} larger than their outlines.": margin >= 0.005,
        "Holes are filled, as that person filled them.": style.solid,
        "A learned correction is added to the network's answer.": style.correction is not None,
        "The class's appearance in DINOv2 settles doubtful places.": style.appearance is not None,
        "The small network outlines its crowds.": model.crowd_style is not None,
    }
    return tuple(note for note, holds in notes.items() if holds)
