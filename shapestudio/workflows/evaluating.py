"""Scoring models, or files of detections, against annotated images."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from shapestudio.annotations import AnnotatedImage, DataSet
from shapestudio.detection import model as core
from shapestudio.errors import InputError
from shapestudio.evaluation.matching import Criterion
from shapestudio.evaluation.measures import Evaluation, measure
from shapestudio.evaluation.reports import Report, evaluation_report
from shapestudio.io.formats.coco_results import read_results
from shapestudio.io.formats.exporting import SEARCHED
from shapestudio.io.formats.reading import ResultListError
from shapestudio.io.model_file import MODEL_SUFFIX, load_model
from shapestudio.progress import Progress, silent
from shapestudio.render.reports import write_report
from shapestudio.settings import DetectSettings
from shapestudio.workflows.api import AnyPath, Model
from shapestudio.workflows.batches import choose_class
from shapestudio.workflows.converting import read_data_set
from shapestudio.workflows.overwriting import Output, files_read
from shapestudio.workflows.scoring_runs import Job, run_jobs

Source = Model | AnyPath


class Entrant(NamedTuple):
    name: str
    model: core.ClassModel
    label: str
    """The class of the true objects that it should find."""


@dataclass(frozen=True, eq=False)
class Comparison:
    evaluations: tuple[Evaluation, ...]
    """One for each model, and for each class of each file of detections."""
    threshold: float
    """The score from which a detection counts as shown."""
    skipped: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    inputs: tuple[Path, ...] = ()
    files_read: tuple[Path, ...] = ()

    @property
    def report(self) -> Report:
        return evaluation_report(self.evaluations, self.threshold)

    def save(self, path: AnyPath) -> None:
        """Write .csv, .json, .md, .svg or .png."""
        target = Output(Path(path), "evaluate", self.inputs)
        target.check()
        target.check_not_among(self.files_read)
        write_report(self.report, target.path)


def evaluate(
    sources: Source | Sequence[Source],
    annotations: AnyPath,
    *,
    label: str | None = None,
    images: AnyPath | None = None,
    criterion: str = Criterion.PASCAL,
    edge_maps: str | None = None,
    workers: int = 0,
    progress: Progress = silent,
    **settings: Any,
) -> Comparison:
    """Score models, model files or files of detections against the truth in a project or an annotation file."""
    chosen, rule = DetectSettings(**settings), choose_criterion(criterion)
    listed = [sources] if isinstance(sources, Model | str | PathLike) else list(sources)
    if not listed:
        raise InputError(f"{annotations}: name at least one model or file of detections to score against it")
    named = dict(zip(_names(listed), listed, strict=True))
    models = {name: model for name, source in named.items() if (model := _as_model(source))}
    folder = None if images is None else Path(images)
    truth = read_data_set(
        Path(annotations), purpose="scoring", images=folder, keep_missing=not models, progress=progress
    )
    entrants = [Entrant(name, one, _true_class(truth, label, one.label, annotations)) for name, one in models.items()]

    scored, skipped, read = {}, list(truth.skipped), list(files_read(truth))
    for name, source in named.items():
        if name not in models and not isinstance(source, Model):
            try:
                found = read_data_set(Path(source), images=folder, keep_missing=True, progress=progress)
            except ResultListError:
                found = read_results(Path(source), truth)
            read += files_read(found)
            skipped += found.skipped
            scored[name] = _evaluate_file(name, found, Path(source), truth, Path(annotations), label, rule)
    options = {"edge_maps": edge_maps, "workers": workers, "progress": progress}
    searched = evaluate_models(entrants, truth.images, criteria=[rule], settings=chosen, **options)[rule]
    scored |= {one.name: [one] for one in searched.evaluations}
    evaluations = tuple(one for name in named for one in scored[name])
    inputs = tuple(Path(one) for one in (*listed, annotations) if not isinstance(one, Model))
    return Comparison(evaluations, chosen.min_score, (*skipped, *searched.skipped), truth.notes, inputs, tuple(read))


def evaluate_models(
    entrants: Sequence[Entrant],
    images: Sequence[AnnotatedImage],
    *,
    criteria: Sequence[Criterion] = tuple(Criterion),
    settings: DetectSettings = DetectSettings(),
    **options: Any,
) -> dict[Criterion, Comparison]:
    """One search serves all the criteria. `options` are those of `run_jobs`."""
    everything = replace(settings, min_score=0)
    jobs = [Job(one.model, one.label, images, everything, outline_from=settings.min_score) for one in entrants]
    results, skipped = run_jobs(jobs, **options)

    def compare(criterion: Criterion) -> Comparison:
        evaluations = tuple(
            measure(results[job], label, name=name, criterion=criterion, notes=_seen_before(name, model, images))
            for (name, model, label), job in zip(entrants, jobs, strict=True)
        )
        return Comparison(evaluations, settings.min_score, tuple(skipped))

    return {criterion: compare(criterion) for criterion in criteria}


def choose_criterion(name: str) -> Criterion:
    if name not in tuple(Criterion):
        raise InputError(f"criterion must be one of {', '.join(Criterion)}, not {name!r}")
    return Criterion(name)


def _as_model(source: Source) -> core.ClassModel | None:
    if isinstance(source, Model):
        return source.core
    return load_model(Path(source)) if Path(source).suffix == MODEL_SUFFIX else None


def _names(sources: Sequence[Source]) -> list[str]:
    """Short names that differ."""
    names = [f"{one.label} ({one.core.kind})" if isinstance(one, Model) else Path(one).stem for one in sources]
    uses = Counter(names)
    names = [
        Path(one).as_posix() if uses[name] > 1 and not isinstance(one, Model) else name
        for name, one in zip(names, sources, strict=True)
    ]
    return [f"{name} {place}" if names.count(name) > 1 else name for place, name in enumerate(names, 1)]


def _true_class(truth: DataSet, asked: str | None, own: str, source: object) -> str:
    """The class that was asked for, or else the detector's own, or else the only one."""
    boxed = any(image.boxes(own) for image in truth.images)
    return choose_class(truth, asked or (own if boxed or own in truth.classes else None), source)


