"""Run by annotator.py in each program's own Python: starts it, and does one task in place of its event loop."""

import json
import runpy
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QApplication, QMainWindow

REPEATS = 5
PAUSE_SECONDS = 0.8
"""A quick look at a picture, during which a program may prefetch."""

Samples = dict[str, list[float]]


class ShapeStudio:
    def __init__(self, window: Any) -> None:
        self.window = window

    def open(self, folder: Path) -> None:
        self.window.files.open(folder)

    def go_to(self, row: int) -> None:
        self.window.session.go_to(self.window.session.catalogue.shown[row])

    def is_shown(self) -> bool:
        return self.window.page.panel.canvas.is_ready


class Labelme:
    def __init__(self, window: Any) -> None:
        self.window = window

    def open(self, folder: Path) -> None:
        self.window._load_from_file_or_dir(file_or_dir=str(folder))

    def go_to(self, row: int) -> None:
        self.window._docks.file_list.setCurrentRow(row)

    def is_shown(self) -> bool:
        """It loads on the GUI thread, so the image is there when the call returns."""
        return not self.window._image.isNull()


Program = ShapeStudio | Labelme


def run_until(condition: Callable[[], bool]) -> None:
    while not condition():
        time.sleep(0.001)
        QApplication.processEvents()
    QApplication.processEvents()


def pause() -> None:
    end = time.perf_counter() + PAUSE_SECONDS
    run_until(lambda: time.perf_counter() > end)


def timed(program: Program, act: Callable[[], object]) -> float:
    start = time.perf_counter()
    act()
    run_until(program.is_shown)
    return 1000 * (time.perf_counter() - start)


def start(program: Program, folder: Path) -> Samples:
    return {"folder": [timed(program, partial(program.open, folder))]}


def browse(program: Program, folder: Path) -> Samples:
    timed(program, partial(program.open, folder))
    samples: Samples = {f"{folder.name} cold": [], f"{folder.name} next": []}
    for far in range(5, 5 * REPEATS + 1, 5):
        for row, times in zip((far, far + 1), samples.values(), strict=True):
            pause()
            times.append(timed(program, partial(program.go_to, row)))
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return samples | {f"{folder.name} memory": [int(status["VmHWM"].split()[0]) / 1024]}


def main() -> None:
    name, task, folder, spawned = sys.argv[1:]

    def measure(*_: object) -> int:
        (window,) = (one for one in QApplication.topLevelWidgets() if isinstance(one, QMainWindow))
        run_until(window.windowHandle().isExposed)
        first = {"first window": [1000 * (time.time() - float(spawned))]}
        window.resize(1366, 768)
        QApplication.processEvents()
        program = ShapeStudio(window) if name == "shapestudio" else Labelme(window)
        samples = {"start": start, "browse": browse}[task](program, Path(folder))
        print(json.dumps(first | samples), flush=True)
        window.close()
        return 0

    QApplication.exec = measure
    sys.argv = [name]
    runpy.run_module(name, run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main()
