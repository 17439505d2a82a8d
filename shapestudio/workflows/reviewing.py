"""Finding the objects of a data set that are most likely wrong."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from shapestudio.annotations import AnnotatedImage, Annotation
from shapestudio.errors import InputError
from shapestudio.evaluation.neighbours import Neighbours
from shapestudio.evaluation.reports import Cell, Table
from shapestudio.io.formats.exporting import geometry_digest
from shapestudio.io.images import read_image
from shapestudio.parallel import ordered_map
from shapestudio.progress import Progress, Step, silent
from shapestudio.project import Project
from shapestudio.project.inventory import Inventory
from shapestudio.project.reading import is_project
from shapestudio.reviewing import missing as gaps
from shapestudio.reviewing.doubts import WORTH_A_LOOK, Doubt, ReviewedObject, worth_naming
from shapestudio.settings import DetectSettings
from shapestudio.workflows.converting import read_data_set
from shapestudio.workflows.inputs import AnyPath, boxed_classes, optional_path
from shapestudio.workflows.table_files import table_output, write_tables

if TYPE_CHECKING:
    from shapestudio.detection.model import ClassModel
    from shapestudio.detection.results import Detection
    from shapestudio.reviewing.looks import Look
    from shapestudio.workflows.model import Model

T = TypeVar("T")

_COLUMNS = ("Image", "Class", "Left", "Top", "Right", "Bottom", "Doubt", "Reason", "Explanation", "Suggested class")
_DETAILS = ("Right", "Bottom", "Suggested class")


@dataclass(frozen=True)
class Review:
    objects: tuple[ReviewedObject, ...]
    """The most doubtful first."""
    skipped: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def doubtful(self) -> tuple[ReviewedObject, ...]:
        """Those that are worth a look."""
        return tuple(one for one in self.objects if one.strength >= WORTH_A_LOOK)

    def table(self, *, brief: bool = False) -> Table:
        """A brief one fits a terminal: it has only the box's top left corner."""
        kept = [place for place, name in enumerate(_COLUMNS) if not (brief and name in _DETAILS)]
        columns, *rows = (tuple(row[place] for place in kept) for row in (_COLUMNS, *map(_row, self.objects)))
        return Table("Objects by how likely they are wrong", tuple(map(str, columns)), tuple(rows), decimals=2)


def review(
    annotations: AnyPath,
    model: "Model | AnyPath | None" = None,
    *,
    output: AnyPath | None = None,
    missing: bool = True,
    images: AnyPath | None = None,
    progress: Progress = silent,
) -> Review:
    """Every object of a project or an annotation file, with the doubts about it. Nothing is changed.

    Missing objects are looked for on the finished images, with `model` or else with one that is learned from the boxes.
    Objects that are marked as checked in a project have no doubts.
    """
    from shapestudio.reviewing.judging import judge
    from shapestudio.workflows.model import Model, load, ready

    source, target = Path(annotations), table_output(output, "review", annotations)
    given = None if model is None else ready(model if isinstance(model, Model) else load(model))
    data = read_data_set(source, purpose="scoring", images=optional_path(images), progress=progress)
    if target:
        target.check_not_in(data)
    labels, notes = boxed_classes(data, source), list(data.notes)
    if given and not (given := [one for one in given if one.label in labels]):
        raise InputError(f"{source}: has no boxes of the model's classes; it has {', '.join(labels)}")
    subjects, checked = data.images, set[Annotation]()
    if is_project(source):
        with Project(source) as project:
            stock, usable = Inventory(project).take(), {image.path for image in data.images}
        subjects = tuple(image for image in stock.images.values() if image.path in usable)
        checked = {mark.annotation for mark in stock.marks if mark.id in stock.checked}
    looks, skipped = Looks().of(subjects, progress)
    doubts = {one: own for one, own in judge(subjects, looks).items() if one not in checked}
    objects = [ReviewedObject(image, one, doubts.get(one, ())) for image in subjects for one in image.annotations]
    if missing and any(image.finished for image in subjects):
        found, unread, unlearned = find_missing(subjects, doubts, progress, given)
        objects, skipped, notes = objects + found, skipped + unread, notes + unlearned
    elif missing:
        notes.append(f"{source}: no image is finished, so none was searched for missing objects")
    objects.sort(key=lambda one: -one.strength)
    result = Review(tuple(objects), tuple(dict.fromkeys([*data.skipped, *skipped])), tuple(notes))
    if target:
        write_tables([result.table()], target.path)
    return result


