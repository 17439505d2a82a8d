"""What the user wants measured, and how."""

from dataclasses import dataclass

from shapestudio.detection.rigid.tolerance import Tolerance
from shapestudio.errors import InputError
from shapestudio.geometry.scale import Scale
from shapestudio.measuring.dimensions import Dimension

AUTO, LANDMARKS, OUTLINE = BASES = "auto", "landmarks", "outline"
"""What a shape consists of."""
BOXES, PROPOSALS, DETECTIONS = SOURCES = "boxes", "proposals", "detections"
"""Which of a project's objects. Proposals are measured together with the boxes."""


@dataclass(frozen=True)
class Request:
    label: str | None = None
    """Only this class."""
    objects: str = BOXES
    min_score: float = 0.5
    """Of a project's proposals and detections."""
    scale: Scale | None = None
    """In place of those that the images have."""
    unit: str = ""
    """Of the table. Without one, it is that of most images."""
    dimensions: tuple[Dimension, ...] = ()
    """Beside those that the classes keep."""
    shape: str = AUTO
    together: bool = False
    """All classes share one shape space."""
    tolerance: Tolerance | None = None
    """For rigid parts, in place of their model's."""

    def __post_init__(self) -> None:
        for name, choices in (("objects", SOURCES), ("shape", BASES)):
            if getattr(self, name) not in choices:
                raise InputError(f"{name} must be one of {', '.join(choices)}, not {getattr(self, name)!r}")
