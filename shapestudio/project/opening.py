"""From folders and files to a project: a new one, or one that is open."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from shapestudio.annotations import DataSet
from shapestudio.errors import InputError
from shapestudio.io.formats import yolo
from shapestudio.progress import Progress, silent
from shapestudio.project.connections import SaveError
from shapestudio.project.importing import import_data, write_project
from shapestudio.project.merging import ImportReport
from shapestudio.project.project import Project
from shapestudio.project.reading import read_folder, read_marks, read_paths
from shapestudio.project.schema import PROJECT_SUFFIX

_NO_DATA = DataSet((), ())


def project_file_for(source: Path) -> Path:
    """Where the project of a folder, or of an annotation file, is or would be."""
    if not source.is_dir():
        return source.with_name(source.stem + PROJECT_SUFFIX)
    own = source / f"{source.name or 'project'}{PROJECT_SUFFIX}"
    # The folder may have been renamed since its project was made.
    others = (path for path in sorted(source.glob(f"[!.]*{PROJECT_SUFFIX}")) if path.is_file())
    return own if own.is_file() else next(others, own)


def open_source(source: Path, path: Path, *, progress: Progress = silent) -> tuple[Project, ImportReport]:
    """Open or make the project at `path`, and bring it up to date with a folder or an annotation file.

    Annotations are read only for a new project. After that, `project.sources` tells of those that change.
    """
    is_new = not path.is_file() or _is_blank(path)
    if source.is_dir():
        data = read_folder(source, annotations=is_new, progress=progress)
    else:
        data = read_marks(source, progress=progress) if is_new else _NO_DATA
    if is_new:
        if not data.images:
            raise InputError(data.skipped[0] if data.skipped else f"{source}: holds no images")
        report = write_project(path, data, folder=_folder_of(source), progress=progress)
        return Project(path), report
    with ExitStack() as on_failure:
        project = on_failure.enter_context(Project(path))
        try:
            report = import_data(project, data, title=None, progress=progress)
        except SaveError as error:
            # A project that cannot be written can still be looked at, and saved elsewhere.
            report = ImportReport(skipped=[str(error)])
        _watch(project, [source])
        on_failure.pop_all()
    return project, report


def import_source(project: Project, source: Path, images: Path | None, progress: Progress = silent) -> ImportReport:
    """Annotations alone. `images` is their images' folder, if the user has chosen one."""
    report = import_data(project, read_marks(source, images=images, progress=progress), progress=progress)
    _watch(project, [source])
    return report


def add_paths(project: Project, paths: Sequence[Path], title: str, progress: Progress = silent) -> ImportReport:
    """Photographs, folders with all that they hold, and annotations, as one step of undo with this title."""
    report = import_data(project, read_paths(paths, progress=progress), title=title, progress=progress)
    _watch(project, paths)
    return report


def _watch(project: Project, sources: Sequence[Path]) -> None:
    with suppress(SaveError):
        for folder in filter(None, map(_folder_of, sources)):
            project.sources.watch(folder)


def _folder_of(source: Path) -> Path | None:
    """The one that it stands for, if any."""
    return source if source.is_dir() else source.parent if yolo.is_description(source) else None


def _is_blank(path: Path) -> bool:
    """Nothing was ever put into it. Format 1 left such a file when its first import was killed."""
    with Project(path) as project:
        return not project.store.rows("SELECT 1 FROM sqlite_sequence WHERE seq > 0")
