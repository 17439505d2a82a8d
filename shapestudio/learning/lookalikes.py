"""Objects that have no box yet. In an unfinished image they must not be learned as background."""

from collections.abc import Sequence

import numpy as np

from shapestudio.detection.evidence import whole_chains
from shapestudio.detection.maps import Peak
from shapestudio.detection.template import Template
from shapestudio.features.contours import Contours
from shapestudio.geometry.placement import Placement
from shapestudio.lazy import lazy
from shapestudio.learning.examples import Example, spread
from shapestudio.learning.members import Member

WINDOW_SCORE = -0.2
"""An SVM's value. A first filter puts new objects a little under its boundary at 0."""
SHAPE_SHARE = 0.85
"""Of how well the shape fits the boxed objects."""
MATCHED_PEAKS = 12
"""Of an image's best windows. Matching costs too much to ask of them all."""
REFERENCES = 8
"""Training boxes: enough for a median of how well the shape fits."""


class Lookalikes:
    """A first window filter knows few examples, so the shape gives a second opinion."""

    def __init__(self, template: Template, members: Sequence[Member]) -> None:
        self._template, self._references = template, spread(members, REFERENCES)

    def among(self, peaks: Sequence[Peak], example: Example) -> list[Peak]:
        """`peaks` are in order of their scores."""
        return [
            peak
            for rank, peak in enumerate([] if example.finished else peaks)
            if peak.value > WINDOW_SCORE
            or (rank < MATCHED_PEAKS and self._fit(example.scene, peak.placement) > self._good_fit)
        ]

    @lazy
    def _good_fit(self) -> float:
        fits = [self._fit(one.training_box.contours, one.placement(self._template.box)) for one in self._references]
        return SHAPE_SHARE * float(np.median(fits))

    def _fit(self, contours: Contours, placement: Placement) -> float:
        match = self._template.match(contours, placement)
        return float(match.masses.mean()) + whole_chains(match, contours)
