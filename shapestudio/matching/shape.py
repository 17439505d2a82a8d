"""A shape of oriented points on strokes, and the ways in which it may vary."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from shapestudio.errors import require
from shapestudio.geometry import strokes as curves
from shapestudio.geometry.silhouettes import closing_lines, find_holes
from shapestudio.lazy import lazy
from shapestudio.matching.spline import SplineBasis, spline_basis

VALID_DEVIATIONS = 3.0
"""Along each mode: the bounds of the valid shapes, as in the paper."""
KEPT_VARIANCE = 0.95
"""The share that the modes explain, as in the paper."""
MOST_MODES = 20
"""It bounds the cost of the shape constraint."""
MOST_POINTS = 2000
"""More than any setting gives. It bounds what a damaged file can ask for."""


@dataclass(frozen=True, eq=False)
class Shape:
    """In model units, in which the object is centred and about 1 across."""

    points: np.ndarray
    """(k, 2): the mean shape."""
    paths: tuple[np.ndarray, ...]
    """Each stroke as indices of points. A closed one repeats its first index."""
    modes: np.ndarray = field(default_factory=lambda: np.empty((0, 0, 2)))
    """(n, k, 2) orthonormal modes of variation, the largest first; none for a drawing."""
    variances: np.ndarray = field(default_factory=lambda: np.empty(0))
    total_variance: float = 0.0
    """Of the examples, with what the modes leave out. It is 0 if it is not known, as in models of format 1."""
    holes: tuple[int, ...] = ()
    """The indices of the paths that bound holes."""

    def __post_init__(self) -> None:
        count = len(self.points)
        require(self.points.shape == (count, 2) and count <= MOST_POINTS, "the shape")
        require(self.variances.ndim == 1 and (self.variances > 0).all(), "the variance of a mode")
        require(self.modes.ndim == 3 and self.modes.size == len(self.variances) * 2 * count, "a mode")
        require(self.total_variance >= 0, "the total variance")
        require(all(0 <= one < len(self.paths) for one in self.holes), "a hole")
        for path in self.paths:
            require(
                path.ndim == 1 and len(path) > 1 and path.dtype.kind == "i" and 0 <= path.min() <= path.max() < count,
                "a stroke",
            )

    @classmethod
    def sampled(cls, strokes: Sequence[np.ndarray], spacing: float) -> "Shape":
        points, paths, count = [], [], 0
        for stroke in strokes:
            even = curves.resample(stroke, spacing)
            closed = curves.is_closed(even)
            points.append(even[:-1] if closed else even)
            paths.append(count + np.arange(len(even)) % len(points[-1]))
            count += len(points[-1])
        return cls(np.concatenate(points), tuple(paths))

    def strokes(self, points: np.ndarray | None = None) -> list[np.ndarray]:
        """The curves through the mean's points, or through other places for them."""
        return [(self.points if points is None else points)[path] for path in self.paths]

    def instance(self, weights: Sequence[float] | np.ndarray) -> np.ndarray:
        """The points for weights of the first modes, each in standard deviations."""
        count = len(weights)
        if not count:
            return self.points
        return self.points + np.tensordot(np.asarray(weights) * np.sqrt(self.variances[:count]), self.modes[:count], 1)

    def weights(self, aligned: np.ndarray) -> np.ndarray:
        """The inverse of `instance`, for shapes (..., k, 2) that are aligned to the mean."""
        offsets = (aligned - self.points).reshape(*aligned.shape[:-2], self.points.size)
        return offsets @ self.flat_modes.T / np.sqrt(self.variances)

    def with_variation(self, examples: np.ndarray) -> "Shape":
        """The shape whose mean and modes are the principal components of aligned examples (n, k, 2)."""
        mean = examples.mean(axis=0)
        _, singular, axes = np.linalg.svd((examples - mean).reshape(len(examples), -1), full_matrices=False)
        variances = singular**2 / max(len(examples) - 1, 1)
        needed = int(np.searchsorted(variances.cumsum(), KEPT_VARIANCE * variances.sum())) + 1
        count = min(needed, MOST_MODES, int((variances > 1e-10).sum()))
        modes, total = axes[:count].reshape(count, *mean.shape), float(variances.sum())
        return Shape(np.ascontiguousarray(mean), self.paths, modes, variances[:count], total, self.holes)

    def without_variation(self) -> "Shape":
        return Shape(self.points, self.paths, holes=self.holes)

    def with_holes(self) -> "Shape":
        """The shape in which each ring that lies inside the others bounds a hole."""
        return replace(self, holes=find_holes(self.strokes()))

    @property
    def shares(self) -> np.ndarray:
        """Each mode's share of the total variance; none if that is not known."""
        return self.variances / self.total_variance if self.total_variance else np.empty(0)

    @lazy
    def flat_modes(self) -> np.ndarray:
        return np.ascontiguousarray(self.modes.reshape(len(self.variances), self.points.size))

    @lazy
    def tangents(self) -> np.ndarray:
        tangents = np.zeros_like(self.points)
        for path in self.paths:
            tangents[path] = curves.tangents(self.points[path])
        return tangents

    @lazy
    def spacing(self) -> float:
        return sum(map(curves.length, self.strokes())) / sum(len(path) - 1 for path in self.paths)

    @lazy
    def closing_lines(self) -> np.ndarray:
        return closing_lines(self.strokes())

    @lazy
    def basis(self) -> SplineBasis:
        return spline_basis(self.points)

    @lazy
    def basis_at_points(self) -> tuple[np.ndarray, np.ndarray]:
        """The spline basis at the points, and its slopes along their tangents."""
        return self.basis.at(self.points), self.basis.slopes(self.points, self.tangents)
