"""A project's classes. Their order is that of their creation."""

import re
from collections.abc import Iterable

from shapestudio.annotations import Annotation
from shapestudio.errors import InputError
from shapestudio.io.formats.records import BadRecordError, class_name
from shapestudio.project.categories import CATEGORIES, add_category, keypoint_names, move_categories
from shapestudio.project.protection import Guard, check_none_protected, check_open, title_of
from shapestudio.project.records import ObjectClass, object_columns
from shapestudio.project.store import Store
from shapestudio.project.transaction import Transaction

# Bright enough for a photograph, and the first six are Okabe and Ito's, which colour-blind people tell apart.
CLASS_COLOURS = (
    *("#e69f00", "#56b4e9", "#00b386", "#f0e442", "#e084b8", "#f26a1b"),
    *("#8c8cff", "#a6e06a", "#5fe3e0", "#ff9e9e", "#c9a0ff", "#d9c7a0"),
    *("#ff4747", "#4d86ff", "#35d63f", "#c252ff", "#b3b300", "#c4834d", "#d2fff0", "#9aa7b8"),
)
_LIST_ITEM = re.compile(r"""(?:[-*] +|\d+(?:: |\. |\t) *)?(?:(["'])(.*)\1|(.*?)),?""")


def class_named(edit: Transaction, name: str) -> int:
    """The id of this class, which is made if it is new."""
    if known := edit.ids("classes", name=name):
        return known[0]
    used = [row[0] for row in edit.rows("SELECT colour FROM classes ORDER BY id DESC LIMIT ?", len(CLASS_COLOURS) - 1)]
    class_id = edit.insert("classes", name=name, colour=min(CLASS_COLOURS, key=used.count))
    add_category(edit, class_id)
    return class_id


def names_in(text: str) -> list[str]:
    """The classes of a pasted list: one on each line, or in one line between commas, semicolons or tabs.

    The numbers, dashes and quotes of a YAML or JSON list are no part of a name, and labelme's two fixed lines are none.
    """
    body = text.strip().removeprefix("names:").strip()
    lines = (body[1:-1] if body[:1] + body[-1:] in ("[]", "{}") else body).strip().splitlines()
    cells = re.split("[,;\t]", lines[0]) if len(lines) == 1 else lines
    items = filter(None, (_LIST_ITEM.fullmatch(cell.strip()) for cell in cells))
    names = (" ".join((item[2] or item[3] or "").split()) for item in items)
    return list(dict.fromkeys(name for name in names if name not in ("", "__ignore__", "_background_")))


def insert_object(edit: Transaction, image_id: int, annotation: Annotation) -> int:
    """In the class that its label names."""
    class_id = class_named(edit, annotation.label)
    check_open(edit, class_id)
    return edit.insert("objects", image_id=image_id, class_id=class_id, **object_columns(annotation))


class Classes:
    def __init__(self, store: Store) -> None:
        self._store = store

    def all(self) -> list[ObjectClass]:
        classes, categories = self._store.snapshot("SELECT * FROM classes ORDER BY id", CATEGORIES)
        names = keypoint_names(categories)
        return [
            ObjectClass(
                row["id"],
                row["name"],
                row["colour"],
                names.get(row["id"], ()),
                bool(row["hidden"]),
                bool(row["locked"]),
            )
            for row in classes
        ]

    def add(self, name: str) -> int:
        with self._store.edit("Add class") as edit:
            return class_named(edit, _checked(name))

    def add_all(self, names: Iterable[str]) -> list[int]:
        """In this order, as one step of undo. One that is there already stays as it is."""
        with self._store.edit("Add classes") as edit:
            return [class_named(edit, _checked(name)) for name in names]

    def protect(self, class_ids: Iterable[int], guard: Guard, on: bool) -> None:
        with self._store.edit(f"{title_of(guard, on)} class") as edit:
            for class_id in class_ids:
                edit.update("classes", class_id, **{guard: on})

    def rename(self, class_id: int, name: str) -> None:
        """To take another class's name is to merge into it."""
        name = _checked(name)
        for (other,) in self._store.rows("SELECT id FROM classes WHERE name = ?", name):
            self.merge(class_id, other)
            return
        with self._store.edit("Rename class") as edit:
            edit.update("classes", class_id, name=name)

    def recolour(self, class_id: int, colour: str) -> None:
        with self._store.edit("Change colour") as edit:
            edit.update("classes", class_id, colour=colour)

    def merge(self, class_id: int, into: int) -> None:
        if class_id == into:
            return
        with self._store.edit("Merge classes") as edit:
            check_none_protected(edit, "class", class_id)
            check_open(edit, into)
            for table in ("objects", "sketches", "verdicts"):
                for row_id in edit.ids(table, class_id=class_id):
                    edit.update(table, row_id, class_id=into)
            for model_id in edit.ids("models", class_id=class_id, automatic=False):
                edit.update("models", model_id, class_id=into)
            for proposal_id in edit.ids("proposals", class_id=class_id, imported=True):
                edit.update("proposals", proposal_id, class_id=into)
            move_categories(edit, class_id, into)
            edit.delete("classes", class_id)

    def delete(self, class_id: int) -> None:
        """With its boxes and sketches."""
        with self._store.edit("Delete class") as edit:
            check_none_protected(edit, "class", class_id)
            for table in ("objects", "sketches", "verdicts", "categories"):
                edit.delete_where(table, class_id=class_id)
            edit.delete("classes", class_id)


def _checked(name: str) -> str:
    try:
        return class_name(name)
    except BadRecordError:
        raise InputError("A class needs a name") from None
