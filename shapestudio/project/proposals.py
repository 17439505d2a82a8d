"""What a model suggests, kept apart from the user's boxes.

A verdict never changes a proposal's row. It only hides it, so a new model may replace the proposals at any time
without disturbing the history.
"""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from shapestudio.annotations import Annotation
from shapestudio.project.classes import insert_object
from shapestudio.project.photographs import Photographs
from shapestudio.project.places import Places
from shapestudio.project.records import Mark, box_columns, box_of, mark_of, shape_columns
from shapestudio.project.reshaping import adopted
from shapestudio.project.store import Store
from shapestudio.project.transaction import Row, Transaction, grouped

_UNMOVED = 0.5
"""The overlap from which a new model's proposal continues an old one of its class, and takes over its id."""
_REMEMBERED_MARKS = 256
_OBJECT, _CLASS = "object", "class"
"""What a verdict rejects."""


def _labelled(table: str) -> str:
    return f"SELECT {table}.*, classes.name AS label FROM {table} JOIN classes ON classes.id = class_id"


REJECTIONS = f"{_labelled('verdicts')} WHERE rejected NOTNULL ORDER BY verdicts.id"


class Proposals:
    def __init__(self, store: Store, photographs: Photographs) -> None:
        self._store, self._photographs = store, photographs

    def open_on(self, image_id: int) -> list[Mark]:
        """Those that await a verdict, best first, each under the likeliest class that has not been rejected.

        A finished image has none.
        """
        rows = self._store.rows(
            f"{_labelled('proposals')} JOIN images ON images.id = image_id"
            " WHERE image_id = ? AND NOT finished ORDER BY score DESC",
            image_id,
        )
        if not rows or self._photographs.has_outdated_results(image_id):
            return []
        objects, verdicts = self._objects(image_id), self._rows("verdicts", image_id)
        accepted, wrong_class, wrong_object = (
            [row for row in verdicts if row["rejected"] == kind] for kind in (None, _CLASS, _OBJECT)
        )
        misnamed, closed = Places(_boxes(wrong_class)), Places([*_boxes(wrong_object), *_standing(accepted, objects)])
        imported = Places([mark_of(row, proposed=True).annotation for row in rows if row["imported"]])
        names = dict(map(tuple, self._store.rows("SELECT id, name FROM classes")))
        marks = []
        for row in rows:
            mark = mark_of(row, proposed=True)
            # An object has one label, so a box of any class settles it. A verdict is about one class.
            if objects.on(mark.annotation) or (not row["imported"] and imported.on(mark.annotation)):
                continue
            ranked = {names[key]: key for key in (mark.class_id, *json.loads(row["rivals"] or "[]")) if key in names}
            wrong = misnamed.labels_at(mark.annotation.box)
            left = [label for label in ranked if label not in wrong]
            if left and closed.labels_at(mark.annotation.box).isdisjoint(ranked):
                marks.append(mark if left[0] == row["label"] else _as_class(mark, ranked[left[0]], left[0]))
        return marks

    def runner_up(self, proposal: Mark) -> int | None:
        """The id of the class under which it would be proposed if its present one were wrong."""
        rows = self._store.rows(
            "SELECT value FROM proposals, json_each(rivals) JOIN classes ON classes.id = value"
            " WHERE proposals.id = ? ORDER BY key",
            proposal.id,
        )
        rivals = [row[0] for row in rows]
        return next(
            iter(rivals[rivals.index(proposal.class_id) + 1 :] if proposal.class_id in rivals else rivals), None
        )

    def are_settled(self, image_id: int, found: Sequence[Annotation]) -> list[bool]:
        """Which of these lie on an object that the image has."""
        objects = self._objects(image_id)
        return [bool(objects.on(one)) for one in found]

    def replace(
        self,
        image_id: int,
        by_class: Mapping[int, Iterable[Annotation]],
        rivals: Mapping[Annotation, Sequence[int]] | None = None,
    ) -> None:
        """All that were not imported. `rivals` gives the ids of the classes that lost each, the likeliest first."""
        with self._store.edit(None) as edit:
            self._photographs.keep_results_current(edit, self._photographs.one(image_id, edit))
            rows = edit.rows(f"{_labelled('proposals')} WHERE image_id = ? AND NOT imported", image_id)
            outdated, rows_of = set(edit.ids("proposals", image_id=image_id, imported=False)), grouped(rows, "class_id")
            for class_id, found in by_class.items():
                before = rows_of.get(class_id, [])
                places = Places(_boxes(before))
                for one in found:
                    others = (rivals or {}).get(one)
                    columns = shape_columns(one) | {"rivals": json.dumps(list(others)) if others else None}
                    if same := outdated.intersection(before[i]["id"] for i in places.overlapping(one.box, _UNMOVED)):
                        outdated.remove(min(same))
                        edit.update("proposals", min(same), **columns)
                    else:
                        edit.insert("proposals", image_id=image_id, class_id=class_id, **columns)
            for row_id in outdated:
                edit.delete("proposals", row_id)

    def accept(self, proposals: Sequence[Mark], corrected: Sequence[Annotation] = ()) -> list[int]:
        """Make objects of proposals, as they are or with the label and shape that the user gave each."""
        with self._store.edit("Accept") as edit:
            return self._accept(edit, proposals, corrected)

    def finish(self, image_id: int, accepted: Sequence[Mark]) -> None:
        """Accept these and mark their image finished, as one step of undo."""
        with self._store.edit("Accept and finish" if accepted else "Mark finished") as edit:
            self._photographs.begin_marking(edit, image_id)
            self._accept(edit, accepted)
            edit.update("images", image_id, finished=True)

    def reject(self, edit: Transaction, proposal: Mark) -> None:
        """There is no such object."""
        self._photographs.begin_marking(edit, proposal.image_id)
        _judge(edit, proposal, _OBJECT)

    def reject_class(self, proposals: Sequence[Mark]) -> None:
        """There is an object, but of another class. Each is proposed as its runner-up from now on."""
        with self._store.edit("Propose another class") as edit:
            for proposal in proposals:
                self._photographs.begin_marking(edit, proposal.image_id)
                _judge(edit, proposal, _CLASS)

    def rejected_on(self, image_id: int) -> tuple[Annotation, ...]:
        """The oldest first."""
        rows = sorted((row for row in self._rows("verdicts", image_id) if row["rejected"]), key=lambda row: row["id"])
        return rejections(rows, self._rows("objects", image_id))

    def accepted_counts(self) -> Counter[int]:
        """By class id, how many objects are proposals whose class and box the user has left as they were."""
        query = (
            "SELECT class_id, count(DISTINCT objects.id) FROM verdicts"
            " JOIN objects USING (image_id, class_id, x1, y1, x2, y2) WHERE NOT (left_out OR ignored) GROUP BY class_id"
        )
        return Counter(dict(map(tuple, self._store.rows(query))))

    def rejected_counts(self) -> Counter[int]:
        """By class id."""
        query = "SELECT class_id, count(*) FROM verdicts WHERE rejected NOTNULL GROUP BY class_id"
        return Counter(dict(map(tuple, self._store.rows(query))))

    def outcomes(self, most_images: int) -> list[tuple[float, bool]]:
        """Of the proposals on the finished images that were worked on last: each one's score, and if it was right."""
        recent = self._store.rows(
            "SELECT image_id FROM objects JOIN images ON images.id = image_id"
            " WHERE finished AND image_id IN (SELECT image_id FROM proposals)"
            " GROUP BY image_id ORDER BY max(objects.id) DESC LIMIT ?",
            most_images,
        )
        outcomes = []
        for (image_id,) in recent:
            objects, taken = Places(_boxes(self._rows("objects", image_id))), set[int]()
            for row in sorted(self._rows("proposals", image_id), key=lambda row: -(row["score"] or 0)):
                under = [index for index in objects.overlapping(box_of(row)) if index not in taken][:1]
                taken.update(under)
                outcomes.append((row["score"] or 0, bool(under)))
        return outcomes

    def _accept(self, edit: Transaction, proposals: Sequence[Mark], corrected: Sequence[Annotation] = ()) -> list[int]:
        for image_id in {one.image_id for one in proposals}:
            self._photographs.begin_marking(edit, image_id)
        object_ids = []
        for proposal, shape in zip(proposals, corrected or [one.annotation for one in proposals], strict=True):
            _judge(edit, proposal, None if shape.label == proposal.annotation.label else _CLASS)
            object_ids.append(insert_object(edit, proposal.image_id, adopted(shape)))
        return object_ids

    def _objects(self, image_id: int) -> Places:
        return Places([mark_of(row).annotation for row in self._rows("objects", image_id)])

    def _rows(self, table: str, image_id: int) -> list[Row]:
        return self._store.rows(f"{_labelled(table)} WHERE image_id = ?", image_id)


