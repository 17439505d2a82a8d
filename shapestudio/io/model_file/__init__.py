"""Model files. A file is read into the frozen records of its format, upgraded, and only then made live."""

import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path

import msgspec

from shapestudio.detection.combined.locating_model import LocatingModel
from shapestudio.detection.combined.scanning_model import ScanningModel
from shapestudio.detection.model import ClassModel
from shapestudio.detection.rigid.model import RigidModel
from shapestudio.detection.shape.model import ShapeModel
from shapestudio.detection.shape.paper_model import PaperModel
from shapestudio.detection.sketch.model import SketchModel
from shapestudio.detection.window.model import WindowModel
from shapestudio.errors import InputError
from shapestudio.io.atomic import write_atomically
from shapestudio.io.files import read_bytes
from shapestudio.io.model_file import version_1, version_2
from shapestudio.io.model_file.archive import MAX_BYTES, ArchiveReader, ArchiveWriter
from shapestudio.networks.catalogue import UnknownNetwork

MODEL_SUFFIX = ".shapemodel"
FORMAT = "shapestudio model"
VERSION = 2
_LIVE: dict[str, type[ClassModel]] = {
    one.kind: one for one in (LocatingModel, ShapeModel, PaperModel, SketchModel, WindowModel, RigidModel)
} | {"scanning": ScanningModel}
_STORED_KINDS = {live: kind for kind, live in _LIVE.items()}
_DAMAGE = (zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError, RuntimeError, OSError, msgspec.MsgspecError)


class _Index(msgspec.Struct):
    format: str
    version: int
    models: msgspec.Raw = msgspec.Raw(b"null")
    kind: str = ""
    model: msgspec.Raw = msgspec.Raw(b"null")
    """Format 1 has this one, of that kind."""


def check_model_path(path: Path) -> None:
    """A slip of the hand must not put a model in the place of a photograph or of annotations."""
    if path.suffix != MODEL_SUFFIX:
        raise InputError(f"{path}: a model's file name must end in {MODEL_SUFFIX}")


def save_models(models: Sequence[ClassModel], path: Path) -> None:
    check_model_path(path)
    write_atomically(path, models_to_bytes(models))


def load_models(path: Path) -> list[ClassModel]:
    return models_from_bytes(read_bytes(path, MAX_BYTES), str(path))


def models_to_bytes(models: Sequence[ClassModel]) -> bytes:
    """The same models always give the same bytes."""
    archive = ArchiveWriter()
    fields = ({"kind": _STORED_KINDS[type(one)]} | msgspec.to_builtins(one, enc_hook=archive.store) for one in models)
    index = {"format": FORMAT, "version": VERSION, "models": list(map(version_2.record_of, fields))}
    return archive.finish(msgspec.json.format(msgspec.json.encode(index)))


def models_from_bytes(data: bytes, name: str = "the stored model") -> list[ClassModel]:
    try:
        archive = ArchiveReader(data, name)
        return [_live(record, archive, name) for record in _records(archive.index, name)]
    except _DAMAGE as error:
        raise InputError(f"{name}: is damaged, or is not a Shape Studio model ({error})") from error


def save_model(model: ClassModel, path: Path) -> None:
    save_models([model], path)


def load_model(path: Path) -> ClassModel:
    return model_from_bytes(read_bytes(path, MAX_BYTES), str(path))


def model_to_bytes(model: ClassModel) -> bytes:
    """A file of one class, as a project keeps them."""
    return models_to_bytes([model])


def model_from_bytes(data: bytes, name: str = "the stored model") -> ClassModel:
    model, *others = models_from_bytes(data, name)
    if others:
        raise InputError(f"{name}: holds {len(others) + 1} classes, where one was expected")
    return model


def _records(content: bytes, name: str) -> list[version_2.ClassModel]:
    index = msgspec.json.decode(content, type=_Index)
    if index.format != FORMAT:
        raise ValueError(f"its format is {index.format!r}")
    if index.version > VERSION:
        raise InputError(f"{name}: was written by a newer Shape Studio (format {index.version}); upgrade to open it")
    if index.version == 1:
        return [version_2.upgraded(index.kind, msgspec.json.decode(index.model, type=version_1.KINDS[index.kind]))]
    records: list[version_2.ClassModel] = [*msgspec.json.decode(index.models, type=list[version_2.AnyModel])]
    if not records or len({one.label for one in records}) < len(records):
        raise ValueError("it must hold each of its classes once")
    return records


def _live(record: version_2.ClassModel, archive: ArchiveReader, name: str) -> ClassModel:
    fields = msgspec.to_builtins(record)
    try:
        return msgspec.convert(fields, _LIVE[fields["kind"]], dec_hook=archive.load)
    except UnknownNetwork as error:
        raise UnknownNetwork(f"{name}: {error}") from error
    except InputError as error:
        raise ValueError(error) from error
