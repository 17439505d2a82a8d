"""What is known of how one model was learned, and the stages that can be shown of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from shapestudio.geometry.boxes import Box
from shapestudio.progress import StageRecord
from shapestudio.settings import LearnSettings

if TYPE_CHECKING:
    from shapestudio.detection.model import ClassModel
    from shapestudio.features.codebook import Codebook
    from shapestudio.learning.combined_method import ViewRecord
    from shapestudio.learning.refinement import Deformation
    from shapestudio.learning.shapes import ShapeRecord
    from shapestudio.learning.training_boxes import TrainingBox
    from shapestudio.learning.window_method import WindowRecord
    from shapestudio.matching.shape import Shape

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class LearningHistory:
    """As far as learning has got. A model that was read from the project has no records at first."""

    method: str
    model: "ClassModel | None" = None
    """None while it is being learned."""
    view: int = 0
    views: Sequence["ViewRecord"] = ()
    of_shape: "ShapeRecord | None" = None
    """The stages of the chosen view's shape, or of the only one."""
    of_tiles: "WindowRecord | None" = None

    @classmethod
    def of(
        cls, method: str, record: StageRecord | None, model: "ClassModel | None" = None, view: int | None = None
    ) -> "LearningHistory":
        """Unless a view is given, at the one that is being learned."""
        from shapestudio.learning.combined_method import CombinedRecord
        from shapestudio.learning.shapes import ShapeRecord
        from shapestudio.learning.window_method import WindowRecord

        match record:
            case CombinedRecord(views=views):
                view = max(sum(one.shape is not None for one in views) - 1, 0) if view is None else view
                return cls(method, model, view, views, of_shape=views[view].shape)
            case ShapeRecord():
                return cls(method, model, of_shape=record)
            case WindowRecord():
                return cls(method, model, of_tiles=record)
        return cls(method, model, view or 0)

    @property
    def has_records(self) -> bool:
        return bool(self.views or self.of_shape or self.of_tiles)

    @property
    def training_boxes(self) -> Sequence["TrainingBox"]:
        record = self.of_shape or self.of_tiles
        return record.training_boxes if record else ()

    @property
    def codebook(self) -> "Codebook | None":
        record = self.of_shape or self.of_tiles
        return record.codebook if record else None

    @property
    def deformation(self) -> "Deformation | None":
        return self.of_shape.deformation if self.of_shape else None

    @property
    def box(self) -> Box:
        """On which the training boxes are aligned. Until that is known, one of about their proportions."""
        if self.of_shape:
            return self.of_shape.box
        return self.of_tiles.tiling.box if self.of_tiles else self.views[self.view].members[0].upright

    @property
    def shape(self) -> "Shape | None":
        if self.model:
            return self.model.templates[self.view].shape if self.model.templates else None
        return self.deformation.shape if self.deformation else None

    @property
    def settings(self) -> LearnSettings | None:
        return self.of_shape.settings if self.of_shape else self.model.origin.settings if self.model else None

    @property
    def shape_records(self) -> list["ShapeRecord"]:
        """Of every view, once the model is finished."""
        records = [one.shape for one in self.views] or [self.of_shape]
        return [one for one in records if one and self.model]

    def box_name(self, index: int) -> str:
        return self.drawn_box(index)[0].rpartition("/")[2]

    def drawn_box(self, index: int) -> tuple[str, Box]:
        """A training box's image, and the box as the user drew it, before any mirroring or turning."""
        origin = self.views[self.view].members[index] if self.views else self.training_boxes[index]
        return origin.source, origin.box


def reached(record: T | None) -> T:
    """For the view of a stage, which is only shown once that stage and all before it have their records."""
    assert record is not None
    return record


class Stage(NamedTuple):
    title: str
    source: Callable[[LearningHistory], object]
    """What it is drawn from; None while that is missing."""
    is_of_a_view: bool = True


STAGES = {
    "views": Stage("Views", lambda history: history.views or None),
    "boxes": Stage("Boxes", lambda history: history.training_boxes or None),
    "figures": Stage("Figures", lambda history: history.codebook),
    "codebook": Stage("Codebook", lambda history: history.codebook),
    "votes": Stage("Votes", lambda history: history.of_shape and history.of_shape.voting),
    "parts": Stage("Parts", lambda history: history.of_shape and history.of_shape.assembly),
    "assembly": Stage("Assembly", lambda history: history.of_shape and history.of_shape.assembly),
    "refinement": Stage("Refinement", lambda history: (history.of_shape and history.of_shape.refinements) or None),
    "retracing": Stage("Retracing", lambda history: (history.of_shape and history.of_shape.retracings) or None),
    "modes": Stage("Shape", lambda history: history.shape),
    "outlines": Stage("Outlines", lambda history: history.model and history.of_shape),
    "detector": Stage("Detector", lambda history: history.model, is_of_a_view=False),
    "tiles": Stage("Tiles", lambda history: history.model or (history.of_tiles and history.of_tiles.model)),
    "compare": Stage("Compare", lambda history: history.model, is_of_a_view=False),
}

_OF_THE_PAPER = ("codebook", "votes", "parts", "assembly", "refinement")
METHOD_STAGES = {
    "paper": ("boxes", *_OF_THE_PAPER, "modes", "detector"),
    "shape": ("boxes", "figures", *_OF_THE_PAPER, "retracing", "modes", "detector"),
    "combined": ("views", "boxes", "figures", *_OF_THE_PAPER, "retracing", "modes", "outlines", "detector"),
    "window": ("boxes", "codebook", "tiles"),
    "sketch": ("modes",),
    "rigid": ("modes",),
}
"""In order."""
RESULTS = ("modes", "tiles")
"""Each method has one of these stages, which shows what it has learned, and needs only the model."""

_DRAWN_FROM = {
    "codebook": "codebook",
    "votes": "voting",
    "parts": "voting",
    "assembly": "assembly",
    "refinement": "refinements",
    "retracing": "retracings",
}


def stale_stages(learned: LearnSettings, wanted: LearnSettings) -> set[str]:
    """Those that learning the same boxes with other settings would change."""
    from shapestudio.learning.shapes import stages_that_hold

    if learned.in_use() == wanted.in_use():
        return set()
    stages = set(METHOD_STAGES[learned.method])
    if learned.method != wanted.method:
        return stages
    held = stages_that_hold(learned, wanted) if learned.in_use().get("k") == wanted.in_use().get("k") else []
    return stages - {"views", "boxes", "figures"} - {name for name, source in _DRAWN_FROM.items() if source in held}
