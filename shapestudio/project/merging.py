"""Merging a data set into a project, without duplicates and without undoing the user's edits."""

import filecmp
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from shapestudio.annotations import AnnotatedImage, Annotation, DataSet
from shapestudio.evaluation.neighbours import Neighbours
from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.io.packing import pack_image
from shapestudio.project.categories import declare, declared_classes
from shapestudio.project.classes import class_named
from shapestudio.project.locations import endings, is_text, match_by_ending
from shapestudio.project.photographs import size_text, take_as_marked
from shapestudio.project.project import Project
from shapestudio.project.protection import is_protected
from shapestudio.project.records import (
    annotation_of,
    box_of,
    json_column,
    json_value,
    object_columns,
    shape_columns,
    with_outline_of,
)
from shapestudio.project.transaction import Row, Transaction

_SAME_BOX = 0.9
"""The overlap from which two boxes are one, allowing for a format that rounds."""
_ROUNDING = 1.5
"""In pixels: how far another format may move a box's side."""
_MOST_NAMED = 8
_ARRAYS = ("model_points", "pose", "clicks")


@dataclass
class ImportReport:
    new_images: int = 0
    new_boxes: int = 0
    new_outlines: int = 0
    """Given to boxes that were there without one, or with an automatic one."""
    known_boxes: int = 0
    """Those that the project has, or had until the user changed them."""
    skipped: list[str] = field(default_factory=list)
    new_proposals: int = 0
    completed_boxes: int = 0
    """Those that were there, and got keypoints, attributes or other fields that they lacked."""
    revisions: dict[int, Annotation | None] = field(default_factory=dict)
    """By object id: imported boxes that the user has not moved, and that the files now place elsewhere or lack."""
    notes: list[str] = field(default_factory=list)
    lacks_images: bool = False


