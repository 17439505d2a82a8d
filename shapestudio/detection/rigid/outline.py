"""A part's outline in model units, and points along it.

Here a point or a direction is a complex number, x + iy. The outline's centre is 0, and its furthest point lies at 1/2.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import cv2
import numpy as np

from shapestudio.geometry.complex_points import as_complex, as_points
from shapestudio.geometry.strokes import is_closed, walked

if TYPE_CHECKING:
    import shapely

_MAP_SIDE, _MAP_SPAN = 768, 1.5
"""Pixels, and model units."""
_MOST_LEVERAGE = 8.0
"""Times the usual: no short stretch may outweigh the rest."""


def dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first * np.conj(second)).real


@dataclass(frozen=True)
class Pose:
    """Maps model units to pixels: mirror left to right, multiply by `turn`, add `centre`."""

    centre: complex
    turn: complex
    mirrored: bool = False

    @property
    def size(self) -> float:
        """Pixels across the circle around the part."""
        return abs(self.turn)

    def points(self, points: np.ndarray) -> np.ndarray:
        return self.centre + self.turn * (-np.conj(points) if self.mirrored else points)

    def directions(self, directions: np.ndarray) -> np.ndarray:
        return (self.points(directions) - self.centre) / self.size

    def to_model(self, points: np.ndarray) -> np.ndarray:
        unturned = (points - self.centre) / self.turn
        return -np.conj(unturned) if self.mirrored else unturned

    def turned(self, angle: float, pivot: complex = 0) -> "Pose":
        """Turned by so many radians about a point of the model."""
        fixed, by = complex(self.points(np.array(pivot))), complex(np.exp(1j * angle))
        return Pose(fixed + by * (self.centre - fixed), by * self.turn, self.mirrored)

    @property
    def matrix(self) -> np.ndarray:
        """(2, 3)"""
        return as_points(self.points(np.array([1, 1j, 0])) - (self.centre, self.centre, 0)).T


@dataclass(frozen=True, eq=False)
class Samples:
    """Evenly spaced points, in order along each stroke."""

    points: np.ndarray
    normals: np.ndarray
    """Out of the material, where the stroke is closed."""
    lengths: np.ndarray
    """Of the stretch that each stands for."""
    strokes: np.ndarray
    """The index of each one's stroke."""

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, chosen: np.ndarray | slice) -> "Samples":
        return Samples(self.points[chosen], self.normals[chosen], self.lengths[chosen], self.strokes[chosen])

    def by_stroke(self) -> list[np.ndarray]:
        """The indices of each stroke's samples."""
        return np.split(np.arange(len(self)), np.flatnonzero(np.diff(self.strokes)) + 1)

    @property
    def mirrored(self) -> "Samples":
        return Samples(-np.conj(self.points), -np.conj(self.normals), self.lengths, self.strokes)

    def weights(self) -> np.ndarray:
        """They add up to 1. Half goes by length, and half by how much a point says about the pose.

        So the ends of a rod count, although any two parallel lines would match the rest of it.
        """
        rows = motions(self.points, self.normals)
        information = (rows.T * self.lengths) @ rows / self.lengths.sum()
        # Turning a disc moves nothing, and that must not make noise important.
        leverage = ((rows @ np.linalg.inv(information + 2e-3 * np.eye(4))) * rows).sum(axis=1)
        weights = self.lengths * (1 + np.minimum(leverage / leverage.mean(), _MOST_LEVERAGE))
        return weights / weights.sum()

    @property
    def emphases(self) -> np.ndarray:
        """Each point's weight over its share of the length. A rod's ends have the most."""
        return self.weights() * self.lengths.sum() / self.lengths

    def spread(self, count: int) -> np.ndarray:
        """The indices of so many points of equal weight. One may occur twice."""
        return np.searchsorted(self.weights().cumsum(), (np.arange(count) + 0.5) / count)


def motions(points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """(n, 4): how far each point moves along its normal as the part shifts across and down, grows, and turns."""
    moment = np.conj(points) * normals
    return np.column_stack([normals.real, normals.imag, moment.real, moment.imag])


def sample(strokes: Sequence[np.ndarray], spacing: float) -> Samples:
    """Strokes have the material on their right, as `oriented` leaves them."""
    pieces = []
    for index, stroke in enumerate(strokes):
        along, corners = walked(stroke), as_complex(stroke)
        count = max(round(along[-1] / spacing), 8 if is_closed(stroke) else 1)
        places = np.interp(np.linspace(0, along[-1], 2 * count + 1), along, corners)
        normals = np.exp(1j * np.angle(np.diff(places[::2]) * -1j))
        pieces.append((places[1::2], normals, np.full(count, along[-1] / count), np.full(count, index)))
    return Samples(*map(np.concatenate, zip(*pieces, strict=True)))


def oriented(strokes: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Outer rings run clockwise on the screen, and holes the other way."""
    rings = {index: stroke.astype(np.float32) for index, stroke in enumerate(strokes) if is_closed(stroke)}
    lows, highs = (np.array([bound(one, axis=0) for one in strokes]) for bound in (np.min, np.max))

    def is_hole(index: int) -> bool:
        # Rings may touch, so several points are asked.
        points = rings[index][:: max(len(rings[index]) // 5, 1)][:5].tolist()
        encloses = (lows <= lows[index]).all(axis=1) & (highs >= highs[index]).all(axis=1)
        others = (rings[other] for other in np.flatnonzero(encloses).tolist() if other != index and other in rings)
        return sum(sum(cv2.pointPolygonTest(ring, one, False) for one in points) > 0 for ring in others) % 2 == 1

    return [
        stroke[::-1]
        if index in rings and (cv2.contourArea(rings[index], oriented=True) < 0) != is_hole(index)
        else stroke
        for index, stroke in enumerate(strokes)
    ]


def segment_tree(strokes: Sequence[np.ndarray]) -> "shapely.STRtree":
    """For exact distances from the outline."""
    import shapely

    ends = np.concatenate([np.stack([one[:-1], one[1:]], axis=1) for one in strokes])
    return shapely.STRtree(np.asarray(shapely.linestrings(ends)))


@dataclass(frozen=True, eq=False)
class DepthMap:
    """How far points lie inside the material, to about a five-hundredth of the part's size. Negative outside."""

    values: np.ndarray

    @classmethod
    def of(cls, strokes: Sequence[np.ndarray]) -> "DepthMap":
        lines, material = np.ones((2, _MAP_SIDE, _MAP_SIDE), np.uint8)
        drawn = [np.round(((one / _MAP_SPAN + 0.5) * _MAP_SIDE - 0.5) * 16).astype(np.int32) for one in strokes]
        cv2.polylines(lines, drawn, False, 0, shift=4)
        if rings := [one for one, stroke in zip(drawn, strokes, strict=True) if is_closed(stroke)]:
            cv2.fillPoly(material, rings, 0, shift=4)
        distances = cv2.distanceTransform(lines, cv2.DIST_L2, 5) * (_MAP_SPAN / _MAP_SIDE)
        return cls(np.where(material, -distances, distances))

    def at(self, points: np.ndarray) -> np.ndarray:
        places = (points / _MAP_SPAN + (0.5 + 0.5j)) * _MAP_SIDE
        rows, columns = (
            np.minimum(np.maximum(axis, 0), _MAP_SIDE - 1).astype(int) for axis in (places.imag, places.real)
        )
        return self.values[rows, columns]
