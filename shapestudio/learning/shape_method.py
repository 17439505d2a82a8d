"""`--method shape` and `--method paper`: parts and a shape, with the score's 0.5 set on the training images."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shapestudio.detection.scoring import SHAPE_WEIGHTS, Scorer
from shapestudio.detection.shape.model import ShapeModel
from shapestudio.detection.shape.paper_model import PAPER_WEIGHTS, PaperModel
from shapestudio.learning.calibration import objects_and_clutter
from shapestudio.learning.examples import Example, LearningTask, all_training_boxes, each, spread
from shapestudio.learning.shapes import ShapeRecord, learn_shape
from shapestudio.progress import Progress
from shapestudio.settings import DetectSettings

CALIBRATION_IMAGES = 30
"""The most that are searched: enough for a median, at a bounded cost."""
GAIN = 25.0
"""Logits for each unit of the paper's score, so that 0.1 above the threshold scores about 0.9."""
MARGINS = (0.04, 0.14)
"""In the paper's score: the least and the most by which the threshold lies under the usual object."""
OVERFIT = 0.12
"""In the paper's score: how much better a model of one box fits that box than new objects."""
PAPER_CLUTTER = 0.63
"""The published score that the best false alarm in one photograph of five reaches."""


def learn_shape_model(task: LearningTask, progress: Progress) -> tuple[ShapeModel, ShapeRecord]:
    examples = task.examples
    kind, weights, usual_clutter = (
        (PaperModel, PAPER_WEIGHTS, PAPER_CLUTTER)
        if task.settings.method == "paper"
        else (ShapeModel, SHAPE_WEIGHTS, task.statistics.shape_clutter)
    )
    template, record = learn_shape(all_training_boxes(examples), task.settings, progress, task.earlier)
    assert record.voting is not None
    plain = Scorer(weights, 0.0)
    # A search goes on while it finds objects, so even this first model must not take clutter for them.
    model = task.model(kind, plain.centred(usual_clutter + MARGINS[0], GAIN), record.voting.parts, template)

    def try_out(example: Example) -> tuple[np.ndarray, np.ndarray, float]:
        candidates = model.search(example.scene, DetectSettings()).candidates
        values = np.array([plain.logit(one.terms) for one in candidates])
        most_votes = max((one.peak.value for one in candidates), default=0.0)
        return *objects_and_clutter(candidates, values, example), most_votes

    chosen = spread([example for example in examples if example.training_boxes], CALIBRATION_IMAGES)
    objects, clutter, votes = zip(*each(try_out, chosen, "Calibrating", progress), strict=True)
    threshold = choose_threshold(np.concatenate(objects), clutter, usual_clutter)
    scorer = plain.centred(threshold, GAIN)
    return replace(model, scorer=scorer, usual_votes=float(np.median(votes)) + 1e-9), record


def choose_threshold(objects: np.ndarray, clutter: Sequence[np.ndarray], usual_clutter: float) -> float:
    """Between the usual object and strong clutter, within bounds: clutter may be scarce, or be unboxed objects."""
    level = max(float(np.quantile([one.max(initial=0) for one in clutter], 0.8)), usual_clutter)
    usual = float(np.median(objects)) if len(objects) else level + MARGINS[1]
    # A model fits the few boxes that it was made from far better than it will fit new objects.
    usual -= OVERFIT / max(len(objects), 1)
    return usual - float(np.clip((usual - level) / 2, *MARGINS))
