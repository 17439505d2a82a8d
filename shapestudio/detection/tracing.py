"""Giving annotations their outlines, with or without a model of their class."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from shapestudio.annotations import Annotation
from shapestudio.detection.model import ClassModel
from shapestudio.features.analysed import AnalysedImage
from shapestudio.geometry.boxes import Box
from shapestudio.networks.catalogue import choose_finder
from shapestudio.outlining.figures import NO_CLICKS, Found
from shapestudio.outlining.objects import find_all
from shapestudio.outlining.request import Request
from shapestudio.progress import Progress, silent


def wants_outline(one: Annotation, size: tuple[int, int]) -> bool:
    has_clicks = one.clicks is not None and len(one.clicks) > 0
    return not one.crowd and one.box.clipped(*size).area > 0 and (has_clicks or not (one.polygons or one.strokes))


def request_for(one: Annotation) -> Request:
    return Request(one.box, NO_CLICKS if one.clicks is None else one.clicks, one.polygons)


def with_figure(one: Annotation, found: Found, size: tuple[int, int]) -> Annotation:
    """Its box stays, unless a click has led the outline beyond it."""
    if found.is_given:
        return one
    outline = found.outline().clipped(size)
    leaves = one.clicks is not None and not one.box.contains(one.clicks[one.clicks[:, 2] > 0]).all()
    box = Box.around(np.vstack([one.box.corners, *outline.polygons])) if leaves else one.box
    one = replace(one, box=box, polygons=outline.polygons, strokes=outline.strokes)
    return (
        one
        if one.score is not None
        else replace(one, score=round(found.confidence, 4), details={**one.details, "traced": True})
    )


def trace_annotations(
    image: AnalysedImage,
    annotations: Sequence[Annotation],
    models: Mapping[str, ClassModel],
    networks: str,
    progress: Progress = silent,
) -> tuple[Annotation, ...]:
    wanted = [i for i, one in enumerate(annotations) if wants_outline(one, image.size)]
    found = find_all(
        image.picture.rgb, [request_for(annotations[i]) for i in wanted], choose_finder(networks), progress=progress
    )
    done = {i: with_figure(annotations[i], one, image.size) for i, one in zip(wanted, found, strict=True)}
    return tuple(done.get(i, one) for i, one in enumerate(annotations))
