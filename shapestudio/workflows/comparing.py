"""Setting the methods side by side, stage by stage. A model does not keep its stages, so they are learned again."""

from collections.abc import Iterator, MutableMapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shapestudio.annotations import AnnotatedImage
from shapestudio.detection.model import ClassModel
from shapestudio.errors import InputError
from shapestudio.learning.combined_method import CombinedRecord
from shapestudio.learning.shapes import ShapeRecord
from shapestudio.progress import Progress, Step
from shapestudio.render.graphics import Card, CardRow
from shapestudio.render.history import reached
from shapestudio.render.learning_texts import model_sizes
from shapestudio.render.stage_sheets import cards_without_stages, stage_cards
from shapestudio.render.words import counted
from shapestudio.settings import LearnSettings
from shapestudio.workflows.learning import learn_class

METHODS = ("paper", "shape", "combined")
"""Those that learn a shape, from the published one on."""


class Entrant(NamedTuple):
    name: str
    method: str
    model: ClassModel | None = None
    """None for a method that is learned only to be compared."""
    is_stale: bool = False
    """Its boxes have changed."""

    @property
    def settings(self) -> LearnSettings | None:
        """With which its stages can be had."""
        if self.method not in METHODS or self.is_stale:
            return None
        return self.model.origin.settings if self.model else LearnSettings(method=self.method)


class DrawnStages(NamedTuple):
    """Of one view."""

    points: np.ndarray
    """The finished shape's, by which it is known whether a model came from these stages."""
    cards: list[Card]


Known = MutableMapping[LearnSettings, list[DrawnStages] | InputError]
"""What one set of boxes has given so far."""


def with_every_method(entrants: Sequence[Entrant], known: Known) -> list[Entrant]:
    """With the methods that have no model of the present boxes, as far as is known. The paper's comes first."""
    present = {one.method for one in entrants if not one.is_stale and not _is_of_other_boxes(one, known)}
    everyone = [*entrants, *(Entrant("", method) for method in METHODS if method not in present)]
    return sorted(everyone, key=lambda one: (one.is_stale, (*METHODS, one.method).index(one.method)))


def learn_missing(
    entrants: Sequence[Entrant],
    images: Sequence[AnnotatedImage],
    label: str,
    known: Known,
    progress: Progress,
    edge_maps: str | None = None,
) -> Iterator[None]:
    """Adds to what is known, and yields after each addition."""
    while True:
        wanted = (one.settings for one in with_every_method(entrants, known))
        settings = next((one for one in wanted if one and one not in known), None)
        if settings is None:
            return
        origins = [one.model.origin for one in entrants if one.model and one.settings == settings]
        among = origins[-1].learned_among if origins else ()
        try:
            known[settings] = drawn_stages(_shape_records(images, label, among, settings, progress, edge_maps))
        except InputError as error:
            known[settings] = error
        yield


def drawn_stages(records: Sequence[ShapeRecord]) -> list[DrawnStages]:
    return [DrawnStages(reached(one.deformation).shape.points, stage_cards(one)) for one in records]


def rows_of(entrant: Entrant, known: Known) -> list[CardRow]:
    """One for each view."""
    model, stages = entrant.model, known.get(entrant.settings) if entrant.settings else None
    text = _described(entrant)
    if isinstance(stages, list) and not _is_of_other_boxes(entrant, known):
        views = [one.cards for one in stages]
    else:
        why = "Its boxes changed" if entrant.is_stale else "Learning…" if stages is None else "Not available"
        views = [cards_without_stages(model, view, why) for view in range(max(len(model.templates) if model else 0, 1))]
        if stages is not None:
            text = str(stages) if isinstance(stages, InputError) else f"Not what these boxes give now. {text}"
    name = f"{entrant.method}: {entrant.name}" if entrant.name else entrant.method
    return [
        CardRow(f"{name}, view {view + 1} of {len(views)}" if views[1:] else name, text, cards)
        for view, cards in enumerate(views)
    ]


class _ShapesDone(Exception):
    """What is learned after the shapes takes most of the time, and is not compared."""


def _shape_records(
    images: Sequence[AnnotatedImage],
    label: str,
    among: Sequence[str],
    settings: LearnSettings,
    progress: Progress,
    edge_maps: str | None,
) -> list[ShapeRecord]:
    shapes: list[ShapeRecord] = []

    def watch(step: Step) -> None:
        progress(replace(step, stage=f"{settings.method}: {step.stage}", record=None))
        records = [one.shape for one in step.record.views] if isinstance(step.record, CombinedRecord) else [step.record]
        shapes[:] = [one for one in records if isinstance(one, ShapeRecord) and one.deformation]
        if len(shapes) == len(records):
            raise _ShapesDone

    with suppress(_ShapesDone):
        learn_class(images, label, settings=settings, edge_maps=edge_maps, among=among, progress=watch)
    return shapes


def _is_of_other_boxes(entrant: Entrant, known: Known) -> bool:
    """Learning again has given other shapes, as it does for an imported model, or one of an earlier version."""
    stages = known.get(entrant.settings) if entrant.settings else None
    if entrant.model is None or not isinstance(stages, list):
        return False
    shapes = [one.shape.points for one in entrant.model.templates]
    return len(stages) != len(shapes) or not all(
        one.points.shape == points.shape and np.allclose(one.points, points, atol=1e-4)
        for one, points in zip(stages, shapes, strict=True)
    )


def _described(entrant: Entrant) -> str:
    model = entrant.model
    if model is None:
        return "Learned for this comparison with the usual settings, and not kept"
    if model.origin.settings is None:
        return f"From a drawing: {model_sizes(model)}"
    usual, own = LearnSettings(method=model.kind).in_use(), model.origin.settings.in_use()
    unusual = ", ".join(f"{name} = {value}" for name, value in own.items() if value != usual[name])
    return f"{unusual or 'Usual settings'}; {counted(model.origin.boxes, 'box')}; {model_sizes(model)}"
