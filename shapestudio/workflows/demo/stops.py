"""The stops of the demo's tour through the window."""

from pathlib import Path
from typing import NamedTuple


class Stop(NamedTuple):
    title: str
    project: Path
    page: str
    text: str


def stops(*, sea: Path, clicks: Path, specimens: Path, parts: Path) -> tuple[Stop, ...]:
    return (
        Stop("Find", sea, "detect", "Three classes, learned just now from boxes alone. D shows the next image."),
        Stop("Label", sea, "annotate", "Dashed objects are proposed. Space accepts them, and X rejects one."),
        Stop("Click", clicks, "annotate", "Clicks made these outlines. Press Q and click the cat's ear."),
        Stop("Study", sea, "learn", "Each tab shows one stage of how the class was learned."),
        Stop("Measure", specimens, "measure", "Fish from two lakes. Shape Space shows how they differ."),
        Stop("Inspect", parts, "measure", "Brackets, compared with their DXF drawing to within 0.5 mm."),
    )
