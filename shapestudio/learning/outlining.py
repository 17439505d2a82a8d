"""The last stage of the combined method: outlining some training objects, and learning from how that went."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from shapestudio.detection.combined.model import CombinedModel
from shapestudio.detection.combined.silhouette import Silhouette
from shapestudio.detection.combined.view import View
from shapestudio.detection.results import Detection
from shapestudio.learning.examples import Example, each, spread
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
from shapestudio.progress import Progress
from shapestudio.settings import DetectSettings

MOST_IMAGES = 10
"""With outlines by a person, twice as many."""
MOST_OBJECTS = 60
"""Shared evenly by those images."""
EARLIER_WORTH = 3.0
"""The silhouette that was learned with the shape counts as so many outlines by the finder."""
DRAWN_WORTH = 10.0
"""And one outline by a person as so many."""
AGREEMENT = 0.87
"""An overlap: about that of either finder with a person. Finders that differ no more than this are as good."""


def learn_outlining(
    model: CombinedModel, examples: Sequence[Example], finder: FigureFinder, progress: Progress
) -> CombinedModel:
    drawn = [one for one in examples if _drawn_outlines(one, model.label)]
    boxed = [one for one in examples if one.training_boxes and one not in drawn]
    chosen = spread(drawn, 2 * MOST_IMAGES) + spread(boxed, max(MOST_IMAGES - len(drawn), 0))

    def study(by: FigureFinder) -> list[tuple[Detection, Studied]]:
        one_image = partial(_study, model, by, max(MOST_OBJECTS // len(chosen), 1))
        return [pair for some in each(one_image, chosen, "Outlining the training boxes", progress) for pair in some]

    def style_of(pairs: Sequence[tuple[Detection, Studied]]) -> OutlineStyle:
        return learn_style([one.asked(silhouette=model.silhouette_of(fitted)) for fitted, one in pairs], progress)

    pairs = study(finder)
    views = tuple(
        _with_silhouette(view, [pair for pair in pairs if pair[0].peak.view == index])
        for index, view in enumerate(model.views)
    )
    model = replace(model, views=views)
    model = replace(model, style=style_of(pairs))
    in_crowds = any(one.evidence.effort == Effort.GLANCE for _, one in pairs)
    if finder.fixed_side and in_crowds and not model.style.slender:
        quick = study(SmallFigureFinder())
        if _does_as_well([one for _, one in quick], [one for _, one in pairs]):
            return replace(model, crowd_style=style_of(quick))
    return model


def _does_as_well(small: Sequence[Studied], large: Sequence[Studied]) -> bool:
    """By a person's outlines; or else by how closely the two finders agree."""
    by_box = {(one.evidence.box, one.source): one for one in large}
    pairs = [(one, by_box[one.evidence.box, one.source]) for one in small]

    def overlap(one: Studied, other: Studied) -> float:
        return float(agreement(one.found.logits[None], other.mask.astype(np.float32))[0])

    if drawn := [(ours, theirs) for ours, theirs in pairs if ours.drawn is not None]:
        return sum(overlap(ours, ours) - overlap(theirs, theirs) for ours, theirs in drawn) >= 0
    return bool(np.mean([overlap(*pair) for pair in pairs]) >= AGREEMENT)


def _drawn_outlines(example: Example, label: str) -> dict[TrainingBox, tuple[np.ndarray, ...]]:
    own = (one for one in example.annotations if one.label == label and one.has_drawn_outline and one.polygons)
    polygons = {one.box: one.polygons for one in own}
    return {one: polygons[one.box] for one in example.training_boxes if one.box in polygons}


def _study(model: CombinedModel, finder: FigureFinder, most: int, example: Example) -> list[tuple[Detection, Studied]]:
    """A crowd is outlined as a crowd, as it will be later."""
    drawn, first = _drawn_outlines(example, model.label), example.training_boxes[0].box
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
        fitted = model.guide(one.contours, one.box, DetectSettings())
        results.append((fitted, Studied(example.name, evidence, found, covered)))
    return results


def _with_silhouette(view: View, pairs: Sequence[tuple[Detection, Studied]]) -> View:
    if not pairs:
        return view
    worths = np.array([1 if one.drawn is None else DRAWN_WORTH for _, one in pairs])
    masks = [(one.evidence.grid.frame, one.mask) for _, one in pairs]
    learned = mean_silhouette(view.template, masks, [fitted.match for fitted, _ in pairs if fitted.match], worths)
    share = float(worths.sum() / (worths.sum() + EARLIER_WORTH))
    return replace(view, silhouette=Silhouette(share * learned.values + (1 - share) * view.silhouette.values))
