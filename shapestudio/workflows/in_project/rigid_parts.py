"""A project's rigid parts: making their models, and going over a fit again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from shapestudio.errors import InputError
from shapestudio.geometry.scale import Scale
from shapestudio.io.images import read_image
from shapestudio.progress import Progress
from shapestudio.project import Mark, Project, StoredModel
from shapestudio.workflows.in_project.detecting import USUAL
from shapestudio.workflows.in_project.models import load
from shapestudio.workflows.in_project.sketching import unused_name

if TYPE_CHECKING:
    from shapestudio.render.deviations import FitFrame

Source = Path | Mark | Sequence[np.ndarray]
"""A file, an example, or a sketch's strokes."""


@dataclass(frozen=True)
class Order:
    """What the user has filled in."""

    label: str
    tolerance: str = ""
    scale: str = ""
    unit: str = ""
    mirror: bool = False
    layers: tuple[str, ...] = ()


def make_part(project: Project, source: Source, order: Order, progress: Progress) -> tuple[StoredModel, list[str]]:
    """The model, which is in the project by then, and what there is to say of it."""
    from shapestudio.io.drawings import by_hand
    from shapestudio.io.model_file import model_to_bytes
    from shapestudio.workflows.rigid_parts import PartOptions, part_from_annotation, part_from_drawing, part_from_file

    options = PartOptions(order.tolerance, order.scale, order.unit, order.mirror)
    notes: Sequence[str] = ()
    if isinstance(source, Path):
        model, notes = part_from_file(source, order.label, options, layers=order.layers)
    elif isinstance(source, Mark):
        image, one = project.source(source.image_id), replace(source.annotation, label=order.label)
        model = part_from_annotation(read_image(image), one, image.name, options, Scale.of(image.extra))
    else:
        model = part_from_drawing(by_hand(source), order.label, "The sketch", options)
    taken = {one.name for one in project.models.all() if one.label == order.label}
    stored = project.models.add(order.label, model_to_bytes(model), name=unused_name("Rigid part", taken))
    facts = model.facts()
    return stored, [f"{order.label} is {facts['size']}. Symmetry: {facts['symmetry']}.", *notes]


def fit_frames(project: Project, mark: Mark, progress: Progress) -> list["FitFrame"]:
    """The steps by which a part was fitted. The search is run again, with whichever model gives the same pose."""
    from shapestudio.detection.rigid.detection import PartDetection
    from shapestudio.features.analysed import AnalysedImage
    from shapestudio.geometry.complex_points import as_complex, as_points
    from shapestudio.render.deviations import FitFrame

    image, pose = AnalysedImage(read_image(project.source(mark.image_id))), mark.annotation.pose
    for model in (load(project, stored) for stored in project.models.all() if stored.class_id == mark.class_id):
        for one in model.search_pixels(image, USUAL, progress) if model.reads_pixels else ():
            if isinstance(one, PartDetection) and pose is not None and np.allclose(one.pose, pose, rtol=0, atol=0.01):
                strokes = list(map(as_complex, one.measured.fit.part.strokes))
                return [
                    FitFrame(
                        step.name,
                        [as_points(step.pose.points(own)) for own in strokes],
                        as_points(step.edges),
                        step.spread,
                    )
                    for step in one.measured.fit.steps
                ]
    raise InputError("No rigid model of this class gives this part again, so its fit cannot be shown")
