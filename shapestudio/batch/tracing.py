"""The task of giving outlines to an image's boxes."""

from dataclasses import dataclass, replace

from shapestudio.annotations import AnnotatedImage
from shapestudio.detection.landmarks import with_points
from shapestudio.detection.tracing import Tracer, has_clicks, is_traceable
from shapestudio.features.analysed import analysed
from shapestudio.features.contours import Picture
from shapestudio.io.model_file import model_to_bytes


@dataclass(frozen=True)
class Trace:
    """Gives an outline to each box that has none, obeys clicks, proposes landmarks, and keeps all else. Crowds stay."""

    tracer: Tracer
    label: str | None = None
    """Only the boxes of this class."""
    overwrite: bool = False
    """Outlines that are there are replaced too."""

    def __call__(self, image: AnnotatedImage, picture: Picture) -> AnnotatedImage:
        chosen = [
            one for one in image.annotations if self.label in (None, one.label) and is_traceable(one, picture.size)
        ]
        bare = [replace(one, polygons=(), strokes=()) for one in chosen] if self.overwrite else chosen
        # An outline that is about to change must not keep the points of the old one.
        bare = [replace(one, outline_points=None) if has_clicks(one) or not one.has_outline else one for one in bare]
        others = [one.box for one in image.annotations if self.label not in (None, one.label) and not one.crowd]
        outlined = self.tracer.trace(analysed(picture), bare, others)
        traced = dict(zip(chosen, with_points(self.tracer.models, picture.rgb, outlined), strict=True))
        return replace(image, annotations=tuple(traced.get(one, one) for one in image.annotations))

    def identity(self) -> bytes:
        tracer = self.tracer
        words = f"trace {tracer.finder.name} {list(tracer.models)!a} {tracer.settings} {self.label!a} {self.overwrite}"
        return b"".join([words.encode(), *map(model_to_bytes, tracer.models.values())])
