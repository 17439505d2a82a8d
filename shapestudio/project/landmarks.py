"""The names of a class's landmarks, and the proposals for them on its objects."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from shapestudio.annotations import Annotation, Category
from shapestudio.errors import InputError
from shapestudio.io.formats.records import BadRecordError, class_name
from shapestudio.landmarks.marking import MOST_LANDMARKS, reordered, with_proposals_of
from shapestudio.measuring.dimensions import DIMENSIONS, dimensions_of
from shapestudio.project.categories import CATEGORIES, keypoint_names, revise_categories
from shapestudio.project.models import forget_detections
from shapestudio.project.project import Project
from shapestudio.project.protection import check_none_protected
from shapestudio.project.records import annotation_of, box_of, object_columns
from shapestudio.project.transaction import Transaction

_SKELETON = "skeleton"
"""In a COCO category: pairs of landmarks, numbered from 1."""
_IS_OPEN = "NOT (hidden OR locked) AND class_id IN (SELECT id FROM classes WHERE NOT (hidden OR locked))"
_LEAST_SCORE = "SELECT min(value) FROM json_each(more, '$.keypoint_scores') WHERE value > 0"


class Unreviewed(NamedTuple):
    """An object with proposed landmarks."""

    score: float
    """That of its most doubtful one."""
    object_id: int
    image_id: int


def names_of(project: Project, class_id: int) -> tuple[str, ...]:
    """Those that the class does not name are called by their number."""
    names = keypoint_names(project.store.rows(CATEGORIES)).get(class_id, ())
    query = "SELECT max(json_array_length(more, '$.keypoints')) FROM objects WHERE class_id = ?"
    return (*names, *(str(place + 1) for place in range(len(names), project.store.rows(query, class_id)[0][0] or 0)))


def add(project: Project, class_id: int, names: Sequence[str]) -> None:
    name_all(project, class_id, _checked([*names_of(project, class_id), *names]))


def name_all(project: Project, class_id: int, names: tuple[str, ...]) -> None:
    with project.store.edit("Add landmarks") as edit:
        revise_categories(edit, class_id, lambda known: replace(known, keypoints=names))


def rename(project: Project, class_id: int, place: int, name: str) -> None:
    old = names_of(project, class_id)
    new = _checked([*old[:place], name, *old[place + 1 :]])
    with project.store.edit("Rename landmark") as edit:
        revise_categories(edit, class_id, _renaming(old, dict(enumerate(new))))


def remove(project: Project, class_id: int, place: int) -> None:
    """From the class and from all of its objects, with the distances and angles that need it."""
    old = names_of(project, class_id)
    kept = {other: name for other, name in enumerate(old) if other != place}
    with project.store.edit("Remove landmark") as edit:
        check_none_protected(edit, "class", class_id)
        revise_categories(edit, class_id, _renaming(old, kept))
        query = "SELECT * FROM objects WHERE class_id = ? AND json_array_length(more, '$.keypoints') > ?"
        for row in edit.rows(query, class_id, place):
            edit.update("objects", row["id"], **object_columns(reordered(annotation_of(row, ""), list(kept))))
        with edit.outside_history():
            for model_id in edit.ids("models", class_id=class_id):
                forget_detections(edit, model_id=model_id)


def give_proposals(
    project: Project, class_id: int, names: Sequence[str], found: Mapping[int, Annotation], *, joins_last: bool = False
) -> int:
    """By object id, for landmarks of these names. Returns how many objects took them.

    What has been placed in the meantime stays, and an object whose box or class has changed is left alone. With
    `joins_last`, a proposal is undone with the last edit of its object, and is no step of its own.
    """
    if names_of(project, class_id)[: len(names)] != tuple(names):
        return 0
    with project.store.edit(None if joins_last else "Propose landmarks", joins_last=joins_last) as edit:
        return sum(_give(edit, object_id, class_id, one) for object_id, one in found.items())


def unreviewed(project: Project, class_id: int) -> list[Unreviewed]:
    """The most doubtful first. Objects that cannot be edited are not among them."""
    scored = f"SELECT ({_LEAST_SCORE}) AS least, id, image_id FROM objects WHERE class_id = ? AND {_IS_OPEN}"
    return [Unreviewed(*row) for row in project.store.rows(f"{scored} AND least NOTNULL ORDER BY least, id", class_id)]


def _give(edit: Transaction, object_id: int, class_id: int, proposed: Annotation) -> bool:
    for row in edit.rows(f"SELECT * FROM objects WHERE id = ? AND class_id = ? AND {_IS_OPEN}", object_id, class_id):
        if box_of(row) == proposed.box:
            columns = object_columns(with_proposals_of(annotation_of(row, ""), proposed))
            # A proposal teaches nothing, so it makes no model stale.
            edit.update("objects", object_id, more=columns["more"])
            return True
    return False


def _renaming(old: Sequence[str], kept: Mapping[int, str]) -> Callable[[Category], Category]:
    """`kept` has the new name of each old place that remains."""
    numbers = {place + 1: number for number, place in enumerate(kept, 1)}

    def change(known: Category) -> Category:
        extra = dict(known.extra)
        if dimensions := dimensions_of(extra):
            places = {one.name: one.places(old) for one in dimensions}
            whole = {name: own for name, own in places.items() if own and kept.keys() >= set(own)}
            extra[DIMENSIONS] = {name: [kept[place] for place in own] for name, own in whole.items()}
        if len(kept) < len(old) and isinstance(bones := extra.get(_SKELETON), list):
            remaining = (one for one in bones if isinstance(one, list) and all(end in [*numbers] for end in one))
            extra[_SKELETON] = [[numbers[end] for end in one] for one in remaining]
        return replace(known, keypoints=tuple(kept.values()), extra=extra)

    return change


def _checked(names: Sequence[str]) -> tuple[str, ...]:
    if len(names) > MOST_LANDMARKS:
        raise InputError(f"A class can have at most {MOST_LANDMARKS} landmarks")
    try:
        names = [class_name(one) for one in names]
    except BadRecordError:
        raise InputError("A landmark needs a name") from None
    if twice := next((one for one in names if names.count(one) > 1), None):
        raise InputError(f"The class already has a landmark called “{twice}”")
    return tuple(names)
