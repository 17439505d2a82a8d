"""Outlining all the objects of an image."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from shapestudio.geometry.boxes import Box
from shapestudio.networks.figure_finder import FigureFinder
from shapestudio.outlining.close_ups import SHARP_ENOUGH, CloseUp, own_frame, shared_frames
from shapestudio.outlining.corrector import Corrector
from shapestudio.outlining.evidence import Evidence, neighbours_of
from shapestudio.outlining.figures import Found, decide
from shapestudio.outlining.request import Request
from shapestudio.progress import Progress, reported, silent

CROWD = 12
"""From this many objects on, time matters more, and neighbours share close-ups."""
SLENDER = 0.3
"""A figure's thickness over its box's size. That of a disc or a square is 0.5."""
THIN = 24
"""A slender figure less thick than this, in the pixels of a shared close-up, gets its own if that is closer."""


def find_all(
    rgb: np.ndarray, requests: Sequence[Request], boxes: Sequence[Box], progress: Progress = silent
) -> list[Found]:
    """A figure for each request. `boxes` are those of the image's objects, whether they are requested or not."""

    def figures() -> Iterator[tuple[Request, Found]]:
        for finder in dict.fromkeys(one.finder for one in requests):
            plain = [one for one in requests if one.is_plain and one.finder == finder]
            yield from ((evidence.request, found) for evidence, found in survey(rgb, plain, finder, boxes))
        yield from ((one, Corrector(rgb, one, boxes).after(one.clicks)) for one in requests if not one.is_plain)

    found = dict(reported(figures(), "Outlining", len(requests), progress))
    return [found[one] for one in requests]


def survey(
    rgb: np.ndarray, requests: Sequence[Request], finder: FigureFinder, boxes: Sequence[Box]
) -> Iterator[tuple[Evidence, Found]]:
    """For each of one finder's plain requests, in any order."""
    size, everyone = (rgb.shape[1], rgb.shape[0]), np.reshape(boxes, (-1, 4))
    waiting = {one: one.box.clipped(*size) for one in requests}

    def look(request: Request, close_up: CloseUp, *, shared: bool) -> tuple[Evidence, Found]:
        evidence = Evidence.gather(close_up, request, neighbours_of(request.box, everyone), size, shared=shared)
        return evidence, decide(evidence)

    if finder.fixed_side and len(waiting) >= CROWD:
        for frame, members in shared_frames(list(waiting.values()), finder.fixed_side, size):
            close_up = CloseUp.of(rgb, frame, finder)
            for request in (requests[member] for member in members):
                evidence, found = look(request, close_up, shared=True)
                closer = max(own_frame(waiting[request], finder, size).pixel, 1 / SHARP_ENOUGH)
                thin = min(THIN * frame.pixel, SLENDER * waiting[request].size)
                if frame.pixel < 1.3 * closer or _thickness(found) > thin:
                    del waiting[request]
                    yield evidence, found
    for request, box in waiting.items():
        yield look(request, CloseUp.of(rgb, own_frame(box, finder, size), finder), shared=False)


def _thickness(found: Found) -> float:
    """Twice the area over the perimeter, in pixels: a bar's width, or a disc's radius."""
    mask = (found.logits > 0).view(np.uint8)
    rings = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    return 2 * int(np.count_nonzero(mask)) / max(sum(cv2.arcLength(one, True) for one in rings), 1) * found.grid.cell
