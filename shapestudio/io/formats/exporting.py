"""What the writers share."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shapestudio.annotations import AnnotatedImage, Annotation
from shapestudio.errors import InputError
from shapestudio.geometry.masks import nest_rings
from shapestudio.geometry.strokes import is_closed
from shapestudio.io.formats.locating import folded, name_parts, tidy
from shapestudio.io.images import image_bytes
from shapestudio.progress import Progress, reported

CLASS_LIST = "classes.txt"
UNFINISHED_LIST = "unfinished.txt"

Files = Iterator[tuple[str, bytes]]
"""The relative path and the content of each file of a folder."""


@dataclass(frozen=True)
class Export:
    """A data set that is ready to write: each image has a size, and each label is among the classes."""

    images: Sequence[AnnotatedImage]
    classes: Sequence[str]
    target: Path
    progress: Progress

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
        try:
            way = Path(os.path.relpath(image.path, tidy(self.target).parent)).as_posix()
        except ValueError:  # On another drive.
            way = tidy(image.path).as_posix()
        return None if way == image.name else way


def inner_name(image: AnnotatedImage) -> str:
    """The image's name as a path that cannot lead out of the export's folder."""
    return "/".join(part.replace(":", "_") for part in name_parts(image.name))


def with_suffix(name: str, suffix: str) -> str:
    return name.removesuffix(Path(name).suffix) + suffix


def has_file(image: AnnotatedImage) -> bool:
    return image.embedded is not None or image.path.is_file()


def copied(image: AnnotatedImage, name: str) -> Files:
    """The image's file, unchanged. Annotations whose image is not at hand are written without it."""
    if has_file(image):
        yield name, image_bytes(image)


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
    """Its polygons or, failing those, what its strokes enclose if all of them are closed."""
    if annotation.polygons or not all(map(is_closed, annotation.strokes)):
        return annotation.polygons
    return nest_rings([stroke[:-1] for stroke in annotation.strokes])
