"""Running one function over many items, with results in order and memory that stays flat."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import islice
from typing import Protocol, TypeVar

from threadpoolctl import ThreadpoolController

from shapestudio.errors import Cancelled
from shapestudio.progress import Progress, Step

T = TypeVar("T")
R = TypeVar("R")
R_co = TypeVar("R_co", covariant=True)

MOST_WORKERS = 16
_WAITING_SECONDS = 0.05
"""Between two chances to cancel."""

_limit = ExitStack()
_limit_lock = threading.RLock()
_limit_users = 0
_beside = threading.local()
"""On a thread of `side_by_side` or `meanwhile`, its `threads` are those at work, which share the cores."""


class Pending(Protocol[R_co]):
    def result(self) -> R_co: ...

    def cancel(self) -> object: ...


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def default_workers() -> int:
    return max(min(usable_cores(), MOST_WORKERS) // _sharers(), 1)


def _sharers() -> int:
    return len(getattr(_beside, "threads", ())) or 1


def _has_no_core_to_spare() -> bool:
    """More threads would then only take turns, which costs a tenth of the time."""
    return _sharers() > 1 and default_workers() == 1


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def serial_algebra() -> Iterator[None]:
    """A context in which BLAS keeps to one thread: our matrices are small, and its results then never vary.

    The limit is the whole process's, so it is lifted only when the last thread leaves.
    """
    global _limit_users
    with _limit_lock:
        if not _limit_users:
            _limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
        _limit_users += 1
    try:
        yield
    finally:
        with _limit_lock:
            _limit_users -= 1
            if not _limit_users:
                _limit.close()


def ordered_map(function: Callable[[T], R], items: Iterable[T], *, workers: int = 0) -> Generator[R, None, None]:
    """On threads, one for each core by default. Closing the iterator cancels the rest."""
    if not workers and _has_no_core_to_spare():
        with serial_algebra():
            yield from map(function, items)
        return
    workers = workers or default_workers()
    with serial_algebra(), ThreadPoolExecutor(workers, "shapestudio") as executor:
        yield from in_order(lambda item: executor.submit(function, item), items, lambda: 3 * workers)


def side_by_side(
    function: Callable[[T, Progress], R], items: Iterable[T], most: int, waiting: Callable[[], object]
) -> Generator[R, None, None]:
    """For long calls: the results in order, with `waiting` called meanwhile. Raising in it, or closing, stops them."""
    stopped, threads = threading.Event(), set[int]()

    def check(_: Step) -> None:
        if stopped.is_set():
            raise Cancelled

    def call(item: T) -> R:
        _beside.threads = threads
        threads.add(threading.get_ident())
        try:
            return function(item, check)
        finally:
            threads.remove(threading.get_ident())

    with ThreadPoolExecutor(min(most, default_workers()), "shapestudio") as executor:
        running = deque(executor.submit(call, item) for item in items)
        try:
            while running:
                while not wait([running[0]], _WAITING_SECONDS).done:
                    waiting()
                yield running.popleft().result()
        finally:
            stopped.set()
            executor.shutdown(cancel_futures=True)


@contextmanager
def meanwhile(function: Callable[[Progress], R]) -> Iterator[Callable[[Progress], R]]:
    """Run a long call on another thread, which shares the cores with the block. Leaving the block stops it.

    The block gets a function that waits for the result, and passes on the call's steps until then.
    """
    stopped, latest, threads = threading.Event(), deque[Step](maxlen=1), {threading.get_ident()}

    def note(step: Step) -> None:
        if stopped.is_set():
            raise Cancelled
        latest.append(step)

    def call() -> R:
        _beside.threads = threads
        try:
            return function(note)
        finally:
            threads.clear()

    def result(progress: Progress) -> R:
        threads.clear()
        while not wait([running], _WAITING_SECONDS).done:
            for step in latest.copy():
                progress(step)
        return running.result()

    with ThreadPoolExecutor(1, "shapestudio") as executor:
        threads.add(executor.submit(threading.get_ident).result())
        _beside.threads, running = getattr(_beside, "threads", None) or threads, executor.submit(call)
        try:
            yield result
        finally:
            stopped.set()


@contextmanager
def ahead(function: Callable[[T], object], items: Iterable[T]) -> Iterator[None]:
    """Do on one more thread what the block will need later. The rest is dropped when the block ends.

    Results and errors are dropped too: the function must remember its work, and the block must still call it.
    """
    executor = ThreadPoolExecutor(1, "shapestudio")
    try:
        for item in () if _has_no_core_to_spare() else items:
            executor.submit(function, item)
        yield
    finally:
        executor.shutdown(cancel_futures=True)


def in_order(
    submit: Callable[[T], Pending[R]], items: Iterable[T], window: Callable[[], int]
) -> Generator[R, None, None]:
    """The results of the items, of which no more than `window()` are under way at a time."""
    waiting = iter(items)
    running: deque[Pending[R]] = deque()
    try:
        running.extend(map(submit, islice(waiting, window())))
        while running:
            result = running.popleft().result()
            running.extend(map(submit, islice(waiting, max(0, window() - len(running)))))
            yield result
    finally:
        for pending in running:
            pending.cancel()
