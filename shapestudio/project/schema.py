"""The tables of a project file."""

import sqlite3
from contextlib import closing

PROJECT_SUFFIX = ".shapestudio"
SCHEMA_VERSION = 1
APPLICATION_ID = int.from_bytes(b"ShSt")

# An id is never used twice, so undo can put a row back and whatever referred to it is right again.
_ID = "id INTEGER PRIMARY KEY AUTOINCREMENT"
_IMAGE = "image_id INTEGER NOT NULL REFERENCES images DEFERRABLE INITIALLY DEFERRED"
_CLASS = "class_id INTEGER NOT NULL REFERENCES classes DEFERRABLE INITIALLY DEFERRED"
_BOX = "x1 REAL NOT NULL, y1 REAL NOT NULL, x2 REAL NOT NULL, y2 REAL NOT NULL"
_SHAPE = f"{_BOX}, polygons BLOB, strokes BLOB, score REAL, details TEXT"

_TABLES = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {SCHEMA_VERSION};

CREATE TABLE images ({_ID}, location TEXT NOT NULL UNIQUE, name TEXT NOT NULL, width INTEGER, height INTEGER,
    finished INTEGER NOT NULL, source_id TEXT, embedded BLOB);
CREATE TABLE classes ({_ID}, name TEXT NOT NULL UNIQUE, colour TEXT NOT NULL);
CREATE TABLE objects ({_ID}, {_IMAGE}, {_CLASS}, {_SHAPE}, left_out INTEGER NOT NULL DEFAULT 0);
CREATE TABLE sketches ({_ID}, {_CLASS}, name TEXT NOT NULL, strokes BLOB);

-- Proposals that the user accepted or rejected, so that no later model makes them again.
CREATE TABLE verdicts ({_ID}, {_IMAGE}, {_CLASS}, {_BOX});
-- What each import brought to an image, so that the same file cannot bring back what the user changed since.
CREATE TABLE imports ({_ID}, {_IMAGE}, boxes TEXT NOT NULL);

-- Results of computation arrive outside the history. Having no foreign keys, they never stand in the way of undo.
CREATE TABLE models ({_ID}, class_id INTEGER NOT NULL, name TEXT NOT NULL, automatic INTEGER NOT NULL,
    learned_from TEXT NOT NULL, created TEXT NOT NULL, data BLOB NOT NULL);
CREATE TABLE proposals ({_ID}, image_id INTEGER NOT NULL, class_id INTEGER NOT NULL, {_SHAPE});
CREATE TABLE runs ({_ID}, image_id INTEGER NOT NULL, model_id INTEGER NOT NULL, UNIQUE (model_id, image_id));
CREATE TABLE detections ({_ID}, image_id INTEGER NOT NULL, model_id INTEGER NOT NULL, {_SHAPE});

CREATE INDEX objects_by_image ON objects (image_id, class_id);
CREATE INDEX objects_by_class ON objects (class_id);
CREATE INDEX verdicts_by_image ON verdicts (image_id);
CREATE INDEX imports_by_image ON imports (image_id);
CREATE INDEX proposals_by_image ON proposals (image_id);
CREATE INDEX detections_by_run ON detections (model_id, image_id);
"""

_CURVES = "({0} IS NULL OR are_curves({0}))"
_SOUND_SHAPE = (
    f"max(x1, y1, x2, y2) < 1e9 AND min(x1, y1, x2, y2) > -1e9 AND typeof(score) IN ('null', 'real')"
    f" AND {_CURVES.format('polygons')} AND {_CURVES.format('strokes')}"
    " AND (details IS NULL OR json_type(details) = 'object')"
)
SOUND_ROWS = {
    "images": "typeof(location) = 'text' AND typeof(name) = 'text' AND (source_id IS NULL OR json_valid(source_id))"
    " AND typeof(width) IN ('null', 'integer') AND typeof(height) = typeof(width)"
    " AND typeof(embedded) IN ('null', 'blob')",
    "classes": "typeof(name) = 'text' AND typeof(colour) = 'text'",
    "sketches": f"typeof(name) = 'text' AND {_CURVES.format('strokes')}",
    "models": "typeof(name) = 'text' AND typeof(data) = 'blob'",
    **dict.fromkeys(("objects", "proposals", "detections"), _SOUND_SHAPE),
}
"""What each row of a table must satisfy. SQLite lets another program put any type in any column."""


def empty_project() -> bytes:
    """The bytes of a project file that holds nothing."""
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(_TABLES)
        return database.serialize()
