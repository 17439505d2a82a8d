"""Edits of many objects at once, on any images. Each is one step of undo."""

from collections.abc import Mapping

from shapestudio.project.classes import class_named
from shapestudio.project.project import Project
from shapestudio.project.protection import check_open, unprotected


def relabel_each(project: Project, labels: Mapping[int, str]) -> None:
    """By object id. Those that are hidden or locked stay as they are."""
    with project.store.edit("Change class") as edit:
        class_ids = {label: class_named(edit, label) for label in dict.fromkeys(labels.values())}
        for class_id in class_ids.values():
            check_open(edit, class_id)
        for object_id in unprotected(edit, labels):
            edit.update("objects", object_id, class_id=class_ids[labels[object_id]])
