"""From photographs to a recogniser."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

import numpy as np

from shapestudio.learning.examples import each, spread
from shapestudio.learning.recognition import close_ups as chosen
from shapestudio.learning.recognition.box_fitter_training import train_box_fitter
from shapestudio.learning.recognition.close_ups import CloseUp, described, samples_of
from shapestudio.learning.recognition.hard_cases import false_alarms, from_heaps, told_apart, with_strangers
from shapestudio.learning.recognition.judge_training import MIRRORED, PLAIN, train_judge
from shapestudio.learning.recognition.locator_training import GENTLE_STEPS, LocatorTrainer
from shapestudio.learning.recognition.photographs import Figure, Photograph, in_turn
from shapestudio.learning.recognition.recolouring import recoloured_shares
from shapestudio.learning.recognition.sheets import Sheet, blank_sheets, level_sheets, view_sheet
from shapestudio.learning.recognition.unboxed import SUSPECT, doubtful_cells, find_unboxed, sightings_on
from shapestudio.networks.looks import LOOKS_NETWORK
from shapestudio.networks.objects import OBJECT_NETWORK
from shapestudio.parallel import meanwhile
from shapestudio.progress import Progress
from shapestudio.recognition.box_fitter import BoxFitter
from shapestudio.recognition.locator import Locator
from shapestudio.recognition.looks import DINO
from shapestudio.recognition.recogniser import Recogniser
from shapestudio.recognition.sightings import SIDES, Sightings

VIEWS = 220, 16, 360
"""Varied views of the objects, from which the locator learns: for one class, more for each further one, the most."""
LEVELS_WORTH = 5
"""Views. A photograph that is learned from as a whole shows its objects at several sizes, and replaces so many."""
MISPLACEMENTS = 36
"""Close-ups of boxes that lie badly on an object."""
SEARCHED = 16
"""Photographs. So many are learned from as a whole, for their clutter."""
OPENNESS = (4, 20), (0.35, 0)
"""From the number of objects to the locator's. A few teach too little to rule anything out."""
SLENDER = 4.0
"""Length over width. A thinner object is as hard to see as a shorter one of this build."""
LONG = 96
"""Pixels. Shorter objects show too little for DINOv2 or a box fitter to add anything."""
DINO_CLOSE_UPS = 110
"""Of objects, and as many others. Each costs ten times a small one."""


@dataclass(frozen=True, eq=False)
class Taught:
    recogniser: Recogniser
    smallest: float
    """The length of a small object, over its image's."""
    photographs: Sequence[Photograph]
    close_ups: Sequence[CloseUp]
    held_out: np.ndarray
    """(judges, close-ups, classes): the verdicts of judges that had not seen the object. NaN where there is none."""
    unboxed: dict[str, int]
    """By the name of each image that was said to be finished but is not, about how many objects have no box."""


def teach(photographs: Sequence[Photograph], classes: int, large: bool, progress: Progress) -> Taught:
    """With `large`, DINOv2 may judge too."""
    OBJECT_NETWORK.require()
    LOOKS_NETWORK.require()
    are_long = np.median([one.length for photograph in photographs for one in photograph.figures]) >= LONG
    rng, small = np.random.default_rng(0), LOOKS_NETWORK.name
    smallest = _smallest(photographs)
    levels = _levels(photographs, smallest / 1.5, progress)
    recoloured = recoloured_shares(photographs, classes)
    views = _views(photographs, sum(bool(photographs[i].figures) for i in levels), recoloured, rng, progress)
    sheets = [*(sheet for own in levels.values() for sheet in own), *views]
    close_ups = chosen.object_close_ups(photographs, recoloured, rng)
    close_ups += chosen.misplaced_close_ups(photographs, MISPLACEMENTS, recoloured, rng)

    def sighted(locator: Locator | None, floor: float, progress: Progress) -> list[Sightings]:
        on_levels = partial(sightings_on, locator=locator, floor=floor)
        found = dict(zip(levels, each(on_levels, list(levels.values()), "Trying the model", progress), strict=True))
        nothing = next(iter(found.values()))[:0]
        return [found.get(index, nothing) for index in range(len(photographs))]

    def without_a_locator(progress: Progress) -> tuple[BoxFitter | None, list[Sightings]]:
        network = DINO if large else OBJECT_NETWORK.name
        fitter = train_box_fitter(photographs, network, np.random.default_rng(1), progress) if are_long else None
        return fitter, sighted(None, 0.3, progress)

    # The locator trains on one core, which leaves the others to what does not need it.
    with meanwhile(partial(described, close_ups, photographs, small)) as beside:
        trainer = LocatorTrainer([*sheets, *blank_sheets()], classes)
        trainer.train(GENTLE_STEPS, progress)
        descriptions, first = beside(progress), trainer.locator
    suspects = sighted(first, SUSPECT, progress)
    unboxed = find_unboxed(photographs, suspects, samples_of(close_ups, descriptions), progress)
    for number, sheet in enumerate(sheets):
        if unboxed.open[sheet.photograph]:
            lengths = [one.length for one in photographs[sheet.photograph].figures] or [0, np.inf]
            trainer.leave_out(number, doubtful_cells(sheet, first, (min(lengths), max(lengths)), unboxed.unlike))
    with meanwhile(without_a_locator) as rest:
        trainer.train(trainer.steps, progress)
        box_fitter, things = rest(progress)

    objects = sum(len(one.figures) for one in photographs)
    locator = replace(trainer.locator, openness=float(np.interp(objects, *OPENNESS)))
    more = false_alarms(photographs, sighted(locator, 0.015, progress), things, unboxed, classes, rng)
    more += told_apart(photographs, classes) + from_heaps(views, locator, unboxed, photographs, progress)
    close_ups, descriptions = close_ups + more, np.vstack([descriptions, described(more, photographs, small, progress)])
    judge, verdicts = train_judge(with_strangers(samples_of(close_ups, descriptions), rng), small)
    verdicts = verdicts[: len(close_ups)]
    judges, held_out = [judge], [verdicts]
    if large and are_long:
        rows = _worth_dino(close_ups, verdicts)
        some = [close_ups[row] for row in rows]
        judge, verdicts = train_judge(samples_of(some, described(some, photographs, DINO, progress)), DINO)
        judges, held_out = [*judges, judge], [*held_out, np.full_like(held_out[0], np.nan)]
        held_out[1][rows] = verdicts
    recogniser = Recogniser(OBJECT_NETWORK.name, locator, tuple(judges), box_fitter)
    return Taught(recogniser, smallest, photographs, close_ups, np.array(held_out), unboxed.counts)


