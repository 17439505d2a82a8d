"""Tidying the outlines of many of a project's objects, as one step of undo."""

from collections.abc import Callable, Collection

from shapestudio.annotations import Annotation
from shapestudio.progress import Progress, reported
from shapestudio.project import Mark, Project, polygon_edits
from shapestudio.settings import TidySettings


def tidy_objects(
    project: Project,
    image_ids: Collection[int],
    chosen: Callable[[Mark], bool],
    settings: TidySettings,
    progress: Progress,
) -> tuple[int, int]:
    """Returns how many of the chosen objects were changed, and how many were passed over as hidden or locked."""
    classes = {one.id: one for one in project.classes.all()}
    changes, protected = dict[int, list[Annotation]](), 0
    for image_id in reported(image_ids, "Tidying", len(image_ids), progress):
        asked = list(filter(chosen, project.objects(image_id)))
        marks = [one for one in asked if not one.is_protected(classes)]
        outcomes = polygon_edits.tidy([mark.annotation for mark in marks], settings)
        changes |= {mark.id: new for mark, new in zip(marks, outcomes, strict=True) if new != [mark.annotation]}
        protected += len(asked) - len(marks)
    project.replace_objects(changes, "Tidy outlines")
    return len(changes), protected
