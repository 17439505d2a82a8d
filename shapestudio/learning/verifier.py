"""Training the close-up filters and the verifier on the candidates that the model finds in its training images."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from shapestudio.detection.combined.model import CombinedModel
from shapestudio.detection.combined.scanning import describe
from shapestudio.detection.combined.view import describe_close_up
from shapestudio.detection.maps import Peak
from shapestudio.detection.results import Detection
from shapestudio.detection.scoring import Scorer
from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.learning.calibration import FOLDS, objects_and_clutter
from shapestudio.learning.examples import Example, each
from shapestudio.learning.filters import FilterTrainer, Samples
from shapestudio.learning.members import Member
from shapestudio.learning.scanner import jittered, stances_to_scan
from shapestudio.progress import Progress
from shapestudio.settings import DetectSettings

TRIED = 100
"""Candidates in all. Each costs a match and a pass of the network."""
POSITIVES = 32
"""With fewer boxes than this, each is also cut out slightly moved."""
FEWEST_TRIED = 4
"""In each searched image, so that some clutter is tried besides its object."""
WELL_PLACED = 0.65
"""Intersection over union from which a candidate's close-up is learned as an object."""
VERIFIER = Scorer({"window": 2.5, "close-up": 4.5, "matched points": 13.0, "whole chains": 8.0, "bending": -1.5}, -4.7)
"""Logits for each unit of a term, the same for every class."""
TOWARDS_OBJECTS = 0.36
"""How far 0.5 lies on the way from strong clutter to the usual object. Objects vary more, so under half."""
SEEN_DISCOUNT = 0.35
"""With one image nothing can be held out, and new objects score only about this share of the one that was seen."""
GAIN = 0.55
"""Flattens the verifier's logit, so that scores of objects do not all crowd at 1."""


@dataclass(frozen=True, eq=False)
class Tried:
    """One candidate in a training image."""

    example: int
    detection: Detection
    window: np.ndarray
    close_up: np.ndarray


def train_verifier(
    model: CombinedModel,
    examples: Sequence[Example],
    groups: Sequence[Sequence[Member]],
    window_samples: Sequence[Samples],
    suspects: Mapping[int, Sequence[Box]],
    progress: Progress,
) -> CombinedModel:
    """`suspects` holds, for each example that may be searched, the places that must not count as background."""
    network = model.networks.feature_network
    trainers = [FilterTrainer(view.template.box, network) for view in model.views]
    view_of = {member.training_box: (index, member) for index, group in enumerate(groups) for member in group}

    def propose(example: Example, rng: np.random.Generator) -> list[Peak]:
        maps = []
        for index, (view, members) in enumerate(zip(model.views, groups, strict=True)):
            own = [member for member in members if member.training_box in example.training_boxes]
            stances = stances_to_scan(model.stances(view, DetectSettings()), example, len(suspects), rng, own)
            maps += view.window.scan(example.scene.cells, stances, index)
        return model.shortlisted(maps)

    def try_out(index: int) -> tuple[list[Tried], list[tuple[int, Samples]]]:
        example, rng = examples[index], np.random.default_rng(index)
        cells, tried, samples = example.scene.cells, [], []
        for view, member in (view_of[training_box] for training_box in example.training_boxes):
            box, grid = model.views[view].close_up.box, model.views[view].close_up.grid
            tries = jittered(member.placement(box), min(max(1, POSITIVES // len(view_of)), 8), rng)
            close_ups = [describe_close_up(member.training_box.contours, grid, one) for one in tries]
            samples.append((view, trainers[view].samples(close_ups, True, index)))
        peaks = propose(example, rng) if index in suspects else []
        for peak in peaks[: max(FEWEST_TRIED, TRIED // len(suspects))]:
            detection, seen = model.verify(peak, example.scene, DetectSettings(), always=True)
            assert seen is not None
            grid = model.views[peak.view].window.grid
            tried.append(Tried(index, detection, describe(cells, grid, peak.placement), seen))
            right = overlaps(detection.box, example.boxes).max(initial=0) > WELL_PLACED
            if right or example.is_background(detection.box, suspects[index])[0]:
                samples.append((peak.view, trainers[peak.view].samples([seen], right, index)))
        return tried, samples

    outcomes = list(each(try_out, range(len(examples)), "Trying the model", progress))
    tried = [one for found, _ in outcomes for one in found]
    # Windows describe an object as close-ups do, and there are many more of them.
    close_samples = [
        Samples.joined([windows, *(one for _, found in outcomes for index, one in found if index == view)])
        for view, windows in enumerate(window_samples)
    ]
    views = tuple(
        replace(view, close_up=trainer.train(samples))
        for view, trainer, samples in zip(model.views, trainers, close_samples, strict=True)
    )

    terms = [dict(one.detection.terms) for one in tried]
    folds = min(FOLDS, sum(bool(example.training_boxes) for example in examples))
    fold_of = np.argsort(np.argsort([not example.training_boxes for example in examples], kind="stable")) % folds

    def rescore(task: tuple[int, int]) -> None:
        fold, view = task
        window, close_up = (
            trainers[view].train(one[view], fold_of[one[view].examples] != fold)
            for one in (window_samples, close_samples)
        )
        for one, its_terms in zip(tried, terms, strict=True):
            if (fold_of[one.example], one.detection.peak.view) == task:
                its_terms |= {"window": window.score(one.window), "close-up": close_up.score(one.close_up)}

    # Each candidate is scored again by filters that have not seen its image.
    list(each(rescore, list(product(range(folds if folds > 1 else 0), range(len(views)))), "Calibrating", progress))
    logits = np.array([VERIFIER.logit(one) for one in terms])
    threshold = _threshold(examples, tried, logits, network.statistics.combined_clutter, held_out=folds > 1)
    return replace(model, views=views, scorer=VERIFIER.centred(threshold, GAIN))


def _threshold(
    examples: Sequence[Example], tried: Sequence[Tried], logits: np.ndarray, usual_clutter: float, *, held_out: bool
) -> float:
    """A few training images hold too little clutter to say how high it gets, so they can only raise the usual level."""
    objects, clutter = [], []
    for index, example in enumerate(examples):
        own = [i for i, one in enumerate(tried) if one.example == index]
        found, false = objects_and_clutter([tried[i].detection for i in own], logits[own], example)
        objects += found.tolist()
        clutter += [false.max(initial=0)] * example.finished
    usual = float(np.median(objects)) * (1 if held_out else SEEN_DISCOUNT) if objects else usual_clutter
    level = max(usual_clutter, min(float(np.quantile(clutter, 0.9, method="lower")), usual) if clutter else 0)
    return level + TOWARDS_OBJECTS * (usual - level)
