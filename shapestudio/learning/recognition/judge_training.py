"""Training a judge on close-ups of the objects, and of what the locator takes for them."""

from dataclasses import dataclass

import numpy as np

from shapestudio.recognition.judge import LEVELS, PROPORTIONS, Judge, resemblances
from shapestudio.recognition.looks import DESCRIBERS

SHARPNESS = 1.5
"""The mean squared distance between two descriptions, in the kernel's units."""
PROPORTION_SCALES = 0.25, 0.4, 0.2, 0.2
"""Of the `proportions`, in the kernel's units. Twice the size costs 7% of a resemblance."""
RIDGE, MOVED_RIDGE = 0.05, 0.15
"""For a close-up as it was photographed, and for one that was changed, which therefore counts less."""
MOVES = PLAIN, MIRRORED, TURNED, RECOLOURED, IN_A_HEAP = range(5)
"""What was done to a close-up."""
CLASH = 0.4
"""If so much more of a class is taken for another after one kind of change, that changes what it is."""


@dataclass(frozen=True, eq=False)
class Samples:
    descriptions: np.ndarray
    """float32 (n, d)."""
    classes: np.ndarray
    """(n, classes): 1 for an object of the class, 0 or less for none, and NaN where that is not known."""
    groups: np.ndarray
    """(n,): the same for all close-ups of one object."""
    moves: np.ndarray
    """(n,): one of `MOVES`."""


def standardising(descriptions: np.ndarray, network: str) -> tuple[np.ndarray, np.ndarray]:
    """The centre, and scales that give each part its share of the distances."""
    describer, centre = DESCRIBERS[network], descriptions.mean(axis=0)
    variances = np.add.reduceat(descriptions.var(axis=0)[:-PROPORTIONS], np.cumsum([0, *describer.lengths[:-1]]))
    shares = SHARPNESS * np.divide(describer.shares, sum(describer.shares))
    scales = np.repeat(np.sqrt(shares / (2 * variances + 1e-3)), describer.lengths)
    return centre, np.r_[scales, PROPORTION_SCALES].astype(np.float32)


def train_judge(samples: Samples, network: str) -> tuple[Judge, np.ndarray]:
    """Also each sample's verdicts (n, classes) by a judge that has not seen its object."""
    centre, scales = standardising(samples.descriptions, network)
    standard = (samples.descriptions - centre) * scales
    steps = np.abs(standard).max(axis=0) / LEVELS + np.float32(1e-9)
    whole = np.round(standard / steps).astype(np.int8)
    stored = whole * steps
    kernel = resemblances(stored, stored).astype(float)
    kept = ~_clashing(kernel, samples)
    inverse = np.linalg.inv(kernel[kept][:, kept] + np.diag(np.where(samples.moves[kept], MOVED_RIDGE, RIDGE)))
    classes, groups = samples.classes[kept], samples.groups[kept]
    targets = np.nan_to_num(classes)
    if np.isnan(classes).any():
        targets = np.where(np.isnan(classes), _held_out(inverse, targets, groups), classes)
    held_out = np.full(samples.classes.shape, np.nan)
    held_out[kept] = _held_out(inverse, targets, groups)
    return Judge(network, centre, scales, whole[kept], steps, (inverse @ targets).astype(np.float32)), held_out


def _held_out(inverse: np.ndarray, targets: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Ridge regression gives in closed form what it would say of a group without it."""
    weights, (numbers, counts) = inverse @ targets, np.unique(groups, return_counts=True)
    verdicts = targets - weights / inverse.diagonal()[:, None]
    for group in (np.flatnonzero(groups == one) for one in numbers[counts > 1]):
        verdicts[group] = targets[group] - np.linalg.solve(inverse[group[:, None], group], weights[group])
    return verdicts


def _clashing(kernel: np.ndarray, samples: Samples) -> np.ndarray:
    """The changed close-ups that look like another class, as a left arrow looks like a right one."""
    is_object, labels = (samples.classes == 1).any(axis=1), (samples.classes == 1).argmax(axis=1)
    real = np.flatnonzero(is_object & (samples.moves == PLAIN))
    nearest = labels[
        real[np.where(samples.groups[:, None] == samples.groups[real], -1, kernel[:, real]).argmax(axis=1)]
    ]
    clashing = np.zeros(len(labels), bool)
    for label in np.unique(labels[real]):
        rows = [is_object & (labels == label) & (samples.moves == move) for move in MOVES]
        taken = [np.bincount(nearest[one], minlength=labels.max() + 1) / max(one.sum(), 1) for one in rows]
        for move in (MIRRORED, TURNED, RECOLOURED):
            clashing |= rows[move] & (np.delete(taken[move] - taken[PLAIN], label).max(initial=0) > CLASH)
    return clashing
