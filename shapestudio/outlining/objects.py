"""Outlining all the objects of an image."""

from collections.abc import Iterator, Sequence

import numpy as np

from shapestudio.features.frames import object_size
from shapestudio.geometry.boxes import Box
from shapestudio.networks.figure_finder import FigureFinder
from shapestudio.outlining.close_ups import CloseUp, own_frame, shared_frames
from shapestudio.outlining.corrector import Corrector
from shapestudio.outlining.crisp_edges import on_crisp_edges
from shapestudio.outlining.evidence import Effort, Evidence, neighbours_of
from shapestudio.outlining.figures import ObjectFigure, Outlined, decide
from shapestudio.outlining.reaching import reaching
from shapestudio.outlining.request import Request
from shapestudio.progress import Progress, reported, silent

CROWD = 12
"""From this many objects on, time matters more, and neighbours share close-ups."""
FOUND_CROWD = 3
"""The same for detections, whose boxes are too rough for a close look to gain much."""
SMALLEST_SHARED = 36
"""The size, in a close-up's pixels, from which a compact object is outlined as well as in a close-up of its own."""
SLIVERS = 0.3
"""The share of a crowd, its smallest objects, that may be shown smaller than that."""
TINY = 26
"""Pixels. Smaller objects are enlarged no more than one of this size: their boxes tell most of their shape."""
SHARP_ENOUGH = 1.8
"""An enlargement beyond which a close-up shows little that is new, even of a slender object."""


def find_all(
    rgb: np.ndarray, requests: Sequence[Request], boxes: Sequence[Box], progress: Progress = silent
) -> list[Outlined | None]:
    """An outline for each request. `boxes` are those of the image's objects, whether they are requested or not."""
    everyone = np.reshape(boxes, (-1, 4))
    reached = [reaching(rgb, one, everyone) for one in reported(requests, "Outlining", len(requests), progress)]
    moved = {one.box: new.box for one, new in zip(requests, reached, strict=True)}
    requests, boxes = reached, [moved.get(box, box) for box in boxes]

    def figures() -> Iterator[tuple[Request, ObjectFigure]]:
        for finder in dict.fromkeys(one.finder for one in requests):
            plain = [one for one in requests if one.is_plain and one.finder == finder]
            yield from ((evidence.request, found) for evidence, found in survey(rgb, plain, finder, boxes))
        yield from ((one, Corrector(rgb, one, boxes).after(one.clicks)) for one in requests if not one.is_plain)

    size = rgb.shape[1], rgb.shape[0]
    each = reported(figures(), "Outlining", len(requests), progress)
    found = {one: on_crisp_edges(figure.outlined(size), rgb, one) for one, figure in each}
    return [found[one] for one in requests]


def survey(
    rgb: np.ndarray, requests: Sequence[Request], finder: FigureFinder, boxes: Sequence[Box]
) -> Iterator[tuple[Evidence, ObjectFigure]]:
    """For each of one finder's plain requests, in any order."""
    size, everyone = (rgb.shape[1], rgb.shape[0]), np.reshape(boxes, (-1, 4))
    waiting = {one: one.box.clipped(*size) for one in requests}

    def look(request: Request, close_up: CloseUp, effort: Effort) -> tuple[Evidence, ObjectFigure]:
        evidence = Evidence.gather(close_up, request, neighbours_of(request.box, everyone), size, effort)
        return evidence, decide(evidence)

    def shared(pixels: dict[Request, float], side: int, effort: Effort) -> Iterator[tuple[Evidence, ObjectFigure]]:
        own = list(pixels)
        for frame, members in shared_frames([waiting[one] for one in own], list(pixels.values()), side, size):
            close_up = CloseUp.of(rgb, frame, finder)
            yield from (look(own[member], close_up, effort) for member in members)

    if not finder.fixed_side or len(waiting) < (FOUND_CROWD if all(one.guessed for one in waiting) else CROWD):
        for request, box in waiting.items():
            yield look(request, CloseUp.around(rgb, box, finder), Effort.FULL)
        return
    finest = 1 / SHARP_ENOUGH
    sizes = {one: object_size(box) for one, box in waiting.items() if not one.style.slender}
    least = max(float(np.quantile([*sizes.values()] or [0], SLIVERS)), TINY)
    compact = {one: max(own, least) / SMALLEST_SHARED for one, own in sizes.items()}
    for evidence, found in shared(compact, finder.fixed_side, Effort.GLANCE):
        closest = max(own_frame(evidence.box, finder, size).pixel, finest)
        if evidence.close_up.frame.pixel < 1.1 * closest or not found.is_slender:
            del waiting[evidence.request]
            yield evidence, found
    yield from shared(dict.fromkeys(waiting, finest), finder.fixed_side, Effort.SECOND_LOOK)
