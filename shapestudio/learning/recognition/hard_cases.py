"""The close-ups that a judge needs most: what the locator gets wrong, what the user ruled out, and heaps."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shapestudio.features.frames import Frame
from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.learning.examples import each, lie_apart, spread
from shapestudio.learning.recognition.close_ups import MISPLACED, CloseUp, class_row
from shapestudio.learning.recognition.judge_training import IN_A_HEAP, PLAIN, Samples
from shapestudio.learning.recognition.photographs import Photograph
from shapestudio.learning.recognition.sheets import SIDE, Sheet
from shapestudio.learning.recognition.unboxed import Unboxed
from shapestudio.progress import Progress
from shapestudio.recognition.judge import SIZE_COLUMN
from shapestudio.recognition.locator import Locator
from shapestudio.recognition.sightings import Sightings, plain_extent
from shapestudio.resources import resource

FALSE_ALARMS = 160, 30, 220
"""The most close-ups of them: for one class, more for each further one, and for any number."""
OTHER_OBJECTS, REJECTIONS, HEAPED = 80, 100, 40
"""The most close-ups of each of the other kinds."""
REJECTED = -0.8
"""The verdict that is learned for a rejected proposal. All else spoke for it, so 0 would not outweigh that."""
STRANGERS = "strangers-2.npy"
"""What `training/describe_strangers.py` makes."""
THING_WORTH = 0.12
"""A thing of any kind is less worth a close-up than what the locator gives the same chance."""


def with_strangers(samples: Samples, rng: np.random.Generator) -> Samples:
    """With things of all sorts as none of the classes, or else any thing on the same ground would pass for one."""
    strangers = np.load(resource(STRANGERS)).astype(np.float32)
    # Their sizes must not give them away.
    strangers[:, SIZE_COLUMN] = rng.choice(
        samples.descriptions[(samples.classes == 1).any(axis=1), SIZE_COLUMN], len(strangers)
    )
    return Samples(
        np.vstack([samples.descriptions, strangers]),
        np.vstack([samples.classes, np.zeros((len(strangers), samples.classes.shape[1]))]),
        np.r_[samples.groups, samples.groups.max() + 1 + np.arange(len(strangers))],
        np.r_[samples.moves, np.full(len(strangers), PLAIN)],
    )


def false_alarms(
    photographs: Sequence[Photograph],
    sighted: Sequence[Sightings],
    things: Sequence[Sightings],
    unboxed: Unboxed,
    classes: int,
    rng: np.random.Generator,
) -> list[CloseUp]:
    """Where objects may lack their box, only what lies on a boxed one, or is much larger, is surely wrong."""
    wrong = []
    for index, photograph in enumerate(photographs):
        boxes = [one.box for one in photograph.figures]
        for found, worth in ((sighted[index], 1.0), (things[index], THING_WORTH)):
            overlap = overlaps(found.boxes, boxes).max(axis=1, initial=0)
            is_wrong = (overlap < MISPLACED) & lie_apart(found.boxes, photograph.unknown)
            if unboxed.open[index]:
                is_wrong &= (overlap > 0.2) | (
                    found.lengths > 3 * max((one.length for one in photograph.figures), default=np.inf)
                )
            ranks = worth * found.best[is_wrong] * rng.uniform(0.5, 1, is_wrong.sum())
            wrong += [(rank, index, extent) for rank, extent in zip(ranks, found.extents[is_wrong], strict=True)]
    wrong.sort(key=lambda one: -one[0])
    most = min(FALSE_ALARMS[0] + FALSE_ALARMS[1] * (classes - 1), FALSE_ALARMS[2])
    return unboxed.unlike + [CloseUp(index, extent, np.zeros(classes)) for _, index, extent in wrong[:most]]


def told_apart(photographs: Sequence[Photograph], classes: int) -> list[CloseUp]:
    """What the user has said is none of a class: the objects of other classes, and rejected proposals."""
    others, rejected = [], []
    for index, photograph in enumerate(photographs):
        apart = overlaps(photograph.others, photograph.occupied).max(axis=1, initial=0) < MISPLACED
        others += [
            (index, box, np.zeros(classes)) for box, is_apart in zip(photograph.others, apart, strict=True) if is_apart
        ]
        for column, box in photograph.rejected:
            known = photograph.finished and overlaps(box, photograph.occupied).max(initial=0) < MISPLACED
            rejected.append((index, box, np.where(np.arange(classes) == column, REJECTED, 0 if known else np.nan)))
    told = spread(others, OTHER_OBJECTS) + spread(rejected, REJECTIONS)
    return [CloseUp(index, plain_extent(box), row) for index, box, row in told]


def from_heaps(
    views: Sequence[Sheet], locator: Locator, unboxed: Unboxed, photographs: Sequence[Photograph], progress: Progress
) -> list[CloseUp]:
    """What the locator finds where objects were laid on each other: hidden objects, and boxes that span two."""

    def sighted(sheet: Sheet) -> Sightings:
        cells = sheet.cells
        return Sightings.of_cells(cells, *locator.answer(cells), 0.1, Frame(Box(0, 0, SIDE, SIDE), 1)).merged()

    heaps, right, wrong = [one for one in views if one.laid], [], []
    for sheet, found in zip(heaps, each(sighted, heaps, "Trying the model", progress), strict=True):
        overlap, zoom = (
            overlaps(found.boxes, [one.box for one in sheet.figures]),
            float(np.hypot(*sheet.to_sheet[:, 0])),
        )
        on_heap = overlap[:, -sheet.laid :].max(axis=1, initial=0) > 0.05
        nothing = CloseUp(
            sheet.photograph, np.empty(0), np.zeros(locator.classes), move=IN_A_HEAP, heap=sheet, zoom=zoom
        )
        for row in np.flatnonzero(on_heap & (found.lengths > min(40, 30 * zoom))):
            figure, one = sheet.figures[overlap[row].argmax()], replace(nothing, extent=found.extents[row])
            if overlap[row].max() > 0.7:
                right.append(replace(one, classes=class_row(figure, locator.classes), subject=figure.original))
            elif (
                0.15 < overlap[row].max() < MISPLACED
                and not unboxed.open[sheet.photograph]
                and not photographs[sheet.photograph].unknown
            ):
                wrong.append(one)
    return spread(right, HEAPED) + spread(wrong, HEAPED // 2)
