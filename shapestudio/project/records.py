"""What a project hands out, and how shapes are kept in its columns."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box
from shapestudio.project.curves import pack_curves, unpack_curves
from shapestudio.project.store import Row


class ImageEntry(NamedTuple):
    id: int
    name: str
    location: str
    """The file's path from the project's folder, with forward slashes."""
    finished: bool


@dataclass(frozen=True)
class ObjectClass:
    id: int
    name: str
    colour: str
    """As #rrggbb."""


@dataclass(frozen=True, eq=False)
class Mark:
    """An object's box, or a proposal for one. The two kinds count their ids apart."""

    id: int
    image_id: int
    class_id: int
    annotation: Annotation
    proposed: bool = False
    left_out: bool = False
    """The user has asked that learning ignore it."""


@dataclass(frozen=True)
class Tally:
    """How much is marked on one image."""

    boxes: Mapping[int, int] = field(default_factory=dict)
    """By class id."""
    proposals: int = 0


@dataclass(frozen=True)
class StoredModel:
    id: int
    class_id: int
    label: str
    name: str
    automatic: bool
    """Learned in the background to make proposals. A class has at most one."""
    learned_from: str
    """The `training_digest` of its class at the time, which tells whether it is stale; empty if unknown."""
    created: str
    """ISO 8601."""


@dataclass(frozen=True, eq=False)
class Sketch:
    id: int
    class_id: int
    name: str
    strokes: tuple[np.ndarray, ...]


def box_columns(box: Box) -> dict[str, object]:
    return dict(zip(("x1", "y1", "x2", "y2"), map(float, box), strict=True))


def outline_columns(annotation: Annotation) -> dict[str, object]:
    return {"polygons": pack_curves(annotation.polygons), "strokes": pack_curves(annotation.strokes)}


def shape_columns(annotation: Annotation) -> dict[str, object]:
    return {
        **box_columns(annotation.box),
        **outline_columns(annotation),
        "score": None if annotation.score is None else float(annotation.score),
        "details": json.dumps(dict(annotation.details), default=np.generic.item) if annotation.details else None,
    }


def box_of(row: Row) -> Box:
    return Box(row["x1"], row["y1"], row["x2"], row["y2"])


def annotation_of(row: Row, label: str) -> Annotation:
    details = json.loads(row["details"]) if row["details"] else {}
    curves = unpack_curves(row["polygons"]), unpack_curves(row["strokes"])
    return Annotation(label, box_of(row), *curves, row["score"], details)
