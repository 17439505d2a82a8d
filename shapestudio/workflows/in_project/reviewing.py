"""A project's objects as a list to work through: with their doubts, filtered and in order."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from shapestudio.annotations import AnnotatedImage
from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.progress import Progress
from shapestudio.project import Mark, Project
from shapestudio.project.inventory import Stock
from shapestudio.reviewing.counts import Counts
from shapestudio.reviewing.doubts import WORTH_A_LOOK, Doubt, Reason, joint_strength, worth_naming
from shapestudio.reviewing.missing import is_unmarked
from shapestudio.workflows.counting import counts_of
from shapestudio.workflows.reviewing import Looks, find_missing

Doubts = Mapping[int, tuple[Doubt, ...]]
"""By object id."""
Found = Mapping[Mark, tuple[Doubt, ...]]
"""Proposals for what the finished images lack."""
Key = tuple[bool, int]


class Entry(NamedTuple):
    """An object, or a proposal for one that is probably missing."""

    mark: Mark
    image: AnnotatedImage
    doubts: tuple[Doubt, ...]
    """Those that are worth naming."""
    strength: float
    is_checked: bool
    lacks_outline: bool

    @property
    def key(self) -> Key:
        return self.mark.proposed, self.mark.id

    @property
    def suggestion(self) -> str:
        """The class that it seems to be of, if that is not the one that it has."""
        return next((one.suggestion for one in self.doubts if one.suggestion), "")


def _because(reason: Reason) -> Callable[[Entry], bool]:
    return lambda entry: bool(entry.doubts) and any(one.reason == reason for one in entry.doubts)


FILTERS: dict[str, Callable[[Entry], object]] = {
    "Not checked": lambda entry: not entry.is_checked,
    "Worth a look": lambda entry: entry.strength >= WORTH_A_LOOK,
    **{reason.capitalize(): _because(reason) for reason in Reason},
    "Without outline": lambda entry: entry.lacks_outline,
    "Checked": lambda entry: entry.is_checked,
    "All objects": lambda entry: True,
}
ORDERS: dict[str, Callable[[Entry], Any]] = {
    "By doubt": lambda entry: (entry.is_checked, -entry.strength),
    "By class": lambda entry: (entry.mark.class_id, entry.is_checked, -entry.strength),
    "By image": lambda entry: entry.mark.image_id,
    "By size": lambda entry: entry.mark.annotation.box.area,
}


@dataclass(frozen=True, eq=False)
class Listing:
    stock: Stock
    passing: dict[str, list[Entry]]
    """For each of `FILTERS`."""
    counts: Counts


def listing(project: Project, stock: Stock, doubts: Doubts, found: Found) -> Listing:
    """What was found, and has been added or rejected since, is left out."""
    entries = [_entry(mark, stock, doubts.get(mark.id, ())) for mark in stock.marks]
    classes = {one.id: one.name for one in project.classes.all()}
    for mark, own in found.items():
        label, image = classes.get(mark.class_id), stock.images.get(mark.image_id)
        if label and image and is_unmarked(label, mark.annotation.box, image):
            entries.append(_entry(replace(mark, annotation=replace(mark.annotation, label=label)), stock, own))
    passing = {name: list(filter(passes, entries)) for name, passes in FILTERS.items()}
    return Listing(stock, passing, counts_of(list(stock.images.values()), list(classes.values())))


def doubts_of(stock: Stock, looks: Looks, progress: Progress) -> tuple[Doubts, list[str]]:
    """With a line for each image that cannot be read."""
    from shapestudio.reviewing.judging import judge

    images = list(stock.images.values())
    seen, skipped = looks.of(images, progress)
    doubts = judge(images, seen)
    return {mark.id: doubts[mark.annotation] for mark in stock.marks if mark.annotation in doubts}, skipped


def search(stock: Stock, doubts: Doubts, progress: Progress) -> tuple[Found, list[str]]:
    """With a line for each image or class that was skipped."""
    class_ids = {mark.annotation.label: mark.class_id for mark in stock.marks}
    image_ids = {image: image_id for image_id, image in stock.images.items()}
    standing = {mark.annotation: doubts.get(mark.id, ()) for mark in stock.marks if mark.id not in stock.checked}
    found, skipped, notes = find_missing(list(image_ids), standing, progress)
    # They have no rows, so their ids are ones that no row has.
    proposals = {
        Mark(-number, image_ids[one.image], class_ids[one.annotation.label], one.annotation, proposed=True): one.doubts
        for number, one in enumerate(found, 1)
    }
    return proposals, skipped + notes


def twins_of(entry: Entry) -> list[Box]:
    """The box of the other object that overlaps it most, if there is another."""
    others = [one.box for one in entry.image.annotations if one is not entry.mark.annotation]
    return [others[int(overlaps(entry.mark.annotation.box, others).argmax())]] if others else []


def _entry(mark: Mark, stock: Stock, doubts: tuple[Doubt, ...]) -> Entry:
    shape, is_checked = mark.annotation, not mark.proposed and mark.id in stock.checked
    # Doubts may date from before the object was given the class that they suggest.
    doubts = () if is_checked else tuple(one for one in doubts if one.suggestion != shape.label)
    lacks_outline = not (mark.proposed or shape.crowd or shape.has_outline)
    return Entry(
        mark, stock.images[mark.image_id], worth_naming(doubts), joint_strength(doubts), is_checked, lacks_outline
    )
