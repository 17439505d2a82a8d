"""A rigid part's outline, coloured by how far it is from the drawing, and the steps of its fit."""

from dataclasses import dataclass

import numpy as np

from shapestudio.detection.rigid.report import PartReport, State
from shapestudio.geometry.strokes import tangents
from shapestudio.render.graphics import GREEN, PINK, SKY, VERMILION, WHITE, YELLOW

BLUE = "#4d6bff"
SCALE = (BLUE, SKY, GREEN, YELLOW, VERMILION)
"""From too little material to too much."""
BOUNDS = (-1, -0.5, 0.5, 1)
"""Between its colours, in tolerances."""
FAULT, HIDDEN = PINK, WHITE
USUAL_LIMIT = 1.0
"""Pixels. It stands in for a tolerance in the colours."""


@dataclass(frozen=True, eq=False)
class DrawnPart:
    """In pixels."""

    stretches: dict[str, list[np.ndarray]]
    """Of the drawing, by colour."""
    whiskers: dict[str, np.ndarray]
    """(n, 2, 2), by colour: from the drawing to the edge, where that is beyond the tolerance."""
    extras: np.ndarray
    """(n, 2): points of edges that the drawing does not have."""


@dataclass(frozen=True, eq=False)
class FitFrame:
    """One step of a fit, in pixels."""

    name: str
    strokes: list[np.ndarray]
    edges: np.ndarray
    """(n, 2): those that the step used."""
    spread: float
    """Their distance from the outline, as a root mean square; NaN without any."""

    @property
    def caption(self) -> str:
        return self.name + (f": {len(self.edges):,} edges, {self.spread:.2f} px off" if self.spread >= 0 else "")


def drawn_part(report: PartReport, limit: float) -> DrawnPart:
    colours = (*SCALE, FAULT, HIDDEN)
    stretches: dict[str, list[np.ndarray]] = {colour: [] for colour in colours}
    whiskers = {colour: np.zeros((0, 2, 2)) for colour in (SCALE[0], SCALE[-1])}
    for rows in (np.array(one) for one in report.inspection.profile if len(one) > 1):
        points, distances, states = rows[:, :2], rows[:, 2], rows[:, 3]
        kinds = np.select(
            [states == State.MISSING, states == State.HIDDEN], [5, 6], np.digitize(distances / limit, BOUNDS)
        )
        starts = np.r_[0, np.flatnonzero(np.diff(kinds)) + 1]
        for start, stop in zip(starts, [*starts[1:], len(kinds)], strict=True):
            stretches[colours[kinds[start]]].append(points[start : stop + 1])
        outwards = tangents(points)[:, ::-1] * (1, -1) * (-1 if report.inspection.mirrored else 1)
        lines = np.stack([points, points + distances[:, None] * outwards], axis=1)
        whiskers = {
            colour: np.concatenate([own, lines[kinds == colours.index(colour)]]) for colour, own in whiskers.items()
        }
    extras = np.array([row[:2] for one in report.inspection.extra_edges for row in one]).reshape(-1, 2)
    return DrawnPart(stretches, whiskers, extras)
