"""From each format of the project file to the next. A new project goes the same way, so there is one schema."""

import json
import sqlite3
from contextlib import closing

from shapestudio.project.schema import FORMAT_1, FORMAT_2_ADDITIONS, SCHEMA_VERSION, SHAPE_TABLES


def format_of(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def upgrade(database: sqlite3.Connection) -> None:
    """Bring a project to today's format within the caller's transaction, so that all of it happens or none."""
    for version in range(format_of(database), SCHEMA_VERSION):
        _STEPS[version](database)
        database.execute(f"PRAGMA user_version = {version + 1}")


def empty_project() -> bytes:
    """The bytes of a project file that holds nothing."""
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as database:
        database.executescript(FORMAT_1)
        upgrade(database)
        return database.serialize()


def _from_format_1(database: sqlite3.Connection) -> None:
    # `executescript` would commit.
    for statement in FORMAT_2_ADDITIONS.split(";"):
        database.execute(statement)
    # Format 1 numbered the classes by their order at each export.
    database.execute(
        "INSERT INTO categories (class_id, coco_id, number)"
        " SELECT id, row_number() OVER (ORDER BY id), row_number() OVER (ORDER BY id) - 1 FROM classes"
    )
    for table in SHAPE_TABLES:
        for row_id, text in database.execute(
            f"SELECT id, details FROM {table} WHERE json_type(details) = 'object' AND EXISTS"
            " (SELECT 1 FROM json_each(details) WHERE key IN ('iscrowd', 'difficult', 'truncated'))"
        ).fetchall():
            details = json.loads(text)
            crowd = bool(details.pop("iscrowd", False))
            attributes = {flag: bool(details.pop(flag)) for flag in ("difficult", "truncated") if flag in details}
            more = {name: value for name, value in {"crowd": crowd, "attributes": attributes}.items() if value}
            database.execute(
                f"UPDATE {table} SET details = ?, more = ? WHERE id = ?",
                (json.dumps(details) if details else None, json.dumps(more) if more else None, row_id),
            )
            if table == "objects" and (crowd or attributes.get("difficult")):
                database.execute("UPDATE objects SET ignored = 1 WHERE id = ?", (row_id,))


_STEPS = {1: _from_format_1}
