"""Objects from the loose shapes that LabelMe and CVAT tie together by a group number."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box
from shapestudio.io.formats.exporting import GROUP_ID
from shapestudio.io.formats.records import BadRecordError, Entry, Listing, checked_annotation

UNMARKED = (0.0, 0.0, 0.0)


@dataclass(frozen=True, eq=False)
class LooseShape:
    label: str
    group: int | str | None
    box: Box | None = None
    polygons: tuple[np.ndarray, ...] = ()
    strokes: tuple[np.ndarray, ...] = ()
    score: Any = None
    details: Any = None
    attributes: Mapping[str, Any] = field(default_factory=dict)
    keypoints: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """By name: x, y and visibility."""
    is_points: bool = False
    """It is no object by itself, and only gives keypoints to that of its group."""
    margins: Sequence[float] | None = None
    """How far each side of the object's box lies from that of its polygons."""
    extra: Mapping[str, Any] = field(default_factory=dict)


def ellipse(centre: np.ndarray, radii: np.ndarray | float) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    return centre + radii * np.column_stack([np.cos(angles), np.sin(angles)])


def turned(ring: np.ndarray, degrees: float) -> np.ndarray:
    """Clockwise about its centre."""
    cos, sin, centre = np.cos(np.radians(degrees)), np.sin(np.radians(degrees)), ring.mean(axis=0)
    return ((ring - centre) @ np.array([[cos, sin], [-sin, cos]]) + centre).round(9)


def polygon(corners: np.ndarray) -> np.ndarray:
    if len(corners) < 3:
        raise BadRecordError("a polygon needs three points")
    return corners


def add_objects(entry: Entry, shapes: Sequence[LooseShape], listing: Listing) -> None:
    """Shapes of one class and group are one object, unless several of them are boxes."""
    alike: dict[Hashable, list[LooseShape]] = defaultdict(list)
    for index, shape in enumerate(shapes):
        if not shape.is_points:
            alike[index if shape.group is None else (shape.label, shape.group)].append(shape)
    objects: list[list[LooseShape]] = []
    for parts in alike.values():
        objects += [[part] for part in parts] if sum(part.box is not None for part in parts) > 1 else [parts]
    groups = defaultdict(list)
    for parts in objects:
        groups[parts[0].group].append(parts)
    for shape in (shape for shape in shapes if shape.is_points):
        with listing.record(entry.source, f"{shape.label} in {entry.name}", entry):
            owners = [] if shape.group is None else groups[shape.group]
            if len(owners := [parts for parts in owners if parts[0].label == shape.label] or owners) != 1:
                raise BadRecordError("loose points mark no object; to be keypoints they must be in one object's group")
            owners[0].append(shape)
    for parts in objects:
        # A group that only holds one object's shapes together says nothing of it.
        group = parts[0].group if len(parts) == 1 or len(groups[parts[0].group]) > 1 else None
        with listing.record(entry.source, f"{parts[0].label} in {entry.name}", entry):
            entry.add(_annotation(parts, group, listing))


def group_numbers(annotations: Sequence[Annotation], shape_counts: Sequence[int]) -> Iterator[int | None]:
    """The group to write each object in: its own where that joins it to no other, or a new one if it needs one."""
    given = [number if isinstance(number := one.extra.get(GROUP_ID), int) else None for one in annotations]
    sharers = Counter(zip((one.label for one in annotations), given, strict=True))
    outlined = {(one.label, own) for one, own in zip(annotations, given, strict=True) if one.polygons or one.strokes}
    members = Counter(given)
    unused = count(max(filter(None, given), default=0) + 1)
    for one, own, shapes in zip(annotations, given, shape_counts, strict=True):
        would_join = sharers[one.label, own] > 1 and (one.label, own) in outlined
        if own is not None and not would_join and (one.keypoints is None or members[own] == 1):
            yield own
        else:
            yield next(unused) if shapes > 1 else None


def _annotation(parts: Sequence[LooseShape], group: int | str | None, listing: Listing) -> Annotation:
    main = next((part for part in parts if part.box is not None), parts[0])
    box, polygons = main.box, [ring for part in parts for ring in part.polygons]
    if box is None and polygons and main.margins:
        box = Box.around(np.add(Box.around(np.concatenate(polygons)), main.margins))
    return checked_annotation(
        main.label,
        box,
        polygons,
        [stroke for part in parts for stroke in part.strokes],
        main.score,
        main.details,
        keypoints=_keypoints(parts, listing.keypoint_places.setdefault(main.label, {})),
        attributes={name: value for part in (*parts, main) for name, value in part.attributes.items()},
        extra={**main.extra, **({} if group is None else {GROUP_ID: group})},
    )


def _keypoints(parts: Sequence[LooseShape], places: dict[str, int]) -> np.ndarray | None:
    """In the order in which the class's names were first seen. A name that an object repeats is numbered."""
    named: dict[str, Sequence[float]] = {}
    uses = Counter[str]()
    for name, point in (pair for part in parts for pair in part.keypoints.items()):
        uses[name] += point[2] > 0
        named[name if uses[name] <= 1 else f"{name} {uses[name]}"] = point
    for name in named:
        places.setdefault(name, len(places))
    return np.array([named.get(name, UNMARKED) for name in places], float) if named else None
