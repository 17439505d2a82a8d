"""The store of a user's images, classes, boxes and models, with edits that can be undone."""

from shapestudio.project.connections import SaveError
from shapestudio.project.importing import create_project, import_data
from shapestudio.project.merging import ImportReport
from shapestudio.project.project import Project, read_project
from shapestudio.project.records import ImageEntry, Mark, ObjectClass, Sketch, StoredModel, Tally
from shapestudio.project.schema import PROJECT_SUFFIX
from shapestudio.project.store import Change

__all__ = [
    "PROJECT_SUFFIX",
    "Change",
    "ImageEntry",
    "ImportReport",
    "Mark",
    "ObjectClass",
    "Project",
    "SaveError",
    "Sketch",
    "StoredModel",
    "Tally",
    "create_project",
    "import_data",
    "read_project",
]
