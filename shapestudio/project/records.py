"""What a project hands out, and how shapes are kept in its columns."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box
from shapestudio.io.packing import pack_annotation, unpack_annotation
from shapestudio.project.curves import pack_curves, unpack_curves
from shapestudio.project.protection import Guard
from shapestudio.project.transaction import Row

_REMEMBERED_MARKS = 2048
"""More than are worked on in one image."""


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
    keypoints: tuple[str, ...] = ()
    """The names of its objects' keypoints."""
    hidden: bool = False
    locked: bool = False

    @property
    def guard(self) -> Guard | None:
        """What keeps edits away from it."""
        return "locked" if self.locked else "hidden" if self.hidden else None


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
    hidden: bool = False
    locked: bool = False
    """Both are its own. Its class may be hidden or locked as well."""

    def is_protected(self, classes: Mapping[int, ObjectClass]) -> bool:
        return self.hidden or self.locked or (self.class_id in classes and bool(classes[self.class_id].guard))


@dataclass(frozen=True)
class Tally:
    """How much is marked on one image."""

    boxes: Mapping[int, int] = field(default_factory=dict)
    """By class id."""
    scores: tuple[float, ...] = ()
    """Of the open proposals."""
    learnable: Mapping[int, int] = field(default_factory=dict)
    """The boxes that are no crowds, not difficult and not left out."""

    @property
    def proposals(self) -> int:
        return len(self.scores)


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


def json_column(fields: Mapping[str, Any]) -> str | None:
    return json.dumps(dict(fields), default=np.generic.item) if fields else None


def json_value(column: str | None) -> dict[str, Any]:
    return json.loads(column) if column else {}


def shape_columns(annotation: Annotation) -> dict[str, object]:
    return {
        **box_columns(annotation.box),
        "polygons": pack_curves(annotation.polygons),
        "strokes": pack_curves(annotation.strokes),
        "score": None if annotation.score is None else float(annotation.score),
        "details": json_column(annotation.details),
        "more": json_column(pack_annotation(replace(annotation, outline_points=None))),
    }


def with_outline_of(own: Annotation, other: Annotation) -> Annotation:
    """An object that had no score gets none from its outline, which is marked as automatic if a model drew it."""
    clicks = own.clicks if other.clicks is None else other.clicks
    outlined = replace(own.outlined_as(other).completed_by(other), clicks=clicks)
    if own.score is not None:
        return outlined
    details = {name: value for name, value in outlined.details.items() if name != "traced"}
    is_automatic = other.has_outline and not other.has_drawn_outline
    return replace(outlined, score=None, details=details | ({"automatic": True} if is_automatic else {}))


def object_columns(annotation: Annotation) -> dict[str, object]:
    taught = [*annotation.polygons, *annotation.strokes] if annotation.has_drawn_outline else []
    taught += [] if (placed := annotation.placed_keypoints) is None else [placed]
    checksum = zlib.crc32(pack_curves(taught) or b"")
    return shape_columns(annotation) | {"ignored": annotation.is_ignored, "checksum": checksum}


def box_of(row: Row) -> Box:
    return Box(row["x1"], row["y1"], row["x2"], row["y2"])


def annotation_of(row: Row, label: str) -> Annotation:
    curves = unpack_curves(row["polygons"]), unpack_curves(row["strokes"])
    more = unpack_annotation(json_value(row["more"]))
    return Annotation(label, box_of(row), *curves, row["score"], json_value(row["details"]), **more)


@lru_cache(_REMEMBERED_MARKS)
def mark_of(row: Row, *, proposed: bool = False) -> Mark:
    """The same row gives the very same mark, so an edit on a crowded image need not decode or paint the others."""
    own = {} if proposed else {name: bool(row[name]) for name in ("left_out", "hidden", "locked")}
    return Mark(row["id"], row["image_id"], row["class_id"], annotation_of(row, row["label"]), proposed, **own)
