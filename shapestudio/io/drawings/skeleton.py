"""The centre lines of ink, as branches that meet at junctions."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from shapestudio.geometry.strokes import length

Pixel = tuple[int, int]
"""(x, y)"""


@dataclass(frozen=True)
class Skeleton:
    branches: list[list[Pixel]]
    """Each runs from a junction or a free end to another. A loop ends where it starts."""
    radius: np.ndarray
    """(h, w): how far each pixel lies from the nearest one without ink."""

    def radius_at(self, pixel: Pixel) -> float:
        return float(self.radius[pixel[1], pixel[0]])


def thin(ink: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mask of the centre lines of a boolean mask, and the ink's radius at each pixel."""
    import cv2
    from skimage.morphology import skeletonize

    padded = np.pad(ink, 1)
    radius = cv2.distanceTransform(padded.astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return skeletonize(padded)[1:-1, 1:-1], radius[1:-1, 1:-1]


def find_skeleton(ink: np.ndarray, shortest_branch: float) -> Skeleton:
    """The branches of a boolean mask, less the spurs that thinning leaves at corners and bumps."""
    centre, radius = thin(ink)
    links = _links({(x, y) for y, x in np.argwhere(centre).tolist()})
    while True:
        skeleton = Skeleton(_branches(links), radius)
        spurs = _spurs(skeleton, links, shortest_branch)
        if not spurs:
            return skeleton
        for spur in spurs:
            for first, second in pairwise(spur):
                links[first].remove(second)
                links[second].remove(first)


def _links(pixels: set[Pixel]) -> dict[Pixel, list[Pixel]]:
    """Each pixel's neighbours. A diagonal counts only without a way round it, or each stair would be a junction."""
    links = {}
    for x, y in sorted(pixels):
        sides = [(x + 1, y), (x, y + 1), (x - 1, y), (x, y - 1)]
        corners = [
            (i, j) for i in (x - 1, x + 1) if (i, y) not in pixels for j in (y - 1, y + 1) if (x, j) not in pixels
        ]
        links[x, y] = [pixel for pixel in sides + corners if pixel in pixels]
    return links


def _branches(links: dict[Pixel, list[Pixel]]) -> list[list[Pixel]]:
    branches = []
    walked: set[tuple[Pixel, Pixel]] = set()
    # Ends and junctions go first, so that what is left over is plain loops.
    for start in sorted(links, key=lambda pixel: len(links[pixel]) == 2):
        for second in links[start]:
            if (start, second) in walked:
                continue
            branch = [start, second]
            while len(links[branch[-1]]) == 2 and branch[-1] != start:
                one, other = links[branch[-1]]
                branch.append(other if one == branch[-2] else one)
            walked.update(pairwise(branch), pairwise(reversed(branch)))
            branches.append(branch)
    return branches


def _spurs(skeleton: Skeleton, links: dict[Pixel, list[Pixel]], shortest_branch: float) -> list[list[Pixel]]:
    """The shortest spur of each junction: without it, the others may turn out to be the stroke's own end."""
    candidates = defaultdict(list)
    for branch in skeleton.branches:
        tip, root = sorted((branch[0], branch[-1]), key=lambda pixel: len(links[pixel]))
        span = length(np.array(branch))
        if len(links[root]) < 3:
            continue
        is_spur = len(links[tip]) == 1 and span < max(shortest_branch, 2 * skeleton.radius_at(root))
        is_knot = tip == root and span < 8
        if is_spur or is_knot:
            candidates[root].append((span, branch))
    return [min(spurs)[1] for spurs in candidates.values()]
