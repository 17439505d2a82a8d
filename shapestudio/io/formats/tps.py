"""Reading TPS files: each specimen becomes an object with landmarks, and its SCALE that of its image."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from shapestudio.annotations import Annotation, Category
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.masks import nest_rings
from shapestudio.geometry.scale import UNKNOWN_UNIT, Scale
from shapestudio.io.formats.locating import ImageFinder, usual_folders
from shapestudio.io.formats.records import (
    BadRecordError,
    Entry,
    Listing,
    box_between,
    checked_annotation,
    class_name,
    declared_size,
    four_numbers,
    one_line,
    text,
)
from shapestudio.io.formats.tps_records import (
    COMMENT,
    MAX_LANDMARKS,
    OWN_COMMENT,
    SPECIMEN,
    Specimen,
    parsed,
    plain_header,
    specimen_lines,
    to_pixels,
)
from shapestudio.io.images import read_header
from shapestudio.progress import Progress, reported

MARGIN, LEAST_MARGIN = 0.08, 4.0
"""Of the landmarks' longer extent, and in pixels. An object reaches beyond its landmarks, so its box does."""
CLOSING_GAP = 0.05
"""Of a curve's length. One whose ends are no further apart goes all round its object."""
LAST_STEP, LEAST_STEPS = 1.5, 8
"""So does one of at least so many steps whose ends are about one step apart."""
CORNER = 1 / 8
"""Of a picture's sides. Coordinates that all lie in this corner were multiplied by their scale, and are no pixels."""
_READ = {"IMAGE", "ID", "SCALE", "COMMENT", "VARIABLES"}


class Remarks(msgspec.Struct, omit_defaults=True, rename={"label": "class"}):
    """What our own files say of a specimen in its comment."""

    label: str = ""
    box: list[float] = []
    size: list[int] = []
    """Of the image."""
    unit: str = ""
    landmarks: list[str] = []
    """Their names, with the first specimen of each class."""
    automatic: bool = False
    """A model drew the outline."""
    attributes: dict[str, Any] = {}


class _Record(NamedTuple):
    number: int
    which: str
    specimen: Specimen
    remarks: Remarks


def read_tps(sources: Sequence[Path], listing: Listing, finder: ImageFinder, progress: Progress) -> None:
    for source in sources:
        with listing.file():
            records = _records(source, listing)
            classes: dict[str, list[_Record]] = defaultdict(list)
            for record in records:
                classes[record.remarks.label or SPECIMEN].append(record)
            declared = {label: _declare(label, own, listing) for label, own in classes.items()}
            reader = _Reader(source, listing, finder, {"file": source.stem} if len(sources) > 1 else {})
            for record in reported(records, "Reading specimens", len(records), progress):
                with listing.record(source, record.which):
                    reader.add(record, declared[record.remarks.label or SPECIMEN])
            listing.entries += reader.entries.values()


def _records(source: Path, listing: Listing) -> list[_Record]:
    records = []
    for number, lines in enumerate(specimen_lines(source), 1):
        listing.recognise(source)
        with listing.record(source, which := f"specimen {number} (line {lines[0][0]})"):
            specimen, remarks = parsed(lines), Remarks()
            if (comment := specimen.fields.get("COMMENT", "")).startswith(OWN_COMMENT):
                with suppress(msgspec.DecodeError):
                    remarks = msgspec.json.decode(comment.removeprefix(OWN_COMMENT), type=Remarks)
                    del specimen.fields["COMMENT"]
            records.append(_Record(number, which, specimen, remarks))
    if unread := sorted({key for one in records for key in one.specimen.fields} - _READ):
        listing.notes.append(f"{source}: these lines are not read: {', '.join(f'{key}=' for key in unread[:8])}")
    return records


class _Scheme(NamedTuple):
    """How the specimens of one class were digitised."""

    label: str
    landmarks: int
    curves: tuple[int, ...]
    """The numbers of points of their open curves, if all have the same. Those are then semilandmarks."""


def _declare(label: str, records: Sequence[_Record], listing: Listing) -> _Scheme:
    counts = Counter(len(one.specimen.landmarks) for one in records if len(one.specimen.landmarks))
    count = max(counts, key=lambda one: (counts[one], one), default=0)
    curves = Counter(tuple(len(curve) for curve in one.specimen.curves if not _is_closed(curve)) for one in records)
    del curves[()]
    lengths = next(iter(curves)) if len(curves) == 1 and count + sum(next(iter(curves))) <= MAX_LANDMARKS else ()
    given = next((one.remarks.landmarks for one in records if len(one.remarks.landmarks) == count), [])
    names = [one_line(name) for name in given] or [str(place + 1) for place in range(count)]
    names += [f"curve{curve + 1}_{point + 1}" for curve, length in enumerate(lengths) for point in range(length)]
    label = " ".join(one_line(label).split()) or SPECIMEN
    if names and len(listing.categories.get(label, [Category("")])[0].keypoints) not in (0, len(names)):
        label = f"{label} ({len(names)} landmarks)"
    if any(len(one.specimen.landmarks) or one.specimen.curves or one.specimen.outlines for one in records):
        listing.declare([Category(label, keypoints=tuple(names))])
    return _Scheme(label, count, lengths)


