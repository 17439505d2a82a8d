"""Hough voting: each image PAS that resembles a model part votes for the object's centre and size."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from shapestudio.detection.maps import SIZE_STEP, ScoreMap, search_sizes
from shapestudio.errors import require
from shapestudio.features.frames import Frame
from shapestudio.features.kas import Kas, dissimilarities
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.placement import Stance

CELL = 0.06
"""Of the object's size."""
SPREAD = 1.2
"""Cells."""
SIZE_SPREAD = 1.3
"""Size steps."""


@dataclass(frozen=True, eq=False)
class Parts:
    """The collection of parts, in model units, the most confident first."""

    descriptors: np.ndarray
    locations: np.ndarray
    scales: np.ndarray
    confidences: np.ndarray
    threshold: float
    """γ: a PAS matches a part within this dissimilarity."""

    def __post_init__(self) -> None:
        count = len(self.scales)
        shapes = (self.descriptors.shape, self.locations.shape, self.scales.shape, self.confidences.shape)
        require(shapes == ((count, 6), (count, 2), (count,), (count,)), "the collection of parts")
        require(self.threshold > 0 and (self.scales > 0).all() and (self.descriptors[:, 4:] > 0).all(), "a part")

    def __len__(self) -> int:
        return len(self.scales)

    def posed(self, stance: Stance) -> "Parts":
        """The parts of the object when it is mirrored and turned."""
        rotation = stance.at(0, 0, 1).rotation
        orientations = (self.descriptors[:, 2:4] * (-1 if stance.mirrored else 1) + stance.angle) % np.pi
        descriptors = np.hstack([self.descriptors[:, :2] @ rotation, orientations, self.descriptors[:, 4:]])
        return replace(self, descriptors=descriptors, locations=self.locations @ rotation)


def vote(parts: Parts, pas: Kas, frame: Frame, model_box: Box, stance: Stance = Stance()) -> list[ScoreMap]:
    """One map of votes for each size of object in this stance."""
    parts = parts.posed(stance)
    similarity = 1 - dissimilarities(pas.descriptors, parts.descriptors) / parts.threshold
    voter, part = np.nonzero(similarity > 0)
    weights = similarity[voter, part] * pas.strengths[voter] * parts.confidences[part] / parts.confidences.sum()
    implied = np.log(pas.scales[voter] / parts.scales[part])
    maps = []
    for size in search_sizes(frame, model_box, SIZE_STEP, [stance]):
        misfit = (implied - np.log(size)) / (SIZE_SPREAD * np.log(SIZE_STEP))
        near = np.flatnonzero(np.abs(misfit) < 2)
        cell = CELL * size
        # A PAS's own scale is rough, so the centre is worked out from the size that is voted for.
        centres = pas.locations[voter[near]] - size * parts.locations[part[near]]
        columns, rows = np.round((centres - frame.origin) / cell).astype(int).T
        height, width = int(frame.region.height / cell) + 1, int(frame.region.width / cell) + 1
        inside = (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
        spread = weights[near] * np.exp(-(misfit[near] ** 2) / 2)
        votes = np.bincount((rows * width + columns)[inside], spread[inside], height * width).reshape(height, width)
        blurred = cv2.GaussianBlur(votes.astype(np.float32), (0, 0), SPREAD, borderType=cv2.BORDER_CONSTANT)
        maps.append(
            ScoreMap(
                blurred * np.float32(2 * np.pi * SPREAD**2),
                frame.region[:2],
                (cell, cell),
                float(size),
                1.0,
                stance.angle,
                stance.mirrored,
            )
        )
    return maps
