"""What a model suggests, kept apart from the user's boxes.

A verdict never changes a proposal's row. It only hides it, so a new model may replace the proposals at any time
without disturbing the history.
"""

from collections.abc import Iterable, Mapping, Sequence

from shapestudio.annotations import Annotation
from shapestudio.evaluation.neighbours import Neighbours
from shapestudio.geometry.boxes import overlaps
from shapestudio.project.classes import insert_object
from shapestudio.project.photographs import Photographs
from shapestudio.project.records import Mark, box_columns, box_of, mark_of, shape_columns
from shapestudio.project.reshaping import adopted
from shapestudio.project.store import Store
from shapestudio.project.transaction import Row, Transaction

_SAME_OBJECT = 0.45
"""The overlap from which a proposal is taken to repeat a box or a verdict."""


class Proposals:
    def __init__(self, store: Store, photographs: Photographs) -> None:
        self._store, self._photographs = store, photographs

    def open_on(self, image_id: int) -> list[Mark]:
        """Those that await a verdict, best first. A finished image has none."""
        rows = self._store.rows(
            "SELECT proposals.*, classes.name AS label FROM proposals JOIN classes ON classes.id = class_id"
            " JOIN images ON images.id = image_id WHERE image_id = ? AND NOT finished ORDER BY score DESC",
            image_id,
        )
        if not rows or self._photographs.has_outdated_results(image_id):
            return []
        # An object has one label, so a box of any class settles it. A verdict is about one class.
        boxes, verdicts = (
            self._store.rows(f"SELECT class_id, x1, y1, x2, y2 FROM {table} WHERE image_id = ?", image_id)
            for table in ("objects", "verdicts")
        )
        drawn, judged, imported = _Places(boxes), _Places(verdicts), _Places([row for row in rows if row["imported"]])
        return [
            mark_of(row, proposed=True)
            for row in rows
            if not drawn.classes_at(row)
            and row["class_id"] not in judged.classes_at(row)
            and (row["imported"] or row["class_id"] not in imported.classes_at(row))
        ]

    def replace(self, image_id: int, by_class: Mapping[int, Iterable[Annotation]]) -> None:
        """Those of the classes with these ids. Those that were imported stay."""
        with self._store.edit(None) as edit:
            self._photographs.keep_results_current(edit, self._photographs.one(image_id, edit))
            for class_id, found in by_class.items():
                edit.delete_where("proposals", image_id=image_id, class_id=class_id, imported=False)
                for annotation in found:
                    edit.insert("proposals", image_id=image_id, class_id=class_id, **shape_columns(annotation))

    def accept(self, proposals: Sequence[Mark], corrected: Sequence[Annotation] = ()) -> list[int]:
        """Make objects of proposals, as they are or with the label and shape that the user gave each."""
        with self._store.edit("Accept") as edit:
            object_ids = []
            for proposal, shape in zip(proposals, corrected or [one.annotation for one in proposals], strict=True):
                self._photographs.begin_marking(edit, proposal.image_id)
                self.settle(edit, proposal)
                object_ids.append(insert_object(edit, proposal.image_id, adopted(shape)))
            return object_ids

    @staticmethod
    def settle(edit: Transaction, proposal: Mark) -> None:
        box = box_columns(proposal.annotation.box)
        edit.insert("verdicts", image_id=proposal.image_id, class_id=proposal.class_id, **box)


class _Places:
    """The boxes of some rows, with their classes."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self._class_ids = [row["class_id"] for row in rows]
        self._neighbours = Neighbours(list(map(box_of, rows))) if rows else None

    def classes_at(self, row: Row) -> set[int]:
        """Of those that lie on the same object as this row's box."""
        if not (self._neighbours and (near := self._neighbours.of(box_of(row)))):
            return set()
        fits = overlaps(box_of(row), self._neighbours.boxes[near])[0]
        return {self._class_ids[one] for one, overlap in zip(near, fits, strict=True) if overlap >= _SAME_OBJECT}
