"""The files that list a data set's classes in the order of their numbers."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from shapestudio.errors import InputError
from shapestudio.io.documents import read_lines, read_text
from shapestudio.io.files import MEGABYTE, check_file, is_junk, read_bytes
from shapestudio.io.formats.exporting import CLASS_LIST
from shapestudio.io.formats.locating import local_path
from shapestudio.io.formats.records import MAX_CLASS_NUMBER, BadRecordError, ClassList, Listing, class_name
from shapestudio.io.images import IMAGE_SUFFIXES

YAML_SUFFIXES = (".yaml", ".yml")
_LAYOUT_FOLDERS = {"labels", "annotations", "obj_train_data", "train", "val", "valid", "test"}
_LIST_NAMES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"data(set)?\.ya?ml",
        re.escape(CLASS_LIST),
        r".*\.(names|labels)",
        r".*\.ya?ml",
        r"(.*[-_. ])?(class(es)?|labels?|names|categories)([-_. ]?(names|list|map))?\.txt",
    )
]
"""The surest first."""
_NO_CLASSES = ("__ignore__", "_background_")


def nearby_classes(source: Path, listing: Listing) -> ClassList | None:
    """The nearest list in or above the folder of an annotation file. Raises InputError if it cannot be read."""
    for folder in source.parents:
        if folder not in listing.class_lists:
            try:
                listing.class_lists[folder] = next(_lists_in(folder), None)
            except InputError as error:
                listing.class_lists[folder] = error
        if isinstance(found := listing.class_lists[folder], InputError):
            raise found
        if found:
            return found
        # Above the chosen folder, only the format's own layout leads further up.
        if len(folder.parts) <= len(listing.root.parts) and not _is_inside_layout(folder):
            break
    return None


def declare_nearby_names(source: Path, listing: Listing) -> None:
    """For a format that names each object's class, so that a list only gives their order."""
    if source.parent in listing.class_lists:
        return
    try:
        found = nearby_classes(source, listing)
    except InputError as error:
        listing.skipped += [str(error)] * (str(error) not in listing.skipped)
        return
    if found:
        listing.classes += [name for name in found.names.values() if name not in _NO_CLASSES]
        listing.sources.append(found.path)


def check_no_empty_list(listing: Listing) -> None:
    """A list that a failed save has emptied must not leave the classes to be called by their numbers."""
    for path in (folder / name for folder in listing.class_lists for name in (CLASS_LIST, "data.yaml", "obj.names")):
        if path.is_file() and not read_lines(path):
            raise InputError(f"{path}: is empty; list the classes in it, or delete it to call them by their numbers")


def is_list_name(name: str) -> bool:
    return any(pattern.fullmatch(name) for pattern in _LIST_NAMES)


def read_class_list(path: Path) -> ClassList | None:
    """None for a file that is about something else."""
    document = read_yaml(path) if path.suffix.lower() in YAML_SUFFIXES else {"names": _listed_names(path)}
    if isinstance(names := document.get("names"), str) and names:
        names = _listed_names(local_path(path.parent, names))
    if not names:
        return None
    try:
        numbered = {int(key): class_name(name) for key, name in _pairs(names) if not _is_blank(name)}
        if not 0 <= min(numbered) <= max(numbered) <= MAX_CLASS_NUMBER:
            raise ValueError
    except (ValueError, BadRecordError):
        raise InputError(
            f"{path}: `names` must be a list of names, or map whole numbers up to {MAX_CLASS_NUMBER:,} to names"
        ) from None
    numbered = dict(sorted(numbered.items()))
    if "kpt_shape" not in document:
        return ClassList(path, numbered)
    try:
        total, each = map(int, document["kpt_shape"])
        number_of = {name: str(number) for number, name in numbered.items()}
        named = {
            int(number_of.get(key, key)): tuple(map(class_name, own))
            for key, own in _pairs(document.get("kpt_names", []))
        }
        if total < 1 or each not in (2, 3):
            raise ValueError
        return ClassList(path, numbered, (total, each), named, [int(one) for one in document.get("flip_idx", [])])
    except (ValueError, TypeError, BadRecordError):
        raise InputError(f"{path}: `kpt_shape` must be like [17, 3], and `kpt_names` and `flip_idx` lists") from None


def read_yaml(path: Path) -> dict[str, Any]:
    check_file(path, MEGABYTE)
    try:
        # This loader builds only strings, lists and dicts: no code runs, and a class called `no` or `007` stays so.
        document = yaml.load(read_text(path), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: is not valid YAML: {' '.join(str(error).split())}") from error
    return document if isinstance(document, dict) else {}


def _pairs(names: Any) -> Iterator[tuple[Any, Any]]:
    return iter(names.items()) if isinstance(names, dict) else enumerate(names)


def _listed_names(path: Path) -> list[str]:
    """Empty for an image's labels and for a list of files. CVAT's `labelmap.txt` has a colour after each name."""
    lines = [line for _, line in read_lines(path)]
    if path.name.lower() != CLASS_LIST and any(_is_row_or_file(line) for line in lines[:1]):
        return []
    if lines[:1] and lines[0].startswith("# label:"):
        return [line.partition(":")[0] for line in lines[1:] if not line.startswith("background:")]
    return lines


def _is_row_or_file(line: str) -> bool:
    return line.lower().endswith((*IMAGE_SUFFIXES, ".txt", ".xml")) or len(re.findall(r"[\s,;]-?[\d.]+", line)) >= 4


def _is_inside_layout(folder: Path) -> bool:
    return folder.name.lower() in _LAYOUT_FOLDERS or folder.parent.name.lower() == "labels"


def _is_blank(name: Any) -> bool:
    return isinstance(name, str) and not name.strip()


def _lists_in(folder: Path) -> Iterator[ClassList]:
    names: list[str] = []
    with suppress(OSError):
        names = sorted(path.name for path in folder.iterdir() if is_list_name(path.name) and not is_junk(path.name))
    for pattern in _LIST_NAMES:
        for path in filter(Path.is_file, (folder / name for name in filter(pattern.fullmatch, names))):
            try:
                yield from filter(None, [read_class_list(path)])
            except InputError:
                if _is_surely_a_list(path):
                    raise


def _is_surely_a_list(path: Path) -> bool:
    """Any other YAML file may belong to another program."""
    if path.suffix.lower() not in YAML_SUFFIXES or _LIST_NAMES[0].fullmatch(path.name):
        return True
    with suppress(InputError):
        return re.search(rb"(?m)^names\s*:", read_bytes(path, MEGABYTE).replace(b"\0", b"")) is not None
    return False
