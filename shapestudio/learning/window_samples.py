"""The windows of one training image that the window detector learns to accept and to reject."""

from dataclasses import dataclass

import numpy as np

from shapestudio.detection.maps import SIZE_STEP, search_sizes
from shapestudio.detection.window.model import WindowModel
from shapestudio.detection.window.tiles import Bag, Tiling
from shapestudio.features.codebook import Codebook
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.placement import Placement
from shapestudio.learning.examples import Example

COPIES = 4
"""Of each box, moved as far as the sliding window's steps can miss it."""
SHIFT = 0.025
"""The deviation of a copy's place, in object sizes."""
RESIZE = 0.05
"""The deviation of the logarithm of a copy's size."""
RANDOM_WINDOWS = 10
"""For each image. They only start the SVM off, and mining finds the ones that matter."""
MISPLACED_WINDOWS = 6
"""Around each box, so that the score falls off beside an object."""
SUSPECT = -0.3
"""In an unfinished image, a window with a higher SVM value may be an object that has no box yet."""


@dataclass(frozen=True, eq=False)
class Sampler:
    example: Example
    bag: Bag
    tiling: Tiling

    def positives(self, codebook: Codebook, rng: np.random.Generator) -> list[np.ndarray]:
        """Each box as a search would see it: in the whole image, or close up if it is too small to show there."""
        described = []
        for training_box in self.example.training_boxes:
            shows = self.example.scene.frame.shows(training_box.box)
            bag = self.bag if shows else Bag.of(training_box.contours, codebook)
            true = Placement.fitting(self.tiling.box, training_box.box)
            described.append(self.tiling.describe(bag, true))
            for copy in range(1, COPIES):
                stretch = 1.0 if copy % 2 else true.stretch
                described.append(self.tiling.describe(bag, _moved(true, SHIFT, RESIZE, stretch, rng)))
        return described

    def first_negatives(self, rng: np.random.Generator) -> list[np.ndarray]:
        """Windows anywhere, which hardly ever fit an object even if it has no box, and badly placed ones."""
        frame = self.example.scene.frame
        sizes = search_sizes(frame, self.tiling.box, SIZE_STEP)
        placements = [
            Placement(rng.uniform(*frame.region[::2]), rng.uniform(*frame.region[1::2]), size)
            for size in rng.choice(sizes, RANDOM_WINDOWS if len(sizes) else 0)
        ]
        for training_box in self.example.training_boxes:
            true = Placement.fitting(self.tiling.box, training_box.box)
            placements += [_moved(true, 0.4, 0.5, 1.0, rng) for _ in range(MISPLACED_WINDOWS)]
            # Even a picture that is cropped to its object holds this one.
            placements.append(Placement(true.x, true.y, true.size / 2))
        return [self.tiling.describe(self.bag, one) for one in placements if self._is_wrong(one)]

    def hard_negatives(self, model: WindowModel) -> list[np.ndarray]:
        """The wrong windows that the model likes best."""
        peaks = [one.peak for one in model.candidates(model.scan(self.bag, self.example.scene.frame))]
        if not self.example.finished:
            apart = self.example.is_clutter([peak.box for peak in peaks])
            peaks = [peak for peak, clutter in zip(peaks, apart, strict=True) if not clutter or peak.value < SUSPECT]
        hard = [peak.placement for peak in peaks if peak.value > -1 and self._is_wrong(peak.placement)]
        return [self.tiling.describe(self.bag, placement) for placement in hard]

    def _is_wrong(self, placement: Placement) -> bool:
        box = Box.around(placement.stretched(self.tiling.box.corners))
        return bool(self.example.is_background(box)[0])


def _moved(start: Placement, shift: float, resize: float, stretch: float, rng: np.random.Generator) -> Placement:
    """`shift` and `resize` are deviations, relative to the size."""
    x, y = rng.normal((start.x, start.y), shift * start.size)
    return Placement(x, y, start.size * float(np.exp(rng.normal(0, resize))), stretch=stretch)
