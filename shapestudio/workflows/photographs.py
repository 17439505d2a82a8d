"""From annotated images to what the recogniser learns from, remembering recent work."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from shapestudio.annotations import AnnotatedImage
from shapestudio.detection.competition import SAME_OBJECT
from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.io.images import image_size
from shapestudio.learning.recognition.photographs import Figure, Photograph, filled
from shapestudio.outlining.rough import rough_rings
from shapestudio.recognition.reductions import Reductions
from shapestudio.workflows.examples import MEMO, identity_of, pixels_of, usable_boxes


@dataclass(frozen=True)
class _Outline:
    rings: tuple[np.ndarray, ...]
    nbytes: int = 5000


def load_photograph(image: AnnotatedImage, wanted: Mapping[str, Sequence[Box]], labels: Sequence[str]) -> Photograph:
    """`wanted` has by class the boxes to learn from, and `labels` the classes in the order of their columns."""
    identity, size = identity_of(image, None), image_size(image)
    read = partial(pixels_of, image, identity)
    everyone = [one.box for one in image.annotations if not one.crowd]
    drawn = {one.box: one.polygons for one in image.annotations if one.has_drawn_outline and one.polygons}

    def outline(box: Box) -> _Outline:
        return _Outline(rough_rings(read().rgb, box, np.reshape(everyone, (-1, 4))))

    def rings(box: Box) -> tuple[np.ndarray, ...]:
        touching = np.flatnonzero(overlaps(box, everyone)[0])
        key: Hashable = identity, "outline", box, tuple(everyone[i] for i in touching)
        return drawn.get(box) or MEMO.recall(key, partial(outline, box)).rings

    learned = {(label, box) for label, boxes in wanted.items() for box in usable_boxes(boxes, size)}
    own = [one for one in image.annotations if one.label in labels]
    counted = [one for one in own if not one.is_ignored]
    figures = []
    for label, box in dict.fromkeys((one.label, one.box) for one in own if (one.label, one.box) in learned):
        same = np.flatnonzero(overlaps(box, [one.box for one in counted])[0] > (1 + SAME_OBJECT) / 2)
        classes = dict.fromkeys(map(labels.index, [label, *(counted[i].label for i in same)]))
        figures.append(
            Figure(box.clipped(*size), own_rings := rings(box), tuple(classes), _colour(read(), box, own_rings))
        )
    unknown = [one.box for one in own if (one.label, one.box) not in learned]
    others = [one.box for one in image.annotations if one.label not in labels and not one.crowd]
    rejected = [(labels.index(one.label), one.box) for one in image.rejected if one.label in labels]
    read()
    return Photograph(image.name, size, identity, read, figures, unknown, others, rejected, image.finished, MEMO)


def _colour(image: Reductions, box: Box, rings: Sequence[np.ndarray]) -> tuple[float, ...]:
    side = 16
    cell = np.divide((box.width, box.height), side)
    rgb = image.warped(np.column_stack([np.diag(cell), box[:2]]), (side, side))
    return tuple(
        cv2.mean(cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab), filled([(one - box[:2]) / cell for one in rings], (side, side)))[
            :3
        ]
    )
