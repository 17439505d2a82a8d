"""The open project file, and the history that undoes its transactions."""

import sqlite3
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from shapestudio.errors import InputError
from shapestudio.project.connections import (
    LOCK_WAIT_SECONDS,
    SaveError,
    connect,
    connect_to_read,
    reading_errors,
    write_project_file,
)
from shapestudio.project.migrations import format_of, upgrade
from shapestudio.project.schema import SCHEMA_VERSION
from shapestudio.project.transaction import ConflictError, Row, RowChange, Transaction

_MOST_REMEMBERED_COMMITS = 1000


@dataclass(frozen=True)
class Change:
    """What a committed transaction touched."""

    tables: frozenset[str]
    images: frozenset[int]

    def touches(self, *tables: str) -> bool:
        return not self.tables.isdisjoint(tables)


class HistoryStep(NamedTuple):
    title: str
    changes: list[RowChange]


class _FileState(NamedTuple):
    identity: tuple[int, int]
    """Another once a file has been put in its place."""
    written: tuple[int, int]


class Store:
    """One open project file, usable from any thread.

    SQLite's rollback journal is used rather than its write-ahead log, so that the one file is the whole project
    between transactions and can be copied at any time. Other windows and commands may have the same file open,
    and a sync client may put another file in its place. An older format is upgraded with the first write.
    """

    _reader: sqlite3.Connection
    _writer: sqlite3.Connection
    _file: _FileState | None
    _is_old: bool
    """The file is of an older format, so `_reader` holds an upgraded copy."""
    _others_commits: int

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.on_change: Callable[[Change], None] = lambda change: None
        """Called after each commit, on the thread that made it."""
        self._done: list[HistoryStep] = []
        self._undone: list[HistoryStep] = []
        self._write_lock = threading.Lock()
        self._read_lock = threading.RLock()
        self.losses: deque[Path | None] = deque()
        """For each time that the file was replaced by one that lacks work: a copy from before, if one could be made."""
        self._rows_made = 0
        self._connections = 0
        self._touched: deque[frozenset[int]] = deque(maxlen=_MOST_REMEMBERED_COMMITS)
        self._touched_version: tuple[int, int] | None = None
        self._connect()
        self._version = self._connections, self._others_commits

    def close(self) -> None:
        with self._write_lock, self._read_lock:
            self._writer.close()
            self._reader.close()

    def rows(self, query: str, *parameters: object) -> list[Row]:
        with self._read_lock, reading_errors(self.path):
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
    def edit(self, title: str | None, *, joins_last: bool = False) -> Iterator[Transaction]:
        """A transaction that is on disk when the block ends: one step of undo, or none if it has no title.

        With `joins_last` and no title, each change becomes part of the last step that changed the same row.
        """
        with self._write_lock:
            self._follow_file_to_write()
            try:
                with self._transaction() as transaction:
                    yield transaction
            except sqlite3.IntegrityError as error:
                raise InputError(f"{self.path}: another window has changed what this edit refers to") from error
            if title and transaction.changes:
                self._done.append(HistoryStep(title, transaction.changes))
                self._undone.clear()
            elif joins_last:
                self._join(transaction.changes)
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
        """Those whose marks may have changed since the last call, or None if any may have. For one caller only."""
        complete = len(self._touched) < _MOST_REMEMBERED_COMMITS
        images = set().union(*[self._touched.popleft() for _ in range(len(self._touched))])
        if (version := self._version_now()) not in (None, self._touched_version):
            self._touched_version, complete = version, False
        return images if complete else None

    def copy(self) -> sqlite3.Connection:
        """The committed state, as a database in memory."""
        copy = sqlite3.connect(":memory:")
        with self._read_lock, reading_errors(self.path):
            self._reader.backup(copy)
        return copy

    def _join(self, changes: Sequence[RowChange]) -> None:
        waiting = {(change.table, change.id): change for change in changes}
        if not waiting.keys().isdisjoint(_rows_of(self._undone)):
            self._undone.clear()
        for step in reversed(self._done):
            if not waiting:
                break
            step.changes.extend(waiting.pop(row) for row in waiting.keys() & _rows_of([step]))

    def _reverse(self, source: list[HistoryStep], target: list[HistoryStep]) -> Change | None:
        with self._write_lock:
            self._follow_file_to_write()
            if not source:
                return None
            try:
                with self._transaction() as transaction:
                    for change in reversed(source[-1].changes):
                        transaction.replay(change.reversed())
            except (ConflictError, sqlite3.IntegrityError) as error:
                title = source.pop().title
                raise InputError(f"“{title}” stays as it is, because another window has built on it") from error
            target.append(HistoryStep(source.pop().title, transaction.changes))
        return self._announce(transaction)

    @contextmanager
    def _transaction(self) -> Iterator[Transaction]:
        try:
            self._writer.execute("BEGIN IMMEDIATE")
            try:
                upgrade(self._writer)
                written = self._writer.total_changes
                yield (transaction := Transaction(self._writer))
                if self._writer.total_changes > written:
                    self._commit()
                if transaction.tables & {"objects", "verdicts"}:
                    self._touched.append(frozenset(transaction.images))
            finally:
                self._writer.rollback()
        except sqlite3.IntegrityError:
            raise
        except sqlite3.DatabaseError as error:
            raise SaveError(f"{self.path}: cannot be saved: {error}") from error

    def _announce(self, transaction: Transaction) -> Change:
        change = Change(frozenset(transaction.tables), frozenset(transaction.images))
        if change.tables:
            self.on_change(change)
        return change

    def _commit(self) -> None:
        rows_made = _rows_made(self._writer)
        self._writer.commit()
        self._file, self._rows_made = _state_of(self.path), rows_made
        if self._is_old:
            with self._read_lock, closing(self._reader):
                self._reader, self._is_old = connect(self.path), False

    def _connect(self) -> None:
        """Reads have their own connection, so that a long import does not hold them up."""
        file = _state_of(self.path)
        with reading_errors(self.path), ExitStack() as on_failure:
            reader = on_failure.enter_context(closing(connect_to_read(self.path)))
            writer = on_failure.enter_context(closing(connect(self.path)))
            is_old, others_commits = format_of(writer) < SCHEMA_VERSION, _data_version(writer)
            rows_made = _rows_made(writer)
            with self._read_lock:
                if self._connections:
                    if file and self._file and file.identity != self._file.identity:
                        self._rescue_edits_missing_from(reader)
                    elif rows_made < self._rows_made:
                        self._note_loss(None)
                    self._reader.close()
                    self._writer.close()
                self._reader, self._writer = reader, writer
            self._file, self._is_old, self._others_commits = file, is_old, others_commits
            self._rows_made = rows_made
            self._connections += 1
            on_failure.pop_all()

    def _follow_file(self) -> None:
        """Connect anew if the file has changed in any way but by another connection's commit."""
        if (file := _state_of(self.path)) is None:
            return
        if self._file is None or file.identity != self._file.identity:
            self._connect()
            return
        others_commits = _data_version(self._writer)
        if others_commits == self._others_commits:
            is_followed = file == self._file
        else:
            is_current = not self._is_old and format_of(self._writer) == SCHEMA_VERSION
            is_followed = is_current and _rows_made(self._writer) >= self._rows_made
        if is_followed:
            self._file, self._others_commits = file, others_commits
        else:
            self._connect()

    def _follow_file_to_write(self) -> None:
        try:
            self._follow_file()
        except InputError as error:
            raise SaveError(str(error)) from error
        except sqlite3.DatabaseError as error:
            raise SaveError(f"{self.path}: cannot be saved: {error}") from error

    def _rescue_edits_missing_from(self, new: sqlite3.Connection) -> None:
        def held(database: sqlite3.Connection, table: str, row_id: int) -> list[Row]:
            return database.execute(f"SELECT * FROM {table} WHERE id = ?", (row_id,)).fetchall()

        if any(held(self._reader, *row) != held(new, *row) for row in _rows_of(self._done)):
            target = self.path.with_stem(f"{self.path.stem}_replaced_{datetime.now():%Y-%m-%d_%H%M%S}")
            with closing(self.copy()) as copy:
                write_project_file(target, copy.serialize())
            self._note_loss(target)

    def _note_loss(self, copy: Path | None) -> None:
        """The history goes, since its ids may stand for other rows now."""
        self.losses.append(copy)
        self._done.clear()
        self._undone.clear()

    def _version_now(self) -> tuple[int, int] | None:
        """It moves when others write. None while the file is being written or cannot be read."""
        if not self._write_lock.acquire(blocking=False):
            return None
        try:
            self._writer.execute("PRAGMA busy_timeout = 0")
            try:
                self._follow_file()
                return self._connections, self._others_commits
            except (InputError, sqlite3.DatabaseError):
                return None
            finally:
                self._writer.execute(f"PRAGMA busy_timeout = {round(LOCK_WAIT_SECONDS * 1000)}")
        finally:
            self._write_lock.release()


def _rows_of(steps: Sequence[HistoryStep]) -> set[tuple[str, int]]:
    return {(change.table, change.id) for step in steps for change in step.changes}


def _rows_made(database: sqlite3.Connection) -> int:
    """Ever, so no commit lowers it."""
    return int(database.execute("SELECT total(seq) FROM sqlite_sequence").fetchone()[0])


def _data_version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA data_version").fetchone()[0])


def _state_of(path: Path) -> _FileState | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return _FileState((status.st_dev, status.st_ino), (status.st_size, status.st_mtime_ns))
