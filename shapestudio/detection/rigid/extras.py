"""Edges on a part's face that its drawing does not have: a further hole, a crack, a deep cut."""

from dataclasses import dataclass

import cv2
import numpy as np

from shapestudio.detection.rigid.deviations import LIKE_CONTRAST, Departures
from shapestudio.detection.rigid.edges import LEVEL_BLUR, Pyramid
from shapestudio.detection.rigid.fitting import Fit
from shapestudio.detection.rigid.neighbours import Neighbours
from shapestudio.detection.rigid.report import State

_SHORTEST = 8
"""Edgels. Fewer are dust."""
_GRAINY, _ABOVE_GRAIN = 0.12, 3.5
"""A face with edgels on this share of it is brushed or cast, and a fault must be so many times as strong as they."""
_MOST_SIZE = 1024
"""Pixels of the level on which they are looked for."""


@dataclass(frozen=True, eq=False)
class ExtraEdge:
    points: np.ndarray
    """In pixels, in no order."""
    depths: np.ndarray
    """Each one's distance from the outline, in pixels."""


def find_extras(fit: Fit, departures: Departures, pyramid: Pyramid, neighbours: Neighbours) -> list[ExtraEdge]:
    if not fit.part.plain or not departures.sound.any():
        return []
    level = pyramid.level(max(int(np.log2(max(fit.pose.size / _MOST_SIZE, fit.blur / 2))), 0))
    (top, bottom), (left, right) = (
        (max(int(axis.min() / level.pixel), 0), max(int(axis.max() / level.pixel) + 1, 0))
        for axis in (fit.points.imag, fit.points.real)
    )
    index = level.index[top:bottom, left:right]
    rows, columns = np.nonzero(index >= 0)
    points, slopes = level.points[index[rows, columns]] * level.pixel, np.abs(level.gradients[index[rows, columns]])
    # A step of one height has a slope in inverse proportion to its blur.
    blur = np.hypot(np.sqrt(fit.blur**2 - fit.smoothing**2), LEVEL_BLUR * level.pixel)
    contrast = np.percentile(np.abs(fit.readings.contrasts[departures.sound]), 90) * fit.blur / blur * level.pixel
    margin = 2 * blur + fit.pose.size * (0.004 + 2 * fit.part.slack)
    on_face = fit.depths(points) > margin
    area = fit.part.area * (fit.pose.size / level.pixel) ** 2
    grain = np.median(slopes[on_face]) if on_face.sum() > max(_GRAINY * area, 100) else 0.0
    kept = np.flatnonzero(on_face & (slopes >= max(LIKE_CONTRAST * contrast, _ABOVE_GRAIN * grain)))
    kept = kept[~neighbours.above(points[kept], 4 * blur)]
    if len(kept) < _SHORTEST:
        return []
    marks = np.zeros(index.shape, np.uint8)
    marks[rows[kept], columns[kept]] = 1
    groups = cv2.connectedComponents(cv2.dilate(marks, np.ones((2, 2), np.uint8)))[1][rows[kept], columns[kept]]
    order, extras = np.argsort(groups, kind="stable"), []
    for members in np.split(kept[order], np.flatnonzero(np.diff(groups[order])) + 1):
        own = np.unique(points[members])
        if len(own) >= _SHORTEST:
            extra = ExtraEdge(own, fit.part.distances(fit.pose.to_model(own)) * fit.pose.size)
            extras += [] if _is_explained(extra, fit, departures, margin) else [extra]
    return extras


def _is_explained(extra: ExtraEdge, fit: Fit, departures: Departures, margin: float) -> bool:
    """It belongs to what hides the part, or it is a displaced stretch of the outline, which is measured as that."""
    points = extra.points[:: len(extra.points) // 100 + 1, None]
    screened = fit.points[departures.screened]
    if len(screened) and np.abs(points - screened[:: len(screened) // 200 + 1]).min() < len(screened) * fit.spacing / 2:
        return True
    around = np.flatnonzero((departures.distances < -margin / 2) & (departures.states == State.MEASURED))
    around = around[:: len(around) // 400 + 1]
    edges = fit.points[around] + departures.distances[around] * fit.normals[around]
    touching = around[np.abs(points - edges).min(axis=0) < 2 * margin]
    return bool(len(touching) and extra.depths.max() < -departures.distances[touching].min() + margin)
