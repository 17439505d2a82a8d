"""Opening a project file, and putting a new one in its place."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from shapestudio.errors import InputError
from shapestudio.io.atomic import replacing
from shapestudio.project.migrations import format_of, upgrade
from shapestudio.project.schema import APPLICATION_ID, SCHEMA_VERSION
from shapestudio.project.soundness import check_rows

LOCK_WAIT_SECONDS = 2.0
_SETTINGS = (
    "trusted_schema = OFF",
    "foreign_keys = ON",
    # A commit is the deletion of the journal. Only EXTRA flushes that, and only fullfsync reaches a Mac's disk.
    "synchronous = EXTRA",
    "fullfsync = ON",
    "cache_spill = OFF",
)


class SaveError(InputError):
    """The file could not be written. It still holds the state before the edit."""


def connect(path: Path) -> sqlite3.Connection:
    with ExitStack() as on_failure:
        database = on_failure.enter_context(closing(_opened(path)))
        for setting in _SETTINGS:
            database.execute(f"PRAGMA {setting}")
        on_failure.pop_all()
    return database


def connect_to_read(path: Path) -> sqlite3.Connection:
    """To a sound project of today's format. For an older one that is an upgraded copy, since reading writes nothing."""
    if not path.is_file():
        raise InputError(f"{path}: no such project")
    with reading_errors(path), ExitStack() as on_failure:
        database = on_failure.enter_context(closing(connect(path)))
        if database.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID or format_of(database) < 1:
            raise InputError(f"{path}: is not a Shape Studio project")
        if format_of(database) > SCHEMA_VERSION:
            raise InputError(f"{path}: was made by a newer Shape Studio; update to open it")
        if format_of(database) < SCHEMA_VERSION:
            with closing(database) as old:
                database = on_failure.enter_context(closing(_opened("")))
                old.backup(database)
            database.execute("PRAGMA trusted_schema = OFF")
            database.execute("BEGIN")
            upgrade(database)
            database.commit()
        check_rows(database, path)
        on_failure.pop_all()
    return database


@contextmanager
def reading_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path}: cannot be read as a project: {error}") from error


@contextmanager
def new_project_file(path: Path, content: bytes) -> Iterator[Path]:
    """Yield a hidden file with this content, which takes the place of any at `path` if the block ends well."""
    with ExitStack() as writing:
        with _saving_errors():
            draft = writing.enter_context(_replacing_project(path))
        try:
            draft.write_bytes(content)
        except OSError as error:
            raise SaveError(f"{path}: cannot be written: {error.strerror or error}") from error
        try:
            yield draft
        except SaveError as error:
            raise SaveError(str(error).replace(str(draft), str(path))) from error
        with _saving_errors():
            writing.close()


def write_project_file(path: Path, content: bytes) -> None:
    with new_project_file(path, content):
        pass


@contextmanager
def _replacing_project(path: Path) -> Iterator[Path]:
    with replacing(path) as draft:
        yield draft
        # SQLite would play a killed program's journal into whatever file next has this name.
        target = path.resolve()
        leftovers = [one for end in ("-journal", "-wal", "-shm") if (one := Path(f"{target}{end}")).exists()]
        if leftovers and target.is_file():
            # Reading lets the journal mend its own file first, which stays if this is killed too.
            with suppress(sqlite3.DatabaseError), closing(_opened(target)) as old:
                format_of(old)
        for leftover in leftovers:
            leftover.unlink(missing_ok=True)


@contextmanager
def _saving_errors() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise SaveError(str(error)) from error


def _opened(path: Path | str) -> sqlite3.Connection:
    """An empty name gives a database that vanishes when it is closed."""
    database = sqlite3.connect(path, LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False)
    database.row_factory = sqlite3.Row
    return database
