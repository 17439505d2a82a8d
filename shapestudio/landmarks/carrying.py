"""Finding an object's angle and side, which make its *way*, and carrying the examples' landmarks over to it."""

import math
from dataclasses import dataclass, replace

import numpy as np

from shapestudio.geometry.complex_points import as_complex
from shapestudio.geometry.placement import Placement
from shapestudio.landmarks.bending import bend, rough_likeness
from shapestudio.landmarks.examples import Examples
from shapestudio.landmarks.looks import PLACES, looks_of
from shapestudio.landmarks.surroundings import Surroundings, upright

ANGLES = np.arange(12) * math.tau / 12
"""Those that are tried. Bending makes up for the rest."""
WAYS_A_SIDE = 3
"""The most angles that are matched for the plain object, and as many for its mirror image."""
HOPELESS = 8.0
"""Log odds: a way to lie that is so far behind after the rough comparison is not matched."""
NEAREST = 4
"""So many examples are matched to tell the ways apart. At the end, each landmark is carried from as many."""
CHANCE = 0.02
"""A likeness that is higher by this makes a way to lie, or an example, e times as probable."""
RARELY = 0.04
"""The least probability of an angle that no example showed, over that of one that all did."""
STRAYING = 0.03
"""In diagonals: an example that puts a landmark so far from where the others do counts half."""
PLACED_WITHIN = 0.06
"""In diagonals: how near to a landmark that a person has placed a right match comes."""


@dataclass(frozen=True, eq=False)
class Way:
    """One way in which the object may lie, with what the examples then say."""

    placement: Placement
    points: np.ndarray
    """(n, 2): the examples' landmarks, in pixels. NaN where none has it."""
    likeness: float
    """The mean over the examples, so that one whose landmarks are wrong does not decide alone."""
    fitted: Placement
    """The placement that leaves the least to bending."""


def ways_to_lie(
    examples: Examples, around: Surroundings, placed: np.ndarray, *, without: int | None = None
) -> list[tuple[Way, float]]:
    """With their probabilities, the best first.

    `placed` (2, n, 2) are the landmarks that are known, else NaN, in the examples' order if the object is plain and
    if it is mirrored. `without` is an example that must not be used.
    """
    starts = [replace(upright(around.box), angle=angle, mirrored=side) for side in (False, True) for angle in ANGLES]
    views = np.array([examples.small.reduced(looks_of(around, one)) for one in starts])
    rough = rough_likeness(examples.small.cells, examples.weights, views)
    usable = np.delete(np.arange(len(examples.stances)), [] if without is None else without)
    ranked = usable[np.argsort(-rough[:, usable], axis=1)]
    likeness = np.take_along_axis(rough, ranked[:, :NEAREST], axis=1).mean(axis=1)
    # The examples differ from their mean by more than a match is wrong.
    beliefs = [_belief(examples, one, one.to_image(examples.usual), placed, 2 * PLACED_WITHIN) for one in starts]
    logs = (likeness / CHANCE + beliefs).reshape(2, -1)
    ways = []
    for side, own in enumerate(logs):
        peaks = np.flatnonzero((own >= np.roll(own, 1)) & (own >= np.roll(own, -1)) & (own > own.max() - HOPELESS))
        for peak in peaks[np.argsort(-own[peaks], kind="stable")[:WAYS_A_SIDE]]:
            before, after = own[peak] - own[peak - 1], own[peak] - own[(peak + 1) % len(own)]
            index, between = side * len(own) + peak, (before - after) / (2 * (before + after) + 1e-9)
            start = replace(starts[index], angle=float(ANGLES[peak] + between * ANGLES[1]))
            ways.append(_matched(examples, ranked[index, :NEAREST], examples.cells_of(around, start), start))
    return sorted(zip(ways, _probabilities(examples, ways, placed), strict=True), key=lambda pair: -pair[1])


