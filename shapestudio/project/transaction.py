"""One transaction on the project file: it writes rows, and remembers what they held."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

Row = sqlite3.Row
Values = Mapping[str, Any]


class RowChange(NamedTuple):
    """`before` is None for an insertion and `after` for a deletion. An update holds only the columns that changed."""

    table: str
    id: int
    before: Values | None
    after: Values | None

    def reversed(self) -> "RowChange":
        return RowChange(self.table, self.id, self.after, self.before)


class ConflictError(Exception):
    """The file no longer holds what a step of the history left in it."""


@cache
def _insertion(table: str, *columns: str) -> str:
    return f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"


class Transaction:
    """Writes rows and remembers what they held, which is all that undo needs."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self.changes: list[RowChange] = []
        self.tables: set[str] = set()
        self.images: set[int] = set()

    @contextmanager
    def outside_history(self) -> Iterator[None]:
        """What is written in this block stays when the rest is undone."""
        count = len(self.changes)
        yield
        del self.changes[count:]

    def rows(self, query: str, *parameters: object) -> list[Row]:
        return self._database.execute(query, parameters).fetchall()

    def insert(self, table: str, **values: object) -> int:
        row_id = self._database.execute(_insertion(table, *values), tuple(values.values())).lastrowid
        assert row_id is not None
        self._note(RowChange(table, row_id, None, values), values)
        return row_id

    def update(self, table: str, row_id: int, **values: object) -> None:
        """A row that another window has deleted stays deleted."""
        row = self._row(table, row_id)
        after = {column: value for column, value in values.items() if row and row[column] != value}
        if row and after:
            columns = ", ".join(f"{column} = ?" for column in after)
            self.rows(f"UPDATE {table} SET {columns} WHERE id = ?", *after.values(), row_id)
            self._note(RowChange(table, row_id, {column: row[column] for column in after}, after), row)

    def delete(self, table: str, row_id: int) -> None:
        if row := self._row(table, row_id):
            self.rows(f"DELETE FROM {table} WHERE id = ?", row_id)
            self._note(RowChange(table, row_id, row, None), row)

    def delete_where(self, table: str, **values: object) -> int:
        """Returns how many."""
        ids = self.ids(table, **values)
        for row_id in ids:
            self.delete(table, row_id)
        return len(ids)

    def ids(self, table: str, **values: object) -> list[int]:
        condition = " AND ".join(f"{column} = ?" for column in values)
        return [row["id"] for row in self.rows(f"SELECT id FROM {table} WHERE {condition}", *values.values())]

    def replay(self, change: RowChange) -> None:
        table, row_id, before, after = change
        if before is None:
            self.insert(table, **{**(after or {}), "id": row_id})
            return
        row = self._row(table, row_id)
        if row is None and table == "proposals":
            return  # It was dropped when its photograph changed.
        if row is None or any(row[column] != value for column, value in before.items()):
            raise ConflictError
        if after is None:
            self.delete(table, row_id)
        else:
            self.update(table, row_id, **after)

    def _row(self, table: str, row_id: int) -> Values | None:
        return next(map(dict, self.rows(f"SELECT * FROM {table} WHERE id = ?", row_id)), None)

    def _note(self, change: RowChange, row: Values) -> None:
        self.changes.append(change)
        self.tables.add(change.table)
        if change.table == "images":
            self.images.add(change.id)
        elif "image_id" in row:
            self.images.add(row["image_id"])


def grouped(rows: Sequence[Row], column: str) -> dict[int, list[Row]]:
    groups: dict[int, list[Row]] = {}
    for row in rows:
        groups.setdefault(row[column], []).append(row)
    return groups
