"""Learning a class from annotated images."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from shapestudio.annotations import AnnotatedImage
from shapestudio.detection.model import ClassModel, Origin
from shapestudio.errors import InputError
from shapestudio.geometry.boxes import Box
from shapestudio.learning.combined_method import CombinedRecord, learn_combined_model
from shapestudio.learning.examples import Example, all_training_boxes, each, spread
from shapestudio.learning.shape_method import learn_shape_model
from shapestudio.learning.shapes import ShapeRecord
from shapestudio.learning.window_method import WindowRecord, learn_window_model
from shapestudio.parallel import ahead, serial_algebra
from shapestudio.progress import Progress, silent
from shapestudio.settings import LearnSettings
from shapestudio.workflows.examples import SMALLEST_BOX, load_example

MOST_BOXES = 300
"""More boxes than this no longer change a model, so an even sample of them is used."""
MOST_NEGATIVES = 100

Record = CombinedRecord | ShapeRecord | WindowRecord
_METHODS: dict[str, Callable[..., tuple[ClassModel, Record]]] = {
    "combined": learn_combined_model,
    "shape": learn_shape_model,
    "window": learn_window_model,
}


@dataclass(frozen=True, eq=False)
class Learned:
    model: ClassModel
    record: Record
    """Every stage, for drawing."""
    skipped: tuple[str, ...] = ()
    """One line for each image that could not be read."""


def learn_class(
    images: Sequence[AnnotatedImage],
    label: str,
    *,
    settings: LearnSettings = LearnSettings(),
    edge_maps: str | None = None,
    progress: Progress = silent,
) -> Learned:
    """Learn from the boxes with this label. Finished images without one serve as negatives."""
    wanted: dict[AnnotatedImage, list[Box]] = defaultdict(list)
    for image, box in spread([(one, box) for one in images for box in one.boxes(label)], MOST_BOXES):
        wanted[image].append(box)
    if not wanted:
        raise InputError(f"There are no boxes of the class {label!r} to learn from")
    if settings.method != "shape":
        negatives = [image for image in images if image.finished and not image.boxes(label)]
        wanted |= {image: [] for image in spread(negatives, MOST_NEGATIVES)}

    def load(image: AnnotatedImage) -> Example | str:
        try:
            return load_example(image, label, wanted[image], edge_maps)
        except InputError as error:
            return str(error)

    loaded = list(each(load, list(wanted), "Finding boundaries", progress))
    examples = [one for one in loaded if isinstance(one, Example)]
    skipped = tuple(one for one in loaded if isinstance(one, str))
    if not all_training_boxes(examples):
        cause = f"{next(iter(wanted)).name}: no {label!r} box covers even {SMALLEST_BOX}×{SMALLEST_BOX} pixels"
        raise InputError(skipped[0] if skipped else cause)
    # Shapes are learned from the boxes alone, in steps that often leave a core idle.
    with serial_algebra(), ahead(lambda example: example.scene, examples[::-1]):
        model, record = _METHODS[settings.method](examples, label, _origin(examples, settings), settings, progress)
    return Learned(model, record, skipped)


def _origin(examples: Sequence[Example], settings: LearnSettings) -> Origin:
    shares = [
        max(one.box.width, one.box.height) / max(example.size) for example in examples for one in example.training_boxes
    ]
    # One stray speck of a box should not make every later search fine and slow.
    return Origin(
        settings,
        tuple(example.name for example in examples),
        len(shares),
        float(np.quantile(shares, 0.1, method="lower")),
    )
