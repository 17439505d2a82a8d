"""Making a model from a drawing."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from shapestudio.detection.sketch.model import SketchModel
from shapestudio.features.contours import Contours, find_contours
from shapestudio.learning.drawings import calibrated, model_from_strokes
from shapestudio.parallel import ordered_map, serial_algebra
from shapestudio.workflows.samples import EVERYDAY, sample_photograph


def sketch_model(strokes: Sequence[np.ndarray], label: str, source: str = "The sketch") -> SketchModel:
    """Strokes are (n, 2) in any unit, with y pointing down. `source` names them in messages and in the model."""
    with serial_algebra():
        return calibrated(model_from_strokes(strokes, label, source), _everyday_scenes())


@cache
def _everyday_scenes() -> list[Contours]:
    return list(ordered_map(find_contours, map(sample_photograph, EVERYDAY)))
