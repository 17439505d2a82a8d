"""Taking things out: a model, its shape, its stages, a search, and detections as annotations or pictures."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from shapestudio.annotations import DataSet
from shapestudio.batch.images import Detect
from shapestudio.detection.model import ClassModel
from shapestudio.detection.results import Detection, Inspection, Search
from shapestudio.detection.search import search
from shapestudio.errors import InputError
from shapestudio.io.atomic import check_new_folder, new_folder, write_atomically
from shapestudio.io.formats import EXPORT_FORMATS, write_annotations
from shapestudio.io.formats.exporting import inner_name
from shapestudio.io.formats.writing import choose_format
from shapestudio.io.images import read_image
from shapestudio.io.model_file import MODEL_SUFFIX, model_to_bytes
from shapestudio.io.pictures import read_picture
from shapestudio.io.stamps import DRAW, Stamp, stamped
from shapestudio.parallel import serial_algebra
from shapestudio.progress import Progress, reported, silent
from shapestudio.project import PROJECT_SUFFIX, Project, StoredModel
from shapestudio.render import shapes
from shapestudio.render.annealing import Film, films_to_gif
from shapestudio.render.pictures import encode_png, overlay
from shapestudio.render.searching import matched_to, search_sheet
from shapestudio.settings import AnnealingSettings, DetectSettings
from shapestudio.workflows.annealing import annealed_again, rescheduled
from shapestudio.workflows.applying import apply_to_images
from shapestudio.workflows.comparing import Entrant
from shapestudio.workflows.converting import read_data_set
from shapestudio.workflows.in_project import models as in_project
from shapestudio.workflows.inputs import AnyPath, as_paths, choose_class, gather_images, optional_path, searched_for
from shapestudio.workflows.model import Model, load, ready
from shapestudio.workflows.overwriting import Output
from shapestudio.workflows.stage_exports import STAGE_EXPORTS, Relearning, project_entrants, write_sheet, write_stages

OVERLAYS, ANNEALING = "overlays", "annealing"
SEARCH_EXPORTS = ("search-png", "search-svg")
MODEL_EXPORTS: dict[str, tuple[str, Callable[[ClassModel], bytes]]] = {
    "model": (MODEL_SUFFIX, model_to_bytes),
    "shape-svg": (".svg", shapes.shape_to_svg),
    "shape-png": (".png", shapes.shape_to_png),
    "shape-json": (".json", shapes.shape_to_json),
    "shape-npz": (".npz", shapes.shape_to_npz),
}
"""What needs no image: the suffix of its file, and how it is made."""


def export(
    source: Model | AnyPath,
    to: str,
    output: AnyPath,
    inputs: AnyPath | Sequence[AnyPath] = (),
    *,
    label: str | None = None,
    name: str | None = None,
    images: AnyPath | None = None,
    edge_maps: str | None = None,
    note: Callable[[str], object] = lambda line: None,
    progress: Progress = silent,
    **settings: Any,
) -> tuple[str, ...]:
    """Write something of a model, a model file, or a project's model. Returns a line for each image that was skipped.

    Detections are those in `inputs`, or else in the project's images. The annealing and the search are those of the
    best one. Stages are learned again from the annotations in `inputs`, or else from the project's. `note` is told what
    the format had no room for. The settings are those of a search and, for the annealing, of its schedule.
    """
    known = [*MODEL_EXPORTS, *STAGE_EXPORTS, *SEARCH_EXPORTS, ANNEALING, OVERLAYS, *EXPORT_FORMATS]
    if to not in known:
        raise InputError(f"{to}: cannot be exported; choose from {', '.join(known)}")
    schedule = AnnealingSettings(**{one.name: settings.pop(one.name, one.default) for one in fields(AnnealingSettings)})
    if to != ANNEALING and schedule != AnnealingSettings():
        raise InputError(f"{to}: only an annealing can be exported with another schedule")
    target, chosen = Path(output), DetectSettings(**settings)
    own = [] if isinstance(source, Model) else [Path(source)]
    paths = as_paths(inputs)
    guarded = Output(target, "detect", own + paths)
    _check_target(to, guarded)
    model = source if isinstance(source, Model) else _read_model(own[0], label, name)
    if label is not None and len(model.classes) > 1:
        model = model.only(label)
    projects = [path for path in own if path.suffix == PROJECT_SUFFIX]
    if to == "model":
        model.save(target)
        return ()
    if to in MODEL_EXPORTS:
        write_model(model.core, to, target)
        return ()
    if to in STAGE_EXPORTS:
        relearning = _relearning(model.core, paths or projects, optional_path(images), edge_maps, guarded, progress)
        write_stages(relearning, to, target, progress, note)
        return ()
    paths = paths or projects
    if not paths:
        raise InputError(f"{target}: name the images to search, after the model")
    data = gather_images(paths, images=optional_path(images), output=guarded, progress=progress)
    if to == ANNEALING:
        film = _best_film(ready(model), data, chosen, schedule, edge_maps)
        write_atomically(target, stamped(films_to_gif([film], progress=progress), DRAW))
        return data.skipped
    if to in SEARCH_EXPORTS:
        write_sheet(search_sheet(*_best(ready(model), data, chosen, edge_maps), chosen), target)
        return data.skipped
    task, data = Detect(ready(model), chosen), searched_for(data, model.labels)
    found = apply_to_images(task, data, "Detecting", edge_maps=edge_maps, progress=progress)
    for line in write_detections(found, to, target, progress):
        note(line)
    return found.skipped


def write_model(model: ClassModel, to: str, target: Path) -> None:
    suffix, encode = MODEL_EXPORTS[to]
    _check_suffix(target, suffix)
    write_atomically(target, stamped(encode(model), DRAW if suffix == ".png" else None))


def write_detections(found: DataSet, to: str, target: Path, progress: Progress = silent) -> tuple[str, ...]:
    """In an annotation format, or as a new folder of pictures. Returns what `write_annotations` does."""
    if to != OVERLAYS:
        return write_annotations(found, to, target, stamp=Stamp("detect"), progress=progress)
    with new_folder(target) as folder:
        for image in reported(found.images, "Drawing", len(found.images), progress):
            # Any other suffix stays in the name, since a.jpg and a.png may both exist.
            path = folder / inner_name(image).removesuffix(".png")
            while (picture := path.with_name(f"{path.name}.png")).exists():
                path = path.with_name(f"{path.name}_")
            picture.parent.mkdir(parents=True, exist_ok=True)
            picture.write_bytes(encode_png(overlay(read_image(image), image.annotations)))
    return ()


def search_of(inspection: Inspection, candidate: Detection) -> Search:
    """The frame in which a candidate or a detection was found."""
    return next(one for one in inspection.searches if any(other.peak is candidate.peak for other in one.candidates))


def _best(
    models: Sequence[ClassModel], data: DataSet, settings: DetectSettings, edge_maps: str | None
) -> tuple[ClassModel, Detection, Search]:
    if len(data.images) > 1:
        raise InputError(f"This export is of one image, but {len(data.images)} were given; name one after the model")
    if all(model.kind == "rigid" for model in models):
        raise InputError("A rigid part is fitted without proposals or annealing, so there are no such steps to export")
    with serial_algebra():
        inspections = search(models, read_picture(data.images[0], edge_maps), settings=settings, keep_searches=True)
    found = [
        (model, one, search_of(inspection, one))
        for model, inspection in zip(models, inspections, strict=True)
        for one in inspection.detections
        if inspection.searches
    ]
    if not found:
        raise InputError(f"{data.images[0].path}: nothing scores {settings.min_score}; try a lower least score")
    return max(found, key=lambda one: (one[1].match is not None, one[1].score))


def _best_film(
    models: Sequence[ClassModel],
    data: DataSet,
    settings: DetectSettings,
    schedule: AnnealingSettings,
    edge_maps: str | None,
) -> Film:
    unmatched = InputError("There is no annealing, since no shape is matched")
    if not any(model.templates for model in models) or not settings.matching:
        raise unmatched
    _, detection, searched = _best(models, data, settings, edge_maps)
    if (match := detection.match) is None:
        raise unmatched
    contours = matched_to(detection, searched)
    if schedule != AnnealingSettings():
        match = annealed_again(match, contours, settings.constraint, rescheduled(match.schedule, schedule))
    return Film.of(match, contours)


def _relearning(
    model: ClassModel,
    paths: Sequence[Path],
    images: Path | None,
    edge_maps: str | None,
    output: Output,
    progress: Progress,
) -> Relearning:
    """A project's other models of the class are compared too."""
    if len(paths) != 1:
        raise InputError(
            f"{output.path}: name the one project or annotation file that the model was learned from, after it"
        )
    data = read_data_set(paths[0], purpose="learning", images=images, progress=progress)
    output.check_not_in(data)
    choose_class(data, model.label, paths[0])
    entrants = []
    if paths[0].suffix == PROJECT_SUFFIX:
        with Project(paths[0]) as project:
            of_class = [one.id for one in project.classes.all() if one.name == model.label]
            entrants = [one for class_id in of_class for one in project_entrants(project, class_id).values()]
    if not any(one.model is model for one in entrants):
        entrants.append(Entrant("the given model", model.kind, model))
    return Relearning(model, entrants, data.images, edge_maps)


