"""Bringing images and annotations into a project, and finding its images again."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from shapestudio.annotations import AnnotatedImage, Annotation, DataSet
from shapestudio.io.images import list_images
from shapestudio.progress import Progress, reported, silent
from shapestudio.project.connections import new_project_file
from shapestudio.project.locations import is_text, match_by_ending
from shapestudio.project.merging import ImportReport, Merge
from shapestudio.project.migrations import empty_project
from shapestudio.project.project import Project
from shapestudio.project.protection import is_protected
from shapestudio.project.records import annotation_of, object_columns, with_outline_of
from shapestudio.project.sources import Role


def create_project(path: Path, data: DataSet) -> Project:
    """A new project that holds this data set, in place of any file of that name."""
    write_project(path, data)
    return Project(path)


def write_project(
    path: Path, data: DataSet, *, folder: Path | None = None, progress: Progress = silent
) -> ImportReport:
    """The file appears only once it holds everything. `folder` is the one that the data set was read from, if any."""
    with new_project_file(path, empty_project()) as draft, Project(draft) as project:
        report = import_data(project, data, title=None, progress=progress)
        if folder:
            project.sources.watch(folder)
        project.sources.remember(project.sources.unfamiliar(), Role.OTHER)
    return report


def unmarked(paths: Iterable[Path], root: Path) -> DataSet:
    """Image files that nobody has looked at, named by their paths below `root`."""
    above = root.as_posix().rstrip("/") + "/"
    images = (AnnotatedImage(path, path.as_posix().removeprefix(above), finished=False) for path in paths)
    return DataSet(tuple(images), ())


def import_data(
    project: Project, data: DataSet, *, title: str | None = "Import", progress: Progress = silent
) -> ImportReport:
    """All of it in one step of undo, or nothing."""
    sources = project.sources.rows_for(data.sources)
    with project.store.edit(title) as edit:
        merge = Merge(project, edit, data)
        for image in reported(data.images, "Importing", len(data.images), progress):
            merge.add(image)
        project.sources.put(edit, sources, Role.ANNOTATIONS)
    return merge.report


def revise(project: Project, revisions: Mapping[int, Annotation | None]) -> None:
    """Move or delete imported boxes as `ImportReport.revisions` says."""
    with project.store.edit("Follow the files") as edit:
        for object_id, new in revisions.items():
            if is_protected(edit, object_id):
                continue
            if new is None:
                edit.delete("objects", object_id)
                continue
            for row in edit.rows("SELECT * FROM objects WHERE id = ?", object_id):
                old = annotation_of(row, new.label)
                moved = replace(with_outline_of(old, new) if new.has_outline else old, box=new.box)
                edit.update("objects", object_id, **object_columns(moved))


def missing_images(project: Project) -> dict[int, str]:
    """The locations, by image id, at which there is no file."""
    rows = project.store.rows("SELECT id, location FROM images WHERE embedded IS NULL")
    return {image_id: location for image_id, location in rows if not project.locations.path(location).is_file()}


def relink(project: Project, folder: Path) -> int:
    """Look below a folder for the images that are missing, and return how many were found. They keep their boxes."""
    missing = missing_images(project)
    offered = [project.locations.of(path) for path in list_images(folder) if is_text(str(path))]
    in_use = "finished OR id IN (SELECT image_id FROM objects UNION SELECT image_id FROM verdicts)"
    with project.store.edit("Relink images") as edit:
        taken = {row[0] for row in edit.rows(f"SELECT location FROM images WHERE {in_use}")}
        found = match_by_ending(missing, (location for location in offered if location not in taken))
        for image_id, location in found.items():
            # Opening the folder may already have listed the moved file as a new image.
            for twin in edit.ids("images", location=location):
                edit.delete_where("imports", image_id=twin)
                edit.delete("images", twin)
            edit.update("images", image_id, location=location)
    return len(found)
