"""What the classes of one group learn together, once, when the first of them needs it."""

import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence

from shapestudio.annotations import AnnotatedImage
from shapestudio.errors import InputError
from shapestudio.geometry.boxes import Box
from shapestudio.learning.examples import each, spread
from shapestudio.learning.recognition.photographs import Photograph
from shapestudio.learning.recognition.teaching import SEARCHED, Taught, teach
from shapestudio.parallel import serial_algebra
from shapestudio.progress import Progress
from shapestudio.workflows.photographs import load_photograph
from shapestudio.workflows.selecting import Selection

MOST_WITH_REJECTIONS = 40
"""Images that are read only for their rejected proposals."""


class SharedLesson:
    def __init__(self, selections: Mapping[str, Selection], images: Sequence[AnnotatedImage], *, large: bool) -> None:
        self.skipped: list[str] = []
        """One line for each image that could not be read."""
        self._selections, self._labels, self._large = selections, list(selections), large
        self._wanted: dict[AnnotatedImage, dict[str, list[Box]]] = defaultdict(dict)
        for label, selection in selections.items():
            for image, boxes in selection.items():
                self._wanted[image][label] = boxes
        rest = [image for image in images if image not in self._wanted]
        rejecting = [image for image in rest if any(one.label in selections for one in image.rejected)]
        bare = [image for image in rest if not any(one.label in selections for one in image.annotations)]
        self._bare = spread([image for image in bare if image.finished or image.annotations], SEARCHED)
        self._wanted |= {image: {} for image in (*self._bare, *spread(rejecting, MOST_WITH_REJECTIONS))}
        self._taught: Taught | InputError | None = None
        self._lock = threading.Lock()

    @property
    def notes(self) -> list[str]:
        unboxed = self._taught.unboxed if isinstance(self._taught, Taught) else {}
        return [
            f"{name}: many objects have no box, so the rest of this image is not learned as background"
            for name in unboxed
        ]

    def of(self, label: str, progress: Progress) -> tuple[Taught, int]:
        """Also the class's column."""
        if isinstance(taught := self.learn(progress), InputError):
            raise taught
        return taught, self._labels.index(label)

    def learn(self, progress: Progress) -> Taught | InputError:
        with self._lock, serial_algebra():
            if self._taught is None:
                loaded = list(each(self._load, list(self._wanted), "Outlining the objects", progress))
                self.skipped = [one for one in loaded if isinstance(one, str)]
                photographs = [one for one in loaded if not isinstance(one, str)]
                if any(one.figures for one in photographs):
                    self._taught = teach(photographs, len(self._labels), self._large, progress)
                else:
                    self._taught = InputError(next(iter(self.skipped), "There are no boxes to learn from"))
            return self._taught

    def _load(self, image: AnnotatedImage) -> Photograph | str:
        try:
            return load_photograph(image, self._wanted[image], self._labels)
        except InputError as error:
            return str(error)
