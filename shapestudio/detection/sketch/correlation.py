"""Proposals from correlating a shape with the image's oriented boundaries."""

from collections.abc import Sequence

import numpy as np

from shapestudio.compiled import kernel
from shapestudio.detection.maps import SIZE_STEP, ScoreMap, search_sizes
from shapestudio.detection.template import Template
from shapestudio.features.cells import ORIENTATIONS
from shapestudio.features.contours import Contours
from shapestudio.geometry.placement import Stance

CELL = 1 / 14
"""Model units: about how far a drawing's line may lie from the object's."""
HALF_SATURATION = 0.15
"""The edge strength that counts half, so that a few strong edges do not outweigh a whole faint outline."""
CLUTTER_WEIGHT = 0.7
"""Of the support in all orientations, which is taken off: in texture every orientation fits."""

_APART = np.subtract.outer(np.arange(ORIENTATIONS), np.arange(ORIENTATIONS)) * np.pi / ORIENTATIONS
_ORIENTATION_BLUR = np.exp(-4 * np.sin(_APART) ** 2).astype(np.float32)


def correlate(template: Template, contours: Contours, stances: Sequence[Stance]) -> list[ScoreMap]:
    """For each size and stance: how much better the edges under the shape fit its orientations than any others."""
    cells, frame, taps = contours.cells, contours.frame, [_taps(template, stance) for stance in stances]
    maps = []
    for size in search_sizes(frame, template.box, SIZE_STEP, stances).tolist():
        side = CELL * size
        edges = cells.edges(side / frame.pixel)
        support = (_ORIENTATION_BLUR @ edges.reshape(ORIENTATIONS, -1)).reshape(edges.shape)
        support /= support + HALF_SATURATION
        support -= CLUTTER_WEIGHT * support.mean(axis=0)
        x, y = (frame.origin + side / 2).tolist()
        maps += [
            ScoreMap(
                _shift_and_add(support, *tap), (x, y), (side, side), size, stance.stretch, stance.angle, stance.mirrored
            )
            for stance, tap in zip(stances, taps, strict=True)
        ]
    return maps


def _taps(template: Template, stance: Stance) -> tuple[np.ndarray, np.ndarray]:
    """The plane, column and row (n, 3) of the cells that the shape passes through, and its share in each."""
    placement = stance.at(0, 0, 1 / CELL)
    angles = np.angle(placement.stretched(template.shape.tangents) @ [1, 1j])
    planes = np.round(angles * ORIENTATIONS / np.pi) % ORIENTATIONS
    taps, counts = np.unique(
        np.column_stack([planes, placement.stretched(template.shape.points).round()]).astype(np.int64),
        axis=0,
        return_counts=True,
    )
    return np.ascontiguousarray(taps), (counts / counts.sum()).astype(np.float32)


@kernel
def _shift_and_add(support: np.ndarray, taps: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Σ weight · support[plane, y + row, x + column], with zeros outside."""
    _, height, width = support.shape
    scores = np.zeros((height, width), np.float32)
    for i in range(len(taps)):
        plane, dx, dy, weight = taps[i, 0], taps[i, 1], taps[i, 2], weights[i]
        # Unsigned indices need no check for being negative, which lets the loop vectorise.
        target, source = np.uint64(max(0, -dx)), np.uint64(max(0, dx))
        for y in range(max(0, -dy), min(height, height - dy)):
            for x in range(np.uint64(max(width - abs(dx), 0))):
                scores[y, target + x] += weight * support[plane, y + dy, source + x]
    return scores
