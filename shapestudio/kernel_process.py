"""A second process that compiles the largest kernel into the disk cache, while the first compiles the others.

The annealing takes as long to compile as all else that a search needs, and numba compiles one kernel at a time.
"""

import atexit
import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from shapestudio.parallel import usable_cores

MODULE, NAME = "shapestudio.matching.kernels", "anneal"
_NEEDED_BEFORE = tuple(f"shapestudio.{name}" for name in ("features", "recognition", "detection.maps"))
"""A process that has to compile a kernel of these is on its way to the annealing."""
_PATIENCE = 60
"""Seconds. After these the first process compiles it for itself."""


class KernelProcess:
    """It starts at most once. If it fails, only time is lost."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def start_beside(self, compiling: Any) -> None:
        """`compiling` is the dispatcher that this process has begun to compile."""
        is_useful = compiling.__module__.startswith(_NEEDED_BEFORE) and compiling.stats.cache_path
        # A bundle has no interpreter to start.
        if self._process or not is_useful or usable_cores() < 2 or hasattr(sys, "frozen") or not sys.executable:
            return
        with suppress(OSError):
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
            atexit.register(self._stop)

    def is_compiling(self, function: Callable[..., object]) -> bool:
        is_its_kernel = (function.__module__, function.__name__) == (MODULE, NAME)
        return is_its_kernel and self._process is not None and self._process.poll() is None

    def wait(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            if self._process:
                self._process.wait(_PATIENCE)

    def _stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()


def signature() -> tuple[Any, ...]:
    """The types with which `matching/rpm.py` calls it."""
    from numba import float64, int64

    table, row = float64[:, ::1], float64[::1]
    return (*[table] * 5, row, table, int64[::1], row, row, row, table, float64)


if __name__ == "__main__":
    import gc
    from importlib import import_module

    gc.disable()
    getattr(import_module(MODULE), NAME).dispatcher.compile(signature())
    os._exit(0)  # The first process is waiting.
