"""What has happened to the files around a project: its photographs, and the annotation files beside them."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from shapestudio.errors import InputError
from shapestudio.io.files import list_files
from shapestudio.io.formats import NoAnnotationsError
from shapestudio.progress import Progress, silent
from shapestudio.project.connections import SaveError
from shapestudio.project.importing import import_data, missing_images
from shapestudio.project.merging import ImportReport
from shapestudio.project.photographs import Review
from shapestudio.project.project import Project
from shapestudio.project.reading import read_marks, read_paths
from shapestudio.project.sources import ANNOTATION_SUFFIXES, Role

_MOST_SINGLE_FILES = 20
"""More are read with their folder, since each file read alone has its images looked for anew."""
_SELF_CONTAINED = (".json", ".xml", ".zip", ".yaml", ".yml", ".tps")
"""Other files mean little without those around them."""


class Survey(NamedTuple):
    missing: dict[int, str]
    """Locations, by image id."""
    review: Review
    annotation_files: list[Path]
    """Those that are new or have changed, and wait to be imported or ignored."""


def survey(project: Project, progress: Progress = silent) -> Survey:
    review = project.photographs.review(progress=progress)
    unfamiliar = project.sources.unfamiliar()
    new = [
        file for whole, files in _wholes(project, unfamiliar).items() for file in _annotations(whole, files, progress)
    ]
    changed = project.sources.changed()
    with suppress(SaveError):
        project.sources.remember(new, Role.ANNOTATIONS, as_changed=True)
        project.sources.remember(set(unfamiliar) - set(new), Role.OTHER)
    return Survey(missing_images(project), review, [*changed, *new])


def import_changes(project: Project, files: Sequence[Path], progress: Progress = silent) -> ImportReport:
    report = import_data(project, read_paths(list(_wholes(project, files)), progress=progress), progress=progress)
    project.sources.remember(files, Role.ANNOTATIONS)
    return report


def check_export(project: Project, target: Path) -> None:
    """Refuse to write over one of the project's images, or over annotations that it did not export itself."""
    if not target.is_file():
        return
    images = (project.locations.path(entry.location) for entry in project.images())
    for what, paths in (
        ("one of the project's images", images),
        ("an annotation file that the project has read", project.sources.paths(Role.ANNOTATIONS)),
    ):
        if any(_is_same_file(target, path) for path in paths):
            raise InputError(f"{target}: is {what}, and would be overwritten; choose another name")


def note_export(project: Project, target: Path) -> None:
    """So that it is not announced as new annotations."""
    target = target.resolve()
    if target.is_dir():
        is_watched = any(target.is_relative_to(folder) for folder in project.sources.paths(Role.FOLDER))
        files = list_files(target, ANNOTATION_SUFFIXES) if is_watched else []
    else:
        files = [target] if target.suffix.lower() in ANNOTATION_SUFFIXES else []
    with suppress(SaveError):
        project.sources.remember(files, Role.EXPORT)


def _wholes(project: Project, files: Sequence[Path]) -> dict[Path, list[Path]]:
    """The files, by the file or folder to read for them."""
    folders, wholes = project.sources.paths(Role.FOLDER), defaultdict(list)
    for file in files:
        folder = next((folder for folder in folders if file.is_relative_to(folder)), None)
        if len(files) <= _MOST_SINGLE_FILES and (folder is None or file.suffix.lower() in _SELF_CONTAINED):
            wholes[file].append(file)
        else:
            wholes[folder or file.parent].append(file)
    return wholes


def _annotations(whole: Path, files: Sequence[Path], progress: Progress) -> list[Path]:
    """Those of the files that hold annotations. One that cannot be read may."""
    try:
        read = set(read_marks(whole, progress=progress).sources)
    except NoAnnotationsError:
        return []
    except InputError:
        return list(files)
    return [file for file in files if file == whole or file in read]


def _is_same_file(one: Path, other: Path) -> bool:
    """Also through a link, or where letter case does not count."""
    try:
        return one.samefile(other)
    except (OSError, ValueError):
        return False
