"""Measuring models against a project's boxes, and reading figures and mistakes off the result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from shapestudio.annotations import AnnotatedImage, Annotation
from shapestudio.evaluation.matching import Criterion, JudgedDetection, Verdict
from shapestudio.geometry.boxes import overlaps
from shapestudio.progress import Progress
from shapestudio.project import Mark, Project, StoredModel
from shapestudio.reviewing.missing import MARKED_OVERLAP
from shapestudio.settings import DetectSettings, LearnSettings
from shapestudio.workflows.in_project.models import load

if TYPE_CHECKING:
    from shapestudio.evaluation.learning_curve import CrossValidation
    from shapestudio.evaluation.measures import Evaluation, Miss
    from shapestudio.evaluation.reports import Report

_CAUSES = {Verdict.DUPLICATE: "Duplicate", Verdict.MISPLACED: "Poor box", Verdict.BACKGROUND: "Background"}


@dataclass(frozen=True, eq=False)
class Measurement:
    """What took long. Any threshold can be read from it."""

    evaluations: Mapping[Criterion, Sequence["Evaluation"]]
    skipped: Sequence[str]
    models: Sequence[StoredModel] = ()
    """One for each evaluation, unless cross-validation made them and threw them away."""
    settings: DetectSettings = field(default_factory=DetectSettings)
    validation: "CrossValidation | None" = None
    together: bool = False
    """The models are of different classes, and have competed."""


class Mistake(NamedTuple):
    image: AnnotatedImage
    shape: Annotation
    caption: str
    score: float | None
    is_miss: bool


@dataclass(frozen=True, eq=False)
class Reading:
    """A measurement under one criterion and threshold."""

    measurement: Measurement
    report: "Report"
    misses: Sequence[Sequence[Mistake]]
    """For each model."""
    false_alarms: Sequence[Sequence[Mistake]]


def compare(
    project: Project, models: Sequence[StoredModel], settings: DetectSettings, progress: Progress, *, together: bool
) -> Measurement:
    from shapestudio.workflows.evaluating import Entrant, evaluate_models

    team = "The set of models" if together else ""
    entrants = [Entrant(one.label if together else one.name, load(project, one), one.label, team) for one in models]
    data = project.data_set()
    compared = evaluate_models(entrants, data.images, settings=settings, progress=progress)
    evaluations = {criterion: one.evaluations for criterion, one in compared.items()}
    skipped = (*data.skipped, *compared[Criterion.PASCAL].skipped)
    return Measurement(evaluations, skipped, models, settings, together=together)


def cross_validate(
    project: Project,
    label: str,
    like: StoredModel | None,
    folds: int,
    criterion: Criterion,
    progress: Progress,
    *,
    together: bool = False,
) -> Measurement:
    """With the settings that `like` was learned with, if it has any."""
    from shapestudio.workflows.cross_validation import cross_validate_class

    settings = (load(project, like).origin.settings if like else None) or LearnSettings()
    images = project.data_set(for_learning=True).images
    result = cross_validate_class(
        images, label, folds=folds, criterion=criterion, together=together, settings=settings, progress=progress
    )
    return Measurement({criterion: [result.evaluation]}, result.skipped, validation=result)


def read(measurement: Measurement, criterion: Criterion, threshold: float) -> Reading:
    from shapestudio.evaluation.reports import cross_validation_report, detection_rate_plot, evaluation_report

    if measurement.validation:
        evaluations: Sequence[Evaluation] = [measurement.validation.evaluation]
        report = cross_validation_report(measurement.validation, threshold)
    else:
        evaluations = measurement.evaluations[criterion]
        report = evaluation_report(evaluations, threshold)
        report = replace(report, plots=(*map(detection_rate_plot, measurement.evaluations.values()), *report.plots[1:]))
    misses = [[_miss(miss) for miss in one.misses(threshold)] for one in evaluations]
    false_alarms = [[_false_alarm(alarm) for alarm in one.false_alarms(threshold)] for one in evaluations]
    return Reading(measurement, report, misses, false_alarms)


def export(report: "Report", target: Path, *, only_mistakes: bool) -> None:
    """A CSV file holds only the first table, and the mistakes are the last."""
    from shapestudio.render.reports import write_report

    write_report(replace(report, tables=report.tables[-1:]) if only_mistakes else report, target)


def object_under(project: Project, image_id: int, shape: Annotation) -> Mark | None:
    """The object of any class that a miss or a false alarm is about, as the project has it now."""
    marks = project.objects(image_id)
    under = _under(shape, [mark.annotation for mark in marks])
    return next((mark for mark in marks if mark.annotation is under), None)


def is_corrected(project: Project, mistake: Mistake) -> bool:
    """Whether the object in its place has been added, deleted, moved or renamed since it was measured."""
    now = object_under(project, project.image_id(mistake.image.path) or 0, mistake.shape)
    then = _under(mistake.shape, mistake.image.annotations)
    return (now and (now.annotation.label, now.annotation.box)) != (then and (then.label, then.box))


def _under(shape: Annotation, objects: Sequence[Annotation]) -> Annotation | None:
    shared = overlaps(shape.box, [one.box for one in objects])[0]
    return objects[int(shared.argmax())] if shared.max(initial=0) > MARKED_OVERLAP else None


def _miss(miss: "Miss") -> Mistake:
    caption = "Never found" if miss.score is None else f"Scores {miss.score:.2f}"
    return Mistake(miss.image, miss.true, caption, miss.score, is_miss=True)


def _false_alarm(alarm: JudgedDetection) -> Mistake:
    under = _under(alarm.detection, alarm.image.annotations) if alarm.verdict == Verdict.BACKGROUND else None
    cause = f"Is “{under.label}”" if under and under.label != alarm.detection.label else _CAUSES[alarm.verdict]
    caption = f"{cause}, {alarm.score:.2f}"
    return Mistake(alarm.image, alarm.detection, caption, alarm.score, is_miss=False)
