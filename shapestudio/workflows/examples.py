"""From annotated images to analysed training examples, remembering recent ones."""

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from statistics import median

from shapestudio.annotations import AnnotatedImage
from shapestudio.features.contours import Picture, WorkingCopy, crop_contours
from shapestudio.features.frames import Frame, least_size, search_frames
from shapestudio.features.memo import Memo
from shapestudio.geometry.boxes import Box
from shapestudio.io.images import image_size, read_image
from shapestudio.io.pictures import edge_map_path, read_picture
from shapestudio.learning.examples import Example
from shapestudio.learning.training_boxes import TrainingBox
from shapestudio.networks.features import FIRST_FEATURES, FeatureNetwork
from shapestudio.recognition.reductions import Reductions

SMALLEST_BOX = 4
"""Pixels. A box narrower or lower than this is a slip of the mouse."""
REMEMBERED_BYTES = 300_000_000
"""About fifty images with a box each, so that learning again after one more box analyses only that."""

MEMO = Memo(REMEMBERED_BYTES)


def load_examples(
    image: AnnotatedImage,
    wanted: Mapping[str, Sequence[Box]],
    edge_maps: str | None = None,
    network: FeatureNetwork = FIRST_FEATURES,
    *,
    scenes: bool = True,
) -> dict[str, Example]:
    """For each class, analyse its wanted boxes, and cut out the scene if asked. The image is decoded at most once.

    Without scenes the pixels are remembered, since the recogniser will learn from them.
    """
    read = partial(read_picture, image) if scenes else lambda: Picture(pixels_of(image, identity_of(image, None)).rgb)
    picture = cache(read if edge_maps is None else partial(read_picture, image, edge_maps))
    identity, size = (identity_of(image, edge_maps), network.name), image_size(image)

    @cache
    def scene(pixels: tuple[Box, float]) -> WorkingCopy:
        return MEMO.recall((identity, pixels), lambda: WorkingCopy(picture(), Frame(*pixels), network=network))

    def analyse(box: Box) -> TrainingBox:
        key = (identity, image.name, box)
        return MEMO.recall(key, lambda: TrainingBox(image.name, box, crop_contours(picture(), box, network)))

    def example(label: str, boxes: Sequence[Box]) -> Example:
        usable = usable_boxes(boxes, size)
        frame = _scene_frame(usable, *size)
        return Example(
            image.name,
            size,
            scene(frame.pixels) if scenes else None,
            frame,
            image.boxes(label),
            [analyse(box) for box in dict.fromkeys(usable)],
            image.finished,
            read,
            [one.box for one in image.annotations if one.label == label and one.is_ignored],
            image.annotations,
        )

    return {label: example(label, boxes) for label, boxes in wanted.items()}


def pixels_of(image: AnnotatedImage, identity: Hashable) -> Reductions:
    return MEMO.recall((identity, "pixels"), lambda: Reductions(read_image(image)))


def usable_boxes(boxes: Sequence[Box], size: tuple[int, int]) -> list[Box]:
    return [box for box in boxes if min(box.clipped(*size).width, box.clipped(*size).height) >= SMALLEST_BOX]


def _scene_frame(boxes: Sequence[Box], width: int, height: int) -> Frame:
    """Of the frames that a search for such objects would use, the one that shows most of them, the finest first."""
    longer = max(width, height)
    share = median([max(box.width, box.height) for box in boxes] or [longer]) / longer
    frames = search_frames(width, height, least_size(share) * longer or None)
    return max(reversed(frames), key=lambda frame: sum(map(frame.shows, boxes)))


def identity_of(image: AnnotatedImage, edge_maps: str | None) -> Hashable:
    """Changes whenever the files do."""
    identity: list[Hashable] = [image.path, hash(image.embedded), edge_maps]
    for path in [image.path, *([edge_map_path(image.path, edge_maps)] if edge_maps else [])]:
        with suppress(OSError):
            status = path.stat()
            identity += [status.st_mtime_ns, status.st_size]
    return tuple(identity)
