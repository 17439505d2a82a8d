"""In which view and stance a shape should start on an object, from all of them at once."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

import numpy as np

from shapestudio.detection.combined.view import View
from shapestudio.detection.maps import Peak
from shapestudio.features.cells import ORIENTATIONS, Cells, orientation_map
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.placement import Stance

SAME_SLANT = 0.55
"""Two axes, as a sighting has them, that lie further apart belong to different stances."""
NUDGES = np.array([[0, 0, 0, 0], *np.eye(4), *-np.eye(4)]) * (0.08, 0.08, 0.14, 0.1)
"""Of x and y in object sizes, of the logarithm of the size, and of that of the stretch: half a cell at the rim."""
FEWEST_TRIED = 4
"""The stances of a long object: either way along its axis, and mirrored."""


@dataclass(frozen=True, eq=False)
class Starts:
    """Of one view. The arrays have a row for each stance, and are in model units."""

    view: View
    index: int
    stances: Sequence[Stance]
    upright: np.ndarray
    extents: np.ndarray
    """(n, 4): the box that is drawn around the shape."""
    axes: np.ndarray
    places: np.ndarray
    """(n, cells, 2): those of the window filter."""
    weights: np.ndarray
    """(n, cells · channels): the filter's, with its edges turned."""

    @classmethod
    def of(cls, view: View, index: int, stances: Sequence[Stance]) -> "Starts":
        points, turns = view.template.shape.points, np.array([one.at(0, 0, 1).rotation for one in stances])
        turned, own = points @ turns, Box.around(points)
        slack = (view.template.box.width + view.template.box.height - own.width - own.height) / 4
        extents = np.hstack([turned.min(axis=1) - slack, turned.max(axis=1) + slack])
        around = (turned - turned.mean(axis=1, keepdims=True)) @ (1, 1j)
        axes = (around**2).sum(axis=1) / (np.abs(around) ** 2).sum(axis=1)
        weights = np.repeat(view.window.weights.reshape(1, -1, view.window.weights.shape[2]), len(stances), axis=0)
        for own_weights, one in zip(weights, stances, strict=True):
            own_weights[:, :ORIENTATIONS] = own_weights[:, :ORIENTATIONS] @ orientation_map(one.angle, one.mirrored)
        places = view.window.grid.centres @ turns
        upright, axes = np.array([not one.angle for one in stances]), np.column_stack([axes.real, axes.imag])
        return cls(view, index, stances, upright, extents, axes, places, weights.reshape(len(stances), -1))

    def best(self, cells: Cells, box: Box, axis: np.ndarray | None, count: int) -> list[Peak]:
        """So many, by their window scores. An object's axis, if known, saves trying most stances of a long shape."""
        rows = np.arange(len(self.stances))
        if axis is not None and len(rows) > FEWEST_TRIED:
            apart = np.hypot(*(self.axes - axis).T)
            rows = np.flatnonzero(
                apart <= max(np.partition(apart, FEWEST_TRIED - 1)[FEWEST_TRIED - 1], apart.min() + SAME_SLANT / 3)
            )
        extents, template, window = self.extents[rows], self.view.template, self.view.window
        sizes = (box.width + box.height) / (extents[:, 2:] - extents[:, :2]).sum(axis=1)
        scales = sizes.repeat(2).reshape(-1, 2)
        centres = box.centre - scales * (extents[:, :2] + extents[:, 2:]) / 2
        # Upright, the model's box is stretched to the object's.
        upright = self.upright[rows]
        scales[upright], centres[upright] = (
            (box.width / template.box.width, box.height / template.box.height),
            box.centre,
        )
        places = self.places[rows] * scales[:, None] + centres[:, None]
        values = cells.sample(places.reshape(-1, 2), window.cell * median(sizes.tolist()))
        scores = np.vecdot(values.reshape(len(rows), -1), self.weights[rows])

        def peak(i: int) -> Peak:
            stance = self.stances[rows[i]]
            placement = (
                template.placed_in(box, stance) if upright[i] else stance.at(*centres[i].tolist(), sizes[i].item())
            )
            return Peak(placement, float(scores[i]), box, self.index)

        return [peak(i) for i in np.argsort(-scores, kind="stable")[:count].tolist()]

    def nudged(self, cells: Cells, start: Peak, rounds: int = 2) -> Peak:
        """Moved and resized to where the window scores best, since a box is only roughly the shape's."""
        first, window = start.placement, self.view.window
        weights = self.weights[self.stances.index(Stance(first.angle, first.mirrored))]

        def scores(moves: np.ndarray) -> np.ndarray:
            scales = np.exp(moves[:, 2:3] + moves[:, 3:] * (1, -1)) * (first.stretch, 1 / first.stretch)
            places = first.to_image(window.grid.centres * scales[:, None] + moves[:, None, :2])
            values = cells.sample(places.reshape(-1, 2), window.cell * first.size)
            return values.reshape(len(moves), -1) @ weights

        move = np.zeros(4)
        for _ in range(rounds):
            tried = scores(move + NUDGES)
            here, ahead, behind = tried[0], tried[1:5], tried[5:]
            move += NUDGES[1:5].diagonal() * np.clip(
                (ahead - behind) / np.maximum(2 * (2 * here - ahead - behind), 1e-3), -1, 1
            )
        x, y = first.to_image(move[:2]).tolist()
        moved = replace(first, x=x, y=y, size=first.size * math.exp(move[2]), stretch=first.stretch * math.exp(move[3]))
        return Peak(moved, float(scores(move[None])[0]), start.box, start.view)
