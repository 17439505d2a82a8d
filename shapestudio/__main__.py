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

    atexit.unregister(_leave_at_once)  # Qt saves its settings as it is taken down.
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


def _leave_at_once() -> None:
    """Freeing every object one by one would add 30 ms to a command, whose files are all closed by now."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
    os._exit(0)


def main() -> None:
    atexit.register(_leave_at_once)  # It runs last, after all threads have ended.
    prepare_process()
    try:
        commands(prog_name="shapestudio", obj=show_window)
    except BaseException as ending:
        if not isinstance(ending, SystemExit) or ending.code:
            atexit.unregister(_leave_at_once)
        raise


if __name__ == "__main__":
    main()
