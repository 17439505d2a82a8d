"""Drawing each proposed pose onto the edges of its level, which is cheap enough to do for thousands."""

from dataclasses import dataclass

import numpy as np

from shapestudio.compiled import kernel
from shapestudio.detection.rigid.edges import Level
from shapestudio.detection.rigid.outline import Samples
from shapestudio.detection.rigid.voting import Proposals

_REACHES = (0.065, 0.045, 0.03, 0.02, 0.0, 0.0)
"""How far each round looks for edges, as a share of the part's size; but always a pixel and a half."""
_PATIENCE = 250
"""So many proposals in a row that come to nothing end the work, since they are sorted by their votes."""
_PROMISING, _SURE = 0.55, 0.85
"""The merit that renews the patience, and that whose edges need not be tried as anchors again."""


@dataclass(frozen=True, eq=False)
class Aligned:
    centres: np.ndarray
    turns: np.ndarray
    supports: np.ndarray
    """The share of the outline that lies on edges; 0 where the proposal was not tried or was given up."""
    merits: np.ndarray
    """As `supports`, but a point counts only as far as its edge is as strong as the last one's, and of its sign."""


def align(proposals: Proposals, outline: Samples, stretches: np.ndarray, level: Level, tolerance: float) -> Aligned:
    """The outline's points are of equal weight, and each stretches the reach. `tolerance` is a share of the size."""
    centres, turns = proposals.centres.copy(), proposals.turns.copy()
    supports, merits = _align(
        centres, turns, proposals.anchors, outline.points, outline.normals, stretches,
        level.index, level.points, level.gradients, tolerance,
    )  # fmt: skip
    return Aligned(centres, turns, supports, merits)


@kernel
def _align(
    centres: np.ndarray,
    turns: np.ndarray,
    anchors: np.ndarray,
    points: np.ndarray,
    normals: np.ndarray,
    stretches: np.ndarray,
    index: np.ndarray,
    edgels: np.ndarray,
    gradients: np.ndarray,
    tolerance: float,
) -> np.ndarray:
    """Moves the poses in place. Edges with the sign of contrast that most have are preferred, as to shadows."""
    height, width = index.shape
    scores, taken = np.zeros((2, len(centres))), np.zeros(len(edgels), np.uint8)
    matched = np.zeros(len(points), np.int32)
    system, row, failures = np.zeros((4, 5)), np.zeros(5), 0
    for number in range(len(centres)):
        under = index[int(anchors[number].imag), int(anchors[number].real)]
        if under >= 0 and taken[under]:
            continue
        centre, turn, support, merit, sign = centres[number], turns[number], 0.0, 0.0, 0.0
        for step, share in enumerate(_REACHES):
            size = abs(turn)
            reach, close, unit = max(share * size, 1.5), max(tolerance * size, 0.9), turn * (1 / size)
            system[:] = 0.0
            support, merit, last, contrasts, found = 0.0, 0.0, 0.0, 0.0, 0
            for i in range(len(points)):
                place, normal, own = centre + turn * points[i], unit * normals[i], reach * stretches[i]
                matched[i], contrast = -1, 0.0
                for probe in range(2 * int(own) + 1):
                    at = place + (probe + 1) // 2 * (1 - 2 * (probe & 1)) * normal
                    if not (0 <= at.real < width and 0 <= at.imag < height):
                        break
                    edgel = index[np.uint32(at.imag), np.uint32(at.real)]
                    if edgel >= 0:
                        relative = gradients[edgel] * normal.conjugate()
                        usual = relative.real * sign >= 0
                        if abs(relative.real) > 2.4 * abs(relative.imag) and (usual or matched[i] < 0):
                            matched[i], contrast = edgel, relative.real
                            if usual:
                                break
                if matched[i] >= 0:
                    miss = ((edgels[matched[i]] - place) * normal.conjugate()).real
                    share_on = 1 / (1 + (miss / close) ** 4) / len(points)
                    found, support, contrasts = found + 1, support + share_on, contrasts + contrast
                    merit += share_on * max(2 * contrast * last / (contrast**2 + last**2), 0.0) ** 2
                    weight = (1.0 if contrast * sign >= 0 else 0.3) / (1 + (2.5 * miss / own) ** 2)
                    moment = points[i].conjugate() * normals[i]
                    row[0], row[1], row[2], row[3], row[4] = normal.real, normal.imag, moment.real, moment.imag, miss
                    for a in range(4):
                        for b in range(5):
                            system[a, b] += weight * row[a] * row[b]
                last = contrast
            sign = contrasts
            if found < 0.3 * len(points):
                support = merit = 0.0
                break
            if step == len(_REACHES) - 1:
                break
            for a in range(4):  # Gauss and Jordan, with damping for the motions that nothing holds.
                system[a, a] += 0.3 if a < 2 else 0.03
                for b in range(4):
                    factor = 0.0 if b == a else system[b, a] / system[a, a]
                    for c in range(5):
                        system[b, c] -= factor * system[a, c]
            centre += complex(system[0, 4] / system[0, 0], system[1, 4] / system[1, 1])
            turn += unit * complex(system[2, 4] / system[2, 2], system[3, 4] / system[3, 3])
        if not 0.75 < abs(turn) / abs(turns[number]) < 1.33:
            support = merit = 0.0
        centres[number], turns[number], scores[0, number], scores[1, number] = centre, turn, support, merit
        failures = 0 if merit >= _PROMISING else failures + 1
        if failures > _PATIENCE:
            break
        if merit >= _SURE:
            for edgel in matched:
                if edgel >= 0:
                    x, y = int(edgels[edgel].real), int(edgels[edgel].imag)
                    for i in range(max(y - 2, 0), min(y + 3, height)):
                        for j in range(max(x - 2, 0), min(x + 3, width)):
                            if index[i, j] >= 0:
                                taken[index[i, j]] = 1
    return scores
