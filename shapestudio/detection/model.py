"""What every kind of model does, and the search over frames that they share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np

from shapestudio.detection.maps import suppress
from shapestudio.detection.results import Detection, Inspection, Outline, Search
from shapestudio.detection.scoring import Scorer
from shapestudio.detection.template import Template
from shapestudio.errors import InputError
from shapestudio.features.contours import Contours, Picture, as_picture, crop_contours, find_contours
from shapestudio.features.frames import Frame, learned_min_size, search_frames
from shapestudio.geometry.boxes import Box
from shapestudio.matching.rpm import Schedule
from shapestudio.progress import Progress, Step, holding, reported, silent
from shapestudio.settings import DetectSettings, LearnSettings

OVERLAP = 0.3
INSIDE = 0.7


@dataclass(frozen=True)
class Origin:
    """What a model was learned from."""

    settings: LearnSettings | None = None
    """None for a drawing."""
    sources: tuple[str, ...] = ()
    """The names of the training images, or of the drawing."""
    boxes: int = 0
    smallest: float = 1.0
    """The longer side of a small training box, over that of its image."""


@dataclass(frozen=True, eq=False)
class ClassModel(ABC):
    """What is known of one class."""

    kind: ClassVar[str]
    schedule: ClassVar[Schedule] = Schedule()
    """How its candidates are annealed."""
    label: str
    origin: Origin
    scorer: Scorer

    @abstractmethod
    def search(self, contours: Contours, settings: DetectSettings, progress: Progress = silent) -> Search:
        """Propose and score candidates in one frame."""

    @abstractmethod
    def fit_box(self, contours: Contours, box: Box, settings: DetectSettings) -> Detection:
        """Score, and match if the model has a shape, the object in a given box."""

    @abstractmethod
    def drawing(self) -> list[np.ndarray]:
        """Strokes, in model units, that show what the model looks for."""

    @abstractmethod
    def facts(self) -> dict[str, int]:
        """The sizes of what the model holds, by name."""

    @property
    def templates(self) -> tuple[Template, ...]:
        """The shape of each view."""
        return ()

    def outline(self, candidate: Detection, picture: Picture, window: Contours | None) -> Detection:
        """The candidate with its outline. `window` is the analysis of its box, if that box was given."""
        return candidate if candidate.match is None else replace(candidate, outline=Outline.through(candidate.match))

    def frames(self, width: int, height: int, settings: DetectSettings) -> list[Frame]:
        return search_frames(width, height, settings.min_size or learned_min_size(self.origin.smallest, width, height))

    def inspect(
        self,
        image: np.ndarray | Picture,
        *,
        settings: DetectSettings = DetectSettings(),
        progress: Progress = silent,
        analyse: Callable[[Frame], Contours] | None = None,
        outlined: Callable[[Detection], bool] = lambda _: True,
        keep_searches: bool = True,
    ) -> Inspection:
        """Detect, and keep the stages. Models that are given the same caching `analyse` share their features."""
        picture = as_picture(image)
        analyse = analyse or partial(find_contours, picture)
        frames = self.frames(*picture.size, settings)
        searches: list[Search] = []
        found: list[Detection] = []
        for done, frame in enumerate(reported(frames, "Searching", len(frames), progress)):
            step = Step("Searching", done, len(frames))
            search = self.search(analyse(frame), settings, holding(progress, step))
            good = [one for one in search.candidates if one.score >= settings.min_score]
            good = [replace(one, box=one.box.clipped(*picture.size)) for one in good]
            found += [one for one in good if one.box.area > 0]
            if keep_searches and (good or not searches):
                searches.append(search)
        boxes, scores = np.array([one.box for one in found]), np.array([one.score for one in found])
        kept = [found[i] for i in suppress(boxes, scores, overlap=OVERLAP, inside=INSIDE)]
        outlining = reported(
            kept, "Outlining", len(kept), holding(progress, Step("Searching", len(frames), len(frames)))
        )
        return Inspection(searches, [self._outlined(one, picture) if outlined(one) else one for one in outlining])

    def detect(
        self, image: np.ndarray | Picture, *, settings: DetectSettings = DetectSettings(), progress: Progress = silent
    ) -> list[Detection]:
        """The objects in a uint8 RGB image, the best first."""
        return self.inspect(image, settings=settings, progress=progress, keep_searches=False).detections

    def trace(
        self, image: np.ndarray | Picture, boxes: Sequence[Box], *, settings: DetectSettings = DetectSettings()
    ) -> list[Detection]:
        """An outline for the object in each box. The boxes come back as they were given."""
        picture = as_picture(image)
        traced = []
        for box in boxes:
            if not box.clipped(*picture.size).area > 0:
                raise InputError(f"the box {tuple(box)} covers nothing of the image")
            contours = crop_contours(picture, box)
            traced.append(self._outlined(replace(self.fit_box(contours, box, settings), box=box), picture, contours))
        return traced

    def _outlined(self, candidate: Detection, picture: Picture, window: Contours | None = None) -> Detection:
        found = self.outline(candidate, picture, window)
        strokes, polygons = (
            tuple(np.clip(one, 0, picture.size) for one in part) for part in (found.strokes, found.polygons)
        )
        return replace(found, outline=Outline(strokes, polygons))
