"""Making the model of a rigid part: from a drawing, or from one example in a photograph."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapestudio.annotations import AnnotatedImage, Annotation, DataSet
from shapestudio.detection.model import Origin
from shapestudio.detection.rigid.model import RigidModel
from shapestudio.detection.rigid.part import Part
from shapestudio.detection.rigid.proposing import SMALLEST_PART
from shapestudio.detection.rigid.scoring import RIGID_SCORER
from shapestudio.detection.rigid.tolerance import Tolerance, known_length
from shapestudio.errors import ImagesNotFound, InputError
from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.geometry.masks import closed_rings
from shapestudio.geometry.scale import METRES, Scale, unit_named
from shapestudio.io.documents import read_json
from shapestudio.io.drawings import DRAWING_SUFFIXES, Drawing, read_part_drawing
from shapestudio.io.formats.labelme import is_labelme
from shapestudio.io.images import read_image
from shapestudio.learning.rigid_parts import part_from_example, plain_silhouette
from shapestudio.parallel import serial_algebra
from shapestudio.workflows.converting import read_data_set
from shapestudio.workflows.inputs import boxed_classes, choose_class

_LARGEST_PART = 100_000
"""Pixels across."""


@dataclass(frozen=True)
class PartOptions:
    """As a user writes them. Empty text is none."""

    tolerance: str = ""
    scale: str = ""
    """The camera's, such as "0.05 mm/px". It holds the part's size."""
    unit: str = ""
    """The drawing's, in place of what its file says."""
    mirror: bool = False


class MadePart(NamedTuple):
    model: RigidModel
    notes: Sequence[str] = ()


def part_from_file(
    path: Path,
    label: str | None,
    options: PartOptions,
    *,
    layers: Sequence[str] = (),
    box: Sequence[float] | None = None,
    example: int | None = None,
    images: Path | None = None,
) -> MadePart:
    """From a drawing, from a photograph and a `box` around the part, or from one object of an annotation file."""
    if box is not None:
        one = Annotation(label or path.stem, Box.around(np.reshape(box, (2, 2))))
        return MadePart(part_from_annotation(read_image(path), one, path.name, options))
    if not layers and (data := _annotations(path, images)):
        only = boxed_classes(data, path)
        image, one, number = _example(
            data, only[0] if len(only) == 1 else choose_class(data, label, path), example, path
        )
        one = replace(one, label=label or one.label)
        model = part_from_annotation(read_image(image), one, image.name, options, Scale.of(image.extra))
        return MadePart(model, [f"{path}: the example is object {number} of its class, in {image.name}"])
    if example is not None:
        raise InputError(f"{path}: is a drawing, and has no examples to choose from")
    drawing = read_part_drawing(path, layers)
    return MadePart(part_from_drawing(drawing, label or path.stem, path.name, options), drawing.notes)


def part_from_drawing(drawing: Drawing, label: str, source: str, options: PartOptions) -> RigidModel:
    metres = METRES[unit_named(options.unit)] if options.unit else drawing.metres
    with _about(source), serial_algebra():
        part = Part.drawn(drawing.strokes, y_up=drawing.y_up, metres=metres, error=drawing.error)
        scale = Scale.parse(options.scale) if options.scale else None
        held = known_length(metres, scale.unit) / scale.length_in("m") if scale else 0.0
        return _model(part, label, Origin(sources=(source,)), held, options)


def part_from_annotation(
    rgb: np.ndarray, one: Annotation, source: str, options: PartOptions, own_scale: Scale | None = None
) -> RigidModel:
    """Its outline is moved onto the photograph's edges."""
    with _about(source), serial_algebra():
        if options.unit:
            raise InputError("an example is measured in pixels; give the camera's scale, not a unit")
        shown = one.box.clipped(rgb.shape[1], rgb.shape[0])
        if not shown.area > 0 or np.hypot(shown.width, shown.height) < SMALLEST_PART:
            raise InputError(f"the example must be on the image, and at least {SMALLEST_PART} pixels across")
        if not (rings := _rings_of(one, rgb)):
            raise InputError("the example has no closed outline")
        scale = Scale.parse(options.scale) if options.scale else own_scale
        metres = float(np.nan_to_num(scale.length_in("m"))) if scale else 0.0
        part = replace(part_from_example(rgb, rings), metres=metres)
        return _model(part, one.label, Origin(sources=(source,), boxes=1), float(bool(options.scale)), options)


def _rings_of(one: Annotation, rgb: np.ndarray) -> list[np.ndarray]:
    """A bare box is outlined by a threshold if the picture is plain enough, and else by a figure network."""
    from shapestudio.geometry.polygons import boundaries_of

    if not one.has_outline:
        if rings := plain_silhouette(rgb, one.box):
            return rings
        from shapestudio.workflows.outlining import outline_annotations

        (one,) = outline_annotations(rgb, [one])
    return [ring for own in boundaries_of(closed_rings(one.polygons, one.strokes)) for ring in own]


def _model(part: Part, label: str, origin: Origin, pixels_per_unit: float, options: PartOptions) -> RigidModel:
    if pixels_per_unit and not SMALLEST_PART <= (across := pixels_per_unit * part.size) <= _LARGEST_PART:
        raise InputError(f"at {options.scale} the part would be {across:,.0f} pixels across; check the scale and unit")
    tolerance = Tolerance.parse(options.tolerance) if options.tolerance else None
    return RigidModel(label, origin, RIGID_SCORER, part, options.mirror, pixels_per_unit, tolerance)


@contextmanager
def _about(source: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from error


def _annotations(path: Path, images: Path | None) -> DataSet | None:
    """None for a drawing. A LabelMe file is one unless it has its photograph and a closed shape on it."""
    suffix = path.suffix.lower()
    if suffix != ".json" and suffix in (*DRAWING_SUFFIXES, ".dwg"):
        return None
    if suffix != ".json" or not is_labelme(read_json(path)):
        return read_data_set(path, images=images)
    try:
        data = read_data_set(path, images=images)
    except ImagesNotFound:
        return None
    return data if any(one.polygons or not one.strokes for image in data.images for one in image.annotations) else None


def _example(data: DataSet, label: str, number: int | None, path: Path) -> tuple[AnnotatedImage, Annotation, int]:
    """Counted from 1. Unless one is named, it is the first that is outlined, whole, and clear of other objects."""
    objects = [(image, one) for image in data.images for one in image.annotations if one.label == label]
    if number is not None and not 1 <= number <= len(objects):
        raise InputError(f"{path}: has {len(objects):,} objects of {label!r}, so there is no example {number}")

    def flaws(index: int) -> tuple[bool, ...]:
        image, one = objects[index]
        is_cut = image.size is not None and min(*one.box[:2], *np.subtract(image.size, one.box[2:])) < 1
        is_crowded = (overlaps(one.box, [other.box for other in image.annotations]) > 0).sum() > 1
        return one.is_ignored, is_cut, len(one.polygons) > 1, bool(is_crowded), not one.has_outline

    index = min(range(len(objects)), key=flaws) if number is None else number - 1
    return *objects[index], index + 1
