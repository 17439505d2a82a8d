"""Which detections are right."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from shapestudio.annotations import AnnotatedImage, Annotation
from shapestudio.evaluation.neighbours import Neighbours
from shapestudio.geometry.boxes import Box, areas, intersections, overlaps

PASCAL_OVERLAP = 0.5
LOOSE_SHARE = 0.2
CROWD_SHARE = 0.5
NEAR = 0.1
"""A false alarm that overlaps an object by more than this is a poor box for it, not a mistake of kind."""


class Criterion(StrEnum):
    PASCAL = "pascal"
    """Intersection over union is above a half."""
    LOOSE = "loose"
    """The papers' 20% criterion: each box covers more than a fifth of the other."""

    @property
    def caption(self) -> str:
        return "PASCAL criterion" if self is Criterion.PASCAL else "20% criterion"


class Verdict(StrEnum):
    CORRECT = "correct"
    DUPLICATE = "duplicate"
    """A better detection has claimed its object."""
    MISPLACED = "misplaced"
    BACKGROUND = "background"


@dataclass(frozen=True, eq=False)
class JudgedDetection:
    """One detection, judged."""

    image: AnnotatedImage
    """With its true annotations."""
    detection: Annotation
    score: float
    verdict: Verdict
    true: Annotation | None = None
    """The object that a correct detection claims."""


def true_objects(image: AnnotatedImage, label: str) -> list[Annotation]:
    return [one for one in image.annotations if one.label == label and not one.is_ignored]


def judge(
    image: AnnotatedImage, detections: Sequence[Annotation], label: str, criterion: Criterion
) -> list[JudgedDetection]:
    """The best detection first. Each claims the free object that it overlaps most.

    A detection that claims none is left out if it may be right after all: in an unfinished image, on a crowd, or on
    a difficult object.
    """
    objects = true_objects(image, label)
    neighbours, claimed = Neighbours([one.box for one in objects]), set()
    crowds = [one.box for one in image.annotations if one.label == label and one.crowd]
    difficult = np.reshape([one.box for one in image.annotations if one.label == label and one.is_difficult], (-1, 4))
    findings = []
    for detection in sorted((one for one in detections if one.label == label), key=lambda one: -_score(one)):
        box, verdict = detection.box, Verdict.BACKGROUND
        if near := neighbours.of(box):
            overlap, fits = _fit(box, neighbours.boxes[near], criterion)
            if (free := fits & [one not in claimed for one in near]).any():
                claimed.add(best := near[(overlap * free).argmax()])
                findings.append(JudgedDetection(image, detection, _score(detection), Verdict.CORRECT, objects[best]))
                continue
            verdict = Verdict.DUPLICATE if fits.any() else Verdict.MISPLACED if overlap.max() > NEAR else verdict
        on_crowd = crowds and intersections(box, crowds).max() > CROWD_SHARE * box.area
        if image.finished and not on_crowd and not (len(difficult) and _fit(box, difficult, criterion)[1].any()):
            findings.append(JudgedDetection(image, detection, _score(detection), verdict))
    return findings


def _fit(box: Box, true_boxes: np.ndarray, criterion: Criterion) -> tuple[np.ndarray, np.ndarray]:
    """For each true box, the overlap and whether the criterion is met."""
    overlap = overlaps(box, true_boxes)[0]
    if criterion is Criterion.PASCAL:
        return overlap, overlap > PASCAL_OVERLAP
    return overlap, intersections(box, true_boxes)[0] > LOOSE_SHARE * np.maximum(box.area, areas(true_boxes))


def _score(detection: Annotation) -> float:
    return 1.0 if detection.score is None else detection.score
