"""All the objects of a project at once. Reading them again decodes only what has changed."""

from dataclasses import dataclass, replace

from shapestudio.annotations import AnnotatedImage
from shapestudio.project.checks import Checks
from shapestudio.project.project import Project
from shapestudio.project.proposals import REJECTIONS, rejections
from shapestudio.project.records import Mark, mark_of
from shapestudio.project.transaction import Row, grouped


@dataclass(frozen=True, eq=False)
class Stock:
    images: dict[int, AnnotatedImage]
    """By id, those that are finished or have objects. Their annotations are the very ones of `marks`."""
    marks: list[Mark]
    """An object that has not changed has the same mark as before."""
    checked: frozenset[int]


class Inventory:
    """For one thread at a time."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._marks: dict[Row, Mark] = {}
        self._sources: dict[Row, AnnotatedImage] = {}

    def take(self) -> Stock:
        project = self._project
        images, objects, rejected = project.store.snapshot(
            "SELECT id, location, finished, more, fingerprint FROM images"
            " WHERE finished OR id IN (SELECT image_id FROM objects) ORDER BY id",
            "SELECT objects.*, classes.name AS label FROM objects JOIN classes ON classes.id = class_id"
            " ORDER BY objects.id",
            REJECTIONS,
        )
        self._marks = {row: self._marks.get(row) or mark_of(row) for row in objects}
        self._sources = {row: self._sources.get(row) or project.source(row["id"]) for row in images}
        objects_on, rejected_on = grouped(objects, "image_id"), grouped(rejected, "image_id")

        def marked(image_id: int, image: AnnotatedImage) -> AnnotatedImage:
            own = objects_on.get(image_id, [])
            annotations = tuple(self._marks[row].annotation for row in own)
            return replace(image, annotations=annotations, rejected=rejections(rejected_on.get(image_id, ()), own))

        return Stock(
            {row["id"]: marked(row["id"], image) for row, image in self._sources.items()},
            list(self._marks.values()),
            Checks(project.store).standing(),
        )
