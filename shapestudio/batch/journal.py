"""The results of a batch so far, on disk, each under a key that names all that it depends on."""

import os
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import numpy as np

from shapestudio.annotations import AnnotatedImage, Annotation
from shapestudio.geometry.boxes import Box
from shapestudio.io.atomic import is_stream, make_parents, writing_errors
from shapestudio.io.packing import pack_annotation, unpack_annotation

_LONGEST_NAME = 50
"""Characters of the output's name that go into the folder's, which must stay within 255 bytes."""


class Journal:
    """Lines of `checksum key result` that are only ever appended, so a crash can spoil no more than the last."""

    def __init__(self, folder: Path, file: BinaryIO) -> None:
        self.folder = folder
        self.earlier: dict[str, int] = {}
        """Where the results of earlier runs lie, by key."""
        self._file = file
        file.seek(0)
        place = 0
        for line in file:
            checksum, _, entry = line.rstrip(b"\n").partition(b" ")
            if checksum == _checksum(entry):
                self.earlier[entry.partition(b" ")[0].decode(errors="replace")] = place
            place += len(line)

    def add(self, key: str, result: AnnotatedImage) -> int:
        """Returns its place."""
        entry = b"%s %s" % (key.encode(), encode_result(result))
        line = b"%s %s\n" % (_checksum(entry), entry)
        # The first line break ends whatever a crash has left.
        self._file.write(b"\n" + line)
        self._file.flush()
        return self._file.tell() - len(line)

    def read(self, place: int, image: AnnotatedImage) -> AnnotatedImage:
        """The image with the result that lies at this place."""
        self._file.seek(place)
        size, finished, annotations = msgspec.json.decode(self._file.readline().split(b" ", 2)[2])
        return replace(image, size=tuple(size), finished=finished, annotations=tuple(map(_annotation, annotations)))


@contextmanager
def open_journal(output: Path) -> Iterator[Journal]:
    """In a hidden folder beside the output. It stays only if the block fails while it holds something."""
    with writing_errors(output), ExitStack() as stack:
        folder = _make_folder(output, stack)
        path = folder / "results"
        stack.callback(_discard_if_empty, path)
        with path.open("a+b") as file:
            yield Journal(folder, file)
        shutil.rmtree(folder, ignore_errors=True)


def encode_result(image: AnnotatedImage) -> bytes:
    """Without loss, so that a file written from the journal equals one written from memory."""
    annotations = [
        (
            one.label,
            one.box,
            _curves(one.polygons),
            _curves(one.strokes),
            one.score,
            dict(one.details),
            pack_annotation(one),
        )
        for one in image.annotations
    ]
    return msgspec.json.encode((image.size, image.finished, annotations), enc_hook=lambda number: number.item())


def _curves(curves: tuple[np.ndarray, ...]) -> list[tuple[str, bytes]]:
    return [(curve.dtype.str, curve.tobytes()) for curve in curves]


def _annotation(fields: list[Any]) -> Annotation:
    label, box, *shapes, score, details, others = fields
    polygons, strokes = (
        tuple(np.frombuffer(msgspec.convert(data, bytearray), dtype).reshape(-1, 2) for dtype, data in curves)
        for curves in shapes
    )
    return Annotation(label, Box(*box), polygons, strokes, score, details, **unpack_annotation(others))


def _checksum(entry: bytes) -> bytes:
    return b"%08x" % zlib.crc32(entry)


def _discard_if_empty(path: Path) -> None:
    if not path.is_file() or not path.stat().st_size:
        shutil.rmtree(path.parent, ignore_errors=True)


def _make_folder(output: Path, stack: ExitStack) -> Path:
    if is_stream(output):
        # A pipe has no place beside it, and so cannot be resumed.
        return Path(stack.enter_context(tempfile.TemporaryDirectory()))
    target = Path(os.path.realpath(output))
    name = target.name if len(target.name) <= _LONGEST_NAME else _checksum(os.fsencode(target.name)).decode()
    folder = target.with_name(f".{name}.unfinished")
    make_parents(folder, stack)
    folder.mkdir(exist_ok=True)
    return folder
