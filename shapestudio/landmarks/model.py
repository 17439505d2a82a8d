"""What a class knows of its landmarks, and proposing them on an object."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

import numpy as np

from shapestudio.annotations import Annotation
from shapestudio.errors import require
from shapestudio.geometry.strokes import distances
from shapestudio.landmarks.carrying import Way, matched_closely, ways_to_lie
from shapestudio.landmarks.confidence import confidences
from shapestudio.landmarks.examples import Examples
from shapestudio.landmarks.filters import Filters
from shapestudio.landmarks.marking import is_open, keypoints_of, scores_of
from shapestudio.landmarks.outline_points import MeanOutline
from shapestudio.landmarks.sides import is_pairing
from shapestudio.landmarks.surroundings import Surroundings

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
    outline: MeanOutline | None = None
    """That of the examples, with their landmarks."""

    def __post_init__(self) -> None:
        counts = {len(self.names), self.examples.landmarks.shape[1], self.filters.gains.shape[1]}
        counts |= {len(self.outline.landmarks)} if self.outline else set()
        require(len(counts) == 1 and is_pairing(self.twins, len(self.names)), "the list of landmarks")

    def with_small_networks(self) -> "LandmarkModel":
        return replace(self, examples=replace(self.examples, large=None))

    def for_names(self, names: Sequence[str], *, named: bool = True) -> "LandmarkModel":
        """For a file that lists its landmarks so. Those that only the model knows come after them.

        Where they are not `named` but only numbered, or the model's are, as many landmarks are the same in their order.
        """
        is_numbered = self.names == tuple(str(place + 1) for place in range(len(self.names)))
        if len(names) == len(self.names) and (not named or (is_numbered and not set(names) & set(self.names))):
            return replace(self, names=tuple(names)) if named else self
        return self.only((*names, *(one for one in self.names if one not in names)))

    def as_renamed(self, names: Sequence[str]) -> "LandmarkModel":
        """For a class whose list has been edited since. A new name in the very place of an old one means the same."""
        renamed = list(self.names)
        for kind, start, stop, first, last in SequenceMatcher(None, self.names, names, False).get_opcodes():
            if kind == "replace" and stop - start == last - first and not set(names[first:last]) & set(self.names):
                renamed[start:stop] = names[first:last]
        return replace(self, names=tuple(renamed)).only(names) if names else self

    def only(self, names: Sequence[str]) -> "LandmarkModel":
        """With just these landmarks, in this order. One that it does not know is never given."""
        if tuple(names) == self.names:
            return self
        places = np.array([self.names.index(one) if one in self.names else -1 for one in names])
        new = {old: place for place, old in enumerate(places.tolist())}
        is_known = np.array([old >= 0 and new[old] == place for place, old in enumerate(places.tolist())])
        twins = [new.get(self.twins[old], place) if is_known[place] else place for place, old in enumerate(places)]
        return LandmarkModel(
            tuple(names),
            tuple(twins),
            replace(self.examples, landmarks=self.examples.landmarks[:, places] * is_known[:, None]),
            Filters(self.filters.weights[:, places], self.filters.gains[:, places]),
            self.outline and replace(self.outline, landmarks=self.outline.landmarks[places] * is_known[:, None]),
        )

    def propose(self, rgb: np.ndarray, one: Annotation) -> Annotation:
        """The object with its open landmarks proposed. Those that a person has placed stay, and guide the others."""
        count, size = len(self.names), (rgb.shape[1], rgb.shape[0])
        wanted = is_open(one, count)
        if not wanted[:count].any() or not can_have_landmarks(one, size):
            return one
        keypoints, scores = keypoints_of(one, count), scores_of(one, count)
        placed = np.where((keypoints[:, 2:] > 0) & ~wanted[:, None], keypoints[:, :2], np.nan)[:count]
        points, confidence = self._located(Surroundings(rgb, one.box), placed)
        inside = np.clip(points, 0, size)
        is_given = np.linalg.norm(points - inside, axis=1) <= BEYOND * np.hypot(one.box.width, one.box.height)
        for place in np.flatnonzero(wanted[:count]):
            keypoints[place] = (*inside[place].round(2), 2) if is_given[place] else 0
            scores[place] = max(round(float(confidence[place]), 4), 1e-4) if is_given[place] else 0.0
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


def can_have_landmarks(one: Annotation, size: tuple[int, int] | None) -> bool:
    visible = one.box.clipped(*size) if size else one.box
    return not one.crowd and min(visible.width, visible.height) >= SMALLEST_BOX


def _pulled(carried: np.ndarray, known: np.ndarray) -> np.ndarray:
    errors = known - carried
    held = ~np.isnan(errors[:, 0])
    near = np.exp(-((distances(carried, carried[held]) / PULL) ** 2) / 2)
    return carried + near @ errors[held] / (0.5 + near.sum(axis=1, keepdims=True))
