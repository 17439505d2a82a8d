"""What may be wrong with an object."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from shapestudio.annotations import AnnotatedImage, Annotation

WORTH_A_LOOK = 0.25
"""The strength from which a doubt is named to the user. Weaker ones only order the rest."""


class Reason(StrEnum):
    WRONG_CLASS = "wrong class"
    POOR_OUTLINE = "poor outline"
    ODD_SIZE = "odd size"
    DUPLICATE = "duplicate"
    MISSING = "probably missing"


@dataclass(frozen=True)
class Doubt:
    reason: Reason
    strength: float
    """In [0, 1]. It orders objects by how likely they are wrong, but is no measured probability."""
    explanation: str
    suggestion: str = ""
    """The class that the object seems to be of, if that is another."""


@dataclass(frozen=True, eq=False)
class ReviewedObject:
    image: AnnotatedImage
    annotation: Annotation
    """A model's detection, if the object is probably missing."""
    doubts: tuple[Doubt, ...]
    """The one that best explains what is wrong comes first."""

    @property
    def strength(self) -> float:
        return joint_strength(self.doubts)


def joint_strength(doubts: Iterable[Doubt]) -> float:
    """That of the doubt that any of these holds."""
    return 1 - math.prod(1 - one.strength for one in doubts)


def worth_naming(doubts: tuple[Doubt, ...]) -> tuple[Doubt, ...]:
    """The strong ones, or the first if they are only strong together. A detection must never pass for an object."""
    strong = tuple(one for one in doubts if one.strength >= WORTH_A_LOOK or one.reason == Reason.MISSING)
    return strong or (doubts[:1] if joint_strength(doubts) >= WORTH_A_LOOK else ())
