"""The paper's four learning stages in order; and, but for the `paper` method, our figures and retracing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from shapestudio.detection.template import Template
from shapestudio.errors import InputError
from shapestudio.features.codebook import Codebook, build_codebook
from shapestudio.features.contours import Contours
from shapestudio.features.figure import Figure
from shapestudio.geometry.boxes import Box
from shapestudio.learning.assembly import Assembly, assemble
from shapestudio.learning.back_matching import BackMatcher, starts_on_boxes, starts_on_figures
from shapestudio.learning.parts import SOFT_REACH, Voting, gather_pas, vote_for_parts
from shapestudio.learning.refinement import Deformation, Refinement, learn_deformation, refine
from shapestudio.learning.retracing import Retracing, retrace
from shapestudio.learning.training_boxes import TrainingBox, mean_box
from shapestudio.progress import Progress, StageRecord, Step, silent
from shapestudio.settings import LearnSettings

STAGE_SETTINGS = {
    "codebook": ("types", "gamma"),
    "voting": (),
    "assembly": ("assembly",),
    "refinements": ("points",),
    "retracings": (),
    "deformation": (),
}
"""The stages in order, each with the settings that it is the first to read."""
FEWEST_PAS = 2
"""In all training boxes together. With fewer, there is nothing to assemble."""


class NoEdges(InputError):
    """The boxes hold too few edges to learn from."""


@dataclass(frozen=True, eq=False)
class ShapeRecord(StageRecord):
    """Every stage of learning one shape. It is reported after each stage, with the later ones still empty."""

    training_boxes: Sequence[TrainingBox]
    box: Box
    """The rectangle, in model units, on which the training boxes are aligned."""
    settings: LearnSettings
    codebook: Codebook | None = None
    voting: Voting | None = None
    assembly: Assembly | None = None
    refinements: tuple[Refinement, ...] = ()
    retracings: tuple[Retracing, ...] = ()
    """Ours; the `paper` method has none."""
    deformation: Deformation | None = None

    @property
    def uses_figures(self) -> bool:
        """Ours; the `paper` method sees edges alone."""
        return self.settings.method != "paper"

    @property
    def figures(self) -> list[Figure]:
        """One for each training box, if they are used."""
        return [one.figure for one in self.training_boxes if self.uses_figures]

    @property
    def edges(self) -> list[Contours]:
        """What refinement sees of each training box."""
        return [one.own if self.uses_figures else one.inside for one in self.training_boxes]


def stages_that_hold(before: LearnSettings, after: LearnSettings) -> list[str]:
    """Given the same training boxes."""
    held: list[str] = []
    if (before.method == "paper") != (after.method == "paper"):
        return held
    for stage, names in STAGE_SETTINGS.items():
        if any(getattr(before, name) != getattr(after, name) for name in names):
            break
        held.append(stage)
    return held


def learn_shape(
    training_boxes: Sequence[TrainingBox],
    settings: LearnSettings,
    progress: Progress = silent,
    earlier: Sequence[StageRecord] = (),
) -> tuple[Template, ShapeRecord]:
    def finished(stage: str, record: ShapeRecord) -> ShapeRecord:
        progress(Step(stage, 1, 1, record))
        return record

    box = mean_box([training_box.box for training_box in training_boxes])
    known = _reusable(training_boxes, settings, earlier) or ShapeRecord(training_boxes, box, settings)
    training_boxes = known.training_boxes
    record = finished("Aligning the boxes", ShapeRecord(training_boxes, box, settings))
    pas = gather_pas(training_boxes, box, record.uses_figures)
    if len(pas.scales) < FEWEST_PAS:
        hint = "are they on blank parts of images?"
        raise NoEdges(f"{training_boxes[0].source}: the boxes hold no edges to learn from; {hint}")
    codebook = known.codebook or replace(
        build_codebook(pas.descriptors, threshold=settings.gamma, most_types=settings.types),
        threshold=SOFT_REACH * settings.gamma,
    )
    record = finished("Building the codebook", replace(record, codebook=codebook))
    voting = known.voting or vote_for_parts(pas, codebook, box)
    record = finished("Voting for parts", replace(record, voting=voting))
    assembly = known.assembly or assemble(voting.parts, pas, training_boxes, box, connect=settings.assembly)
    record = finished("Assembling", replace(record, assembly=assembly))
    starts = (starts_on_figures if record.uses_figures else starts_on_boxes)(training_boxes, box)
    matcher = BackMatcher(training_boxes, box, starts, record.edges, progress)
    for refinement in known.refinements or refine(assembly, settings.points, matcher):
        record = finished("Refining", replace(record, refinements=(*record.refinements, refinement)))
    shape = record.refinements[-1].result
    if record.uses_figures:
        to_outlines = replace(matcher, edges=[one.outlined for one in training_boxes])
        for retracing in known.retracings or retrace(shape, settings.points, to_outlines):
            record = finished("Retracing", replace(record, retracings=(*record.retracings, retracing)))
        shape = record.retracings[-1].result
        # The modes are for searching, where there is no figure, and limbs lead beyond the box.
        matcher = replace(matcher, edges=[one.contours for one in training_boxes])
    deformation = known.deformation or learn_deformation(shape, matcher)
    record = finished("Finding the modes", replace(record, deformation=deformation))
    shape = deformation.shape if settings.deformation else deformation.shape.without_variation()
    return Template(shape, box), record


def _reusable(
    training_boxes: Sequence[TrainingBox], settings: LearnSettings, earlier: Sequence[StageRecord]
) -> ShapeRecord | None:
    """A finished record of the same training boxes, without the stages that these settings change."""
    for record in earlier:
        if (
            isinstance(record, ShapeRecord)
            and record.deformation
            and len(record.training_boxes) == len(training_boxes)
            and all(map(_same, record.training_boxes, training_boxes))
        ):
            held = {stage: getattr(record, stage) for stage in stages_that_hold(record.settings, settings)}
            return ShapeRecord(record.training_boxes, record.box, settings, **held)
    return None


def _same(first: TrainingBox, second: TrainingBox) -> bool:
    """By content, since mirrored and turned boxes are made anew in each run."""

    def arrays(training_box: TrainingBox) -> tuple[np.ndarray, ...]:
        known = training_box.known_figure
        return training_box.contours.rgb, training_box.contours.boundaries, known.logits if known else np.empty(0)

    alike = (first.source, first.box, first.contours.frame) == (second.source, second.box, second.contours.frame)
    return alike and all(map(np.array_equal, arrays(first), arrays(second)))
