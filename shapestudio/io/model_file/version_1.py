"""The records of format 1, as release 0.1.0 wrote them. Never change them."""

import msgspec

Array = str
"""The name of a `.npy` member of the file."""
Box = tuple[float, float, float, float]


class Record(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A field that has no place in a record is an error, since results might depend on it."""


class Origin(Record, frozen=True):
    settings: dict[str, str | bool | int | float] | None
    sources: tuple[str, ...]
    boxes: int
    smallest: float


class Scorer(Record, frozen=True):
    weights: dict[str, float]
    bias: float


class Shape(Record, frozen=True):
    points: Array
    paths: tuple[Array, ...]
    modes: Array
    variances: Array


class Template(Record, frozen=True):
    shape: Shape
    box: Box


class Parts(Record, frozen=True):
    descriptors: Array
    locations: Array
    scales: Array
    confidences: Array
    threshold: float


class Silhouette(Record, frozen=True):
    values: Array


class CellFilter(Record, frozen=True):
    box: Box
    weights: Array
    bias: float


class View(Record, frozen=True):
    template: Template
    silhouette: Silhouette
    window: CellFilter
    close_up: CellFilter
    stretch: float


class Codebook(Record, frozen=True):
    types: Array
    frequencies: Array
    threshold: float


class Tiling(Record, frozen=True):
    box: Box
    rows: int
    columns: int


class ClassModel(Record, frozen=True):
    label: str
    origin: Origin
    scorer: Scorer


class CombinedModel(ClassModel, frozen=True):
    views: tuple[View, ...]
    either_way: bool
    rotation: float


class ShapeModel(ClassModel, frozen=True):
    parts: Parts
    template: Template
    usual_votes: float


class WindowModel(ClassModel, frozen=True):
    codebook: Codebook
    tiling: Tiling
    weights: Array
    bias: float


KINDS: dict[str, type[ClassModel]] = {
    "combined": CombinedModel,
    "shape": ShapeModel,
    "sketch": ShapeModel,
    "window": WindowModel,
}
