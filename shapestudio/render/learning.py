"""The stages of learning, drawn: each in the model's plane, and in each training box."""

import numpy as np

from shapestudio.detection.window.model import WindowModel
from shapestudio.features.codebook import Codebook
from shapestudio.features.contours import Contours
from shapestudio.features.kas import descriptor_segments
from shapestudio.geometry import strokes as curves
from shapestudio.geometry.boxes import Box
from shapestudio.learning.back_matching import BackMatches
from shapestudio.learning.examples import spread
from shapestudio.learning.parts import SCALES
from shapestudio.learning.shapes import ShapeRecord
from shapestudio.learning.training_boxes import TrainingBox
from shapestudio.render import graphics
from shapestudio.render.annealing import MATCHED
from shapestudio.render.graphics import NIGHT, Card, Curves, Dots, Graphic, Raster, Scene
from shapestudio.render.history import LearningHistory, reached
from shapestudio.render.parts import part_segments
from shapestudio.render.words import counted

Pictured = tuple[Scene, str]
"""A training box, and a few words on it."""

TYPES_PER_TILE = 3
_MOST_OVERLAID = 40
_SOURCE_COLOURS = (
    graphics.YELLOW,
    graphics.SKY,
    graphics.VERMILION,
    graphics.GREEN,
    graphics.PINK,
    "#8c8cff",
    "#e69f00",
    "#d5dae3",
)
_EDGELS_A_LINE = 3
"""Edges are shaded in pieces of this length."""


def model_scene(box: Box, drawn: list[Graphic], ground: str = "panel") -> Scene:
    return Scene(
        box.grown(0.12), [Curves(graphics.rectangles([box]), "#353a44" if ground == NIGHT else "line"), *drawn], ground
    )


def training_scene(training: TrainingBox, drawn: list[Graphic], *, light: float = 0.6) -> Scene:
    photograph = Raster(training.contours.rgb, training.contours.frame.region, light)
    return Scene(training.box.grown(0.07 * training.box.size), [photograph, *drawn])


def member_in_view(history: LearningHistory, index: int) -> Pictured:
    view = history.views[history.view]
    member, degrees = view.members[index], round((np.degrees(view.members[index].angle) + 180) % 360 - 180)
    changes = ["mirrored"] * member.mirrored + [f"{degrees}°"] * bool(degrees)
    training = view.shape.training_boxes[index] if view.shape else member.training_box
    return training_scene(training, [], light=1), ", ".join(changes)


def aligned_edges(history: LearningHistory, training: TrainingBox) -> list[np.ndarray]:
    return [training.aligned(stroke, history.box) for stroke in _edges(training)]


def boxes_card(history: LearningHistory) -> Card:
    shown = spread(history.training_boxes, _MOST_OVERLAID)
    drawn: list[Graphic] = [Curves(aligned_edges(history, one), "text", 1, _opacity(len(shown))) for one in shown]
    return Card(model_scene(history.box, drawn), f"The edges of {counted(len(shown), 'box')}")


def edges_in_box(history: LearningHistory, index: int) -> Pictured:
    training = history.training_boxes[index]
    box = Curves(graphics.rectangles([training.box]), graphics.SKY)
    return training_scene(training, [box, Curves(_edges(training), graphics.YELLOW)]), ""


def figures_card(record: ShapeRecord) -> Card:
    shown = spread(list(zip(record.training_boxes, record.edges, strict=True)), _MOST_OVERLAID)
    drawn: list[Graphic] = []
    for training, edges in shown:
        lines, weights = _weighed_lines(edges)
        drawn += graphics.shaded(training.aligned(lines, record.box), weights, "text", opacity=_opacity(len(shown)))
    return Card(
        model_scene(record.box, drawn), f"The edges of {counted(len(shown), 'box')}, bolder where they count more"
    )


def figure_in_box(record: ShapeRecord, index: int) -> Pictured:
    figure = record.figures[index]
    covered = Box.around(figure.frame.to_image(np.array([(0, 0), figure.mask.shape[::-1]])))
    edges = graphics.shaded(*_weighed_lines(record.edges[index]), graphics.YELLOW, 1.4)
    return training_scene(
        record.training_boxes[index], [graphics.tint(figure.mask, covered, graphics.GREEN, 0.4), *edges]
    ), "by a person" * (record.training_boxes[index].outlined_by == "person")


def type_card(codebook: Codebook, index: int) -> Card:
    ends = descriptor_segments(codebook.types[[index]])[0]
    extent = Box.around(ends)
    drawn: list[Graphic] = [Curves(ends, "text", 2), Dots(ends.mean(axis=1), "accent_text", 5)]
    scene = Scene(extent.grown(0.25 * max(extent.width, extent.height)), drawn, "panel")
    return Card(scene, str(index + 1), f"{codebook.frequencies[index]:.1%}")


def votes_card(record: ShapeRecord, of_type: int, level: int) -> Card:
    voting = reached(record.voting)
    space, here = voting.spaces[of_type], (voting.part_types == of_type) & (voting.part_levels == level)
    drawn: list[Graphic] = [
        Raster(graphics.heat(space[level], 0, space.max()), voting.extent),
        Curves(graphics.rectangles([record.box]), graphics.WHITE, 1, 0.35),
        *graphics.haloed(part_segments(voting.parts)[here].reshape(-1, 2, 2), graphics.SKY),
        Curves(graphics.circles(voting.parts.locations[here], 0.04), graphics.WHITE, 1.5),
    ]
    return Card(
        Scene(voting.extent, drawn), f"Size {SCALES[level]:.0%}", counted(int(here.sum()), "part") if here.any() else ""
    )


