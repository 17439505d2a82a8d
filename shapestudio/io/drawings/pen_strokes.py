"""From ink to the strokes that a pen would have drawn."""

from collections import defaultdict
from itertools import combinations

import numpy as np

from shapestudio.geometry.strokes import length, resample, simplify, smooth, unit
from shapestudio.io.drawings.skeleton import Pixel, Skeleton, find_skeleton

_SMALLEST_DETAIL = 0.02
"""Shorter branches, strokes and gaps are noise. A fraction of the drawing's size."""
_MIN_STRAIGHTNESS = np.cos(np.radians(50))
_LONGEST_CROSSING = 5
"""Two lines that cross at a slant share up to this many radii of their length."""

End = tuple[int, int]
"""A branch's index, and 0 for its start or 1 for its finish."""


def trace_strokes(ink: np.ndarray) -> list[np.ndarray]:
    """Smooth strokes (n, 2) along the middle of a boolean mask, longest first. A closed one repeats its first point."""
    rows, columns = np.flatnonzero(ink.any(axis=1)), np.flatnonzero(ink.any(axis=0))
    if not len(rows):
        return []
    ink = ink[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    detail = max(3, _SMALLEST_DETAIL * max(ink.shape))
    skeleton = find_skeleton(ink, detail)
    meetings, bridges = _meetings(skeleton)
    partners: dict[End, End] = {}
    for ends in meetings:
        _pair_at_junction(skeleton, ends, detail, partners)
    _pair_across_gaps(skeleton, [ends[0] for ends in meetings if len(ends) == 1], detail, partners)
    curves = [curve for curve in _follow(skeleton, partners, bridges) if length(curve) >= detail]
    origin = np.array([columns[0], rows[0]]) + 0.5
    return sorted((smooth_stroke(curve) + origin for curve in curves), key=length, reverse=True)


def smooth_stroke(curve: np.ndarray) -> np.ndarray:
    """Take out the pixel stairs, and the points that add nothing. The ends of an open stroke stay in place."""
    return simplify(smooth(resample(curve, 1), passes=5), 0.15)


def _outwards(skeleton: Skeleton, end: End) -> list[Pixel]:
    """The branch, starting at this end."""
    return skeleton.branches[end[0]][:: -1 if end[1] else 1]


def _meetings(skeleton: Skeleton) -> tuple[list[list[End]], set[int]]:
    """The ends that meet at each place, and the short branches into which thinning has drawn out a crossing."""
    ends: dict[Pixel, list[End]] = defaultdict(list)
    for index, branch in enumerate(skeleton.branches):
        ends[branch[0]].append((index, 0))
        ends[branch[-1]].append((index, 1))
    meetings = dict(ends)
    bridges = set()
    for index, branch in sorted(enumerate(skeleton.branches), key=lambda pair: len(pair[1])):
        first, second = meetings[branch[0]], meetings[branch[-1]]
        reach = _LONGEST_CROSSING * (min(skeleton.radius_at(branch[0]), skeleton.radius_at(branch[-1])) + 0.5)
        # Only the shortest may join what is already joined, or a row of close junctions would swallow its line.
        longest = reach if len(first) == len(second) == 3 else 2
        if min(len(first), len(second)) >= 3 and length(np.array(branch)) <= longest:
            bridges.add(index)
            joined = first if first is second else first + second
            for end in joined:
                meetings[_outwards(skeleton, end)[0]] = joined
    distinct = {id(meeting): meeting for meeting in meetings.values()}.values()
    return [[end for end in meeting if end[0] not in bridges] for meeting in distinct], bridges


def _heading(skeleton: Skeleton, end: End, detail: float) -> np.ndarray:
    """The unit direction in which the branch leaves this end, taken beyond the bend that a junction puts in it."""
    branch = _outwards(skeleton, end)
    near = _bent_pixels(skeleton, branch)
    far = min(near + int(max(5, detail, 2 * near)), len(branch) - 1 - (branch[0] == branch[-1]))
    return unit(np.subtract(branch[far], branch[near]))


def _bent_pixels(skeleton: Skeleton, branch: list[Pixel]) -> int:
    return min(round(skeleton.radius_at(branch[0])), (len(branch) - 1) // 3)


def _pair_at_junction(skeleton: Skeleton, ends: list[End], detail: float, partners: dict[End, End]) -> None:
    headings = {end: _heading(skeleton, end, detail) for end in ends}
    pairs = [(-float(headings[first] @ headings[second]), first, second) for first, second in combinations(ends, 2)]
    _pair_best_first([pair for pair in pairs if pair[0] >= _MIN_STRAIGHTNESS or len(ends) == 2], partners)
    # What is left of a loop with a tail is still a loop.
    _pair_best_first([pair for pair in pairs if pair[1][0] == pair[2][0]], partners)


def _pair_across_gaps(skeleton: Skeleton, tips: list[End], detail: float, partners: dict[End, End]) -> None:
    """Join free ends that face each other where the pen has skipped."""
    from scipy.spatial import KDTree

    places = np.array([_outwards(skeleton, tip)[0] for tip in tips]).reshape(-1, 2)
    pairs = []
    # Thinning pulls each end back by the pen's radius.
    pen = 2 * max((skeleton.radius_at(place) for place in map(tuple, places)), default=0)
    for i, j in KDTree(places).query_pairs(detail + pen):
        gap = places[j] - places[i]
        width = float(np.hypot(*gap))
        facing = min(-_heading(skeleton, tips[i], detail) @ gap, _heading(skeleton, tips[j], detail) @ gap)
        if facing >= _MIN_STRAIGHTNESS * width - pen:
            pairs.append((-width, tips[i], tips[j]))
    _pair_best_first(pairs, partners)


def _pair_best_first(pairs: list[tuple[float, End, End]], partners: dict[End, End]) -> None:
    for _, first, second in sorted(pairs, reverse=True):
        if first not in partners and second not in partners:
            partners[first], partners[second] = second, first


def _follow(skeleton: Skeleton, partners: dict[End, End], bridges: set[int]) -> list[np.ndarray]:
    """Chain the branches through their paired ends."""
    curves, used = [], set(bridges)
    ends = [(index, side) for index in range(len(skeleton.branches)) for side in (0, 1)]
    for start in sorted(ends, key=lambda end: end in partners):
        pixels: list[Pixel] = []
        end: End | None = start
        while end is not None and end[0] not in used:
            used.add(end[0])
            branch, far_end = _outwards(skeleton, end), (end[0], 1 - end[1])
            head = _bent_pixels(skeleton, branch) if end in partners else 0
            tail = _bent_pixels(skeleton, branch[::-1]) if far_end in partners else 0
            pixels += branch[head : len(branch) - tail]
            end = partners.get(far_end)
        if pixels:
            curves.append(np.array(pixels + pixels[:1] if end == start else pixels, dtype=float))
    return curves
