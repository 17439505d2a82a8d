"""PNG masks: for each image, one that numbers its pixels by class and one by object."""

import colorsys
import io

import numpy as np
from PIL import Image

from shapestudio.errors import InputError
from shapestudio.geometry.masks import paint_ring
from shapestudio.geometry.polygons import with_slits_shut
from shapestudio.io.formats.exporting import (
    UNFINISHED_LIST,
    Export,
    Files,
    inner_name,
    lines_bytes,
    silhouette,
    with_suffix,
)
from shapestudio.io.formats.splits import in_split_folders

_MOST_NUMBERS = 2**16 - 1
_GOLDEN_RATIO = (5**0.5 - 1) / 2
_PALETTE = [0, 0, 0] + [
    round(255 * level) for number in range(255) for level in colorsys.hsv_to_rgb(number * _GOLDEN_RATIO % 1, 0.7, 1)
]


def write_masks(export: Export) -> Files:
    names = in_split_folders(export.images, [with_suffix(inner_name(image), ".png") for image in export.images])
    export.check_distinct(names)
    if max(len(export.classes), *(len(image.annotations) for image in export.images), 0) > _MOST_NUMBERS:
        raise InputError(f"{export.target}: a PNG mask cannot number more than {_MOST_NUMBERS:,} classes or objects")
    yield "labels.txt", lines_bytes(["background", *export.classes])
    if unfinished := [name for image, name in zip(export.images, names, strict=True) if not image.finished]:
        yield UNFINISHED_LIST, lines_bytes(unfinished)
    if plain := sum(not silhouette(one) for image in export.images for one in image.annotations):
        export.notes.append(f"objects without an outline fill their box ({plain:,})")
    class_ids = {name: number for number, name in enumerate(export.classes, 1)}
    for (image, width, height), name in zip(export.each_image(), names, strict=True):
        objects = np.zeros((height, width), np.uint16)
        # The largest go first, so that they do not hide what lies in front of them.
        for number, annotation in sorted(enumerate(image.annotations, 1), key=lambda pair: -pair[1].box.area):
            for ring in with_slits_shut(silhouette(annotation)) or [annotation.box.corners]:
                paint_ring(objects, ring, number)
        class_of = np.array([0, *(class_ids[annotation.label] for annotation in image.annotations)], np.uint16)
        yield f"classes/{name}", _png(class_of[objects], len(export.classes))
        objects[np.array([False, *(one.crowd for one in image.annotations)])[objects]] = 0
        yield f"objects/{name}", _png(objects, len(image.annotations))


def _png(numbers: np.ndarray, highest: int) -> bytes:
    """With a palette where it can be, so that a viewer shows the small numbers as colours."""
    picture = Image.fromarray(numbers if highest > 255 else numbers.astype(np.uint8))
    if highest <= 255:
        picture.putpalette(_PALETTE)
    buffer = io.BytesIO()
    picture.save(buffer, "PNG")
    return buffer.getvalue()
