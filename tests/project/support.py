import sqlite3
import subprocess
import sys
import tracemalloc
from contextlib import closing, contextmanager

import numpy as np
import pytest
from PIL import Image

from shapestudio.annotations import AnnotatedImage, Annotation, DataSet
from shapestudio.geometry.boxes import Box


def thing(label="cat", box=(10, 20, 50, 60), **more):
    return Annotation(label, Box(*box), **more)


def data_set(folder, annotations_by_name, classes=(), size=(200, 100), **more):
    images = (
        AnnotatedImage(folder / name, name, size, tuple(annotations), **more)
        for name, annotations in annotations_by_name.items()
    )
    return DataSet(tuple(images), tuple(classes))


def photograph(path, size=(200, 100), seed=0, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.random.default_rng(seed).integers(0, 255, size[::-1], np.uint8)).save(path, **options)
    return path


def summary(data):
    return {image.name: [(one.label, *one.box) for one in image.annotations] for image in data.images}


def contents(path):
    """Every row of a project file that the user's edits reach, read without the product's code."""
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert database.execute("PRAGMA foreign_key_check").fetchall() == []
        tables = ("images", "classes", "objects", "sketches", "verdicts", "imports", "categories", "headers")
        return {table: database.execute(f"SELECT * FROM {table} ORDER BY id").fetchall() for table in tables}


def kill_within_commit(path):
    """Leave the file half written, and the journal that can mend it."""
    program = """
import os, sqlite3, sys
database = sqlite3.connect(sys.argv[1], isolation_level=None)
database.executescript("PRAGMA cache_size = 1; BEGIN; DELETE FROM objects;")
database.execute("UPDATE images SET embedded = zeroblob(99999)")
os._exit(1)
"""
    subprocess.run([sys.executable, "-c", program, path])
    assert path.with_name(path.name + "-journal").stat().st_size


def rows(path):
    """Every table of a project file, with its columns by name."""
    with closing(sqlite3.connect(path)) as database:
        database.row_factory = sqlite3.Row
        tables = [row[0] for row in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return {table: [dict(row) for row in database.execute(f"SELECT * FROM {table}")] for table in tables}


@contextmanager
def full_disk(room=0):
    """No file can be written past this many bytes."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@contextmanager
def peak_memory():
    """Yields a function that gives the most bytes that the block has held so far."""
    tracemalloc.start()
    try:
        yield lambda: tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
