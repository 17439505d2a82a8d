"""What every learning method starts from."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from shapestudio.annotations import Annotation
from shapestudio.detection.model import ClassModel, Origin
from shapestudio.detection.scoring import Scorer
from shapestudio.features.contours import Contours, Picture, WorkingCopy
from shapestudio.features.frames import Frame, least_size
from shapestudio.geometry.boxes import Box, areas, intersections, overlaps
from shapestudio.lazy import lazy
from shapestudio.learning.training_boxes import TrainingBox
from shapestudio.networks.catalogue import Networks
from shapestudio.networks.features import Statistics
from shapestudio.parallel import ordered_map
from shapestudio.progress import Progress, StageRecord, reported
from shapestudio.settings import LearnSettings

if TYPE_CHECKING:
    from shapestudio.learning.recognition.teaching import Taught

MISPLACED = 0.3
"""A box that overlaps an object by less is wrong. The gap up to the 0.5 of a right one teaches nothing."""

M = TypeVar("M", bound=ClassModel)
T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True, eq=False)
class Example:
    """One training image."""

    name: str
    size: tuple[int, int]
    scene_copy: WorkingCopy | None
    """For the methods that scan: the whole image, or the tile that holds most objects if they are too small there."""
    frame: Frame
    """That of the scene, with the sizes at which this class is searched. Classes share the copy."""
    boxes: Sequence[Box]
    """Those of the class's objects that count."""
    training_boxes: Sequence[TrainingBox]
    """The boxes that are learned from."""
    finished: bool
    """Nothing outside the boxes is of the class."""
    read_picture: Callable[[], Picture]
    """Decodes the image again, since images are not kept."""
    ignored: Sequence[Box] = ()
    """The class's crowds and difficult objects."""
    annotations: Sequence[Annotation] = ()
    """All that is marked on the image, of every class."""

    @lazy
    def scene(self) -> Contours:
        assert self.scene_copy is not None
        return self.scene_copy.contours().limited_to(self.frame)

    def is_background(self, boxes: ArrayLike, suspects: Sequence[Box] = ()) -> np.ndarray:
        """Which windows may be learned as wrong. `suspects` may be objects that have no box."""
        misplaced = overlaps(boxes, [*self.boxes, *suspects]).max(axis=1, initial=0) < MISPLACED
        return misplaced & lie_apart(boxes, self.ignored)

    def is_clutter(self, boxes: ArrayLike) -> np.ndarray:
        """Which boxes are not even a piece of an object."""
        return lie_apart(boxes, [*self.boxes, *self.ignored])


@dataclass(frozen=True, eq=False)
class LearningTask:
    """One class to be learned."""

    label: str
    examples: Sequence[Example]
    origin: Origin
    settings: LearnSettings
    networks: Networks
    earlier: Sequence[StageRecord] = ()
    """Records of other runs, whose stages are taken over where they still hold."""
    taught: "Callable[[Progress], tuple[Taught, int]] | None" = None
    """For `combined`: what it learns together with other classes, and its column there."""
    classes: int = 1
    """How many are learned together."""

    @property
    def statistics(self) -> Statistics:
        return self.networks.feature_network.statistics

    def model(self, kind: type[M], scorer: Scorer, *fields: Any) -> M:
        """With the fields that every kind of model has."""
        least = least_size(self.origin.smallest)
        return kind(self.label, self.origin, scorer, *fields, networks=self.networks, least_size=least)


def lie_apart(boxes: ArrayLike, others: ArrayLike) -> np.ndarray:
    """By the smaller of each pair, so a box inside a crowd is not apart from it."""
    smaller = np.minimum(areas(boxes)[:, None], areas(others))
    return (intersections(boxes, others) <= MISPLACED * smaller).all(axis=1)


def all_training_boxes(examples: Sequence[Example]) -> list[TrainingBox]:
    return [training_box for example in examples for training_box in example.training_boxes]


def spread(items: Sequence[T], most: int) -> list[T]:
    """At most this many of the items, evenly spaced."""
    count = min(len(items), most)
    return [items[i * len(items) // count] for i in range(count)]


def each(function: Callable[[T], R], items: Sequence[T], stage: str, progress: Progress) -> Iterator[R]:
    """Map on all cores, reporting as a stage."""
    return reported(ordered_map(function, items), stage, len(items), progress)
