"""The models that a project keeps, what they found, and the sketches that models are made from."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime

import numpy as np

from shapestudio.annotations import Annotation
from shapestudio.errors import InputError
from shapestudio.project.classes import class_named
from shapestudio.project.curves import pack_curves, unpack_curves
from shapestudio.project.photographs import Photographs
from shapestudio.project.records import Sketch, StoredModel, annotation_of, shape_columns
from shapestudio.project.store import Store
from shapestudio.project.transaction import Row, Transaction

_MODELS = (
    "SELECT models.id, class_id, classes.name, models.name, automatic, learned_from, created"
    " FROM models JOIN classes ON classes.id = class_id"
)


class Models:
    """Model files as bytes. Storing a model or its detections is not a step of undo; renaming and deleting are."""

    def __init__(self, store: Store, photographs: Photographs) -> None:
        self._store, self._photographs = store, photographs

    def all(self) -> list[StoredModel]:
        """Newest first."""
        return [_model_of(row) for row in self._store.rows(f"{_MODELS} ORDER BY models.id DESC")]

    def data(self, model_id: int) -> bytes:
        for (data,) in self._store.rows("SELECT data FROM models WHERE id = ?", model_id):
            return bytes(data)
        raise InputError(f"{self._store.path}: the model is no longer in the project")

    def newest(self, class_id: int) -> StoredModel | None:
        return next((model for model in self.all() if model.class_id == class_id), None)

    def add(
        self, of_class: int | str, data: bytes, *, name: str = "", learned_from: str = "", automatic: bool = False
    ) -> StoredModel:
        """The class is given by its id, which survives renaming, or by its name, which makes it if it is new.

        Unnamed models of a class are numbered. An automatic one replaces the last such.
        """
        with self._store.edit(None) as edit:
            class_id = class_named(edit, of_class) if isinstance(of_class, str) else of_class
            if not edit.ids("classes", id=class_id):
                raise InputError("The model's class has been deleted")
            model_id = _insert(edit, class_id, data, name, learned_from, automatic=automatic)
            return _model_of(edit.rows(f"{_MODELS} WHERE models.id = ?", model_id)[0])

    def replace_automatic(self, models: Mapping[int, tuple[bytes, str]]) -> None:
        """By class id, a model and what it was learned from. All arrive at once, since they are to search together."""
        with self._store.edit(None) as edit:
            for class_id, (data, learned_from) in models.items():
                if edit.ids("classes", id=class_id):
                    _insert(edit, class_id, data, "", learned_from, automatic=True)

    def rename(self, model_id: int, name: str) -> None:
        """A model with a name of the user's is kept, even if it began as an automatic one."""
        with self._store.edit("Rename model") as edit:
            edit.update("models", model_id, name=name, automatic=False)

    def delete(self, model_id: int) -> None:
        with self._store.edit("Delete model") as edit:
            forget_detections(edit, model_id=model_id)
            edit.delete("models", model_id)

    def keep_detections(self, model_id: int, image_id: int, found: Iterable[Annotation]) -> None:
        with self._store.edit(None) as edit:
            self._photographs.keep_results_current(edit, self._photographs.one(image_id, edit))
            forget_detections(edit, model_id=model_id, image_id=image_id)
            edit.insert("runs", model_id=model_id, image_id=image_id)
            for annotation in found:
                edit.insert("detections", model_id=model_id, image_id=image_id, **shape_columns(annotation))

    def detections(self, model: StoredModel, image_id: int) -> list[Annotation] | None:
        """Best first; None if the model has not been run on the picture that this image's file now holds."""
        run = "WHERE model_id = ? AND image_id = ?"
        if not self._store.rows(f"SELECT id FROM runs {run}", model.id, image_id):
            return None
        if self._photographs.has_outdated_results(image_id):
            return None
        rows = self._store.rows(f"SELECT * FROM detections {run} ORDER BY score DESC", model.id, image_id)
        return [annotation_of(row, model.label) for row in rows]


class Sketches:
    def __init__(self, store: Store) -> None:
        self._store = store

    def all(self) -> list[Sketch]:
        rows = self._store.rows("SELECT id, class_id, name, strokes FROM sketches ORDER BY id")
        return [
            Sketch(sketch_id, class_id, name, unpack_curves(strokes)) for sketch_id, class_id, name, strokes in rows
        ]

    def add(self, label: str, name: str, strokes: Sequence[np.ndarray] = ()) -> int:
        with self._store.edit("Add sketch") as edit:
            return edit.insert("sketches", class_id=class_named(edit, label), name=name, strokes=pack_curves(strokes))

    def redraw(self, sketch_id: int, strokes: Sequence[np.ndarray], title: str = "Draw") -> None:
        with self._store.edit(title) as edit:
            edit.update("sketches", sketch_id, strokes=pack_curves(strokes))

    def rename(self, sketch_id: int, name: str) -> None:
        with self._store.edit("Rename sketch") as edit:
            edit.update("sketches", sketch_id, name=name)

    def delete(self, sketch_id: int) -> None:
        with self._store.edit("Delete sketch") as edit:
            edit.delete("sketches", sketch_id)


def _model_of(row: Row) -> StoredModel:
    return StoredModel(row[0], row[1], row[2], row[3], bool(row[4]), row[5], row[6])


def _insert(edit: Transaction, class_id: int, data: bytes, name: str, learned_from: str, *, automatic: bool) -> int:
    for old in edit.ids("models", class_id=class_id, automatic=True) if automatic else ():
        forget_detections(edit, model_id=old)
        edit.delete("models", old)
    return edit.insert(
        "models",
        class_id=class_id,
        name=name or ("Automatic" if automatic else _free_name(edit, class_id)),
        automatic=automatic,
        learned_from=learned_from,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        data=data,
    )


def forget_detections(edit: Transaction, **run: int) -> None:
    edit.delete_where("runs", **run)
    edit.delete_where("detections", **run)


def _free_name(edit: Transaction, class_id: int) -> str:
    names = {row[0] for row in edit.rows("SELECT name FROM models WHERE class_id = ? AND NOT automatic", class_id)}
    return next(name for number in itertools.count(len(names) + 1) if (name := f"Model {number}") not in names)
