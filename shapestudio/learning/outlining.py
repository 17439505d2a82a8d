"""The first and last stages of the combined method: outlining some training objects, and learning how that went."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from typing import TypeVar

import numpy as np

from shapestudio.detection.combined.model import CombinedModel
from shapestudio.detection.combined.silhouette import Silhouette
from shapestudio.detection.combined.view import View
from shapestudio.detection.results import Detection
from shapestudio.features.figure import CUT_OFF, Figure
from shapestudio.learning.examples import Example, LearningTask, each, spread
from shapestudio.learning.outline_style import Studied, learn_style
from shapestudio.learning.training_boxes import TrainingBox
from shapestudio.learning.views import mean_silhouette
from shapestudio.networks.figure_finder import FigureFinder
from shapestudio.networks.small_figure import SmallFigureFinder
from shapestudio.outlining.evidence import Effort
from shapestudio.outlining.objects import CROWD, survey
from shapestudio.outlining.readings import agreement
from shapestudio.outlining.request import Request
from shapestudio.outlining.style import OutlineStyle
from shapestudio.parallel import ordered_map
from shapestudio.progress import Progress
from shapestudio.settings import DetectSettings

MOST_IMAGES = 10
"""With outlines by a person, twice as many."""
MOST_OBJECTS = 60
"""Shared evenly by those images."""
SHARED_OBJECTS = 20, 3
"""The large finder is slow, so classes that are learned together share the first number, but each has the second."""
EARLIER_WORTH = 3.0
"""The silhouette that was learned with the shape counts as so many outlines by the finder."""
DRAWN_WORTH = 10.0
"""And one outline by a person as so many."""
AGREEMENT = 0.87
"""An overlap: about that of either finder with a person. Finders that differ no more than this are as good."""


M = TypeVar("M", bound=CombinedModel)
Studies = dict[TrainingBox, Studied]


def outline_first(task: LearningTask, progress: Progress) -> tuple[LearningTask, Studies]:
    """Outline some training boxes. Those outlines, and a person's, become the figures that shapes are learned from."""
    studies = _studies(task.examples, task.label, task.networks.finder, progress, task.classes)
    outlined = {box: _outlined(box, one) for box, one in studies.items()}
    examples = [
        replace(one, training_boxes=[outlined.get(box, box) for box in one.training_boxes]) for one in task.examples
    ]
    return replace(task, examples=examples), {outlined[box]: one for box, one in studies.items()}


def learn_outlining(model: M, examples: Sequence[Example], studies: Studies, progress: Progress) -> M:
    def with_matches(some: Studies) -> list[tuple[Detection, Studied]]:
        return list(zip(ordered_map(fit, some), some.values(), strict=True))

    @cache
    def fit(one: TrainingBox) -> Detection:
        return model.guide(one.contours, one.box, DetectSettings())

    def style_of(pairs: Sequence[tuple[Detection, Studied]]) -> OutlineStyle:
        return learn_style([one.asked(silhouette=model.silhouette_of(fitted)) for fitted, one in pairs], progress)

    pairs = with_matches(studies)
    views = tuple(
        _with_silhouette(view, [pair for pair in pairs if pair[0].peak.view == index])
        for index, view in enumerate(model.views)
    )
    model = replace(model, views=views)
    model = replace(model, style=style_of(pairs))
    in_crowds = any(one.evidence.effort == Effort.GLANCE for _, one in pairs)
    if model.networks.finder.fixed_side and in_crowds and not model.style.slender:
        quick = with_matches(_studies(examples, model.label, SmallFigureFinder(), progress))
        if _does_as_well([one for _, one in quick], [one for _, one in pairs]):
            return replace(model, crowd_style=style_of(quick))
    return model


def _does_as_well(small: Sequence[Studied], large: Sequence[Studied]) -> bool:
    """By a person's outlines; or else by how closely the two finders agree."""
    by_box = {(one.evidence.box, one.source): one for one in large}
    pairs = [(one, by_box[key]) for one in small if (key := (one.evidence.box, one.source)) in by_box]

    def overlap(one: Studied, other: Studied) -> float:
        return float(agreement(one.found.logits[None], other.mask.astype(np.float32))[0])

    if drawn := [(ours, theirs) for ours, theirs in pairs if ours.drawn is not None]:
        return sum(overlap(ours, ours) - overlap(theirs, theirs) for ours, theirs in drawn) >= 0
    return bool(pairs and np.mean([overlap(*pair) for pair in pairs]) >= AGREEMENT)


def _drawn_outlines(example: Example, label: str) -> dict[TrainingBox, tuple[np.ndarray, ...]]:
    own = (one for one in example.annotations if one.label == label and one.has_drawn_outline and one.polygons)
    polygons = {one.box: one.polygons for one in own}
    return {one: polygons[one.box] for one in example.training_boxes if one.box in polygons}


def _studies(
    examples: Sequence[Example], label: str, finder: FigureFinder, progress: Progress, classes: int = 1
) -> Studies:
    drawn = [one for one in examples if _drawn_outlines(one, label)]
    boxed = [one for one in examples if one.training_boxes and one not in drawn]
    objects = max(SHARED_OBJECTS[0] // classes, SHARED_OBJECTS[1]) if finder.fixed_side and not drawn else MOST_OBJECTS
    chosen = spread(drawn, 2 * MOST_IMAGES) + spread(boxed, max(min(MOST_IMAGES, objects) - len(drawn), 0))
    one_image = partial(_study, label, finder, max(objects // len(chosen), 1))
    return dict(chain.from_iterable(each(one_image, chosen, "Outlining the training boxes", progress)))


def _outlined(box: TrainingBox, one: Studied) -> TrainingBox:
    frame, found = one.evidence.grid.frame, one.found
    if one.drawn is None:
        return box.outlined_as(Figure(frame, found.logits, found.cut), "finder")
    return box.outlined_as(Figure(frame, CUT_OFF * (1 - 2 * one.drawn), np.zeros_like(found.cut)), "person")


def _study(label: str, finder: FigureFinder, most: int, example: Example) -> list[tuple[TrainingBox, Studied]]:
    """A crowd is outlined as a crowd, as it will be later."""
    drawn, first = _drawn_outlines(example, label), example.training_boxes[0].box
    order = sorted(
        example.training_boxes,
        key=lambda one: (one not in drawn, math.dist(one.box.centre, first.centre)),
    )
    wanted = {Request(finder, one.box): one for one in order[: max(most, CROWD) if len(order) >= CROWD else most]}
    boxes = [one.box for one in example.annotations if not one.crowd]
    results = []
    for evidence, found in survey(example.read_picture().rgb, list(wanted), finder, boxes):
        one = wanted[evidence.request]
        covered = evidence.grid.covered_by(drawn[one]) if one in drawn else None
        results.append((one, Studied(example.name, evidence, found, covered)))
    return results


def _with_silhouette(view: View, pairs: Sequence[tuple[Detection, Studied]]) -> View:
    if not pairs:
        return view
    worths = np.array([1 if one.drawn is None else DRAWN_WORTH for _, one in pairs])
    masks = [(one.evidence.grid.frame, one.mask) for _, one in pairs]
    learned = mean_silhouette(view.template, masks, [fitted.match for fitted, _ in pairs if fitted.match], worths)
    share = float(worths.sum() / (worths.sum() + EARLIER_WORTH))
    return replace(view, silhouette=Silhouette(share * learned.values + (1 - share) * view.silhouette.values))