class Merge:
    def __init__(self, project: Project, edit: Transaction, data: DataSet) -> None:
        self.report = ImportReport(skipped=list(data.skipped), notes=list(data.notes), lacks_images=data.lacks_images)
        self._locations, self._photographs = project.locations, project.photographs
        self._edit = edit
        self._is_incomplete = bool(data.skipped)
        rows = edit.rows("SELECT id, location, name FROM images")
        self._ids = {row["location"]: row["id"] for row in rows}
        self._names = {row["name"] for row in rows}
        self._class_ids = declared_classes(edit) | {
            row["name"]: row["id"] for row in edit.rows("SELECT * FROM classes")
        }
        self._recognise(data.images)
        self._add_classes(data)
        self._add_header(data)

    def add(self, image: AnnotatedImage) -> None:
        if (image_id := self._image_id(image)) is None:
            return
        # The reader measures each image that a file lists. One that it left empty and unfinished had unreadable labels.
        is_doubtful = self._is_incomplete and image.size is not None and not image.proposals
        if (_is_marked(image) or is_doubtful) and self._fits(image_id, image):
            if image.annotations or image.finished or is_doubtful:
                self._add_annotations(image_id, image)
            self._add_proposals(image_id, image.proposals)

    def _recognise(self, images: Sequence[AnnotatedImage]) -> None:
        """Take for the project's own images those that annotations list under another path.

        An annotation file kept apart from its images names files that are not there, and an export holds copies.
        """
        if not self._ids:
            return
        listed = {self._locations.of(image.path): image for image in images}
        unlisted = self._ids.keys() - listed.keys()
        strangers = {where: image for where, image in listed.items() if where not in self._ids and _is_marked(image)}
        if not strangers:
            return
        missing = [where for where, image in strangers.items() if not image.path.is_file()]
        for index, location in match_by_ending(dict(enumerate(missing)), unlisted).items():
            self._ids[missing[index]] = self._ids[location]
        namesakes = defaultdict(list)
        for location in unlisted:
            namesakes[_name_and_size(self._locations.path(location))].append(location)
        for where, image in strangers.items():
            alike = namesakes[_name_and_size(image.path)]
            originals = [one for one in alike if _is_copy(image.path, self._locations.path(one))]
            if len(originals) == 1:
                self._ids[where] = self._ids[originals[0]]
                alike.remove(originals[0])

    def _add_classes(self, data: DataSet) -> None:
        """Keeps the file's order, but does not bring back a class that was since renamed, merged or deleted."""
        if not (data.classes or data.categories):
            return
        seen = {box[0] for row in self._edit.rows("SELECT boxes FROM imports") for box in json.loads(row[0])}
        for name in (*data.classes, *(one.name for one in data.categories if not one.is_heading)):
            if name not in seen:
                self._class_id(name)
        if refused := declare(self._edit, data.categories, self._class_ids):
            names = ", ".join(refused[:_MOST_NAMED]) + (", …" if len(refused) > _MOST_NAMED else "")
            self.report.notes.append(f"Ids or numbers that came first stay, so these classes have others here: {names}")

    def _add_header(self, data: DataSet) -> None:
        for row in self._edit.rows("SELECT * FROM headers"):
            self._edit.update("headers", row["id"], more=json_column(_filled(json_value(row["more"]), data.extra)))
            return
        if data.extra:
            self._edit.insert("headers", more=json_column(data.extra))

    def _class_id(self, label: str) -> int:
        if label not in self._class_ids:
            self._class_ids[label] = class_named(self._edit, label)
        return self._class_ids[label]

    def _image_id(self, image: AnnotatedImage) -> int | None:
        location = self._locations.of(image.path)
        if location not in self._ids:
            if not is_text(location + image.name):
                self.report.skipped.append(f"{str(image.path)!r}: the file's name is not valid Unicode; rename it")
                return None
            size = {"width": image.size[0], "height": image.size[1]} if image.size else {}
            self._ids[location] = self._edit.insert(
                "images",
                location=location,
                name=self._free_name(image),
                finished=False,
                source_id=_source_id(image),
                embedded=image.embedded,
                more=json_column(pack_image(image)),
                **size,
            )
            self.report.new_images += 1
        elif image.split or image.tags or image.extra or image.source_id is not None:
            self._describe(self._ids[location], image)
        return int(self._ids[location])

    def _fits(self, image_id: int, image: AnnotatedImage) -> bool:
        """Whether the annotations are about the picture that the project has. If not, that is said."""
        photograph = self._photographs.one(image_id, self._edit)
        assert photograph is not None
        if photograph.has_changed:
            cause = f"it {photograph.difference}, so check its boxes before importing more"
        elif image.size and photograph.size not in (None, tuple(image.size)) and (image.annotations or image.proposals):
            sizes = size_text(image.size), size_text(photograph.size)
            cause = "the annotations were made on a picture of {}, but this one is {}, so they would not fit".format(
                *sizes
            )
        else:
            if image.size and not photograph.size:
                self._edit.update("images", image_id, width=image.size[0], height=image.size[1])
            self._photographs.keep_results_current(self._edit, photograph)
            if not photograph.is_marked:
                take_as_marked(self._edit, photograph)
            return True
        self.report.skipped.append(f"{photograph.path}: {cause}")
        return False

    def _describe(self, image_id: int, image: AnnotatedImage) -> None:
        """Give the image the id, split, tags and other fields that it lacks."""
        ((source_id, more),) = self._edit.rows("SELECT source_id, more FROM images WHERE id = ?", image_id)
        known = json_value(more)
        whole = replace(
            image,
            split=known.get("split", image.split),
            tags=tuple(dict.fromkeys([*known.get("tags", ()), *image.tags])),
            extra=_filled(known.get("extra", {}), image.extra),
        )
        self._edit.update(
            "images", image_id, source_id=source_id or _source_id(image), more=json_column(pack_image(whole))
        )

    def _add_annotations(self, image_id: int, image: AnnotatedImage) -> None:
        edit = self._edit
        earlier = edit.rows("SELECT boxes FROM imports WHERE image_id = ?", image_id)
        seen = [box for row in earlier for box in json.loads(row[0])]
        present = edit.rows("SELECT * FROM objects WHERE image_id = ?", image_id)
        labels = [one.label for one in image.annotations]
        were_seen = _pair(image.annotations, labels, [box[0] for box in seen], [box[2:] for box in seen])
        are_present = self._pair_with_rows(image.annotations, present)
        news = []
        for index, new in enumerate(image.annotations):
            outlined = new.has_outline
            is_news = index not in were_seen or (outlined and not seen[were_seen[index]][1])
            if is_news:
                news.append([new.label, outlined, *map(float, new.box)])
            if index not in were_seen and index not in are_present:
                edit.insert("objects", image_id=image_id, class_id=self._class_id(new.label), **object_columns(new))
                self.report.new_boxes += 1
                continue
            self.report.known_boxes += 1
            if index in are_present and not is_protected(edit, present[are_present[index]]["id"]):
                self._complete(present[are_present[index]], new, with_outline=is_news and outlined)
        if news or not earlier:
            edit.insert("imports", image_id=image_id, boxes=json.dumps(news))
        # Only the user finishes an image that they have worked on, or that a file has left unfinished.
        if image.finished and not earlier and not present:
            edit.update("images", image_id, finished=True)
        self._note_revisions(image, present, seen, are_present)

    def _complete(self, row: Row, new: Annotation, *, with_outline: bool) -> None:
        old = annotation_of(row, new.label)
        whole = replace(
            old,
            crowd=old.crowd or new.crowd,
            attributes=_filled(old.attributes, new.attributes),
            extra=_filled(old.extra, new.extra),
            **{name: getattr(new, name) for name in _ARRAYS if getattr(old, name) is None},
        )
        whole = whole.completed_by(new)
        is_completed = shape_columns(whole)["more"] != shape_columns(old)["more"]
        self.report.completed_boxes += is_completed
        # A person's outline goes before a model's, and that before none.
        is_better = (new.has_drawn_outline, new.has_outline) > (old.has_drawn_outline, old.has_outline)
        if gets_outline := with_outline and is_better:
            whole = with_outline_of(whole, new)
            self.report.new_outlines += 1
        if is_completed or gets_outline:
            self._edit.update("objects", row["id"], **object_columns(whole))

    def _note_revisions(
        self, image: AnnotatedImage, present: Sequence[Row], seen: Sequence[list[Any]], pairs: dict[int, int]
    ) -> None:
        as_imported = {(self._class_ids.get(label), *box) for label, _, *box in seen}
        twins = {place: image.annotations[index] for index, place in pairs.items()}
        for place, row in enumerate(present):
            if (row["class_id"], *(box := box_of(row))) not in as_imported:
                continue
            if (twin := twins.get(place)) is None:
                if image.finished:
                    self.report.revisions[row["id"]] = None
            elif max(abs(old - new) for old, new in zip(box, twin.box, strict=True)) > _ROUNDING:
                self.report.revisions[row["id"]] = twin

    def _add_proposals(self, image_id: int, proposals: Sequence[Annotation]) -> None:
        present = (
            self._edit.rows("SELECT * FROM proposals WHERE image_id = ? AND imported", image_id) if proposals else []
        )
        known = self._pair_with_rows(proposals, present)
        for new in (one for index, one in enumerate(proposals) if index not in known):
            class_id = self._class_id(new.label)
            self._edit.insert("proposals", image_id=image_id, class_id=class_id, imported=True, **shape_columns(new))
            self.report.new_proposals += 1

    def _pair_with_rows(self, annotations: Sequence[Annotation], rows: Sequence[Row]) -> dict[int, int]:
        classes = [self._class_ids.get(one.label) for one in annotations]
        return _pair(annotations, classes, [row["class_id"] for row in rows], list(map(box_of, rows)))

    def _free_name(self, image: AnnotatedImage) -> str:
        """Images of one name in two folders are told apart by those folders."""
        name = image.name
        if name in self._names:
            longer = endings(image.path.absolute().as_posix())
            name = next((ending for ending in longer if ending not in self._names and len(ending) > len(name)), name)
        self._names.add(name)
        return name


