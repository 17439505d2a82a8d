"""Keeping an output from taking the place of a user's data."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from shapestudio.annotations import DataSet
from shapestudio.errors import InputError
from shapestudio.io.atomic import check_not_a_folder
from shapestudio.io.documents import MAX_DOCUMENT_BYTES
from shapestudio.io.files import read_bytes, relative_path
from shapestudio.io.formats.locating import tidy
from shapestudio.io.formats.reading import may_hold_annotations
from shapestudio.io.images import IMAGE_SUFFIXES, read_header
from shapestudio.io.stamps import DRAW, Stamp, read_stamp

_LARGEST_OUTPUT = 16 * MAX_DOCUMENT_BYTES


@dataclass(frozen=True)
class Output:
    """A file that a command is to write. It may replace the command's own earlier output, wherever that lies."""

    path: Path
    command: str
    inputs: Sequence[Path]

    def stamp(self, source: Path | None = None) -> Stamp:
        """An output that holds a user's annotations is safe to replace only while their `source` is read again."""
        return Stamp(self.command, relative_path(source.resolve(), self.path.resolve().parent) if source else "")

    def check(self) -> None:
        """Refuse, before any work is done, what would fail or destroy a user's data afterwards.

        An output that passes is no part of the inputs, even if it lies among them, and is not to be read.
        """
        check_not_a_folder(self.path)
        if not self.path.is_file():
            return
        if self._is_among(self.inputs):
            raise self._refusal("is also an input")
        if self._is_picture and _is_image(self.path) and not self._is_own():
            raise self._refusal("is an image that this program did not draw")
        for path in self.inputs:
            if _lies_in(self.path, path) and not self._is_own() and may_hold_annotations(self.path):
                raise self._refusal(f"holds annotations of the input {path}")

    def check_not_in(self, data: DataSet) -> None:
        """For the files to which the inputs led, wherever they lie."""
        self.check_not_among(files_read(data))

    def check_not_among(self, files: Iterable[Path]) -> None:
        if self.path.is_file() and self._is_among(files) and not self._is_own():
            raise self._refusal("is part of the input")

    @property
    def _is_picture(self) -> bool:
        return self.path.suffix.lower() in IMAGE_SUFFIXES

    def _is_among(self, files: Iterable[Path]) -> bool:
        return any(path.exists() and self.path.samefile(path) for path in files)

    def _is_own(self) -> bool:
        """Whether this command wrote it, nobody has changed it, and all that it holds can be made again."""
        stamp = read_stamp(read_bytes(self.path, _LARGEST_OUTPUT))
        if stamp is None or stamp.command != (DRAW.command if self._is_picture else self.command):
            return False
        source = self.path.resolve().parent / stamp.source
        return not stamp.source or (source.exists() and any(_lies_in(source, path) for path in self.inputs))

    def _refusal(self, cause: str) -> InputError:
        return InputError(f"{self.path}: {cause}, and would be overwritten; choose another name")


def files_read(data: DataSet) -> tuple[Path, ...]:
    return (*data.sources, *(image.path for image in data.images))


def _is_image(path: Path) -> bool:
    try:
        read_header(path)
    except InputError:
        return False
    return True


def _lies_in(path: Path, folder: Path) -> bool:
    """By its own name, which may lead through a link in the folder, or by that of the file to which it links."""
    return tidy(path).is_relative_to(tidy(folder)) or path.resolve().is_relative_to(folder.resolve())
