"""The one way in which hot loops are compiled, and a way to hear of it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial, update_wrapper
from typing import Any, TypeVar, cast

from shapestudio.kernel_cache import guard_cache
from shapestudio.kernel_process import KernelProcess
from shapestudio.lazy import lazy

F = TypeVar("F", bound=Callable[..., object])

# Sums may be reordered so that they vectorise; infinities and NaN keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}

_watchers: list[Callable[[bool], object]] = []
_importing = threading.Lock()
_aside = KernelProcess()


def kernel(function: F) -> F:
    """Compile a serial function that releases the GIL, so that images can run in parallel on threads.

    A kernel may call only kernels of its own file: the disk cache does not notice changes in others.
    """
    return cast(F, update_wrapper(_Kernel(function), function))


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


class _Kernel:
    """numba is imported at the first call, which many commands never make and the others make beside other work."""

    def __init__(self, function: Callable[..., object]) -> None:
        self._function = function

    def __call__(self, *arguments: object) -> object:
        return self.dispatcher(*arguments)

    @lazy
    def dispatcher(self) -> Any:
        if _aside.is_compiling(self._function):
            _announce(True)
            _aside.wait()
            _announce(False)
        with _importing:
            compile_with = partial(_numba().njit, nogil=True, fastmath=_FAST_MATH, error_model="numpy")
        try:
            dispatcher = compile_with(cache=True)(self._function)
        except Exception:  # Where no folder is writable, each run compiles.
            return compile_with()(self._function)
        guard_cache(dispatcher)
        return dispatcher

    @property
    def _numba_type_(self) -> Any:
        """What numba asks of it when another kernel calls it."""
        return self.dispatcher._numba_type_


@cache
def _numba() -> Any:
    import numba
    from numba.core import event

    class Listener(event.Listener):
        # Compilations nest, but numba's own lock keeps those of different threads apart.
        depth = 0

        def on_start(self, started: Any) -> None:
            self.depth += 1
            if self.depth == 1:
                _announce(True)
                _aside.start_beside(started.data["dispatcher"])

        def on_end(self, _: object) -> None:
            self.depth -= 1
            if self.depth == 0:
                _announce(False)

    event.register("numba:compile", Listener())
    return numba


def _announce(compiling: bool) -> None:
    for watcher in tuple(_watchers):
        watcher(compiling)