def _pair(
    annotations: Sequence[Annotation], own_classes: Sequence[object], classes: Sequence[object], boxes: Sequence[Box]
) -> dict[int, int]:
    """For each annotation that is among these boxes of these classes, which. Each is used once, the latest first."""
    if not annotations or not boxes:
        return {}
    neighbours, pairs, taken = Neighbours(boxes), {}, set()
    for index, annotation in enumerate(annotations):
        near = [one for one in neighbours.of(annotation.box) if classes[one] == own_classes[index] and one not in taken]
        fits = zip(overlaps(annotation.box, neighbours.boxes[near])[0].tolist(), near, strict=True)
        overlap, best = max(fits, default=(0, 0))
        if overlap >= _SAME_BOX:
            pairs[index] = best
            taken.add(best)
    return pairs


def _filled(known: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    return {**known, **{key: value for key, value in new.items() if key not in known}}


def _is_marked(image: AnnotatedImage) -> bool:
    return bool(image.annotations or image.proposals) or image.finished


def _source_id(image: AnnotatedImage) -> str | None:
    return None if image.source_id is None else json.dumps(image.source_id)


def _name_and_size(path: Path) -> tuple[str, int | None]:
    """What a copy shares with its original. Frames of many videos share their names alone."""
    return path.name, path.stat().st_size if path.is_file() else None


def _is_copy(path: Path, original: Path) -> bool:
    try:
        return filecmp.cmp(path, original, shallow=False)
    except OSError:
        return False
