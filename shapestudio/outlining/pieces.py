"""Which pieces of a mask belong to the object, and which of its holes are real."""

from collections.abc import Sequence

import cv2
import numpy as np

from shapestudio.geometry.boxes import Box
from shapestudio.outlining.grid import ImageGrid

SPECK = 0.02
"""Of the largest piece's area. Smaller pieces are noise, unless the finder is sure of them."""
SMALLEST = 0.003
"""Of that area. Smaller pieces and holes go in any case."""
SURE = 3.0
"""A logit: a chance of 95%."""
COLOUR_STEPS = 8
"""Along each of red, green and blue."""
LEAST_BACKGROUND = 0.4
"""The share of a hole that must have the colours of the background, rather than colours of its own."""


def labelled(mask: np.ndarray, connectivity: int = 8) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's piece, from 1 on, and the pieces' areas. What is no piece has 0 for both."""
    count, labels = cv2.connectedComponents(mask.view(np.uint8), connectivity=connectivity)
    return labels, np.array([0, np.count_nonzero(mask)]) if count == 2 else np.bincount(labels[mask], minlength=1)


def piece_at(point: np.ndarray, grid: ImageGrid, mask: np.ndarray) -> np.ndarray:
    labels, _ = labelled(mask)
    return mask & (labels == labels[grid.cells_at(point[None])][0])


def without_specks(mask: np.ndarray) -> np.ndarray:
    labels, areas = labelled(mask)
    return mask if len(areas) <= 2 else (areas > SPECK * areas.max())[labels]


def holes_of(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `labelled`. All that lies outside the mask has the label of the first cell, if that is not the mask's."""
    labels, areas = labelled(np.pad(~mask, 1, constant_values=True), 4)
    areas[labels[0, 0]] = 0
    return labels[1:-1, 1:-1], areas


def own_pieces(logits: np.ndarray, grid: ImageGrid, neighbours: Sequence[Box]) -> np.ndarray:
    """Without noise, and without small pieces that lie apart, wholly in another object's box."""
    labels, areas = labelled(logits > 0)
    if len(areas) <= 2:
        return logits
    kept = areas > SMALLEST * areas.max()
    for index in np.flatnonzero(kept & (areas < 5 * SPECK * areas.max())):
        piece = labels == index
        corners = grid.box_around(piece).corners
        is_neighbours = any(one.area < grid.extent.area / 2 and one.contains(corners).all() for one in neighbours)
        kept[index] = not is_neighbours and (areas[index] > SPECK * areas.max() or logits[piece].max() > SURE)
    return np.where(kept[labels], logits, -np.abs(logits))


def with_real_holes(logits: np.ndarray, rgb: np.ndarray, *, solid: bool) -> np.ndarray:
    """A hole stays only where the background shows through, and the class is not known to be `solid`."""
    mask = logits > 0
    labels, areas = holes_of(mask)
    kept = (areas > SMALLEST * np.count_nonzero(mask)) & (not solid)
    if not areas.any():
        return logits
    if kept.any():
        colours = (rgb // (256 // COLOUR_STEPS)).astype(np.int32) @ COLOUR_STEPS ** np.arange(3)
        outside = _colour_shares(colours[labels == labels[0, 0]])
    for index in np.flatnonzero(kept):
        hole = labels == index
        # Clutter has many colours, of which a hole shows a few, so a tenth of their share in the hole will do.
        shows_through = np.minimum(_colour_shares(colours[hole]), 10 * outside).sum() > LEAST_BACKGROUND
        kept[index] = shows_through and logits[hole].min() < -SURE / 2
    return np.where(((areas > 0) & ~kept)[labels], np.float32(SURE), logits)


def _colour_shares(colours: np.ndarray) -> np.ndarray:
    """A histogram, blurred so that a shadow on the same surface still counts."""
    blur = np.eye(COLOUR_STEPS) * 0.6 + (np.eye(COLOUR_STEPS, k=1) + np.eye(COLOUR_STEPS, k=-1)) * 0.2
    counts = np.bincount(colours, minlength=COLOUR_STEPS**3).astype(float)
    for _ in range(3):
        counts = np.tensordot(counts.reshape((COLOUR_STEPS,) * 3), blur, (0, 0))
    return counts / counts.sum()
