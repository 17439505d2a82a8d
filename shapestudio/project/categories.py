"""The ids and numbers under which classes are exported, and what else annotation files declare of them.

Each class has at least one category. It gets the next id and number when it is made, and keeps them until a file
declares others.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from shapestudio.annotations import Category
from shapestudio.io.packing import pack_category, unpack_category
from shapestudio.project.records import json_column
from shapestudio.project.schema import COCO_ID_AS_NUMBER
from shapestudio.project.transaction import Row, Transaction

CATEGORIES = (
    "SELECT categories.*, name FROM categories LEFT JOIN classes ON classes.id = class_id ORDER BY categories.id"
)
_COLUMNS = {"id": "coco_id", "number": "number"}
"""By the field of `Category` that each holds."""


def add_category(edit: Transaction, class_id: int) -> None:
    edit.insert("categories", class_id=class_id, coco_id=_next(edit, "id"), number=_next(edit, "number"))


def move_categories(edit: Transaction, class_id: int, into: int) -> None:
    """They come after the other class's own, which stays the one that its objects are exported under."""
    for row in edit.rows("SELECT * FROM categories WHERE class_id = ? ORDER BY id", class_id):
        edit.delete("categories", row["id"])
        if row["declared"]:
            edit.insert("categories", class_id=into, **{key: row[key] for key in (*_COLUMNS.values(), "declared")})


def revise_categories(edit: Transaction, class_id: int, change: Callable[[Category], Category]) -> None:
    """Change what is declared of a class, as if a file had said it."""
    for row in edit.rows(CATEGORIES):
        if row["class_id"] == class_id:
            known = _declared(row) if row["declared"] else Category(row["name"])
            edit.update("categories", row["id"], declared=json_column(pack_category(change(known))))


def categories_of(rows: Sequence[Row]) -> tuple[Category, ...]:
    """From the rows of `CATEGORIES`. What no file declared, and the order of the classes says as well, is left out."""
    declared = [_declared(row) for row in rows]
    fields: list[dict[str, Any]] = [{"name": row["name"] or one.name} for row, one in zip(rows, declared, strict=True)]
    for name, first in (("id", 1), ("number", 0)):
        values = [_value(row, name) for row in rows]
        own = [value for row, value in zip(rows, values, strict=True) if row["class_id"]]
        if any(getattr(one, name) is not None for one in declared) or own != list(range(first, first + len(own))):
            for changes, value in zip(fields, values, strict=True):
                changes[name] = value
    categories = (replace(one, **changes) for one, changes in zip(declared, fields, strict=True))
    return tuple(one for one in categories if one != Category(one.name))


def keypoint_names(rows: Sequence[Row]) -> dict[int, tuple[str, ...]]:
    """By class id, from the rows of `CATEGORIES`."""
    return {row["class_id"]: names for row in reversed(rows) if row["declared"] and (names := _declared(row).keypoints)}


def declared_classes(edit: Transaction) -> dict[str, int]:
    """The class that each name in an imported file has become, through renaming and merging."""
    rows = edit.rows("SELECT * FROM categories WHERE class_id IS NOT NULL AND declared IS NOT NULL")
    return {_declared(row).name: row["class_id"] for row in rows}


def declare(edit: Transaction, categories: Sequence[Category], class_ids: Mapping[str, int]) -> list[str]:
    """Take in what a file says and the project lacks. Returns the names whose id or number could not be taken."""
    unmatched = defaultdict(list)
    for row in edit.rows("SELECT * FROM categories ORDER BY id"):
        unmatched[row["class_id"] or _declared(row).name].append((row, _declared(row)))
    earlier = [known for candidates in unmatched.values() for _, known in candidates]
    taken = {name: {str(value) for one in earlier if (value := getattr(one, name)) is not None} for name in _COLUMNS}
    refused = []
    for new in categories:
        class_id = None if new.is_heading else class_ids.get(new.name)
        if class_id is None and not new.is_heading:
            continue  # The user has deleted it.
        row_id, known = None, Category(new.name, is_heading=new.is_heading)
        if candidates := unmatched[class_id or new.name]:
            candidates.remove(best := max(candidates, key=lambda one: _likeness(one[1], new)))
            row_id, known = best[0]["id"], best[1] if best[0]["declared"] else known
        columns = {}
        for name, column in _COLUMNS.items():
            if (value := getattr(new, name)) is None or str(value) == str(getattr(known, name)):
                continue
            if getattr(known, name) is None and str(value) not in taken[name]:
                taken[name].add(str(value))
                known, columns[column] = replace(known, **{name: value}), json.dumps(value) if name == "id" else value
            elif not new.is_heading:
                refused.append(new.name)
        known = replace(known, keypoints=known.keypoints or new.keypoints, extra={**new.extra, **known.extra})
        if row_id:
            edit.update("categories", row_id, declared=json_column(pack_category(known)), **columns)
        else:
            edit.insert("categories", class_id=class_id, declared=json_column(pack_category(known)), **columns)
    for name in _COLUMNS:
        _give_way(edit, name, taken[name])
    return list(dict.fromkeys(refused))


def _give_way(edit: Transaction, name: str, declared: Collection[str]) -> None:
    """Classes whose own id or number a file has claimed get new ones, after all others."""
    column = _COLUMNS[name]
    for row in edit.rows(f"SELECT * FROM categories WHERE {column} IS NOT NULL"):
        if getattr(_declared(row), name) is None and str(_value(row, name)) in declared:
            edit.update("categories", row["id"], **{column: None})
    # A class's further categories need none.
    firsts = "SELECT min(id) FROM categories WHERE class_id IS NOT NULL GROUP BY class_id"
    for (row_id,) in edit.rows(f"SELECT id FROM categories WHERE {column} IS NULL AND id IN ({firsts}) ORDER BY id"):
        edit.update("categories", row_id, **{column: _next(edit, name)})


def _likeness(known: Category, new: Category) -> tuple[bool, bool]:
    return known.name == new.name, (known.id, known.number) != (None, None) and (
        known.id == new.id if new.id is not None else known.number == new.number
    )


def _next(edit: Transaction, name: str) -> str | int:
    """As the column of this field holds it."""
    if name == "number":
        return int(edit.rows("SELECT ifnull(max(number), -1) + 1 FROM categories")[0][0])
    # An id may be text, such as "7", or too large to count on from.
    query = f"SELECT max({COCO_ID_AS_NUMBER}) FROM categories WHERE {COCO_ID_AS_NUMBER} < 1e18"
    return str(max(edit.rows(query)[0][0] or 0, 0) + 1)


def _declared(row: Row) -> Category:
    return unpack_category(json.loads(row["declared"])) if row["declared"] else Category("")


def _value(row: Row, name: str) -> Any:
    return row["coco_id"] and json.loads(row["coco_id"]) if name == "id" else row["number"]
