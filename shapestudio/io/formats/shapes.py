"""Objects from the loose shapes that LabelMe and CVAT tie together by a group number."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from shapestudio.geometry.boxes import Box
from shapestudio.io.formats.records import BadRecordError, Entry, Listing, checked_annotation

POINTS_ONLY = "loose points mark no object"


@dataclass(frozen=True, eq=False)
class LooseShape:
    label: str
    group: Hashable | None
    box: Box | None = None
    polygons: tuple[np.ndarray, ...] = ()
    strokes: tuple[np.ndarray, ...] = ()
    score: Any = None
    details: Any = None


def ellipse(centre: np.ndarray, radii: np.ndarray | float) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    return centre + radii * np.column_stack([np.cos(angles), np.sin(angles)])


def polygon(corners: np.ndarray) -> np.ndarray:
    if len(corners) < 3:
        raise BadRecordError("a polygon needs three points")
    return corners


def add_objects(entry: Entry, shapes: Sequence[LooseShape], listing: Listing) -> None:
    """Shapes of one class and group are one object, unless several of them are boxes."""
    groups: dict[Hashable, list[LooseShape]] = defaultdict(list)
    for index, shape in enumerate(shapes):
        groups[index if shape.group is None else (shape.label, shape.group)].append(shape)
    for group in groups.values():
        several = sum(shape.box is not None for shape in group) > 1
        for parts in [[shape] for shape in group] if several else [group]:
            main = next((part for part in parts if part.box is not None), parts[0])
            polygons = [ring for part in parts for ring in part.polygons]
            strokes = [stroke for part in parts for stroke in part.strokes]
            with listing.record(entry.source, f"{main.label} in {entry.name}"):
                entry.add(checked_annotation(main.label, main.box, polygons, strokes, main.score, main.details))
