"""Outlining the objects of an image: all at once, or one that is being corrected."""

from collections.abc import Sequence

import cv2
import numpy as np

from shapestudio.geometry.boxes import Box, intersections
from shapestudio.lazy import lazy
from shapestudio.networks.figure_finder import FigureFinder
from shapestudio.outlining.clicking import clicked, drawn_figure, obeys, widened
from shapestudio.outlining.close_ups import CloseUp, own_frame, shared_frames
from shapestudio.outlining.figures import Found, find
from shapestudio.outlining.request import Request
from shapestudio.progress import Progress, Step, silent

CROWD = 12
"""From this many objects on, neighbours share close-ups. With fewer the wait is short anyway."""
THIN = 16
"""A figure less thick than this, in the pixels of a shared close-up, gets its own if that is much closer."""
SHARP_ENOUGH = 2.0
"""An enlargement beyond which a close-up shows nothing new."""
MOST_NEIGHBOURS = 32


class Corrector:
    """One object, which remembers its close-up and its figure after each click. One thread may use it at a time."""

    def __init__(self, rgb: np.ndarray, request: Request, neighbours: Sequence[Box], finder: FigureFinder) -> None:
        self._rgb, self._request, self._finder, self._size = rgb, request, finder, (rgb.shape[1], rgb.shape[0])
        self._box = request.box.clipped(*self._size)
        self._neighbours = _nearest(self._box, np.reshape(neighbours, (-1, 4)))
        self._steps: list[tuple[np.ndarray, Found, Box, CloseUp | None]] = []

    @lazy
    def close_up(self) -> CloseUp:
        return CloseUp.of(self._rgb, own_frame(self._box, self._finder, self._size), self._finder)

    @lazy
    def start(self) -> Found:
        """Before any click."""
        if self._request.polygons:
            return drawn_figure(self._request.polygons, self._size)
        return find(self.close_up, self._request, self._neighbours, self._size)

    def prepare(self) -> None:
        """Do now what would otherwise delay the first click."""
        _ = self.close_up, self.start

    def after(self, clicks: np.ndarray) -> Found:
        """It is `start` itself if that obeys them all. Only clicks that are new since the last call cost time."""
        clicks = np.column_stack([np.clip(clicks[:, :2], 0, self._size), clicks[:, 2] > 0])
        known = [np.array_equal(step[0], click) for step, click in zip(self._steps, clicks, strict=False)]
        del self._steps[[*known, False].index(False) :]
        found, close_up = self.start, None
        bounds = Box.around([self._box, found.extent]) if found.extent.area else self._box
        if self._steps:
            _, found, bounds, close_up = self._steps[-1]
        for index in range(len(self._steps), len(clicks)):
            click = clicks[index]
            if not obeys(found, click):
                bounds, close_up = widened(bounds, click, self._size), close_up or self.close_up
                if not close_up.frame.region.contains(bounds.corners).all():
                    close_up = CloseUp.of(self._rgb, own_frame(bounds, self._finder, self._size), self._finder)
                found = clicked(found, close_up, bounds, clicks[: index + 1], self._neighbours)
            self._steps.append((click, found, bounds, close_up))
        return found


def find_all(
    rgb: np.ndarray,
    requests: Sequence[Request],
    finder: FigureFinder,
    *,
    others: Sequence[Box] = (),
    progress: Progress = silent,
) -> list[Found]:
    """A figure for each request. `others` are the boxes of the image's remaining objects."""
    size, found = (rgb.shape[1], rgb.shape[0]), dict[int, Found]()
    boxes = [one.box.clipped(*size) for one in requests]
    everyone = np.reshape([*boxes, *others], (-1, 4))
    plain = [index for index, one in enumerate(requests) if not (len(one.clicks) or one.polygons)]

    def neighbours(index: int) -> list[Box]:
        progress(Step("Outlining", len(found), len(requests)))
        return _nearest(boxes[index], np.delete(everyone, index, axis=0))

    if finder.fixed_side and len(plain) >= CROWD:
        for frame, members in shared_frames([boxes[index] for index in plain], finder.fixed_side, size):
            close_up = CloseUp.of(rgb, frame, finder)
            for index in (plain[member] for member in members):
                figure = find(close_up, requests[index], neighbours(index), size)
                closer = max(own_frame(boxes[index], finder, size).pixel, 1 / SHARP_ENOUGH)
                if frame.pixel < 1.5 * closer or _thickness(figure) > THIN * frame.pixel:
                    found[index] = figure
    for index, request in enumerate(requests):
        if index not in found:
            found[index] = Corrector(rgb, request, neighbours(index), finder).after(request.clicks)
    return [found[index] for index in range(len(requests))]


def _nearest(box: Box, others: np.ndarray) -> list[Box]:
    shared = intersections(box, others)[0]
    return [Box(*others[i].tolist()) for i in np.argsort(-shared, kind="stable")[:MOST_NEIGHBOURS] if shared[i] > 0]


def _thickness(found: Found) -> float:
    """Twice the area over the perimeter, in pixels: a bar's width, or a disc's radius."""
    mask = (found.logits > 0).view(np.uint8)
    perimeter = sum(
        cv2.arcLength(one, True) for one in cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    )
    return 2 * np.count_nonzero(mask) / max(perimeter, 1) * found.grid.cell
