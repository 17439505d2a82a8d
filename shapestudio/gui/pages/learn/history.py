"""What the Learn page knows of one model, and the stages that can be shown of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from shapestudio.geometry.boxes import Box
from shapestudio.gui.controls.widgets import counted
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
    sentence: str
    source: Callable[[LearningHistory], object]
    """What it is drawn from; None while that is missing."""


STAGES = {
    "views": Stage(
        "Views",
        "Boxes are mirrored or turned to face one way, then grouped by how they look. Each group gets its own shape. "
        "Click one to follow it through the stages.",
        lambda history: history.views or None,
    ),
    "boxes": Stage(
        "Boxes",
        "The edges in every box, laid on one rectangle. Your object's outline should show as a dense band; "
        "if it does not, the boxes are loose or the poses differ.",
        lambda history: history.training_boxes or None,
    ),
    "codebook": Stage(
        "Codebook",
        "Edges are cut into straight segments. Neighbouring ones form small features (a pair is a PAS), which are "
        "grouped into types, the commonest first. Click a type to see where it occurs.",
        lambda history: history.codebook,
    ),
    "votes": Stage(
        "Votes",
        "Each PAS votes for its place and size in the box. A bright spot means that the type recurs there in many "
        "boxes, as the object does and clutter does not. The ringed maxima become parts.",
        lambda history: history.of_shape and history.of_shape.voting,
    ),
    "parts": Stage(
        "Parts",
        "All parts together, bolder where more confident, should hint at the outline. Click one to see it in the "
        "training images (orange), and the parts that share segments with it (blue).",
        lambda history: history.of_shape and history.of_shape.assembly,
    ),
    "assembly": Stage(
        "Assembly",
        "One real edge is chosen for each part, from as few images as possible so that they join up. Each colour is "
        "one source image. Doubled and broken lines are normal at this stage.",
        lambda history: history.of_shape and history.of_shape.assembly,
    ),
    "refinement": Stage(
        "Refinement",
        "The shape is matched back into every box, and the matches are averaged; crossed points are dropped. "
        "The worst matches come first: fix those boxes or leave them out, then learn again.",
        lambda history: (history.of_shape and history.of_shape.refinements) or None,
    ),
    "modes": Stage(
        "Shape",
        "The finished shape, and the ways in which the examples differ from it (PCA modes). Detection keeps within "
        "these sliders. A mode that tears the shape points to a bad back-match: look for a lone dot.",
        lambda history: history.shape,
    ),
    "tiles": Stage(
        "Tiles",
        "The window is cut into tiles, and a classifier weighs each type in each. Shown are the types that speak "
        "most for the object, bolder where heavier. They should follow its outline.",
        lambda history: history.model or (history.of_tiles and history.of_tiles.model),
    ),
    "compare": Stage(
        "Compare",
        "The models of this class, side by side, with the settings in which they differ from the usual ones. "
        "Click one to work with it. The Evaluate page measures which is better.",
        lambda history: history.model,
    ),
}
_OF_A_SKETCH = (
    "The drawing as it is matched. One drawing shows no variation, so it bends freely, as a spline. "
    "Accept a few of its detections as boxes and learn, to get a shape that varies as your objects do."
)
_UNVARIED = "The finished shape. No variation was learned, so it bends freely, as a spline."
BACK_MATCH = (
    "How the shape was matched back into this box. If it settles on the wrong edges, the box is too loose, or this "
    "example is unlike the others."
)

_OF_A_SHAPE = ("boxes", "codebook", "votes", "parts", "assembly", "refinement", "modes")
METHOD_STAGES = {
    "shape": _OF_A_SHAPE,
    "paper": _OF_A_SHAPE,
    "combined": ("views", *_OF_A_SHAPE),
    "window": ("boxes", "codebook", "tiles"),
    "sketch": ("modes",),
}
"""In order. The last can be drawn from the model alone."""

_DRAWN_FROM = {
    "codebook": "codebook",
    "votes": "voting",
    "parts": "voting",
    "assembly": "assembly",
    "refinement": "refinements",
}


def caption(stage: str, history: LearningHistory) -> str:
    if stage == "modes" and history.shape and not len(history.shape.modes):
        return _OF_A_SKETCH if history.method == "sketch" else _UNVARIED
    return STAGES[stage].sentence


def model_sizes(model: "ClassModel") -> str:
    """A fact that is zero or false goes without saying."""
    forms = {"k": "k = {}", "rotation": "turned by up to {}°"}
    return ", ".join(
        name if count is True else forms[name].format(count) if name in forms else counted(count, name.rstrip("s"))
        for name, count in model.facts().items()
        if count
    )


def stale_stages(learned: LearnSettings, wanted: LearnSettings) -> set[str]:
    """Those that learning the same boxes with other settings would change."""
    from shapestudio.learning.shapes import stages_that_hold

    if learned.in_use() == wanted.in_use():
        return set()
    stages = set(METHOD_STAGES[learned.method])
    if learned.method != wanted.method:
        return stages
    held = stages_that_hold(learned, wanted) if learned.in_use().get("k") == wanted.in_use().get("k") else []
    return stages - {"views", "boxes"} - {name for name, source in _DRAWN_FROM.items() if source in held}
