"""What is said of a stage: its name, what it does, and whose idea it is."""

from enum import Enum
from typing import NamedTuple


class Credit(Enum):
    PAPER = "Paper"
    """Ferrari, Jurie and Schmid, From images to shape models for object detection."""
    KAS_PAPER = "kAS paper"
    """Ferrari, Fevrier, Jurie and Schmid, Groups of adjacent contour segments for object detection."""
    CHANGED = "Paper, changed"
    OURS = "Ours"


class Explanation(NamedTuple):
    title: str
    text: str
    credit: Credit | None = None
    """None for a view that is no step of a method."""
    section: str = ""
    """Of the paper."""

    @property
    def badge(self) -> str:
        if self.credit is None:
            return ""
        return self.credit.value.replace("Paper", f"Paper §{self.section}" if self.section else "Paper")

    @property
    def heading(self) -> str:
        return f"{self.title}  ·  {self.badge}" if self.credit else self.title
