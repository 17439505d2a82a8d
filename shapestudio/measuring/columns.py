"""The columns of the table of measurements, group by group."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from shapestudio.annotations import AnnotatedImage, Annotation
from shapestudio.geometry.scale import UNKNOWN_UNIT, Scale, usual_unit
from shapestudio.geometry.strokes import is_closed
from shapestudio.measuring.dimensions import Dimension
from shapestudio.measuring.forms import ClassLandmarks, Comparison, Forms
from shapestudio.measuring.request import OUTLINE
from shapestudio.measuring.shape_space import centroid_sizes
from shapestudio.measuring.table import DEGREES, PIXELS, Column

_LEADING_COMPONENTS = 3
"""Later principal components are shown only among all columns."""
_AT_BORDER = 1.0
"""Pixels from the image's side within which an outline counts as cut by it."""


@dataclass(frozen=True, eq=False)
class Ruler:
    """Turns each object's pixels into the table's unit."""

    unit: str
    lengths: np.ndarray
    """Of a pixel, for each object."""
    inconvertible: int
    """How many objects have a scale that cannot be given in the unit."""

    @classmethod
    def of(cls, scales: Sequence[Scale | None], image_of: np.ndarray, unit: str) -> "Ruler":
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


def identity_columns(images: Sequence[AnnotatedImage], image_of: np.ndarray, forms: Forms) -> list[Column]:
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


def attribute_columns(annotations: Sequence[Annotation]) -> Iterator[Column]:
    for name in dict.fromkeys(name for one in annotations for name in one.attributes):
        yield Column.of(name, [one.attributes.get(name) for one in annotations])


def detail_columns(annotations: Sequence[Annotation]) -> Iterator[Column]:
    for name in dict.fromkeys(name for one in annotations for name in one.details):
        if name not in ("traced", "automatic"):
            yield Column.of(f"match_{name}", [one.details.get(name) for one in annotations], is_detail=True)


def size_columns(forms: Forms, ruler: Ruler, sides: np.ndarray) -> Iterator[Column]:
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


def dimension_columns(forms: Forms, dimensions: Mapping[str, Sequence[Dimension]], ruler: Ruler) -> Iterator[Column]:
    parts = (
        (own.rows, Column(one.name, one.values(own.points, own.names), DEGREES if one.is_angle else PIXELS))
        for label, own in forms.landmarks.items()
        for one in dimensions[label]
    )
    for one in merged(len(forms.annotations), parts):
        yield from [one] if one.unit == DEGREES else ruler.columns(one.name, one.values)


def landmark_columns(forms: Forms, ruler: Ruler, sides: np.ndarray) -> Iterator[Column]:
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
    for one in merged(len(forms.annotations), parts):
        yield from ruler.columns(one.name, one.values) if one.name == "centroid_size" else [one]


def shape_columns(comparison: Comparison) -> Iterator[Column]:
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


def merged(count: int, parts: Iterable[tuple[np.ndarray, Column]]) -> list[Column]:
    """Columns for all objects, from those for some rows. Classes share the columns that have one name."""
    columns: dict[str, Column] = {}
    for rows, part in parts:
        whole = columns.get(part.header) or replace(part, values=np.full(count, np.nan))
        whole.values[rows] = part.values
        columns[part.header] = replace(whole, is_detail=whole.is_detail and part.is_detail)
    return list(columns.values())


def with_unique_names(columns: Iterable[Column], prefix: str, taken: set[str]) -> list[Column]:
    """A name of the user's gets the prefix if another column has it. `taken` gains theirs."""
    renamed = []
    for one in columns:
        while one.header in taken:
            one = replace(one, name=f"{prefix}_{one.name}")
        taken.add(one.header)
        renamed.append(one)
    return renamed