def _seen_before(name: str, model: core.ClassModel, images: Sequence[AnnotatedImage]) -> list[str]:
    seen = len(set(model.origin.sources) & {image.name for image in images})
    warning = f"{name} was learned from {seen} images with the same names as these, so its figures may be too good."
    return [warning] if seen else []


def _evaluate_file(
    name: str, found: DataSet, path: Path, truth: DataSet, truth_path: Path, label: str | None, criterion: Criterion
) -> list[Evaluation]:
    if _has_scores(truth) and not _has_scores(found) and any(image.annotations for image in found.images):
        raise InputError(f"{path}: has no scores, but {truth_path} has; give the detections first and the truth last")
    if isinstance(searched := found.extra.get(SEARCHED), list):
        found = replace(found, classes=tuple(name for name in found.classes if name in searched))
    by_path = {image.path.resolve(): image for image in found.images}
    by_name = {image.name: image for image in found.images}
    partners = [by_path.get(image.path.resolve()) or by_name.get(image.name) for image in truth.images]
    if not any(partners):
        raise InputError(f"{path}: lists none of the images of {truth_path}")
    absent = partners.count(None)
    notes = [f"{name} does not list {absent} of the images; they count as having no detections."] if absent else []

    boxed = [one for one in found.classes if any(image.boxes(one) for image in truth.images)]
    if len(found.classes) > 1 and (not boxed or (label and label not in found.classes)):
        raise InputError(f"{path}: has none of the classes to be scored; it has {', '.join(found.classes)}")
    evaluations = []
    for own in (([label] if label else boxed) if len(found.classes) > 1 else found.classes) or [""]:
        true = _true_class(truth, label, own, truth_path)
        results = [
            (image, [replace(one, label=true) for one in partner.annotations if one.label == own] if partner else [])
            for image, partner in zip(truth.images, partners, strict=True)
        ]
        title = f"{name}: {true}" if len(boxed) > 1 and not label else name
        evaluations.append(measure(results, true, name=title, criterion=criterion, notes=notes))
    return evaluations


def _has_scores(data: DataSet) -> bool:
    return any(one.score is not None for image in data.images for one in image.annotations)
