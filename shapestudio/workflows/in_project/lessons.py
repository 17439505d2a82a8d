"""What the user's corrections say: which classes are worth learning again, and where the threshold belongs."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from shapestudio.project import Project
from shapestudio.workflows.in_project.proposing import LEAST_SCORE

USUAL_THRESHOLD = 0.4
"""Below a half, since rejecting costs one key and drawing costs more."""
YOUNG = 4
"""Boxes. A model of fewer is worth replacing after any change."""

_MISTAKES_WORTH_LEARNING = 0.3
"""Of the boxes that a model was learned from. Each model then costs about as much as all its forerunners together."""
_GROWTH_WORTH_LEARNING = 3
"""Times those boxes. Proposals that were right teach little, but in the end they do."""
_RECENT_IMAGES = 8
"""Scores drift as models improve, so only these set the threshold."""
_MISS = 1.5
"""The actions that an object costs which is not shown: a box, and often its class. A false proposal costs one."""
_RELUCTANCE = 10.0
"""Actions that a threshold must save for each unit that it leaves the usual one, so that a few move it little."""


class Lessons(NamedTuple):
    """How much the user has said of one class."""

    boxes: int
    corrections: int
    """Boxes that were drawn or changed by hand, and proposals that were rejected."""

    def outgrow(self, learned: "Lessons") -> bool:
        """Whether a model that was learned from those is worth replacing, given that they are no longer the same."""
        news = max(abs(self.corrections - learned.corrections), learned.boxes - self.boxes)
        return (
            learned.boxes < YOUNG
            or news >= _MISTAKES_WORTH_LEARNING * learned.boxes
            or self.boxes >= _GROWTH_WORTH_LEARNING * learned.boxes
        )


def lessons(project: Project, box_counts: Mapping[int, int]) -> dict[int, Lessons]:
    """By the id of each class that has boxes to learn from."""
    accepted: Counter[int] = project.proposals.accepted_counts()
    rejected = project.proposals.rejected_counts()
    return {key: Lessons(count, count - accepted[key] + rejected[key]) for key, count in box_counts.items() if count}


def best_threshold(project: Project) -> float:
    """The one at which the last finished images would have needed the fewest corrections."""
    scores, are_right = np.reshape(project.proposals.outcomes(_RECENT_IMAGES), (-1, 2)).T
    thresholds = np.arange(round(LEAST_SCORE * 100), 96) / 100
    shown = scores >= thresholds[:, None]
    actions = shown @ (1 - are_right) + _MISS * (~shown @ are_right)
    return float(thresholds[np.argmin(actions + _RELUCTANCE * np.abs(thresholds - USUAL_THRESHOLD))])
