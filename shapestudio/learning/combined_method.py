"""`--method combined`: find the views, learn a shape for each, then how far to trust shape and looks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from shapestudio.detection.combined.locating_model import LocatingModel
from shapestudio.detection.combined.matching_model import MatchingModel
from shapestudio.detection.combined.model import CombinedModel
from shapestudio.detection.combined.terms import PIECE
from shapestudio.detection.combined.view import View
from shapestudio.detection.scoring import Scorer
from shapestudio.learning.back_matching import back_match
from shapestudio.learning.examples import LearningTask, all_training_boxes, each
from shapestudio.learning.filters import mean_filter
from shapestudio.learning.grouping import find_views
from shapestudio.learning.members import Member
from shapestudio.learning.outlining import learn_outlining, outline_first
from shapestudio.learning.shapes import FEWEST_PAS, ShapeRecord, learn_shape
from shapestudio.learning.training_boxes import TrainingBox
from shapestudio.learning.views import mean_silhouette, upright_box
from shapestudio.learning.weighing import learn_weights
from shapestudio.progress import Progress, StageRecord, Step

SMALLER_THAN_SEEN = 2.5
"""Objects are looked for down to so many times shorter than a small training box."""
LEAST_STRETCH = 0.08
"""The deviation of the logarithm of the boxes' stretch that is assumed, since a few boxes show too little."""
MOST_STRETCH = 0.3
"""Of the same. Three stretches that lie further apart would leave gaps between them."""
SHAPELESS = 0.2, 0.25, 0.5
"""Its silhouette's regularity, its boxes' agreement, and its matches' whole chains. Below all three it has no shape."""
ANY_ANGLE_FROM = math.radians(50)
"""A class that was seen turned further than this is taken to lie at any angle."""


@dataclass(frozen=True, eq=False)
class ViewRecord:
    members: Sequence[Member]
    shape: ShapeRecord | None = None
    """Its training boxes are the members', in the same order, mirrored and turned upright."""


@dataclass(frozen=True, eq=False)
class CombinedRecord(StageRecord):
    """It is reported whenever a stage of any view is finished."""

    views: tuple[ViewRecord, ...]

    @property
    def shapes(self) -> list[ShapeRecord]:
        return [view.shape for view in self.views if view.shape]


def learn_combined_model(task: LearningTask, progress: Progress) -> tuple[CombinedModel, CombinedRecord]:
    task, studies = outline_first(task, progress)
    examples, training_boxes = task.examples, all_training_boxes(task.examples)
    list(each(lambda one: (one.rim_pas, one.outlined), training_boxes, "Telling figure from ground", progress))
    groups, uprights = _views_with_edges(training_boxes, progress)
    records = [ViewRecord(group) for group in groups]
    progress(Step("Finding the views", 1, 1, CombinedRecord(tuple(records))))
    either_way = any(member.mirrored for group in groups for member in group)
    widest = max(abs(member.angle) for group in groups for member in group)
    rotation = math.pi if widest > ANY_ANGLE_FROM else widest

    views, agreements = [], []
    for index, (members, upright) in enumerate(zip(groups, uprights, strict=True)):

        def report(step: Step, index: int = index) -> None:
            if isinstance(step.record, ShapeRecord):
                records[index] = replace(records[index], shape=step.record)
                step = replace(step, record=CombinedRecord(tuple(records)))
            progress(step)

        template, record = learn_shape(upright, task.settings, report, task.earlier)
        records[index] = replace(records[index], shape=record)
        matches = back_match(template, upright, progress)[0]
        spread = np.std([math.log(member.placement(template.box).stretch) for member in members])
        stretch = math.exp(1.2 * np.clip(spread, LEAST_STRETCH, MOST_STRETCH))
        window, agreement = mean_filter(template.box, members, task.networks.feature_network)
        agreements.append(agreement)
        masks = [(one.contours.frame, one.figure.mask) for one in upright]
        views.append(View(template, mean_silhouette(template, masks, matches), window, stretch))
    shapes = MatchingModel(
        task.label, task.origin, Scorer({PIECE: 0.0}, 0), tuple(views), either_way, rotation, networks=task.networks
    )
    model = _with_recogniser(learn_outlining(shapes, examples, studies, progress), task, progress)
    evidence = model.style.regularity, max(agreements), model.usual_terms["whole chains"]
    return replace(model, has_shape=bool(np.greater(evidence, SHAPELESS).any())), CombinedRecord(tuple(records))


def _views_with_edges(
    training_boxes: Sequence[TrainingBox], progress: Progress
) -> tuple[list[Sequence[Member]], list[list[TrainingBox]]]:
    """Also their boxes, turned upright. Faint or tiny objects may form a view from which no shape can be learned."""
    groups = find_views(training_boxes, progress)
    uprights = [list(each(upright_box, members, "Turning the boxes upright", progress)) for members in groups]
    kept = [i for i, own in enumerate(uprights) if sum(len(one.rim_pas) for one in own) >= FEWEST_PAS] or [0]
    return [groups[i] for i in kept], [uprights[i] for i in kept]


def _with_recogniser(shapes: MatchingModel, task: LearningTask, progress: Progress) -> LocatingModel:
    """It waits for the recogniser, which is learned meanwhile."""
    assert task.taught is not None
    taught, column = task.taught(progress)
    counts = {one.name: sum(column == figure.classes[0] for figure in one.figures) for one in taught.photographs}
    known: dict[str, Any] = {one.name: getattr(shapes, one.name) for one in fields(shapes)} | {
        "origin": replace(task.origin, sources=tuple(counts), boxes=sum(counts.values())),
        "least_size": taught.smallest / SMALLER_THAN_SEEN,
    }
    model = LocatingModel(**known, recogniser=taught.recogniser, column=column, usual_terms={PIECE: 0.0})
    return learn_weights(model, taught, progress)
