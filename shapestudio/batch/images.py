"""Applying models to many images. One bad image is named, and never sinks the rest."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from shapestudio.annotations import AnnotatedImage
from shapestudio.batch.pools import Pool
from shapestudio.detection.landmarks import annotations_of
from shapestudio.detection.model import ClassModel
from shapestudio.detection.search import detect
from shapestudio.errors import InputError
from shapestudio.features.contours import Picture
from shapestudio.io.formats.records import check_file_name
from shapestudio.io.model_file import model_to_bytes
from shapestudio.io.pictures import edge_map_path, read_picture
from shapestudio.parallel import ordered_map
from shapestudio.settings import DetectSettings

Task = Callable[[AnnotatedImage, Picture], AnnotatedImage]


@dataclass(frozen=True)
class Detect:
    """Replaces an image's annotations by what the models find."""

    models: Sequence[ClassModel]
    settings: DetectSettings

    def __call__(self, image: AnnotatedImage, picture: Picture) -> AnnotatedImage:
        found = annotations_of(detect(self.models, picture, settings=self.settings), self.models, picture.rgb)
        return replace(image, annotations=tuple(found), proposals=(), finished=True)

    def identity(self) -> bytes:
        return b"".join([f"detect {self.settings}".encode(), *map(model_to_bytes, self.models)])


def run_batch(task: Task, images: Sequence[AnnotatedImage]) -> Iterator[AnnotatedImage | str]:
    """On this machine's cores, in order."""
    return ordered_map(partial(run_one, task, None), images)


def located(image: AnnotatedImage, pool: Pool) -> AnnotatedImage:
    return replace(image, path=pool.locate(image.path))


def files_of(image: AnnotatedImage, edge_maps: str | None = None) -> list[Path]:
    """The files that are read for an image."""
    own = [image.path] if image.embedded is None else []
    return own if edge_maps is None else [*own, edge_map_path(image.path, edge_maps)]


def run_one(task: Task, edge_maps: str | None, image: AnnotatedImage) -> AnnotatedImage | str:
    """The image's result, or a line that says why there is none."""
    try:
        check_file_name(image)
        picture = read_picture(image, edge_maps)
        return task(replace(image, size=picture.size), picture)
    except InputError as error:
        return str(error)
