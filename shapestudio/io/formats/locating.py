"""Finding the image that an annotation file means."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath
from unicodedata import normalize
from urllib.parse import unquote

from shapestudio.io.files import is_junk
from shapestudio.io.formats.records import BadRecordError, Entry
from shapestudio.io.images import IMAGE_SUFFIXES, list_images

_UPLOAD_PREFIX = re.compile(r"^(?!\d{8})[0-9a-f]{8}(-|__)")
"""What Label Studio puts before a file's name. Eight digits are more likely a date."""


def name_parts(name: str) -> list[str]:
    """The folders and file of a listed path, without the drive, URL scheme or `..` that would lead out of a folder."""
    parts = name.replace("\\", "/").split("/")
    return [part for part in parts if part not in ("", ".", "..") and not part.endswith(":")]


def local_path(folder: Path, name: str) -> Path:
    """The listed path on this machine. A network share is not followed."""
    name = name.replace("\\", "/")
    return tidy(folder / (name.lstrip("/") if name.startswith("//") else name))


def tidy(path: Path) -> Path:
    """Absolute and without `..`. Links stay, since a label belongs to the link's name."""
    return Path(os.path.normpath(path.absolute()))


def folded(name: str) -> str:
    """Equal for names that Windows or macOS would take for the same file."""
    return normalize("NFC", name).casefold()


def usual_folders(source: Path, subset: str = "") -> list[Path]:
    """Where images lie when one file lists them all: beside it, in `images`, or beside its `annotations` folder."""
    bases = [source.parent, *([source.parent.parent] if "annot" in source.parent.name.lower() else [])]
    folders = [base / inner for base in bases for inner in ("", "images", "JPEGImages", "data")]
    return [folder / subset for folder in folders if subset] + folders


def mirrored_folder(file: Path, old: str, new: str) -> Path | None:
    """The file's folder with its last part called `old`, in any letter case, changed to `new`."""
    parts = file.parent.parts
    places = [place for place, part in enumerate(parts) if part.lower() == old]
    return Path(*parts[: places[-1]], new, *parts[places[-1] + 1 :]) if places else None


