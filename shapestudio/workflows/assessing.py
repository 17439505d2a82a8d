"""Running many models over annotated images in order to score them: each image is analysed once."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from shapestudio.annotations import AnnotatedImage, Annotation
from shapestudio.batch.images import files_of, located
from shapestudio.batch.pools import Pool, Threads
from shapestudio.detection.model import ClassModel
from shapestudio.detection.results import Detection
from shapestudio.detection.search import search
from shapestudio.errors import InputError
from shapestudio.features.analysed import AnalysedImage, AnyImage
from shapestudio.geometry.boxes import intersections
from shapestudio.io.pictures import read_picture
from shapestudio.progress import Progress, reported, silent
from shapestudio.settings import DetectSettings

Results = list[tuple[AnnotatedImage, list[Annotation]]]
"""Each image with its truth, and what was found in it."""


@dataclass(frozen=True, eq=False)
class Assessment:
    """One model on its test images, down to the lowest score."""

    model: ClassModel
    label: str
    """Of the true objects that it should find."""
    images: Collection[AnnotatedImage]
    settings: DetectSettings = DetectSettings(min_score=0)
    outline_from: float = np.inf
    """Detections that touch a true object are outlined, and so are those with at least this score, to be looked at."""
    team: str = ""
    """Those of one team are searched together, with the first one's settings, and their classes compete."""


def assess(
    assessments: Sequence[Assessment],
    *,
    edge_maps: str | None = None,
    workers: int = 0,
    pool: Pool | None = None,
    progress: Progress = silent,
) -> tuple[dict[Assessment, Results], list[str]]:
    """The results of each assessment, and one line for each image that could not be read."""
    pool = pool or Threads(workers)
    waiting: dict[AnnotatedImage, list[int]] = {}
    for index, assessment in enumerate(assessments):
        for image in assessment.images:
            waiting.setdefault(image, []).append(index)
    results: dict[Assessment, Results] = {assessment: [] for assessment in assessments}
    skipped = []
    outcomes = pool.map(
        partial(_search, [replace(assessment, images=()) for assessment in assessments], edge_maps),
        ((located(image, pool), indices) for image, indices in waiting.items()),
        lambda item: files_of(item[0], edge_maps),
        lambda item, cause: f"{item[0].path}: {cause}",
    )
    with closing(outcomes):
        for image, outcome in zip(waiting, reported(outcomes, "Detecting", len(waiting), progress), strict=True):
            if isinstance(outcome, str):
                skipped.append(outcome)
            else:
                for index, found in zip(waiting[image], outcome, strict=True):
                    results[assessments[index]].append((image, found))
    if waiting and len(skipped) == len(waiting):
        raise InputError(skipped[0])
    return results, skipped


def _search(
    assessments: Sequence[Assessment], edge_maps: str | None, item: tuple[AnnotatedImage, list[int]]
) -> list[list[Annotation]] | str:
    image, indices = item
    try:
        picture = read_picture(image, edge_maps)
    except InputError as error:
        return str(error)
    teams: dict[Hashable, list[int]] = defaultdict(list)
    for index in indices:
        teams[assessments[index].team or index].append(index)
    shared = AnalysedImage(picture) if len(teams) > 1 else picture
    found: dict[int, list[Annotation]] = {}
    for team in teams.values():
        found.update(zip(team, _detect([assessments[index] for index in team], image, shared), strict=True))
    return [found[index] for index in indices]


def _detect(team: Sequence[Assessment], image: AnnotatedImage, pixels: AnyImage) -> list[list[Annotation]]:
    # An outline can move its box, so it counts even where the truth is only a box.
    scored = {assessment.model.label: image.occupied(assessment.label) for assessment in team}

    def wanted(one: Detection) -> bool:
        return one.score >= team[0].outline_from or bool(intersections(one.box, scored[one.label]).any())

    inspections = search([assessment.model for assessment in team], pixels, settings=team[0].settings, outlined=wanted)
    return [
        [one.annotation(assessment.label) for one in own.detections]
        for assessment, own in zip(team, inspections, strict=True)
    ]
