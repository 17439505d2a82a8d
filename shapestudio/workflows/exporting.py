"""Taking things out: a model, its shape, an annealing, and detections as annotations or pictures."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from shapestudio.annotations import DataSet
from shapestudio.batch.images import Detect
from shapestudio.detection.model import ClassModel
from shapestudio.detection.results import Detection, Inspection, Search
from shapestudio.errors import InputError
from shapestudio.io.atomic import check_new_folder, new_folder, write_atomically
from shapestudio.io.formats import EXPORT_FORMATS, write_annotations
from shapestudio.io.formats.exporting import inner_name
from shapestudio.io.formats.writing import choose_format
from shapestudio.io.images import read_image
from shapestudio.io.model_file import MODEL_SUFFIX, load_model, model_from_bytes, model_to_bytes
from shapestudio.io.stamps import DRAW, Stamp, stamped
from shapestudio.parallel import serial_algebra
from shapestudio.progress import Progress, reported, silent
from shapestudio.project import PROJECT_SUFFIX, Project
from shapestudio.render import shapes
from shapestudio.render.annealing import Film, films_to_gif
from shapestudio.render.pictures import encode_png, overlay
from shapestudio.settings import DetectSettings
from shapestudio.workflows import api
from shapestudio.workflows.batches import apply_to_images, gather_images, searched_for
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
    source: api.Model | api.AnyPath,
    to: str,
    output: api.AnyPath,
    inputs: api.AnyPath | Sequence[api.AnyPath] = (),
    *,
    label: str | None = None,
    name: str | None = None,
    images: api.AnyPath | None = None,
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
    own = [] if isinstance(source, api.Model) else [Path(source)]
    paths = [Path(one) for one in ([inputs] if isinstance(inputs, str | PathLike) else inputs)]
    guarded = Output(target, "detect", own + paths)
    _check_target(to, guarded)
    model = source.core if isinstance(source, api.Model) else _read_model(own[0], label, name)
    projects = [path for path in own if path.suffix == PROJECT_SUFFIX]
    if to in MODEL_EXPORTS:
        write_model(model, to, target)
        return ()
    paths = paths or projects
    if not paths:
        raise InputError(f"{target}: name the images to search, after the model")
    data = gather_images(paths, images=None if images is None else Path(images), output=guarded, progress=progress)
    if to == ANNEALING:
        write_atomically(target, stamped(films_to_gif([_best_film(model, data, chosen)], progress=progress), DRAW))
        return data.skipped
    found = apply_to_images(Detect([model], chosen), searched_for(data, [model.label]), "Detecting", progress=progress)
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


def _best_film(model: ClassModel, data: DataSet, settings: DetectSettings) -> Film:
    if len(data.images) > 1:
        raise InputError(f"An annealing is of one image, but {len(data.images)} were given; name one after the model")
    if not model.templates or not settings.matching:
        raise InputError("There is no annealing, since no shape is matched")
    with serial_algebra():
        inspection = model.inspect(read_image(data.images[0]), settings=settings)
    for detection in inspection.detections:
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


def _read_model(path: Path, label: str | None, name: str | None) -> ClassModel:
    """From a project, the newest that fits; one that the user asked for goes before an automatic one."""
    if path.suffix != PROJECT_SUFFIX:
        return load_model(path)
    with Project(path) as project:
        stored = project.models.all()
        fitting = [one for one in stored if label in (None, one.label) and name in (None, one.name)]
        if not fitting:
            held = ", ".join(f"{one.name!r} of {one.label!r}" for one in stored)
            raise InputError(f"{path}: has no such model; it has {held}" if stored else f"{path}: holds no model")
        if len(labels := sorted({one.label for one in fitting})) > 1:
            raise InputError(f"{path}: holds models of several classes; name one of {', '.join(labels)}")
        newest = min(fitting, key=lambda one: one.automatic)
        # The class may have been renamed since.
        return replace(model_from_bytes(project.models.data(newest.id), str(path)), label=newest.label)
