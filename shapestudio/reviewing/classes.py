"""Objects that look like another class, or like none. Each is judged by all the others, without itself."""

from collections.abc import Sequence

import numpy as np

from shapestudio.reviewing.looks import Look

RIDGE = 1.5
"""The penalty on a classifier's weights, for traits of length 1. It keeps a few wrong labels from being learned."""
SLIPS = 0.04
"""The share of wrong labels that is expected before looking."""
FURTHEST = 4.0
"""Deviations. A trait counts no more beyond this."""
MOST_CLASSES = 300
"""Time and memory grow with classes times objects, so rarer classes than these are not compared."""
_SHARPNESSES = 2.0 ** np.arange(0, 5.1, 0.5)
"""From a classifier's scores to logits. The one that explains the labels best is taken."""


def standardised(looks: Sequence[Look]) -> np.ndarray:
    """(n, d), in which each group of traits counts alike and a row has a length of about 1."""
    groups = [np.array(group) for group in zip(*(one.traits for one in looks), strict=True)]
    scaled = (
        np.clip((group - group.mean(axis=0)) / (group.std(axis=0) + 1e-4), -FURTHEST, FURTHEST)
        / np.float32(np.sqrt(group.shape[1] * len(groups)))
        for group in groups
    )
    return np.hstack(list(scaled))


def misfits(traits: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For classes numbered from 0: the chance that each object's is wrong, and the likeliest other one."""
    common = np.argsort(-np.bincount(classes), kind="stable")[:MOST_CLASSES]
    chances, likeliest, judged = np.zeros(len(classes)), classes.copy(), np.isin(classes, common)
    if len(common) > 1:
        numbers, compact = np.unique(classes[judged], return_inverse=True)
        chances[judged], others = _misfits(traits[judged], compact)
        likeliest[judged] = numbers[others]
    return chances, likeliest


def _misfits(traits: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    counts, own = np.bincount(classes), (np.arange(len(classes)), classes)
    wanted = np.zeros((len(classes), len(counts)), np.float32)
    wanted[own] = 1
    inputs = np.column_stack([traits, np.ones(len(traits), np.float32)])
    solved, leverage = _solved(inputs)
    # Ridge regression tells what it would say of each row without that row.
    scores = wanted - (wanted - solved @ (inputs.T @ wanted)) / (1 - leverage[:, None])

    def shares(sharpness: float) -> np.ndarray:
        odds = np.exp(np.float32(sharpness) * (scores - scores.max(axis=1, keepdims=True))) + np.float32(1e-20)
        for _ in range(3):  # Each class is to come out as often as it is labelled.
            odds /= odds.sum(axis=1, keepdims=True)
            odds *= (counts / odds.sum(axis=0)).astype(np.float32)
        return odds / odds.sum(axis=1, keepdims=True)

    def ways(chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The chances of getting this label by a slip, and rightly."""
        right = chances[own].astype(float)
        return SLIPS * (1 - right) / (len(counts) - 1), (1 - SLIPS) * right

    best = shares(max(_SHARPNESSES, key=lambda sharpness: np.log(np.add(*ways(shares(sharpness)))).sum()))
    slipped, right = ways(best)
    best[own] = -1
    # Nothing can vouch for a class's only object, which is as often rare as it is misspelt.
    return slipped / (slipped + right) * (1 - 0.5 / counts[classes] ** 2), best.argmax(axis=1)


def strangeness(traits: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The logarithm of each object's squared Mahalanobis distance from the mean of its class."""
    sums = np.zeros((classes.max() + 1, traits.shape[1]), np.float32)
    np.add.at(sums, classes, traits)
    _, leverage = _solved(traits - (sums / np.bincount(classes)[:, None].astype(np.float32))[classes])
    return np.log((leverage + 1e-6) / (1 - leverage))


def _solved(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows times the inverse of their penalised scatter, and each row's leverage."""
    inverse = np.linalg.inv((rows.T @ rows).astype(float) + RIDGE * np.eye(rows.shape[1]))
    solved = rows @ inverse.astype(np.float32)
    return solved, np.einsum("ij,ij->i", solved, rows).clip(0, 0.999)
