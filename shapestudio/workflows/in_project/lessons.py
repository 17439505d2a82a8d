"""What the user's corrections say: which classes are worth learning again, and where the threshold belongs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from shapestudio.errors import InputError
from shapestudio.progress import Progress
from shapestudio.project import ObjectClass, Project
from shapestudio.workflows.in_project.models import learn_each
from shapestudio.workflows.in_project.proposing import LEAST_SCORE

USUAL_THRESHOLD = 0.4
"""Below a half, since rejecting costs one key and drawing costs more."""
YOUNG = 4
"""Boxes. A model of fewer is worth replacing after any change."""

_MISTAKES_WORTH_LEARNING = 0.3
"""Of the boxes that a model was learned from. Each model then costs about as much as all its forerunners together."""
_GROWTH_WORTH_LEARNING = 3
"""Times those boxes. Proposals that were right teach little, but in the end they do."""
_LEAP = 2
"""Times those boxes. Such a model is so much better that proposals which are on screen are made again."""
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


class Attempt(NamedTuple):
    """What a class is learned from."""

    digest: str
    lessons: Lessons
    is_leap: bool = False
    """It has no model yet, or one from far fewer boxes."""


class Curriculum:
    """It remembers what each class was last learned from, with success or not. For one thread at a time."""

    def __init__(self) -> None:
        self.failures: dict[int, str] = {}
        """By class id, why it could not be learned. Replaced as a whole, so that any thread may read it."""
        self._last: dict[int, Attempt] = {}

    def due(self, project: Project, box_counts: Mapping[int, int], *, thorough: bool = False) -> dict[int, Attempt]:
        """The classes that are worth learning now. If `thorough`, those are all whose models are at all behind."""
        newest, due = {stored.class_id: stored for stored in reversed(project.models.all())}, {}
        for key, now in lessons(project, box_counts).items():
            digest, last, model = project.training_digest(key), self._last.get(key), newest.get(key)
            if model and model.learned_from == digest:
                self._note({key: Attempt(digest, now)}, None)
            elif key in self.failures and last and last.digest == digest:
                continue
            elif not (model and last):
                due[key] = Attempt(digest, now, is_leap=True)
            elif thorough or now.outgrow(last.lessons):
                due[key] = Attempt(digest, now, last.lessons.boxes < YOUNG or now.boxes >= _LEAP * last.lessons.boxes)
        return due

    def learn(
        self, project: Project, classes: Sequence[ObjectClass], due: Mapping[int, Attempt], progress: Progress
    ) -> None:
        """The models replace the classes' automatic ones."""
        for of_class, outcome in learn_each(project, classes, progress, automatic=True):
            self._note({of_class.id: due[of_class.id]}, outcome if isinstance(outcome, InputError) else None)

    def give_up(self, due: Mapping[int, Attempt], error: InputError) -> None:
        """Until the classes' boxes change."""
        self._note(due, error)

    def _note(self, attempts: Mapping[int, Attempt], error: InputError | None) -> None:
        self._last |= attempts
        others = {key: problem for key, problem in self.failures.items() if key not in attempts}
        self.failures = others | (dict.fromkeys(attempts, str(error)) if error else {})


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
