"""An image that remembers what was measured on it, so that models, searches and outlines share the work."""

from collections.abc import Callable, Hashable

import numpy as np

from shapestudio.features.contours import CROP_BUDGET, Contours, Picture, WorkingCopy, as_picture
from shapestudio.features.edgels import BUDGET
from shapestudio.features.frames import Frame, crop_frame, whole_frame
from shapestudio.features.memo import Memo, T
from shapestudio.geometry.boxes import Box
from shapestudio.networks.features import FIRST_FEATURES, FeatureNetwork

REMEMBERED_BYTES = 200_000_000
"""About a dozen tiles, or 150 crops."""


class AnalysedImage:
    """Each part is analysed when it is first asked for. Threads may share it."""

    def __init__(self, image: np.ndarray | Picture, *, most_bytes: int = REMEMBERED_BYTES) -> None:
        self.picture = as_picture(image)
        self._memo = Memo(most_bytes)

    @property
    def size(self) -> tuple[int, int]:
        return self.picture.size

    def contours(self, frame: Frame | None = None, network: FeatureNetwork = FIRST_FEATURES) -> Contours:
        """Of one frame; by default the whole image."""
        return self._analyse(frame or whole_frame(*self.size), BUDGET, network)

    def around(self, box: Box, network: FeatureNetwork = FIRST_FEATURES) -> Contours:
        """Of the crop around one object."""
        return self._analyse(crop_frame(box, *self.size), CROP_BUDGET, network)

    def recall(self, key: Hashable, make: Callable[[], T]) -> T:
        """For what higher layers measure on it."""
        return self._memo.recall(key, make)

    def _analyse(self, frame: Frame, budget: float, network: FeatureNetwork) -> Contours:
        key = (frame.pixels, budget, network.name)
        copy = self._memo.recall(key, lambda: WorkingCopy(self.picture, frame, budget, network))
        return copy.contours().limited_to(frame)


AnyImage = np.ndarray | Picture | AnalysedImage
"""An array is uint8 RGB."""


def analysed(image: AnyImage) -> AnalysedImage:
    """An image that is given as pixels is used once, so it remembers only its last part."""
    return image if isinstance(image, AnalysedImage) else AnalysedImage(image, most_bytes=0)
