"""The task of giving outlines to an image's boxes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from shapestudio.annotations import AnnotatedImage, Annotation
from shapestudio.detection.model import ClassModel
from shapestudio.detection.outlines import trace
from shapestudio.features.contours import Picture
from shapestudio.io.model_file import model_to_bytes
from shapestudio.settings import DetectSettings


@dataclass(frozen=True)
class Trace:
    """Gives an outline to each box of these classes that has none, and keeps all else. Crowds stay as they are."""

    models: Mapping[str, ClassModel]
    """By the label of the boxes that each outlines."""
    settings: DetectSettings
    overwrite: bool = False
    """Outlines that are there are replaced too."""

    def __call__(self, image: AnnotatedImage, picture: Picture) -> AnnotatedImage:
        def is_wanted(one: Annotation) -> bool:
            is_settled = one.crowd or (one.has_outline and not self.overwrite)
            return one.label in self.models and not is_settled and one.box.clipped(*picture.size).area > 0

        wanted = list(filter(is_wanted, image.annotations))
        traced = trace([(self.models[one.label], one.box) for one in wanted], picture, settings=self.settings)
        outlined = {one: one.outlined_as(found.annotation()) for one, found in zip(wanted, traced, strict=True)}
        return replace(image, annotations=tuple(outlined.get(one, one) for one in image.annotations))

    def identity(self) -> bytes:
        words = f"trace {list(self.models)!a} {self.settings} {self.overwrite}"
        return b"".join([words.encode(), *map(model_to_bytes, self.models.values())])
