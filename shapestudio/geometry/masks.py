"""Between masks and polygons. A ring is (n, 2), and its last point joins its first."""

from collections.abc import Sequence

import numpy as np

from shapestudio.geometry.rings import join_rings
from shapestudio.geometry.strokes import is_closed

_ROUNDING = 0.01
"""Pixels: more than OpenCV's single precision loses."""


def mask_boundaries(mask: np.ndarray) -> list[list[np.ndarray]]:
    """For each region of a boolean mask, its outer ring and then its holes, exactly along the pixels' edges."""
    import cv2

    # OpenCV follows the centres of border pixels. At twice the size each of them touches just one original corner.
    doubled = mask.astype(np.uint8).repeat(2, axis=0).repeat(2, axis=1)
    contours, hierarchy = cv2.findContours(doubled, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    regions: dict[int, list[np.ndarray]] = {}
    for index, contour in enumerate(contours):
        corners = ((contour.reshape(-1, 2) + 1) // 2).astype(float)
        ring = corners[(corners != np.roll(corners, 1, axis=0)).any(axis=1)]
        parent = int(hierarchy.reshape(-1, 4)[index, 3])
        if parent < 0:
            regions.setdefault(index, []).insert(0, ring)
        else:
            regions.setdefault(parent, []).append(ring)
    return list(regions.values())


def mask_to_polygons(mask: np.ndarray, origin: tuple[float, float] = (0, 0)) -> tuple[np.ndarray, ...]:
    """One ring for each region of a mask whose top-left corner is at `origin`, with holes cut in through slits."""
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    if not len(rows):
        return ()
    regions = mask_boundaries(mask[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1])
    return tuple(join_rings(rings) + np.add(origin, (columns[0], rows[0])) for rings in regions)


def nest_rings(rings: Sequence[np.ndarray]) -> tuple[np.ndarray, ...]:
    """Polygons in which each ring that lies inside another has become a hole in it."""
    import cv2

    regions: list[list[np.ndarray]] = []
    lows, highs = np.empty((2, len(rings), 2))
    for ring in sorted(rings, key=ring_area, reverse=True):
        low, high, known = ring.min(axis=0), ring.max(axis=0), len(regions)
        around = ((lows[:known] <= low + _ROUNDING) & (highs[:known] >= high - _ROUNDING)).all(axis=1)
        for region in (regions[index] for index in np.flatnonzero(around)):
            outer = region[0].astype(np.float32)
            if all(cv2.pointPolygonTest(outer, point, False) >= 0 for point in ring.tolist()):
                # A hole runs the other way round, so that its area counts against the whole.
                region.append(ring[::-1] if _signed_area(ring) * _signed_area(region[0]) > 0 else ring)
                break
        else:
            lows[known], highs[known] = low, high
            regions.append([ring])
    return tuple(map(join_rings, regions))


def closed_rings(polygons: tuple[np.ndarray, ...], strokes: Sequence[np.ndarray]) -> tuple[np.ndarray, ...]:
    """An outline's polygons or, failing those, what its strokes enclose if all of them are closed."""
    if polygons or not strokes or not all(map(is_closed, strokes)):
        return polygons
    return nest_rings([stroke[:-1] for stroke in strokes])


def ring_area(ring: np.ndarray) -> float:
    return abs(_signed_area(ring))


def _signed_area(ring: np.ndarray) -> float:
    x, y = ring.T
    return float(x[1:] @ y[:-1] - y[1:] @ x[:-1] + x[0] * y[-1] - y[0] * x[-1]) / 2 if len(ring) else 0.0


def paint_ring(canvas: np.ndarray, ring: np.ndarray, value: int) -> None:
    """Set the pixels of `canvas` (h, w) whose centres lie inside the ring."""
    height, width = canvas.shape
    left, top = np.clip(np.floor(ring.min(axis=0)), 0, (width, height)).astype(int)
    right, bottom = np.clip(np.ceil(ring.max(axis=0)), 0, (width, height)).astype(int)
    crossings = np.zeros((bottom - top, right - left + 1), bool)
    for (x0, y0), (x1, y1) in zip(ring, np.roll(ring, 1, axis=0), strict=True):
        if y0 > y1:  # Both sides of a slit must round alike.
            x0, y0, x1, y1 = x1, y1, x0, y0
        rows = np.arange(max(top, int(np.ceil(y0 - 0.5))), min(bottom, int(np.ceil(y1 - 0.5))))
        if len(rows):
            x = x0 + (rows + 0.5 - y0) / (y1 - y0) * (x1 - x0)
            crossings[rows - top, np.clip(np.ceil(x - 0.5), left, right).astype(int) - left] ^= True
    canvas[top:bottom, left:right][np.logical_xor.accumulate(crossings, axis=1)[:, :-1]] = value
