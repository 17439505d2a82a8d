"""Boxes and outlines that fit worse than those of their class usually do. Several signs count alike."""

from collections.abc import Sequence

import numpy as np

from shapestudio.learning.odd_boxes import ODD, oddness
from shapestudio.reviewing.looks import Look, OutlineFit

EVEN_ODDS = 4.8
"""The sum of the signs' deviations, over the root of their number, at which a doubt has half its strength."""
MOST_DEVIATIONS = 8.0
"""One sign counts no more than this."""
USUAL = 0.8, 1.3
"""A share of the objects, and the sum that they stay under. Where they do not, the signs are noisy, and count less."""
CUT_WEIGHT = 0.6
"""Of the signs against a small box at the image's border, whose object is probably only cut off."""
BORROWED = 4
"""Objects. What is usual for a class leans on so many of the whole data set, and that on so many of any."""
FEWEST_ON_IMAGE = 3
"""Objects. So many show how near the camera was."""
_SOUND_OUTLINE = OutlineFit(agreement=0.88, edge=0.7, extent=1.0)


def odd_sizes(
    looks: Sequence[Look],
    boxes: np.ndarray,
    sizes: np.ndarray,
    images: np.ndarray,
    classes: np.ndarray,
    strange: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The strength of the doubt about each box (n, 4), and its sides (n, 2) over those that are usual.

    `sizes` are those of the objects' images, which `images` number.
    """
    sides = np.log(boxes[:, 2:] - boxes[:, :2] + 0.5)
    odd, larger = np.zeros(len(boxes)), np.zeros_like(sides)
    for members in _groups(classes):
        odd[members] = oddness(boxes[members], sizes[members])
        larger[members] = sides[members] - np.median(sides[members], axis=0)
    for members in _groups(images):
        larger[members] -= np.median(larger[members].mean(axis=1)) if len(members) >= FEWEST_ON_IMAGE else 0
    fit, clarity = np.array([(one.box_fit, one.clarity) for one in looks]).T
    signs = [
        odd,
        np.abs(_deviations(larger.mean(axis=1), classes, 0.1, 0)) - 0.7,
        np.abs(_deviations(larger[:, 0] - larger[:, 1], classes, 0.1, 0)) - 0.7,
        _deviations(np.sqrt(np.maximum(1 - fit, 0)), classes, 0.05),
        _deviations(np.log(1.02 - clarity), classes, 0.1),
        _deviations(strange, classes, 0.1),
    ]
    is_cut = ((boxes[:, :2] <= 1) | (boxes[:, 2:] >= sizes - 1)).any(axis=1) & (larger.min(axis=1) < 0)
    # The user must hear of every box that learning leaves out.
    return np.maximum(_strength(signs, np.where(is_cut, CUT_WEIGHT, 1)), 0.9 * (odd > ODD)), np.exp(larger)


def poor_outlines(fits: Sequence[OutlineFit], classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The strength of the doubt about each, and the index of the field of `OutlineFit` that speaks most against it."""
    table = np.array([*fits, _SOUND_OUTLINE])
    table[:, 1] = np.log(table[:, 1] + 0.1)
    signs = [
        _deviations(-values[:-1], classes, least, -values[-1])
        for values, least in zip(table.T, (0.03, 0.1, 0.04), strict=True)
    ]
    return _strength(signs), np.argmax(signs, axis=0)


def _groups(numbers: np.ndarray) -> list[np.ndarray]:
    order = np.argsort(numbers, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1)


def _deviations(values: np.ndarray, classes: np.ndarray, least: float, sound: float | None = None) -> np.ndarray:
    """How far each lies above its class's median, in robust deviations of at least `least`."""

    def middle(own: np.ndarray, borrowed: float) -> float:
        return float(len(own) * np.median(own) + BORROWED * borrowed) / (len(own) + BORROWED)

    usual = float(np.median(values)) if sound is None else middle(values, sound)
    spread, result = middle(1.48 * np.abs(values - usual), least), np.zeros(len(values))
    for members in _groups(classes):
        apart = values[members] - middle(values[members], usual)
        result[members] = apart / max(middle(1.48 * np.abs(apart), spread), least)
    return result


def _strength(signs: Sequence[np.ndarray], weights: np.ndarray | float = 1.0) -> np.ndarray:
    total = weights * np.clip(signs, -1, MOST_DEVIATIONS).sum(axis=0) / np.sqrt(len(signs))
    total /= max(float(np.quantile(total, USUAL[0], method="lower")) / USUAL[1], 1)
    return 1 / (1 + np.exp(EVEN_ODDS - total))
