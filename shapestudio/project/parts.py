"""The parts of the split that a project's images are in."""

from collections.abc import Iterable

from shapestudio.annotations import AnnotatedImage
from shapestudio.project.project import Project
from shapestudio.project.records import json_column, json_value


def keep_parts(project: Project, images: Iterable[AnnotatedImage]) -> None:
    """Remember the split of an export, so that no later one moves these images."""
    with project.store.edit("Split the images") as edit:
        for image in images:
            for row in edit.rows("SELECT id, more FROM images WHERE location = ?", project.locations.of(image.path)):
                edit.update("images", row["id"], more=json_column(json_value(row["more"]) | {"split": image.split}))
