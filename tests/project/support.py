import sqlite3
import tracemalloc
from contextlib import closing, contextmanager

import pytest

from shapestudio.annotations import AnnotatedImage, Annotation, DataSet
from shapestudio.geometry.boxes import Box


def thing(label="cat", box=(10, 20, 50, 60), **more):
    return Annotation(label, Box(*box), **more)


def data_set(folder, annotations_by_name, classes=(), **more):
    images = (
        AnnotatedImage(folder / name, name, (200, 100), tuple(annotations), **more)
        for name, annotations in annotations_by_name.items()
    )
    return DataSet(tuple(images), tuple(classes))


def summary(data):
    return {image.name: [(one.label, *one.box) for one in image.annotations] for image in data.images}


def contents(path):
    """Every row of a project file that the user's edits reach, read without the product's code."""
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert database.execute("PRAGMA foreign_key_check").fetchall() == []
        tables = ("images", "classes", "objects", "sketches", "verdicts", "imports", "categories", "headers")
        return {table: database.execute(f"SELECT * FROM {table} ORDER BY id").fetchall() for table in tables}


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
