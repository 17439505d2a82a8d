"""One part as it was found and measured."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from shapestudio.detection.rigid.deviations import Departures, find_departures
from shapestudio.detection.rigid.edges import Pyramid
from shapestudio.detection.rigid.extras import ExtraEdge, find_extras
from shapestudio.detection.rigid.fitting import Fit, at_size, refit
from shapestudio.detection.rigid.neighbours import Neighbours
from shapestudio.detection.rigid.outline import dot
from shapestudio.detection.rigid.report import State


@dataclass(frozen=True, eq=False)
class Measured:
    fit: Fit
    departures: Departures
    extras: Sequence[ExtraEdge]

    @property
    def visible(self) -> float:
        """The share of the outline's length that is not hidden."""
        return float(np.average(self.departures.states != State.HIDDEN, weights=self.fit.expected.samples.lengths))

    @property
    def worst(self) -> tuple[float, complex, str]:
        """The largest departure in pixels, its place, and its kind."""
        distances = np.nan_to_num(self.departures.distances)
        at = int(np.abs(distances).argmax())
        kind = "too much material" if distances[at] > 0 else "too little material"
        kind = "missing edge" if self.departures.states[at] == State.MISSING else kind
        found = [(abs(distances[at]), self.fit.points[at], kind)]
        found += [(one.depths.max(), one.points[one.depths.argmax()], "extra edge") for one in self.extras]
        distance, place, kind = max(found, key=lambda one: one[0])
        return float(distance), complex(place), kind


def measure(fit: Fit, others: Sequence[Fit], pyramid: Pyramid, size: float | None) -> Measured:
    """`others` are all the parts in the image, and `size` is the part's in pixels if the camera's scale is known."""
    neighbours, first = Neighbours.of(fit, others), fit
    departures = find_departures(fit, pyramid, neighbours)
    extras = find_extras(fit, departures, pyramid, neighbours)
    if (fit.expected.resolved & ~departures.sound).any():
        fit = refit(fit, "Fitted without what is hidden or faulty", departures.sound)
    if size:
        fit = at_size(fit, size, departures.sound)
    distances = departures.distances - dot(fit.points - first.points, fit.normals)
    return Measured(fit, replace(departures, distances=distances), extras)
