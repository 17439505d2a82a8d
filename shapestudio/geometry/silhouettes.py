"""From strokes, which may be open and branch, to closed polygons."""

from collections.abc import Sequence

import cv2
import numpy as np

from shapestudio.geometry.boxes import Box
from shapestudio.geometry.masks import ring_area
from shapestudio.geometry.rings import join_rings
from shapestudio.geometry.strokes import distances, is_closed, length

RASTER_SIDE = 200
"""Pixels along a silhouette's longer side: finer than a matched shape is right."""
SUBPIXEL_BITS = 4
"""OpenCV then draws to a sixteenth of a pixel."""
RING_GAP = 0.1
"""Of its length. A stroke whose ends lie nearer is a ring: few hands close one exactly."""


def closing_lines(strokes: Sequence[np.ndarray]) -> np.ndarray:
    """Lines (n, 2) between indices of the strokes' stacked points that leave no end loose.

    Ends are paired nearest first. An end that all but touches another stroke is joined to that stroke.
    """
    points = np.concatenate(strokes)
    sizes = np.array([len(stroke) for stroke in strokes])
    owner, stops = np.repeat(np.arange(len(strokes)), sizes), sizes.cumsum()
    loose = [
        end for i, stroke in enumerate(strokes) if not is_closed(stroke) for end in (stops[i] - sizes[i], stops[i] - 1)
    ]
    if not loose:
        return np.empty((0, 2), int)
    ends = np.array(loose)
    touch = 0.04 * float(np.linalg.norm(np.ptp(points, axis=0)))
    apart = np.where(owner[ends, None] == owner, np.inf, distances(points[ends], points))
    lines = [(end, int(row.argmin())) for end, row in zip(ends, apart, strict=True) if row.min() < touch]
    nearest_is_end = np.isin(apart.argmin(axis=1), ends)
    ends = ends[(apart.min(axis=1) >= touch) | nearest_is_end]
    cost = distances(points[ends], points[ends])
    # Joining a straight stroke's own ends would enclose nothing.
    own_lengths = np.array([length(strokes[i]) for i in owner[ends]])
    cost[(owner[ends, None] == owner[ends]) & (cost > 0.6 * own_lengths)] += 1e3 * touch
    np.fill_diagonal(cost, np.inf)
    for _ in range(len(ends) // 2):
        a, b = divmod(int(cost.argmin()), len(ends))
        lines.append((ends[a], ends[b]))
        cost[[a, b]] = cost[:, [a, b]] = np.inf
    return np.array(lines, int).reshape(-1, 2)


def filled(strokes: Sequence[np.ndarray], lines: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The uint8 mask of all that the strokes and their closing lines enclose. Points are in the mask's pixels."""
    points = np.concatenate(strokes)
    mask = np.zeros(shape[:2], np.uint8)
    cv2.polylines(mask, [fixed_point(one) for one in (*strokes, *points[lines])], False, 1, shift=SUBPIXEL_BITS)
    cv2.drawContours(mask, cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], -1, 1, cv2.FILLED)
    solid = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    # Strokes that enclose next to nothing are the object themselves, as in a letter drawn with one line.
    return solid if solid.sum() > mask.sum() / 2 else cv2.dilate(mask, np.ones((3, 3), np.uint8))


def find_holes(strokes: Sequence[np.ndarray]) -> tuple[int, ...]:
    """The indices of the rings that lie wholly inside the silhouette. A ring inside a hole is an island."""
    local, mask, _, _ = _rasterised(strokes, closing_lines(strokes))
    holes = []
    for index in _rings(local):
        x, y = local[index].astype(int).T
        is_hole = cv2.erode(mask, np.ones((5, 5), np.uint8))[y, x].all()
        _paint(mask, local[index], is_hole)
        holes += [index] if is_hole else []
    return tuple(sorted(holes))


def silhouette(strokes: Sequence[np.ndarray], lines: np.ndarray, holes: Sequence[int] = ()) -> list[np.ndarray]:
    """Polygons around all that the strokes and their closing lines enclose, less what the strokes in `holes` do."""
    local, mask, origin, pixel = _rasterised(strokes, lines)
    if holes:
        for index in _rings(local, holes):
            _paint(mask, local[index], index in holes)
    return [ring * pixel + origin for ring in _polygons(mask, cv2.RETR_CCOMP if holes else cv2.RETR_EXTERNAL)]


def _rasterised(
    strokes: Sequence[np.ndarray], lines: np.ndarray
) -> tuple[list[np.ndarray], np.ndarray, np.ndarray, float]:
    """The strokes in a mask's pixels, that mask with all that they enclose, its origin, and the side of its pixels."""
    extent = Box.around(np.concatenate(strokes))
    pixel = max(extent.width, extent.height, 1e-6) / RASTER_SIDE
    origin = np.array(extent[:2]) - 3 * pixel
    local = [(stroke - origin) / pixel for stroke in strokes]
    return local, filled(local, lines, (int(extent.height / pixel) + 7, int(extent.width / pixel) + 7)), origin, pixel


def _rings(strokes: Sequence[np.ndarray], known: Sequence[int] = ()) -> list[int]:
    """The indices of the strokes that all but close, and of those that are known to, the largest first."""
    closing = [i for i, one in enumerate(strokes) if np.hypot(*(one[0] - one[-1])) < RING_GAP * length(one)]
    return sorted({*closing, *known}, key=lambda i: -ring_area(strokes[i]))


def _paint(mask: np.ndarray, ring: np.ndarray, is_hole: bool) -> None:
    """The ring's own pixels stay set, since polygons run through the centres of the outermost ones."""
    cv2.fillPoly(mask, [fixed_point(ring)], int(not is_hole), shift=SUBPIXEL_BITS)
    cv2.polylines(mask, [fixed_point(ring)], True, 1, shift=SUBPIXEL_BITS)


def _polygons(mask: np.ndarray, mode: int) -> list[np.ndarray]:
    """One for each of a mask's regions, largest first and without specks, with holes cut in through slits."""
    contours, tree = cv2.findContours(mask, mode, cv2.CHAIN_APPROX_NONE)
    areas = np.array([cv2.contourArea(contour) for contour in contours])
    rings = {i: cv2.approxPolyDP(contours[i], 0.8, True).reshape(-1, 2) + 0.5 for i in np.argsort(-areas)}
    kept = [i for i, ring in rings.items() if len(ring) >= 3]
    return [
        join_rings([rings[i], *(rings[j] for j in kept if tree[0, j, 3] == i)])
        for i in kept
        if tree[0, i, 3] < 0 and areas[i] > 0.01 * areas.max()
    ]


def fixed_point(points: np.ndarray) -> np.ndarray:
    """Points as OpenCV draws them with `shift=SUBPIXEL_BITS`."""
    return np.round((points - 0.5) * (1 << SUBPIXEL_BITS)).astype(np.int32)
