"""Rough poses of a part at all sizes, each doubling on the level of the pyramid that suits it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from shapestudio.detection.rigid.aligning import align
from shapestudio.detection.rigid.edges import Pieces, Pyramid, pieces_of
from shapestudio.detection.rigid.outline import Pose
from shapestudio.detection.rigid.part import Part
from shapestudio.detection.rigid.voting import propose
from shapestudio.progress import Progress, reported

SMALLEST_PART = 24
"""Pixels across. Below that, chance edges match any outline."""
_LEAST_SUPPORT = 0.33
"""Of the outline. Half of a part may be hidden, and corners find no edge."""
_CHANCE = 6.0
"""Pixels. Over the part's size, it is about the merit that chance adds."""
_NARROWEST_LEVEL = 8
"""Pixels."""
_SHADOW = 2.5
"""Pixels of the level. An edge so near a part is its own, or that of its shadow."""
_SIZE_LEEWAY = 1.12
"""Votes reach this far beyond their doubling."""


@dataclass(frozen=True, eq=False)
class Candidate:
    voted: Pose
    pose: Pose
    """Aligned to the edges of its level."""
    level: int
    support: float
    merit: float
    """For their order. Small poses match more by chance, so they have less."""


def find_candidates(
    part: Part, pyramid: Pyramid, sizes: tuple[float, float], *, mirror: bool, progress: Progress
) -> list[Candidate]:
    """Between two sizes in pixels. The best first, and each pose once."""
    working, (least, most) = part.working_size, sizes
    first = math.floor(math.log2(max(least, SMALLEST_PART) * _SIZE_LEEWAY / working))
    doublings = range(first, max(math.floor(math.log2(most / working)), first) + 1)
    found: list[Candidate] = []
    for doubling in reported(doublings, "Searching", len(doublings), progress):
        number, smallest = max(doubling, 0), round(working * 2 ** min(doubling, 0))
        if min(pyramid.size) >> number >= _NARROWEST_LEVEL:
            pieces = _pieces(pyramid, number, smallest)
            found += _candidates(part, pyramid, number, pieces, smallest, mirror, _LEAST_SUPPORT)
    return _distinct(part, [one for one in found if least / _SIZE_LEEWAY < one.pose.size < most * _SIZE_LEEWAY])


def candidates_among(part: Part, pyramid: Pyramid, poses: Sequence[Pose], *, mirror: bool) -> list[Candidate]:
    """A closer look at a pile: at the size of the parts that were found, and at the edges near them that they leave."""
    size = float(np.median([one.size for one in poses]))
    number = max(math.floor(math.log2(size / (2 * part.working_size))), 0)
    smallest, pixel = round(2 ** (round(2 * math.log2(size / 2**number) - 1) / 2)), 2**number
    pieces = _pieces(pyramid, number, smallest)
    points, near, taken = pieces.points * pixel, *np.zeros((2, len(pieces.points)), bool)
    for pose in poses:
        own = np.flatnonzero(np.abs(points - pose.centre) < 1.5 * size)
        near[own] = True
        taken[own] |= np.abs(part.depths.at(pose.to_model(points[own]))) * pose.size < _SHADOW * pixel
    found = _candidates(part, pyramid, number, pieces[near & ~taken], smallest, mirror)
    return _distinct(part, [one for one in found if abs(math.log(one.pose.size / size)) < 0.06])


def _pieces(pyramid: Pyramid, number: int, smallest: int) -> Pieces:
    return pieces_of(pyramid.level(number), max(round(min(smallest, 4 * math.sqrt(3 * smallest)) / 14), 2))


def _candidates(
    part: Part, pyramid: Pyramid, number: int, pieces: Pieces, smallest: int, mirror: bool, least_support: float = 0
) -> Iterator[Candidate]:
    level = pyramid.level(number)
    for mirrored in (False, True) if mirror and not part.symmetry.mirror else (False,):
        coarse = part.coarse(smallest, mirrored)
        proposals = propose(coarse.table, pieces, smallest, level.index.shape)
        aligned = align(proposals, coarse.outline, coarse.stretches, level, 0.01 + part.slack)
        good = aligned.supports > least_support
        poses = np.column_stack([proposals.centres, proposals.turns, aligned.centres, aligned.turns]) * level.pixel
        ranks = np.column_stack([aligned.supports, aligned.merits - _CHANCE / np.abs(poses[:, 3])])
        for row, own in zip(poses[good].tolist(), ranks[good].tolist(), strict=True):
            yield Candidate(Pose(row[0], row[1], mirrored), Pose(row[2], row[3], mirrored), number, *own)


def _distinct(part: Part, candidates: list[Candidate]) -> list[Candidate]:
    candidates = sorted(candidates, key=lambda one: -one.merit)
    centres, turns = (np.array([getattr(one.pose, name) for one in candidates]) for name in ("centre", "turn"))
    mirrored, repeated = np.array([one.pose.mirrored for one in candidates]), np.zeros(len(candidates), bool)
    order = part.symmetry.order
    for index, one in enumerate(candidates):
        if not repeated[index]:
            near = index + 1 + np.flatnonzero(np.abs(centres[index + 1 :] - centres[index]) < 0.04 * one.pose.size)
            change = np.log(turns[near] / turns[index])
            turned = np.angle(np.exp(1j * order * change.imag)) / max(order, 1)
            repeated[near[(np.hypot(change.real, turned) < 0.07) & (mirrored[near] == mirrored[index])]] = True
    return [one for one, again in zip(candidates, repeated, strict=True) if not again]
