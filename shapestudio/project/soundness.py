"""What each row of a project must satisfy. SQLite lets another program put any type in any column."""

import json
import sqlite3
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from shapestudio.annotations import Category
from shapestudio.errors import InputError
from shapestudio.project.curves import are_curves
from shapestudio.project.schema import SHAPE_TABLES

_CURVES = "({0} IS NULL OR are_curves({0}))"
_SHAPE = (
    f"max(x1, y1, x2, y2) < 1e9 AND min(x1, y1, x2, y2) > -1e9 AND typeof(score) IN ('null', 'real')"
    f" AND {_CURVES.format('polygons')} AND {_CURVES.format('strokes')}"
    " AND (details IS NULL OR json_type(details) = 'object') AND (more IS NULL OR is_annotation(more))"
)
_SOUND_ROWS = {
    "images": "typeof(location) = 'text' AND typeof(name) = 'text' AND (source_id IS NULL OR json_valid(source_id))"
    " AND typeof(width) IN ('null', 'integer') AND typeof(height) = typeof(width)"
    " AND typeof(embedded) IN ('null', 'blob') AND (more IS NULL OR is_image(more))",
    "classes": "typeof(name) = 'text' AND typeof(colour) = 'text'",
    "categories": "(coco_id IS NULL OR json_type(coco_id) IN ('integer', 'text'))"
    " AND typeof(number) IN ('null', 'integer') AND iif(declared IS NULL, class_id IS NOT NULL, is_category(declared))",
    "sketches": f"typeof(name) = 'text' AND {_CURVES.format('strokes')}",
    "models": "typeof(name) = 'text' AND typeof(data) = 'blob'",
    "files": "typeof(width) = 'integer' AND typeof(height) = 'integer'",
    "sources": "typeof(location) = 'text'",
    "headers": "is_header(more)",
    **dict.fromkeys(SHAPE_TABLES, _SHAPE),
    "proposals": f"{_SHAPE} AND (rivals IS NULL OR json_type(rivals) = 'array'"
    " AND NOT EXISTS (SELECT 1 FROM json_each(rivals) WHERE type != 'integer'))",
    "verdicts": "max(x1, y1, x2, y2) < 1e9 AND min(x1, y1, x2, y2) > -1e9",
    "objects": f"{_SHAPE} AND typeof(checksum) = 'integer'",
}


class _PackedImage(msgspec.Struct, forbid_unknown_fields=True):
    split: str = ""
    tags: list[str] = []
    extra: dict[str, Any] = {}


class _PackedAnnotation(msgspec.Struct, forbid_unknown_fields=True):
    model_points: list[tuple[float, float]] = []
    pose: tuple[tuple[float, float, float], tuple[float, float, float]] | None = None
    keypoints: list[tuple[float, float, float]] = []
    keypoint_scores: list[float | None] = []
    clicks: list[tuple[float, float, float]] = []
    crowd: bool = False
    attributes: dict[str, Any] = {}
    extra: dict[str, Any] = {}


_PACKED = {
    "is_annotation": _PackedAnnotation,
    "is_image": _PackedImage,
    "is_category": Category,
    "is_header": dict[str, Any],
}


def check_rows(database: sqlite3.Connection, path: Path) -> None:
    database.create_function("are_curves", 1, are_curves)
    for name, kind in _PACKED.items():
        database.create_function(name, 1, partial(_is_json_of, kind))
    for table, sound in _SOUND_ROWS.items():
        for (row_id,) in database.execute(f"SELECT id FROM {table} WHERE NOT ({sound}) LIMIT 1").fetchall():
            raise InputError(f"{path}: is damaged: row {row_id} of its {table} holds a wrong value")


def _is_json_of(kind: Any, text: str) -> bool:
    try:
        # The standard decoder, since the fields that are only carried may hold NaN.
        msgspec.convert(json.loads(text), kind)
    except (ValueError, TypeError, RecursionError, msgspec.ValidationError):
        return False
    return True
