"""Scoring models, or files of detections, against annotated images."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from shapestudio.annotations import AnnotatedImage, DataSet
from shapestudio.detection.model import ClassModel
from shapestudio.errors import InputError
from shapestudio.evaluation.matching import Criterion
from shapestudio.evaluation.measures import Evaluation, measure
from shapestudio.evaluation.reports import Report, evaluation_report
from shapestudio.io.formats.coco_results import read_results
from shapestudio.io.formats.exporting import SEARCHED
from shapestudio.io.formats.reading import ResultListError
from shapestudio.io.model_file import MODEL_SUFFIX
from shapestudio.progress import Progress, silent
from shapestudio.render.reports import write_report
from shapestudio.settings import DetectSettings
from shapestudio.workflows.assessing import Assessment, assess
from shapestudio.workflows.converting import read_data_set
from shapestudio.workflows.inputs import AnyPath, choose_class, optional_path
from shapestudio.workflows.model import Model, load, ready
from shapestudio.workflows.overwriting import Output, files_read

Source = Model | AnyPath


class Entrant(NamedTuple):
    name: str
    model: ClassModel
    label: str | None
    """The class of the true objects that it should find. With none it is not scored, but still competes."""
    team: str = ""
    """The classes of one team are searched together and compete, as in `detect`. Others are compared with them."""


@dataclass(frozen=True, eq=False)
class Comparison:
    evaluations: tuple[Evaluation, ...]
    """One for each class of each model, and of each file of detections."""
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
    folder = optional_path(images)
    truth = read_data_set(
        Path(annotations), purpose="scoring", images=folder, keep_missing=not models, progress=progress
    )
    entrants = {name: _entrants(name, model, truth, label, annotations) for name, model in models.items()}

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
    searched = evaluate_models(
        [one for own in entrants.values() for one in own], truth.images, criteria=[rule], settings=chosen, **options
    )[rule]
    in_order = iter(searched.evaluations)
    scored |= {name: [next(in_order) for one in own if one.label] for name, own in entrants.items()}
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
    """One search serves all the criteria. `options` are those of `assess`."""
    everything = replace(settings, min_score=0)
    assessments = [
        Assessment(one.model, one.label or one.model.label, images, everything, settings.min_score, one.team)
        for one in entrants
    ]
    results, skipped = assess(assessments, **options)

    def compare(criterion: Criterion) -> Comparison:
        evaluations = tuple(
            measure(
                results[assessment],
                label,
                name=name,
                criterion=criterion,
                notes=_seen_before(team or name, model, images),
            )
            for (name, model, label, team), assessment in zip(entrants, assessments, strict=True)
            if label
        )
        return Comparison(evaluations, settings.min_score, tuple(skipped))

    return {criterion: compare(criterion) for criterion in criteria}


def choose_criterion(name: str) -> Criterion:
    if name not in tuple(Criterion):
        raise InputError(f"criterion must be one of {', '.join(Criterion)}, not {name!r}")
    return Criterion(name)


def _as_model(source: Source) -> Model | None:
    if isinstance(source, Model):
        return source
    return load(source) if Path(source).suffix == MODEL_SUFFIX else None


def _entrants(name: str, model: Model, truth: DataSet, asked: str | None, source: object) -> list[Entrant]:
    """Of several classes, those are scored that the truth has, or the one that was asked for."""
    classes = ready(model)
    if len(classes) == 1:
        return [Entrant(name, model.core, _true_class(truth, asked, model.label, source))]
    boxed = {one.label for image in truth.images for one in image.annotations if not one.is_ignored}
    scored = {model.only(choose_class(truth, asked, source)).label} if asked else boxed
    if scored.isdisjoint(model.labels):
        raise InputError(f"{source}: has no boxes of the classes of {name}, which are {', '.join(model.labels)}")
    return [Entrant(f"{name}: {one.label}", one, one.label if one.label in scored else None, name) for one in classes]


def _model_name(model: Model) -> str:
    return f"{model.label} ({model.core.kind})" if len(model.classes) == 1 else f"{len(model.classes)} classes"


def _names(sources: Sequence[Source]) -> list[str]:
    """Short names that differ."""
    names = [_model_name(one) if isinstance(one, Model) else Path(one).stem for one in sources]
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


def _seen_before(name: str, model: ClassModel, images: Sequence[AnnotatedImage]) -> list[str]:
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
