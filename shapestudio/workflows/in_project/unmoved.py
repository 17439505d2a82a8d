"""Objects that still lie where an earlier image had them, as in a series from a fixed camera."""

from collections.abc import Iterator, Sequence

import numpy as np

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box
from shapestudio.io.images import image_size, read_thumbnail
from shapestudio.progress import Progress, reported
from shapestudio.project import Mark, Project
from shapestudio.project.places import Places

_WORKING_SIDE = 1280
"""Pixels. Larger pictures are compared at this size."""
_PATCH_SIDE = 48
"""Pixels. Larger objects are compared at this size, which also evens out noise."""
_LEAST_SIDE = 6
"""Pixels of the patch. A smaller one resembles anything."""
_DRIFT = 2
"""Pixels of the patch by which the object, or the camera, may have moved."""
_ALIKE = 0.85
"""The correlation from which two patches show the same object."""
_CLEARLY_BETTER = 0.04
"""Of correlation. A long object fits almost as well when shifted along itself, so a shift must gain this much."""
_DETAIL, _SAME_DETAIL = (1.0, 3.0), 0.5
"""Pixels, and a correlation. Two specimens of a kind agree in their coarse look, but not in detail of this size."""
_FLAT = 2.0
"""Grey levels. A patch that varies less has nothing to compare."""


def unmoved_objects(project: Project, image_id: int, earlier: Sequence[int], progress: Progress) -> list[Mark]:
    """Those of the earlier images' objects that this image shows in the same place, scored by their likeness.

    Where two are in one place, the first image's stays.
    """
    source, found = project.source(image_id), list[Mark]()
    size = image_size(source)
    others = [other for other in earlier if image_size(project.source(other)) == size]
    pixels = read_thumbnail(source, min(max(size), _WORKING_SIDE)) if others else np.empty(0)
    for other in reported(others, "Comparing images", len(others), progress):
        before = read_thumbnail(project.source(other), min(max(size), _WORKING_SIDE))
        taken = Places([one.annotation for one in found])
        marks = [mark for mark in project.objects(other) if not mark.annotation.is_ignored]
        found += [one for one in _found_again(marks, before, pixels, size, image_id) if not taken.on(one.annotation)]
    return found


def _found_again(
    marks: Sequence[Mark], before: np.ndarray, after: np.ndarray, size: tuple[int, int], image_id: int
) -> Iterator[Mark]:
    for mark in marks:
        shape = mark.annotation
        scale = before.shape[1] / size[0]
        likeness, shift = _compare(shape, before, after, scale)
        if likeness >= _ALIKE and _has_same_detail(shape, before, after, scale, shift):
            box = Box(*np.add(shape.box, np.tile(shift, 2)).tolist()).clipped(*size)
            polygons = tuple(np.clip(ring + shift, 0, size) for ring in shape.polygons)
            again = Annotation(shape.label, box, polygons, score=round(min(likeness, 1.0), 4))
            yield Mark(0, image_id, mark.class_id, again, proposed=True)


def _has_same_detail(shape: Annotation, before: np.ndarray, after: np.ndarray, scale: float, shift: np.ndarray) -> bool:
    """At the pictures' own resolution, within a pixel of that shift."""
    import cv2

    box = Box(*np.multiply(shape.box, scale)).grown(_DETAIL[1])
    size = round(box.width), round(box.height)

    def detail(picture: np.ndarray, centre: np.ndarray, rim: int) -> np.ndarray:
        patch = cv2.getRectSubPix(picture, (size[0] + 2 * rim, size[1] + 2 * rim), (centre - 0.5).tolist())
        fine, coarse = (cv2.GaussianBlur(patch.astype(np.float32), (0, 0), one) for one in _DETAIL)
        return fine - coarse

    mask = np.full(size[::-1], not shape.polygons, np.uint8)
    for ring in shape.polygons:
        cv2.fillPoly(mask, [np.round(ring * scale - box[:2] - 0.5).astype(np.int32)], 1)
    old, new = detail(before, box.centre, 0), detail(after, box.centre + shift * scale, 1)
    fits = cv2.matchTemplate(new, old, cv2.TM_CCOEFF_NORMED, mask=cv2.dilate(mask, np.ones((5, 5), np.uint8)))
    return bool((fits[np.isfinite(fits)] >= _SAME_DETAIL).any())


def _compare(shape: Annotation, before: np.ndarray, after: np.ndarray, scale: float) -> tuple[float, np.ndarray]:
    """The best correlation of an object's pixels in two pictures, and the shift (x, y) at which it is reached.

    The pictures are `scale` times the size of the image. If it has a silhouette, only that and its rim count.
    """
    import cv2

    step = max(1.0, scale * max(shape.box.width, shape.box.height) / _PATCH_SIDE)
    corner = np.maximum(np.floor(np.multiply(shape.box[:2], scale) - (_DRIFT + 1) * step), 0).astype(int)
    end = np.ceil(np.multiply(shape.box[2:], scale) + (_DRIFT + 1) * step).astype(int)
    old, new = (one[corner[1] : max(end[1], 0), corner[0] : max(end[0], 0)] for one in (before, after))
    width, height = round(old.shape[1] / step), round(old.shape[0] / step)
    if min(width, height) < _LEAST_SIDE + 2 * _DRIFT or old.shape != new.shape:
        return 0.0, np.zeros(2)
    old, new = (cv2.resize(one, (width, height), interpolation=cv2.INTER_AREA).astype(np.float32) for one in (old, new))
    mask = np.full((height, width), not shape.polygons, np.uint8)
    for ring in shape.polygons:
        cv2.fillPoly(mask, [np.round((ring * scale - corner) / step - 0.5).astype(np.int32)], 1)
    inner = np.s_[_DRIFT:-_DRIFT, _DRIFT:-_DRIFT]
    mask = cv2.dilate(mask, np.ones((3, 3), np.uint8))[inner]
    if not mask.any() or old[inner][mask > 0].std(axis=0).max() < _FLAT:
        return 0.0, np.zeros(2)
    fits = cv2.matchTemplate(new, old[inner], cv2.TM_CCOEFF_NORMED, mask=mask)
    fits = np.nan_to_num(fits, nan=0, posinf=0, neginf=0)
    row, column = np.unravel_index(fits.argmax(), fits.shape)
    if fits[row, column] < fits[_DRIFT, _DRIFT] + _CLEARLY_BETTER:
        return float(fits[row, column]), np.zeros(2)
    return float(fits[row, column]), (np.array([column, row]) - _DRIFT) * step / scale
