"""The measures of one detector on one class."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shapestudio.annotations import AnnotatedImage, Annotation
from shapestudio.evaluation.matching import Criterion, JudgedDetection, judge, true_objects
from shapestudio.evaluation.outlines import OutlineAccuracy, outline_accuracy, outline_of

REFERENCE_FPPI = 0.4
"""The rate of false positives per image at which the papers compare."""


@dataclass(frozen=True, eq=False)
class Curve:
    """One entry for each distinct score, the highest first: what that threshold would give."""

    thresholds: np.ndarray
    recall: np.ndarray
    """Also called the detection rate."""
    precision: np.ndarray
    fppi: np.ndarray


@dataclass(frozen=True, eq=False)
class Miss:
    image: AnnotatedImage
    true: Annotation
    score: float | None
    """The threshold at which it would be found, if there is one."""


@dataclass(frozen=True)
class OperatingPoint:
    """What a user sees at one threshold. What needs false alarms is None if no image is finished."""

    threshold: float
    found: int
    missed: int
    recall: float
    false_alarms: int | None
    precision: float | None
    f1: float | None


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Shares are in [0, 1]. Those that need false alarms are None if no image is finished."""

    name: str
    label: str
    criterion: Criterion
    images: tuple[AnnotatedImage, ...]
    findings: tuple[JudgedDetection, ...]
    """The best first."""
    notes: tuple[str, ...] = ()
    """What a reader of the figures should know."""

    @cached_property
    def objects(self) -> int:
        return sum(len(true_objects(image, self.label)) for image in self.images)

    @cached_property
    def finished_images(self) -> int:
        return sum(image.finished for image in self.images)

    @cached_property
    def curve(self) -> Curve:
        scores = np.array([one.score for one in self.findings], float)
        # A threshold takes all the detections of one score, or none of them.
        taken = np.flatnonzero(np.diff(scores, append=-np.inf)) + 1
        correct = np.cumsum([one.true is not None for one in self.findings])[taken - 1]
        fppi = (taken - correct) / max(self.finished_images, 1)
        return Curve(scores[taken - 1], correct / max(self.objects, 1), correct / taken, fppi)

    @property
    def average_precision(self) -> float | None:
        """The area under the precision-recall curve, with each precision raised to the best at any higher recall."""
        envelope = np.maximum.accumulate(self.curve.precision[::-1])[::-1]
        return float(np.diff(self.curve.recall, prepend=0) @ envelope) if self.finished_images else None

    def detection_rate(self, fppi: float = REFERENCE_FPPI) -> float | None:
        return float(self.curve.recall[self.curve.fppi <= fppi].max(initial=0)) if self.finished_images else None

    def threshold_at(self, fppi: float = REFERENCE_FPPI) -> float:
        """The lowest score that keeps to this rate of false positives; infinity if none does."""
        return float(self.curve.thresholds[self.curve.fppi <= fppi].min(initial=np.inf))

    def at(self, threshold: float) -> OperatingPoint:
        found, wrong = len(self.hits(threshold)), len(self.false_alarms(threshold))
        known = (threshold, found, self.objects - found, found / max(self.objects, 1))
        if not self.finished_images:
            return OperatingPoint(*known, None, None, None)
        precision = found / (found + wrong) if found + wrong else None
        return OperatingPoint(*known, wrong, precision, 2 * found / max(found + wrong + self.objects, 1))

    def hits(self, threshold: float) -> list[JudgedDetection]:
        return [one for one in self.findings if one.score >= threshold and one.true is not None]

    def false_alarms(self, threshold: float) -> list[JudgedDetection]:
        """The most confident first."""
        return [one for one in self.findings if one.score >= threshold and one.true is None]

    def misses(self, threshold: float) -> list[Miss]:
        """Those that no threshold finds come first, then the lowest scores."""
        scores = {(one.image, one.true): one.score for one in self.hits(-np.inf)}
        every = [
            Miss(image, true, scores.get((image, true)))
            for image in self.images
            for true in true_objects(image, self.label)
        ]
        missed = [one for one in every if one.score is None or one.score < threshold]
        return sorted(missed, key=lambda one: -np.inf if one.score is None else one.score)

    @cached_property
    def outlines(self) -> OutlineAccuracy | None:
        """Over the correct detections at the reference rate. None if they, or their objects, have no outlines."""
        pairs = [(outline_of(one.detection), one.true) for one in self.hits(self.threshold_at()) if one.true]
        return outline_accuracy(pairs) if any(ours for ours, _ in pairs) else None


def measure(
    results: Iterable[tuple[AnnotatedImage, Sequence[Annotation]]],
    label: str,
    *,
    name: str = "",
    criterion: Criterion = Criterion.PASCAL,
    notes: Sequence[str] = (),
) -> Evaluation:
    """`results` pairs each image, with its true annotations, and what was detected in it at any score."""
    results = list(results)
    images = tuple(image for image, _ in results)
    findings = [one for image, detections in results for one in judge(image, detections, label, criterion)]
    findings.sort(key=lambda one: -one.score)
    return Evaluation(name or label, label, criterion, images, tuple(findings), (*notes, *_unfinished(images)))


def _unfinished(images: Sequence[AnnotatedImage]) -> list[str]:
    count = sum(not image.finished for image in images)
    if not count:
        return []
    if count == len(images):
        return ["No image is marked finished, so false alarms cannot be counted, and only recall is measured."]
    return [f"{count} of {len(images)} images are unfinished. They count no false alarms, which flatters precision."]
