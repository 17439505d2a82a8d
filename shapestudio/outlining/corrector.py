"""One object that is being corrected by clicks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shapestudio.geometry.boxes import Box
from shapestudio.lazy import lazy
from shapestudio.outlining.clicking import clicked, drawn_figure, obeys, reached, widened
from shapestudio.outlining.close_ups import CloseUp
from shapestudio.outlining.crisp_edges import on_crisp_edges
from shapestudio.outlining.evidence import Effort, Evidence, neighbours_of
from shapestudio.outlining.figures import ObjectFigure, Outlined, decide
from shapestudio.outlining.request import NO_CLICKS, Request

REMEMBERED_CLICKS = 32
"""Undoing further back than this plays the clicks again from the start."""
MOST_DISTANT = 4
"""A spare close-up serves an object that is at least this fraction of its width."""


class _State(NamedTuple):
    clicks: np.ndarray
    found: ObjectFigure
    bounds: Box
    close_up: CloseUp | None
    """None until a click has needed one."""


class Corrector:
    """It remembers its close-up, and its figure after each click. One thread may use it at a time."""

    def __init__(self, rgb: np.ndarray, request: Request, boxes: Sequence[Box], spare: Sequence[CloseUp] = ()) -> None:
        """`spare` are close-ups that are at hand, the closest first, for clicks far beyond the box."""
        self._spare = spare
        self._rgb, self._request, self._size = rgb, request, (rgb.shape[1], rgb.shape[0])
        self._neighbours = neighbours_of(request.box, np.reshape(boxes, (-1, 4)))
        self._states: list[_State] = []

    @lazy
    def close_up(self) -> CloseUp:
        return self._look_at(self._box)

    @lazy
    def start(self) -> ObjectFigure:
        """Before any click."""
        if self._request.polygons:
            return drawn_figure(self._request.polygons, self._size)
        return decide(Evidence.gather(self.close_up, self._request, self._neighbours, self._size, Effort.FULL))

    def prepare(self) -> None:
        """Do now what would otherwise delay the first click."""
        _ = self.close_up, self.start

    def after(self, clicks: np.ndarray) -> ObjectFigure:
        """It is `start` itself if that obeys them all. Only clicks that are new since the last call cost time."""
        clicks = np.column_stack([np.clip(clicks[:, :2], 0.5, np.subtract(self._size, 0.5)), clicks[:, 2] > 0])
        self._states = [one for one in self._states if np.array_equal(one.clicks, clicks[: len(one.clicks)])]
        done, found, bounds, close_up = self._states[-1] if self._states else self._unclicked()
        for count in range(len(done) + 1, len(clicks) + 1):
            click = clicks[count - 1]
            if not obeys(found, click):
                close_up = close_up or self.close_up
                if click[2] and not bounds.contains(click):
                    close_up = self._showing(widened(bounds, click, self._size), close_up)
                    bounds = reached(found, close_up, widened(bounds, click, self._size), clicks[:count])
                is_drawn = bool(self._request.polygons) and self._request.drawn
                found = clicked(found, close_up, bounds, clicks[:count], self._neighbours, is_drawn=is_drawn)
            self._states = [*self._states[-REMEMBERED_CLICKS:], _State(clicks[:count], found, bounds, close_up)]
        return found

    def outlined(self, clicks: np.ndarray) -> Outlined | None:
        """None if the object keeps the outline that it had."""
        found = self.after(clicks).outlined(self._size)
        return on_crisp_edges(found, self._rgb, replace(self._request, clicks=clicks))

    def _unclicked(self) -> _State:
        is_wider = self._request.guessed and self.start.extent.area > 0
        return _State(
            NO_CLICKS, self.start, Box.around([self._box, self.start.extent]) if is_wider else self._box, None
        )

    @lazy
    def _box(self) -> Box:
        return Box.around(np.vstack([self._request.box.corners, *self._request.polygons])).clipped(*self._size)

    def _showing(self, box: Box, last: CloseUp) -> CloseUp:
        for close_up in (last, *self._spare):
            region = close_up.frame.region
            if region.contains(box.corners).all() and region.size < MOST_DISTANT * max(box.width, box.height):
                return close_up
        return self._look_at(box.grown(box.size / 8))

    def _look_at(self, box: Box) -> CloseUp:
        return CloseUp.around(self._rgb, box, self._request.finder)
