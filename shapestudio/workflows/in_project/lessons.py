"""What the user's corrections say: when learning again is worth it, and where the threshold belongs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from shapestudio.project import Project
from shapestudio.workflows.in_project.detecting import LEAST_SCORE

USUAL_THRESHOLD = 0.4
"""Below a half, since rejecting costs one key and drawing costs more."""

_MISTAKES_WORTH_LEARNING = 0.25
"""Of the boxes that the models were learned from. So learning grows rarer as it grows slower."""
_GROWTH_WORTH_LEARNING = 2
"""Times those boxes. Proposals that were right teach little, but by then they do."""
_MISTAKES_OF_ONE_CLASS = 3
"""So many, and as many as it had boxes, make a rare class worth the learning of all."""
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

    def news(self, before: "Lessons") -> int:
        """How many things the user has put right since."""
        return max(abs(self.corrections - before.corrections), before.boxes - self.boxes)


@dataclass(frozen=True)
class Syllabus:
    """What all classes would be learned from at one moment, by class id. They learn together, from each other."""

    lessons: Mapping[int, Lessons]
    digests: Mapping[int, str]

    @classmethod
    def of(cls, project: Project, box_counts: Mapping[int, int]) -> Self:
        accepted, rejected = project.proposals.accepted_counts(), project.proposals.rejected_counts()
        lessons = {key: Lessons(n, n - accepted[key] + rejected[key]) for key, n in box_counts.items() if n}
        return cls(lessons, {key: project.training_digest(key) for key in lessons})

    @property
    def boxes(self) -> int:
        return sum(one.boxes for one in self.lessons.values())

    def is_learned_in(self, project: Project) -> bool:
        """Whether every class's newest model comes from just this."""
        newest = {stored.class_id: stored.learned_from for stored in reversed(project.models.all())}
        return all(newest.get(key) == digest for key, digest in self.digests.items())

    def outgrows(self, learned: Self) -> bool:
        """Whether the models that were learned from the other are worth replacing."""
        if self.lessons.keys() != learned.lessons.keys() or self.boxes >= _GROWTH_WORTH_LEARNING * learned.boxes:
            return True
        news = {key: one.news(learned.lessons[key]) for key, one in self.lessons.items()}
        is_rare_class_due = any(n >= max(_MISTAKES_OF_ONE_CLASS, learned.lessons[key].boxes) for key, n in news.items())
        # A box that was moved changes no count.
        return is_rare_class_due or max(sum(news.values()), 1) >= _MISTAKES_WORTH_LEARNING * learned.boxes


def best_threshold(project: Project) -> float:
    """The one at which the last finished images would have needed the fewest corrections."""
    scores, are_right = np.reshape(project.proposals.outcomes(_RECENT_IMAGES), (-1, 2)).T
    thresholds = np.arange(round(LEAST_SCORE * 100), 96) / 100
    shown = scores >= thresholds[:, None]
    actions = shown @ (1 - are_right) + _MISS * (~shown @ are_right)
    return float(thresholds[np.argmin(actions + _RELUCTANCE * np.abs(thresholds - USUAL_THRESHOLD))])
