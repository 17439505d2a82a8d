"""Where a YOLO data set's description says that the images of each split are."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from shapestudio.io.documents import read_lines
from shapestudio.io.files import list_files
from shapestudio.io.formats.class_lists import YAML_SUFFIXES, read_yaml
from shapestudio.io.formats.locating import local_path, mirrored_folder, name_parts
from shapestudio.io.formats.records import Listing
from shapestudio.io.formats.splits import split_named


@dataclass
class Layout:
    is_declared: bool = False
    """The description names at least one split."""
    folders: list[Path] = field(default_factory=list)
    """Those of the label files."""
    images: dict[Path, Path] = field(default_factory=dict)
    """Those that lists name one by one, by their label file, which need not exist."""
    problems: list[str] = field(default_factory=list)

    def label_files(self) -> list[Path]:
        inside = (file for folder in self.folders if folder.is_dir() for file in list_files(folder, [".txt"]))
        return list(dict.fromkeys([*inside, *filter(Path.is_file, self.images)]))


def read_layout(description: Path, listing: Listing) -> Layout:
    """Of a `data.yaml`, of Darknet's `obj.data`, or of a list such as `train.txt`. The listing gets the splits."""
    listing.sources.append(description)
    settings = read_settings(description)
    named = [
        (split, name)
        for key, given in settings.items()
        if (split := split_named(str(key)))
        for name in (given if isinstance(given, list) else [given])
        if isinstance(name, str) and name not in ("", "null", "~")
    ]
    roots = _roots(description, settings.get("path"))
    root = max(roots, key=lambda root: sum(_place(root, name) is not None for _, name in named))
    layout = Layout(bool(named))
    for split, name in named:
        if (place := _place(root, name)) is None:
            layout.problems.append(f"{description}: {split}: {name} was not found in {root}")
        elif place.is_file():
            _read_list(place, split, root, layout, listing)
        else:
            layout.folders.append(_labels_of(place))
            for folder in {place, layout.folders[-1]}:
                listing.assign(folder, split)
    if root not in roots[:-1] and len(layout.problems) < len(named):
        listing.notes.append(f"{description}: its path {settings['path']} was not found, so its own folder was used")
    return layout


def read_settings(description: Path) -> dict[str, object]:
    if description.suffix.lower() in YAML_SUFFIXES:
        return read_yaml(description)
    if description.suffix.lower() == ".txt":
        return {description.stem: description.name}
    pairs = (line.partition("=") for _, line in read_lines(description))
    return {key.strip(): value.strip() for key, _, value in pairs}


def nearest_file(name: str, folders: Sequence[Path]) -> Path | None:
    """A listed file. Darknet's lists start from the trainer's folder, so the first folders of a name may be missing."""
    return next(filter(Path.is_file, (local_path(folder, one) for one in _endings(name) for folder in folders)), None)


def _roots(description: Path, path: object) -> list[Path]:
    """Ultralytics takes `path` from the working directory, or from a `datasets` folder in or beside it.

    The last is for a data set that was moved with its description, and is tried only if `path` leads nowhere.
    """
    own = description.parent
    if not isinstance(path, str) or not path.strip(". /"):
        return [local_path(own, path) if isinstance(path, str) else own, own]
    bases = [own, *own.parents[:2], Path.cwd(), Path.cwd().parent]
    places = [local_path(base / inner, path) for base in bases for inner in ("", "datasets")]
    found = list(filter(Path.is_dir, places))
    return [*found, found[0]] if found else [places[0], own]


def _place(root: Path, name: str) -> Path | None:
    """Ultralytics drops a leading `../` that leads nowhere, as in Roboflow's exports, where it is always wrong."""
    is_foreign = name.startswith(("/", "\\")) or ":" in name
    spellings = _endings(name) if is_foreign else [name, name.removeprefix("../")]
    places = [local_path(root, one) for one in spellings]
    if name.startswith("../") and places[1].exists():
        return places[1]
    found = next((place for place in places if place.exists() or _labels_of(place).is_dir()), None)
    return found or (nearest_file(name, [root]) if name.lower().endswith(".txt") and name.startswith("data/") else None)


def _endings(name: str) -> Iterator[str]:
    yield name
    parts = name_parts(name)
    yield from ("/".join(parts[start:]) for start in range(len(parts)))


def _labels_of(images: Path) -> Path:
    return mirrored_folder(images / "image", "images", "labels") or images


def _read_list(path: Path, split: str, root: Path, layout: Layout, listing: Listing) -> None:
    listing.sources.append(path)
    with listing.file():
        for number, line in read_lines(path):
            if (image := nearest_file(line, [path.parent, root])) is None:
                layout.problems.append(f"{path}: line {number}: {line} was not found")
                continue
            labels, beside = _labels_of(image.parent) / f"{image.stem}.txt", image.with_suffix(".txt")
            layout.images[beside if beside.is_file() and not labels.is_file() else labels] = image
            listing.assign(image, split)
