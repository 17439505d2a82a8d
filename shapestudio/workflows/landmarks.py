"""Landmarks for a data set: learning them from those that are placed, and giving them in its order."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from shapestudio.annotations import Annotation, Category, DataSet
from shapestudio.detection.model import ClassModel
from shapestudio.detection.tracing import Tracer
from shapestudio.errors import InputError
from shapestudio.features.analysed import analysed
from shapestudio.io.formats.categories import keypoint_names
from shapestudio.io.formats.exporting import FLIP_ORDER
from shapestudio.io.images import read_image
from shapestudio.landmarks.marking import MOST_LANDMARKS, keypoints_of
from shapestudio.landmarks.model import LandmarkModel, can_have_landmarks
from shapestudio.landmarks.outline_points import MeanOutline, mean_outline
from shapestudio.landmarks.sides import counterparts
from shapestudio.learning.examples import each
from shapestudio.learning.landmarks import Specimen, choose_specimens, crossed_specimens, learn_landmarks
from shapestudio.networks.catalogue import FINDERS, choose_finder
from shapestudio.parallel import serial_algebra
from shapestudio.progress import Progress, silent

OUTLINED = 3
"""If fewer examples have an outline, so many are given one, for the mean outline that their landmarks lie on."""


def landmark_names(data: DataSet, label: str) -> tuple[str, ...]:
    """Those that the class does not name are called by their number."""
    category = next((one for one in data.categories if one.name == label and one.keypoints), Category(label))
    own = (one for image in data.images for one in image.annotations if one.label == label)
    fullest = max(own, key=lambda one: len(keypoints_of(one, 0)), default=None)
    return max(category.keypoints, tuple(keypoint_names(category, fullest)) if fullest else (), key=len)


def learn_class_landmarks(
    data: DataSet, label: str, *, networks: str = "auto", progress: Progress = silent
) -> tuple[LandmarkModel | None, list[str]]:
    """None if no object that can be read has a placed landmark; and notes. It needs no model of the class."""
    specimens, notes = _specimens(data, label)
    return _learned(data, label, specimens, networks, progress), notes


def with_landmarks(model: ClassModel, data: DataSet, progress: Progress = silent) -> tuple[ClassModel, list[str]]:
    """The class's model, with its landmarks if any are placed; and notes."""
    networks = "large" if model.networks.finder == FINDERS["large"] else "small"
    specimens, notes = _specimens(data, model.label)
    if (landmarks := _learned(data, model.label, specimens, networks, progress)) is None:
        return model, notes
    outline = _mean_outline(model, specimens, len(landmarks.names), progress)
    return replace(model, landmarks=replace(landmarks, outline=outline)), notes


def in_terms_of(data: DataSet, models: Iterable[tuple[str, ClassModel]]) -> tuple[DataSet, list[ClassModel]]:
    """For models with the labels that they serve: the data set naming all their landmarks, and them in its order."""
    adapted = []
    for label, model in models:
        own = [one for one in data.categories if one.name == label]
        named = any(one.keypoints for one in own)
        landmarks = model.landmarks and model.landmarks.for_names(landmark_names(data, label), named=named)
        adapted.append(replace(model, landmarks=landmarks) if landmarks else model)
        if landmarks:
            listed = [*data.categories, *([] if own else [Category(label)])]
            categories = (replace(one, keypoints=landmarks.names) if one.name == label else one for one in listed)
            data = replace(data, categories=tuple(categories))
    return data, adapted


def _specimens(data: DataSet, label: str) -> tuple[list[Specimen], list[str]]:
    """Those to learn from, and a note on any that seem to have left and right exchanged."""
    read = lru_cache(2)(read_image)
    marked = [
        Specimen(one, partial(read, image), image.name)
        for image in data.images
        for one in image.annotations
        if one.label == label and not one.is_ignored and can_have_landmarks(one, image.size)
        if (placed := one.placed_keypoints) is not None and placed[:, 2].any()
    ]
    if not marked:
        return [], []
    if (count := len(names := landmark_names(data, label))) > MOST_LANDMARKS:
        raise InputError(f"The class {label!r} has {count:,} landmarks, more than the limit of {MOST_LANDMARKS}")
    chosen = choose_specimens(marked, count)
    crossed = crossed_specimens(chosen, counterparts(names, data.extra.get(FLIP_ORDER)))
    note = f"the landmarks of a {label!r} seem to have left and right exchanged, so they were not learned from"
    return [one for one in chosen if one not in crossed], [f"{one.image_name}: {note}" for one in crossed]


def _learned(
    data: DataSet, label: str, specimens: Sequence[Specimen], networks: str, progress: Progress
) -> LandmarkModel | None:
    if not specimens:
        return None
    names, large = landmark_names(data, label), choose_finder(networks) == FINDERS["large"]
    twins = counterparts(names, data.extra.get(FLIP_ORDER))
    with serial_algebra():
        try:
            return learn_landmarks(specimens, names, twins, large=large, progress=progress)
        except InputError:
            # Whoever reads the images for their boxes reports them, and decoding each twice is too dear to do always.
            readable = [one for one in specimens if _pixels(one) is not None]
            if len(readable) == len(specimens):
                raise
    return _learned(data, label, readable, networks, progress)


def _mean_outline(
    model: ClassModel, specimens: Sequence[Specimen], count: int, progress: Progress
) -> MeanOutline | None:
    def outlined(one: Specimen) -> Annotation:
        own = replace(one.annotation, keypoints=one.keypoints(count))
        if own.has_outline or not model.templates or (rgb := _pixels(one)) is None:
            return own
        return Tracer(model.finder or FINDERS["small"], {own.label: model}).trace(analysed(rgb), [own])[0]

    fullest = sorted(specimens, key=lambda one: -np.count_nonzero(one.keypoints(count)[:, 2]))
    drawn = [one for one in fullest if one.annotation.has_outline]
    chosen = [*drawn, *(one for one in fullest if not one.annotation.has_outline)][: max(len(drawn), OUTLINED)]
    return mean_outline(list(each(outlined, chosen, "Learning the landmarks", progress)))


def _pixels(specimen: Specimen) -> np.ndarray | None:
    try:
        return specimen.read_pixels()
    except InputError:
        return None
