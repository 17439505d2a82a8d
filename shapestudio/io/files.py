"""Finding files, and reading them within a limit."""

import os
import re
import stat
from collections.abc import Collection
from pathlib import Path

from shapestudio.errors import InputError, MissingFile

MEGABYTE = 2**20
_JUNK_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"}
_DIGITS = re.compile(r"\d+")


def check_file(path: Path, max_bytes: int) -> None:
    """Raise InputError unless `path` is an ordinary file of at most this size."""
    try:
        status = path.stat()
    except FileNotFoundError:
        raise MissingFile(f"{path}: no such file") from None
    except (OSError, ValueError) as error:
        raise unreadable(path, error) from error
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"{path}: is not a file")
    if status.st_size > max_bytes:
        raise InputError(f"{path}: is larger than the limit of {max_bytes // MEGABYTE} MB")


def read_bytes(path: Path, max_bytes: int) -> bytes:
    check_file(path, max_bytes)
    try:
        return path.read_bytes()
    except OSError as error:
        raise unreadable(path, error) from error


def unreadable(path: Path | str, error: Exception) -> InputError:
    return InputError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}")


def relative_path(path: Path, start: Path | None = None) -> str:
    """With forward slashes, from `start` or the working directory. No such path leads to another drive."""
    try:
        return Path(os.path.relpath(path, start)).as_posix()
    except ValueError:
        return path.absolute().as_posix()


def is_junk(name: str) -> bool:
    """Whether a file or folder of this name is the operating system's and not the user's."""
    return name.startswith(".") or name in _JUNK_FOLDERS


def natural_order(name: str) -> tuple[str, str]:
    """A sort key that puts `img2` before `IMG10`."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(20), name.casefold()), name


def list_files(folder: Path, suffixes: Collection[str], skipped: list[str] | None = None) -> list[Path]:
    """Files with these lower-case suffixes at any depth, in natural order, each folder's before its subfolders'.

    `skipped` gains a line for each subfolder that cannot be read.
    """
    endings = tuple(suffixes)
    found: list[Path] = []
    visited: set[str] = set()  # Links to folders are followed, and may form loops.
    waiting = [folder]
    while waiting:
        current = waiting.pop()
        if (real := os.path.realpath(current)) in visited:
            continue
        visited.add(real)
        try:
            with os.scandir(current) as listing:
                entries = [(entry.name, _is_folder(entry)) for entry in listing if not is_junk(entry.name)]
        except OSError as error:
            if current == folder:
                raise unreadable(folder, error) from error
            if skipped is not None:
                skipped.append(str(unreadable(current, error)))
            continue
        files = [name for name, is_folder in entries if not is_folder and name.lower().endswith(endings)]
        found += [current / name for name in sorted(files, key=natural_order)]
        folders = [name for name, is_folder in entries if is_folder]
        waiting += [current / name for name in sorted(folders, key=natural_order, reverse=True)]
    return found


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:
        return False
