"""From what the files say to a data set: each image found, measured and described once."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapestudio.annotations import AnnotatedImage, Annotation, Category, DataSet
from shapestudio.errors import InputError
from shapestudio.geometry.boxes import Box
from shapestudio.io.files import natural_order
from shapestudio.io.formats.locating import ImageFinder, folded, name_parts
from shapestudio.io.formats.merging import merged
from shapestudio.io.formats.records import BadRecordError, Entry, Listing, NoImageError, check_file_name
from shapestudio.io.formats.splits import split_named
from shapestudio.io.images import ImageHeader, read_header
from shapestudio.progress import Progress, reported


@dataclass(frozen=True)
class Rules:
    """As `read_annotations` describes them."""

    keep_missing: bool
    keep_unsized: bool
    unlabelled_are_negatives: bool
    detections_are_proposals: bool


class _Description(NamedTuple):
    entry: Entry
    image: AnnotatedImage

    @property
    def is_by_model(self) -> bool:
        found = self.entry.annotations
        return self.entry.by_model or (bool(found) and all(one.is_detection for one in found))

    @property
    def exactness(self) -> int:
        """How many parts of the listed path, from its end, are the image's."""
        listed, path = name_parts(self.entry.name), self.image.path
        if self.entry.own_file:
            return (self.entry.source.stem == path.stem) + (listed[-1] in (path.name, path.stem))
        return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(listed[::-1], path.parts[::-1], strict=False))))


def collect(listing: Listing, finder: ImageFinder, rules: Rules, progress: Progress) -> DataSet:
    descriptions = _descriptions(listing, finder, rules, progress)
    given = [one for own in descriptions for one in own if not one.entry.implied]
    by_people = {one.entry.source.parent for one in given if not one.is_by_model}
    # Labels that found no image, and a model's, say nothing of the images beside theirs that have none.
    doubtful = {one.entry.source.parent for one in given} - by_people | {path.parent for path in listing.unread}
    unread = {folded(path.stem) for path in listing.unread if path.suffix.lower() != ".txt"}
    images, set_aside = [], Counter[Path]()
    for own in descriptions:
        first, *others = _in_order_of_trust(own, listing)
        image = _combined(first, others, listing)
        if first.entry.implied and (first.entry.source.parent in doubtful or folded(image.path.stem) in unread):
            image = replace(image, finished=False)
        if listing.whole_folder and rules.detections_are_proposals:
            image = _with_detections_apart(image, first)
        elif listing.whole_folder and first.is_by_model and by_people:
            image = replace(image, finished=False) if first.entry.own_file else _with_detections_apart(image, first)
        if image.proposals and not rules.detections_are_proposals:
            set_aside[next(one.entry.source for one in own if one.is_by_model)] += len(image.proposals)
            image = replace(image, proposals=())
        images.append(image)
    for path, total in set_aside.items():
        listing.notes.append(f"{path}: a model's detections ({total:,}) were left out beside a person's annotations")
    return _data_set(_distinctly_named(images), listing)


def _descriptions(listing: Listing, finder: ImageFinder, rules: Rules, progress: Progress) -> list[list[_Description]]:
    """Those of each image."""
    by_image: dict[Path, list[_Description]] = defaultdict(list)
    # Only YOLO's images have a file of their own to lack.
    wanted = [one for one in listing.entries if rules.unlabelled_are_negatives or not (one.implied and one.own_file)]
    for entry in reported(wanted, "Finding images", len(wanted), progress):
        image = None
        with listing.file(), listing.record(entry.source, entry.name):
            image = _image(entry, finder, listing, rules)
            by_image[image.path].append(_Description(entry, image))
        if image is None and entry.own_file and not entry.implied:
            listing.unread.append(entry.source)
    return list(by_image.values())


def _in_order_of_trust(descriptions: list[_Description], listing: Listing) -> list[_Description]:
    """A person's go before a model's, then the image's own file, then the fuller one.

    Of two names in one file or folder, only the closer means this image: the other one's is missing.
    """
    if len(descriptions) == 1:
        return descriptions

    def origin(one: _Description) -> tuple[Path, str, bool]:
        source = one.entry.source
        return source.parent if one.entry.own_file else source, source.suffix.lower(), one.entry.implied

    closest: dict[object, int] = defaultdict(int)
    for one in descriptions:
        closest[origin(one)] = max(closest[origin(one)], one.exactness)
    kept = []
    for one in descriptions:
        with listing.record(one.entry.source, one.entry.name):
            if one.exactness < closest[origin(one)]:
                raise NoImageError(f"the image was not found; {one.image.path} has annotations of its own")
            kept.append(one)
    return sorted(
        kept, key=lambda one: (one.entry.implied, one.is_by_model, not one.entry.own_file, -len(one.entry.annotations))
    )


