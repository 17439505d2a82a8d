"""Everything that is measured on one frame of an image."""

import threading
from collections.abc import Callable, Hashable
from copy import copy
from dataclasses import dataclass, field
from typing import Any, TypeVar

import cv2
import numpy as np

from shapestudio.features.cells import Cells
from shapestudio.features.chains import Chains, find_chains
from shapestudio.features.edgels import BUDGET, Edgels
from shapestudio.features.frames import CROP_MARGIN, CROP_SIZE, Frame, crop_frame, object_size, whole_frame
from shapestudio.features.kas import Kas, find_kas
from shapestudio.features.segments import Segments, find_segments
from shapestudio.geometry.boxes import Box
from shapestudio.networks.features import FIRST_FEATURES, FeatureNetwork

CROP_BUDGET = 0.04
"""The share of a crop's pixels that become edgels: it holds more edges for its area than a whole photograph."""

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Picture:
    """An image as the core takes it."""

    rgb: np.ndarray
    """uint8 (height, width, 3)."""
    edges: np.ndarray | None = None
    """A user's own edge map, float32 (height, width) in [0, 1], which replaces the network's boundaries."""

    @property
    def size(self) -> tuple[int, int]:
        return self.rgb.shape[1], self.rgb.shape[0]


@dataclass(frozen=True, eq=False)
class Contours:
    """The maps are in the frame's working pixels; all points and lengths are in the image's pixels."""

    frame: Frame
    rgb: np.ndarray
    boundaries: np.ndarray
    texture: np.ndarray
    appearance: np.ndarray
    chains: Chains
    network: FeatureNetwork
    _derived: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def edgels(self) -> Edgels:
        return self.chains.edgels

    @property
    def nbytes(self) -> int:
        """About the memory that it takes, with its cells and segments."""
        return 20 * self.boundaries.size + 200 * len(self.edgels)

    @property
    def cells(self) -> Cells:
        shape = self.boundaries.shape
        cells = self._once("cells", lambda: Cells(self.frame, shape, self.edgels, self.appearance, self.network))
        if cells.frame is not self.frame:
            cells = copy(cells)
            cells.frame = self.frame
        return cells

    @property
    def segments(self) -> Segments:
        return self._once("segments", lambda: find_segments(self.chains, self.frame.pixel))

    @property
    def pas(self) -> Kas:
        return self.kas(2)

    def kas(self, k: int) -> Kas:
        return self._once(k, lambda: find_kas(self.segments, k))

    def limited_to(self, frame: Frame) -> "Contours":
        """For a frame of the same pixels, in which other sizes are searched. The two share all that is worked out."""
        if frame == self.frame:
            return self
        limited = copy(self)
        object.__setattr__(limited, "frame", frame)
        return limited

    def _once(self, key: Hashable, make: Callable[[], T]) -> T:
        return self._derived[key] if key in self._derived else self._derived.setdefault(key, make())


class WorkingCopy:
    """One frame, cut out so that its image need not be kept. It is analysed once, by the first thread that asks."""

    def __init__(
        self, picture: Picture, frame: Frame, budget: float = BUDGET, network: FeatureNetwork = FIRST_FEATURES
    ) -> None:
        self._frame, self._budget, self._network, self._rgb = frame, budget, network, frame.cut(picture.rgb)
        self._boundaries = None if picture.edges is None else _as_ridges(frame.cut(picture.edges), frame.pixel)
        self._contours: Contours | None = None
        self._lock = threading.Lock()

    @property
    def nbytes(self) -> int:
        """About the memory that it takes once it is analysed."""
        return 8 * self._rgb.size

    def contours(self) -> Contours:
        with self._lock:
            if self._contours is None:
                self._contours = analyse_copy(self._rgb, self._frame, self._boundaries, self._budget, self._network)
            return self._contours


def as_picture(image: np.ndarray | Picture) -> Picture:
    return image if isinstance(image, Picture) else Picture(image)


def find_contours(
    image: np.ndarray | Picture,
    frame: Frame | None = None,
    *,
    budget: float = BUDGET,
    network: FeatureNetwork = FIRST_FEATURES,
) -> Contours:
    """Analyse one frame of an image; by default the whole of it."""
    picture = as_picture(image)
    return WorkingCopy(picture, frame or whole_frame(*picture.size), budget, network).contours()


def analyse_copy(
    rgb: np.ndarray, frame: Frame, boundaries: np.ndarray | None, budget: float, network: FeatureNetwork
) -> Contours:
    """Analyse a frame's working copy. Given boundaries replace the network's."""
    found, texture, appearance = network.run(rgb)
    boundaries, shift = (found, network.edge_shift) if boundaries is None else (boundaries, (0.0, 0.0))
    chains = find_chains(boundaries, budget=budget)
    edgels = Edgels(frame.to_image(chains.edgels.points + shift), chains.edgels.tangents, chains.edgels.strengths)
    return Contours(frame, rgb, boundaries, texture, appearance, Chains(edgels, chains.starts), network)


def crop_contours(
    picture: Picture,
    box: Box,
    network: FeatureNetwork = FIRST_FEATURES,
    size: float = CROP_SIZE,
    margin: float = CROP_MARGIN,
) -> Contours:
    """Analyse one object and its surroundings."""
    frame = crop_frame(box, *picture.size, size, margin)
    # A tiny object is shown smaller, and its outline then takes a larger share of the crop.
    return find_contours(picture, frame, budget=CROP_BUDGET * size * frame.pixel / object_size(box), network=network)


def _as_ridges(edges: np.ndarray, pixel: float) -> np.ndarray:
    """Blur lines that were one image pixel wide into ridges that keep their strength."""
    sigma = max(1.0, 0.7 / pixel)
    return np.clip(cv2.GaussianBlur(edges, (0, 0), sigma) * np.float32(np.sqrt(2 * np.pi) * sigma * pixel), 0, 1)
