"""Training the locator on the cells of sheets, by Adam, with ever harder background."""

from collections.abc import Sequence

import numpy as np

from shapestudio.compiled import kernel
from shapestudio.learning.recognition.cell_targets import BACKGROUND, UNKNOWN
from shapestudio.learning.recognition.sheets import STEP, Sheet
from shapestudio.networks.figure_finder import chances
from shapestudio.networks.objects import CHANCE, CHANNELS, GEOMETRY, LOOKS
from shapestudio.progress import Progress, Step
from shapestudio.recognition.locator import ANSWERS, NEIGHBOURS, PRIOR, Locator
from shapestudio.recognition.sightings import reach_overlaps

HIDDEN, REDUCED = 64, 16
"""Units of a hidden layer, and channels of a cell that its neighbours read."""
STEPS = 240, 40, 700
"""For one class, more for each further one, and the most."""
BATCH = 128
"""A step sees so many cells on objects, as many of any background, and as many of hard background."""
GENTLE_STEPS = 60
"""The first ones see no hard background, since that might be objects which have no box."""
MINING_EVERY, MINED, HARD = 60, 16_000, 1200
"""After so many steps, so many background cells are tried, and so many of them join the hard ones."""
AT_ONCE = 500
"""So many cells fit the processor's cache."""
RATE, DECAY, DROPPED = 0.006, 0.05, 0.1
"""Adam's greatest step, the weights' decay for a step of 1, and the share of the inputs that each step leaves out."""
WITHOUT_LOOKS = 0.3
"""The share of the cells that are shown without those channels, since new pictures may look quite different."""
GEOMETRY_WEIGHTS = np.array([0.7] * 6 + [0.4] * 2, np.float32)
"""Of the absolute errors, beside the classes' cross-entropy."""


