"""The objects that the user has looked at and found right. A check lapses when the box or the outline changes."""

import struct
import zlib
from collections.abc import Iterable

from shapestudio.project.records import box_of
from shapestudio.project.store import Store
from shapestudio.project.transaction import Row

_SHAPE = "x1, y1, x2, y2, polygons, strokes"


class Checks:
    def __init__(self, store: Store) -> None:
        self._store = store

    def standing(self) -> frozenset[int]:
        """The ids of the objects that are still as they were checked."""
        rows = self._store.rows(
            f"SELECT object_id, digest, {_SHAPE} FROM checks JOIN objects ON objects.id = object_id"
        )
        return frozenset(row["object_id"] for row in rows if row["digest"] == _digest(row))

    def mark(self, object_ids: Iterable[int], checked: bool) -> None:
        with self._store.edit("Mark checked" if checked else "Mark unchecked") as edit:
            for object_id in object_ids:
                edit.delete_where("checks", object_id=object_id)
                for row in edit.rows(f"SELECT {_SHAPE} FROM objects WHERE id = ?", object_id) if checked else ():
                    edit.insert("checks", object_id=object_id, digest=_digest(row))


def _digest(row: Row) -> int:
    return zlib.crc32(struct.pack("<4d", *box_of(row)) + (row["polygons"] or b"") + (row["strokes"] or b""))
