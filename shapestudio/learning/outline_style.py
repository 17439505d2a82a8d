"""Learning how a class is outlined: from its boxes, and from the outlines that a person gave some of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median
from typing import Any

import cv2
import numpy as np

from shapestudio.learning.examples import each, spread
from shapestudio.networks.figure_finder import chances
from shapestudio.outlining import readings, snapping
from shapestudio.outlining.evidence import Effort, Evidence
from shapestudio.outlining.figures import ObjectFigure, reconsidered
from shapestudio.outlining.pieces import holes_of, without_specks
from shapestudio.outlining.style import MOST_INSET, OutlineStyle
from shapestudio.progress import Progress

APPEARANCE_RIDGE = 1.0
"""In the tokens' own units, whose channels have a variance of about 5."""
DESCRIBED = 10
"""So many objects teach the appearance."""
USUAL_INSETS = 1.0, 0.2
"""Pixels, for loose boxes and for tight ones. Finders count an edge's blur as the object's, and most people do not; but
boxes that touch the finder's edge vouch for it."""
GENTLE = 0.01
"""Of an object's size: the most that is taken off it without evidence."""
REGULAR = 0.75, 0.9
"""A silhouette that overlaps its class's objects by no more than the first is not trusted; from the second, fully."""
CELLS_AN_OBJECT = 1500
"""Some forty for each weight of the correction."""
RIDGES = (1e-2, 1e-3, 1e-4)
"""Those that are tried, the most cautious first. The cues have unit variance."""
FOLDS = 4
"""Each object is held out once, with a quarter of the others."""
NEWTON_STEPS = 6
"""The fit starts near its end, at the finder's own logits."""
LEAST_GAIN = 0.002
"""Of overlap, on objects that were held out. A correction that gains less is chance."""


@dataclass(frozen=True, eq=False)
class Studied:
    """One training object."""

    source: str
    """The name of its image."""
    evidence: Evidence
    found: ObjectFigure
    """Without a style."""
    drawn: np.ndarray | None
    """The share of each cell that a person's outline covers."""

    @property
    def mask(self) -> np.ndarray:
        return self.found.logits > 0 if self.drawn is None else self.drawn > 0.5

    def asked(self, **changes: Any) -> "Studied":
        """As if its request had had these fields."""
        return replace(self, evidence=replace(self.evidence, request=replace(self.evidence.request, **changes)))


def learn_style(studied: Sequence[Studied], progress: Progress) -> OutlineStyle:
    """Outlines by a person, where there are any, overrule the finder's."""
    drawn = [one for one in studied if one.drawn is not None and one.mask.any()]
    teachers = drawn or studied
    masks = (one.mask if drawn else without_specks(one.evidence.mixed(()) > 0) for one in teachers)
    extents = [
        (one.evidence.grid.box_around(mask), one.evidence.box)
        for one, mask in zip(teachers, masks, strict=True)
        if mask.any()
    ]
    if not extents:
        return OutlineStyle()
    gaps = np.array([snapping.gaps(*pair) for pair in extents])
    margins = np.median((gaps[:, :2] + gaps[:, 2:]) / [(one.width, one.height) for one, _ in extents], axis=0)
    across, down = np.clip(margins, 0, 0.5).tolist()
    style = OutlineStyle(
        snapping.tightness(gaps), _regularity(teachers), (across, down), len(drawn), _fills_holes(drawn)
    )
    style = replace(
        style,
        inset=_inset(style, gaps, studied, drawn),
        slender=2 * sum(one.found.is_slender for one in studied) > len(studied),
    )
    if described := spread([one for one in teachers if one.evidence.effort == Effort.FULL], DESCRIBED):
        list(each(lambda one: one.evidence.tokens, described, "Learning the appearance", progress))
        style = replace(style, appearance=_appearance(described))
    samples = each(_sample, [one.asked(style=style) for one in drawn], "Learning from the outlines", progress)
    return replace(style, correction=_correction(list(samples)))


def _inset(style: OutlineStyle, gaps: np.ndarray, studied: Sequence[Studied], drawn: Sequence[Studied]) -> float:
    """Measured against a person's outlines; or else as much as the finder's exceed their boxes, if those are tight."""
    if drawn:
        inset = float(np.median([_excess(one) for one in drawn]))
    else:
        boxes, tightness = [one.evidence.box for one in studied], style.tightness or 0
        usual = min(float(np.interp(tightness, (0, 1), USUAL_INSETS)), GENTLE * median(one.size for one in boxes))
        trust = tightness * median(map(snapping.say_of, boxes))
        inset = trust * -float(np.median(gaps)) + (1 - trust) * usual
    return min(max(inset, -MOST_INSET), MOST_INSET)


