"""Thin-plate splines in a small basis: the affine maps and the smoothest ways of bending."""

from dataclasses import dataclass

import numpy as np

BENDING_MODES = 24
"""The smoothest ones. Finer bending is too stiff to be used, and a fit's cost grows with their square."""
AFFINE = 3
"""The basis functions 1, x and y."""


@dataclass(frozen=True, eq=False)
class SplineBasis:
    """A spline is `at(points) @ coefficients`, for coefficients (size, 2).

    Their first rows are the translation and the (2, 2) affine part.
    """

    controls: np.ndarray
    kernel_weights: np.ndarray
    affine_corrections: np.ndarray
    energies: np.ndarray
    """(size,): the bending energy trace(wᵀΦw) is Σ energies · coefficients²."""

    def at(self, points: np.ndarray) -> np.ndarray:
        affine = _affine_columns(points)
        return np.hstack(
            [affine, _kernel(points, self.controls) @ self.kernel_weights - affine @ self.affine_corrections]
        )

    def slopes(self, points: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """The basis functions' derivatives along a direction at each point."""
        step = 1e-3
        return (self.at(points + step * directions) - self.at(points - step * directions)) / (2 * step)


def spline_basis(controls: np.ndarray, modes: int = BENDING_MODES) -> SplineBasis:
    """At the control points the bending functions are orthogonal to each other and to the affine ones."""
    affine, gram = _affine_columns(controls), _kernel(controls, controls)
    free = np.linalg.qr(affine, mode="complete")[0][:, AFFINE:]
    values, vectors = np.linalg.eigh(free.T @ gram @ free)
    kept = np.flatnonzero(values > 1e-8)[::-1][:modes]
    weights = free @ vectors[:, kept] * np.sqrt(len(controls)) / values[kept]
    corrections = np.linalg.lstsq(affine, gram @ weights, rcond=None)[0]
    return SplineBasis(controls, weights, corrections, np.r_[np.zeros(AFFINE), len(controls) / values[kept]])


def warp(points: np.ndarray, source: np.ndarray, target: np.ndarray, *, stiffness: float) -> np.ndarray:
    """Move points by the smooth spline that takes `source` (k, 2) about to `target` (k, 2)."""
    affine = _affine_columns(source)
    system = np.block(
        [
            [_kernel(source, source) + stiffness * len(source) * np.eye(len(source)), affine],
            [affine.T, -1e-6 * np.eye(AFFINE)],
        ]
    )
    solution = np.linalg.solve(system, np.vstack([target - source, np.zeros((AFFINE, 2))]))
    return points + _kernel(points, source) @ solution[:-AFFINE] + _affine_columns(points) @ solution[-AFFINE:]


def _affine_columns(points: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(points)), points])


def _kernel(points: np.ndarray, controls: np.ndarray) -> np.ndarray:
    """r² log r."""
    squared = points @ (-2 * controls.T)
    squared += (points**2).sum(axis=1, keepdims=True)
    squared += (controls**2).sum(axis=1)
    np.maximum(squared, 1e-20, out=squared)
    squared *= np.log(squared)
    return np.multiply(squared, 0.5, out=squared)
