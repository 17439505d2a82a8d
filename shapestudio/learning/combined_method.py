"""`--method combined`: find the views, learn a shape and filters for each, then train the verifier."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from shapestudio.detection.combined.model import CombinedModel
from shapestudio.detection.combined.view import View, stretches
from shapestudio.detection.model import Origin
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.placement import search_stances
from shapestudio.learning.examples import Example, all_training_boxes, each
from shapestudio.learning.grouping import find_views
from shapestudio.learning.members import Member
from shapestudio.learning.refinement import back_match
from shapestudio.learning.scanner import train_scanner
from shapestudio.learning.shapes import ShapeRecord, learn_shape
from shapestudio.learning.verifier import VERIFIER, train_verifier
from shapestudio.learning.views import mean_silhouette, upright_box
from shapestudio.progress import Progress, Step
from shapestudio.settings import LearnSettings

LEAST_STRETCH = 0.08
MOST_STRETCH = 0.3
ANY_ANGLE_FROM = math.radians(50)
"""A class that was seen turned further than this is taken to lie at any angle."""


@dataclass(frozen=True, eq=False)
class ViewRecord:
    members: Sequence[Member]
    shape: ShapeRecord | None = None
    """Its training boxes are the members', in the same order, mirrored and turned upright."""


@dataclass(frozen=True, eq=False)
class CombinedRecord:
    """It is reported whenever a stage of any view is finished."""

    views: tuple[ViewRecord, ...]


def learn_combined_model(
    examples: Sequence[Example], label: str, origin: Origin, settings: LearnSettings, progress: Progress
) -> tuple[CombinedModel, CombinedRecord]:
    training_boxes = all_training_boxes(examples)
    list(
        each(
            lambda one: (one.own, one.pas),
            training_boxes,
            "Telling figure from ground",
            progress,
        )
    )
    groups = find_views(training_boxes, progress)
    records = [ViewRecord(group) for group in groups]
    progress(Step("Finding the views", 1, 1, CombinedRecord(tuple(records))))
    either_way = any(member.mirrored for group in groups for member in group)
    widest = max(abs(member.angle) for group in groups for member in group)
    rotation = math.pi if widest > ANY_ANGLE_FROM else widest

    views, samples = [], []
    suspects: dict[int, list[Box]] = defaultdict(list)
    for index, members in enumerate(groups):

        def report(step: Step, index: int = index) -> None:
            if isinstance(step.record, ShapeRecord):
                records[index] = replace(records[index], shape=step.record)
                step = replace(step, record=CombinedRecord(tuple(records)))
            progress(step)

        upright = list(each(upright_box, members, "Turning the boxes upright", progress))
        template, record = learn_shape(upright, settings, report)
        records[index] = replace(records[index], shape=record)
        matches = back_match(template, upright, progress)[0]
        spread = np.std([math.log(member.placement(template.box).stretch) for member in members])
        stretch = math.exp(1.2 * np.clip(spread, LEAST_STRETCH, MOST_STRETCH))
        stances = search_stances(
            mirror=either_way, rotation=rotation, stretches=(1.0,) if rotation else stretches(stretch)
        )
        scanner, used, unsure = train_scanner(examples, members, template, stances, progress)
        views.append(View(template, mean_silhouette(template, upright, matches), scanner, scanner, stretch))
        samples.append(used)
        for example, boxes in unsure.items():
            suspects[example] += boxes
    model = CombinedModel(label, origin, VERIFIER, tuple(views), either_way, rotation)
    return train_verifier(model, examples, groups, samples, suspects, progress), CombinedRecord(tuple(records))
