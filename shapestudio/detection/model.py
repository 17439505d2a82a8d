"""What every kind of model does."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from shapestudio.detection.maps import Suppression
from shapestudio.detection.outlines import trace
from shapestudio.detection.results import Detection, Inspection, Search, outline_through
from shapestudio.detection.scoring import Scorer
from shapestudio.detection.search import detect, search
from shapestudio.detection.template import Template
from shapestudio.errors import require
from shapestudio.features.analysed import AnalysedImage, AnyImage
from shapestudio.features.contours import Contours
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.outline import Outline
from shapestudio.landmarks.model import LandmarkModel
from shapestudio.matching.rpm import Schedule
from shapestudio.networks.catalogue import Networks
from shapestudio.networks.figure_finder import FigureFinder
from shapestudio.outlining.request import Request
from shapestudio.progress import Progress, silent
from shapestudio.settings import DetectSettings, LearnSettings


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
    companions: tuple[str, ...] = ()
    """The classes whose boxes were often laid on the same place as this one's. They do not compete with it."""
    learned_among: tuple[str, ...] = ()
    """All the classes that were learned together, in their order, if that had a bearing on this one."""


@dataclass(frozen=True, eq=False)
class ClassModel(ABC):
    """What is known of one class."""

    kind: ClassVar[str]
    reads_pixels: ClassVar[bool] = False
    """It needs no network and no frames: `search_pixels` and `fit_pixels` take the whole image as it is."""
    label: str
    origin: Origin
    scorer: Scorer
    _: KW_ONLY
    networks: Networks = Networks()
    least_size: float = 0.0
    """The longer side of the smallest object to search for, over the image's. With 0, what the whole frame shows."""
    schedule: Schedule = Schedule()
    """How its candidates are annealed."""
    suppression: Suppression = Suppression()
    landmarks: LandmarkModel | None = None

    def __post_init__(self) -> None:
        require(0 <= self.least_size <= 1, "the least size")

    def require_networks(self) -> None:
        """Before long work, so that it does not fail image by image."""
        if not self.reads_pixels:
            self.networks.require()

    @property
    def team(self) -> Hashable | None:
        """The same for models that search a whole image together. With None it searches alone, frame by frame."""
        return None

    def search(self, contours: Contours, settings: DetectSettings, progress: Progress = silent) -> Search:
        """Propose and score candidates in one frame, for a model without a team."""
        raise NotImplementedError

    def search_with(
        self, team: Sequence[Self], image: AnalysedImage, settings: DetectSettings, progress: Progress, *, keep: bool
    ) -> list[Inspection]:
        """For each of its team, what that finds. The stages are there only if they are to be kept."""
        raise NotImplementedError

    @abstractmethod
    def fit_box(self, contours: Contours, box: Box, settings: DetectSettings) -> Detection:
        """Score, and match if the model has a shape, the object in a given box."""

    @abstractmethod
    def drawing(self) -> list[np.ndarray]:
        """Strokes, in model units, that show what the model looks for."""

    @abstractmethod
    def facts(self) -> dict[str, Any]:
        """The sizes of what the model holds, by name."""

    @property
    def templates(self) -> tuple[Template, ...]:
        """The shape of each view."""
        return ()

    @property
    def finder(self) -> FigureFinder | None:
        """The one that outlines its objects, if it does not do so itself."""
        return None

    def search_pixels(self, image: AnalysedImage, settings: DetectSettings, progress: Progress) -> list[Detection]:
        """Of a model that `reads_pixels`: its distinct detections, with their outlines."""
        raise NotImplementedError

    def fit_pixels(self, image: AnalysedImage, box: Box, settings: DetectSettings) -> Detection:
        raise NotImplementedError

    def with_finder(self, finder: FigureFinder) -> "ClassModel":
        """A model that outlines by its shape alone stays as it is."""
        return self

    def score_box(self, image: AnalysedImage, box: Box, settings: DetectSettings) -> float:
        """How much the object in a given box is like the class."""
        if self.reads_pixels:
            return self.fit_pixels(image, box, settings).score
        return self.fit_box(image.around(box, self.networks.feature_network), box, settings).score

    def guide(self, contours: Contours, box: Box, settings: DetectSettings) -> Detection:
        """As much of `fit_box` as outlining needs."""
        return self.fit_box(contours, box, settings)

    def request(self, candidate: Detection, *, given: bool) -> Request | None:
        """What to ask of its finder. With None, `outline` is the way."""
        return None

    def request_for(self, box: Box) -> Request | None:
        """As `request`, without matching first. `match_outline` then makes up for that."""
        return None

    def match_outline(self, outline: Outline, box: Box, settings: DetectSettings) -> Detection | None:
        """The shape matched to an outline that is known."""
        return None

    def outline(self, candidate: Detection, image: AnalysedImage, *, given: bool) -> Detection:
        """The candidate with its outline. A box that was `given` stays as it is."""
        return candidate if candidate.match is None else replace(candidate, outline=outline_through(candidate.match))

    def detect(
        self, image: AnyImage, *, settings: DetectSettings = DetectSettings(), progress: Progress = silent
    ) -> list[Detection]:
        """The search with this model alone."""
        return detect([self], image, settings=settings, progress=progress)

    def inspect(
        self,
        image: AnyImage,
        *,
        settings: DetectSettings = DetectSettings(),
        progress: Progress = silent,
        outlined: Callable[[Detection], bool] = lambda _: True,
    ) -> Inspection:
        """As `detect`, keeping the stages."""
        return search([self], image, settings=settings, progress=progress, outlined=outlined, keep_searches=True)[0]

    def trace(
        self, image: AnyImage, boxes: Sequence[Box], *, settings: DetectSettings = DetectSettings()
    ) -> list[Detection]:
        return trace([(self, box) for box in boxes], image, settings=settings)
