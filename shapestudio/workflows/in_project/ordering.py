"""The order of images that puts first those that would teach most: unlike the finished ones, and full of doubt."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np

from shapestudio.errors import InputError
from shapestudio.io.images import read_thumbnail
from shapestudio.progress import Progress, reported
from shapestudio.project import Project

MOST_COMPARED = 400
"""Images on each side, finished and not. Of more, an even sample is compared, which takes some seconds."""

_THUMBNAIL = 96
_GRID = 12
"""Cells along each side of a picture's summary."""
_TEXTURE_WEIGHT = 3.0
"""Against colour. Objects add more to a cell's edges than to its mean."""
_MOST_RANKED = 50
"""The order is worked out anew long before the user has got through so many."""


class TeachingOrder:
    """It remembers a summary of each picture. For one thread at a time."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._summaries: dict[int, np.ndarray] = {}

    def rank(
        self, taught: Sequence[int], waiting: Sequence[int], scores: Mapping[int, Sequence[float]], progress: Progress
    ) -> list[int]:
        """The `waiting` images, the most useful first. `scores` are those of the proposals on the searched ones."""
        known, candidates = self._sample(taught), self._sample(waiting)
        unread = [image_id for image_id in (*known, *candidates) if image_id not in self._summaries]
        for image_id in reported(unread, "Comparing images", len(unread), progress):
            with suppress(InputError):
                self._summaries[image_id] = _summary(read_thumbnail(self._project.source(image_id), _THUMBNAIL))
        seen = [self._summaries[image_id] for image_id in known if image_id in self._summaries]
        if not (candidates := [image_id for image_id in candidates if image_id in self._summaries]):
            return list(waiting)
        summaries = np.array([self._summaries[image_id] for image_id in candidates])
        first = [candidates[index] for index in _farthest_first(summaries, seen, _doubts(candidates, scores))]
        return list(dict.fromkeys([*first, *waiting]))

    def _sample(self, image_ids: Sequence[int]) -> list[int]:
        """Those that have been read already, topped up with others from all over the list."""
        read = [one for one in image_ids if one in self._summaries][:MOST_COMPARED]
        unread = [one for one in image_ids if one not in self._summaries]
        count = min(len(unread), MOST_COMPARED - len(read))
        return [*read, *(unread[index * len(unread) // count] for index in range(count))]


def _summary(rgb: np.ndarray) -> np.ndarray:
    """The mean colour and the strength of the edges in each cell."""
    import cv2

    colours = cv2.cvtColor(cv2.resize(rgb, (_THUMBNAIL, _THUMBNAIL), interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2LAB)
    edges = np.hypot(*np.gradient(colours[..., 0].astype(np.float32)))
    layers = np.dstack([colours, _TEXTURE_WEIGHT * edges]).astype(np.float32)
    return cv2.resize(layers, (_GRID, _GRID), interpolation=cv2.INTER_AREA).ravel()


def _doubts(image_ids: Sequence[int], scores: Mapping[int, Sequence[float]]) -> np.ndarray:
    """How many of each image's proposals are expected to be misjudged. One that was not searched counts as usual."""
    doubts = {key: sum(min(score, 1 - score) for score in scores[key]) for key in image_ids if key in scores}
    usual = float(np.median([*doubts.values()] or [0]))
    return np.array([doubts.get(key, usual) for key in image_ids])


def _farthest_first(summaries: np.ndarray, seen: Sequence[np.ndarray], doubts: np.ndarray) -> list[int]:
    """Each pick is the one whose distance from all that came before, weighted by its doubt, is greatest."""
    nearest = np.full(len(summaries), np.inf)
    for one in seen or [summaries.mean(axis=0)]:
        nearest = np.minimum(nearest, np.linalg.norm(summaries - one, axis=1))
    picks: list[int] = []
    for _ in range(min(len(summaries), _MOST_RANKED)):
        picks.append(int(np.argmax(nearest * np.sqrt(1 + doubts))))
        nearest = np.minimum(nearest, np.linalg.norm(summaries - summaries[picks[-1]], axis=1))
        nearest[picks] = -1
    return picks
