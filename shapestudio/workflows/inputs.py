"""From what a user names to images and classes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from shapestudio.annotations import AnnotatedImage, DataSet
from shapestudio.errors import InputError
from shapestudio.io.files import relative_path
from shapestudio.io.formats import joined
from shapestudio.io.formats.exporting import SEARCHED
from shapestudio.io.images import PHOTOGRAPH_SUFFIXES, list_images
from shapestudio.progress import Progress, silent
from shapestudio.project import PROJECT_SUFFIX, Project
from shapestudio.workflows.converting import read_data_set
from shapestudio.workflows.overwriting import Output

AnyPath = str | PathLike[str]


def optional_path(path: AnyPath | None) -> Path | None:
    return None if path is None else Path(path)


def as_paths(paths: AnyPath | Sequence[AnyPath]) -> list[Path]:
    return [Path(one) for one in ([paths] if isinstance(paths, str | PathLike) else paths)]


def gather_images(
    inputs: Sequence[Path], *, images: Path | None = None, output: Output | None = None, progress: Progress = silent
) -> DataSet:
    """The images that are given as files, lie in folders, or are listed by projects and annotation files."""
    parts = []
    for path in inputs:
        parts.append(listed := _listed(path, images, output, progress))
        if not listed.images:
            raise InputError(listed.skipped[0] if listed.skipped else f"{path}: holds no images")
    data = joined(parts)
    if output:
        output.check_not_in(data)
    gathered: dict[tuple[Path, str], AnnotatedImage] = {}
    for image in data.images:
        gathered.setdefault((image.path.absolute(), str(image.source_id)), image)
    uses = Counter(image.name for image in gathered.values())
    named = (
        replace(image, name=relative_path(image.path)) if uses[image.name] > 1 and len(inputs) > 1 else image
        for image in gathered.values()
    )
    return replace(data, images=tuple(named))


def searched_for(data: DataSet, labels: Iterable[str]) -> DataSet:
    """Ready to hold detections of these classes. The input's other classes stay, so that their ids and numbers do."""
    sought = list(dict.fromkeys(labels))
    declared = {one.name for one in data.categories}
    classes = dict.fromkeys([*(name for name in data.classes if name in declared), *sought])
    return replace(data, classes=tuple(classes), extra={**data.extra, SEARCHED: sought})


def boxed_classes(data: DataSet, source: object) -> list[str]:
    """In the order in which the data set declares them. There is at least one."""
    boxed = {one.label for image in data.images for one in image.annotations}
    if not boxed:
        cause = f" that can be used ({data.skipped[0]})" if data.skipped else ""
        raise InputError(f"{source}: holds no boxes{cause}")
    return [label for label in dict.fromkeys([*data.classes, *sorted(boxed)]) if label in boxed]


def choose_class(data: DataSet, label: str | None, source: object) -> str:
    """The class that the user means. It may go unnamed if only one has boxes."""
    boxed = sorted(boxed_classes(data, source))
    if label is None and len(boxed) > 1:
        raise InputError(f"{source}: holds several classes; name one of {', '.join(boxed)}")
    if label is not None and label not in boxed:
        raise InputError(f"{source}: has no boxes of the class {label!r}; it has {', '.join(boxed)}")
    return label or boxed[0]


def _listed(path: Path, images: Path | None, output: Output | None, progress: Progress) -> DataSet:
    if path.is_dir():
        skipped: list[str] = []
        own = output and output.path.resolve()
        files = (
            one for one in list_images(path, skipped) if not (own and one.name == own.name and one.resolve() == own)
        )
        return DataSet(
            tuple(AnnotatedImage(one, one.relative_to(path).as_posix()) for one in files), (), tuple(skipped)
        )
    if path.suffix.lower() in PHOTOGRAPH_SUFFIXES:
        return DataSet((AnnotatedImage(path, path.name),), ())
    if path.suffix == PROJECT_SUFFIX:
        # Its untouched images are the very ones that a user wants searched.
        with Project(path) as project:
            every = tuple(project.source(entry.id) for entry in project.images())
            return replace(project.data_set(), images=every, skipped=(), notes=())
    # What the file says of its objects does not matter here.
    return replace(read_data_set(path, images=images, progress=progress), notes=())
