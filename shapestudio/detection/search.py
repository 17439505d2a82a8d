"""The one search: any set of models over one image."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from shapestudio.detection.competition import compete
from shapestudio.detection.outlines import outline_all
from shapestudio.detection.results import Detection, Inspection, Search
from shapestudio.features.analysed import AnyImage, analysed
from shapestudio.features.frames import Frame, search_frames
from shapestudio.progress import Progress, Step, holding, reported, silent
from shapestudio.settings import DetectSettings

if TYPE_CHECKING:
    from shapestudio.detection.model import ClassModel


def search(
    models: Sequence["ClassModel"],
    image: AnyImage,
    *,
    settings: DetectSettings = DetectSettings(),
    progress: Progress = silent,
    outlined: Callable[[Detection], bool] = lambda _: True,
    keep_searches: bool = False,
) -> list[Inspection]:
    """What each model finds, once they have competed. Only what remains, and is wanted by `outlined`, is outlined."""
    image = analysed(image)
    plan = _plan(models, image.size, settings)
    searches: list[list[Search]] = [[] for _ in models]
    found: list[list[Detection]] = [[] for _ in models]
    for done, (index, frame) in enumerate(reported(plan, "Searching", len(plan), progress)):
        contours = image.contours(frame, models[index].networks.feature_network)
        searched = models[index].search(contours, settings, holding(progress, Step("Searching", done, len(plan))))
        good = [one for one in searched.candidates if one.score >= settings.min_score]
        good = [replace(one, box=one.box.clipped(*image.size)) for one in good]
        found[index] += [one for one in good if one.box.area > 0]
        if keep_searches and (good or not searches[index]):
            searches[index].append(searched)
    distinct = [
        model.search_pixels(image, settings, progress)
        if model.reads_pixels
        else [own[i] for i in model.suppression.survivors([one.box for one in own], np.array([x.score for x in own]))]
        for model, own in zip(models, found, strict=True)
    ]
    teams: dict[Hashable, list[int]] = defaultdict(list)
    for index, model in enumerate(models):
        if model.team is not None:
            teams[model.team].append(index)
    for members in teams.values():
        team = [models[index] for index in members]
        outcomes = team[0].search_with(team, image, settings, progress, keep=keep_searches)
        for index, outcome in zip(members, outcomes, strict=True):
            searches[index], distinct[index] = outcome.searches, outcome.detections
    kept = compete(distinct, companions_of(models))
    pairs = [(model, one) for model, own in zip(models, kept, strict=True) for one in own]
    finishing = holding(progress, Step("Searching", max(len(plan), 1), max(len(plan), 1)))
    finished = iter(outline_all(pairs, image, wanted=outlined, progress=finishing))
    return [Inspection(stages, [next(finished) for _ in own]) for stages, own in zip(searches, kept, strict=True)]


def detect(
    models: Sequence["ClassModel"],
    image: AnyImage,
    *,
    settings: DetectSettings = DetectSettings(),
    progress: Progress = silent,
) -> list[Detection]:
    """The objects of all classes, the best first."""
    inspections = search(models, image, settings=settings, progress=progress)
    return sorted((one for own in inspections for one in own.detections), key=lambda one: -one.score)


def companions_of(models: Sequence["ClassModel"]) -> dict[str, set[str]]:
    """As `compete` takes them."""
    companions: dict[str, set[str]] = defaultdict(set)
    for model in models:
        companions[model.label].update(model.origin.companions)
    return companions


def _plan(models: Sequence["ClassModel"], size: tuple[int, int], settings: DetectSettings) -> list[tuple[int, Frame]]:
    """Each model with each of its frames, in an order in which those that share a tile follow each other."""
    by_pixels: dict[Hashable, list[tuple[int, Frame]]] = defaultdict(list)
    for index, model in enumerate(models):
        if model.reads_pixels or model.team is not None:
            continue
        for frame in search_frames(*size, settings.min_size or model.least_size * max(size) or None):
            by_pixels[frame.pixels, model.networks.features].append((index, frame))
    return [step for steps in by_pixels.values() for step in steps]
