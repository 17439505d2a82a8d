"""Paths of images as a project keeps them: relative to its folder, so that the two can move together."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from shapestudio.io.files import relative_path


class Locations:
    """Converts between paths and locations for the project in this folder, whose own path holds no links."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._prefixes: dict[str, str] = {}

    def path(self, location: str) -> Path:
        return Path(os.path.normpath(self._folder / location))

    def of(self, path: Path) -> str:
        name = path.name
        parent = str(path).removesuffix(name)
        if parent not in self._prefixes:
            self._prefixes[parent] = self._prefix(Path(parent).resolve())
        return self._prefixes[parent] + name

    def of_folder(self, folder: Path) -> str:
        """It ends in a slash. The project's own folder is not called by its name, which may change."""
        return self._prefix(folder.resolve()) or "./"

    def moved(self, location: str, there: "Locations") -> str:
        """The same file or folder, from another project's folder."""
        return (there.of_folder if location.endswith("/") else there.of)(self.path(location))

    def _prefix(self, parent: Path) -> str:
        if parent == self._folder:
            return ""
        return relative_path(parent, self._folder).rstrip("/") + "/"


def match_by_ending(wanted: Mapping[int, str], offered: Iterable[str]) -> dict[int, str]:
    """Pair locations that end alike, such as old/cats/1.jpg and new/cats/1.jpg.

    A pair is made only if each is the other's one best match: a wrong guess would put boxes on another picture.
    """
    wanted_by_ending, offered_by_ending = _by_ending(wanted.values()), _by_ending(offered)
    pairs = {}
    for key, location in wanted.items():
        match = _only_best(location, offered_by_ending)
        if match is not None and _only_best(match, wanted_by_ending) == location:
            pairs[key] = match
    return pairs


def stamp_of(path: Path) -> str | None:
    """Changes whenever the file does, and when it is merely copied or touched. None if there is no such file."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def is_text(name: str) -> bool:
    """False for the bytes of a file name in another encoding, which SQLite cannot hold as text."""
    return name.isascii() or not any("\ud800" <= character <= "\udfff" for character in name)


def endings(location: str) -> list[str]:
    """The file's name, then the name with ever more of the folders above it."""
    parts = [part for part in PurePosixPath(location).parts if part not in ("..", "/")]
    return ["/".join(parts[-count:]) for count in range(1, len(parts) + 1)]


def _by_ending(locations: Iterable[str]) -> dict[str, list[str]]:
    index = defaultdict(list)
    for location in locations:
        for ending in endings(location):
            index[ending].append(location)
    return dict(index)


def _only_best(location: str, index: Mapping[str, list[str]]) -> str | None:
    best = next((index[ending] for ending in reversed(endings(location)) if ending in index), [])
    return best[0] if len(best) == 1 else None
