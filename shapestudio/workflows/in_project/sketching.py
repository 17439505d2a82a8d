"""A sketch's model: making it, trying it on an image, and keeping it in the project."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from shapestudio.annotations import Annotation
from shapestudio.errors import InputError
from shapestudio.io.atomic import write_atomically
from shapestudio.progress import Progress
from shapestudio.project import Project, StoredModel
from shapestudio.settings import DetectSettings
from shapestudio.workflows.in_project.images import OpenImage

if TYPE_CHECKING:
    from shapestudio.detection.model import ClassModel

Strokes = Sequence[np.ndarray]


@dataclass(frozen=True, eq=False)
class Understood:
    """What was made of a drawing, in model units."""

    model: "ClassModel"
    strokes: Strokes
    pas: np.ndarray
    """The ends (n, 2, 2, 2) of each part's two segments."""


def understand(strokes: Strokes, label: str) -> Understood:
    from shapestudio.render.parts import part_segments
    from shapestudio.workflows.sketching import sketch_model

    model = sketch_model(list(strokes), label)
    return Understood(model, model.drawing(), part_segments(model.parts))


def try_on(image: OpenImage, model: "ClassModel", settings: DetectSettings, progress: Progress) -> list[Annotation]:
    return [one.annotation() for one in model.detect(image.analysed, settings=settings, progress=progress)]


def load_drawing(path: Path, progress: Progress) -> Strokes:
    """Its strokes, if a model can be made of them."""
    from shapestudio.io.drawings import read_drawing

    strokes = read_drawing(path)
    try:
        understand(strokes, path.stem)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return strokes


def export_svg(strokes: Strokes, target: Path, progress: Progress) -> None:
    from shapestudio.io.drawings import drawing_to_svg

    write_atomically(target, drawing_to_svg(strokes).encode())


def keep(project: Project, strokes: Strokes, label: str, name: str, progress: Progress) -> StoredModel:
    """Store the sketch's model, unless the project has the very same. Earlier versions stay, to be compared."""
    from shapestudio.io.model_file import model_to_bytes

    data = model_to_bytes(understand(strokes, label).model)
    own = [one for one in project.models.all() if one.label == label]
    known = next((one for one in own if project.models.data(one.id) == data), None)
    return known or project.models.add(label, data, name=unused_name(name, {one.name for one in own}))


def unused_name(name: str, taken: set[str], *, numbered: bool = False) -> str:
    others = (f"{name} {number}" if numbered else f"{name} ({number + 1})" for number in itertools.count(1))
    return next(one for one in itertools.chain([] if numbered else [name], others) if one not in taken)