class ImageFinder:
    """Looks in the user's `images` folder if there is one, else where the format says and then all through `root`."""

    def __init__(self, root: Path, images: Path | None, *, search_root: bool) -> None:
        self._root, self._images = root, images
        self._searched = images or (root if search_root else None)
        self._listings: dict[Path, dict[str, list[str]]] = {}
        self._folders: dict[Path, Path | None] = {}

    def find(self, entry: Entry) -> Path | None:
        """The name as it is listed goes before any other spelling of it."""
        names, own = entry.sought_names or [entry.name], self.own_folders(entry)
        if path := self._look_up(entry, names) or self._search("/".join([*own, entry.name])):
            return path
        if (name := _as_file_name(entry.name)) != entry.name and (
            path := self._look_up(entry, [name]) or self._search("/".join([*own, name]))
        ):
            return path
        return self._look_up(entry, _looser_spellings(name))

    def real_folder(self, folder: Path) -> Path | None:
        """This folder, or the only one whose path differs from it in letter case."""
        if folder not in self._folders:
            self._folders[folder] = None
            with suppress(OSError, ValueError):
                if folder.is_dir():
                    self._folders[folder] = folder
                elif parent := self.real_folder(folder.parent):
                    alike = [parent / name for name in self._listing(parent).get(f"{folded(folder.name)}/", [])]
                    self._folders[folder] = alike[0] if len(alike) == 1 else None
        return self._folders[folder]

    def has_image(self, entry: Entry) -> bool:
        try:
            return self.find(entry) is not None
        except BadRecordError:
            return True

    def expected(self, entry: Entry) -> Path:
        """Where a missing image should be."""
        if self._images:
            return local_path(self._images.joinpath(entry.subset, *self.own_folders(entry)), entry.name)
        return entry.path or local_path(entry.source.parent / entry.subset, entry.name)

    def own_folders(self, entry: Entry) -> list[str]:
        """The subfolders that an image shares with its own annotation file."""
        if not entry.own_file or not entry.source.is_relative_to(self._root):
            return []
        folders = entry.source.parent.relative_to(self._root).parts
        return [folder for folder in folders if folder.lower() not in ("labels", "annotations")]

    def _look_up(self, entry: Entry, names: Iterable[str]) -> Path | None:
        places = (path for name in names for path in self._candidates(entry, name))
        return next(map(_only, filter(None, map(self._named_like, places))), None)

    def _named_like(self, path: Path) -> list[Path]:
        """This file, or else the images that differ from it only in letter case or by having a suffix."""
        if (folder := self.real_folder(path.parent)) is None:
            return []
        with suppress(OSError):
            if (folder / path.name).is_file():
                return [folder / path.name]
        similar = [folder / name for name in self._listing(folder).get(folded(path.name), [])]
        return [file for file in similar if file.stem == path.name] or similar

    def _listing(self, folder: Path) -> dict[str, list[str]]:
        """Images by their folded name and stem, and folders by their folded name and a slash."""
        if folder not in self._listings:
            listing = self._listings[folder] = defaultdict(list)
            with suppress(OSError, ValueError):
                for file in sorted(one for one in folder.iterdir() if not is_junk(one.name)):
                    if file.suffix.lower() in IMAGE_SUFFIXES:
                        listing[folded(file.name)].append(file.name)
                        listing[folded(file.stem)].append(file.name)
                    elif file.suffix.lower() not in (".txt", ".json", ".xml") and file.is_dir():
                        listing[f"{folded(file.name)}/"].append(file.name)
        return self._listings[folder]

    def _candidates(self, entry: Entry, name: str) -> Iterator[Path]:
        if self._images:
            folders = [self._images.joinpath(entry.subset, *self.own_folders(entry)), self._images]
        else:
            folders = list(entry.folders)
            if entry.path and entry.path.suffix.lower() in IMAGE_SUFFIXES:
                yield entry.path
        # A path from another machine, whose file came along with the annotations.
        parts = name_parts(name) if name.startswith(("/", "\\", "..")) or ":" in name else []
        for ending in [name, *("/".join(parts[start:]) for start in range(len(parts)))]:
            yield from (local_path(folder, ending) for folder in folders)

    def _search(self, name: str) -> Path | None:
        """The image under the root whose path ends with the listed one, or is its end."""
        *folders, file = [folded(part) for part in name_parts(name)] or [""]
        matches: dict[int, list[Path]] = defaultdict(list)
        for path, its_folders in self._index.get(file, []):
            shared = min(len(folders), len(its_folders))
            if not shared or folders[-shared:] == its_folders[-shared:]:
                matches[shared].append(path)
        if not matches:
            return None
        best, spelled = matches[max(matches)], name_parts(name)[-1]
        return _only([path for path in best if spelled in (path.name, path.stem)] or best)

    @cached_property
    def _index(self) -> dict[str, list[tuple[Path, list[str]]]]:
        index = defaultdict(list)
        if root := self._searched:
            for path in list_images(root):
                folders = [folded(part) for part in path.parts[len(root.parts) : -1]]
                for key in (path.name, path.stem):
                    index[folded(key)].append((path, folders))
        return index


def _as_file_name(name: str) -> str:
    """A URL's, such as Label Studio's `/data/local-files/?d=photos/a%20b.jpg`, or one with a signature after it."""
    path, _, query = name.partition("?")
    return unquote(f"/{query[2:]}" if query.startswith("d=") else path)


def _looser_spellings(name: str) -> Iterator[str]:
    """Without Label Studio's folders and prefix, and without the suffix, which a converted image has lost."""
    file = PurePosixPath(name.replace("\\", "/"))
    if _UPLOAD_PREFIX.match(file.name):
        yield from (file.name, _UPLOAD_PREFIX.sub("", file.name))
    if file.suffix.lower() in IMAGE_SUFFIXES:
        yield name.removesuffix(file.suffix)


def _only(matches: list[Path]) -> Path:
    if len(matches) > 1:
        raise BadRecordError(f"it could be either {matches[0]} or {matches[1]}")
    return matches[0]
