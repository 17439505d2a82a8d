"""What every learning method starts from."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from shapestudio.features.contours import Contours, WorkingCopy
from shapestudio.geometry.boxes import Box
from shapestudio.learning.training_boxes import TrainingBox
from shapestudio.parallel import ordered_map
from shapestudio.progress import Progress, reported

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True, eq=False)
class Example:
    """One training image."""

    name: str
    size: tuple[int, int]
    scene_copy: WorkingCopy
    """The whole image; or, if its objects are too small to show there, the tile that holds most of them."""
    boxes: Sequence[Box]
    """Every box of the class in it."""
    training_boxes: Sequence[TrainingBox]
    """The boxes that are learned from."""
    finished: bool
    """Nothing outside the boxes is of the class."""

    @property
    def scene(self) -> Contours:
        return self.scene_copy.contours()


def all_training_boxes(examples: Sequence[Example]) -> list[TrainingBox]:
    return [training_box for example in examples for training_box in example.training_boxes]


def spread(items: Sequence[T], most: int) -> list[T]:
    """At most this many of the items, evenly spaced."""
    count = min(len(items), most)
    return [items[i * len(items) // count] for i in range(count)]


def each(function: Callable[[T], R], items: Sequence[T], stage: str, progress: Progress) -> Iterator[R]:
    """Map on all cores, reporting as a stage."""
    return reported(ordered_map(function, items), stage, len(items), progress)
