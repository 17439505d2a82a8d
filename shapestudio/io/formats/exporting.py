"""What the writers share."""

import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shapestudio.annotations import AnnotatedImage, Annotation
from shapestudio.errors import InputError
from shapestudio.geometry.masks import closed_rings, ring_area
from shapestudio.geometry.polygons import simple_rings
from shapestudio.io.files import relative_path
from shapestudio.io.formats.categories import Categories
from shapestudio.io.formats.locating import folded, name_parts, tidy
from shapestudio.progress import Progress, reported

CLASS_LIST = "classes.txt"
UNFINISHED_LIST = "unfinished.txt"
OWN_INFO = {"description": "Written by Shape Studio"}
AS_READ = "as_read"
"""In an annotation's `extra`: COCO fields that we would work out otherwise, and the geometry for which they hold."""
GROUP_ID = "group_id"
"""In an annotation's `extra`: the number of a group that it is in, with other objects or alone."""
FLIP_ORDER = "flip_idx"
"""In the `extra` of a data set from YOLO pose."""
SEARCHED = "searched_classes"
"""In the `extra` of a data set of detections."""

Files = Iterator[tuple[str, bytes]]
"""The relative path and the content of each file of a folder."""


@dataclass(frozen=True)
class Export:
    """A data set that is ready to write: each image has a size, and each label is among the classes."""

    images: Sequence[AnnotatedImage]
    classes: Sequence[str]
    categories: Categories
    extra: Mapping[str, Any]
    target: Path
    progress: Progress
    notes: list[str] = field(default_factory=list)
    """What a writer could not write as it was."""
    may_validate_on_training: bool = False
    """The user has asked that no image be set apart."""

    @cached_property
    def image_ids(self) -> list[int | str]:
        """The id that each image came with, or a new one if it has none or an earlier image has taken it."""
        reserved = {str(image.source_id) for image in self.images}
        unused = (number for number in count(1) if str(number) not in reserved)
        ids, taken = [], set()
        for image in self.images:
            ids.append(next(unused) if image.source_id is None or str(image.source_id) in taken else image.source_id)
            taken.add(str(image.source_id))
        return ids

    def note_overhangs(self) -> None:
        """For a format whose boxes must lie within their image."""
        total = sum(
            not np.allclose(one.box, one.box.clipped(*image.size), rtol=0, atol=1)
            for image in self.images
            if image.size
            for one in image.annotations
            if min(one.box) < 0 or one.box.right > image.size[0] or one.box.bottom > image.size[1]
        )
        self.notes.extend([f"boxes that overhang their image were cut to it ({total:,})"] * bool(total))

    def each_image(self) -> Iterator[tuple[AnnotatedImage, int, int]]:
        """Each image with its width and height, reporting progress."""
        for image in reported(self.images, "Writing", len(self.images), self.progress):
            assert image.size is not None
            yield image, int(image.size[0]), int(image.size[1])

    def check_distinct(self, files: Iterable[str]) -> None:
        """Refuse to give two images the same file, also on a system that ignores letter case."""
        owners: dict[str, AnnotatedImage] = {}
        for image, file in zip(self.images, files, strict=True):
            if (other := owners.setdefault(folded(file), image)) is not image:
                raise InputError(
                    f"{self.target}: {other.path} and {image.path} would both be written as {file}; rename one of them"
                )

    def way_to(self, image: AnnotatedImage) -> str | None:
        """The image's path from the written file, where its name alone would not lead to it."""
        way = relative_path(tidy(image.path), tidy(self.target).parent)
        return None if way == image.name else way


def inner_name(image: AnnotatedImage) -> str:
    """The image's name as a path that cannot lead out of the export's folder."""
    return "/".join(part.replace(":", "_") for part in name_parts(image.name))


def with_suffix(name: str, suffix: str) -> str:
    return name.removesuffix(Path(name).suffix) + suffix


def lines_bytes(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def rounded(values: ArrayLike) -> Any:
    """Plain floats, to a thousandth of a pixel."""
    return (np.asarray(values, dtype=float).round(3) + 0.0).tolist()


def decimal(value: float) -> str:
    return f"{value:z.3f}".rstrip("0").rstrip(".")


def plain_details(annotation: Annotation) -> dict[str, Any]:
    return {key: np.asarray(value).item() for key, value in annotation.details.items()}


def silhouette(annotation: Annotation) -> tuple[np.ndarray, ...]:
    return closed_rings(annotation.polygons, annotation.strokes)


def written_rings(annotation: Annotation) -> tuple[np.ndarray, ...]:
    """Its silhouette, in rings that neither cross nor touch themselves."""
    return simple_rings(silhouette(annotation))


def area(annotation: Annotation, rings: Sequence[np.ndarray]) -> float:
    """That of these rings of its silhouette, or with none that of its box."""
    return round(sum(map(ring_area, rings)) or float(annotation.box.area), 3)


def geometry_digest(annotation: Annotation) -> int:
    return zlib.crc32(np.concatenate([annotation.box, *map(np.ravel, annotation.polygons)], dtype="<f8").tobytes())