class Looks:
    """Remembers how objects look, so that after an edit only those with a new shape are looked at again."""

    def __init__(self) -> None:
        self._known: dict[Hashable, Look | None] = {}

    def of(self, images: Sequence[AnnotatedImage], progress: Progress) -> tuple[dict[Annotation, "Look"], list[str]]:
        """Of the objects that count, and a line for each image that cannot be read. Cancelling loses no work."""
        from shapestudio.outlining.evidence import neighbours_of
        from shapestudio.reviewing.looks import look_at

        keys = {
            one: (image.path, one.box, geometry_digest(one))
            for image in images
            for one in image.annotations
            if not one.is_ignored
        }
        new = {one for one, key in keys.items() if key not in self._known}
        before = len(self._known)

        def look(image: AnnotatedImage, rgb: np.ndarray) -> None:
            near = Neighbours([one.box for one in image.annotations])
            for one in filter(new.__contains__, image.annotations):
                progress(Step("Looking at the objects", len(self._known) - before, len(new)))
                is_seen = one.box.clipped(rgb.shape[1], rgb.shape[0]).area > 0
                others = neighbours_of(one.box, near.boxes[near.of(one.box)])
                self._known[keys[one]] = look_at(rgb, one, others) if is_seen else None

        skipped: list[str] = []
        for _ in _each_image(look, [image for image in images if not new.isdisjoint(image.annotations)], skipped):
            pass
        return {one: known for one, key in keys.items() if (known := self._known.get(key))}, skipped


def find_missing(
    images: Sequence[AnnotatedImage],
    doubts: Mapping[Annotation, Sequence[Doubt]],
    progress: Progress,
    models: Sequence["ClassModel"] | None = None,
) -> tuple[list[ReviewedObject], list[str], list[str]]:
    """What is found on the finished images where nothing is marked. Without `models`, they are learned for this.

    Also returns a line for each image that cannot be read, and one for each class that cannot be learned.
    """
    from shapestudio.detection.search import search

    notes: list[str] = []
    searching = models or _learned(gaps.for_learning(images, doubts), notes, progress)
    finished = [image for image in images if image.finished and searching]
    found: dict[Annotation, AnnotatedImage] = {}
    skipped: list[str] = []
    done = 0

    def find(image: AnnotatedImage, rgb: np.ndarray) -> list[Annotation]:
        def is_new(one: "Detection") -> bool:
            return gaps.is_unmarked(one.label, one.box, image)

        def report(_: Step) -> None:
            progress(Step("Looking for missing objects", done + len(skipped), len(finished)))

        settings = DetectSettings(min_score=gaps.LEAST_SCORE)
        inspections = search(searching, rgb, settings=settings, progress=report, outlined=is_new)
        return [one.annotation() for own in inspections for one in own.detections if is_new(one)]

    for image, own in _each_image(find, finished, skipped):
        found.update(dict.fromkeys(own, image))
        done += 1
    pairs = gaps.missing_doubts(found, finished).items()
    return [ReviewedObject(found[one], one, (doubt,)) for one, doubt in pairs], skipped, notes


def _learned(images: Sequence[AnnotatedImage], notes: list[str], progress: Progress) -> list["ClassModel"]:
    from shapestudio.workflows.learning import learn_classes

    models, labels = [], sorted({one.label for image in images for one in image.annotations if not one.crowd})
    for label, outcome in learn_classes(images, labels, watched=False, progress=progress) if labels else ():
        if isinstance(outcome, InputError):
            notes.append(f"missing objects of the class {label!r} were not looked for: {outcome}")
        else:
            models.append(outcome.model)
    return models


def _each_image(
    task: Callable[[AnnotatedImage, np.ndarray], T], images: Sequence[AnnotatedImage], skipped: list[str]
) -> Iterator[tuple[AnnotatedImage, T]]:
    def run(image: AnnotatedImage) -> T | InputError:
        try:
            return task(image, read_image(image))
        except InputError as error:
            return error

    for image, outcome in zip(images, ordered_map(run, images), strict=True):
        if isinstance(outcome, InputError):
            skipped.append(str(outcome))
        else:
            yield image, outcome


def _row(one: ReviewedObject) -> tuple[Cell, ...]:
    place: tuple[Cell, ...] = (
        one.image.name,
        one.annotation.label,
        *map(float, one.annotation.box),
        float(one.strength),
    )
    for first in worth_naming(one.doubts)[:1]:
        return (*place, str(first.reason), first.explanation, first.suggestion)
    return (*place, "", "", "")
