"""The shape model as it was published."""

from dataclasses import dataclass
from typing import ClassVar

from shapestudio.detection.shape.model import ShapeModel


@dataclass(frozen=True, eq=False)
class PaperModel(ShapeModel):
    kind: ClassVar[str] = "paper"
