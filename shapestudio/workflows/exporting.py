"""Taking things out: a model, its shape, an annealing, and detections as annotations or pictures."""

from collections.abc import Callable, Sequence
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
from shapestudio.io.stamps import DRAW, Stamp, stamped
from shapestudio.parallel import serial_algebra
from shapestudio.progress import Progress, reported, silent
from shapestudio.project import PROJECT_SUFFIX, Project, StoredModel
from shapestudio.render import shapes
from shapestudio.render.annealing import Film, films_to_gif
from shapestudio.render.pictures import encode_png, overlay
from shapestudio.settings import DetectSettings
from shapestudio.workflows.applying import apply_to_images
from shapestudio.workflows.in_project import models as in_project
from shapestudio.workflows.inputs import AnyPath, as_paths, gather_images, optional_path, searched_for
from shapestudio.workflows.model import Model, load, ready
from shapestudio.workflows.overwriting import Output

OVERLAYS, ANNEALING = "overlays", "annealing"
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
    note: Callable[[str], object] = lambda line: None,
    progress: Progress = silent,
    **settings: Any,
) -> tuple[str, ...]:
    """Write something of a model, a model file, or a project's model. Returns a line for each image that was skipped.

    Detections are those in `inputs`, or else in the project's images. The annealing is that of the best one. `note` is
    told what the format had no room for.
    """
    known = [*MODEL_EXPORTS, ANNEALING, OVERLAYS, *EXPORT_FORMATS]
    if to not in known:
        raise InputError(f"{to}: cannot be exported; choose from {', '.join(known)}")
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
    paths = paths or projects
    if not paths:
        raise InputError(f"{target}: name the images to search, after the model")
    data = gather_images(paths, images=optional_path(images), output=guarded, progress=progress)
    if to == ANNEALING:
        write_atomically(
            target, stamped(films_to_gif([_best_film(ready(model), data, chosen)], progress=progress), DRAW)
        )
        return data.skipped
    found = apply_to_images(
        Detect(ready(model), chosen), searched_for(data, model.labels), "Detecting", progress=progress
    )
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


def _best_film(models: Sequence[ClassModel], data: DataSet, settings: DetectSettings) -> Film:
    if len(data.images) > 1:
        raise InputError(f"An annealing is of one image, but {len(data.images)} were given; name one after the model")
    if not any(model.templates for model in models) or not settings.matching:
        raise InputError("There is no annealing, since no shape is matched")
    with serial_algebra():
        inspections = search(models, read_image(data.images[0]), settings=settings, keep_searches=True)
    found = [(detection, inspection) for inspection in inspections for detection in inspection.detections]
    for detection, inspection in sorted(found, key=lambda pair: -pair[0].score):
        if detection.match is not None:
            return Film.of(detection.match, search_of(inspection, detection).contours)
    raise InputError(f"{data.images[0].path}: nothing scores {settings.min_score}; try a lower least score")


def _check_target(to: str, output: Output) -> None:
    """Before the search, which may be long."""
    target = output.path
    if to == OVERLAYS:
        check_new_folder(target)
    elif to == ANNEALING:
        _check_suffix(target, ".gif")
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
