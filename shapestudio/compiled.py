"""The one way in which hot loops are compiled, and a way to hear of it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any, TypeVar, cast

from shapestudio.kernel_cache import guard_cache

F = TypeVar("F", bound=Callable[..., object])

# Sums may be reordered so that they vectorise; infinities and NaN keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}

_watchers: list[Callable[[bool], object]] = []


def kernel(function: F) -> F:
    """Compile a serial function that releases the GIL, so that images can run in parallel on threads.

    A kernel may call only kernels of its own file: the disk cache does not notice changes in others.
    """
    compile_with = partial(_numba().njit, nogil=True, fastmath=_FAST_MATH, error_model="numpy")
    try:
        dispatcher = compile_with(cache=True)(function)
    except Exception:  # Where no folder is writable, each run compiles.
        return cast(F, compile_with()(function))
    guard_cache(dispatcher)
    return cast(F, dispatcher)


@contextmanager
def watching_compilation(watcher: Callable[[bool], object]) -> Iterator[None]:
    """Call `watcher(True)` when a kernel begins to compile and `watcher(False)` when it is done, on its thread.

    A kernel that is loaded from the disk cache is not reported.
    """
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.remove(watcher)


@cache
def _numba() -> Any:
    """Imported with the first kernel, since those who only watch must start quickly."""
    import numba
    from numba.core import event

    class Listener(event.Listener):
        # Compilations nest, but numba's own lock keeps those of different threads apart.
        depth = 0

        def on_start(self, _: object) -> None:
            self.depth += 1
            if self.depth == 1:
                _announce(True)

        def on_end(self, _: object) -> None:
            self.depth -= 1
            if self.depth == 0:
                _announce(False)

    event.register("numba:compile", Listener())
    return numba


def _announce(compiling: bool) -> None:
    for watcher in tuple(_watchers):
        watcher(compiling)
