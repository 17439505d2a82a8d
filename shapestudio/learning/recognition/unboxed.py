"""Objects that have no box. They must not be learned as background."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from shapestudio.detection.maps import suppress
from shapestudio.geometry.boxes import overlaps
from shapestudio.learning.examples import lie_apart
from shapestudio.learning.recognition.cell_targets import cells_under
from shapestudio.learning.recognition.close_ups import CloseUp, described
from shapestudio.learning.recognition.judge_training import PLAIN, Samples, standardising
from shapestudio.learning.recognition.photographs import Photograph
from shapestudio.learning.recognition.sheets import Sheet
from shapestudio.networks.looks import LOOKS_NETWORK
from shapestudio.networks.objects import CHANCE, GEOMETRY
from shapestudio.progress import Progress
from shapestudio.recognition.judge import resemblances
from shapestudio.recognition.locator import Locator
from shapestudio.recognition.recogniser import sightings_in
from shapestudio.recognition.sightings import Sightings

SUSPECT = 0.15
"""A chance. In an unfinished image, what a first locator gives more may be an object."""
LIKELY = 0.35
"""The same in an image that is said to be finished."""
A_THING = 0.45
"""And so may whatever the object network gives more, if it has about an object's size."""
LOOKED_AT = 48
"""The likeliest places without a box get a close-up."""
UNLIKE = 2.0
"""Times the squared distance from a boxed object to its nearest fellow. What lies further off is surely none."""
FELLOWS = 4
"""Boxes. Fewer say little of how far objects differ, so twice that distance is needed."""
LEAST_DISTANCE, LONE_DISTANCE = 0.15, 0.5
"""That distance is taken to be at least the first, and the second if there are no fellows. In the kernel's units."""
OUTNUMBERING = 2, 5
"""Whatever its file says, an image with so many times more look-alikes than boxes, and so many, is not finished."""


@dataclass(frozen=True, eq=False)
class Unboxed:
    open: np.ndarray
    """For each photograph: it may hold objects without a box."""
    counts: dict[str, int]
    """By the name of each that was said to be finished but is not, about how many."""
    unlike: list[CloseUp]
    """Places in those that are surely no object."""


def sightings_on(sheets: Sequence[Sheet], locator: Locator | None, floor: float) -> Sightings:
    """On one photograph's levels. Without a locator, the things that the object network finds."""
    found = []
    for sheet in sheets:
        assert sheet.tile is not None
        cells = sheet.cells
        answers = locator.answer(cells) if locator else (cells[..., [CHANCE]], cells[..., GEOMETRY])
        found.append(sightings_in(sheet.tile, cells, *answers, floor))
    return Sightings.joined(found).merged()


def find_unboxed(
    photographs: Sequence[Photograph], sighted: Sequence[Sightings], boxed: Samples, progress: Progress
) -> Unboxed:
    """`sighted` is by a first locator. `boxed` holds the objects' close-ups, and some misplaced ones."""
    spare = []
    for photograph, found in zip(photographs, sighted, strict=True):
        free = lie_apart(found.boxes, photograph.occupied) & (
            overlaps(found.boxes, photograph.others).max(axis=1, initial=0) < 0.5
        )
        found = found[free & (found.best > (LIKELY if photograph.finished else SUSPECT))]
        spare.append(found[np.array(suppress(found.boxes, found.best, overlap=0.3, inside=0.6), int)])
    needed = [max(OUTNUMBERING[0] * len(one.occupied), OUTNUMBERING[1]) for one in photographs]
    doubted = [
        i for i, one in enumerate(photographs) if not one.finished or (one.figures and len(spare[i]) >= needed[i])
    ]
    share, classes = max(LOOKED_AT // max(len(doubted), 1), 4), boxed.classes.shape[1]
    # An even sample of the likeliest says how many of them are alike.
    pools = {i: spare[i][: max(share, 3 * needed[i])] for i in doubted}
    looked = [
        CloseUp(i, extent, np.zeros(classes))
        for i, pool in pools.items()
        for extent in pool.extents[:: max(len(pool) // share, 1)][:share]
    ]
    distances = _distances(described(looked, photographs, LOOKS_NETWORK.name, progress), boxed)
    sources, is_open, counts = (
        np.array([one.photograph for one in looked]),
        np.array([not one.finished for one in photographs]),
        {},
    )
    for i, pool in pools.items():
        if photographs[i].finished and (alike := np.mean(distances[sources == i] < 1.2)) * len(pool) >= needed[i]:
            is_open[i], counts[photographs[i].name] = True, round(alike * len(pool))
    knows_fellows = sum(len(one.figures) for one in photographs) >= FELLOWS
    unlike = [
        one
        for one, distance in zip(looked, distances, strict=True)
        if is_open[one.photograph] and distance > UNLIKE * (1 if knows_fellows else 2)
    ]
    return Unboxed(is_open, counts, unlike)


def doubtful_cells(
    sheet: Sheet, locator: Locator, lengths: tuple[float, float], unlike: Sequence[CloseUp]
) -> np.ndarray:
    """A mask of the sheet's cells. `lengths` bound the objects' longer sides, in the photograph's pixels."""
    cells = sheet.cells
    own = locator.answer(cells)[0].max(axis=2) > np.log(SUSPECT / (1 - SUSPECT))
    length = 48 * np.exp(np.minimum(cells[..., GEOMETRY.stop - 2], 3)) / np.hypot(*sheet.to_sheet[:, 0])
    things = (
        (cells[..., CHANCE] > np.log(A_THING / (1 - A_THING)))
        & (length > lengths[0] / 1.5)
        & (length < lengths[1] * 1.5)
    )
    doubtful = cv2.dilate((own | things).astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
    for one in unlike:
        if one.photograph == sheet.photograph:
            left, top, right, bottom = box = sheet.box_of(one.extent[:4])
            if max(box.width, box.height) < 2 * lengths[1] * np.hypot(*sheet.to_sheet[:, 0]):
                doubtful[cells_under(box.grown(-min(right - left, bottom - top) / 4))] = False
    return doubtful


def _distances(descriptions: np.ndarray, boxed: Samples) -> np.ndarray:
    """From each to the nearest close-up of an object, over the usual distance between two objects."""
    centre, scales = standardising(np.vstack([boxed.descriptions, descriptions]), LOOKS_NETWORK.name)
    is_object = boxed.classes.any(axis=1)
    objects, groups = ((boxed.descriptions[is_object] - centre) * scales), boxed.groups[is_object]
    among = -np.log(resemblances(objects, objects))[boxed.moves[is_object] == PLAIN]
    nearest = np.where(groups[boxed.moves[is_object] == PLAIN, None] == groups, np.inf, among).min(axis=1)
    usual = max(float(np.median(nearest)), LEAST_DISTANCE) if np.isfinite(nearest).all() else LONE_DISTANCE
    return -np.log(resemblances((descriptions - centre) * scales, objects).max(axis=1)) / usual
