"""Choosing the close-ups from which a judge learns, and describing them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import cv2
import numpy as np

from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.learning.examples import each
from shapestudio.learning.recognition.judge_training import MIRRORED, PLAIN, RECOLOURED, TURNED, Samples
from shapestudio.learning.recognition.photographs import Figure, Photograph, in_turn
from shapestudio.learning.recognition.recolouring import recolouring
from shapestudio.learning.recognition.sheets import TURNED_SHARE, Sheet
from shapestudio.progress import Progress
from shapestudio.recognition.judge import PROPORTIONS, proportions
from shapestudio.recognition.looks import DESCRIBERS
from shapestudio.recognition.reductions import Reductions
from shapestudio.recognition.sightings import BOX, SIDES

OBJECTS, MOST_OF_A_CLASS = 400, 80
"""Close-ups of objects, in all and of one class. Each costs a pass of the network."""
JITTER = 0.04
"""Of a box's sides: about how far the locator misses them."""
SIZE_JITTER = 0.15
"""Of the logarithm of an object's size, as it is told to the judge: the next photograph may be taken from elsewhere."""
MISPLACED = 0.4
"""A box that overlaps every object by less is wrong."""


@dataclass(frozen=True, eq=False)
class CloseUp:
    photograph: int
    extent: np.ndarray
    classes: np.ndarray
    """As `Samples` has them."""
    subject: object = None
    """The same for all close-ups of one object."""
    move: int = PLAIN
    to_image: np.ndarray | None = None
    """(2, 2), if it was moved."""
    heap: Sheet | None = None
    """If it is cut from there, and not from the photograph."""
    zoom: float = 1.0
    """By which its size is to be divided."""
    colours: np.ndarray | None = None
    """A `recolouring`."""


def class_row(figure: Figure, count: int) -> np.ndarray:
    return np.isin(np.arange(count), figure.classes).astype(float)


def object_close_ups(
    photographs: Sequence[Photograph], recoloured: Sequence[float], rng: np.random.Generator
) -> list[CloseUp]:
    close_ups = []
    for number, (index, figure, times) in enumerate(in_turn(photographs, OBJECTS, MOST_OF_A_CLASS, rng)):
        move = PLAIN if not times else TURNED if rng.random() < TURNED_SHARE else (PLAIN, MIRRORED)[times % 2]
        angle = (rng.uniform(0, 360) if rng.random() < 0.7 else 180) if move == TURNED else 0
        mirror = -1 if move == MIRRORED or (move == TURNED and number % 2) else 1
        linear = cv2.getRotationMatrix2D((0, 0), angle, 1)[:, :2] * (mirror, 1)
        extent, zoom = figure.moved(np.column_stack([linear, (0, 0)])).extent.copy(), 1.0
        if times:
            extent[BOX] += rng.normal(0, JITTER, 4) * np.tile(extent[2:4] - extent[:2], 2)
            extent[SIDES] *= np.exp(rng.normal(0, 1.5 * JITTER, 2))
            zoom = float(np.exp(rng.normal(0, SIZE_JITTER)))
        colours = recolouring(rng) if times and rng.random() < recoloured[figure.classes[0]] else None
        classes, move = class_row(figure, len(recoloured)), move if colours is None else RECOLOURED
        close_ups.append(CloseUp(index, extent, classes, figure, move, linear.T, zoom=zoom, colours=colours))
    return close_ups


def misplaced_close_ups(
    photographs: Sequence[Photograph], count: int, recoloured: Sequence[float], rng: np.random.Generator
) -> list[CloseUp]:
    """Beside an object, around it and more, or on a part of it. These are wrong in unfinished images too."""
    close_ups = []
    for index, figure, _ in in_turn(photographs, count, count, rng):
        (zoom, apart), way = ((1, 0.6), (2, 0.4), (0.5, 0.25))[rng.integers(3)], rng.uniform(0, 2 * np.pi)
        sides = np.array([figure.box.width, figure.box.height])
        box = Box.centred(*(figure.box.centre + apart * sides * (np.cos(way), np.sin(way))), *(zoom * sides))
        if overlaps(box, photographs[index].occupied).max() < MISPLACED:
            extent = np.r_[box, figure.extent[4:8] * (1, 1, zoom, zoom)]
            colours = recolouring(rng) if rng.random() < recoloured[figure.classes[0]] else None
            close_ups.append(CloseUp(index, extent, np.zeros(len(recoloured)), colours=colours))
    return close_ups


def described(
    close_ups: Sequence[CloseUp], photographs: Sequence[Photograph], network: str, progress: Progress
) -> np.ndarray:
    """float32 (n, d)."""
    describer = DESCRIBERS[network]
    rows = np.empty((len(close_ups), sum(describer.lengths) + PROPORTIONS), np.float32)

    def describe(indices: list[int]) -> None:
        photograph = photographs[close_ups[indices[0]].photograph]
        whole, cuts = photograph.read(), []
        for index in indices:
            one = close_ups[index]
            image = whole if one.heap is None or one.heap.heap is None else Reductions(one.heap.heap)
            cuts.append(describer.close_up(image, one.extent, one.to_image, one.colours))
            rows[index, -PROPORTIONS:] = proportions(one.extent[None], one.zoom * max(photograph.size))
        rows[indices, :-PROPORTIONS] = describer.describe(cuts)

    order = sorted(range(len(close_ups)), key=lambda index: close_ups[index].photograph)
    by_photograph = (list(own) for _, own in groupby(order, lambda index: close_ups[index].photograph))
    batches = [own[start : start + 24] for own in by_photograph for start in range(0, len(own), 24)]
    list(each(describe, batches, "Describing close-ups", progress))
    return rows


def samples_of(close_ups: Sequence[CloseUp], descriptions: np.ndarray) -> Samples:
    numbers: dict[object, int] = {}
    groups = [numbers.setdefault(one.subject or one, len(numbers)) for one in close_ups]
    classes, moves = np.array([one.classes for one in close_ups]), np.array([one.move for one in close_ups])
    return Samples(descriptions, classes, np.array(groups), moves)
