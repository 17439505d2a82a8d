"""A rigid part from one outlined example."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from shapestudio.detection.rigid.calipers import read_edges
from shapestudio.detection.rigid.edges import Pyramid
from shapestudio.detection.rigid.fitting import faintest_edge
from shapestudio.detection.rigid.outline import oriented, sample
from shapestudio.detection.rigid.part import Part
from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.geometry.complex_points import as_points
from shapestudio.geometry.masks import mask_boundaries, ring_area
from shapestudio.geometry.strokes import length, simplify

_REACH = 0.012
"""Of the object's size, but at least 2.5 pixels: how far an outline that was drawn or traced is from the edge."""
_ERROR = 1.0
"""Pixels. One photograph shows its part with its own shadows and from its own side."""
_TWO_TONED = 0.92
"""The share of the variance that part and ground must explain."""
_ON_EDGES = 0.9
"""Of a hole's rim."""
_SMALLEST_RING = 12
"""Pixels around."""


def part_from_example(rgb: np.ndarray, rings: Sequence[np.ndarray]) -> Part:
    """Rings are (n, 2), outer ones and holes. The drawing's coordinates are the example's pixels."""
    pyramid, box = Pyramid(rgb), Box.around(np.vstack(rings))
    size, strokes = max(box.width, box.height), [np.vstack([ring, ring[:1]]) for ring in rings]
    strokes = oriented([one for one in strokes if length(one) >= _SMALLEST_RING] or strokes)
    # The second, shorter look moves the smoothed outline onto the edge.
    for reach, window in ((max(_REACH * size, 2.5), 9), (1.5, 5)):
        strokes = [_snapped(one, pyramid, reach, window) for one in strokes]
    outer = max(strokes, key=length)
    strokes = [one for one in strokes if one is outer or _is_on_edges(one, pyramid)]
    part = Part.drawn([simplify(one, 0.05) for one in strokes], error=max(_ERROR, size / 200), is_example=True)
    return replace(part, plain=_is_plain(part, pyramid))


def plain_silhouette(rgb: np.ndarray, box: Box) -> list[np.ndarray]:
    """The rings of a part of one colour on a ground of another, by a threshold. Empty for any other picture."""
    around = box.grown(max(0.08 * max(box.width, box.height), 4)).clipped(rgb.shape[1], rgb.shape[0])
    left, top, right, bottom = np.round(around).astype(int)
    crop = cv2.GaussianBlur(rgb[top:bottom, left:right], (3, 3), 0).astype(np.float32)
    ground = np.median(np.concatenate([crop[0], crop[-1], crop[:, 0], crop[:, -1]]), axis=0)
    apart = np.abs(crop - ground).max(axis=2).astype(np.uint8)
    mask = apart > cv2.threshold(apart, 0, 1, cv2.THRESH_OTSU)[0]
    if not 0 < mask.mean() < 1 or np.corrcoef(apart.ravel(), mask.ravel())[0, 1] ** 2 < _TWO_TONED:
        return []
    rings = [ring + np.array([left, top]) for ring in max(mask_boundaries(mask), key=lambda own: ring_area(own[0]))]
    own = Box.around(rings[0])
    is_free = min(own.left - left, own.top - top, right - own.right, bottom - own.bottom) > 0
    return rings if is_free and overlaps(own, box)[0, 0] > 0.4 else []


def _snapped(stroke: np.ndarray, pyramid: Pyramid, reach: float, window: int) -> np.ndarray:
    """Each point goes as far as most of those within the window would go, so that a stray edge moves none."""
    samples = sample([stroke], 1.0)
    normals = np.exp(1j * np.angle(_around(samples.normals, window).mean(axis=1)))
    faintest = 2 * faintest_edge(pyramid)
    offsets = read_edges(pyramid.pixels(), samples.points, normals, reach=reach, smoothing=1, faintest=faintest).offsets
    moves = _around(np.median(_around(np.nan_to_num(offsets), window), axis=1), 5).mean(axis=1)
    points = as_points(samples.points + moves * normals)
    points = (2 * points + np.roll(points, 1, axis=0) + np.roll(points, -1, axis=0)) / 4
    return np.vstack([points, points[:1]])


def _is_on_edges(stroke: np.ndarray, pyramid: Pyramid) -> bool:
    """A hole that the example itself does not clearly show is a highlight, which would fail every part."""
    samples = sample([stroke], 1.0)
    readings = read_edges(
        pyramid.pixels(), samples.points, samples.normals, reach=1.5, smoothing=1, faintest=2 * faintest_edge(pyramid)
    )
    return bool((np.abs(readings.offsets) < _ERROR).mean() >= _ON_EDGES)


def _around(values: np.ndarray, window: int) -> np.ndarray:
    """(n, window): each value of a ring with its neighbours."""
    return np.lib.stride_tricks.sliding_window_view(np.pad(values, window // 2, "wrap"), window)


def _is_plain(part: Part, pyramid: Pyramid) -> bool:
    """Whether the example's face is free of edges nearly as strong as its outline."""
    level = pyramid.level(0)
    depths = part.depths.at((level.points - complex(*part.centre)) / part.size) * part.size
    slopes, on_outline = np.abs(level.gradients), np.abs(depths) < 1.5
    return bool(on_outline.any() and ((depths > 3) & (slopes > 0.25 * np.median(slopes[on_outline]))).sum() < 8)
