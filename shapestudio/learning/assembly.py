"""Stage 2: choose one occurrence of each part, so that the chosen ones join up into a shape."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from shapestudio.detection.shape.hough import Parts
from shapestudio.features.contours import Contours
from shapestudio.features.kas import compare
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.strokes import distances, smooth
from shapestudio.learning.parts import TrainingPas
from shapestudio.learning.training_boxes import TrainingBox

LOCATION_SPREAD = 0.08
"""Model units: the deviation of a part's place from box to box."""
WEAKEST_OCCURRENCE = 0.02
"""Of the confidence of the best occurrence of all. It is low, or each part would force a box of its own into use."""
IMAGE_COST = 3.0
"""In confidence: what it costs to draw on one more training box. It outweighs any one occurrence, since pieces of one
box fit together. The strongest connection between two parts is worth 1."""
ASSEMBLED_PARTS = 105
"""The most confident ones. They cover the outline several times, and further ones add clutter."""
WEAKEST_PART = 0.24
"""Of the best part's confidence. Of a few boxes, a single one's clutter makes parts nearly as strong."""


@dataclass(frozen=True, eq=False)
class Occurrences:
    parts: np.ndarray
    training_boxes: np.ndarray
    segments: np.ndarray
    """(n, 2) indices of segments in the training box, in the order of the part's own."""
    confidences: np.ndarray


@dataclass(frozen=True, eq=False)
class Assembly:
    occurrences: Occurrences
    connectedness: np.ndarray
    """(parts, parts), the largest being 1."""
    chosen: np.ndarray
    """Indices of occurrences, in the order in which they were chosen."""
    strokes: list[np.ndarray]
    """The chosen segments' edgels, in model units."""
    stroke_boxes: np.ndarray
    confidences: list[np.ndarray]
    """For each point of each stroke, that of the most confident part on it."""


def assemble(
    parts: Parts, pas: TrainingPas, training_boxes: Sequence[TrainingBox], model_box: Box, *, connect: bool = True
) -> Assembly:
    """Without `connect`, each part takes its most confident occurrence: the paper's ablation."""
    occurrences = find_occurrences(parts, pas)
    connectedness = find_connectedness(occurrences, len(parts))
    count = min(ASSEMBLED_PARTS, int(np.count_nonzero(parts.confidences >= WEAKEST_PART)))
    chosen = _choose(occurrences, count, connectedness * connect, IMAGE_COST * connect)
    strokes, sources, confidences = [], [], []
    for source in dict.fromkeys(occurrences.training_boxes[chosen].tolist()):
        own, one = chosen[occurrences.training_boxes[chosen] == source], training_boxes[source]
        for run, values in _runs(one.contours, occurrences.segments[own], parts.confidences[occurrences.parts[own]]):
            strokes.append(smooth(one.aligned(run, model_box), 2))
            sources.append(source)
            confidences.append(values)
    return Assembly(occurrences, connectedness, chosen, strokes, np.array(sources), confidences)


def _runs(contours: Contours, segments: np.ndarray, confidences: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The stretches of chains that pairs of segments cover, with the best confidence that covers each edgel."""
    best = np.zeros(len(contours.edgels))
    for spans, confidence in zip(contours.segments.spans[segments], confidences, strict=True):
        for start, stop in spans.reshape(-1, 2).tolist():
            best[start:stop] = np.maximum(best[start:stop], confidence)
    cuts = np.union1d(contours.chains.starts, np.flatnonzero(np.diff(best > 0)) + 1)
    return ((contours.edgels.points[a:b], best[a:b]) for a, b in pairwise(cuts) if best[a] > 0)


def find_occurrences(parts: Parts, pas: TrainingPas) -> Occurrences:
    part, which = np.nonzero(distances(parts.locations, pas.locations) < 3 * LOCATION_SPREAD)
    apart, flipped = (one[part, which] for one in compare(parts.descriptors, pas.descriptors))
    confidences = (
        pas.strengths[which]
        * (1 - apart / parts.threshold)
        * np.exp(-np.abs(np.log(parts.scales[part] / pas.scales[which])))
        * np.exp(-((parts.locations[part] - pas.locations[which]) ** 2).sum(axis=1) / (2 * LOCATION_SPREAD**2))
    )
    kept = confidences > WEAKEST_OCCURRENCE * confidences.max()
    segments = np.where(flipped[:, None], pas.segments[which, ::-1], pas.segments[which])
    return Occurrences(part[kept], pas.training_boxes[which][kept], segments[kept], confidences[kept])


def find_connectedness(occurrences: Occurrences, parts: int) -> np.ndarray:
    """Two parts are connected as far as their segments occur on the same segments of the training images."""
    one_way = np.zeros((2 * parts, 2 * parts), np.float32)
    for source in np.unique(occurrences.training_boxes):
        own = occurrences.training_boxes == source
        image_segments = np.unique(occurrences.segments[own].ravel(), return_inverse=True)[1].reshape(-1, 2)
        confidence = np.zeros((2 * parts, image_segments.max() + 1), np.float32)
        model_segments = 2 * occurrences.parts[own, None] + [0, 1]
        np.add.at(confidence, (model_segments, image_segments), occurrences.confidences[own, None])
        one_way += confidence @ np.sign(confidence).T
    equivalence = (one_way + one_way.T).reshape(parts, 2, parts, 2)
    connectedness = np.maximum(
        equivalence[:, 0, :, 0] + equivalence[:, 1, :, 1], equivalence[:, 0, :, 1] + equivalence[:, 1, :, 0]
    )
    np.fill_diagonal(connectedness, 0)
    return connectedness / max(connectedness.max(), 1e-12)


def _choose(occurrences: Occurrences, count: int, connectedness: np.ndarray, image_cost: float) -> np.ndarray:
    """Start from the most confident occurrence, then keep placing the part most connected to those placed."""
    waiting = np.unique(occurrences.parts)[:count].tolist()
    best = [occurrences.confidences[occurrences.parts == part].max() for part in waiting]
    pull = np.zeros(len(connectedness))
    pull[waiting] = 1e-9 * np.array(best)
    bonus = np.zeros((len(connectedness), occurrences.training_boxes.max() + 1))
    cost = np.full(bonus.shape[1], image_cost)
    chosen = []
    while waiting:
        part = waiting.pop(int(pull[waiting].argmax()))
        options = np.flatnonzero(occurrences.parts == part)
        places = occurrences.training_boxes[options]
        chosen.append(options[(occurrences.confidences[options] + bonus[part, places] - cost[places]).argmax()])
        source = occurrences.training_boxes[chosen[-1]]
        bonus[:, source] += connectedness[part]
        pull += connectedness[part]
        cost[source] = 0
    return np.array(chosen)
