"""The annotation files around a project, so that none changes or arrives unnoticed, and none is exported over."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from enum import StrEnum
from pathlib import Path

from shapestudio.errors import InputError
from shapestudio.io.files import is_junk, list_files
from shapestudio.project.locations import Locations, is_text, stamp_of
from shapestudio.project.store import Store
from shapestudio.project.transaction import Row, Transaction

ANNOTATION_SUFFIXES = (".json", ".xml", ".txt", ".yaml", ".yml", ".groundtruth", ".tps")


class Role(StrEnum):
    FOLDER = "folder"
    """It was opened or added whole, so any file below it may concern the project."""
    ANNOTATIONS = "annotations"
    EXPORT = "export"
    OTHER = "other"


class Sources:
    """What is remembered here is no step of undo."""

    def __init__(self, store: Store, locations: Locations) -> None:
        self._store, self._locations = store, locations

    def paths(self, role: Role) -> list[Path]:
        rows = self._store.rows("SELECT location FROM sources WHERE role = ? ORDER BY id", role)
        return [self._locations.path(location) for (location,) in rows]

    def changed(self) -> list[Path]:
        """The annotation files that hold something else than the project has taken in."""
        rows = self._store.rows("SELECT * FROM sources WHERE role = ? ORDER BY id", Role.ANNOTATIONS)
        return [path for row in rows if _differs(path := self._locations.path(row["location"]), row)]

    def unfamiliar(self) -> list[Path]:
        """The new and changed files, beside the project and below its folders, that may or may not be annotations."""
        known = {row["location"]: row for row in self._store.rows("SELECT * FROM sources")}
        found = []
        with suppress(OSError):
            beside = (path for path in sorted(self._store.path.parent.iterdir()) if not is_junk(path.name))
            found += [path for path in beside if path.suffix.lower() in ANNOTATION_SUFFIXES and path.is_file()]
        for folder in self.paths(Role.FOLDER):
            with suppress(InputError):
                found += list_files(folder, ANNOTATION_SUFFIXES)
        return [
            path
            for location, path in {self._locations.of(path): path for path in found}.items()
            if is_text(location)
            and ((row := known.get(location)) is None or (row["role"] != Role.ANNOTATIONS and _differs(path, row)))
        ]

    def watch(self, folder: Path) -> None:
        if is_text(location := self._locations.of_folder(folder)) and self._locations.path(location) not in self.paths(
            Role.FOLDER
        ):
            with self._store.edit(None) as edit:
                _put(edit, location, Role.FOLDER, None, None)

    def remember(self, paths: Iterable[Path], role: Role, *, as_changed: bool = False) -> None:
        """As they are now, or as waiting to be taken in."""
        if rows := self.rows_for(paths, as_changed=as_changed):
            with self._store.edit(None) as edit:
                self.put(edit, rows, role)

    def rows_for(self, paths: Iterable[Path], *, as_changed: bool = False) -> list[tuple[str, str | None, str | None]]:
        """Reading the files is kept apart from `put`, so that it holds up no edit."""
        located = ((self._locations.of(path), path) for path in paths)
        return [
            (location, None, None) if as_changed else (location, stamp_of(path), _digest(path))
            for location, path in located
            if is_text(location)
        ]

    @staticmethod
    def put(edit: Transaction, rows: Iterable[tuple[str, str | None, str | None]], role: Role) -> None:
        for location, stamp, digest in rows:
            # To import one's own export does not make it the user's original.
            is_export = role == Role.ANNOTATIONS and edit.ids(
                "sources", location=location, role=Role.EXPORT, digest=digest
            )
            _put(edit, location, Role.EXPORT if is_export else role, stamp, digest)


def _put(edit: Transaction, location: str, role: Role, stamp: str | None, digest: str | None) -> None:
    query = "INSERT OR REPLACE INTO sources (location, role, stamp, digest) VALUES (?, ?, ?, ?)"
    edit.rows(query, location, role, stamp, digest)


def _differs(path: Path, row: Row) -> bool:
    """A file that is gone has nothing to add."""
    return stamp_of(path) not in (None, row["stamp"]) and _digest(path) not in (None, row["digest"])


def _digest(path: Path) -> str | None:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    return None
