"""Training the box fitter, on views around boxes that were moved off their objects."""

from collections.abc import Sequence

import numpy as np

from shapestudio.geometry.boxes import Box
from shapestudio.learning.examples import each
from shapestudio.learning.recognition.photographs import Figure, Photograph, in_turn
from shapestudio.progress import Progress
from shapestudio.recognition.box_fitter import FURTHEST, PATCH_NETWORKS, BoxFitter, affine, profiles, view_of

VIEWS = 72
"""Twice as many gain less than a hundredth of overlap."""
ERROR = 0.15
"""Of a box's side: about how far the locator misses a large object in clutter."""
RIDGES = 0.1, 0.02
"""Of the two linear maps, over each input's variance."""
FOLDS = 3
EXPLAINED = 0.25, 0.45
"""The share of the boxes' squared errors that it removes on objects which it has not seen. Below the first it is of no
use, as in a crowd of like objects; from the second on it moves boxes all the way.
"""


def train_box_fitter(
    photographs: Sequence[Photograph], network: str, rng: np.random.Generator, progress: Progress
) -> BoxFitter | None:
    chosen = [(index, figure) for index, figure, _ in in_turn(photographs, VIEWS, VIEWS, rng)]
    chosen.sort(key=lambda one: one[0])
    numbers: dict[Figure, int] = {}
    folds = np.arange(FOLDS)[:, None] == [numbers.setdefault(figure, len(numbers)) % FOLDS for _, figure in chosen]
    if len(numbers) < FOLDS:
        return None
    true = np.array([figure.box for _, figure in chosen])
    errors = np.clip(rng.normal(0, ERROR, true.shape), -FURTHEST, FURTHEST) * np.tile(true[:, 2:] - true[:, :2], 2)
    moved = [Box(*box).clipped(*photographs[index].size) for (index, _), box in zip(chosen, true + errors, strict=True)]
    views = np.array(list(map(view_of, moved)))

    def look(row: int) -> np.ndarray:
        return PATCH_NETWORKS[network].patches_in(photographs[chosen[row][0]].read(), Box(*views[row]))

    patches = np.array(list(each(look, range(len(chosen)), "Learning to fit boxes", progress)))
    sides = np.tile(views[:, 2:] - views[:, :2], 2)
    shares = _shares_in((true - np.tile(views[:, :2], 2)) / sides, patches.shape[1])
    inward = (true - moved) / sides * (1, 1, -1, -1)

    held_out, by_fold = np.empty(shares.shape), [_moments(patches[own], shares[own]) for own in folds]
    for own, moments in zip(folds, by_fold, strict=True):
        held_out[own] = affine(patches[own], _ridge(np.sum(by_fold, axis=0) - moments, RIDGES[0]))
    seen = np.array(list(map(profiles, held_out)))
    to_side = _ridge(_moments(seen, inward), RIDGES[1])
    explained = 1 - np.square(affine(seen, to_side) - inward).mean() / np.square(inward).mean()
    gain = np.interp(explained, EXPLAINED, (0, 1))
    return BoxFitter(network, _ridge(np.sum(by_fold, axis=0), RIDGES[0]), gain * to_side) if gain else None


def _shares_in(boxes: np.ndarray, patches: int) -> np.ndarray:
    """(n, patches, patches): how much of each patch lies in boxes (n, 4) that are given in lengths of their views."""
    centres = (np.arange(patches) + 0.5) / patches
    depths = np.minimum(centres - boxes[:, :2, None], boxes[:, 2:, None] - centres)
    across, down = np.clip(depths * patches + 0.5, 0, 1).transpose(1, 0, 2)
    return down[:, :, None] * across[:, None]


def _moments(inputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The summed products of inputs (..., d), targets (...) and ones. Those of several sets add up."""
    rows = np.column_stack([inputs.reshape(targets.size, -1), targets.ravel(), np.ones(targets.size)])
    return rows.T @ rows


def _ridge(moments: np.ndarray, ridge: float) -> np.ndarray:
    """The weights, and last the bias."""
    means = moments[-1, :-1] / moments[-1, -1]
    centred = moments[:-1, :-1] - np.outer(means, moments[-1, :-1])
    products = centred[:-1, :-1]
    weights = np.linalg.solve(products + np.diag(ridge * products.diagonal() + 1e-6), centred[:-1, -1])
    return np.r_[weights, means[-1] - means[:-1] @ weights]
