"""Warping the examples' grids onto an object's by robust point matching, with feature cells in place of edgels."""

from typing import NamedTuple

import numpy as np

from shapestudio.landmarks.looks import CELL, PLACES, SIDE, STEPS

REACHES = (0.12, 0.09, 0.07, 0.05, 0.04, 0.035, 0.035)
"""In diagonals: how far a cell looks for similar cells, in each step of the annealing."""
CONTRAST = 0.05
"""A cell that is more alike by this cosine attracts e times as much."""
KNOT_SPACING = 0.14
"""In diagonals, between the centres of the smooth bumps that a bend is made of. It is also their width."""
SHIFT, SHEAR, BEND = 0.1, 0.15, 0.035
"""The prior standard deviations of a warp's shift, linear part and bumps. The first and last are in diagonals."""
EVIDENCE = 40.0
"""An object's cells count as so many independent measurements."""
STRAIN = 0.002
"""The cosine that one unit of a bend's energy costs."""

_ALONG = np.arange(-3, 4) * KNOT_SPACING
_KNOTS = np.stack(np.meshgrid(_ALONG, _ALONG), axis=-1).reshape(-1, 2)


def _basis(points: np.ndarray) -> np.ndarray:
    """Scaled so that every coefficient is usually about 1."""
    bumps = np.exp(-((points[..., None, :] - _KNOTS) ** 2).sum(axis=-1) / (2 * KNOT_SPACING**2))
    return np.concatenate([np.full_like(points[..., :1], SHIFT), SHEAR * points, BEND * bumps], -1, dtype=np.float32)


class Bends(NamedTuple):
    """One for each example."""

    coefficients: np.ndarray
    likeness: np.ndarray
    """The mean cosine between its cells and those that they were led to, less the strain."""

    def carry(self, points: np.ndarray) -> np.ndarray:
        """Points (examples, n, 2) of the examples' planes, in the object's."""
        return points + _basis(points) @ self.coefficients


def bend(examples: np.ndarray, weights: np.ndarray, cells: np.ndarray) -> Bends:
    """For the examples' cells (e, cells, depth), how much each counts (e, cells), and the object's (cells, depth)."""
    used = np.argsort(-weights, axis=1, kind="stable")[:, : (weights > 0).sum(axis=1).max()]
    rows = np.arange(len(used))[:, None]
    weights, places, basis = weights[rows, used], PLACES[used], _basis(PLACES)[used]
    cosines = examples[rows, used] @ cells.T
    attraction = np.exp(cosines / CONTRAST).reshape(*used.shape, SIDE, SIDE)
    weighed = (basis * weights[..., None]).transpose(0, 2, 1)
    stiffness, moved = weighed @ basis, places
    for reach in REACHES:
        targets, _ = _attracted(attraction, moved, reach)
        system = stiffness + np.eye(basis.shape[2], dtype=np.float32) * (reach**2 / EVIDENCE)
        coefficients = np.linalg.solve(system, weighed @ (targets - places))
        moved = places + basis @ coefficients
    likeness = CONTRAST * (weights * np.log(_attracted(attraction, moved, 0.6 * CELL)[1])).sum(axis=1)
    return Bends(coefficients, likeness - STRAIN * (coefficients**2).sum(axis=(1, 2)))


def _attracted(attraction: np.ndarray, places: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray]:
    """The centre of the attraction around each place, and its mean there."""
    near = np.exp(-np.minimum((places[..., None] - STEPS) ** 2 / (2 * reach**2), 20))
    near /= near.sum(axis=-1, keepdims=True)
    both = np.stack([near, near * STEPS], axis=-1)
    moments = both[:, :, 1].swapaxes(2, 3) @ attraction @ both[:, :, 0]
    mass = moments[..., 0, 0]
    return np.stack([moments[..., 0, 1], moments[..., 1, 0]], axis=-1) / mass[..., None], mass


def rough_likeness(examples: np.ndarray, weights: np.ndarray, views: np.ndarray) -> np.ndarray:
    """(v, e): as `bend` would find it for the grids (v, cells, depth), if each cell could move to a neighbour."""
    grids = np.pad(views.reshape(len(views), SIDE, SIDE, -1), ((0, 0), (1, 1), (1, 1), (0, 0)), "edge")
    grids, theirs = grids.transpose(1, 2, 0, 3), examples.transpose(1, 2, 0).reshape(SIDE, SIDE, -1, len(examples))
    best = np.max([grids[y : y + SIDE, x : x + SIDE] @ theirs for y in range(3) for x in range(3)], axis=0)
    return np.einsum("cve,ec->ve", best.reshape(SIDE**2, len(views), -1), weights)
