"""Data sets in zip files."""

import re
import shutil
import struct
import tempfile
import zipfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from shapestudio.annotations import AnnotatedImage, DataSet
from shapestudio.errors import InputError
from shapestudio.io.files import MEGABYTE, is_junk, unreadable
from shapestudio.io.formats.locating import name_parts, tidy
from shapestudio.io.images import image_bytes
from shapestudio.progress import Progress, reported

MAX_ARCHIVE_BYTES = 2048 * MEGABYTE
MAX_ARCHIVE_FILES = 200_000
MAX_EXPANSION = 200
_ALWAYS_ALLOWED_BYTES = 32 * MEGABYTE
_UTF_8_FLAG, _UNICODE_PATH_FIELD = 0x800, 0x7075
_WESTERN = re.compile(rb"[\0-\x9a\xa0-\xa5\xe1]*")
"""The letters of code page 437, which the zip standard assumes. Other code pages would show as lines and symbols."""


def read_archive(path: Path, read_folder: Callable[[Path], DataSet], progress: Progress) -> DataSet:
    """Read a zip as the folder that it holds. The images inside it come back embedded."""
    with tempfile.TemporaryDirectory(prefix="shapestudio-") as scratch:
        folder = tidy(Path(scratch))

        def reworded(message: str) -> str:
            return message.replace(str(folder), str(path))

        def embedded(image: AnnotatedImage) -> AnnotatedImage:
            if not image.path.is_relative_to(folder):
                return image
            data = image_bytes(image) if image.path.is_file() else image.embedded
            return replace(image, path=tidy(path) / image.path.relative_to(folder), embedded=data)

        damaged = _unpack(path, folder, progress)
        try:
            data = read_folder(folder)
            return replace(
                data,
                images=tuple(map(embedded, data.images)),
                skipped=(*damaged, *map(reworded, data.skipped)),
                notes=tuple(map(reworded, data.notes)),
                sources=(path,),
            )
        except InputError as error:
            raise (InputError(damaged[0]) if damaged else type(error)(reworded(str(error)))) from error


def _unpack(path: Path, folder: Path, progress: Progress) -> list[str]:
    """Return a line for each member that could not be unpacked."""
    try:
        archive = zipfile.ZipFile(path)
    except OSError as error:
        raise unreadable(path, error) from error
    except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
        raise InputError(f"{path}: is not a zip file, or is truncated") from error
    damaged = []
    with archive:
        members = [member for member in archive.infolist() if not member.filename.endswith(("/", "\\"))]
        _check_expansion(path, members)
        for member in reported(members, "Unpacking", len(members), progress):
            parts = name_parts(_member_name(path, member))
            target = folder.joinpath(*parts)
            if not parts or any(map(is_junk, parts)) or not target.is_relative_to(folder):
                continue
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
                with archive.open(member) as packed, target.open("wb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)
            except Exception as error:  # Each compression method, and encryption, has its own type of exception.
                cause = "it needs a password" if member.flag_bits & 1 else getattr(error, "strerror", None) or error
                damaged.append(f"{path}: {'/'.join(parts)} cannot be unpacked: {cause}")
    return damaged


def _member_name(path: Path, member: zipfile.ZipInfo) -> str:
    """macOS and Info-ZIP write UTF-8 without saying so, and some tools add it in a field of its own."""
    if member.flag_bits & _UTF_8_FLAG or member.orig_filename.isascii():
        return member.filename
    raw, fields = member.orig_filename.encode("cp437"), member.extra
    while len(fields) >= 4:
        kind, length = struct.unpack_from("<HH", fields)
        # A version and a checksum come before the name.
        raw, fields = fields[9 : 4 + length] if kind == _UNICODE_PATH_FIELD else raw, fields[4 + length :]
    try:
        return raw.decode()
    except UnicodeDecodeError:
        if _WESTERN.fullmatch(raw):
            return member.filename
    raise InputError(
        f"{path}: the names of its files are in an undeclared code page; save it with UTF-8 names, "
        "or unpack it and open the folder"
    )


def _check_expansion(path: Path, members: list[zipfile.ZipInfo]) -> None:
    # The declared sizes can be trusted, because zipfile yields no more of a member than was declared.
    total = sum(member.file_size for member in members)
    if len(members) > MAX_ARCHIVE_FILES or total > MAX_ARCHIVE_BYTES:
        raise InputError(
            f"{path}: holds more than the limit of {MAX_ARCHIVE_FILES:,} files or {MAX_ARCHIVE_BYTES // MEGABYTE} MB; "
            "unpack it and open the folder"
        )
    if total > max(_ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * path.stat().st_size):
        raise InputError(f"{path}: expands to more than the limit of {MAX_EXPANSION} times its size")
