"""Bringing images and annotations into a project, without duplicates and without undoing the user's edits."""

import filecmp
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from shapestudio.annotations import AnnotatedImage, Annotation, DataSet
from shapestudio.evaluation.neighbours import Neighbours
from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.io.images import list_images
from shapestudio.progress import Progress, reported, silent
from shapestudio.project.classes import class_named, insert_object
from shapestudio.project.locations import endings, match_by_ending
from shapestudio.project.project import Project
from shapestudio.project.records import box_of, outline_columns
from shapestudio.project.store import Transaction

_SAME_BOX = 0.9
"""The overlap from which two boxes are one, allowing for a format that rounds."""


@dataclass
class ImportReport:
    new_images: int = 0
    new_boxes: int = 0
    new_outlines: int = 0
    """Given to boxes that were there without one."""
    known_boxes: int = 0
    """Those that the project has, or had until the user changed them."""
    skipped: list[str] = field(default_factory=list)


def create_project(path: Path, data: DataSet) -> Project:
    """A new project that holds this data set, in place of any file of that name."""
    project = Project.create(path)
    try:
        import_data(project, data, title=None)
    except BaseException:
        project.close()
        raise
    return project


def unmarked(paths: Iterable[Path], root: Path) -> DataSet:
    """Image files that nobody has looked at, named by their paths below `root`."""
    above = root.as_posix().rstrip("/") + "/"
    images = (AnnotatedImage(path, path.as_posix().removeprefix(above), finished=False) for path in paths)
    return DataSet(tuple(images), ())


def import_data(
    project: Project, data: DataSet, *, title: str | None = "Import", progress: Progress = silent
) -> ImportReport:
    """All of it in one step of undo, or nothing."""
    with project.store.edit(title) as edit:
        merge = _Merge(project, edit)
        merge.report.skipped.extend(data.skipped)
        merge.recognise(data.images)
        merge.add_classes(data.classes)
        for image in reported(data.images, "Importing", len(data.images), progress):
            image_id = merge.image_id(image)
            if image_id is not None and _is_marked(image):
                merge.add_annotations(image_id, image)
    return merge.report


def missing_images(project: Project) -> dict[int, str]:
    """The locations, by image id, at which there is no file."""
    rows = project.store.rows("SELECT id, location FROM images WHERE embedded IS NULL")
    return {image_id: location for image_id, location in rows if not project.locations.path(location).is_file()}


def relink(project: Project, folder: Path) -> int:
    """Look below a folder for the images that are missing, and return how many were found. They keep their boxes."""
    missing = missing_images(project)
    offered = [project.locations.of(path) for path in list_images(folder) if _is_text(str(path))]
    in_use = "finished OR id IN (SELECT image_id FROM objects UNION SELECT image_id FROM verdicts)"
    with project.store.edit("Relink images") as edit:
        taken = {row[0] for row in edit.rows(f"SELECT location FROM images WHERE {in_use}")}
        found = match_by_ending(missing, (location for location in offered if location not in taken))
        for image_id, location in found.items():
            # Opening the folder may already have listed the moved file as a new image.
            for twin in edit.ids("images", location=location):
                edit.delete_where("imports", image_id=twin)
                edit.delete("images", twin)
            edit.update("images", image_id, location=location)
    return len(found)