def _excess(one: Studied) -> float:
    """How far the finder's edge lies outside the person's, in pixels: the median along the person's."""
    logits, grid = reconsidered(one.evidence)[1], one.evidence.grid
    slope = logits - snapping.inset(logits, grid, 1)
    edge = cv2.morphologyEx(one.mask.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0
    return float(np.median(logits[edge] / (slope[edge] + 1e-3)))


def _regularity(studied: Sequence[Studied]) -> float:
    """A silhouette fits the few objects that it was made from in any case, so those earn it little trust."""
    fits = [
        readings.agreement(one.mask[None], one.evidence.silhouette)[0]
        for one in studied
        if one.evidence.silhouette is not None
    ]
    return float(np.interp(np.mean(fits), REGULAR, (0, 1)) * (len(fits) - 1) / len(fits)) if fits else 0.0


def _fills_holes(drawn: Sequence[Studied]) -> bool:
    filled = cut = 0
    for one in drawn:
        labels, areas = holes_of(one.found.logits > 0)
        filled += int(np.count_nonzero((areas > 0)[labels] & one.mask))
        cut += holes_of(one.mask)[1].sum()
    return bool(filled > cut)


def _appearance(studied: Sequence[Studied]) -> np.ndarray:
    """A ridge regression from each patch to whether it is the object's."""
    tokens = np.vstack([one.evidence.tokens.reshape(-1, one.evidence.tokens.shape[2]) for one in studied])
    shares = [
        cv2.resize(one.mask.astype(np.float32), one.evidence.tokens.shape[1::-1], interpolation=cv2.INTER_AREA)
        for one in studied
    ]
    wanted, mean = 2 * np.concatenate(shares, axis=None) - 1, tokens.mean(axis=0)
    centred = tokens - mean
    covariance = centred.T @ centred / len(tokens) + APPEARANCE_RIDGE * np.eye(len(mean))
    weights = np.linalg.solve(covariance, centred.T @ wanted / len(tokens))
    return np.r_[weights, wanted.mean() - mean @ weights].astype(np.float32)


def _correction(samples: Sequence["_Sample"]) -> np.ndarray | None:
    """A logistic regression on top of the finder's logits, as bold as objects that were held out show to be safe."""
    if not samples:
        return None
    cues = np.vstack([one.cues for one in samples])
    mean, scale = np.r_[cues.mean(axis=0)[:-1], 0], np.r_[cues.std(axis=0)[:-1] + 1e-3, 1]
    samples = [replace(one, cues=(one.cues - mean) / scale) for one in samples]
    best, chosen = np.mean([one.overlap(np.zeros(len(mean))) for one in samples]), None
    for ridge in RIDGES if len(samples) > 1 else ():
        folds = range(min(FOLDS, len(samples)))
        fits = [_fit([one for i, one in enumerate(samples) if i % FOLDS != fold], ridge) for fold in folds]
        overlap = np.mean([one.overlap(fits[i % FOLDS]) for i, one in enumerate(samples)])
        if overlap > best + LEAST_GAIN:
            best, chosen = overlap, ridge
    if chosen is None:
        return None
    weights = _fit(samples, chosen) / scale
    weights[-1] -= weights @ mean
    return weights.astype(np.float32)


@dataclass(frozen=True, eq=False)
class _Sample:
    """Some cells of one object."""

    cues: np.ndarray
    logits: np.ndarray
    wanted: np.ndarray
    shares: np.ndarray
    """How much of the object's area each cell stands for."""

    def overlap(self, weights: np.ndarray) -> float:
        ours = self.logits + self.cues @ weights > 0
        return self.shares @ (ours * self.wanted) / (self.shares @ np.maximum(ours, self.wanted))


def _sample(one: Studied) -> _Sample:
    """Cells in doubt or in error are drawn more often, and count for less."""
    (evidence, logits), grid, wanted = reconsidered(one.evidence), one.evidence.grid, np.asarray(one.drawn)
    logits = snapping.inset(logits, grid, evidence.request.style.inset)
    odds = ((0.05 + np.abs(chances(logits / 2) - wanted)) * (evidence.depth > -1)).ravel().astype(float)
    odds /= odds.sum()
    cells = np.random.default_rng(0).choice(len(odds), CELLS_AN_OBJECT, p=odds)
    cues = np.column_stack([grid.resampled(plane, evidence.covered).ravel()[cells] for plane in evidence.cues()])
    return _Sample(cues, logits.ravel()[cells], wanted.ravel()[cells], 1 / (odds[cells] * len(cells) * wanted.sum()))


def _fit(samples: Sequence[_Sample], ridge: float) -> np.ndarray:
    """Newton's method, with the loss's greatest curvature near the outline, so that no step overshoots."""
    cues = np.vstack([one.cues for one in samples])
    logits, wanted, shares = (
        np.concatenate([getattr(one, name) for one in samples]) for name in ("logits", "wanted", "shares")
    )
    weights, shares = np.zeros(cues.shape[1]), shares / len(samples)
    penalty = ridge * np.r_[np.ones(len(weights) - 1), 0.1]
    for _ in range(NEWTON_STEPS):
        likely = chances(logits + cues @ weights)
        # A cell that is wrong beyond doubt is a slip of the finder or the hand, and must not steer the others.
        trust = shares * np.minimum(1, 10 * (1 - np.abs(likely - wanted)))
        curvature = (cues.T * (trust * (likely * (1 - likely) + 0.01))) @ cues + np.diag(penalty)
        weights -= np.linalg.solve(curvature, cues.T @ (trust * (likely - wanted)) + penalty * weights)
    return weights
