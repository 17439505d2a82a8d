"""The id and the number under which each class is written."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import count

from shapestudio.annotations import Annotation, Category

CATEGORY_ID = "category_id"
"""In an annotation's `extra`, where its label alone does not say which category it has."""


class Categories:
    """One for each class, with an id and a number. Those that a file gave stay, unless two classes claim the same."""

    def __init__(self, classes: Sequence[str], declared: Sequence[Category], referred_to: Collection[object]) -> None:
        """Of a class's further categories only those are kept whose id is `referred_to`."""
        given: dict[str, list[Category]] = {name: [] for name in classes}
        for one in declared:
            if not one.is_heading and one.name in given and (not given[one.name] or one.id in referred_to):
                given[one.name].append(one)
        wanted = [one for name, own in given.items() for one in own or [Category(name)]]
        ids = _distinct([one.id for one in wanted], 1, [one.id for one in declared])
        numbers = _distinct([one.number for one in wanted], 0, [one.number for one in declared])
        self.listed = [replace(one, id=id_, number=n) for one, id_, n in zip(wanted, ids, numbers, strict=True)]
        self.changed_ids = sum(one.id not in (None, new) for one, new in zip(wanted, ids, strict=True))
        self.changed_numbers = sum(one.number not in (None, new) for one, new in zip(wanted, numbers, strict=True))
        taken = set(map(str, ids))
        self.headings = list({one.id: one for one in declared if one.is_heading and str(one.id) not in taken}.values())
        self._by_name = {one.name: one for one in reversed(self.listed)}
        self._by_name_and_id = {(old.name, old.id): new for old, new in zip(wanted, self.listed, strict=True)}

    def named(self, name: str) -> Category:
        return self._by_name[name]

    def of(self, annotation: Annotation) -> Category:
        if (given := annotation.extra.get(CATEGORY_ID)) is None:
            return self._by_name[annotation.label]
        return self._by_name_and_id.get((annotation.label, given), self._by_name[annotation.label])


def keypoint_names(category: Category, annotation: Annotation) -> list[str]:
    """Those that the category does not name are called by their number."""
    total = 0 if annotation.keypoints is None else len(annotation.keypoints)
    return [*category.keypoints[:total], *(str(place + 1) for place in range(len(category.keypoints), total))]


def _distinct(given: Sequence[int | str | None], first: int, reserved: Sequence[int | str | None]) -> list:
    """Each as it is, or a new one above all others if it is None or taken: a gap may stand for another class."""
    highest = max((int(one) for one in reserved if str(one).isdecimal() and one is not None), default=first - 1)
    unused, taken, result = count(highest + 1), {"None"}, []
    for one in given:
        result.append(next(unused) if str(one) in taken else one)
        taken.add(str(one))
    return result
