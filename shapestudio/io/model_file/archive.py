"""A zip of `model.json` and the `.npy` arrays that it names. Nothing in it is executed."""

import io
import zipfile
import zlib
from typing import Any

import numpy as np

from shapestudio.errors import InputError
from shapestudio.io.files import MEGABYTE

MAX_BYTES = 256 * MEGABYTE
"""Unpacked. It is room for some thousands of classes."""
LARGEST_NUMBER = 1e6
"""Models are in units near 1, so a larger number is damage, and might overflow in compiled code."""
_INDEX = "model.json"
_SAMPLED_BYTES = 4096


class ArchiveWriter:
    """The same content always gives the same bytes."""

    def __init__(self) -> None:
        self._names: dict[bytes, str] = {}
        """By content, so that what classes share is stored once."""

    def store(self, value: Any) -> Any:
        """What stands in the index for a NumPy value."""
        if isinstance(value, np.generic):
            return value.item()
        buffer = io.BytesIO()
        np.save(buffer, np.ascontiguousarray(value), allow_pickle=False)
        return self._names.setdefault(buffer.getvalue(), f"{len(self._names)}.npy")

    def finish(self, index: bytes) -> bytes:
        members, file = {_INDEX: index} | {name: content for content, name in self._names.items()}, io.BytesIO()
        if sum(map(len, members.values())) > MAX_BYTES:
            raise InputError(f"The classes need more than a model file's {MAX_BYTES // MEGABYTE} MB; take fewer")
        with zipfile.ZipFile(file, "w") as archive:
            for name, content in members.items():
                archive.writestr(zipfile.ZipInfo(name), content, _compression(content))
        return file.getvalue()


def _compression(content: bytes) -> int:
    """Learned weights shrink by under a tenth, and would take 30 ms a class whenever a model is saved or identified."""
    sample = content[len(content) // 2 :][:_SAMPLED_BYTES]
    return zipfile.ZIP_DEFLATED if len(zlib.compress(sample)) < 0.8 * len(sample) else zipfile.ZIP_STORED


class ArchiveReader:
    def __init__(self, data: bytes, name: str) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        if sum(member.file_size for member in self._archive.infolist()) > MAX_BYTES:
            raise InputError(f"{name}: unpacks to more than the limit of {MAX_BYTES // MEGABYTE} MB")
        self._loaded: dict[str, np.ndarray] = {}
        self.index = self._archive.read(_INDEX)

    def load(self, _: type, member: str) -> np.ndarray:
        """An array that is named many times is read once, so the limit on size holds."""
        if member not in self._loaded:
            self._loaded[member] = self._read(member)
        return self._loaded[member]

    def _read(self, member: str) -> np.ndarray:
        """`np.load` would first reserve whatever size the header claims."""
        file = io.BytesIO(content := self._archive.read(member))
        np.lib.format.read_magic(file)
        shape, _order, dtype = np.lib.format.read_array_header_1_0(file)
        if dtype.kind not in "fi":
            raise ValueError(f"an array holds {dtype}")
        array = np.frombuffer(content, dtype, offset=file.tell()).reshape(shape).copy()
        if not -LARGEST_NUMBER < float(array.min(initial=0)) <= float(array.max(initial=0)) < LARGEST_NUMBER:
            raise ValueError("an array holds impossible numbers")
        return array