def _smallest(photographs: Sequence[Photograph]) -> float:
    """A thin object counts as short, since it too needs a fine level."""
    shares = [
        (figure.classes[0], min(figure.length, SLENDER * figure.extent[SIDES][1]) / max(one.size))
        for one in photographs
        for figure in one.figures
    ]
    columns, lengths = np.transpose(shares)
    usual = min(np.median(lengths[columns == column]) for column in np.unique(columns))
    return float(min(np.quantile(lengths, 0.1), 1.3 * usual, 1))


def _levels(photographs: Sequence[Photograph], smallest: float, progress: Progress) -> dict[int, list[Sheet]]:
    """A third of the room is kept for photographs without objects."""
    having, bare = ([i for i, one in enumerate(photographs) if bool(one.figures) == has] for has in (True, False))
    bare = spread(bare, max(SEARCHED // 3, SEARCHED - len(having)))
    indices = spread(having, SEARCHED - len(bare)) + bare
    sheets = each(lambda i: level_sheets(photographs[i], i, smallest), indices, "Finding things of any kind", progress)
    return dict(zip(indices, sheets, strict=True))


def _views(
    photographs: Sequence[Photograph],
    searched: int,
    recoloured: Sequence[float],
    rng: np.random.Generator,
    progress: Progress,
) -> list[Sheet]:
    count = min(VIEWS[0] + VIEWS[1] * (len(recoloured) - 1) - LEVELS_WORTH * searched, VIEWS[2])
    wanted = sorted(in_turn(photographs, count, count, rng), key=lambda one: one[0])
    by_photograph = [(index, [one[1] for one in own]) for index, own in groupby(wanted, lambda one: one[0])]
    batches = [
        (index, start, own[start : start + 10]) for index, own in by_photograph for start in range(0, len(own), 10)
    ]

    def make(batch: tuple[int, int, list[Figure]]) -> list[Sheet]:
        index, start, figures = batch
        image, own_rng = photographs[index].read(), np.random.default_rng((index, start))
        return [
            view_sheet(photographs[index], index, image, figure, recoloured[figure.classes[0]], own_rng)
            for figure in figures
        ]

    return [sheet for some in each(make, batches, "Varying the objects", progress) for sheet in some]


def _worth_dino(close_ups: Sequence[CloseUp], verdicts: np.ndarray) -> list[int]:
    """Objects as they were photographed or mirrored, and the clutter that the small judge found hardest."""
    plain = [row for row, one in enumerate(close_ups) if one.move in (PLAIN, MIRRORED) and one.colours is None]
    objects = [row for row in plain if close_ups[row].subject]
    others = sorted(set(plain) - set(objects), key=lambda row: (-np.nan_to_num(verdicts[row]).max(), row))
    half = DINO_CLOSE_UPS // 2
    return spread(objects, DINO_CLOSE_UPS) + others[:half] + spread(others[half:], half)
