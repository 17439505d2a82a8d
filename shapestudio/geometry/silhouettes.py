"""From strokes, which may be open and branch, to closed polygons."""

from collections.abc import Sequence

import cv2
import numpy as np

from shapestudio.geometry.boxes import Box
from shapestudio.geometry.strokes import distances, is_closed, length

RASTER_SIDE = 200
"""Pixels along a silhouette's longer side: finer than a matched shape is right."""
SUBPIXEL_BITS = 4
"""OpenCV then draws to a sixteenth of a pixel."""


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


def silhouette(strokes: Sequence[np.ndarray], lines: np.ndarray) -> list[np.ndarray]:
    """Simple polygons around all that the strokes and their closing lines enclose."""
    extent = Box.around(np.concatenate(strokes))
    pixel = max(extent.width, extent.height, 1e-6) / RASTER_SIDE
    origin = np.array(extent[:2]) - 3 * pixel
    shape = (int(extent.height / pixel) + 7, int(extent.width / pixel) + 7)
    mask = filled([(stroke - origin) / pixel for stroke in strokes], lines, shape)
    return [ring * pixel + origin for ring in mask_rings(mask, cv2.RETR_EXTERNAL)]


def mask_rings(mask: np.ndarray, mode: int) -> list[np.ndarray]:
    """The rings around a mask's regions, largest first, without specks."""
    contours = cv2.findContours(mask, mode, cv2.CHAIN_APPROX_NONE)[0]
    areas = np.array([cv2.contourArea(contour) for contour in contours])
    rings = [cv2.approxPolyDP(contours[i], 0.8, True) for i in np.argsort(-areas) if areas[i] > 0.01 * areas.max()]
    return [ring.reshape(-1, 2) + 0.5 for ring in rings if len(ring) >= 3]


def fixed_point(points: np.ndarray) -> np.ndarray:
    """Points as OpenCV draws them with `shift=SUBPIXEL_BITS`."""
    return np.round((points - 0.5) * (1 << SUBPIXEL_BITS)).astype(np.int32)
