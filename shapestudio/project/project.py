"""An open project: its images, classes and boxes. Each edit is one transaction and one step of undo."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Self

from shapestudio.annotations import AnnotatedImage, Annotation, DataSet
from shapestudio.errors import InputError
from shapestudio.geometry.scale import Scale
from shapestudio.io.packing import unpack_image
from shapestudio.project.categories import CATEGORIES, categories_of
from shapestudio.project.classes import Classes, class_named, insert_object
from shapestudio.project.connections import write_project_file
from shapestudio.project.curves import pack_curves
from shapestudio.project.digests import TrainingDigests
from shapestudio.project.locations import Locations
from shapestudio.project.migrations import empty_project
from shapestudio.project.models import Models, Sketches
from shapestudio.project.photographs import Photographs
from shapestudio.project.proposals import REJECTIONS, Proposals, rejections
from shapestudio.project.protection import Guard, check_none_protected, check_open, is_protected, title_of, unprotected
from shapestudio.project.records import (
    ImageEntry,
    Mark,
    StoredModel,
    Tally,
    annotation_of,
    box_of,
    json_value,
    mark_of,
    object_columns,
    with_outline_of,
)
from shapestudio.project.reshaping import uncrossed
from shapestudio.project.scales import PROJECT_SCALE, Scales, with_scale
from shapestudio.project.sources import Role, Sources
from shapestudio.project.store import Store
from shapestudio.project.transaction import Row, Transaction, grouped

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
        self.photographs = Photographs(self.store, self.locations)
        self.sources = Sources(self.store, self.locations)
        self.proposals = Proposals(self.store, self.photographs)
        self.models = Models(self.store, self.photographs)
        self.digests = TrainingDigests(self.store)
        self.sketches = Sketches(self.store)
        self.scales = Scales(self.store)

    @classmethod
    def create(cls, path: Path) -> Self:
        """An empty project, in place of any file of that name."""
        write_project_file(path, empty_project())
        return cls(path)

    def close(self) -> None:
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def save_copy(self, path: Path) -> None:
        """Write a project that refers to the same image files from its own folder."""
        if path.resolve() == self.path and path.exists():
            return
        there = Locations(path.resolve().parent)
        with closing(self.store.copy()) as copy:
            for table in ("images", "sources"):
                moved = [
                    (self.locations.moved(location, there), row_id)
                    for row_id, location in copy.execute(f"SELECT id, location FROM {table}")
                ]
                # Locations must be unique at every moment, and a new one may equal another file's old one.
                copy.execute(f"UPDATE {table} SET location = '//' || id")
                copy.executemany(f"UPDATE {table} SET location = ? WHERE id = ?", moved)
            copy.commit()
            write_project_file(path, copy.serialize())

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
        """The image as its file is now, without its annotations, for the functions of `io.images`."""
        for row in self.store.rows("SELECT * FROM images WHERE id = ?", image_id):
            photograph = self.photographs.one(image_id) if row["width"] else None
            return replace(
                self.annotated(row, [], self.scales.of_project()), size=photograph.size if photograph else None
            )
        raise InputError(f"{self.path}: the image is no longer in the project")

    def objects(self, image_id: int) -> list[Mark]:
        rows = self.store.rows(f"{_OBJECTS} WHERE image_id = ? ORDER BY objects.id", image_id)
        return list(map(mark_of, rows))

    def tallies(self, image_ids: Collection[int] | None = None) -> dict[int, Tally]:
        """Of these images or of all. Those with nothing on them are absent."""
        chosen = "" if image_ids is None else f"WHERE image_id IN ({', '.join(map(str, image_ids))})"
        counts = "count(*) AS n, sum(NOT (left_out OR ignored)) AS learnable"
        query = f"SELECT image_id, class_id, {counts} FROM objects {chosen} GROUP BY image_id, class_id"
        boxes = grouped(self.store.rows(query), "image_id")
        proposed = {row[0] for row in self.store.rows(f"SELECT DISTINCT image_id FROM proposals {chosen}")}
        return {
            image_id: Tally(
                {row["class_id"]: row["n"] for row in boxes.get(image_id, ())},
                tuple(one.annotation.score or 0 for one in self.proposals.open_on(image_id))
                if image_id in proposed
                else (),
                {row["class_id"]: row["learnable"] for row in boxes.get(image_id, ())},
            )
            for image_id in boxes.keys() | proposed
        }

    def data_set(self, *, for_learning: bool = False) -> DataSet:
        """The images that are finished, have boxes, or have imported proposals.

        One whose file has changed since it was marked is named in `skipped` instead. For learning, there are no
        proposals but the rejected ones, boxes that were left out are dropped, and their images no longer count as
        finished.
        """
        proposed = "SELECT image_id FROM " + ("verdicts" if for_learning else "proposals WHERE imported")
        images, objects, rejected, imported, classes, categories, headers = self.store.snapshot(
            f"SELECT * FROM images WHERE finished OR id IN (SELECT image_id FROM objects UNION {proposed}) ORDER BY id",
            f"{_OBJECTS} ORDER BY objects.id",
            REJECTIONS,
            "SELECT id, image_id FROM proposals WHERE imported",
            "SELECT name FROM classes ORDER BY id",
            CATEGORIES,
            "SELECT more FROM headers",
        )
        by_image, imported_on = grouped(objects, "image_id"), {} if for_learning else grouped(imported, "image_id")
        rejected_on = grouped(rejected, "image_id") if for_learning else {}
        photographs, scale, annotated, skipped = self.photographs.in_use(), self.scales.of_project(), [], []
        for row in images:
            photograph, own = photographs.get(row["id"]), by_image.get(row["id"], [])
            if photograph and photograph.has_changed:
                skipped.append(f"{photograph.path}: {photograph.difference}; check its boxes in the window")
                continue
            kept = [box for box in own if not (for_learning and box["left_out"])]
            waiting = self._open_among(row["id"], {one["id"] for one in imported_on.get(row["id"], ())})
            is_outdated = photograph is not None and photograph.differs_from_marked
            wrong = () if is_outdated else rejections(rejected_on.get(row["id"], ()), own)
            if own or waiting or wrong or row["finished"]:
                image = replace(
                    self.annotated(row, kept, scale),
                    size=photograph.size if photograph else None,
                    proposals=waiting,
                    rejected=wrong,
                )
                annotated.append(image if len(kept) == len(own) else replace(image, finished=False))
        return DataSet(
            tuple(annotated),
            tuple(row["name"] for row in classes),
            tuple(skipped),
            notes=tuple(self._notes(annotated)),
            categories=categories_of(categories),
            extra={name: one for (more,) in headers for name, one in json_value(more).items() if name != PROJECT_SCALE},
            sources=tuple(self.sources.paths(Role.ANNOTATIONS)),
        )

    def training_digest(self, class_id: int) -> str:
        """Changes whenever the boxes or rejections that a model of this class would learn from do."""
        return self.digests.of(class_id)

    def is_stale(self, model: StoredModel) -> bool:
        """Whether the model is known to come from other boxes than its class now has."""
        return model.learned_from not in ("", self.training_digest(model.class_id))

    def add_objects(self, image_id: int, annotations: Iterable[Annotation], title: str = "Add box") -> list[int]:
        """A label that is new makes a class."""
        with self.store.edit(title) as edit:
            self.photographs.begin_marking(edit, image_id)
            return [insert_object(edit, image_id, annotation) for annotation in annotations]

    def reshape(self, marks: Iterable[Mark], title: str) -> None:
        """Give objects all that these marks hold but the class."""
        self.replace_objects({mark.id: [mark.annotation] for mark in marks}, title)

    def replace_objects(self, successors: Mapping[int, Sequence[Annotation]], title: str) -> list[int]:
        """By object id. An object becomes the first of its successors, or goes if it has none. Returns their ids.

        As every edit does, it passes over those that are hidden or locked.
        """
        with self.store.edit(title) as edit:
            ids = []
            for object_id in unprotected(edit, successors):
                for row in edit.rows("SELECT * FROM objects WHERE id = ?", object_id):
                    ids += _replace_object(edit, row, successors[object_id])
            return ids

    def give_outlines(self, outlines: Mapping[int, Annotation], *, joins_last: bool = False) -> None:
        """By object id. An object whose box is no longer the one that was traced is left alone.

        With `joins_last`, an outline is undone with the last edit of its object, and is no step of its own.
        """
        with self.store.edit(None if joins_last else "Find outline", joins_last=joins_last) as edit:
            for object_id in unprotected(edit, outlines):
                traced = outlines[object_id]
                for row in edit.rows("SELECT * FROM objects WHERE id = ?", object_id):
                    if box_of(row) == traced.box:
                        edit.update(
                            "objects", object_id, **object_columns(with_outline_of(annotation_of(row, ""), traced))
                        )

    def relabel(self, object_ids: Sequence[int], label: str) -> None:
        with self.store.edit("Change class") as edit:
            for object_id in unprotected(edit, object_ids):
                check_open(edit, class_id := class_named(edit, label))
                edit.update("objects", object_id, class_id=class_id)

    def protect(self, object_ids: Iterable[int], guard: Guard, on: bool) -> None:
        with self.store.edit(title_of(guard, on)) as edit:
            for object_id in object_ids:
                edit.update("objects", object_id, **{guard: on})

    def leave_out(self, object_ids: Sequence[int], left_out: bool) -> None:
        with self.store.edit("Leave out of learning" if left_out else "Include in learning") as edit:
            for object_id in unprotected(edit, object_ids):
                edit.update("objects", object_id, left_out=left_out)

    def delete(self, marks: Sequence[Mark]) -> None:
        """Delete objects and reject proposals."""
        with self.store.edit("Reject" if all(mark.proposed for mark in marks) else "Delete") as edit:
            for mark in marks:
                if mark.proposed:
                    self.proposals.reject(edit, mark)
                elif not is_protected(edit, mark.id):
                    edit.delete("objects", mark.id)

    def set_finished(self, image_ids: Sequence[int], finished: bool) -> None:
        with self.store.edit("Mark finished" if finished else "Mark unfinished") as edit:
            for image_id in image_ids:
                if finished:
                    self.photographs.begin_marking(edit, image_id)
                edit.update("images", image_id, finished=finished)

    def remove_images(self, image_ids: Sequence[int]) -> None:
        """Take images and their boxes out of the project. Their files stay."""
        with self.store.edit("Remove image") as edit:
            for image_id in image_ids:
                check_none_protected(edit, "image", image_id)
                for table in ("objects", "verdicts", "imports"):
                    edit.delete_where(table, image_id=image_id)
                edit.delete("images", image_id)

    def _open_among(self, image_id: int, ids: Collection[int]) -> tuple[Annotation, ...]:
        return tuple(one.annotation for one in self.proposals.open_on(image_id) if one.id in ids) if ids else ()

    def _notes(self, images: Sequence[AnnotatedImage]) -> Iterator[str]:
        if changed := self.sources.changed():
            more = f" (as do {len(changed) - 1:,} more files)" if len(changed) > 1 else ""
            yield f"{changed[0]}: holds changes that the project has not imported{more}"
        if waiting := sum(len(image.proposals) for image in images):
            yield f"{self.path}: imported proposals that nobody has accepted were left out ({waiting:,})"

    def annotated(self, row: Row, objects: Sequence[Row], scale: Scale | None) -> AnnotatedImage:
        """From a row of the images and those of its objects. `scale` is the project's."""
        more = unpack_image(json_value(row["more"]))
        more["extra"] = with_scale(more.get("extra", {}), scale)
        return AnnotatedImage(
            path=self.locations.path(row["location"]),
            name=row["name"],
            size=(row["width"], row["height"]) if row["width"] else None,
            annotations=tuple(annotation_of(box, box["label"]) for box in objects),
            finished=bool(row["finished"]),
            source_id=row["source_id"] and json.loads(row["source_id"]),
            embedded=row["embedded"],
            **more,
        )


def _replace_object(edit: Transaction, row: Row, successors: Sequence[Annotation]) -> list[int]:
    if not successors:
        edit.delete("objects", row["id"])
        return []
    first, *others = successors
    # Imported polygons stay exactly as they came until they are edited.
    is_untouched = pack_curves(first.polygons) == row["polygons"]
    edit.update("objects", row["id"], **object_columns(first if is_untouched else uncrossed(first)))
    return [row["id"], *(insert_object(edit, row["image_id"], one) for one in others)]
