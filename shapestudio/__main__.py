"""The `shapestudio` command."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from shapestudio.cli.commands import commands
from shapestudio.errors import NoDisplay
from shapestudio.workflows.demo.stops import Stop


def show_window(path: Path | None, tour: Sequence[Stop] = ()) -> int:
    from shapestudio.gui.app import display_problem, run

    if problem := display_problem():
        raise NoDisplay(problem)
    return run(path, tour=tour)


def prepare_process() -> None:
    """What only the owner of a process may choose."""
    # Images run in parallel, so the threads of BLAS and OpenCV would only be started to spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    # Importing and exiting would each spend a tenth of a second searching the libraries' objects for garbage.
    # The first search therefore waits for more objects than all imports make, and later ones come sooner.
    gc.set_threshold(400_000)
    gc.callbacks.append(lambda *_: gc.set_threshold(50_000))
    atexit.register(gc.freeze)
    # A thread that comes back from a network would otherwise wait 5 ms for one that runs Python.
    sys.setswitchinterval(0.0005)


def main() -> None:
    prepare_process()
    commands(prog_name="shapestudio", obj=show_window)


if __name__ == "__main__":
    main()
