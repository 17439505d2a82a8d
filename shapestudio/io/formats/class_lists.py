"""The files that list a data set's classes in the order of their ids."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from shapestudio.errors import InputError
from shapestudio.io.documents import read_lines, read_text
from shapestudio.io.files import MEGABYTE, check_file
from shapestudio.io.formats.exporting import CLASS_LIST
from shapestudio.io.formats.records import BadRecordError, ClassList, Listing, class_name

YAML_SUFFIXES = (".yaml", ".yml")
_LAYOUT_FOLDERS = {"labels", "annotations", "obj_train_data", "train", "val", "valid", "test"}


def nearby_classes(source: Path, listing: Listing) -> ClassList | None:
    """The nearest list in or above the folder of an annotation file. Its classes are added to the listing."""
    for folder in source.parents:
        if folder not in listing.class_lists:
            listing.class_lists[folder] = None
            with listing.file():
                listing.class_lists[folder] = found = next(_lists_in(folder), None)
                listing.classes += found.names.values() if found else ()
        if classes := listing.class_lists[folder]:
            return classes
        # Above the chosen folder, only the format's own layout leads further up.
        if len(folder.parts) <= len(listing.root.parts) and not _is_inside_layout(folder):
            break
    return None


def _is_inside_layout(folder: Path) -> bool:
    return folder.name.lower() in _LAYOUT_FOLDERS or folder.parent.name.lower() == "labels"


def read_class_list(path: Path) -> ClassList | None:
    """None for a YAML file that is about something else."""
    is_yaml = path.suffix.lower() in YAML_SUFFIXES
    document = read_yaml(path) if is_yaml else {"names": [name for _, name in read_lines(path)]}
    if not isinstance(names := document.get("names"), list | dict):
        return None
    pairs = names.items() if isinstance(names, dict) else enumerate(names)
    try:
        by_id = dict(sorted((int(key), class_name(name)) for key, name in pairs if not _is_blank(name)))
    except (ValueError, BadRecordError):
        raise InputError(f"{path}: `names` must be a list of names, or map whole numbers to names") from None
    return ClassList(by_id, has_keypoints="kpt_shape" in document)


def read_yaml(path: Path) -> dict[str, Any]:
    check_file(path, MEGABYTE)
    try:
        # This loader builds only strings, lists and dicts: no code runs, and a class called `no` or `007` stays so.
        document = yaml.load(read_text(path), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: is not valid YAML: {' '.join(str(error).split())}") from error
    return document if isinstance(document, dict) else {}


def _is_blank(name: Any) -> bool:
    return isinstance(name, str) and not name.strip()


def _lists_in(folder: Path) -> Iterator[ClassList]:
    for pattern in ("data.yaml", "dataset.yaml", CLASS_LIST, "*.names", "*.yaml", "*.yml"):
        for path in sorted(folder.glob(pattern)):
            if path.name.startswith(".") or not path.is_file():
                continue
            try:
                if (classes := read_class_list(path)) and classes.names:
                    yield classes
            except InputError:
                if not pattern.startswith("*.y"):  # Any other YAML file may belong to another program.
                    raise