class _Reader:
    """The specimens of one file, gathered by their image."""

    def __init__(self, source: Path, listing: Listing, finder: ImageFinder, attributes: dict[str, str]) -> None:
        self.entries: dict[str, Entry] = {}
        self._source, self._listing, self._finder, self._attributes = source, listing, finder, attributes

    def add(self, record: _Record, scheme: _Scheme) -> None:
        specimen = record.specimen
        entry, matrix = self._place(record)
        was_finished, entry.finished = entry.finished or entry.name not in self.entries, False
        self.entries[entry.name] = entry
        if len(specimen.landmarks) not in (0, scheme.landmarks):
            raise BadRecordError(
                f"it has {len(specimen.landmarks)} landmarks and the others {scheme.landmarks}, so it is not "
                "known which is which; a missing one is written -1 -1"
            )
        self._take_scale(entry, record)
        # tpsUtil lists the images that are yet to be digitised with LM=0.
        if annotation := _annotation(record, scheme, matrix, self._attributes):
            entry.add(annotation)
            entry.finished = was_finished

    def _place(self, record: _Record) -> tuple[Entry, np.ndarray]:
        """The specimen's image, and the map to its pixels. geomorph has the image's name in the ID."""
        fields, folders = record.specimen.fields, usual_folders(self._source)
        name = fields.get("IMAGE") or ("" if fields.get("ID", "").isdecimal() else fields.get("ID", ""))
        cause = "it names no image with IMAGE=, so it can only be measured"
        if name := name.strip('"'):
            entry = self.entries.get(name := text(name, "image")) or Entry(self._source, name, folders)
            path = self._finder.find(entry)
            size = declared_size(*record.remarks.size) if len(record.remarks.size) == 2 else None
            header = read_header(path) if path else plain_header(size or (0, 0))
            is_cornered = (record.specimen.landmarks > np.multiply(header.stored_size, CORNER)).sum() == 0
            if "IMAGE" in fields or "SCALE" in fields or not (path and is_cornered and len(record.specimen.landmarks)):
                entry.size = size or (header.size if path else None)
                return entry, to_pixels(header)
            cause = f"its coordinates are not pixels of {name}, so it can only be measured"
        entry = Entry(self._source, f"{self._source.stem}/specimen {record.number}", folders, absence=cause)
        return entry, to_pixels(plain_header((0, 0)))

    def _take_scale(self, entry: Entry, record: _Record) -> None:
        if (length := record.specimen.scale) is None:
            return
        if (known := Scale.of(entry.extra)) is None:
            entry.extra = Scale(length, one_line(record.remarks.unit) or UNKNOWN_UNIT).as_extra()
        elif not math.isclose(known.length, length, rel_tol=1e-4):
            line = f"the specimens of {entry.name} have different scales, of which the first, {known.length:g}, is used"
            self._listing.notes.append(f"{self._source}: {line}")


def _annotation(record: _Record, scheme: _Scheme, matrix: np.ndarray, more: dict[str, str]) -> Annotation | None:
    def placed(points: np.ndarray) -> np.ndarray:
        return points @ matrix[:, :2].T + matrix[:, 2]

    specimen, remarks = record.specimen, record.remarks
    curves = [placed(one) for one in specimen.curves if not _is_closed(one)]
    rings = [_known(placed(one)) for one in (*specimen.outlines, *filter(_is_closed, specimen.curves))]
    polygons = nest_rings([one[:-1] if (one[0] == one[-1]).all() else one for one in rings if len(one) >= 3])
    points = np.full((scheme.landmarks + sum(scheme.curves), 2), np.nan)
    points[: len(specimen.landmarks)] = placed(specimen.landmarks)
    if scheme.curves and curves:
        points[scheme.landmarks :], curves = np.concatenate(curves), []
    strokes, marked = list(map(_known, curves)), _known(points)
    everything = np.concatenate([marked, *strokes, *polygons])
    if remarks.box:
        box = box_between(*four_numbers(remarks.box))
    elif not len(everything):
        return None
    else:
        box = Box.around(everything)
        box = box if polygons else box.grown(max(MARGIN * max(box.width, box.height), LEAST_MARGIN))
    fields = {SPECIMEN: specimen.fields.get("ID"), COMMENT: specimen.fields.get("COMMENT")}
    attributes = {name: value for name, value in fields.items() if value} | _variables(specimen) | more
    return checked_annotation(
        class_name(scheme.label),
        box,
        polygons,
        strokes,
        details={"automatic": True} if remarks.automatic else {},
        keypoints=np.column_stack([np.nan_to_num(points), 2 * np.isfinite(points[:, 0])]) if len(marked) else None,
        attributes=attributes | remarks.attributes,
    )


def _variables(specimen: Specimen) -> dict[str, str]:
    pairs = (pair.partition("=") for pair in specimen.fields.get("VARIABLES", "").split(","))
    return {name.strip(): value.strip() for name, _, value in pairs if name.strip()}


def _known(points: np.ndarray) -> np.ndarray:
    return points[np.isfinite(points[:, 0])]


def _is_closed(curve: np.ndarray) -> bool:
    steps = np.hypot(*np.diff(curve, axis=0).T)
    gap = max(CLOSING_GAP, LAST_STEP / len(steps) if len(steps) >= LEAST_STEPS else 0) * steps.sum()
    return len(curve) > 3 and bool(math.dist(curve[0], curve[-1]) <= gap)
