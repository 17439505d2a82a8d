"""The Sketch page's calls into the core, which is imported late, on a job's thread."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from shapestudio.annotations import Annotation
from shapestudio.errors import InputError
from shapestudio.gui.pages.sketch.sketch_list import unused_name
from shapestudio.gui.pages.sketch.strokes import Strokes, on_sheet
from shapestudio.gui.work import part_segments
from shapestudio.io.atomic import write_atomically
from shapestudio.io.images import read_image
from shapestudio.progress import Progress
from shapestudio.project import Project, StoredModel
from shapestudio.settings import DetectSettings

if TYPE_CHECKING:
    from shapestudio.detection.model import ClassModel
    from shapestudio.features.contours import Contours, Picture
    from shapestudio.features.frames import Frame


@dataclass(frozen=True, eq=False)
class Understood:
    """What was made of a drawing, in model units."""

    model: "ClassModel"
    strokes: Strokes
    pas: np.ndarray
    """The ends (n, 2, 2, 2) of each part's two segments."""


def understand(strokes: Strokes, label: str) -> Understood:
    from shapestudio.workflows.sketching import sketch_model

    model = sketch_model(list(strokes), label)
    return Understood(model, model.drawing(), part_segments(model.parts))


class Scene:
    """One image, whose boundaries are found once, however many strokes follow."""

    def __init__(self, project: Project, image_id: int) -> None:
        self._project, self._image_id = project, image_id
        self._analysed: tuple[Picture, Callable[[Frame], Contours]] | None = None

    def search(self, model: "ClassModel", settings: DetectSettings, progress: Progress) -> list[Annotation]:
        from shapestudio.batch.images import SHARED_FRAMES
        from shapestudio.features.contours import as_picture, find_contours

        if self._analysed is None:
            picture = as_picture(read_image(self._project.source(self._image_id)))
            self._analysed = picture, lru_cache(SHARED_FRAMES)(partial(find_contours, picture))
        picture, analyse = self._analysed
        found = model.inspect(picture, settings=settings, progress=progress, analyse=analyse).detections
        return [one.annotation(model.label) for one in found]


def load_drawing(path: Path, progress: Progress) -> Strokes:
    """Its strokes on the sheet, if a model can be made of them."""
    from shapestudio.io.drawings import read_drawing

    strokes = on_sheet(read_drawing(path))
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
