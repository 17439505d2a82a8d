"""Every setting, defined once with its meaning. Command options and the window's forms are made from these."""

from dataclasses import Field, dataclass, field, fields
from typing import Any

from shapestudio.errors import InputError

NETWORKS = ("auto", "large", "small")
DEVICES = ("cpu", "gpu")
_WITH_SHAPES = ("combined", "shape", "paper")


def _setting(
    default: Any,
    meaning: str,
    *,
    low: float = 0,
    high: float = 1,
    choices: tuple[str, ...] = (),
    methods: tuple[str, ...] = (),
) -> Any:
    return field(
        default=default, metadata={"meaning": meaning, "low": low, "high": high, "choices": choices, "methods": methods}
    )


class _Checked:
    def __post_init__(self: Any) -> None:
        for setting in fields(self):
            _check(setting, getattr(self, setting.name))


def _check(setting: Field, value: Any) -> None:
    low, high, choices = (setting.metadata[key] for key in ("low", "high", "choices"))
    if choices and value not in choices:
        raise InputError(f"{setting.name} must be one of {', '.join(choices)}, not {value!r}")
    if not choices and not low <= value <= high:
        raise InputError(f"{setting.name} must be between {low} and {high}, not {value}")


@dataclass(frozen=True, kw_only=True)
class LearnSettings(_Checked):
    """A setting's `methods`, unless empty, are the only ones that read it."""

    method: str = _setting(
        "combined",
        "The kind of model: our detector, by appearance and shape (combined); a shape that is learned with a figure "
        "network's help (shape); the published method, from edges alone (paper); or boxes from kAS (window).",
        choices=("combined", "shape", "paper", "window"),
    )
    networks: str = _setting(
        "auto",
        "Which networks outline and classify objects. With auto, the large ones if they have been downloaded.",
        choices=NETWORKS,
        methods=("combined",),
    )
    types: int = _setting(100, "The largest number of types in the codebook.", low=5, high=500)
    gamma: float = _setting(
        2.0,
        "The dissimilarity within which PAS are clustered into one type. A higher value gives coarser types.",
        low=0.5,
        high=6,
    )
    assembly: bool = _setting(
        True, "Choose parts that connect. If off, each part takes its most confident occurrence.", methods=_WITH_SHAPES
    )
    points: int = _setting(100, "About how many points the shape has.", low=30, high=300, methods=_WITH_SHAPES)
    deformation: bool = _setting(
        True, "Learn how the shape varies. If off, it bends as a generic spline.", methods=_WITH_SHAPES
    )
    k: int = _setting(2, "Window method: the segments in one feature.", low=1, high=4, methods=("window",))
    tiles: int = _setting(30, "Window method: about how many tiles it has.", low=1, high=100, methods=("window",))

    def in_use(self) -> dict[str, Any]:
        """The settings that the chosen method reads."""
        read = (one.name for one in fields(self) if self.method in (one.metadata["methods"] or [self.method]))
        return {name: getattr(self, name) for name in read}


@dataclass(frozen=True, kw_only=True)
class DetectSettings(_Checked):
    min_score: float = _setting(0.5, "Report detections that score at least this.")
    min_size: int = _setting(
        0,
        "The longer side of the smallest object to find, in pixels. With 0 it follows from the training boxes; "
        "a drawing then looks down to 1/14 of the image's longer side.",
        high=100_000,
    )
    constraint: str = _setting(
        "soft",
        "When matching is held to the learned modes: early in the annealing (soft), always (hard), or never (none).",
        choices=("soft", "hard", "none"),
    )
    matching: bool = _setting(True, "Match the shape to each candidate. If off, votes or appearance alone decide.")
    mirror: bool = _setting(
        False, "Also expect the mirror image. The default method finds it without this, but may score it lower."
    )
    rotation: int = _setting(
        0,
        "Also expect objects turned by up to this many degrees either way. The default method finds them without "
        "this, but may score them lower.",
        high=180,
    )


@dataclass(frozen=True, kw_only=True)
class AnnealingSettings(_Checked):
    """What to change in a model's own schedule. With 0 a value stays."""

    first: float = _setting(0.0, "The annealing's first radius √T, in object sizes. 0 keeps the model's.", high=0.4)
    last: float = _setting(0.0, "The annealing's last radius √T. 0 keeps the model's.", high=0.4)
    steps: int = _setting(0, "The number of temperatures. 0 keeps the model's.", high=60)
    bending: float = _setting(0.0, "The penalty on bending, as a multiple of T. 0 keeps the model's.", high=300)
    affine: float = _setting(
        0.0, "The penalty on affine distortion, as a multiple of T. 0 keeps the model's.", high=300
    )


@dataclass(frozen=True, kw_only=True)
class TidySettings(_Checked):
    """They are applied in this order. With the defaults nothing changes."""

    merge_touching: bool = _setting(False, "Merge the objects of a class that touch or overlap.")
    drop_pieces: float = _setting(
        0.0, "Drop the pieces that have less than this share of the largest one's area. With 1 only that one stays."
    )
    fill_holes: bool = _setting(False, "Fill the holes of every outline.")
    split_pieces: bool = _setting(False, "Make an object of each separate piece.")
    simplify: float = _setting(0.0, "Remove vertices while the outline moves by at most this many pixels.", high=100)
