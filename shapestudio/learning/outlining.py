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
from shapestudio.outlining.objects import CROWD, survey
from shapestudio.outlining.request import Request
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


def learn_outlining(
    model: CombinedModel, examples: Sequence[Example], finder: FigureFinder, progress: Progress
) -> CombinedModel:
    drawn = [one for one in examples if _drawn_outlines(one, model.label)]
    boxed = [one for one in examples if one.training_boxes and one not in drawn]
    chosen = spread(drawn, 2 * MOST_IMAGES) + spread(boxed, max(MOST_IMAGES - len(drawn), 0))
    study = partial(_study, model, finder, max(MOST_OBJECTS // len(chosen), 1))
    pairs = [pair for some in each(study, chosen, "Outlining the training boxes", progress) for pair in some]
    views = tuple(
        _with_silhouette(view, [pair for pair in pairs if pair[0].peak.view == index])
        for index, view in enumerate(model.views)
    )
    model = replace(model, views=views)
    studied = [one.asked(silhouette=model.silhouette_of(fitted)) for fitted, one in pairs]
    return replace(model, style=learn_style(studied, progress))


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
        results.append((fitted, Studied(evidence, found, covered)))
    return results


def _with_silhouette(view: View, pairs: Sequence[tuple[Detection, Studied]]) -> View:
    if not pairs:
        return view
    worths = np.array([1 if one.drawn is None else DRAWN_WORTH for _, one in pairs])
    masks = [(one.evidence.grid.frame, one.mask) for _, one in pairs]
    learned = mean_silhouette(view.template, masks, [fitted.match for fitted, _ in pairs if fitted.match], worths)
    share = float(worths.sum() / (worths.sum() + EARLIER_WORTH))
    return replace(view, silhouette=Silhouette(share * learned.values + (1 - share) * view.silhouette.values))