def rejections(rows: Sequence[Row], objects: Sequence[Row]) -> tuple[Annotation, ...]:
    """What one image's rows of `REJECTIONS` teach."""
    return tuple(_standing(rows, Places(_boxes(objects)))) if rows else ()


def _boxes(rows: Sequence[Row]) -> list[Annotation]:
    return [Annotation(row["label"], box_of(row)) for row in rows]


def _standing(verdicts: Sequence[Row], objects: Places) -> list[Annotation]:
    """Those that have no object of their class in their place. Any other was accepted, or only badly boxed."""
    return [one for one in _boxes(verdicts) if one.label not in objects.labels_at(one.box)]


@lru_cache(_REMEMBERED_MARKS)
def _as_class(mark: Mark, class_id: int, label: str) -> Mark:
    """The same mark each time, as with `mark_of`. The match of another class's shape says nothing of this one."""
    shape = mark.annotation
    relabelled = Annotation(label, shape.box, shape.polygons, shape.strokes, shape.score)
    return replace(mark, class_id=class_id, annotation=relabelled)


def _judge(edit: Transaction, proposal: Mark, rejected: str | None) -> None:
    box = box_columns(proposal.annotation.box)
    edit.insert("verdicts", image_id=proposal.image_id, class_id=proposal.class_id, rejected=rejected, **box)
