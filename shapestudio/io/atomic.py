"""Writing that either completes or changes nothing."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path

from shapestudio.errors import InputError
from shapestudio.io.files import is_junk

_FLUSHING_THREADS = 16
"""A disk commits files that wait together in one go, which is about ten times as fast as one by one."""


def write_atomically(path: Path, data: bytes | Iterable[bytes], *, drafts: Path | None = None) -> None:
    """Make or replace a file, and the folders above it. A failure leaves what was there before.

    The file takes shape in its own folder, or in `drafts`, which must be on the same disk.
    """
    pieces = [data] if isinstance(data, bytes) else data
    check_not_a_folder(path)
    if is_stream(path):
        with writing_errors(path), path.open("wb") as stream:
            stream.writelines(pieces)
        return
    with replacing(path, drafts=drafts) as draft, draft.open("xb") as file:
        file.writelines(pieces)


@contextmanager
def replacing(path: Path, *, drafts: Path | None = None) -> Iterator[Path]:
    """Yield a hidden name to make a file under, which is at `path`, and on the disk, if the block ends well."""
    check_not_a_folder(path)
    with _staged(path, drafts) as (draft, target):
        yield draft
        _flush(draft)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a hidden folder to fill, whose content is at `path` if the block ends well."""
    check_new_folder(path)
    # An empty folder stays, since it may be a mount point, a shell's working directory or all that is writable.
    exists = path.is_dir()
    with _staged(path, path if exists else None) as (draft, target):
        draft.mkdir()
        yield draft
        with ThreadPoolExecutor(_FLUSHING_THREADS) as pool:
            list(pool.map(_flush, draft.rglob("*")))
        _flush(draft)
        if not exists:
            draft.rename(target)
            return
        with ExitStack() as undo:
            for entry in list(draft.iterdir()):
                undo.callback(_remove, target / entry.name)
                entry.rename(target / entry.name)
            undo.pop_all()
        _flush(target)


def check_not_a_folder(path: Path) -> None:
    with writing_errors(path):
        if path.is_dir():
            raise InputError(f"{path}: cannot be written, because it is a folder")


def check_new_folder(path: Path) -> None:
    """Files left from an earlier export would pass for part of the new one."""
    with writing_errors(path):
        if path.exists() and not (path.is_dir() and all(is_junk(entry.name) for entry in path.iterdir())):
            raise InputError(f"{path}: already exists; choose a new or empty folder")


@contextmanager
def writing_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror or error}") from error


def make_parents(path: Path, undo: ExitStack) -> None:
    """Make the folders above `path`. `undo` removes those that are new, if they are still empty."""
    for folder in reversed(path.parents):
        if not folder.exists():
            folder.mkdir(exist_ok=True)
            undo.callback(_remove_if_empty, folder)


def is_stream(path: Path) -> bool:
    """A pipe or a device, such as standard output, which must be fed and not replaced."""
    return path.exists() and not (path.is_file() or path.is_dir())


@contextmanager
def _staged(path: Path, drafts: Path | None) -> Iterator[tuple[Path, Path]]:
    """Yield a free name beside the target, and the target with its links followed. Tidy up however it ends."""
    with writing_errors(path), ExitStack() as undo:
        target = Path(os.path.realpath(path))
        draft = (drafts or target.parent) / f".{secrets.token_hex(6)}.part"
        # A new name is on the disk only once its folder is.
        changed = [target.parent, *(folder.parent for folder in target.parents if not folder.exists())]
        make_parents(target, undo)
        try:
            yield draft, target
        finally:
            _remove(draft)
        undo.pop_all()
        for folder in changed:
            _flush(folder)


def _flush(path: Path) -> None:
    """Windows and some network drives cannot flush a folder, which is no reason to fail."""
    is_folder = path.is_dir()
    with suppress(OSError) if is_folder else nullcontext():
        descriptor = os.open(path, os.O_RDONLY if is_folder else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _remove(path: Path) -> None:
    with suppress(OSError):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
