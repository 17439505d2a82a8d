"""Training a view's window filter: its boxes against whatever else in the images looks most like them."""

import math
from collections.abc import Sequence
from itertools import cycle

import numpy as np

from shapestudio.detection.combined.scanning import CellFilter, describe
from shapestudio.detection.maps import find_peaks, search_sizes
from shapestudio.detection.template import Template
from shapestudio.features.cells import LEVEL_STEP, Cells
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.placement import Placement, Stance
from shapestudio.learning.examples import Example, each, spread
from shapestudio.learning.filters import FilterTrainer, Samples
from shapestudio.learning.lookalikes import Lookalikes
from shapestudio.learning.members import Member
from shapestudio.progress import Progress

JITTERS = 4
"""The fewest copies of each box: two from its crop and two from its scene."""
JITTER = (0.03, 0.03, 0.06, 0.04, 0.04)
"""Deviations of x and y in object sizes, of log size and log stretch, and of the angle."""
RANDOM_NEGATIVES = 500
"""Windows in all, for the first filter, which only has to find the hard ones."""
HARD_NEGATIVES = 600
"""Windows in all. The SVM's time grows with them, and few stay inside its margin."""
MINED_IMAGES = 32
"""The most that are scanned for negatives, so that learning time stops growing with the images."""
ENOUGH_SCANS = 120
"""Pairs of an image and a stance: three images at every angle and both ways."""
FEWEST_STANCES = 6
"""For each image. A class that does not turn has no more."""


def stances_to_scan(
    stances: Sequence[Stance], example: Example, images: int, rng: np.random.Generator, own: Sequence[Member] = ()
) -> list[Stance]:
    """One image's share of the stances, with those in which its `own` boxes lie.

    Clutter looks alike at every angle, so the images may divide the stances among them. An unfinished image gets them
    all, or its objects without a box would be missed, and learned as background.
    """
    if not example.finished:
        return list(stances)

    def misfit(member: Member, stance: Stance) -> tuple[bool, float]:
        return stance.mirrored != member.mirrored, -math.cos(stance.angle - member.angle)

    chosen = set(rng.permutation(len(stances))[: max(FEWEST_STANCES, ENOUGH_SCANS // images)].tolist())
    for member in own:
        best = min(misfits := [misfit(member, stance) for stance in stances])
        chosen.update(index for index, one in enumerate(misfits) if one == best)
    return [stances[index] for index in sorted(chosen)]


def jittered(placement: Placement, count: int, rng: np.random.Generator) -> list[Placement]:
    """The placement, and others as far from it as a search's nearest try would be."""
    moves = rng.normal(0, JITTER, (count - 1, 5))
    return [placement] + [
        Placement(
            placement.x + x * placement.size,
            placement.y + y * placement.size,
            placement.size * np.exp(zoom),
            placement.angle + turn,
            placement.mirrored,
            placement.stretch * np.exp(stretch),
        )
        for x, y, zoom, stretch, turn in moves.tolist()
    ]


def train_scanner(
    examples: Sequence[Example],
    members: Sequence[Member],
    template: Template,
    trainer: FilterTrainer,
    stances: Sequence[Stance],
    progress: Progress,
) -> tuple[CellFilter, Samples, dict[int, list[Box]]]:
    """The filter, what it was trained on, and by example the places that may be objects without a box."""
    box, grid = template.box, trainer.grid
    placements = {member.training_box: member.placement(box) for member in members}
    mined = spread(range(len(examples)), MINED_IMAGES)
    lookalikes = Lookalikes(template, members)

    def background(index: int, cells: Cells, tried: Sequence[Placement], suspects: Sequence[Box] = ()) -> Samples:
        boxes = [Box.around(one.stretched(box.corners)) for one in tried]
        clear = np.flatnonzero(examples[index].is_background(boxes, suspects))
        return trainer.samples([describe(cells, grid, tried[i]) for i in clear.tolist()], False, index)

    def first_samples(index: int) -> Samples:
        example, rng = examples[index], np.random.default_rng(index)
        cells, objects = example.scene.cells, []
        for training_box in (training_box for training_box in example.training_boxes if training_box in placements):
            # Both the image's own scale and the crop's are met in a search.
            sources = [training_box.contours.cells] + ([cells] if cells.frame.shows(training_box.box) else [])
            tries = jittered(placements[training_box], max(JITTERS, 24 // len(members)), rng)
            objects += [describe(source, grid, one) for source, one in zip(cycle(sources), tries)]
        sizes, region = search_sizes(cells.frame, box, LEVEL_STEP, stances), cells.frame.region
        count = min(RANDOM_NEGATIVES // len(mined), 100) if index in mined and len(sizes) else 0
        places = rng.uniform(region[:2], region[2:], (count, 2))
        tries = [stances[int(rng.integers(len(stances)))].at(x, y, rng.choice(sizes)) for x, y in places]
        return Samples.joined([trainer.samples(objects, True, index), background(index, cells, tries)])

    def hard_samples(index: int) -> tuple[Samples, list[Box]]:
        cells = examples[index].scene.cells
        most = min(HARD_NEGATIVES // len(mined), 60) + len(examples[index].boxes) + 3
        share = stances_to_scan(stances, examples[index], len(mined), np.random.default_rng((index, 1)))
        peaks = find_peaks(scanner.scan(cells, share), [box], most=most, overlap=0.5, above=-1)
        suspects = [peak.box for peak in lookalikes.among(peaks, examples[index])]
        return background(index, cells, [peak.placement for peak in peaks], suspects), suspects

    first = Samples.joined(list(each(first_samples, range(len(examples)), "Describing windows", progress)))
    scanner = trainer.train(first)
    hard, suspects = zip(*each(hard_samples, mined, "Finding hard negatives", progress), strict=True)
    samples = Samples.joined([first, *hard])
    return trainer.train(samples), samples, dict(zip(mined, suspects, strict=True))
