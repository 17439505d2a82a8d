"""From annotated images to analysed training examples, remembering recent ones."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import cache
from statistics import median
from typing import Any, TypeVar

from shapestudio.annotations import AnnotatedImage
from shapestudio.features.contours import WorkingCopy, crop_contours
from shapestudio.features.frames import Frame, learned_min_size, search_frames
from shapestudio.geometry.boxes import Box
from shapestudio.io.images import image_size
from shapestudio.io.pictures import edge_map_path, read_picture
from shapestudio.learning.examples import Example
from shapestudio.learning.training_boxes import TrainingBox

SMALLEST_BOX = 4
"""Pixels. A box narrower or lower than this is a slip of the mouse."""
REMEMBERED_BYTES = 300_000_000

T = TypeVar("T", WorkingCopy, TrainingBox)

_remembered: OrderedDict[Hashable, Any] = OrderedDict()
_lock = threading.Lock()


def load_example(image: AnnotatedImage, label: str, wanted: Sequence[Box], edge_maps: str | None = None) -> Example:
    """Cut out the scene and analyse the wanted boxes. The image is decoded only if something is not remembered."""
    picture = cache(lambda: read_picture(image, edge_maps))
    identity = _identity(image, edge_maps)
    size = image_size(image)
    usable = [box for box in wanted if min(box.clipped(*size).width, box.clipped(*size).height) >= SMALLEST_BOX]
    frame = _scene_frame(usable, *size)
    scene = _recall((identity, frame), lambda: WorkingCopy(picture(), frame))

    def training_box(box: Box) -> TrainingBox:
        return _recall((identity, image.name, box), lambda: TrainingBox(image.name, box, crop_contours(picture(), box)))

    return Example(
        image.name,
        size,
        scene,
        image.boxes(label),
        [training_box(box) for box in dict.fromkeys(usable)],
        image.finished,
    )


def _scene_frame(boxes: Sequence[Box], width: int, height: int) -> Frame:
    """Of the frames that a search for such objects would use, the one that shows most of them, the finest first."""
    share = median([max(box.width, box.height) for box in boxes] or [max(width, height)]) / max(width, height)
    frames = search_frames(width, height, learned_min_size(share, width, height))
    return max(reversed(frames), key=lambda frame: sum(map(frame.shows, boxes)))


def _identity(image: AnnotatedImage, edge_maps: str | None) -> Hashable:
    """Changes whenever the files do."""
    identity: list[Hashable] = [image.path, hash(image.embedded), edge_maps]
    for path in [image.path, *([edge_map_path(image.path, edge_maps)] if edge_maps else [])]:
        with suppress(OSError):
            status = path.stat()
            identity += [status.st_mtime_ns, status.st_size]
    return tuple(identity)


def _recall(key: Hashable, analyse: Callable[[], T]) -> T:
    with _lock:
        if key in _remembered:
            _remembered.move_to_end(key)
            return _remembered[key]
    analysed = analyse()
    with _lock:
        _remembered[key] = analysed
        total = sum(one.nbytes for one in _remembered.values())
        while total > REMEMBERED_BYTES:
            total -= _remembered.popitem(last=False)[1].nbytes
    return analysed
