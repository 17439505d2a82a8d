"""The last and costliest step: outlines for the objects of one image, whether they were found or given as boxes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from shapestudio.detection.results import Detection
from shapestudio.errors import InputError
from shapestudio.features.analysed import AnalysedImage, AnyImage, analysed
from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.outlining.figures import Outlined
from shapestudio.outlining.objects import find_all
from shapestudio.outlining.request import Request
from shapestudio.progress import Progress, reported, silent
from shapestudio.settings import DetectSettings

if TYPE_CHECKING:
    from shapestudio.detection.model import ClassModel

BELIEVED = 0.5
"""A detection that scores this much is a neighbour that the others make room for."""
SAME_PLACE = 0.8
"""An outline whose box overlaps the detection's by less has lost a part or is hidden, so it only widens its box."""
CLEAR, WHOLE, SAME_OBJECT = 0.85, 0.7, 0.45
"""A slender object's box is often far off. An outline with this confidence, whose box has this share of the other's
area, moves it from this overlap on."""


def outline_all(
    found: Sequence[tuple["ClassModel", Detection]],
    image: AnalysedImage,
    *,
    given: bool = False,
    wanted: Callable[[Detection], bool] = lambda _: True,
    progress: Progress = silent,
) -> list[Detection]:
    """In the same order. Those that are not wanted come back as they are. Boxes that were `given` stay."""
    done, requests = {}, {}
    for model, one in reported(found, "Outlining", len(found), progress):
        if not wanted(one):
            done[one] = one
        elif request := model.request(one, given=given):
            requests[one] = request
        else:
            done[one] = model.outline(one, image, given=given)
    boxes = [one.box for _, one in found if given or one.score >= BELIEVED]
    figures = find_all(image.picture.rgb, list(requests.values()), boxes, progress)
    for (one, request), figure in zip(requests.items(), figures, strict=True):
        done[one] = _with(one, figure, request, image.size) if figure else one
    return [replace(done[one], outline=done[one].outline.clipped(image.size)) for _, one in found]


def trace(
    boxes: Sequence[tuple["ClassModel", Box]], image: AnyImage, *, settings: DetectSettings = DetectSettings()
) -> list[Detection]:
    """An outline for the object in each box, by its model. The boxes come back as they were given."""
    image = analysed(image)
    fitted = [(model, fit(model, box, image, settings)) for model, box in boxes]
    return outline_all(fitted, image, given=True)


def fit(model: "ClassModel", box: Box, image: AnalysedImage, settings: DetectSettings) -> Detection:
    """The model matched into a given box."""
    require_on_image(box, image.size)
    if model.reads_pixels:
        return replace(model.fit_pixels(image, box, settings), box=box)
    contours = image.around(box, model.networks.feature_network)
    return replace(model.guide(contours, box, settings), box=box)


def require_on_image(box: Box, size: tuple[int, int]) -> None:
    if not box.clipped(*size).area > 0:
        raise InputError(f"the box {tuple(box)} covers nothing of the image")


def _with(one: Detection, figure: Outlined, request: Request, size: tuple[int, int]) -> Detection:
    """A guessed box becomes the one that the class's annotator would have drawn around the outline."""
    one = replace(one, outline=figure.outline, answer=figure.answer)
    if not request.guessed:
        return replace(one, score=figure.confidence)
    if not one.polygons:
        return one
    extent = Box.around(np.vstack(one.polygons))
    margins = np.multiply(request.style.margins, (extent.width, extent.height)) / 2
    box = Box(*np.add(extent, np.r_[-margins, margins])).clipped(*size)
    is_whole = request.may_be_cut and figure.confidence > CLEAR and box.area > WHOLE * one.box.area
    least = SAME_OBJECT if is_whole else SAME_PLACE
    return replace(one, box=box if overlaps(box, one.box)[0, 0] >= least else Box.around([one.box, extent]))
