"""The last and costliest step: outlines for the objects of one image, whether they were found or given as boxes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from shapestudio.detection.results import Detection
from shapestudio.errors import InputError
from shapestudio.features.analysed import AnalysedImage, AnyImage, analysed
from shapestudio.geometry.boxes import Box
from shapestudio.progress import Progress, reported, silent
from shapestudio.settings import DetectSettings

if TYPE_CHECKING:
    from shapestudio.detection.model import ClassModel


def outline_all(
    found: Sequence[tuple["ClassModel", Detection]],
    image: AnalysedImage,
    *,
    wanted: Callable[[Detection], bool] = lambda _: True,
    progress: Progress = silent,
) -> list[Detection]:
    """In the same order. Those that are not wanted come back as they are."""
    return [
        _inside(model.outline(one, image, given=False), image) if wanted(one) else one
        for model, one in reported(found, "Outlining", len(found), progress)
    ]


def trace(
    boxes: Sequence[tuple["ClassModel", Box]], image: AnyImage, *, settings: DetectSettings = DetectSettings()
) -> list[Detection]:
    """An outline for the object in each box, by its model. The boxes come back as they were given."""
    image, traced = analysed(image), []
    for model, box in boxes:
        if not box.clipped(*image.size).area > 0:
            raise InputError(f"the box {tuple(box)} covers nothing of the image")
        fitted = model.fit_box(image.around(box, model.networks.feature_network), box, settings)
        traced.append(_inside(model.outline(replace(fitted, box=box), image, given=True), image))
    return traced


def _inside(found: Detection, image: AnalysedImage) -> Detection:
    return replace(found, outline=found.outline.clipped(image.size))