def _combined(first: _Description, others: list[_Description], listing: Listing) -> AnnotatedImage:
    image = first.image
    for other in others:
        image, unknown = merged(image, other.image)
        if (first.entry.source, first.entry.name) == (other.entry.source, other.entry.name):
            finished = image.finished and other.image.finished
            image = replace(image, annotations=(*image.annotations, *unknown), finished=finished)
        elif other.is_by_model and not first.is_by_model:
            image = replace(image, proposals=(*image.proposals, *unknown))
        elif unknown:
            cause = f"{first.entry.source} already gives other boxes for {image.path}"
            listing.skipped.append(f"{other.entry.source}: {other.entry.name}: {cause}")
            image = replace(image, finished=False)
    return image


def _with_detections_apart(image: AnnotatedImage, first: _Description) -> AnnotatedImage:
    found = tuple(one for one in image.annotations if one.is_detection)
    return replace(
        image,
        annotations=tuple(one for one in image.annotations if not one.is_detection),
        proposals=found + image.proposals,
        finished=image.finished and not found and not first.is_by_model,
    )


def _data_set(images: list[AnnotatedImage], listing: Listing) -> DataSet:
    named = {label: tuple(places) for label, places in listing.keypoint_places.items() if places}
    used = {one.label for image in images for one in (*image.annotations, *image.proposals)}
    classes = tuple(dict.fromkeys([*listing.classes, *sorted(used, key=natural_order)]))
    listing.declare([Category(label, keypoints=names) for label, names in named.items()])

    def padded(one: Annotation) -> Annotation:
        """With a place for each keypoint that was first named after it."""
        if one.keypoints is None or (missing := len(named.get(one.label, ())) - len(one.keypoints)) <= 0:
            return one
        return replace(one, keypoints=np.pad(one.keypoints, ((0, missing), (0, 0))))

    sources = [*listing.sources, *(entry.source for entry in listing.entries if not entry.implied)]
    return DataSet(
        tuple(
            replace(image, annotations=tuple(map(padded, image.annotations))) if named else image for image in images
        ),
        classes,
        tuple(listing.skipped),
        notes=tuple(dict.fromkeys(listing.notes)),
        categories=(
            *{one.id: one for one in listing.headings}.values(),
            *(one for own in listing.categories.values() for one in own),
        ),
        extra={name: value for name, value in listing.extra.items() if value != []},
        sources=tuple(path for path in dict.fromkeys(sources) if path != listing.root and not path.is_dir()),
        lacks_images=listing.lacks_images,
    )


def _image(entry: Entry, finder: ImageFinder, listing: Listing, rules: Rules) -> AnnotatedImage:
    path = finder.find(entry)
    image = AnnotatedImage(
        path or finder.expected(entry),
        _name(entry, path, finder),
        entry.size,
        source_id=entry.source_id,
        embedded=None if path else entry.embedded,
        tags=tuple(dict.fromkeys(entry.tags)),
        extra=entry.extra,
    )
    check_file_name(image)
    if path or entry.embedded is not None:
        header = read_header(image)
        _check_size(entry, header)
        size = header.size
    elif rules.keep_missing and entry.size:
        size = entry.size
    elif rules.keep_unsized and not entry.in_fractions:
        return replace(image, annotations=tuple(entry.annotations), finished=entry.finished, split=entry.split)
    elif entry.absence:
        raise BadRecordError(entry.absence)
    else:
        raise NoImageError(f"the image was not found in {finder.expected(entry).parent}")
    kept = []
    for annotation in entry.annotations:
        with listing.record(entry.source, f"{annotation.label} in {entry.name}", entry):
            kept.append(_inside(_scaled(annotation, size) if entry.in_fractions else annotation, size))
    split = entry.split or _split(entry, image.path, listing)
    return replace(image, size=size, annotations=tuple(kept), finished=entry.finished, split=split)


def _split(entry: Entry, path: Path, listing: Listing) -> str:
    """As a list gives it for the image, its labels or a folder above them; or else as those folders are called."""
    for place in (path, entry.source, *path.parents, *entry.source.parents) if listing.splits else ():
        if listing.splits.get(place):
            return listing.splits[place]
    depth = len(listing.root.parts)
    return split_named(
        *(
            part
            for one in (path, entry.source)
            if one.parts[:depth] == listing.root.parts
            for part in one.parts[depth:-1]
        )
    )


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
    keypoints = None if annotation.keypoints is None else annotation.keypoints * (width, height, 1)
    return replace(
        annotation, box=box, polygons=tuple(ring * size for ring in annotation.polygons), keypoints=keypoints
    )


def _inside(annotation: Annotation, size: tuple[int, int]) -> Annotation:
    left, top, right, bottom = annotation.box
    if right <= 0 or bottom <= 0 or left >= size[0] or top >= size[1]:
        raise BadRecordError("the box lies wholly outside the image")
    return annotation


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
