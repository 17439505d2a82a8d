"""Strokes from a mask of ink: the middle of pen lines, and the boundary of filled shapes."""

import numpy as np

from shapestudio.geometry.masks import mask_boundaries
from shapestudio.geometry.strokes import length
from shapestudio.io.drawings.pen_strokes import smooth_stroke, trace_strokes
from shapestudio.io.drawings.skeleton import thin
from shapestudio.io.formats.records import BadRecordError

MAX_STROKES = 500
MAX_LINE_LENGTH = 60
"""Of all lines together, in multiples of the drawing's size."""
MIN_SIZE = 12
"""Pixels."""


def ink_to_strokes(ink: np.ndarray) -> list[np.ndarray]:
    from scipy import ndimage

    ink = _without_specks(ink)
    size = _size(ink)
    if size < MIN_SIZE:
        raise BadRecordError(f"the drawing is less than {MIN_SIZE} pixels across")
    centre, radius = thin(ink)
    if centre.sum() > MAX_LINE_LENGTH * size:
        raise BadRecordError("is too crowded to be the drawing of one shape; draw only the outline")
    solid = np.zeros_like(ink)
    if _has_filled_shapes(radius[centre], size):
        solid = ndimage.binary_propagation(radius > max(2.5, 0.012 * size), np.ones((3, 3)), ink)
    rings = [np.concatenate([ring, ring[:1]]) for region in mask_boundaries(solid) for ring in region]
    outlines = [smooth_stroke(ring) for ring in rings if length(ring) > 0.08 * size]
    lines = ink & ~solid
    pinholes = _specks(~lines, max(4, float(np.median(radius[centre])) ** 2), diagonal=False)
    return outlines + trace_strokes(lines | pinholes)


def is_line_work(ink: np.ndarray) -> bool:
    centre, radius = thin(ink)
    return bool(centre.any()) and not _has_filled_shapes(radius[centre], _size(ink))


def _has_filled_shapes(radii: np.ndarray, size: int) -> bool:
    """A pen is narrow and about equally wide everywhere. `radii` are the ink's along its centre lines."""
    narrow, wide = np.percentile(2 * radii, [20, 95])
    return bool(2 * radii.max() > 0.2 * size or (wide > 2.5 * narrow and wide > max(0.05 * size, 6)))


def _size(ink: np.ndarray) -> int:
    return int(max(np.ptp(axis) + 1 for axis in np.nonzero(ink))) if ink.any() else 0


def _without_specks(ink: np.ndarray) -> np.ndarray:
    return ink & ~_specks(ink, max(3, 0.003 * ink.sum()), diagonal=True)


def _specks(mask: np.ndarray, largest: float, *, diagonal: bool) -> np.ndarray:
    """The mask's regions of at most this many pixels."""
    from scipy import ndimage

    regions = ndimage.label(mask, np.ones((3, 3)) if diagonal else None)[0]
    return mask & (np.bincount(regions.ravel()) <= largest)[regions]
