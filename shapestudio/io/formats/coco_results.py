"""Reading a bare list of COCO results, by the ids of the data set that it is for."""

from dataclasses import replace
from pathlib import Path

from shapestudio.annotations import DataSet
from shapestudio.errors import InputError
from shapestudio.io.documents import read_json
from shapestudio.io.formats.coco import key, read_objects
from shapestudio.io.formats.records import Entry, Listing


def read_results(path: Path, truth: DataSet) -> DataSet:
    """The truth's images, with the results in place of their annotations."""
    listing, ids = Listing(path.parent), [key(image.source_id) for image in truth.images]
    if len(set(ids)) < len(ids) or "None" in ids:
        raise InputError(f"{path}: is a list of COCO results, so the truth must be the COCO file whose ids it uses")
    entries = {id_: Entry(path, image.name, []) for id_, image in zip(ids, truth.images, strict=True)}
    categories = {key(one.id): one for one in truth.categories if not one.is_heading}
    read_objects(path, read_json(path), entries, categories, listing)
    images = (
        replace(image, annotations=tuple(entries[id_].annotations))
        for id_, image in zip(ids, truth.images, strict=True)
    )
    found = {one.label for entry in entries.values() for one in entry.annotations}
    classes = tuple(name for name in truth.classes if name in found)
    return DataSet(tuple(images), classes, tuple(listing.skipped), sources=(path,))
