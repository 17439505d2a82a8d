"""Recognising the format of a file, a folder or a zip, and reading it."""

from pathlib import Path

from shapestudio.annotations import DataSet
from shapestudio.errors import InputError
from shapestudio.io.documents import MAX_DOCUMENT_BYTES, read_json, read_xml
from shapestudio.io.files import check_file, list_files
from shapestudio.io.formats import coco, cvat, ethz, labelme, voc, yolo
from shapestudio.io.formats.archives import read_archive
from shapestudio.io.formats.class_lists import YAML_SUFFIXES, read_class_list
from shapestudio.io.formats.collecting import collect
from shapestudio.io.formats.exporting import CLASS_LIST
from shapestudio.io.formats.locating import ImageFinder, tidy
from shapestudio.io.formats.records import ClassList, Listing
from shapestudio.progress import Progress, reported, silent

_SUFFIXES = (".json", ".xml", ".txt", ethz.SUFFIX)
_KNOWN = "COCO, Pascal VOC, YOLO, LabelMe, CVAT or ETHZ"


class NoAnnotationsError(InputError):
    """The file or folder holds nothing in a known format. It may still hold images."""


def read_annotations(
    path: Path, *, images: Path | None = None, keep_missing: bool = False, progress: Progress = silent
) -> DataSet:
    """Read an annotation file, all such files below a folder, or a zip of either.

    `images` is the folder of the images, if they are not where the format keeps them. What cannot be used is named in
    `skipped`; if that is everything, InputError is raised. With `keep_missing`, an image that is not found stays in the
    data set as long as the file gives its size.
    """
    path = tidy(Path(path))
    if images is not None and not (images := tidy(Path(images))).is_dir():
        raise InputError(f"{images}: no such folder")
    if path.suffix.lower() == ".zip" and not path.is_dir():
        return read_archive(path, lambda folder: _read(folder, images, keep_missing, progress), progress)
    return _read(path, images, keep_missing, progress)


def _read(path: Path, images: Path | None, keep_missing: bool, progress: Progress) -> DataSet:
    files, listing, classes = _chosen_files(path)
    finder = ImageFinder(listing.root, images, search_root=listing.whole_folder)
    if truths := _ending_in(files, ethz.SUFFIX):
        ethz.read_ethz(truths, images or listing.root, listing, progress)
    documents = _ending_in(files, ".json", ".xml")
    for file in reported(documents, "Reading annotations", len(documents), progress):
        with listing.file():
            (_read_xml if file.suffix.lower() == ".xml" else _read_json)(file, listing)
    if labels := _ending_in(files, ".txt"):
        yolo.read_yolo(labels, listing, finder, classes, progress)
    if not (listing.recognised or listing.entries or listing.skipped):
        raise NoAnnotationsError(f"{path}: holds no {_KNOWN} annotations")
    data = collect(listing, finder, keep_missing=keep_missing, progress=progress)
    if data.skipped and not data.images:
        raise InputError(_summary(listing.skipped[::-1] if listing.entries else listing.skipped))
    return data


def _ending_in(files: list[Path], *suffixes: str) -> list[Path]:
    return [file for file in files if file.suffix.lower() in suffixes]


def _chosen_files(path: Path) -> tuple[list[Path], Listing, ClassList | None]:
    """The files that a path stands for, an empty listing for them, and YOLO's classes if the path gives those."""
    if path.is_dir():
        return list_files(path, _SUFFIXES), Listing(path, whole_folder=True), None
    check_file(path, MAX_DOCUMENT_BYTES)
    suffix = path.suffix.lower()
    if suffix in (*YAML_SUFFIXES, ".names", ".data") or path.name.lower() == CLASS_LIST:
        classes = None if suffix == ".data" else read_class_list(path)
        files = yolo.described_files(path) if suffix in YAML_SUFFIXES else list_files(path.parent, [".txt"])
        names = list(classes.names.values()) if classes else []
        return files, Listing(path.parent, whole_folder=True, classes=names), classes if names else None
    return [path], Listing(path.parent), None


def _read_json(path: Path, listing: Listing) -> None:
    document = read_json(path)
    if labelme.is_labelme(document):
        labelme.read_labelme(path, document, listing)
    elif coco.is_coco(document):
        coco.read_coco(path, document, listing)
        listing.recognised = True
    elif coco.is_result_list(document):
        raise InputError(f"{path}: is a list of COCO results, which names neither images nor classes")


def _read_xml(path: Path, listing: Listing) -> None:
    root = read_xml(path)
    if voc.is_voc(root):
        voc.read_voc(path, root, listing)
    elif cvat.is_cvat(root):
        cvat.read_cvat(path, root, listing)
        listing.recognised = True


def _summary(problems: list[str]) -> str:
    more = f" (and {len(problems) - 1} more problems)" if len(problems) > 1 else ""
    return problems[0] + more
