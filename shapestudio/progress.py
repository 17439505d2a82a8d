"""How long work reports, and how it is stopped."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


class StageRecord:
    """The base of the records of what long work has made so far, from which its stages can be drawn."""


@dataclass(frozen=True)
class Step:
    """`done` of `total` units of a stage are finished. A finished stage may hand over its `record`."""

    stage: str
    done: int
    total: int
    record: StageRecord | None = None


Progress = Callable[[Step], None]
"""Called often by long work, on the thread that started it. It cancels the work by raising `Cancelled`."""


def silent(step: Step) -> None:
    """The callback for callers who do not watch."""


def reported(items: Iterable[T], stage: str, total: int, progress: Progress) -> Iterator[T]:
    """Yield the items, reporting before the first and after each."""
    progress(Step(stage, 0, total))
    for done, item in enumerate(items, 1):
        yield item
        progress(Step(stage, done, total))


def holding(progress: Progress, step: Step) -> Progress:
    """A callback for work inside a step: it lets the caller cancel, but does not move its progress bar."""
    return lambda _: progress(step)
