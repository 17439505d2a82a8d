"""Sheets of how a model was learned, alone and beside the other methods."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from shapestudio.annotations import AnnotatedImage
from shapestudio.detection.model import ClassModel
from shapestudio.errors import InputError
from shapestudio.io.atomic import write_atomically
from shapestudio.io.stamps import DRAW, stamped
from shapestudio.progress import Progress
from shapestudio.project import Project, StoredModel
from shapestudio.render.contact_sheets import ContactSheet
from shapestudio.render.history import LearningHistory
from shapestudio.render.stage_sheets import comparison_sheet, stages_sheet
from shapestudio.workflows.comparing import Entrant, Known, learn_missing, rows_of, with_every_method
from shapestudio.workflows.in_project.models import load
from shapestudio.workflows.learning import learn_again

STAGE_EXPORTS = ("stages-png", "stages-svg", "comparison-png", "comparison-svg")
_ANOTHER_MODEL = (
    "Learning this class again from these boxes gives a different model, and the sheet shows the stages of that one."
)


@dataclass(frozen=True)
class Relearning:
    """Models of one class, and the images to learn them from again."""

    model: ClassModel
    entrants: Sequence[Entrant]
    """The model, and any that are compared with it."""
    images: Sequence[AnnotatedImage]
    edge_maps: str | None = None

    @classmethod
    def of_project(cls, project: Project, stored: StoredModel) -> "Relearning":
        entrants = list(project_entrants(project, stored.class_id).values())
        return cls(load(project, stored), entrants, project.data_set(for_learning=True).images)


def project_entrants(project: Project, class_id: int) -> dict[StoredModel, Entrant]:
    """The class's models that can be read, the oldest first."""
    entrants = {}
    for stored in (one for one in reversed(project.models.all()) if one.class_id == class_id):
        with suppress(InputError):
            model = load(project, stored)
            entrants[stored] = Entrant(stored.name, model.kind, model, project.is_stale(stored))
    return entrants


def write_stages(
    relearning: Relearning, to: str, target: Path, progress: Progress, note: Callable[[str], object]
) -> None:
    write_sheet(
        _stages(relearning, progress, note) if to.startswith("stages") else _comparison(relearning, progress), target
    )


def write_sheet(sheet: ContactSheet, target: Path) -> None:
    """As the file's suffix says."""
    write_atomically(target, sheet.to_svg() if target.suffix.lower() == ".svg" else stamped(sheet.to_png(), DRAW))


def _stages(relearning: Relearning, progress: Progress, note: Callable[[str], object]) -> ContactSheet:
    model = relearning.model
    if model.origin.settings is None:
        raise InputError(f"The model of {model.label!r} was made from a drawing, so it has no stages of learning")
    learned, is_same = learn_again(model, relearning.images, edge_maps=relearning.edge_maps, progress=progress)
    remark = "" if is_same else _ANOTHER_MODEL
    if remark:
        note(remark)
    return stages_sheet(LearningHistory.of(model.kind, learned.record, learned.model), remark)


def _comparison(relearning: Relearning, progress: Progress) -> ContactSheet:
    entrants, label = relearning.entrants, relearning.model.label
    known: Known = {}
    list(learn_missing(entrants, relearning.images, label, known, progress, relearning.edge_maps))
    errors = [one for one in known.values() if isinstance(one, InputError)]
    if len(errors) == len(known):
        raise errors[0]
    return comparison_sheet(label, [row for one in with_every_method(entrants, known) for row in rows_of(one, known)])
