"""Whether an image's file still shows what it showed when it was marked or searched."""

import hashlib
import json
import os
import struct
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from shapestudio.errors import InputError
from shapestudio.io.images import read_header
from shapestudio.progress import Progress, reported, silent
from shapestudio.project.connections import SaveError
from shapestudio.project.locations import Locations, stamp_of
from shapestudio.project.mapping import mapped
from shapestudio.project.records import annotation_of, object_columns
from shapestudio.project.scales import follow_picture
from shapestudio.project.store import Store
from shapestudio.project.transaction import Row, Transaction

Size = tuple[int, int]

_SAMPLES, _SAMPLE_BYTES = 16, 4096
"""What is read of a file for its fingerprint. Other pixels shift all that follows them in a compressed file."""
_MOST_REMEMBERED_LOOKS = 20_000
_RESULTS = ("proposals", "runs", "detections")
_IS_MARKED = "(finished OR EXISTS (SELECT 1 FROM objects WHERE image_id = images.id))"
_HAS_RESULTS = " OR ".join(f"EXISTS (SELECT 1 FROM {table} WHERE image_id = images.id)" for table in _RESULTS[:2])
_PHOTOGRAPHS = (
    "SELECT images.id, location, images.width, images.height, images.fingerprint, typeof(embedded) AS embedded,"
    " stamp, files.width AS seen_width, files.height AS seen_height, files.fingerprint AS seen_fingerprint,"
    f" {_IS_MARKED} AS is_marked, iif(images.width IS NULL, (SELECT json_array(max(x1 + x2) / 2, max(y1 + y2) / 2)"
    " FROM objects WHERE image_id = images.id), NULL) AS reach FROM images LEFT JOIN files ON image_id = images.id"
)


class Look(NamedTuple):
    """What a file held at one time."""

    stamp: str
    size: Size
    fingerprint: str


@dataclass(frozen=True)
class Photograph:
    id: int
    path: Path
    is_marked: bool
    """It has boxes, or is finished."""
    marked_size: Size | None
    marked_fingerprint: str | None
    """Of the file that its marks were made on. Format 1 kept none, and a size only for imported images."""
    has_stray_box: bool
    seen: Look | None
    """The file that its proposals and detections came from."""
    now: Look | None
    """None if the image is embedded, missing or unreadable."""

    @property
    def size(self) -> Size | None:
        return self.now.size if self.now else self.marked_size

    @property
    def has_changed(self) -> bool:
        """Its marks were made on another picture."""
        return self.is_marked and self.differs_from_marked

    @property
    def lacks_fingerprint(self) -> bool:
        """Its marks seem to fit, but nothing says which file they were made on."""
        return self.is_marked and not (self.marked_fingerprint or self.has_changed)

    @property
    def outdates_results(self) -> bool:
        if self.now and self.seen:
            return self.now.fingerprint != self.seen.fingerprint
        return self.differs_from_marked

    @property
    def was_resized(self) -> bool:
        return self.marked_size not in (None, self.size) and not self.was_turned

    @property
    def was_turned(self) -> bool:
        """It was wide and is tall, or the reverse."""
        if not (self.marked_size and self.size):
            return False
        return (self.marked_size[0] - self.marked_size[1]) * (self.size[0] - self.size[1]) < 0

    @property
    def difference(self) -> str:
        """In words that follow its name."""
        if self.marked_size not in (None, self.size):
            return f"was {size_text(self.marked_size)} when it was marked, and is {size_text(self.size)} now"
        return "has been edited or replaced since it was marked"

    @property
    def differs_from_marked(self) -> bool:
        return self.now is not None and (
            self.marked_size not in (None, self.now.size)
            or self.marked_fingerprint not in (None, self.now.fingerprint)
            or self.has_stray_box
        )


class Review(NamedTuple):
    changed: dict[int, Photograph]
    """Those whose marks wait to be checked."""
    outdated: list[Photograph]
    """Those whose proposals and detections have just been dropped."""


