"""Giving annotations their outlines, with or without a model of their class, and obeying their clicks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from shapestudio.annotations import Annotation
from shapestudio.detection.model import ClassModel
from shapestudio.detection.outlines import fit, require_on_image
from shapestudio.features.analysed import AnalysedImage
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.outline import Outline
from shapestudio.networks.figure_finder import FigureFinder
from shapestudio.outlining.figures import Outlined
from shapestudio.outlining.objects import CROWD, find_all
from shapestudio.outlining.request import NO_CLICKS, Request
from shapestudio.progress import Progress, reported, silent
from shapestudio.settings import DetectSettings


@dataclass(frozen=True)
class Tracer:
    finder: FigureFinder
    """For what no model outlines."""
    models: Mapping[str, ClassModel] = field(default_factory=dict)
    """By the label of the boxes that each outlines."""
    settings: DetectSettings = DetectSettings()

    def trace(
        self,
        image: AnalysedImage,
        annotations: Sequence[Annotation],
        others: Sequence[Box] = (),
        progress: Progress = silent,
    ) -> tuple[Annotation, ...]:
        """Those without an outline get one, and clicks are obeyed. `others` are the boxes of other objects."""
        wanted = [
            one for one in annotations if is_traceable(one, image.size) and (has_clicks(one) or not one.has_outline)
        ]
        # Matching to an outline takes a quarter of the time of matching to the image, and a crowd gains little by that.
        hurried = {one: self._hurried(one) for one in wanted if len(wanted) >= CROWD}
        plans = {
            one: (_unscored(one), request) if (request := hurried.get(one)) else self.plan(image, one)
            for one in reported(wanted, "Outlining", len(wanted), progress)
        }
        asked = [request for _, request in plans.values() if len(request.clicks) or not request.polygons]
        boxes = [*others, *(one.box for one in annotations if not one.crowd)]
        figures = dict(zip(asked, find_all(image.picture.rgb, asked, boxes, progress), strict=True))
        traced = {one: with_outline(begun, figures.get(request)) for one, (begun, request) in plans.items()}
        traced |= {one: self._matched(traced[one]) for one, request in hurried.items() if request}
        return tuple(traced.get(one, one) for one in annotations)

    def plan(self, image: AnalysedImage, one: Annotation) -> tuple[Annotation, Request]:
        """The annotation with what its model says of it, and what is left to ask of a finder."""
        require_on_image(one.box, image.size)
        model, clicks = self.models.get(one.label), NO_CLICKS if one.clicks is None else one.clicks
        if one.has_outline and one.polygons:
            finder = (model and model.finder) or self.finder
            return one, Request(finder, one.box, clicks, one.polygons, drawn=one.has_drawn_outline)
        if model is None:
            return _unscored(one), Request(self.finder, one.box, clicks)
        fitted = fit(model, one.box, image, self.settings)
        if request := model.request(fitted, given=True):
            return _unscored(one.outlined_as(fitted.annotation())), replace(request, clicks=clicks)
        outline = model.outline(fitted, image, given=True).outline.clipped(image.size)
        one = one.outlined_as(replace(fitted, outline=outline).annotation())
        return one, Request(self.finder, one.box, clicks, one.polygons, drawn=False)

    def _hurried(self, one: Annotation) -> Request | None:
        model = self.models.get(one.label)
        return model.request_for(one.box) if model and not has_clicks(one) else None

    def _matched(self, one: Annotation) -> Annotation:
        outline = Outline(one.strokes, one.polygons)
        found = self.models[one.label].match_outline(outline, one.box, self.settings)
        return one.outlined_as(replace(found, score=one.score or 0, outline=outline).annotation()) if found else one


def is_traceable(one: Annotation, size: tuple[int, int]) -> bool:
    return not one.crowd and one.box.clipped(*size).area > 0


def has_clicks(one: Annotation) -> bool:
    return one.clicks is not None and len(one.clicks) > 0


def with_outline(one: Annotation, found: Outlined | None) -> Annotation:
    """Its box stays, unless a click has led the outline beyond it. An outline that a person drew stays theirs."""
    if found is None:
        return one
    outline = found.outline
    outlined = replace(one, polygons=outline.polygons, strokes=outline.strokes)
    if not one.has_outline:
        score = round(found.confidence, 4) if one.score is None else one.score
        outlined = one.outlined_as(replace(outlined, score=score, details={}))
    if one.clicks is not None and not one.box.contains(one.clicks[one.clicks[:, 2] > 0]).all():
        return replace(outlined, box=Box.around(np.vstack([one.box.corners, *outline.polygons])))
    return outlined


def _unscored(one: Annotation) -> Annotation:
    """So that it takes the finder's confidence."""
    return one if one.is_detection else replace(one, score=None)
