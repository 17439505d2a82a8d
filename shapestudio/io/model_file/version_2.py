"""The records of format 2, and how those of format 1 become them. Records that did not change are format 1's.

A field has the name of the live class's field. What format 1 left to constants of the program is spelled out here.
"""

import msgspec

from shapestudio.io.model_file import version_1
from shapestudio.io.model_file.version_1 import Array, Box, Codebook, Parts, Record, Scorer, Tiling


class Networks(Record, frozen=True):
    features: str
    figure: str


class Origin(version_1.Origin, frozen=True):
    companions: tuple[str, ...]
    learned_among: tuple[str, ...] = ()


class Shape(version_1.Shape, frozen=True):
    total_variance: float
    holes: tuple[int, ...]


class Template(Record, frozen=True):
    shape: Shape
    box: Box


class Schedule(Record, frozen=True):
    first: float
    last: float
    steps: int
    bending: float
    affine: float


class Suppression(Record, frozen=True):
    overlap: float
    inside: float


class Shortlist(Record, frozen=True):
    fewest: int
    promising: float
    hopeless: float
    overlap: float
    surprise: float
    worthwhile: float
    starts_in_a_box: int


class OutlineStyle(Record, frozen=True):
    tightness: float | None
    regularity: float
    margins: tuple[float, float]
    drawn: int
    solid: bool
    slender: bool
    inset: float
    appearance: Array | None
    correction: Array | None


class CellFilter(Record, frozen=True):
    box: Box
    weights: Array
    bias: float
    cell: float


class View(Record, frozen=True):
    template: Template
    silhouette: version_1.Silhouette
    window: CellFilter
    stretch: float


class Grids(Record, frozen=True):
    mean: Array
    directions: Array
    stored: Array


class LandmarkExamples(Record, frozen=True):
    landmarks: Array
    weights: Array
    stances: Array
    small: Grids
    large: Grids | None
    handedness: float
    mirroring: float


class LandmarkFilters(Record, frozen=True):
    weights: Array
    gains: Array


class MeanOutline(Record, frozen=True):
    points: Array
    landmarks: Array


class Landmarks(Record, frozen=True):
    names: tuple[str, ...]
    twins: tuple[int, ...]
    examples: LandmarkExamples
    filters: LandmarkFilters
    outline: MeanOutline | None


class ClassModel(Record, frozen=True, tag_field="kind"):
    label: str
    origin: Origin
    scorer: Scorer
    networks: Networks
    least_size: float
    schedule: Schedule
    suppression: Suppression
    landmarks: Landmarks | None


class CombinedModel(ClassModel, frozen=True):
    views: tuple[View, ...]
    either_way: bool
    rotation: float
    style: OutlineStyle
    crowd_style: OutlineStyle | None


class ScanningModel(CombinedModel, frozen=True, tag="scanning"):
    """A combined model of format 1."""

    close_ups: tuple[CellFilter, ...]
    shortlist: Shortlist


class Locator(Record, frozen=True):
    reduction: Array
    first: Array
    second: Array
    last: Array
    openness: float


class Judge(Record, frozen=True):
    network: str
    centre: Array
    scales: Array
    samples: Array
    steps: Array
    weights: Array


class BoxFitter(Record, frozen=True):
    network: str
    to_share: Array
    to_side: Array


class Recogniser(Record, frozen=True):
    network: str
    locator: Locator
    judges: tuple[Judge, ...]
    box_fitter: BoxFitter | None = None


class LocatingModel(CombinedModel, frozen=True, tag="combined"):
    recogniser: Recogniser
    column: int
    usual_terms: dict[str, float]
    has_shape: bool
    nests: tuple[int, ...]


class ShapeModel(ClassModel, frozen=True, tag="shape"):
    parts: Parts
    template: Template
    usual_votes: float


class PaperModel(ShapeModel, frozen=True, tag="paper"):
    pass


class SketchModel(ShapeModel, frozen=True, tag="sketch"):
    pass


class WindowModel(ClassModel, frozen=True, tag="window"):
    codebook: Codebook
    tiling: Tiling
    weights: Array
    bias: float


class Symmetry(Record, frozen=True):
    order: int
    mirror: bool


class Part(Record, frozen=True):
    strokes: tuple[Array, ...]
    centre: tuple[float, float]
    size: float
    y_up: bool
    metres: float
    is_example: bool
    slack: float
    plain: bool
    symmetry: Symmetry


class Tolerance(Record, frozen=True):
    amount: float
    unit: str


class RigidModel(ClassModel, frozen=True, tag="rigid"):
    part: Part
    either_side: bool
    pixels_per_unit: float
    tolerance: Tolerance | None


AnyModel = LocatingModel | ScanningModel | ShapeModel | PaperModel | SketchModel | WindowModel | RigidModel


def record_of(fields: dict) -> ClassModel:
    return msgspec.convert(fields, AnyModel)


def upgraded(kind: str, old: version_1.ClassModel) -> ClassModel:
    fields, smallest = msgspec.to_builtins(old), old.origin.smallest
    bending, affine = (0.7, 0.7) if kind == "sketch" else (0.3, 1.0)
    fields["origin"]["companions"] = ()
    fields |= {
        "kind": kind,
        "networks": {"features": "features-1", "figure": "figure-1"},
        "least_size": 0.8 * smallest if smallest < 1.25 / 14 else 0.0,
        "schedule": {"first": 0.07, "last": 0.02, "steps": 12, "bending": bending, "affine": affine},
        "suppression": {"overlap": 0.3, "inside": 0.7},
        "landmarks": None,
    }
    for owner in fields.get("views", [fields]):
        if "template" in owner:
            owner["template"]["shape"] |= {"total_variance": 0.0, "holes": ()}
    if kind == "combined":
        fields["shortlist"] = {
            "fewest": 6,
            "promising": -0.3,
            "hopeless": -1.0,
            "overlap": 0.5,
            "surprise": 0.6,
            "worthwhile": 0.05,
            "starts_in_a_box": 3,
        }
        fields["style"] = OutlineStyle(None, 0.0, (0.0, 0.0), 0, False, False, 0.0, None, None)
        fields["crowd_style"] = None
        for view in fields["views"]:
            view["window"]["cell"] = view["close_up"]["cell"] = 1 / 6
        fields |= {"kind": "scanning", "close_ups": [view.pop("close_up") for view in fields["views"]]}
    return record_of(fields)
