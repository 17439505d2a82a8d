"""All that is measured of a data set's objects, as one table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from shapestudio.annotations import AnnotatedImage, Annotation, Category, DataSet
from shapestudio.errors import InputError
from shapestudio.geometry.scale import UNKNOWN_UNIT, Scale
from shapestudio.landmarks.marking import doubtful_count
from shapestudio.measuring.columns import (
    Ruler,
    attribute_columns,
    detail_columns,
    dimension_columns,
    identity_columns,
    landmark_columns,
    merged,
    shape_columns,
    size_columns,
    with_unique_names,
)
from shapestudio.measuring.dimensions import Dimension, dimensions_of
from shapestudio.measuring.forms import Forms, forms_of
from shapestudio.measuring.groups import MOST_GROUPS
from shapestudio.measuring.parts import part_columns
from shapestudio.measuring.request import OUTLINE, Request
from shapestudio.measuring.shape_space import ShapeSpace
from shapestudio.measuring.table import Column
from shapestudio.progress import Progress, silent


@dataclass(frozen=True, eq=False)
class Measurements:
    """`pandas.DataFrame(measurements.as_dict())` is the table that `shapestudio measure` writes."""

    images: Sequence[AnnotatedImage]
    image_of: np.ndarray
    """For each row, the index of its image."""
    forms: Forms
    columns: tuple[Column, ...]
    groupings: tuple[Column, ...]
    """Those of the columns that say what a person knows of an object: its class, folder and attributes."""
    dimensions: Mapping[str, Sequence[Dimension]]
    """By class."""
    unit: str
    """Empty if no image has a scale."""
    pixel_lengths: np.ndarray
    """For each row, in that unit."""
    notes: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.image_of)

    def __getitem__(self, header: str) -> np.ndarray:
        return self.as_dict()[header]

    @property
    def annotations(self) -> Sequence[Annotation]:
        return self.forms.annotations

    @property
    def spaces(self) -> dict[str, ShapeSpace]:
        """By class. One with too few shapes has none."""
        return {label: one.space for one in self.forms.comparisons for label in one.labels}

    @property
    def quantities(self) -> list[Column]:
        """The columns of numbers that are worth a histogram, the sizes first."""
        plain = (one for one in self.columns if not one.is_detail or one.name in ("count_in_image", "score"))
        known = (one for one in plain if one.is_numeric and one.is_filled.any() and one.name != "object")
        return sorted(known, key=lambda one: (one.is_detail, one in self.groupings, one.name == "score"))

    @cached_property
    def colourings(self) -> list[Column]:
        """The columns by which objects can be divided: the groupings that divide them, and then the quantities."""
        columns = dict.fromkeys([*self.groupings, *self.quantities])
        counts = {one: len(set(one.values[one.is_filled])) + (not one.is_filled.all()) for one in columns}
        # A name for each object, such as a TPS file's ID, makes no groups.
        return [
            one
            for one, count in counts.items()
            if count > 1 and (one.is_numeric or count <= max(len(self) / 2, MOST_GROUPS))
        ]

    def rows_on(self, image: int) -> range:
        """Those of the image with this index."""
        return range(*np.searchsorted(self.image_of, (image, image + 1)))

    def name_of(self, row: int) -> str:
        """The image's, with the object's number if it is not alone there."""
        rows = self.rows_on(image := self.image_of[row])
        return self.images[image].name + f" #{row - rows.start + 1}" * (len(rows) > 1)

    def as_dict(self) -> dict[str, np.ndarray]:
        return {one.header: one.values for one in self.columns}

    @cached_property
    def counts(self) -> tuple[Column, ...]:
        """A row for each image and class. Where nobody has looked, no object is not a count of 0."""
        labels = list(self.forms.landmarks)
        counts = np.zeros((len(self.images), len(labels)))
        for place, own in enumerate(self.forms.landmarks.values()):
            counts[:, place] = np.bincount(self.image_of[own.rows], minlength=len(self.images))
        finished = np.array([image.finished for image in self.images], float)
        counts[(counts == 0) & (finished == 0)[:, None]] = np.nan
        return (
            Column("image", np.array([image.name for image in self.images], object).repeat(len(labels))),
            Column("class", np.tile(np.array(labels, object), len(self.images))),
            Column("count", counts.ravel()),
            Column("finished", finished.repeat(len(labels))),
        )


def measure_data(
    data: DataSet, request: Request, *, forms: Forms | None = None, progress: Progress = silent
) -> Measurements:
    """`forms` are those of an earlier result for the same objects, if only scales or dimensions have changed."""
    images = [replace(image, annotations=_wanted(image, request)) for image in data.images]
    names = {one.name: one.keypoints for one in reversed(data.categories) if one.keypoints}
    forms = forms or forms_of(
        [one for image in images for one in image.annotations],
        names,
        basis=request.shape,
        together=request.together,
        progress=progress,
    )
    image_of = np.repeat(np.arange(len(images)), [len(image.annotations) for image in images])
    scales = [request.scale or Scale.of(image.extra) if image.annotations else None for image in images]
    ruler = Ruler.of(scales, image_of, request.unit)
    sides = np.array([image.size or (np.nan, np.nan) for image in images], float).reshape(-1, 2)[image_of]
    identity, measured = identity_columns(images, image_of, forms), list(size_columns(forms, ruler, sides))
    measured = [*part_columns(forms.parts, request.tolerance), *measured]
    landmarks = list(landmark_columns(forms, ruler, sides))
    shapes = merged(len(image_of), ((one.rows, own) for one in forms.comparisons for own in shape_columns(one)))
    taken = {one.header for one in (*identity, *measured, *landmarks, *shapes)}
    dimensions = _dimensions(forms, data.categories, request.dimensions)
    named = with_unique_names(dimension_columns(forms, dimensions, ruler), "named", taken)
    described = with_unique_names(attribute_columns(forms.annotations), "attribute", taken)
    details = with_unique_names(detail_columns(forms.annotations), "match", taken)
    # Coordinates come last, where they are in nobody's way.
    columns = sorted(
        [*identity, *described, *measured, *named, *landmarks, *shapes, *details],
        key=lambda one: one.is_detail * (one.name.startswith("landmark_") + 2 * one.name.startswith("aligned_")),
    )
    groupings = [one for one in identity if one.name in ("class", "folder", "split", "tags")] + described
    crowds = sum(one.crowd and request.label in (None, one.label) for image in data.images for one in image.annotations)
    notes = (*data.notes, *[f"Crowds are not measured ({crowds:,})."] * bool(crowds), *_notes(forms, ruler))
    return Measurements(
        images,
        image_of,
        forms,
        tuple(columns),
        tuple(groupings),
        dimensions,
        ruler.unit,
        ruler.lengths,
        notes,
        data.skipped,
    )


def _wanted(image: AnnotatedImage, request: Request) -> tuple[Annotation, ...]:
    return tuple(one for one in image.annotations if not one.crowd and request.label in (None, one.label))


def _dimensions(forms: Forms, categories: Sequence[Category], asked: Sequence[Dimension]) -> dict[str, list[Dimension]]:
    for one in asked:
        if not any(one.places(own.names) for own in forms.landmarks.values()):
            known = "; ".join(f"{label} has {', '.join(own.names) or 'none'}" for label, own in forms.landmarks.items())
            raise InputError(f"{one.name}: no class has the landmarks {', '.join(one.landmarks)}; {known}")
    kept = {one.name: own for one in reversed(categories) if (own := dimensions_of(one.extra))}
    return {
        label: list({one.name: one for one in (*kept.get(label, ()), *asked)}.values()) for label in forms.landmarks
    }


def _notes(forms: Forms, ruler: Ruler) -> Iterator[str]:
    total = len(forms.annotations)
    lacks = {
        "No closed outline, so no length, width or area": np.isnan(forms.sizes.area).sum(),
        "No scale, so sizes in pixels only": ruler.unit and np.isnan(ruler.lengths).sum() - ruler.inconvertible,
        f"A scale that cannot be turned into {ruler.unit}": ruler.inconvertible,
        "Proposed landmarks that are doubtful": sum(bool(doubtful_count(one)) for one in forms.annotations),
    }
    yield from (f"{what}: {count:,} of {total:,}." for what, count in lacks.items() if count)
    if ruler.unit == UNKNOWN_UNIT:
        yield "The scales do not say which unit they are in."
    for one in forms.comparisons:
        count = sum(len(forms.landmarks[label].rows) for label in one.labels)
        of = f"of {count:,}" + f" ({one.labels[0]})" * (len(forms.comparisons) > 1)
        if one.basis != OUTLINE and (lacking := count - len(one.rows)):
            yield f"A landmark missing, so not in the shape space: {lacking:,} {of}."
        if turned := int(one.mirrored.sum()):
            yield f"Mirror images, turned over in the shape space: {turned:,} {of}."
        if unsure := int(one.doubtful.sum()):
            yield f"Head and tail not surely told apart in the shape space: {unsure:,} {of}."
