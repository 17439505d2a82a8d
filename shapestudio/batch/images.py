"""Applying models to many images. One bad image is named, and never sinks the rest."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

from shapestudio.annotations import AnnotatedImage, Annotation
from shapestudio.batch.pools import Pool
from shapestudio.detection.model import ClassModel
from shapestudio.errors import InputError
from shapestudio.features.contours import Picture, find_contours
from shapestudio.io.formats.records import check_file_name
from shapestudio.io.model_file import model_to_bytes
from shapestudio.io.pictures import edge_map_path, read_picture
from shapestudio.parallel import ordered_map
from shapestudio.settings import DetectSettings

SHARED_FRAMES = 64

Task = Callable[[AnnotatedImage, Picture], AnnotatedImage]


@dataclass(frozen=True)
class Detect:
    """Replaces an image's annotations by what the models find."""

    models: Sequence[ClassModel]
    settings: DetectSettings

    def __call__(self, image: AnnotatedImage, picture: Picture) -> AnnotatedImage:
        analyse = lru_cache(SHARED_FRAMES if len(self.models) > 1 else 0)(partial(find_contours, picture))
        found = [
            one.annotation(model.label)
            for model in self.models
            for one in model.inspect(picture, settings=self.settings, analyse=analyse, keep_searches=False).detections
        ]
        return replace(image, annotations=tuple(found), proposals=(), finished=True)

    def identity(self) -> bytes:
        return b"".join([f"detect {self.settings}".encode(), *map(model_to_bytes, self.models)])


@dataclass(frozen=True)
class Trace:
    """Gives an outline to each box with this label that has none, and keeps all else. Crowds stay as they are."""

    model: ClassModel
    label: str
    settings: DetectSettings
    overwrite: bool = False
    """Outlines that are there are replaced too."""

    def __call__(self, image: AnnotatedImage, picture: Picture) -> AnnotatedImage:
        def outlined(one: Annotation) -> Annotation:
            is_settled = one.crowd or (one.has_outline and not self.overwrite)
            if one.label != self.label or is_settled or one.box.clipped(*picture.size).area == 0:
                return one
            return one.outlined_as(self.model.trace(picture, [one.box], settings=self.settings)[0].annotation())

        return replace(image, annotations=tuple(map(outlined, image.annotations)))

    def identity(self) -> bytes:
        return f"trace {self.label!a} {self.settings} {self.overwrite}".encode() + model_to_bytes(self.model)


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