def _check_target(to: str, output: Output) -> None:
    """Before the search, which may be long."""
    target = output.path
    if to == OVERLAYS:
        check_new_folder(target)
    elif to == ANNEALING:
        _check_suffix(target, ".gif")
    elif to in (*STAGE_EXPORTS, *SEARCH_EXPORTS):
        _check_suffix(target, f".{to.rpartition('-')[2]}")
    elif to in EXPORT_FORMATS:
        choose_format(to, target)
    if not target.is_dir():
        output.check()


def _check_suffix(target: Path, suffix: str) -> None:
    """A slip of the hand must not put an export in the place of another kind of file."""
    if target.suffix.lower() != suffix:
        raise InputError(f"{target}: this export's file name must end in {suffix}")


def _read_model(path: Path, label: str | None, name: str | None) -> Model:
    """From a project, each class's newest that fits; one that the user asked for goes before an automatic one."""
    if path.suffix != PROJECT_SUFFIX:
        return load(path)
    with Project(path) as project:
        stored = project.models.all()
        fitting = [one for one in stored if label in (None, one.label) and name in (None, one.name)]
        if not fitting:
            held = ", ".join(f"{one.name!r} of {one.label!r}" for one in stored)
            raise InputError(f"{path}: has no such model; it has {held}" if stored else f"{path}: holds no model")
        newest: dict[int, StoredModel] = {}
        for one in sorted(fitting, key=lambda one: one.automatic):
            newest.setdefault(one.class_id, one)
        return Model(*(in_project.load(project, newest[class_id]) for class_id in sorted(newest)))