def matched_closely(examples: Examples, around: Surroundings, way: Way) -> Way:
    """Once more, without the slack of the box, and with enough examples for every landmark."""
    cells = examples.cells_of(around, way.fitted)
    ranked = np.argsort(-rough_likeness(examples.best.cells, examples.weights, cells[None])[0], kind="stable")
    has = examples.landmarks[ranked, :, 2] > 0
    return _matched(examples, ranked[(has & (has.cumsum(axis=0) <= NEAREST)).any(axis=1)], cells, way.fitted)


def _matched(examples: Examples, chosen: np.ndarray, cells: np.ndarray, placement: Placement) -> Way:
    weights, landmarks = examples.weights[chosen], examples.landmarks[chosen]
    has = landmarks[..., 2:] > 0
    bends = bend(examples.best.cells[chosen], weights, cells)
    logs = (bends.likeness - bends.likeness.max()) / (2 * CHANCE)
    shares = np.exp(logs) / np.exp(logs).sum()
    # Where none of these examples has a landmark, they carry its usual place.
    votes = shares[:, None, None] * (has | ~has.any(axis=0))
    points = _consensus(bends.carry(np.where(has, landmarks[..., :2], examples.usual)), votes)
    fitted = _fitted(placement, bends.carry(PLACES), weights * shares[:, None])
    return Way(placement, placement.to_image(points), float(bends.likeness.mean()), fitted)


def _consensus(points: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """The mean (n, 2) of the examples' points (e, n, 2), in which one that strays from the others counts less."""
    weights = votes
    for _ in range(4):
        mean = (weights * points).sum(axis=0) / weights.sum(axis=0)
        weights = votes / (1 + ((points - mean) ** 2).sum(axis=2, keepdims=True) / STRAYING**2)
    return mean


def _fitted(placement: Placement, moved: np.ndarray, weights: np.ndarray) -> Placement:
    """After the similarity that best explains where the cells have moved."""
    ours, theirs = as_complex(PLACES), as_complex(moved)
    our_centre, their_centre = (weights * ours).sum(), (weights * theirs).sum()
    ours = ours - our_centre
    factor = (weights * theirs * ours.conj()).sum() / max((weights * np.abs(ours) ** 2).sum(), 1e-6)
    centre, turn = their_centre - factor * our_centre, float(np.angle(factor))
    x, y = placement.to_image(np.array([centre.real, centre.imag])).tolist()
    size = placement.size * float(np.clip(abs(factor), 0.5, 2))
    return Placement(x, y, size, placement.angle + (-turn if placement.mirrored else turn), placement.mirrored)


def _belief(examples: Examples, placement: Placement, points: np.ndarray, placed: np.ndarray, within: float) -> float:
    """The log probability of a way to lie, from all but its looks: how the examples lay, and what has been placed."""
    angles, sides = examples.stances.T
    is_same = sides == placement.mirrored
    side = max(is_same.sum() / len(sides), examples.mirroring)
    # What faces the other way has more likely been flipped from left to right than in any other direction.
    nearness = np.exp(4 * (np.cos(placement.angle - np.where(is_same, angles, -angles)) - 1))
    angle = (nearness.sum() + 0.2) / (len(sides) + 1) + RARELY
    apart = np.linalg.norm(points - placed[int(placement.mirrored)], axis=1) / (within * placement.size)
    return math.log(side * angle) - 2 * float(np.nansum(np.log1p(apart**2)))


def _probabilities(examples: Examples, ways: list[Way], placed: np.ndarray) -> list[float]:
    """A symmetric object looks as well on either side but for chance, so its looks then have little say in that."""
    likeness, sides = np.array([one.likeness for one in ways]), np.array([one.placement.mirrored for one in ways])
    of_side = np.where(sides, likeness[sides].max(), likeness[~sides].max())
    logs = (likeness - (1 - examples.handedness) * of_side) / CHANCE
    logs += [_belief(examples, one.fitted, one.points, placed, PLACED_WITHIN) for one in ways]
    odds = np.exp(logs - logs.max())
    return (odds / odds.sum()).tolist()
