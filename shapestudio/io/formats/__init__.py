"""Annotation files of other tools, read leniently and written strictly."""

from shapestudio.io.formats.merging import joined
from shapestudio.io.formats.reading import NoAnnotationsError, read_annotations
from shapestudio.io.formats.writing import EXPORT_FORMATS, ExportFormat, write_annotations

__all__ = [
    "EXPORT_FORMATS",
    "ExportFormat",
    "NoAnnotationsError",
    "joined",
    "read_annotations",
    "write_annotations",
]
