"""What the classes that were learned together share: the locator, and the judges of what it finds."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from shapestudio.errors import require
from shapestudio.features.analysed import AnalysedImage
from shapestudio.features.frames import Frame
from shapestudio.lazy import lazy
from shapestudio.networks.objects import OBJECT_NETWORK
from shapestudio.progress import Progress, Step, silent
from shapestudio.recognition.box_fitter import BoxFitter
from shapestudio.recognition.judge import Judge
from shapestudio.recognition.levels import Tile, searched_pixels, tiles_of
from shapestudio.recognition.locator import Locator
from shapestudio.recognition.reductions import Reductions
from shapestudio.recognition.sightings import SAME_OBJECT, Sightings

FLOOR = 0.06
"""Cells with a lower chance say nothing."""

SURE, NEAR_THE_LIMIT = 0.5, 28
"""A chance, and working pixels. An object so sure and so short says that shorter ones may be there too."""

Watcher = Callable[[Frame, np.ndarray], None]
"""It is given each tile's logits."""


@dataclass(frozen=True, eq=False)
class Recogniser:
    network: str
    locator: Locator
    judges: tuple[Judge, ...]
    """The small networks' first."""
    box_fitter: BoxFitter | None = None

    def __post_init__(self) -> None:
        require(self.network == OBJECT_NETWORK.name, "the name of the object network")
        require({one.weights.shape[1] for one in self.judges} == {self.locator.classes}, "the list of judges")
        require(
            self.box_fitter is None or self.box_fitter.network in (self.network, self.judges[-1].network),
            "the box fitter",
        )

    @lazy
    def key(self) -> bytes:
        """The same for the copies that several classes hold."""
        return hashlib.sha256(self.locator.last.tobytes() + self.judges[-1].weights.tobytes()).digest()

    def locate(
        self,
        image: AnalysedImage,
        pixels: Reductions,
        lengths: tuple[float, float],
        same: float = SAME_OBJECT,
        progress: Progress = silent,
        watch: Watcher | None = None,
    ) -> Sightings:
        """Objects down to the first length in pixels; and to the second, unless those found are all far longer.

        Boxes that overlap by more than `same` are merged.
        """
        sides, required = searched_pixels(image.size, *lengths)
        levels, done = [tiles_of(image.size, side) for side in sides], 0
        found: list[Sightings] = []
        for number, tiles in enumerate(levels):
            if number >= required and _all_longer(Sightings.joined(found).merged(), NEAR_THE_LIMIT * sides[number - 1]):
                break
            for tile in tiles:
                progress(Step("Searching", done, sum(map(len, levels))))
                cells, done = image.recall((self.network, tile.frame), partial(_cells, pixels, tile.frame)), done + 1
                logits, geometry = self.locator.answer(cells)
                if watch:
                    watch(tile.frame, logits)
                found.append(sightings_in(tile, cells, logits, geometry, same=same))
        return Sightings.joined(found).merged(same)


def sightings_in(
    tile: Tile,
    cells: np.ndarray,
    logits: np.ndarray,
    geometry: np.ndarray,
    floor: float = FLOOR,
    same: float = SAME_OBJECT,
) -> Sightings:
    found = Sightings.of_cells(cells, logits, geometry, floor, tile.frame).merged(same)
    return found[tile.own.contains((found.boxes[:, :2] + found.boxes[:, 2:]) / 2)]


def _all_longer(found: Sightings, length: float) -> bool:
    sure = found.lengths[found.best > SURE]
    return bool(len(sure) and sure.min() > length)


def _cells(pixels: Reductions, frame: Frame) -> np.ndarray:
    return OBJECT_NETWORK.run(pixels.cut(frame))
