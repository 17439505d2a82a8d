"""Recognising the format of a file, a folder or a zip, and reading it."""

from pathlib import Path

from shapestudio.annotations import DataSet
from shapestudio.errors import ImagesNotFound, InputError
from shapestudio.io.documents import MAX_DOCUMENT_BYTES, read_json, read_xml
from shapestudio.io.files import check_file, list_files
from shapestudio.io.formats import coco, cvat, ethz, labelme, tps, tps_records, voc, yolo
from shapestudio.io.formats.archives import read_archive
from shapestudio.io.formats.class_lists import is_list_name
from shapestudio.io.formats.collecting import Rules, collect
from shapestudio.io.formats.locating import ImageFinder, tidy
from shapestudio.io.formats.records import Listing
from shapestudio.progress import Progress, reported, silent

_SUFFIXES = (".json", ".xml", ".txt", ethz.SUFFIX, tps_records.SUFFIX)
_KNOWN = "COCO, Pascal VOC, YOLO, LabelMe, CVAT, TPS or ETHZ"


class NoAnnotationsError(InputError):
    """The file or folder holds nothing in a known format. It may still hold images."""


class ResultListError(InputError):
    """A bare list of COCO results, which means something only beside the file whose ids it uses."""


def read_annotations(
    path: Path,
    *,
    images: Path | None = None,
    keep_missing: bool = False,
    keep_unsized: bool = False,
    unlabelled_are_negatives: bool = True,
    detections_are_proposals: bool = False,
    without: Path | None = None,
    progress: Progress = silent,
) -> DataSet:
    """Read an annotation file, all such files below a folder but `without`, or a zip of either.

    `images` is the folder of the images, if they are not where the format keeps them. What cannot be used is named in
    `skipped`; if that is everything, InputError is raised. With `keep_missing`, an image that is not found stays in the
    data set as long as the file gives its size, and with `keep_unsized` even if it does not.

    Unless `unlabelled_are_negatives`, images that have no YOLO label file are not listed. With
    `detections_are_proposals`, a model's detections in a folder or zip become their image's `proposals`; otherwise
    they give way only where the folder also has a person's annotations.
    """
    path, rules = (
        tidy(Path(path)),
        Rules(keep_missing, keep_unsized, unlabelled_are_negatives, detections_are_proposals),
    )
    if images is not None and not (images := tidy(Path(images))).is_dir():
        raise InputError(f"{images}: no such folder")
    if path.suffix.lower() == ".zip" and not path.is_dir():
        return read_archive(path, lambda folder: _read(folder, images, None, rules, progress), progress)
    return _read(path, images, without, rules, progress)


def may_hold_annotations(path: Path) -> bool:
    """False only for a file that is surely about something else."""
    suffix = path.suffix.lower()
    if suffix != ".json":
        return path.stat().st_size > 0 and (suffix in (*_SUFFIXES, ".data") or is_list_name(path.name))
    try:
        document = read_json(path)
    except InputError:
        return path.stat().st_size > 0
    return labelme.is_labelme(document) or coco.is_coco(document) or coco.is_result_list(document)


def _read(path: Path, images: Path | None, without: Path | None, rules: Rules, progress: Progress) -> DataSet:
    if not (is_folder := path.is_dir()):
        check_file(path, MAX_DOCUMENT_BYTES)
    is_description = not is_folder and yolo.is_description(path)
    listing = Listing(path if is_folder else path.parent, whole_folder=is_folder or is_description)
    finder = ImageFinder(listing.root, images, search_root=listing.whole_folder)
    if is_description:
        yolo.read_described(path, listing, finder, progress)
    else:
        files = list_files(path, _SUFFIXES, listing.skipped) if is_folder else [path]
        if without and without.resolve().is_relative_to(path.resolve()):
            files = [file for file in files if file.name != without.name or file.resolve() != without.resolve()]
        _read_files(files, images, listing, finder, progress)
    if not (listing.recognised or listing.entries or listing.skipped):
        raise NoAnnotationsError(f"{path}: holds no {_KNOWN} annotations")
    data = collect(listing, finder, rules, progress)
    if data.skipped and not data.images:
        problems = listing.skipped[::-1] if listing.entries else listing.skipped
        more = f" (and {len(problems) - 1} more problems)" if len(problems) > 1 else ""
        raise (ImagesNotFound if listing.lacks_images else InputError)(problems[0] + more)
    return data


def _read_files(
    files: list[Path], images: Path | None, listing: Listing, finder: ImageFinder, progress: Progress
) -> None:
    if truths := _ending_in(files, ethz.SUFFIX):
        ethz.read_ethz(truths, images or listing.root, listing, progress)
    tps.read_tps(_ending_in(files, tps_records.SUFFIX), listing, finder, progress)
    documents = _ending_in(files, ".json", ".xml")
    for file in reported(documents, "Reading annotations", len(documents), progress):
        if listing.whole_folder:
            with listing.file(file):
                _read_document(file, listing)
        else:
            _read_document(file, listing)
    voc.read_image_sets([entry.source for entry in listing.entries if entry.own_file], listing)
    if labels := _ending_in(files, ".txt"):
        yolo.read_yolo(labels, listing, finder, progress)


def _ending_in(files: list[Path], *suffixes: str) -> list[Path]:
    return [file for file in files if file.suffix.lower() in suffixes]


def _read_document(path: Path, listing: Listing) -> None:
    if path.suffix.lower() == ".xml":
        root = read_xml(path)
        if voc.is_voc(root):
            voc.read_voc(path, root, listing)
        elif cvat.is_cvat(root):
            cvat.read_cvat(path, root, listing)
            listing.recognise(path)
    elif labelme.is_labelme(document := read_json(path)):
        labelme.read_labelme(path, document, listing)
    elif coco.is_coco(document):
        coco.read_coco(path, document, listing)
        listing.recognise(path)
    elif coco.is_result_list(document):
        line = f"{path}: is a list of COCO results, which names neither images nor classes"
        if not listing.whole_folder:
            raise ResultListError(line)
        listing.notes.append(line)