class _Merge:
    def __init__(self, project: Project, edit: Transaction) -> None:
        self.report = ImportReport()
        self._locations = project.locations
        self._edit = edit
        rows = edit.rows("SELECT id, location, name FROM images")
        self._ids = {row["location"]: row["id"] for row in rows}
        self._names = {row["name"] for row in rows}

    def recognise(self, images: Sequence[AnnotatedImage]) -> None:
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

    def add_classes(self, names: Sequence[str]) -> None:
        """Keeps the file's order, but does not bring back a class that was since renamed or merged."""
        seen = {box[0] for row in self._edit.rows("SELECT boxes FROM imports") for box in json.loads(row[0])}
        for name in names:
            if name not in seen:
                class_named(self._edit, name)

    def image_id(self, image: AnnotatedImage) -> int | None:
        location = self._locations.of(image.path)
        if location not in self._ids:
            if not _is_text(location + image.name):
                self.report.skipped.append(f"{str(image.path)!r}: the file's name is not valid Unicode; rename it")
                return None
            width, height = image.size or (None, None)
            self._ids[location] = self._edit.insert(
                "images",
                location=location,
                name=self._free_name(image),
                width=width,
                height=height,
                finished=False,
                source_id=None if image.source_id is None else json.dumps(image.source_id),
                embedded=image.embedded,
            )
            self.report.new_images += 1
        return int(self._ids[location])

    def add_annotations(self, image_id: int, image: AnnotatedImage) -> None:
        edit = self._edit
        earlier = edit.rows("SELECT boxes FROM imports WHERE image_id = ?", image_id)
        seen = [box for row in earlier for box in json.loads(row[0])]
        present = edit.rows(
            "SELECT objects.*, name FROM objects JOIN classes ON classes.id = class_id WHERE image_id = ?", image_id
        )
        were_seen = _pair(image.annotations, [box[0] for box in seen], [box[2:] for box in seen])
        are_present = _pair(image.annotations, [row["name"] for row in present], [box_of(row) for row in present])
        news = []
        for index, new in enumerate(image.annotations):
            outlined = bool(new.polygons or new.strokes)
            is_news = index not in were_seen or (outlined and not seen[were_seen[index]][1])
            if is_news:
                news.append([new.label, outlined, *map(float, new.box)])
            if index not in were_seen and index not in are_present:
                insert_object(edit, image_id, new)
                self.report.new_boxes += 1
                continue
            self.report.known_boxes += 1
            twin = present[are_present[index]] if index in are_present else None
            if is_news and outlined and twin and not (twin["polygons"] or twin["strokes"]):
                edit.update("objects", twin["id"], **outline_columns(new))
                self.report.new_outlines += 1
        if news or not earlier:
            edit.insert("imports", image_id=image_id, boxes=json.dumps(news))
        # Once the user has worked on an image, whether it is finished is theirs to say.
        if image.finished and not earlier and not present:
            edit.update("images", image_id, finished=True)

    def _free_name(self, image: AnnotatedImage) -> str:
        """Images of one name in two folders are told apart by those folders."""
        name = image.name
        if name in self._names:
            longer = endings(image.path.absolute().as_posix())
            name = next((ending for ending in longer if ending not in self._names and len(ending) > len(name)), name)
        self._names.add(name)
        return name


def _pair(annotations: Sequence[Annotation], labels: Sequence[str], boxes: Sequence[Box]) -> dict[int, int]:
    """For each annotation that is among these labelled boxes, which one. Each box is used once, the latest first."""
    if not annotations or not boxes:
        return {}
    neighbours, pairs, taken = Neighbours(boxes), {}, set()
    for index, annotation in enumerate(annotations):
        near = [one for one in neighbours.of(annotation.box) if labels[one] == annotation.label and one not in taken]
        fits = zip(overlaps(annotation.box, neighbours.boxes[near])[0].tolist(), near, strict=True)
        overlap, best = max(fits, default=(0, 0))
        if overlap >= _SAME_BOX:
            pairs[index] = best
            taken.add(best)
    return pairs


def _is_marked(image: AnnotatedImage) -> bool:
    return bool(image.annotations) or image.finished


def _name_and_size(path: Path) -> tuple[str, int | None]:
    """What a copy shares with its original. Frames of many videos share their names alone."""
    return path.name, path.stat().st_size if path.is_file() else None


def _is_copy(path: Path, original: Path) -> bool:
    try:
        return filecmp.cmp(path, original, shallow=False)
    except OSError:
        return False


def _is_text(name: str) -> bool:
    """False for the bytes of a file name in another encoding, which SQLite cannot hold as text."""
    return name.isascii() or not any("\ud800" <= character <= "\udfff" for character in name)
