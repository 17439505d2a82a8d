"""`--method window`: a codebook, a tiling, and a linear SVM that is trained again on its own false alarms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from shapestudio.detection.scoring import Scorer
from shapestudio.detection.window.model import TERM, WindowModel
from shapestudio.detection.window.tiles import Bag, Tiling
from shapestudio.features.codebook import Codebook, build_codebook
from shapestudio.learning.calibration import FOLDS, objects_and_clutter
from shapestudio.learning.examples import LearningTask, all_training_boxes, each
from shapestudio.learning.shapes import NoEdges
from shapestudio.learning.svm import train_svm
from shapestudio.learning.training_boxes import TrainingBox, mean_box
from shapestudio.learning.window_samples import Sampler
from shapestudio.progress import Progress, StageRecord, Step, reported
from shapestudio.settings import LearnSettings

BREADTH = 1.65
"""Times γ, for k = 2. A tile holds only a few kAS, so each has to count for many types."""
COST = 0.5
"""The SVM's C, for descriptions of mean length 1: low, since histograms of a few kAS are noisy."""
MINING_ROUNDS = 2
"""Of searching the training images for false alarms. Each costs a scan of them all."""
GAIN = 6.0
"""Logits for each unit of the SVM's value, so that half a margin above the threshold scores 0.95."""
USUAL_THRESHOLD = -0.2
"""The SVM value that scores 0.5 when there are too few images to hold some out."""


@dataclass(frozen=True, eq=False)
class WindowRecord(StageRecord):
    """Every stage of learning a window detector. It is reported after each, with the later ones still empty."""

    training_boxes: Sequence[TrainingBox]
    tiling: Tiling
    codebook: Codebook | None = None
    model: WindowModel | None = None
    """It has the `weights`, and `strongest` gives the most heavily weighted kAS of each tile."""
    negatives: tuple[int, ...] = ()
    """How many negative windows each round of training had."""


class _Training:
    """Descriptions of windows, and which example each is from."""

    def __init__(self, task: LearningTask, codebook: Codebook, tiling: Tiling) -> None:
        self._model = partial(task.model, WindowModel, Scorer({TERM: 1.0}, 0.0), codebook, tiling)
        self._shape = (tiling.rows, tiling.columns, len(codebook))
        self._features = np.empty((0, len(tiling) * len(codebook)), np.float32)
        self._positive, self._examples = np.empty(0, bool), np.empty(0, int)

    @property
    def negatives(self) -> int:
        return int((~self._positive).sum())

    def add(self, by_example: Sequence[Sequence[np.ndarray]], *, positive: bool) -> None:
        rows = [description.ravel() for descriptions in by_example for description in descriptions]
        self._features = np.vstack([self._features, *rows])
        self._positive = np.r_[self._positive, np.full(len(rows), positive)]
        self._examples = np.r_[self._examples, np.repeat(np.arange(len(by_example)), list(map(len, by_example)))]

    def fit(self, without: Sequence[int] = ()) -> WindowModel:
        weights, bias = train_svm(self._features, self._positive, COST * ~np.isin(self._examples, without))
        return self._model(weights.reshape(self._shape), float(bias))


def learn_window_model(task: LearningTask, progress: Progress) -> tuple[WindowModel, WindowRecord]:
    def finished(stage: str, record: WindowRecord) -> WindowRecord:
        progress(Step(stage, 1, 1, record))
        return record

    examples, settings, training_boxes = task.examples, task.settings, all_training_boxes(task.examples)
    tiling = Tiling.of(mean_box([training_box.box for training_box in training_boxes]), settings.tiles)
    record = finished("Tiling the window", WindowRecord(training_boxes, tiling))
    codebook = _codebook(training_boxes, settings)
    record = finished("Building the codebook", replace(record, codebook=codebook))

    bags = each(lambda example: Bag.of(example.scene, codebook), examples, "Describing windows", progress)
    samplers = [Sampler(example, bag, tiling) for example, bag in zip(examples, bags, strict=True)]
    training, rng = _Training(task, codebook, tiling), np.random.default_rng(0)
    training.add([one.positives(codebook, rng) for one in samplers], positive=True)
    training.add([one.first_negatives(rng) for one in samplers], positive=False)
    for round_number in range(MINING_ROUNDS + 1):
        model = training.fit()
        record = finished("Training", replace(record, model=model, negatives=(*record.negatives, training.negatives)))
        if round_number < MINING_ROUNDS:
            mine = partial(Sampler.hard_negatives, model=model)
            training.add(list(each(mine, samplers, "Finding hard negatives", progress)), positive=False)
    model = replace(model, scorer=model.scorer.centred(_threshold(training, samplers, progress), GAIN))
    return model, replace(record, model=model)


def _codebook(training_boxes: Sequence[TrainingBox], settings: LearnSettings) -> Codebook:
    descriptors = np.vstack([training_box.kas(settings.k).descriptors for training_box in training_boxes])
    if not len(descriptors):
        raise NoEdges(f"{training_boxes[0].source}: the boxes hold no group of {settings.k} adjacent edge segments")
    # The dissimilarity sums over k segments and the k − 1 offsets between them.
    threshold = settings.gamma * BREADTH * (2 * settings.k - 1) / 3
    return build_codebook(descriptors, threshold=threshold, most_types=settings.types)


def _threshold(training: _Training, samplers: Sequence[Sampler], progress: Progress) -> float:
    """Between the values that objects and false alarms get from SVMs that have not seen their images."""
    order = sorted(range(len(samplers)), key=lambda index: not samplers[index].example.training_boxes)
    if sum(bool(one.example.training_boxes) for one in samplers) < FOLDS:
        return USUAL_THRESHOLD
    objects, alarms = [], []
    for fold in reported(range(FOLDS), "Calibrating", FOLDS, progress):
        model = training.fit(without=order[fold::FOLDS])
        for sampler in (samplers[index] for index in order[fold::FOLDS]):
            candidates = model.candidates(model.scan(sampler.bag, sampler.example.scene.frame))
            values = np.array([one.peak.value for one in candidates])
            found, clutter = objects_and_clutter(candidates, values, sampler.example)
            objects += found.tolist()
            alarms.append(clutter.max(initial=-1.0))
    if not objects:
        return USUAL_THRESHOLD
    return float(np.median(objects) + np.quantile(alarms, 0.95)) / 2