class LocatorTrainer:
    """It works on standardised cells, and folds that into the weights in the end."""

    def __init__(self, sheets: Sequence[Sheet], classes: int) -> None:
        targets = [one.targets for one in sheets]
        self._rng, self._done = np.random.default_rng(0), 0
        self.steps = min(STEPS[0] + STEPS[1] * (classes - 1), STEPS[2])
        self._cells = np.concatenate([one.packed.reshape(-1, CHANNELS) for one in sheets])
        self._shapes = np.array([one.packed.shape[:2] for one in sheets])
        self._starts = np.r_[0, self._shapes.prod(axis=1).cumsum()]
        self._owners = np.concatenate([owners.ravel() for owners, _ in targets])
        self._objects, self._geometry = np.flatnonzero(self._owners >= 0), np.vstack([one for _, one in targets])
        self._classes, self._odds = _classes_and_odds(sheets, [owners for owners, _ in targets], classes)
        self._background = self._hard = self._known_background()
        drawn = np.r_[self._objects[self._draw_objects(1500)], self._rng.choice(self._background, 1500)]
        sample = self._cells[drawn] * STEP
        self._mean = sample.mean(axis=0)
        sample -= self._mean
        self._gain = 1 / (np.sqrt(np.einsum("ij,ij->j", sample, sample) / len(sample)) + np.float32(0.1))
        sample *= self._gain
        variances, directions = np.linalg.eigh(sample.T @ sample / len(sample))
        reduction = directions[:, -REDUCED:] / (variances[-REDUCED:] + 0.01) ** 0.35
        inputs = CHANNELS + len(NEIGHBOURS) * REDUCED
        first, second, last = (
            self._layer(*sides) for sides in ((inputs, HIDDEN), (HIDDEN,) * 2, (HIDDEN, ANSWERS + classes))
        )
        last *= 0.1
        last[-1, ANSWERS:] = -2
        self._net = Locator(reduction.astype(np.float32), first, second, last)
        folded = self.locator.reduction
        self._reduced, of_packed = np.empty((len(self._cells), REDUCED), np.float32), STEP * folded
        for start in range(0, len(self._cells), AT_ONCE):
            part = np.s_[start : start + AT_ONCE]
            np.matmul(self._cells[part].astype(np.float32), of_packed, out=self._reduced[part])
        self._reduced -= self._mean @ folded
        self._general = self._cells[:, CHANCE] * STEP
        self._general_geometry = self._cells[self._objects, GEOMETRY] * STEP
        self._moments = [np.zeros((3, *one.shape), np.float32) for one in (first, second, last)]

    @property
    def locator(self) -> Locator:
        net = self._net
        reduction, first = self._gain[:, None] * net.reduction, net.first.copy()
        first[:CHANNELS] *= self._gain[:, None]
        first[-1] -= np.r_[self._mean, np.tile(self._mean @ reduction, len(NEIGHBOURS))] @ first[:-1]
        return Locator(reduction, first, net.second.copy(), net.last.copy())

    def leave_out(self, sheet: int, cells: np.ndarray) -> None:
        """Where this mask (rows, columns) is set, the sheet's background is no longer known."""
        owners = self._owners[self._starts[sheet] : self._starts[sheet + 1]]
        owners[cells.ravel() & (owners == BACKGROUND)] = UNKNOWN

    def train(self, until: int, progress: Progress) -> None:
        self._background = self._known_background()
        objects = self._draw_objects((until - self._done, BATCH))
        for chosen in objects:
            if self._done >= GENTLE_STEPS and (self._done - GENTLE_STEPS) % MINING_EVERY == 0:
                self._mine()
            if self._done % 20 == 0:
                progress(Step("Learning where objects are", self._done, self.steps))
            self._done += 1
            self._step(chosen)

    def _known_background(self) -> np.ndarray:
        """Where objects cover everything, the cells between them must do."""
        known = np.flatnonzero(self._owners == BACKGROUND)
        return known if len(known) else np.argsort(self._cells[:, CHANCE], kind="stable")[:BATCH]

    def _draw_objects(self, count: int | tuple[int, int]) -> np.ndarray:
        return self._rng.choice(len(self._objects), count, p=self._odds)

    def _layer(self, inputs: int, outputs: int) -> np.ndarray:
        return self._rng.uniform(-(inputs**-0.5), inputs**-0.5, (inputs + 1, outputs)).astype(np.float32)

    def _inputs(self, cells: np.ndarray) -> np.ndarray:
        inputs = np.empty((len(cells), len(self._net.first) - 1), np.float32)
        sheets = np.searchsorted(self._starts, cells, side="right") - 1
        gains, offsets = STEP * self._gain, -self._mean * self._gain
        _gather(self._cells, gains, offsets, cells, self._starts[sheets], self._shapes[sheets], self._reduced, inputs)
        return inputs

    def _mine(self) -> None:
        """Half of those that are tried lie on things of any kind."""
        many = self._rng.choice(self._background, 4 * MINED)
        tried = np.unique(
            np.r_[many[: MINED // 2], many[np.argpartition(-self._general[many], MINED // 2)[: MINED // 2]]]
        )
        parts = np.array_split(tried, len(tried) // AT_ONCE + 1)
        outputs = np.vstack([self._net.outputs(self._inputs(part) @ self._net.first[:-1])[-1] for part in parts])
        logits = outputs[:, ANSWERS:].max(axis=1) + PRIOR * self._general[tried]
        earlier = self._hard[:HARD] if self._done > GENTLE_STEPS else self._hard[:0]
        self._hard = np.r_[tried[np.argsort(-logits, kind="stable")[:HARD]], earlier]

    def _step(self, chosen: np.ndarray) -> None:
        net, rng, objects = self._net, self._rng, self._objects[chosen]
        cells = np.concatenate(
            [objects, *(pool[rng.integers(len(pool), size=BATCH)] for pool in (self._background, self._hard))]
        )
        inputs = self._inputs(cells)
        inputs *= (rng.random(inputs.shape[1]) > DROPPED) / np.float32(1 - DROPPED)
        inputs[rng.random(len(inputs)) < WITHOUT_LOOKS, LOOKS] = 0
        first, second, outputs = net.outputs(inputs @ net.first[:-1])
        geometry, true = outputs[:BATCH, :ANSWERS] + self._general_geometry[chosen], self._geometry[chosen]
        slopes = np.zeros_like(outputs)
        slopes[:BATCH, :ANSWERS] = GEOMETRY_WEIGHTS * np.sign(geometry - true)
        slopes[:, ANSWERS:] = chances(outputs[:, ANSWERS:] + PRIOR * self._general[cells, None])
        slopes[:BATCH, ANSWERS:] -= self._classes[chosen] * reach_overlaps(geometry[:, :4], true[:, :4])[:, None]
        slopes[BATCH : 2 * BATCH] *= 2 if self._done > GENTLE_STEPS else 0.5
        slopes[2 * BATCH :] *= 1 if self._done > GENTLE_STEPS else 0.5
        at_second = slopes @ net.last[:-1].T
        within = at_second * (second > first)
        at_first = (at_second + within @ net.second[:-1].T) * (first > 0)
        rate = RATE * min(self._done / (0.1 * self.steps), (self.steps + 1 - self._done) / (0.9 * self.steps))
        layers = (net.first, inputs, at_first), (net.second, first, within), (net.last, second, slopes)
        unbiased = (1 - 0.98**self._done) ** 0.5 / (1 - 0.9**self._done)
        for (weights, given, slope), moments in zip(layers, self._moments, strict=True):
            np.matmul(given.T, slope, out=moments[0, :-1])
            slope.sum(axis=0, out=moments[0, -1])
            _adam(weights.ravel(), moments.reshape(3, -1), np.float32(1 - rate * DECAY), np.float32(rate * unbiased))


@kernel
def _gather(
    packed: np.ndarray,
    gains: np.ndarray,
    offsets: np.ndarray,
    cells: np.ndarray,
    starts: np.ndarray,
    shapes: np.ndarray,
    reduced: np.ndarray,
    inputs: np.ndarray,
) -> None:
    """Writes each cell's standardised channels, then its neighbours' reduced ones.

    `starts` and `shapes` are those of each cell's sheet.
    """
    width = reduced.shape[1]
    for i in range(len(cells)):
        own, row = packed[cells[i]], inputs[i]
        for channel in range(len(own)):
            row[channel] = np.float32(own[channel]) * gains[channel] + offsets[channel]
        rows, columns = shapes[i, 0], shapes[i, 1]
        y, x = divmod(cells[i] - starts[i], columns)
        for number in range(len(NEIGHBOURS)):
            down, across = NEIGHBOURS[number]
            other = reduced[
                starts[i] + min(max(y + down, 0), rows - 1) * columns + min(max(x + across, 0), columns - 1)
            ]
            part = row[len(own) + number * width :]
            for channel in range(width):
                part[channel] = other[channel]


@kernel
def _adam(weights: np.ndarray, moments: np.ndarray, kept: np.float32, rate: np.float32) -> None:
    """`moments` (3, n): the gradient, and the running means of it and of its square."""
    gradient, mean, square = moments[0], moments[1], moments[2]
    for i in range(len(weights)):
        # Without the tiny terms a dead unit's moments would sink to denormal numbers, which are slow.
        mean[i] += np.float32(0.1) * (gradient[i] - mean[i]) + np.float32(1e-20)
        square[i] += np.float32(0.02) * (gradient[i] * gradient[i] - square[i]) + np.float32(1e-12)
        weights[i] = kept * weights[i] - rate * mean[i] / np.sqrt(square[i])


def _classes_and_odds(
    sheets: Sequence[Sheet], owners: Sequence[np.ndarray], count: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each cell on an object: its classes, and how often it is drawn. Small objects and rare classes get more."""
    classes, odds = [], []
    for sheet, own in zip(sheets, owners, strict=True):
        table, figures = np.zeros((len(sheet.figures), count), bool), own[own >= 0]
        for row, figure in zip(table, sheet.figures, strict=True):
            row[list(figure.classes)] = True
        classes.append(table[figures])
        odds.append(np.bincount(figures)[figures] ** -0.6)
    table, weights = np.vstack(classes), np.concatenate(odds)
    weights /= np.sqrt(weights @ table)[table.argmax(axis=1)]
    return table, weights / weights.sum()
