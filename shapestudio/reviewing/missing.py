"""Objects that a model finds where nothing is marked."""

from collections.abc import Sequence

import numpy as np

from shapestudio.annotations import AnnotatedImage, Annotation
from shapestudio.geometry.boxes import Box, intersections, overlaps
from shapestudio.reviewing.doubts import Doubt, Reason

LEAST_SCORE = 0.5
"""The usual threshold. Its square is `WORTH_A_LOOK`."""
MARKED_OVERLAP = 0.35
"""A detection that overlaps a box so much is of that object, however poorly either fits."""
MOSTLY_WITHIN = 0.75
"""Of the smaller box. A detection of a part of a marked object of its class, or of a group around it, is no new one."""


def is_unmarked(label: str, box: Box, image: AnnotatedImage) -> bool:
    """Whether nobody has marked or rejected this detection."""
    own = [one for one in image.annotations if one.label == label or one.crowd]
    judged = [*image.annotations, *(one for one in image.rejected if one.label == label)]
    smaller = np.minimum([one.box.area for one in own], box.area)
    is_nested = intersections(box, [one.box for one in own])[0] > MOSTLY_WITHIN * smaller
    return not (is_nested.any() or (overlaps(box, [one.box for one in judged]) > MARKED_OVERLAP).any())


def missing_on(image: AnnotatedImage, detections: Sequence[Annotation]) -> dict[Annotation, tuple[Doubt, ...]]:
    """Those of the image's detections that are unmarked, each with its doubt."""
    return {
        one: (Doubt(Reason.MISSING, score**2, f"The model finds it, with a score of {score:.2f}"),)
        for one in detections
        if (score := one.score or 0) >= LEAST_SCORE and is_unmarked(one.label, one.box, image)
    }
