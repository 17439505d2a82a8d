"""What follows the outline: an object's landmarks, and the points of its outline that correspond between objects."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from shapestudio.annotations import Annotation
from shapestudio.detection.model import ClassModel
from shapestudio.detection.results import Detection
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.silhouettes import silhouette
from shapestudio.landmarks.outline_points import MeanOutline, mean_outline
from shapestudio.progress import Progress, reported, silent

_of_shapes: WeakKeyDictionary[ClassModel, MeanOutline | None] = WeakKeyDictionary()


def with_points(
    models: Mapping[str, ClassModel], rgb: np.ndarray, annotations: Sequence[Annotation], progress: Progress = silent
) -> list[Annotation]:
    """In the same order, each by the model of its label if there is one."""
    done = list(annotations)
    for label, model in models.items():
        places = [place for place, one in enumerate(done) if one.label == label and not one.crowd]
        if model.landmarks:
            for place in reported(places, "Placing landmarks", len(places), progress):
                done[place] = model.landmarks.propose(rgb, done[place])
        if places and (mean := _mean_outline(model)):
            for place, points in zip(places, mean.points_on([done[place] for place in places]).points, strict=True):
                done[place] = replace(done[place], outline_points=None if np.isnan(points).any() else points.round(2))
    return done


def annotations_of(
    found: Sequence[Detection], models: Sequence[ClassModel], rgb: np.ndarray, progress: Progress = silent
) -> list[Annotation]:
    """Detections as they are reported."""
    # Of several models of one class, any that has landmarks gives them to all of its objects.
    by_label = {one.label: one for one in sorted(models, key=lambda one: one.landmarks is not None)}
    return with_points(by_label, rgb, [one.annotation() for one in found], progress)


def _mean_outline(model: ClassModel) -> MeanOutline | None:
    """That of the objects with landmarks, which then hold its points in place; or else that of the first shape."""
    if model.landmarks and model.landmarks.outline:
        return model.landmarks.outline
    if not model.reads_pixels and model.templates and model not in _of_shapes:
        shape = model.templates[0].shape
        rings = tuple(100 * ring for ring in silhouette(shape.strokes(), shape.closing_lines))
        _of_shapes[model] = mean_outline([Annotation(model.label, Box(0, 0, 1, 1), rings)])
    return _of_shapes.get(model)
