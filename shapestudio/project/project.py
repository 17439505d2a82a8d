"""An open project: its images, classes and boxes. Each edit is one transaction and one step of undo."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Self

from shapestudio.annotations import AnnotatedImage, Annotation, DataSet
from shapestudio.errors import InputError
from shapestudio.io.atomic import write_atomically
from shapestudio.project.classes import Classes, class_named, insert_object
from shapestudio.project.digests import TrainingDigests
from shapestudio.project.locations import Locations
from shapestudio.project.models import Models, Sketches
from shapestudio.project.proposals import Proposals
from shapestudio.project.records import (
    ImageEntry,
    Mark,
    StoredModel,
    Tally,
    annotation_of,
    box_columns,
    outline_columns,
    shape_columns,
)
from shapestudio.project.schema import empty_project
from shapestudio.project.store import Row, SaveError, Store, grouped

_OBJECTS = "SELECT objects.*, classes.name AS label FROM objects JOIN classes ON classes.id = class_id"


def read_project(path: Path, *, for_learning: bool = False) -> DataSet:
    """The project's finished images and those with boxes. See `Project.data_set`."""
    with Project(path) as project:
        return project.data_set(for_learning=for_learning)


class Project:
    def __init__(self, path: Path) -> None:
        self.store = Store(path)
        self.path = self.store.path
        self.locations = Locations(self.path.parent)
        self.classes = Classes(self.store)
        self.proposals = Proposals(self.store)
        self.models = Models(self.store)
        self.digests = TrainingDigests(self.store)
        self.sketches = Sketches(self.store)

    @classmethod
    def create(cls, path: Path) -> Self:
        """An empty project, in place of any file of that name."""
        _write(path, empty_project())
        return cls(path)

    def close(self) -> None:
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def save_copy(self, path: Path) -> None:
        """Write a project that refers to the same image files from its own folder."""
        if path.resolve() == self.path:
            return
        there = Locations(path.resolve().parent)
        with closing(self.store.copy()) as copy:
            moved = [
                (there.of(self.locations.path(location)), image_id)
                for image_id, location in copy.execute("SELECT id, location FROM images")
            ]
            # Locations must be unique at every moment, and a new one may equal another image's old one.
            copy.execute("UPDATE images SET location = '//' || id")
            copy.executemany("UPDATE images SET location = ? WHERE id = ?", moved)
            copy.commit()
            _write(path, copy.serialize())

    def images(self) -> list[ImageEntry]:
        """In the order in which they were added."""
        rows = self.store.rows("SELECT id, name, location, finished FROM images ORDER BY id")
        return [ImageEntry(image_id, name, location, bool(finished)) for image_id, name, location, finished in rows]

    def entry(self, image_id: int) -> ImageEntry | None:
        rows = self.store.rows("SELECT name, location, finished FROM images WHERE id = ?", image_id)
        return next((ImageEntry(image_id, name, location, bool(finished)) for name, location, finished in rows), None)

    def image_id(self, path: Path) -> int | None:
        rows = self.store.rows("SELECT id FROM images WHERE location = ?", self.locations.of(path))
        return next((row["id"] for row in rows), None)

    def source(self, image_id: int) -> AnnotatedImage:
        """The image without its annotations, for the functions of `io.images`."""
        for row in self.store.rows("SELECT * FROM images WHERE id = ?", image_id):
            return self._annotated(row, [])
        raise InputError(f"{self.path}: the image is no longer in the project")

    def objects(self, image_id: int) -> list[Mark]:
        rows = self.store.rows(f"{_OBJECTS} WHERE image_id = ? ORDER BY objects.id", image_id)
        return [
            Mark(row["id"], image_id, row["class_id"], annotation_of(row, row["label"]), False, bool(row["left_out"]))
            for row in rows
        ]

    def tallies(self, image_ids: Collection[int] | None = None) -> dict[int, Tally]:
        """Of these images or of all. Those with nothing on them are absent."""
        chosen = "" if image_ids is None else f"WHERE image_id IN ({', '.join(map(str, image_ids))})"
        query = f"SELECT image_id, class_id, count(*) AS n FROM objects {chosen} GROUP BY image_id, class_id"
        boxes = grouped(self.store.rows(query), "image_id")
        proposed = {row[0] for row in self.store.rows(f"SELECT DISTINCT image_id FROM proposals {chosen}")}
        return {
            image_id: Tally(
                {row["class_id"]: row["n"] for row in boxes.get(image_id, ())},
                len(self.proposals.open_on(image_id)) if image_id in proposed else 0,
            )
            for image_id in boxes.keys() | proposed
        }

    def data_set(self, *, for_learning: bool = False) -> DataSet:
        """The images that are finished or have boxes.

        For learning, boxes that were left out are dropped, and their images no longer count as finished.
        """
        images, objects, classes = self.store.snapshot(
            "SELECT * FROM images WHERE finished OR id IN (SELECT image_id FROM objects) ORDER BY id",
            f"{_OBJECTS} ORDER BY objects.id",
            "SELECT name FROM classes ORDER BY id",
        )
        by_image = grouped(objects, "image_id")
        annotated = []
        for row in images:
            own = by_image.get(row["id"], [])
            kept = [box for box in own if not (for_learning and box["left_out"])]
            image = self._annotated(row, kept)
            annotated.append(image if len(kept) == len(own) else replace(image, finished=False))
        return DataSet(tuple(annotated), tuple(row["name"] for row in classes))

    def training_digest(self, class_id: int) -> str:
        """Changes whenever the boxes that a model of this class would learn from do."""
        return self.digests.of(class_id)

    def is_stale(self, model: StoredModel) -> bool:
        """Whether the model is known to come from other boxes than its class now has."""
        return model.learned_from not in ("", self.training_digest(model.class_id))

    def add_objects(self, image_id: int, annotations: Iterable[Annotation], title: str = "Add box") -> list[int]:
        """A label that is new makes a class."""
        with self.store.edit(title) as edit:
            return [insert_object(edit, image_id, annotation) for annotation in annotations]

    def reshape(self, marks: Iterable[Mark], title: str) -> None:
        """Give objects the box and outline of these marks."""
        with self.store.edit(title) as edit:
            for mark in marks:
                edit.update("objects", mark.id, **shape_columns(mark.annotation))

    def give_outlines(self, outlines: Mapping[int, Annotation]) -> None:
        """By object id. An object whose box is no longer the one that was traced is left alone."""
        with self.store.edit("Find outline") as edit:
            for object_id, traced in outlines.items():
                if edit.ids("objects", id=object_id, **box_columns(traced.box)):
                    edit.update("objects", object_id, **outline_columns(traced))

    def relabel(self, object_ids: Sequence[int], label: str) -> None:
        with self.store.edit("Change class") as edit:
            for object_id in object_ids:
                edit.update("objects", object_id, class_id=class_named(edit, label))

    def leave_out(self, object_ids: Sequence[int], left_out: bool) -> None:
        with self.store.edit("Leave out of learning" if left_out else "Include in learning") as edit:
            for object_id in object_ids:
                edit.update("objects", object_id, left_out=left_out)

    def delete(self, marks: Sequence[Mark]) -> None:
        """Delete objects and reject proposals."""
        with self.store.edit("Reject" if all(mark.proposed for mark in marks) else "Delete") as edit:
            for mark in marks:
                if mark.proposed:
                    self.proposals.settle(edit, mark)
                else:
                    edit.delete("objects", mark.id)

    def set_finished(self, image_ids: Sequence[int], finished: bool) -> None:
        with self.store.edit("Mark finished" if finished else "Mark unfinished") as edit:
            for image_id in image_ids:
                edit.update("images", image_id, finished=finished)

    def remove_images(self, image_ids: Sequence[int]) -> None:
        """Take images and their boxes out of the project. Their files stay."""
        with self.store.edit("Remove image") as edit:
            for image_id in image_ids:
                for table in ("objects", "verdicts", "imports"):
                    edit.delete_where(table, image_id=image_id)
                edit.delete("images", image_id)

    def _annotated(self, row: Row, objects: Sequence[Row]) -> AnnotatedImage:
        return AnnotatedImage(
            path=self.locations.path(row["location"]),
            name=row["name"],
            size=(row["width"], row["height"]) if row["width"] else None,
            annotations=tuple(annotation_of(box, box["label"]) for box in objects),
            finished=bool(row["finished"]),
            source_id=row["source_id"] and json.loads(row["source_id"]),
            embedded=row["embedded"],
        )


def _write(path: Path, content: bytes) -> None:
    try:
        write_atomically(path, content)
    except InputError as error:
        raise SaveError(str(error)) from error
