"""Hidden and locked objects and classes. No edit changes or deletes such an object, or adds one to such a class."""

from collections.abc import Iterable
from typing import Literal

from shapestudio.errors import InputError
from shapestudio.project.transaction import Transaction

Guard = Literal["hidden", "locked"]

_PROTECTED = (
    "SELECT classes.name FROM objects JOIN classes ON classes.id = class_id"
    " WHERE (objects.hidden OR objects.locked OR classes.hidden OR classes.locked)"
)
_VERBS = {"hidden": ("Show", "Hide"), "locked": ("Unlock", "Lock")}


def title_of(guard: Guard, on: bool) -> str:
    return _VERBS[guard][on]


def is_protected(edit: Transaction, object_id: int) -> bool:
    return bool(edit.rows(f"{_PROTECTED} AND objects.id = ?", object_id))


def unprotected(edit: Transaction, object_ids: Iterable[int]) -> list[int]:
    return [one for one in object_ids if not is_protected(edit, one)]


def check_open(edit: Transaction, class_id: int) -> None:
    """Before a class gains an object."""
    for name, locked in edit.rows("SELECT name, locked FROM classes WHERE id = ? AND (hidden OR locked)", class_id):
        raise closed_class(name, "locked" if locked else "hidden")


def closed_class(name: str, guard: Guard) -> InputError:
    return InputError(f"The class “{name}” is {guard}. {title_of(guard, False)} it to add objects to it")


def check_none_protected(edit: Transaction, owner: Literal["class", "image"], owner_id: int) -> None:
    """Before an edit that cannot leave some of a class's or an image's objects out."""
    for (name,) in edit.rows(f"{_PROTECTED} AND {owner}_id = ? LIMIT 1", owner_id):
        raise InputError(f"This would change objects of “{name}” that are hidden or locked. Show and unlock them first")
