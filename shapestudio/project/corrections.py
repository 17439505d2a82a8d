"""Edits of many objects at once, on any images. Each is one step of undo."""

from collections.abc import Mapping

from shapestudio.project.classes import class_named
from shapestudio.project.project import Project


def relabel_each(project: Project, labels: Mapping[int, str]) -> None:
    """By object id."""
    with project.store.edit("Change class") as edit:
        class_ids = {label: class_named(edit, label) for label in dict.fromkeys(labels.values())}
        for object_id, label in labels.items():
            edit.update("objects", object_id, class_id=class_ids[label])
