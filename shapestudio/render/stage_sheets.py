"""All the stages of one model on a sheet, and the stages of several models side by side."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from shapestudio.detection.model import ClassModel
from shapestudio.learning.examples import spread
from shapestudio.learning.shapes import ShapeRecord
from shapestudio.render import learning
from shapestudio.render.contact_sheets import ContactSheet
from shapestudio.render.detector import detector_cards
from shapestudio.render.graphics import BLANK, Card, CardRow, Curves, Scene
from shapestudio.render.history import METHOD_STAGES, STAGES, LearningHistory, reached
from shapestudio.render.learning_texts import explain_learning
from shapestudio.render.shapes import drawing_scene, mode_cards
from shapestudio.render.training_outlines import outline_in_box, outlined_boxes, silhouette_card
from shapestudio.render.words import counted

COMPARED = ("parts", "assembly", "refinement", "retracing", "modes")
_COLUMNS = 5


def stages_sheet(history: LearningHistory, remark: str = "") -> ContactSheet:
    """A row for each stage, and for each view in turn. The history has its model and its records."""
    model, rows = reached(history.model), [CardRow("", remark, [])] if remark else []
    count = max(len(history.views), 1)
    for view in range(count):
        own = replace(history, view=view, of_shape=history.views[view].shape) if history.views else history
        for name, explanation in explain_learning(own).items():
            if name in _CARDS and (STAGES[name].is_of_a_view or view == count - 1):
                prefix = f"View {view + 1} of {count}: " if count > 1 and STAGES[name].is_of_a_view else ""
                rows.append(CardRow(prefix + explanation.heading, explanation.text, _CARDS[name](own)))
    return ContactSheet(f"{model.label}: how the {model.kind} model was learned", rows, _COLUMNS)


def stage_cards(record: ShapeRecord) -> list[Card]:
    """One for each of `COMPARED`. They hold no photographs, so they are small."""
    refined, shape = record.refinements[-1].result, reached(record.deformation).shape
    assembly, retraced = learning.assembly_card(record), record.retracings and learning.retracing_card(record, -1)
    pictures = [
        learning.parts_card(record)[:2],
        assembly[:2],
        (
            learning.model_scene(record.box, [Curves(refined.strokes(), "text", 1.8)]),
            counted(len(refined.paths), "stroke"),
        ),
        (retraced.scene, counted(len(record.retracings), "round")) if retraced else (BLANK, "Not in this method"),
        (learning.model_scene(record.box, [Curves(shape.strokes(), "text", 2)]), counted(len(shape.paths), "stroke")),
    ]
    return [_compared(name, *picture) for name, picture in zip(COMPARED, pictures, strict=True)]


def cards_without_stages(model: ClassModel | None, view: int, why: str) -> list[Card]:
    """Only the finished shape, if there is one."""
    own = METHOD_STAGES[model.kind] if model else COMPARED
    cards = [_compared(name, BLANK, why if name in own else "Not in this method") for name in COMPARED]
    if model and model.templates:
        template = model.templates[view]
        scene = learning.model_scene(template.box, [Curves(template.shape.strokes(), "text", 2)])
        cards[-1] = _compared("modes", scene, counted(len(template.shape.paths), "stroke"))
    elif model:
        cards[-1] = Card(drawing_scene(model.drawing()), "Tiles", notes=("The heaviest types",))
    return cards


def comparison_sheet(label: str, rows: Sequence[CardRow]) -> ContactSheet:
    return ContactSheet(f"{label}: the methods, stage by stage", rows, len(COMPARED))


def _compared(name: str, scene: Scene, note: str) -> Card:
    return Card(scene, STAGES[name].title + (" (ours)" if name == "retracing" else ""), notes=(note,))


def _boxes(
    history: LearningHistory,
    draw: Callable[[int], learning.Pictured],
    among: Iterable[int] | None = None,
    room: int = _COLUMNS - 1,
) -> list[Card]:
    indices = spread(list(range(len(history.training_boxes)) if among is None else among), room)
    return [Card(scene, history.box_name(index), detail) for index in indices for scene, detail in [draw(index)]]


def _votes(history: LearningHistory) -> list[Card]:
    """The voting spaces in which the most confident parts were found."""
    record = reached(history.of_shape)
    voting = reached(record.voting)
    spaces = list(dict.fromkeys(zip(voting.part_types.tolist(), voting.part_levels.tolist(), strict=True)))
    cards = ((kind, learning.votes_card(record, kind, level)) for kind, level in spaces[:_COLUMNS])
    return [card._replace(caption=f"Type {kind + 1}, {card.caption.lower()}") for kind, card in cards]


def _codebook(history: LearningHistory) -> list[Card]:
    codebook = reached(history.codebook)
    cards = (learning.type_card(codebook, index) for index in range(min(len(codebook), _COLUMNS)))
    return [one._replace(caption=f"Type {one.caption} of {len(codebook)}") for one in cards]


def _assembly(history: LearningHistory) -> list[Card]:
    record = reached(history.of_shape)
    sources = list(learning.assembled_pieces(record))[: _COLUMNS - 1]
    return [learning.assembly_card(record), *_boxes(history, partial(learning.pieces_in_box, record), sources)]


def _iterations(history: LearningHistory, *, retraced: bool) -> list[Card]:
    """Each iteration, and in the room that is left the last one's back-matches, from the worst on."""
    record = reached(history.of_shape)
    steps = record.retracings if retraced else record.refinements
    draw, word = (learning.retracing_card, "Round") if retraced else (learning.refinement_card, "Iteration")
    cards = [Card(one.scene, f"{word} {i + 1}", one.caption) for i in range(len(steps)) for one in [draw(record, i)]]
    order = np.argsort(steps[-1].qualities).tolist()
    matches = _boxes(history, partial(learning.back_match_in_box, record, steps[-1]), order, -len(cards) % _COLUMNS)
    return cards + [one._replace(detail=f"Back-match, {one.detail} matched") for one in matches]


_CARDS: dict[str, Callable[[LearningHistory], list[Card]]] = {
    "views": lambda history: _boxes(history, partial(learning.member_in_view, history), room=_COLUMNS),
    "boxes": lambda history: [learning.boxes_card(history), *_boxes(history, partial(learning.edges_in_box, history))],
    "figures": lambda history: [
        learning.figures_card(reached(history.of_shape)),
        *_boxes(history, partial(learning.figure_in_box, reached(history.of_shape))),
    ],
    "codebook": _codebook,
    "votes": _votes,
    "parts": lambda history: [learning.parts_card(reached(history.of_shape))],
    "assembly": _assembly,
    "refinement": partial(_iterations, retraced=False),
    "retracing": partial(_iterations, retraced=True),
    "modes": lambda history: mode_cards([reached(history.shape)])[0][:_COLUMNS],
    "outlines": lambda history: [
        silhouette_card(history),
        *_boxes(history, partial(outline_in_box, history), outlined_boxes(history)),
    ],
    "detector": lambda history: detector_cards(reached(history.model)),
    "tiles": lambda history: [learning.tiles_card(history)],
}
