"""Transactions on the project file, and the history that undoes them."""

import sqlite3
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from shapestudio.errors import InputError
from shapestudio.project.curves import are_curves
from shapestudio.project.schema import APPLICATION_ID, SCHEMA_VERSION, SOUND_ROWS

Row = sqlite3.Row
Values = Mapping[str, Any]

_LOCK_WAIT_SECONDS = 2.0
_MOST_REMEMBERED_COMMITS = 1000


class SaveError(InputError):
    """The file could not be written. It still holds the state before the edit."""


@dataclass(frozen=True)
class Change:
    """What a committed transaction touched."""

    tables: frozenset[str]
    images: frozenset[int]

    def touches(self, *tables: str) -> bool:
        return not self.tables.isdisjoint(tables)


class _RowChange(NamedTuple):
    """`before` is None for an insertion and `after` for a deletion. An update holds only the columns that changed."""

    table: str
    id: int
    before: Values | None
    after: Values | None

    def reversed(self) -> "_RowChange":
        return _RowChange(self.table, self.id, self.after, self.before)


class HistoryStep(NamedTuple):
    title: str
    changes: list[_RowChange]


class _Conflict(Exception):
    """The file no longer holds what a step of the history left in it."""


@cache
def _insertion(table: str, *columns: str) -> str:
    return f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"


