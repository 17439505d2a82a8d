"""TPS-RPM: deform a shape onto edgels by deterministic annealing, keeping every iteration."""

from dataclasses import dataclass

import numpy as np

from shapestudio.errors import require
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.placement import Placement
from shapestudio.geometry.strokes import unit
from shapestudio.lazy import lazy
from shapestudio.matching import kernels
from shapestudio.matching.shape import VALID_DEVIATIONS, Shape

SURROUNDINGS = 0.4
"""Model units around the placed shape in which edgels count: as far as a match moves."""
EDGEL_SPACING = 0.02
"""Edgels are taken about this far apart, so that a match costs the same at any size."""
PIXELS_PER_EDGEL = 1.1
"""The mean step along a chain, between 1 for a level line and √2 for a diagonal."""


@dataclass(frozen=True)
class Schedule:
    """How the temperature falls. `first` and `last` are √T in model units."""

    first: float = 0.07
    last: float = 0.02
    steps: int = 12
    bending: float = 0.3
    """The penalty on bending energy, over T."""
    affine: float = 1.0
    """The penalty on the affine part's distance from the start, over T."""

    def __post_init__(self) -> None:
        require(0 < self.last <= self.first <= 1 and 1 < self.steps <= 1000, "the schedule")
        require(0 < self.bending < 1e6 and 0 < self.affine < 1e6, "the stiffness")


@dataclass(frozen=True, eq=False)
class Iteration:
    """One iteration as it is drawn, in image pixels."""

    radius: float
    """√T."""
    points: np.ndarray
    targets: np.ndarray
    """Y, after the shape constraint."""
    masses: np.ndarray
    """(k,) how much of each point is matched; the rest is its outlier entry."""
    pairs: np.ndarray
    """(m, 2) indices of a point and an edgel, for each entry of M."""
    weights: np.ndarray
    energy: float
    """The mean of M's squared distances, plus the spline's penalty on bending, in model units."""


@dataclass(frozen=True, eq=False)
class Match:
    """A whole annealing. Its last iteration is the result."""

    shape: Shape
    placement: Placement
    schedule: Schedule
    edgels: np.ndarray
    """(n, 5) in model units: x, y, tangent, strength × length."""
    sources: np.ndarray
    """(n,) each edgel's index among those of the image, which are in order along their chains."""
    grid: tuple[np.ndarray, np.ndarray]
    resolution: float
    """The distance between neighbouring edgels of the image, in model units."""
    sigmas: np.ndarray
    """√T at each iteration, in model units."""
    coefficients: np.ndarray
    targets: np.ndarray

    def __len__(self) -> int:
        return len(self.sigmas)

    @lazy
    def deformed(self) -> np.ndarray:
        """The matched points in model units."""
        return self.shape.basis_at_points[0] @ self.coefficients[-1]

    @lazy
    def points(self) -> np.ndarray:
        """The matched points in image pixels."""
        return self.placement.to_image(self.deformed)

    @property
    def tangents(self) -> np.ndarray:
        return unit(self.shape.basis_at_points[1] @ self.coefficients[-1]) @ self.placement.rotation

    @property
    def masses(self) -> np.ndarray:
        return self.targets[-1, :, 2]

    @property
    def affine(self) -> np.ndarray:
        return self.coefficients[-1, 1:3]

    @property
    def scale(self) -> float:
        """How much larger the shape ended than it started."""
        (a, b), (c, d) = self.affine.tolist()
        return max(abs(a * d - b * c) ** 0.5, 1e-3)

    @property
    def edgel_points(self) -> np.ndarray:
        """X, in image pixels."""
        return self.placement.to_image(self.edgels[:, :2])

    @property
    def pose(self) -> np.ndarray:
        """(2, 3): the affine map from the model's plane to pixels that comes nearest to the match."""
        plane = np.column_stack([self.shape.points, np.ones(len(self.points))])
        return np.linalg.lstsq(plane, self.points)[0].T

    def bending(self, iteration: int = -1) -> float:
        return float(self.shape.basis.energies @ (self.coefficients[iteration] ** 2).sum(axis=1))

    def warp(self, points: np.ndarray, iteration: int = -1) -> np.ndarray:
        """Where an iteration's spline takes any points of the model's plane, in image pixels."""
        return self.placement.to_image(self.shape.basis.at(points) @ self.coefficients[iteration])

    def correspondences(self, index: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """M as row starts, columns and values. It is not stored: the annealing's kernel finds it again."""
        points, tangents = (kernels.apply_spline(one, self.coefficients[index]) for one in self.shape.basis_at_points)
        return kernels.correspond(points, tangents, self.edgels, *self.grid, float(self.sigmas[index]))

    def iteration(self, index: int) -> Iteration:
        points, sigma = self.shape.basis_at_points[0] @ self.coefficients[index], float(self.sigmas[index])
        starts, columns, weights = self.correspondences(index)
        rows = np.repeat(np.arange(len(points)), np.diff(starts))
        misfit = weights @ ((self.edgels[columns, :2] - points[rows]) ** 2).sum(axis=1) / len(points)
        return Iteration(
            radius=sigma * self.placement.size,
            points=self.placement.to_image(points),
            targets=self.placement.to_image(self.targets[index, :, :2]),
            masses=self.targets[index, :, 2],
            pairs=np.column_stack([rows, columns]),
            weights=weights,
            energy=float(misfit + self.schedule.bending * sigma**2 * self.bending(index)),
        )


def match_shape(
    shape: Shape,
    placement: Placement,
    points: np.ndarray,
    tangents: np.ndarray,
    strengths: np.ndarray,
    *,
    pixel: float = 1.0,
    constraint: str = "soft",
    schedule: Schedule = Schedule(),
) -> Match:
    """Match a placed shape to edgels that are in order along their chains, about `pixel` apart.

    `constraint` is "soft", "hard" or "none". A shape without modes is never constrained.
    """
    step = PIXELS_PER_EDGEL * pixel / placement.size
    stride = max(1, int(EDGEL_SPACING / step))
    local = placement.to_model(np.ascontiguousarray(points[::stride]))
    extent = Box.around(shape.points * (placement.stretch, 1 / placement.stretch))
    near = np.flatnonzero(extent.grown(SURROUNDINGS).contains(local) & (strengths[::stride] > 0))
    turned = tangents.take(near * stride, axis=0) @ placement.rotation.T
    edgels = np.column_stack([local.take(near, axis=0), turned, strengths[near * stride] * (stride * step)])
    order, starts, grid = kernels.sort_into_grid(edgels)
    edgels = edgels.take(order, axis=0)

    last = min(max(schedule.last, 0.8 * step), schedule.first)
    sigmas = schedule.first * (last / schedule.first) ** (np.arange(schedule.steps) / (schedule.steps - 1))
    pulls = (sigmas / sigmas[0]) ** 2 if constraint == "soft" else np.full(len(sigmas), float(constraint == "hard"))
    stiffness = schedule.bending * shape.basis.energies
    stiffness[1:3] = schedule.affine
    coefficients, targets = kernels.anneal(
        np.ascontiguousarray(shape.points),
        *shape.basis_at_points,
        shape.basis_at_points[0].T.copy(),
        shape.flat_modes,
        VALID_DEVIATIONS * np.sqrt(shape.variances),
        edgels,
        starts,
        grid,
        sigmas,
        pulls * bool(len(shape.variances)),
        np.outer(sigmas**2, stiffness),
        float(placement.stretch),
    )
    return Match(
        shape, placement, schedule, edgels, near[order] * stride, (starts, grid), step, sigmas, coefficients, targets
    )
