"""A model file: a zip of `model.json` and the `.npy` arrays that it names. Nothing in it is executed."""

import io
import zipfile
import zlib
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from shapestudio.detection.combined.model import CombinedModel
from shapestudio.detection.model import ClassModel
from shapestudio.detection.shape.model import ShapeModel
from shapestudio.detection.sketch.model import SketchModel
from shapestudio.detection.window.model import WindowModel
from shapestudio.errors import InputError
from shapestudio.io.atomic import write_atomically
from shapestudio.io.files import MEGABYTE, read_bytes

MODEL_SUFFIX = ".shapemodel"
FORMAT = "shapestudio model"
VERSION = 1
MAX_BYTES = 256 * MEGABYTE
LARGEST_NUMBER = 1e6
_INDEX = "model.json"
_KINDS: dict[str, type[ClassModel]] = {
    kind.kind: kind for kind in (CombinedModel, ShapeModel, SketchModel, WindowModel)
}


class _Header(msgspec.Struct):
    format: str
    version: int
    kind: str = ""
    model: msgspec.Raw = msgspec.Raw(b"null")


def save_model(model: ClassModel, path: Path) -> None:
    check_model_path(path)
    write_atomically(path, model_to_bytes(model))


def check_model_path(path: Path) -> None:
    """A slip of the hand must not put a model in the place of a photograph or of annotations."""
    if path.suffix != MODEL_SUFFIX:
        raise InputError(f"{path}: a model's file name must end in {MODEL_SUFFIX}")


def load_model(path: Path) -> ClassModel:
    return model_from_bytes(read_bytes(path, MAX_BYTES), str(path))


def model_to_bytes(model: ClassModel) -> bytes:
    """The same model always gives the same bytes."""
    members: dict[str, bytes] = {}

    def store(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        name, buffer = f"{len(members)}.npy", io.BytesIO()
        np.save(buffer, np.ascontiguousarray(value), allow_pickle=False)
        members[name] = buffer.getvalue()
        return name

    index = msgspec.json.encode(
        {"format": FORMAT, "version": VERSION, "kind": model.kind, "model": model}, enc_hook=store
    )
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in ({_INDEX: msgspec.json.format(index)} | members).items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def model_from_bytes(data: bytes, name: str = "the stored model") -> ClassModel:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return _read(archive, name)
    except (
        zipfile.BadZipFile,
        zlib.error,
        KeyError,
        ValueError,
        EOFError,
        RuntimeError,
        OSError,
        msgspec.MsgspecError,
    ) as error:
        raise InputError(f"{name}: is damaged, or is not a Shape Studio model ({error})") from error


def _read(archive: zipfile.ZipFile, name: str) -> ClassModel:
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise InputError(f"{name}: unpacks to more than the limit of {MAX_BYTES // MEGABYTE} MB")
    header = msgspec.json.decode(archive.read(_INDEX), type=_Header)
    if header.format != FORMAT:
        raise ValueError(f"its format is {header.format!r}")
    if header.version > VERSION or header.kind not in _KINDS:
        raise InputError(f"{name}: was written by a newer Shape Studio (format {header.version}); upgrade to open it")
    unread = set(archive.namelist())

    def load(_: type, member: str) -> np.ndarray:
        unread.remove(member)  # Naming one large array many times would get past the limit on size.
        return _array(archive.read(member))

    try:
        return msgspec.json.decode(header.model, type=_KINDS[header.kind], dec_hook=load)
    except InputError as error:
        raise ValueError(error) from error


def _array(content: bytes) -> np.ndarray:
    """`np.load` would first reserve whatever size the header claims."""
    file = io.BytesIO(content)
    np.lib.format.read_magic(file)
    shape, _, dtype = np.lib.format.read_array_header_1_0(file)
    if dtype.kind not in "fi":
        raise ValueError(f"an array holds {dtype}")
    array = np.frombuffer(content, dtype, offset=file.tell()).reshape(shape).copy()
    if not (np.abs(array) < LARGEST_NUMBER).all():
        raise ValueError("an array holds impossible numbers")
    return array
