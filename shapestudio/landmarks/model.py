"""What a class knows of its landmarks, and proposing them on an object."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from shapestudio.annotations import Annotation
from shapestudio.errors import require
from shapestudio.geometry.strokes import distances
from shapestudio.landmarks.carrying import Way, matched_closely, ways_to_lie
from shapestudio.landmarks.confidence import confidences
from shapestudio.landmarks.examples import Examples
from shapestudio.landmarks.filters import Filters
from shapestudio.landmarks.marking import is_open, keypoints_of, scores_of
from shapestudio.landmarks.sides import is_pairing
from shapestudio.landmarks.surroundings import Surroundings
from shapestudio.networks.large.weights import DINO

SMALLEST_BOX = 4
"""Pixels. A box that is narrower or lower, on the image, shows nothing to place a landmark by."""
PULL = 0.1
"""In diagonals: a landmark that a person has placed takes those as near along with it."""
BEYOND = 0.02
"""In diagonals. A landmark that lies further outside the image is not given."""


@dataclass(frozen=True, eq=False)
class LandmarkModel:
    names: tuple[str, ...]
    twins: tuple[int, ...]
    """The landmark that each becomes in a mirror."""
    examples: Examples
    filters: Filters

    def __post_init__(self) -> None:
        counts = {len(self.names), self.examples.landmarks.shape[1], self.filters.gains.shape[1]}
        require(len(counts) == 1 and is_pairing(self.twins, len(self.names)), "the list of landmarks")

    def require(self) -> None:
        if self.examples.large:
            DINO.require()

    def for_names(self, names: Sequence[str]) -> "LandmarkModel":
        """For objects whose landmarks are listed so. Those that only the model knows come after them.

        As many names, of which none is the model's, are taken to mean its landmarks in their order.
        """
        if len(names) == len(self.names) and (tuple(names) == self.names or not set(names) & set(self.names)):
            return replace(self, names=tuple(names))
        names = (*names, *(one for one in self.names if one not in names))
        places = [self.names.index(one) if one in self.names else -1 for one in names]
        twins = [
            places.index(self.twins[old]) if places.index(old) == new and old >= 0 else new
            for new, old in enumerate(places)
        ]
        landmarks = self.examples.landmarks[:, places] * (np.array(places) >= 0)[:, None]
        filters = Filters(self.filters.weights[:, places], self.filters.gains[:, places])
        return LandmarkModel(names, tuple(twins), replace(self.examples, landmarks=landmarks), filters)

    def propose(self, rgb: np.ndarray, one: Annotation) -> Annotation:
        """The object with its open landmarks proposed. Those that a person has placed stay, and guide the others."""
        count, size = len(self.names), np.array(rgb.shape[1::-1])
        wanted, visible = is_open(one, count), one.box.clipped(*size)
        if not wanted[:count].any() or one.crowd or min(visible.width, visible.height) < SMALLEST_BOX:
            return one
        keypoints, scores = keypoints_of(one, count), scores_of(one, count)
        placed = np.where((keypoints[:, 2:] > 0) & ~wanted[:, None], keypoints[:, :2], np.nan)[:count]
        points, confidence = self._located(Surroundings(rgb, one.box), placed)
        inside = np.clip(points, 0, size)
        is_given = np.linalg.norm(points - inside, axis=1) <= BEYOND * np.hypot(one.box.width, one.box.height)
        for place in np.flatnonzero(wanted[:count]):
            keypoints[place] = (*inside[place].round(2), 2) if is_given[place] else 0
            scores[place] = round(float(confidence[place]), 4) if is_given[place] else 0.0
        return replace(one, keypoints=keypoints, keypoint_scores=tuple(scores))

    def _located(self, around: Surroundings, placed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each landmark in pixels, or NaN, and its confidence."""
        orders = np.array([range(len(self.twins)), self.twins])
        ways = ways_to_lie(self.examples, around, placed[orders])
        way = matched_closely(self.examples, around, ways[0][0])
        placement, order = way.placement, orders[int(way.placement.mirrored)]
        carried, known = placement.to_model(way.points), placement.to_model(placed[order])
        free = np.isnan(known[:, 0]) & ~np.isnan(carried[:, 0])
        if not free.any():
            return np.full_like(placed, np.nan), np.zeros(len(placed))
        refined = self.filters.refine(around, placement, _pulled(carried, known), free)

        def as_seen(rival: Way) -> np.ndarray:
            return placement.to_model(rival.points[orders[int(rival.placement.mirrored)]][order])

        rivals = [(as_seen(rival), probability) for rival, probability in ways]
        confidence = confidences(carried, way.likeness, refined, rivals)
        return placement.to_image(refined.points)[order], confidence[order]


def _pulled(carried: np.ndarray, known: np.ndarray) -> np.ndarray:
    errors = known - carried
    held = ~np.isnan(errors[:, 0])
    near = np.exp(-((distances(carried, carried[held]) / PULL) ** 2) / 2)
    return carried + near @ errors[held] / (0.5 + near.sum(axis=1, keepdims=True))
