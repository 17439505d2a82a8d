"""What an object looks like, and how well its box and outline fit the picture. Its class plays no part in this."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.networks.features import FIRST_FEATURES, FeatureMaps
from shapestudio.networks.figure_finder import Prompts, chances
from shapestudio.networks.figure_view import BEYOND, FigureView
from shapestudio.networks.small_figure import SmallFigureFinder
from shapestudio.outlining.close_ups import whole_pixels
from shapestudio.outlining.grid import ImageGrid

SIDE = 112
"""Pixels of a close-up. It is a multiple of the networks' strides, and costs about 3 ms."""
CONTEXT = 1.3
"""A close-up's side over the box's longer one."""
EDGE_REACH = 2
"""Pixels of the close-up. An outline this near to a boundary lies on it."""
_CLOSE_UP = ImageGrid(Box(0, 0, SIDE, SIDE), (SIDE, SIDE))
_NO_OBJECT = -8.0
"""A logit."""


class OutlineFit(NamedTuple):
    agreement: float
    """Its overlap with the figure that the small finder sees in the box."""
    edge: float
    """The boundary strength along its weakest quarter, over the mean along that figure's."""
    extent: float
    """The overlap of its extent with the box."""


class Look(NamedTuple):
    traits: tuple[np.ndarray, ...]
    """Groups of numbers that tell classes apart, such as the texture and the colours."""
    box_fit: float
    """The overlap of the box with the extent of the figure in it."""
    clarity: float
    """How sure the finder is of that figure, in [0, 1]."""
    outline: OutlineFit | None


def look_at(rgb: np.ndarray, one: Annotation, neighbours: Sequence[Box]) -> Look:
    """For an object whose box covers some of the image."""
    size = rgb.shape[1], rgb.shape[0]
    seen = one.box.clipped(*size)
    side = CONTEXT * max(seen.width, seen.height, 2)
    x, y = seen.centre.tolist()
    grid = ImageGrid(Box.centred(x, y, side, side), (SIDE, SIDE))
    left, top, right, bottom = whole_pixels(grid.extent.grown(2), size)
    view = FigureView(Box.around(grid.extent.corners - (left, top)), SIDE)
    close_up = view.cut(rgb[int(top) : int(bottom), int(left) : int(right)], BEYOND)
    box, *others = (Box.around(grid.frame.to_working(each.corners)) for each in (seen, *neighbours))

    answer = SmallFigureFinder().encode(close_up).answer(Prompts(box, neighbours=tuple(others)))
    logits = _CLOSE_UP.resampled(answer.logits[0], answer.extent or _CLOSE_UP.extent, _NO_OBJECT)
    figure, maps = logits > 0, FIRST_FEATURES.run(close_up)
    outline = None
    if one.polygons and one.has_outline:
        mask = grid.covered_by(one.polygons) > 0.5
        boundaries = cv2.dilate(maps.boundaries, np.ones((2 * EDGE_REACH + 1,) * 2, np.uint8))
        outline = OutlineFit(
            int(np.count_nonzero(mask & figure)) / max(int(np.count_nonzero(mask | figure)), 1),
            float(np.quantile(_along(mask, boundaries), 0.25) / (_along(figure, boundaries).mean() + 0.02)),
            float(overlaps(one.box, Box.around(np.vstack(one.polygons)))[0, 0]),
        )
    traits = _traits(close_up, maps, chances(logits), box, grid.cell / max(size))
    box_fit = float(overlaps(box, _CLOSE_UP.box_around(figure))[0, 0])
    return Look(traits, box_fit, float(answer.confidences[0]), outline)


def _along(mask: np.ndarray, values: np.ndarray) -> np.ndarray:
    rim = mask & ~cv2.erode(mask.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
    return values[rim] if rim.any() else np.zeros(1)


def _traits(
    close_up: np.ndarray, maps: FeatureMaps, figure: np.ndarray, box: Box, pixel: float
) -> tuple[np.ndarray, ...]:
    """`pixel` is a pixel of the close-up as a share of the image. Only the upper and lower look depend on the angle."""
    inside = (_CLOSE_UP.depth_in(box) > -0.5).astype(np.float32)
    weights = figure + np.float32(0.02) * inside  # Where no figure was seen, the box stands in.
    colours = cv2.cvtColor(close_up, cv2.COLOR_RGB2LAB).transpose(2, 0, 1).astype(np.float32)
    texture, colour, rows = _pooled(maps.texture, weights), _pooled(colours, weights), _CLOSE_UP.centres(1)[:, None]
    ends = (
        _pooled(maps.appearance, weights * np.exp(-(((rows - middle) / (box.height / 4 + 1)) ** 2)))[0]
        for middle in (box.top + box.height / 6, box.bottom - box.height / 6)
    )
    moments = cv2.moments(weights)
    area, spread = moments["m00"], [[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]]
    width, length = np.sqrt(np.linalg.eigvalsh(spread) / area + 0.1)
    centre = moments["m10"] / area, moments["m01"] / area
    rings = cv2.warpPolar(weights, (8, 32), centre, 3 * length, cv2.INTER_LINEAR + cv2.WARP_FILL_OUTLIERS)
    proportions = [length / width, area / (width * length), area / box.area, box.width / box.height]
    groups = (
        _pooled(maps.appearance, weights)[0],
        np.concatenate(list(ends)),
        *texture,
        np.concatenate([*colour, colour[0] - _pooled(colours, 1 - inside)[0]]),
        np.log([width * pixel, length * pixel, *proportions]),
        np.abs(np.fft.rfft(rings[:, 1:7], axis=0))[:9].ravel(),
    )
    return tuple(group.astype(np.float32) for group in groups)


def _pooled(planes: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the deviation of each plane."""
    shares = cv2.resize(weights, planes.shape[:0:-1], interpolation=cv2.INTER_AREA).ravel()
    flat, shares = planes.reshape(len(planes), -1), shares / (shares.sum() + 1e-3)
    mean = flat @ shares
    return mean, np.sqrt(np.maximum(flat**2 @ shares - mean**2, 0))
