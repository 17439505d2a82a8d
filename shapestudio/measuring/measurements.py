"""All that is measured of a data set's objects, as one table."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from shapestudio.annotations import AnnotatedImage, Annotation, Category, DataSet
from shapestudio.errors import InputError
from shapestudio.geometry.scale import UNKNOWN_UNIT, Scale, usual_unit
from shapestudio.geometry.strokes import is_closed
from shapestudio.landmarks.marking import doubtful_count
from shapestudio.measuring.dimensions import Dimension, dimensions_of
from shapestudio.measuring.forms import ClassLandmarks, Comparison, Forms, forms_of
from shapestudio.measuring.groups import MOST_GROUPS
from shapestudio.measuring.parts import part_columns
from shapestudio.measuring.request import OUTLINE, Request
from shapestudio.measuring.shape_space import ShapeSpace, centroid_sizes
from shapestudio.measuring.table import DEGREES, PIXELS, Column
from shapestudio.progress import Progress, silent

_LEADING_COMPONENTS = 3
_AT_BORDER = 1.0
"""Pixels from the image's side within which an outline counts as cut by it."""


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
        return sorted(known, key=lambda one: (one.is_detail, one in self.groupings))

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
    ruler = _Ruler.of(scales, image_of, request.unit)
    sides = np.array([image.size or (np.nan, np.nan) for image in images], float).reshape(-1, 2)[image_of]
    identity, measured = _identity(images, image_of, forms), list(_sizes(forms, ruler, sides))
    measured = [*part_columns(forms.parts, request.tolerance), *measured]
    landmarks = list(_landmarks(forms, ruler, sides))
    shapes = _merged(len(image_of), ((one.rows, own) for one in forms.comparisons for own in _shape_columns(one)))
    taken = {one.header for one in (*identity, *measured, *landmarks, *shapes)}
    dimensions = _dimensions(forms, data.categories, request.dimensions)
    named = _unique(_dimension_columns(forms, dimensions, ruler), "named", taken)
    described = _unique(_attributes(forms.annotations), "attribute", taken)
    details = _unique(_details(forms.annotations), "match", taken)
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


@dataclass(frozen=True, eq=False)
class _Ruler:
    unit: str
    lengths: np.ndarray
    """Of a pixel, for each object."""
    inconvertible: int
    """How many objects have a scale that cannot be given in the unit."""

    @classmethod
    def of(cls, scales: Sequence[Scale | None], image_of: np.ndarray, unit: str) -> "_Ruler":
        if unit:
            scales = [replace(one, unit=unit) if one and one.unit == UNKNOWN_UNIT else one for one in scales]
        unit = unit or usual_unit(scales)
        lengths = np.array([one.length_in(unit) if one else np.nan for one in scales], float)[image_of]
        has_scale = np.array([one is not None for one in scales], bool)[image_of]
        return cls(unit, lengths, int((has_scale & np.isnan(lengths)).sum()))

    def columns(self, name: str, pixels: np.ndarray, power: int = 1) -> Iterator[Column]:
        """In the unit, if there is one, and in pixels."""
        suffix = "²" * (power == 2)
        if self.unit:
            yield Column(name, pixels * self.lengths**power, self.unit + suffix)
        yield Column(name, pixels, PIXELS + suffix, is_detail=bool(self.unit) and not np.isnan(self.lengths).all())


def _identity(images: Sequence[AnnotatedImage], image_of: np.ndarray, forms: Forms) -> list[Column]:
    def of_images(name: str, read: Callable[[AnnotatedImage], str], is_detail: bool = True) -> Column:
        return Column(name, np.array([read(image) or None for image in images], object)[image_of], "", is_detail)

    counts = np.zeros(len(image_of))
    for own in forms.landmarks.values():
        counts[own.rows] = np.bincount(image_of[own.rows])[image_of[own.rows]]
    is_alone = len(set(image_of.tolist())) == len(image_of)
    numbers = np.arange(len(image_of)) - np.searchsorted(image_of, image_of) + 1.0
    optional = [
        of_images("split", lambda image: image.split),
        of_images("tags", lambda image: "; ".join(image.tags)),
        Column.of("score", [one.score if one.is_detection else None for one in forms.annotations]),
    ]
    return [
        of_images("image", lambda image: image.name, is_detail=False),
        of_images("folder", lambda image: image.name.rpartition("/")[0]),
        Column("object", numbers, is_detail=is_alone),
        Column("class", np.array([one.label for one in forms.annotations], object), "", len(forms.landmarks) < 2),
        Column("count_in_image", counts, is_detail=True),
        *(one for one in optional if one.is_filled.any()),
    ]


def _attributes(annotations: Sequence[Annotation]) -> Iterator[Column]:
    for name in dict.fromkeys(name for one in annotations for name in one.attributes):
        yield Column.of(name, [one.attributes.get(name) for one in annotations])


def _details(annotations: Sequence[Annotation]) -> Iterator[Column]:
    for name in dict.fromkeys(name for one in annotations for name in one.details):
        if name not in ("traced", "automatic"):
            yield Column.of(f"match_{name}", [one.details.get(name) for one in annotations], is_detail=True)