class Transaction:
    """Writes rows and remembers what they held, which is all that undo needs."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self.changes: list[_RowChange] = []
        self.images: set[int] = set()

    def rows(self, query: str, *parameters: object) -> list[Row]:
        return self._database.execute(query, parameters).fetchall()

    def insert(self, table: str, **values: object) -> int:
        row_id = self._database.execute(_insertion(table, *values), tuple(values.values())).lastrowid
        assert row_id is not None
        self._note(_RowChange(table, row_id, None, values), values)
        return row_id

    def update(self, table: str, row_id: int, **values: object) -> None:
        """A row that another window has deleted stays deleted."""
        row = self._row(table, row_id)
        after = {column: value for column, value in values.items() if row and row[column] != value}
        if row and after:
            columns = ", ".join(f"{column} = ?" for column in after)
            self.rows(f"UPDATE {table} SET {columns} WHERE id = ?", *after.values(), row_id)
            self._note(_RowChange(table, row_id, {column: row[column] for column in after}, after), row)

    def delete(self, table: str, row_id: int) -> None:
        if row := self._row(table, row_id):
            self.rows(f"DELETE FROM {table} WHERE id = ?", row_id)
            self._note(_RowChange(table, row_id, row, None), row)

    def delete_where(self, table: str, **values: object) -> None:
        for row_id in self.ids(table, **values):
            self.delete(table, row_id)

    def ids(self, table: str, **values: object) -> list[int]:
        condition = " AND ".join(f"{column} = ?" for column in values)
        return [row["id"] for row in self.rows(f"SELECT id FROM {table} WHERE {condition}", *values.values())]

    def replay(self, change: _RowChange) -> None:
        table, row_id, before, after = change
        if before is None:
            self.insert(table, **{**(after or {}), "id": row_id})
            return
        row = self._row(table, row_id)
        if row is None or any(row[column] != value for column, value in before.items()):
            raise _Conflict
        if after is None:
            self.delete(table, row_id)
        else:
            self.update(table, row_id, **after)

    def _row(self, table: str, row_id: int) -> Values | None:
        return next(map(dict, self.rows(f"SELECT * FROM {table} WHERE id = ?", row_id)), None)

    def _note(self, change: _RowChange, row: Values) -> None:
        self.changes.append(change)
        if change.table == "images":
            self.images.add(change.id)
        elif "image_id" in row:
            self.images.add(row["image_id"])


class Store:
    """One open project file, usable from any thread.

    SQLite's rollback journal is used rather than its write-ahead log, so that the one file is the whole project
    between transactions and can be copied at any time. Other windows and commands may have the same file open.
    """

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.on_change: Callable[[Change], None] = lambda change: None
        """Called after each commit, on the thread that made it."""
        self._done: list[HistoryStep] = []
        self._undone: list[HistoryStep] = []
        self._write_lock = threading.Lock()
        self._read_lock = threading.RLock()
        self._version = 0
        self._touched: deque[frozenset[int]] = deque(maxlen=_MOST_REMEMBERED_COMMITS)
        self._touched_version: int | None = None
        self._connect()

    def close(self) -> None:
        with self._write_lock, self._read_lock:
            self._writer.close()
            self._reader.close()

    def rows(self, query: str, *parameters: object) -> list[Row]:
        with self._read_lock, self._reading_errors():
            return self._reader.execute(query, parameters).fetchall()

    def snapshot(self, *queries: str) -> list[list[Row]]:
        """The rows of several queries, all from one state of the file."""
        with self._read_lock:
            self.rows("BEGIN")
            try:
                return [self.rows(query) for query in queries]
            finally:
                self._reader.rollback()

    @contextmanager
    def edit(self, title: str | None) -> Iterator[Transaction]:
        """A transaction that is on disk when the block ends: one step of undo, or none if it has no title."""
        with self._write_lock:
            try:
                with self._transaction() as transaction:
                    yield transaction
            except sqlite3.IntegrityError as error:
                raise InputError(f"{self.path}: another window has changed what this edit refers to") from error
            if title and transaction.changes:
                self._done.append(HistoryStep(title, transaction.changes))
                self._undone.clear()
        self._announce(transaction)

    @property
    def next_undo(self) -> HistoryStep | None:
        return self._done[-1] if self._done else None

    @property
    def next_redo(self) -> HistoryStep | None:
        return self._undone[-1] if self._undone else None

    def undo(self) -> Change | None:
        return self._reverse(self._done, self._undone)

    def redo(self) -> Change | None:
        return self._reverse(self._undone, self._done)

    def changed_elsewhere(self) -> bool:
        """Whether another window or program has written to the file since the last call. Never waits."""
        if (version := self._version_now()) is None:
            return False
        known, self._version = self._version, version
        return known != version

    def take_touched_images(self) -> set[int] | None:
        """Those whose boxes may have changed since the last call, or None if any may have. For one caller only."""
        complete = len(self._touched) < _MOST_REMEMBERED_COMMITS
        images = set().union(*[self._touched.popleft() for _ in range(len(self._touched))])
        if (version := self._version_now()) not in (None, self._touched_version):
            self._touched_version, complete = version, False
        return images if complete else None

    def copy(self) -> sqlite3.Connection:
        """The committed state, as a database in memory."""
        copy = sqlite3.connect(":memory:")
        with self._read_lock, self._reading_errors():
            self._reader.backup(copy)
        return copy

    def _reverse(self, source: list[HistoryStep], target: list[HistoryStep]) -> Change | None:
        with self._write_lock:
            if not source:
                return None
            try:
                with self._transaction() as transaction:
                    for change in reversed(source[-1].changes):
                        transaction.replay(change.reversed())
            except (_Conflict, sqlite3.IntegrityError) as error:
                title = source.pop().title
                raise InputError(f"“{title}” stays as it is, because another window has built on it") from error
            target.append(HistoryStep(source.pop().title, transaction.changes))
        return self._announce(transaction)

    @contextmanager
    def _transaction(self) -> Iterator[Transaction]:
        try:
            self._writer.execute("BEGIN IMMEDIATE")
            try:
                yield (transaction := Transaction(self._writer))
                self._writer.commit()
                if any(change.table == "objects" for change in transaction.changes):
                    self._touched.append(frozenset(transaction.images))
            finally:
                self._writer.rollback()
        except sqlite3.IntegrityError:
            raise
        except sqlite3.DatabaseError as error:
            raise SaveError(f"{self.path}: cannot be saved: {error}") from error

    def _announce(self, transaction: Transaction) -> Change:
        change = Change(frozenset(change.table for change in transaction.changes), frozenset(transaction.images))
        if change.tables:
            self.on_change(change)
        return change

    def _connect(self) -> None:
        if not self.path.is_file():
            raise InputError(f"{self.path}: no such project")
        with self._reading_errors(), ExitStack() as on_failure:
            # Reads have their own connection, so that a long import does not hold them up.
            self._writer, self._reader = (self._connection(on_failure) for _ in range(2))
            if self.rows("PRAGMA application_id")[0][0] != APPLICATION_ID:
                raise InputError(f"{self.path}: is not a Shape Studio project")
            if self.rows("PRAGMA user_version")[0][0] > SCHEMA_VERSION:
                raise InputError(f"{self.path}: was made by a newer Shape Studio; update to open it")
            for table, sound in SOUND_ROWS.items():
                for (row_id,) in self.rows(f"SELECT id FROM {table} WHERE NOT ({sound}) LIMIT 1"):
                    raise InputError(f"{self.path}: is damaged: row {row_id} of its {table} holds a wrong value")
            self._version = self._data_version()
            on_failure.pop_all()

    def _connection(self, on_failure: ExitStack) -> sqlite3.Connection:
        database = sqlite3.connect(self.path, _LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False)
        on_failure.callback(database.close)
        database.row_factory = Row
        database.create_function("are_curves", 1, are_curves)
        for setting in ("trusted_schema = OFF", "foreign_keys = ON", "synchronous = FULL", "cache_spill = OFF"):
            database.execute(f"PRAGMA {setting}")
        return database

    def _version_now(self) -> int | None:
        """It moves when others write. None while the file is being written, which a later call will see."""
        if not self._write_lock.acquire(blocking=False):
            return None
        try:
            with self._reading_errors():
                self._writer.execute("PRAGMA busy_timeout = 0")
                try:
                    return self._data_version()
                except sqlite3.OperationalError:
                    return None
                finally:
                    self._writer.execute(f"PRAGMA busy_timeout = {round(_LOCK_WAIT_SECONDS * 1000)}")
        finally:
            self._write_lock.release()

    def _data_version(self) -> int:
        return int(self._writer.execute("PRAGMA data_version").fetchone()[0])

    @contextmanager
    def _reading_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise InputError(f"{self.path}: cannot be read as a project: {error}") from error


def grouped(rows: Sequence[Row], column: str) -> dict[int, list[Row]]:
    groups: dict[int, list[Row]] = {}
    for row in rows:
        groups.setdefault(row[column], []).append(row)
    return groups