class Photographs:
    """A file is opened only if the project holds something about it, and its size or times have changed."""

    def __init__(self, store: Store, locations: Locations) -> None:
        self._store, self._locations = store, locations

    def one(self, image_id: int, edit: Transaction | None = None) -> Photograph | None:
        rows = (edit or self._store).rows(f"{_PHOTOGRAPHS} WHERE images.id = ?", image_id)
        return next(map(self._photograph, rows), None)

    def in_use(self, among: Collection[int] | None = None, progress: Progress = silent) -> dict[int, Photograph]:
        chosen = "TRUE" if among is None else f"images.id IN ({', '.join(map(str, among))})"
        rows = self._store.rows(
            f"{_PHOTOGRAPHS} WHERE {chosen} AND ({_IS_MARKED} OR {_HAS_RESULTS}) ORDER BY images.id"
        )
        return {row["id"]: self._photograph(row) for row in reported(rows, "Checking images", len(rows), progress)}

    def has_outdated_results(self, image_id: int) -> bool:
        photograph = self.one(image_id)
        return photograph is not None and photograph.outdates_results

    def review(self, among: Collection[int] | None = None, progress: Progress = silent) -> Review:
        """Look at the files, drop the results of those that have changed, and remember them as they are now."""
        photographs = self.in_use(among, progress).values()
        unseen = [one for one in photographs if one.now and (one.now != one.seen or one.lacks_fingerprint)]
        outdated = []
        # A project that cannot be written only hides outdated results.
        with suppress(SaveError):
            if unseen:
                with self._store.edit(None) as edit:
                    for photograph in filter(None, (self.one(one.id, edit) for one in unseen)):
                        if self.keep_results_current(edit, photograph):
                            outdated.append(photograph)
                        if photograph.lacks_fingerprint:
                            take_as_marked(edit, photograph)
        return Review({one.id: one for one in photographs if one.has_changed}, outdated)

    def keep_results_current(self, edit: Transaction, photograph: Photograph | None) -> bool:
        """To be called before results are stored. Says whether any were dropped."""
        if not (photograph and (now := photograph.now) and now != photograph.seen):
            return False
        edit.rows(
            "INSERT OR REPLACE INTO files (image_id, stamp, width, height, fingerprint) VALUES (?, ?, ?, ?, ?)",
            *(photograph.id, now.stamp, *now.size, now.fingerprint),
        )
        if not photograph.outdates_results:
            return False
        with edit.outside_history():
            return sum(edit.delete_where(table, image_id=photograph.id) for table in _RESULTS) > 0

    def begin_marking(self, edit: Transaction, image_id: int) -> None:
        """To be called before an image gets a box or is finished. Its first mark says which picture it is about."""
        if (photograph := self.one(image_id, edit)) and not photograph.is_marked:
            self.keep_results_current(edit, photograph)
            take_as_marked(edit, photograph)

    def keep_marks(self, image_ids: Collection[int]) -> None:
        """The user says that they fit the changed pictures as they are."""
        self._fit(image_ids, "Keep boxes", None)

    def scale_marks(self, image_ids: Collection[int]) -> None:
        self._fit(image_ids, "Scale boxes", np.eye(2, 3))

    def turn_marks(self, image_ids: Collection[int], *, clockwise: bool) -> None:
        self._fit(image_ids, "Turn boxes", np.array([[0, -1, 1], [1, 0, 0]] if clockwise else [[0, 1, 0], [-1, 0, 1]]))

    def _fit(self, image_ids: Collection[int], title: str, in_fractions: np.ndarray | None) -> None:
        """`in_fractions` (2, 3) maps fractions of the old picture's sides to those of the new one's."""
        with self._store.edit(title) as edit:
            for photograph in filter(None, (self.one(image_id, edit) for image_id in image_ids)):
                if in_fractions is not None and photograph.marked_size and photograph.now:
                    matrix = np.c_[list(photograph.now.size)] * in_fractions / (*photograph.marked_size, 1)
                    follow_picture(edit, photograph.id, matrix)
                    for row in edit.rows("SELECT * FROM objects WHERE image_id = ?", photograph.id):
                        edit.update("objects", row["id"], **object_columns(mapped(annotation_of(row, ""), matrix)))
                self.keep_results_current(edit, photograph)
                take_as_marked(edit, photograph)

    def _photograph(self, row: Row) -> Photograph:
        path = self._locations.path(row["location"])
        seen = row["stamp"] and Look(row["stamp"], (row["seen_width"], row["seen_height"]), row["seen_fingerprint"])
        stamp = None if row["embedded"] == "blob" else stamp_of(path)
        now = None if stamp is None else seen if seen and seen.stamp == stamp else _look(path, stamp)
        # Where no size was kept, a box whose centre lies outside the picture is the only sign.
        reach = [side or 0 for side in json.loads(row["reach"] or "[0, 0]")]
        has_stray_box = now is not None and (reach[0] > now.size[0] or reach[1] > now.size[1])
        size = (row["width"], row["height"]) if row["width"] else None
        return Photograph(row["id"], path, bool(row["is_marked"]), size, row["fingerprint"], has_stray_box, seen, now)


def size_text(size: Size | None) -> str:
    return "×".join(map(str, size or ()))


def take_as_marked(edit: Transaction, photograph: Photograph) -> None:
    if now := photograph.now:
        if photograph.marked_fingerprint not in (None, now.fingerprint):
            edit.delete_where("verdicts", image_id=photograph.id)
        edit.update("images", photograph.id, width=now.size[0], height=now.size[1], fingerprint=now.fingerprint)


@lru_cache(maxsize=_MOST_REMEMBERED_LOOKS)
def _look(path: Path, stamp: str) -> Look | None:
    try:
        header = read_header(path)
        with path.open("rb", buffering=0) as file:
            start = _start_of_picture(file)
            length = file.seek(0, os.SEEK_END) - start
            digest = hashlib.sha256(f"{header.size} {header.orientation} {length}".encode())
            step = max(_SAMPLE_BYTES, (length - _SAMPLE_BYTES) // (_SAMPLES - 1))
            for offset in range(0, length, step):
                file.seek(start + offset)
                digest.update(file.read(_SAMPLE_BYTES))
    except (InputError, OSError):
        return None
    return Look(stamp, header.size, digest.hexdigest()[:32])


def _start_of_picture(file: BinaryIO) -> int:
    """Past a JPEG's metadata, which a photo library rewrites for each keyword or rating."""
    if file.read(2) != b"\xff\xd8":
        return 0
    start = 2
    while len(head := file.read(4)) == 4:
        marker, length = struct.unpack(">HH", head)
        if not (0xFFE0 <= marker <= 0xFFEF or marker == 0xFFFE):
            break
        start = file.seek(start + 2 + length)
    return start