def _sizes(forms: Forms, ruler: _Ruler, sides: np.ndarray) -> Iterator[Column]:
    sizes, is_outlined = forms.sizes, np.isfinite(forms.sizes.area)
    cut = np.full(len(sides), np.nan)
    for row in np.flatnonzero(is_outlined & np.isfinite(sides[:, 0])).tolist():
        one = forms.annotations[row]
        points, is_open = np.concatenate(one.polygons or one.strokes), not all(map(is_closed, one.strokes))
        cut[row] = is_open or min(points.min(), (sides[row] - points).min()) < _AT_BORDER
    columns = [
        *ruler.columns("length", sizes.length),
        *ruler.columns("width", sizes.width),
        *ruler.columns("area", sizes.area, 2),
        *ruler.columns("perimeter", sizes.perimeter),
        Column("angle", sizes.angle, DEGREES),
        *_places("centroid", np.column_stack([sizes.centroid_x, sizes.centroid_y]), sides, is_detail=False),
        Column("cut_off", cut, is_detail=not (cut == 1).any()),
    ]
    yield from (one if is_outlined.any() else replace(one, is_detail=True) for one in columns)
    yield Column("scale", ruler.lengths, f"{ruler.unit}_per_px" if ruler.unit else "", is_detail=True)


def _places(name: str, points: np.ndarray, sides: np.ndarray, *, is_detail: bool = True) -> Iterator[Column]:
    """A TPS file measures from the bottom, so without its image a point has no place."""
    for axis, values in zip("xy", np.where(np.isnan(sides), np.nan, points).T, strict=True):
        yield Column(f"{name}_{axis}", values, PIXELS, is_detail)


def _dimensions(forms: Forms, categories: Sequence[Category], asked: Sequence[Dimension]) -> dict[str, list[Dimension]]:
    for one in asked:
        if not any(one.places(own.names) for own in forms.landmarks.values()):
            known = "; ".join(f"{label} has {', '.join(own.names) or 'none'}" for label, own in forms.landmarks.items())
            raise InputError(f"{one.name}: no class has the landmarks {', '.join(one.landmarks)}; {known}")
    kept = {one.name: own for one in reversed(categories) if (own := dimensions_of(one.extra))}
    return {
        label: list({one.name: one for one in (*kept.get(label, ()), *asked)}.values()) for label in forms.landmarks
    }


def _dimension_columns(forms: Forms, dimensions: Mapping[str, Sequence[Dimension]], ruler: _Ruler) -> Iterator[Column]:
    parts = (
        (own.rows, Column(one.name, one.values(own.points, own.names), DEGREES if one.is_angle else PIXELS))
        for label, own in forms.landmarks.items()
        for one in dimensions[label]
    )
    for one in _merged(len(forms.annotations), parts):
        yield from [one] if one.unit == DEGREES else ruler.columns(one.name, one.values)


def _landmarks(forms: Forms, ruler: _Ruler, sides: np.ndarray) -> Iterator[Column]:
    def columns(own: ClassLandmarks) -> Iterator[Column]:
        yield Column("centroid_size", centroid_sizes(own.points))
        missing = np.isnan(own.points[..., 0]).sum(axis=1)
        yield Column("landmarks_missing", missing.astype(float), is_detail=not missing.any())
        scores = [[score for score in forms.annotations[row].keypoint_scores if score is not None] for row in own.rows]
        yield Column.of("landmarks_proposed", list(map(len, scores)), is_detail=True)
        yield Column.of("least_confidence", [min(one, default=None) for one in scores], is_detail=not any(scores))
        for place, name in enumerate(own.names):
            yield from _places(f"landmark_{name}", own.points[:, place], sides[own.rows])

    parts = ((own.rows, one) for own in forms.landmarks.values() if own.names for one in columns(own))
    for one in _merged(len(forms.annotations), parts):
        yield from ruler.columns(one.name, one.values) if one.name == "centroid_size" else [one]


def _shape_columns(comparison: Comparison) -> Iterator[Column]:
    space = comparison.space
    yield Column("procrustes_distance", space.distances)
    yield Column("outlier", space.is_outlier.astype(float), is_detail=True)
    yield Column("mirrored", comparison.mirrored.astype(float), is_detail=not comparison.mirrored.any())
    if comparison.basis == OUTLINE:
        yield Column("direction_doubtful", comparison.doubtful.astype(float), is_detail=not comparison.doubtful.any())
    for number, scores in enumerate(space.scores.T, 1):
        yield Column(f"PC{number}", scores, is_detail=number > _LEADING_COMPONENTS)
    for name, points in zip(comparison.names, space.aligned.transpose(1, 2, 0), strict=True):
        yield from (
            Column(f"aligned_{name}_{axis}", own, is_detail=True) for axis, own in zip("xy", points, strict=True)
        )


def _merged(count: int, parts: Iterable[tuple[np.ndarray, Column]]) -> list[Column]:
    """Columns for all objects, from those for some rows. Classes share the columns that have one name."""
    columns: dict[str, Column] = {}
    for rows, part in parts:
        whole = columns.get(part.header) or replace(part, values=np.full(count, np.nan))
        whole.values[rows] = part.values
        columns[part.header] = replace(whole, is_detail=whole.is_detail and part.is_detail)
    return list(columns.values())


def _unique(columns: Iterable[Column], prefix: str, taken: set[str]) -> list[Column]:
    """A name of the user's gets the prefix if another column has it. `taken` gains theirs."""
    renamed = []
    for one in columns:
        while one.header in taken:
            one = replace(one, name=f"{prefix}_{one.name}")
        taken.add(one.header)
        renamed.append(one)
    return renamed


def _notes(forms: Forms, ruler: _Ruler) -> Iterator[str]:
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
