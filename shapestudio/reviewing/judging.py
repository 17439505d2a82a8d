"""All the doubts about a data set's objects, in words."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from shapestudio.annotations import AnnotatedImage, Annotation
from shapestudio.parallel import serial_algebra
from shapestudio.reviewing.classes import misfits, standardised, strangeness
from shapestudio.reviewing.doubts import Doubt, Reason
from shapestudio.reviewing.duplicates import twins
from shapestudio.reviewing.fits import odd_sizes, poor_outlines
from shapestudio.reviewing.looks import Look

FAINTEST = 0.02
"""A weaker doubt is none."""
SAME_PLACE = 0.68, 0.05
"""The overlap at which two objects are as likely one as two, and how much more makes that e times as likely."""
NOTABLE_RATIO = 1.4
"""A side that is so many times longer or shorter than usual is worth naming."""
_PRECEDENCE = {Reason.DUPLICATE: 1.5, Reason.POOR_OUTLINE: 0.9}
"""A duplicate explains whatever else is wrong with it, and a wrong box explains a poor outline."""
_OUTLINE_FAULTS = ("It strays from the object", "Part of it follows no edge", "It does not match its box")
"""For the fields of `OutlineFit`."""

_Found = Iterator[tuple[Annotation, Doubt]]


def judge(images: Sequence[AnnotatedImage], looks: Mapping[Annotation, Look]) -> dict[Annotation, tuple[Doubt, ...]]:
    """The doubts about each object that has any, the most telling first. One without a look can only be a duplicate."""
    with serial_algebra():
        by_looks = list(_by_looks(images, looks))
    misfit = {one: doubt.strength for one, doubt in by_looks if doubt.reason == Reason.WRONG_CLASS}
    doubts: dict[Annotation, dict[Reason, Doubt]] = defaultdict(dict)
    for one, doubt in sorted([*by_looks, *_duplicates(images, misfit)], key=lambda pair: -_telling(pair[1])):
        doubts[one].setdefault(doubt.reason, doubt)
    return {one: tuple(own.values()) for one, own in doubts.items()}


def _telling(doubt: Doubt) -> float:
    return doubt.strength * _PRECEDENCE.get(doubt.reason, 1)


def _by_looks(images: Sequence[AnnotatedImage], looks: Mapping[Annotation, Look]) -> _Found:
    seen = [(number, one) for number, image in enumerate(images) for one in image.annotations if one in looks]
    if not seen:
        return
    numbers, objects = np.array([number for number, _ in seen]), [one for _, one in seen]
    own = [looks[one] for one in objects]
    labels, classes = np.unique([one.label for one in objects], return_inverse=True)
    traits = standardised(own)

    strengths, likeliest = misfits(traits, classes)
    for index, strength in _notable(strengths):
        label = str(labels[likeliest[index]])
        yield objects[index], Doubt(Reason.WRONG_CLASS, strength, f"Looks like “{label}”", label)

    boxes, sizes = np.array([one.box for one in objects]), np.array([image.size or (1, 1) for image in images])
    strengths, ratios = odd_sizes(own, boxes, sizes[numbers], numbers, classes, strangeness(traits, classes))
    for index, strength in _notable(strengths):
        yield objects[index], Doubt(Reason.ODD_SIZE, strength, _size_in_words(*ratios[index].tolist()))

    if fits := {index: look.outline for index, look in enumerate(own) if look.outline}:
        outlined = list(fits)
        strengths, faults = poor_outlines(list(fits.values()), classes[outlined])
        for index, strength in _notable(strengths):
            yield objects[outlined[index]], Doubt(Reason.POOR_OUTLINE, strength, _OUTLINE_FAULTS[faults[index]])


def _duplicates(images: Sequence[AnnotatedImage], misfit: Mapping[Annotation, float]) -> _Found:
    """Of two, the doubt falls on the one whose class seems wrong, or that lacks an outline, or else on the later."""
    for earlier, later, overlap in twins(images):
        differ = earlier.label != later.label
        kept, spare = sorted((earlier, later), key=lambda one: (differ * misfit.get(one, 0), not one.has_outline))
        strength = 1 / (1 + math.exp((SAME_PLACE[0] - overlap) / SAME_PLACE[1]))
        yield spare, Doubt(Reason.DUPLICATE, strength, f"{overlap:.0%} overlap with “{kept.label}”")


def _notable(strengths: np.ndarray) -> Iterator[tuple[int, float]]:
    indices = np.flatnonzero(strengths >= FAINTEST)
    return zip(indices.tolist(), strengths[indices].tolist(), strict=True)


def _size_in_words(width: float, height: float) -> str:
    """From its sides over those that are usual."""
    ratios = {"width": width, "height": height}
    if max(width / height, height / width) < NOTABLE_RATIO:
        ratios = {"size": math.sqrt(width * height)}
    side = max(ratios, key=lambda side: abs(math.log(ratios[side])))
    if 1 / NOTABLE_RATIO < ratios[side] < NOTABLE_RATIO:
        return "The box does not fit an object"
    return f"{ratios[side]:.{1 if ratios[side] > 0.15 else 2}f} times the usual {side}"
