"""Matching a class's shape to an outline that is known, for its view, pose and model points."""

from collections.abc import Sequence

import numpy as np

from shapestudio.detection.maps import Peak
from shapestudio.detection.template import IN_A_BOX, Template
from shapestudio.features.frames import object_size
from shapestudio.geometry import strokes as curves
from shapestudio.geometry.outline import Outline
from shapestudio.matching.rpm import Match, match_shape

SPACING = 0.02
"""Of the object's size: that of the outline's points, and the last temperature's reach."""
EVERY = 4
"""One point in so many tells the starts apart."""


def match_to_outline(
    templates: Sequence[Template], starts: Sequence[Peak], outline: Outline, constraint: str
) -> tuple[Peak, Match] | None:
    """From the start that lies nearest to the outline."""
    size = object_size(starts[0].box)
    strokes = [
        curves.resample(one, SPACING * size) for one in outline.strokes if curves.length(one) > 3 * SPACING * size
    ]
    if not strokes:
        return None
    points, tangents = np.concatenate(strokes), np.concatenate([curves.tangents(one) for one in strokes])

    def misfit(start: Peak) -> float:
        apart = curves.distances(start.placement.to_image(templates[start.view].shape.points[::EVERY]), points[::EVERY])
        return apart.min(axis=0).mean() + apart.min(axis=1).mean()

    start = min(starts, key=misfit)
    shape, strengths, pixel = templates[start.view].shape, np.ones(len(points)), SPACING * size
    return start, match_shape(
        shape, start.placement, points, tangents, strengths, pixel=pixel, constraint=constraint, schedule=IN_A_BOX
    )
