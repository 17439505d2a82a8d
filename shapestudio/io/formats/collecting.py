"""From what the files say to a data set: each image found, measured and described once."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from shapestudio.annotations import AnnotatedImage, Annotation, DataSet
from shapestudio.errors import InputError
from shapestudio.geometry.boxes import Box
from shapestudio.io.files import natural_order
from shapestudio.io.formats.locating import ImageFinder, name_parts
from shapestudio.io.formats.records import BadRecordError, Entry, Listing, check_file_name
from shapestudio.io.images import ImageHeader, read_header
from shapestudio.progress import Progress, reported

_ROUNDING = 1.5
"""How many pixels one box may differ by between two formats."""


def collect(listing: Listing, finder: ImageFinder, *, keep_missing: bool, progress: Progress) -> DataSet:
    """Where several files describe an image, a person's boxes win over a model's, then the image's own file."""
    scored = {entry.source for entry in listing.entries if any(a.score is not None for a in entry.annotations)}
    entries = sorted(listing.entries, key=lambda entry: (entry.source in scored, not entry.own_file))
    found: dict[Path, tuple[Entry, AnnotatedImage]] = {}
    for entry in reported(entries, "Finding images", len(entries), progress):
        with listing.file(), listing.record(entry.source, entry.name):
            image = _image(entry, finder, listing, keep_missing)
            first, known = found.setdefault(image.path, (entry, image))
            if known is image or _same_boxes(known, image):
                continue
            if (first.source, first.name) != (entry.source, entry.name):
                raise BadRecordError(f"{first.source} already gives other boxes for {image.path}")
            found[image.path] = first, replace(known, annotations=known.annotations + image.annotations)
    place = {id(entry): index for index, entry in enumerate(listing.entries)}
    images = _distinctly_named([image for _, image in sorted(found.values(), key=lambda pair: place[id(pair[0])])])
    used = sorted({annotation.label for image in images for annotation in image.annotations}, key=natural_order)
    return DataSet(tuple(images), tuple(dict.fromkeys([*listing.classes, *used])), tuple(listing.skipped))


def _image(entry: Entry, finder: ImageFinder, listing: Listing, keep_missing: bool) -> AnnotatedImage:
    path = finder.find(entry)
    image = AnnotatedImage(
        path or finder.expected(entry),
        _name(entry, path, finder),
        entry.size,
        finished=entry.finished,
        source_id=entry.source_id,
        embedded=None if path else entry.embedded,
    )
    check_file_name(image)
    if path or entry.embedded is not None:
        header = read_header(image)
        _check_size(entry, header)
        size = header.size
    elif keep_missing and entry.size:
        size = entry.size
    else:
        raise BadRecordError(f"the image was not found in {finder.expected(entry).parent}")
    kept = []
    for annotation in entry.annotations:
        with listing.record(entry.source, f"{annotation.label} in {entry.name}"):
            kept.append(_inside(_scaled(annotation, size) if entry.in_fractions else annotation, size))
    return replace(image, size=size, annotations=tuple(kept))


def _name(entry: Entry, path: Path | None, finder: ImageFinder) -> str:
    """The listed name as a relative path, spelled as the file is."""
    parts = name_parts(entry.name)
    if not parts:
        raise BadRecordError("this is not the name of a file")
    absolute = entry.name.startswith(("/", "\\")) or ":/" in entry.name.replace("\\", "/")
    folders = finder.own_folders(entry) if entry.own_file else [] if absolute else parts[:-1]
    return "/".join([*folders, path.name if path else parts[-1]])


def _check_size(entry: Entry, header: ImageHeader) -> None:
    if entry.size is None or entry.size == header.size or not entry.annotations:
        return
    declared, real = (f"{width}×{height}" for width, height in (entry.size, header.size))
    if entry.size == header.stored_size:
        raise BadRecordError(
            f"the declared size {declared} is the image's before its EXIF rotation to {real}, "
            "so the boxes may have been drawn on the unrotated picture"
        )
    raise BadRecordError(f"the declared size is {declared} but the image is {real}, so the boxes would not fit")


def _scaled(annotation: Annotation, size: tuple[int, int]) -> Annotation:
    (left, top, right, bottom), (width, height) = annotation.box, size
    box = Box(left * width, top * height, right * width, bottom * height)
    return replace(annotation, box=box, polygons=tuple(ring * size for ring in annotation.polygons))


def _inside(annotation: Annotation, size: tuple[int, int]) -> Annotation:
    left, top, right, bottom = annotation.box
    if right <= 0 or bottom <= 0 or left >= size[0] or top >= size[1]:
        raise BadRecordError("the box lies wholly outside the image")
    return annotation


def _same_boxes(first: AnnotatedImage, second: AnnotatedImage) -> bool:
    if len(first.annotations) != len(second.annotations):
        return False
    return all(
        a.label == b.label and all(abs(x - y) <= _ROUNDING for x, y in zip(a.box, b.box, strict=True))
        for a, b in zip(first.annotations, second.annotations, strict=True)
    )


def _distinctly_named(images: list[AnnotatedImage]) -> list[AnnotatedImage]:
    """Give images that share a name as many of their folders as tell them apart."""
    while True:
        counts = Counter(image.name for image in images)
        if len(counts) == len(images):
            return images
        longer = [_with_folder(image) if counts[image.name] > 1 else image for image in images]
        if [image.name for image in longer] == [image.name for image in images]:
            raise InputError(f"{counts.most_common(1)[0][0]}: several images have this name")
        images = longer


def _with_folder(image: AnnotatedImage) -> AnnotatedImage:
    return replace(image, name="/".join(image.path.parts[1:][-image.name.count("/") - 2 :]))
