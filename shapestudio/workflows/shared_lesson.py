"""What the classes of one group learn together, while each learns its own shapes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from shapestudio.annotations import AnnotatedImage
from shapestudio.errors import InputError
from shapestudio.geometry.boxes import Box
from shapestudio.learning.examples import each, spread
from shapestudio.learning.recognition.photographs import Photograph
from shapestudio.learning.recognition.teaching import SEARCHED, Taught, teach
from shapestudio.parallel import serial_algebra
from shapestudio.progress import Progress
from shapestudio.workflows.photographs import load_photograph
from shapestudio.workflows.selecting import Selection, by_image

MOST_WITH_REJECTIONS = 40
"""Images that are read only for their rejected proposals."""


@dataclass(frozen=True, eq=False)
class SharedLesson:
    labels: list[str]
    outcome: Taught | InputError
    skipped: list[str]
    """One line for each image that could not be read."""

    @property
    def notes(self) -> list[str]:
        unboxed = self.outcome.unboxed if isinstance(self.outcome, Taught) else {}
        return [
            f"{name}: many objects have no box, so the rest of this image is not learned as background"
            for name in unboxed
        ]

    def of(self, label: str) -> tuple[Taught, int]:
        """Also the class's column."""
        if isinstance(self.outcome, InputError):
            raise self.outcome
        return self.outcome, self.labels.index(label)


def learn_together(
    selections: Mapping[str, Selection], images: Sequence[AnnotatedImage], large: bool, progress: Progress
) -> SharedLesson:
    labels, wanted = list(selections), _wanted(selections, images)

    def load(image: AnnotatedImage) -> Photograph | str:
        try:
            return load_photograph(image, wanted[image], labels)
        except InputError as error:
            return str(error)

    with serial_algebra():
        loaded = list(each(load, list(wanted), "Outlining the objects", progress))
        skipped = [one for one in loaded if isinstance(one, str)]
        photographs = [one for one in loaded if not isinstance(one, str)]
        if not any(one.figures for one in photographs):
            return SharedLesson(labels, InputError(next(iter(skipped), "There are no boxes to learn from")), skipped)
        return SharedLesson(labels, teach(photographs, len(labels), large, progress), skipped)


def _wanted(
    selections: Mapping[str, Selection], images: Sequence[AnnotatedImage]
) -> dict[AnnotatedImage, dict[str, list[Box]]]:
    """Those with boxes to learn from, then some without the classes, and some with rejected proposals."""
    wanted = by_image(selections)
    rest = [image for image in images if image not in wanted]
    rejecting = [image for image in rest if any(one.label in selections for one in image.rejected)]
    bare = [image for image in rest if not any(one.label in selections for one in image.annotations)]
    bare = spread([image for image in bare if image.finished or image.annotations], SEARCHED)
    return wanted | {image: {} for image in (*bare, *spread(rejecting, MOST_WITH_REJECTIONS))}
