"""An object's landmarks as a person edits them.

Each is *placed* (marked, without a score), *absent* (unmarked, without a score), or *open* (with a score). A model
writes only to open ones. One that is marked is then *proposed*.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shapestudio.annotations import DOUBTFUL, Annotation

MOST_LANDMARKS = 500
"""Of a class. Each adds up to 40 kB to a model, and a millisecond to every object."""


def keypoints_of(one: Annotation, count: int) -> np.ndarray:
    """A copy with at least so many rows."""
    own = np.zeros((0, 3)) if one.keypoints is None else one.keypoints
    return np.vstack([own, np.zeros((max(count - len(own), 0), 3))])


def scores_of(one: Annotation, count: int) -> list[float | None]:
    """One for each row of `keypoints_of`. A file's object on which nothing is marked has simply not been looked at."""
    own = list(one.keypoint_scores)
    if not own and one.keypoints is not None:
        own = [None if one.keypoints[:, 2].any() else 0.0] * len(one.keypoints)
    return own + [0.0] * (count - len(own))


def is_open(one: Annotation, count: int) -> np.ndarray:
    return np.array([score is not None for score in scores_of(one, count)], bool)


def proposed_scores(one: Annotation) -> dict[int, float]:
    """By the place of each proposed landmark."""
    marked = keypoints_of(one, 0)[:, 2]
    return {place: score for place, score in enumerate(one.keypoint_scores) if score is not None and marked[place]}


def doubtful_count(one: Annotation) -> int:
    return sum(score < DOUBTFUL for score in proposed_scores(one).values())


def with_placed(one: Annotation, count: int, place: int, point: Sequence[float]) -> Annotation:
    """One that a file called hidden stays so."""
    keypoints, scores = keypoints_of(one, count), scores_of(one, count)
    keypoints[place], scores[place] = (*point, 1 if keypoints[place, 2] == 1 else 2), None
    return _with(one, keypoints, scores)


def with_unmarked(one: Annotation, count: int, place: int, *, absent: bool) -> Annotation:
    """Unless it is `absent`, it is open to a proposal."""
    keypoints, scores = keypoints_of(one, count), scores_of(one, count)
    keypoints[place], scores[place] = 0, None if absent else 0.0
    return _with(one, keypoints, scores)


def confirmed(one: Annotation) -> Annotation:
    """The proposed landmarks become the person's."""
    proposed = proposed_scores(one)
    scores = [None if place in proposed else score for place, score in enumerate(one.keypoint_scores)]
    return _with(one, keypoints_of(one, 0), scores) if proposed else one


def reordered(one: Annotation, order: Sequence[int]) -> Annotation:
    """With only the landmarks at these places."""
    if one.keypoints is None:
        return one
    if not order:
        return replace(one, keypoints=None, keypoint_scores=())
    scores = scores_of(one, max(order) + 1)
    return _with(one, keypoints_of(one, max(order) + 1)[list(order)], [scores[place] for place in order])


def with_proposals_of(one: Annotation, other: Annotation) -> Annotation:
    """Those landmarks that are open on both are taken from the other."""
    count = max(len(keypoints_of(either, 0)) for either in (one, other))
    keypoints, scores = keypoints_of(one, count), scores_of(one, count)
    theirs, their_scores = keypoints_of(other, count), scores_of(other, count)
    for place in np.flatnonzero(is_open(one, count) & is_open(other, count)):
        keypoints[place], scores[place] = theirs[place], their_scores[place]
    return _with(one, keypoints, scores) if count else one


def _with(one: Annotation, keypoints: np.ndarray, scores: Sequence[float | None]) -> Annotation:
    is_plain = keypoints[:, 2].any() and all(score is None for score in scores)
    return replace(one, keypoints=keypoints, keypoint_scores=() if is_plain else tuple(scores))
