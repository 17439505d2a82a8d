"""Where a batch runs: on this machine's threads, or on the workers of a Dask cluster."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Protocol, TypeVar

from shapestudio.errors import InputError
from shapestudio.parallel import ordered_map

T = TypeVar("T")
R = TypeVar("R")


class Pool(Protocol):
    is_remote: ClassVar[bool]

    def map(
        self,
        function: Callable[[T], R],
        items: Iterable[T],
        files: Callable[[T], Iterable[Path]],
        failed: Callable[[T, str], R] | None = None,
    ) -> Generator[R, None, None]:
        """The results in order. `files` names what the function reads for an item.

        `failed(item, cause)` stands in for the result of an item that kills its worker. Without it that is an error.
        """

    def locate(self, path: Path) -> Path:
        """The path by which the pool finds this file."""


@dataclass(frozen=True)
class Threads:
    is_remote: ClassVar[bool] = False
    workers: int = 0
    """0 is one for each core."""

    def map(
        self,
        function: Callable[[T], R],
        items: Iterable[T],
        files: Callable[[T], Iterable[Path]],
        failed: Callable[[T, str], R] | None = None,
    ) -> Generator[R, None, None]:
        return ordered_map(function, items, workers=self.workers)

    def locate(self, path: Path) -> Path:
        return path


@contextmanager
def open_pool(scheduler: str | None = None, workers: int = 0) -> Iterator[Pool]:
    if scheduler is None:
        yield Threads(workers)
        return
    try:
        from shapestudio.batch.cluster import connect
    except ImportError as error:
        raise InputError(f"{scheduler}: a scheduler needs Dask: pip install 'dask[distributed]'") from error
    with connect(scheduler, workers) as cluster:
        yield cluster
