"""Objects that a model finds where nothing is marked."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from shapestudio.annotations import AnnotatedImage, Annotation
from shapestudio.geometry.boxes import Box, intersections, overlaps
from shapestudio.reviewing.doubts import Doubt, Reason, joint_strength

LEAST_SCORE = 0.5
"""The usual threshold. Its square is `WORTH_A_LOOK`."""
USUALLY_MISSED = 0.04, 2
"""A share of a class's objects, and a count on top."""
PROBABLY_WRONG = 0.6
"""A strength of doubt. A class's only object never gets so much just for looking like another class."""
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


def missing_doubts(found: Iterable[Annotation], images: Sequence[AnnotatedImage]) -> dict[Annotation, Doubt]:
    """For the unmarked detections on these images.

    People miss few objects. Where a class has many more such detections, most are false, so only the best are trusted.
    """
    marked, ranks, doubts = Counter(one.label for image in images for one in image.annotations), Counter[str](), {}
    for one in sorted(found, key=lambda one: -(one.score or 0)):
        ranks[one.label] += 1
        score, expected = one.score or 0, USUALLY_MISSED[0] * marked[one.label] + USUALLY_MISSED[1]
        strength = (score * min(expected / ranks[one.label], 1)) ** 2
        doubts[one] = Doubt(Reason.MISSING, strength, f"Detected with a score of {score:.2f}")
    return doubts


def for_learning(
    images: Sequence[AnnotatedImage], doubts: Mapping[Annotation, Iterable[Doubt]]
) -> list[AnnotatedImage]:
    """The images as a model is to learn from them that will look for what they lack.

    None is finished, or the model would learn to take the very objects that are missing for background. An object that
    is probably wrong is ignored.
    """

    def taught(one: Annotation) -> Annotation:
        is_wrong = joint_strength(doubts.get(one, ())) > PROBABLY_WRONG
        return replace(one, attributes={"difficult": True}) if is_wrong else one

    return [replace(image, annotations=tuple(map(taught, image.annotations)), finished=False) for image in images]