def parts_card(record: ShapeRecord) -> Card:
    parts = reached(record.voting).parts
    shades = (parts.confidences / parts.confidences.max()).repeat(2) ** 1.5
    drawn = graphics.shaded(part_segments(parts).reshape(-1, 2, 2), shades, "text", 1.6, levels=12)
    return Card(model_scene(record.box, drawn), counted(len(parts), "part"))


def assembled_pieces(record: ShapeRecord) -> dict[int, tuple[list[np.ndarray], str]]:
    """For each box that gave any, the most first: its strokes, and their colour."""
    assembly = reached(record.assembly)
    sources, counts = np.unique(assembly.stroke_boxes, return_counts=True)
    return {
        source: (
            [assembly.strokes[one] for one in np.flatnonzero(assembly.stroke_boxes == source)],
            _SOURCE_COLOURS[place % len(_SOURCE_COLOURS)],
        )
        for place, source in enumerate(sources[np.argsort(-counts, kind="stable")].tolist())
    }


def assembly_card(record: ShapeRecord) -> Card:
    pieces = assembled_pieces(record)
    drawn: list[Graphic] = [Curves(strokes, colour, 2.2) for strokes, colour in pieces.values()]
    title = f"{counted(len(reached(record.assembly).strokes), 'piece')} from {counted(len(pieces), 'box')}"
    return Card(model_scene(record.box, drawn, NIGHT), title)


def pieces_in_box(record: ShapeRecord, index: int) -> Pictured:
    (strokes, colour), training = assembled_pieces(record)[index], record.training_boxes[index]
    zoom = training.box.width / record.box.width, training.box.height / record.box.height
    placed = [stroke * zoom + training.box.centre for stroke in strokes]
    return training_scene(training, graphics.haloed(placed, colour, 2.5)), counted(len(placed), "piece")


def refinement_card(record: ShapeRecord, iteration: int) -> Card:
    step = record.refinements[iteration]
    dropped = step.mean.points[step.dropped]
    examples = [stroke for one in spread(list(step.aligned), _MOST_OVERLAID) for stroke in step.mean.strokes(one)]
    drawn: list[Graphic] = [
        Curves(examples, "muted", 1, 0.2),
        Curves(step.result.strokes(), "text", 2.2),
        Dots(step.result.points, "accent", 4),
        Curves(graphics.crosses(dropped, 0.009), graphics.VERMILION, 1.6),
    ]
    title = f"{counted(len(step.result.points), 'point')}, {len(dropped)} dropped; back-matches in grey"
    return Card(model_scene(record.box, drawn), title)


def retracing_card(record: ShapeRecord, iteration: int) -> Card:
    step = record.retracings[iteration]
    drawn: list[Graphic] = [
        Raster(graphics.heat(step.agreement, 0, 1.15), step.extent),
        Curves(step.mean.strokes(), graphics.WHITE, 1, 0.8),
        *graphics.haloed(step.result.strokes(), graphics.SKY, 1.6),
    ]
    return Card(Scene(step.extent, drawn), "The new shape in blue, and the old in white")


def back_match_in_box(record: ShapeRecord, step: BackMatches, index: int) -> Pictured:
    match = step.matches[index]
    lost = Dots(match.points[match.masses < MATCHED], graphics.VERMILION, 4)
    drawn: list[Graphic] = [Curves(match.shape.strokes(match.points), graphics.YELLOW, 1.6), lost]
    return training_scene(record.training_boxes[index], drawn), f"{match.masses.mean():.0%}"


def tiles_card(history: LearningHistory) -> Card:
    model = history.model or reached(history.of_tiles).model
    assert isinstance(model, WindowModel)
    tiling, heaviest = model.tiling, model.strongest(TYPES_PER_TILE)
    tiles = [tiling.tile(*place) for place in np.ndindex(tiling.rows, tiling.columns)]
    drawn: list[Graphic] = [Curves(graphics.rectangles(tiles), "line")]
    for one in reversed(heaviest):
        share = max(one.weight, 0) / max(heaviest[0].weight, 1e-12)
        drawn.append(Curves(one.segments, "accent_text", 1.2 + 3.5 * share**2, share**1.3))
    title = f"{tiling.columns} × {tiling.rows} tiles, with the {TYPES_PER_TILE} heaviest types of each"
    return Card(Scene(tiling.box.grown(0.15), drawn, "panel"), title)


def _opacity(overlaid: int) -> float:
    return min(1.3 / overlaid**0.5, 0.8)


def _edges(training: TrainingBox) -> list[np.ndarray]:
    return [run for stroke in training.contours.chains.strokes() for run in curves.runs(stroke, training.holds(stroke))]


def _weighed_lines(edges: Contours) -> tuple[np.ndarray, np.ndarray]:
    """Short lines (n, 2, 2) along the chains, and how much each counts."""
    starts, edgels = edges.chains.starts, edges.edgels
    first = np.arange(0, len(edgels), _EDGELS_A_LINE)
    last = np.minimum(first + _EDGELS_A_LINE, starts[np.searchsorted(starts, first, side="right")] - 1)
    weights = edgels.strengths[first]
    return edgels.points[np.column_stack([first, last])], weights / max(weights.max(initial=0), 1e-9)
