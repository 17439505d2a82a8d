"""How long the Review page keeps the window from answering, in a project of many objects.

    python benchmarks/review_window.py ANNOTATIONS [--objects 20000]

The data set's images are copied until it has that many objects. Times are of the processor, so other programs do not
disturb them: `stall` is the longest that the window's thread worked without a break, and `all` counts every thread.
"""

import argparse
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import cycle
from pathlib import Path

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication

from shapestudio.gui.shell.main_window import MainWindow
from shapestudio.io.formats import read_annotations
from shapestudio.project import create_project


def large_project(source: Path, objects: int, folder: Path) -> Path:
    data, images, total = read_annotations(source), [], 0
    for number, image in enumerate(cycle(data.images)):
        if total >= objects:
            break
        copy = Path(shutil.copy(image.path, folder / f"{number}{image.path.suffix}"))
        images.append(replace(image, path=copy, name=copy.name, source_id=None))
        total += len(image.annotations)
    with create_project(folder / "large.shapestudio", replace(data, images=tuple(images), sources=())) as project:
        return project.path


def measure(
    window: MainWindow, name: str, act: Callable[[], object], is_done: Callable[[], object] | None = None
) -> None:
    begun, stall, step, quiet = time.process_time(), 0.0, act, 0
    # A job may begin a few turns of the event loop after the last has ended.
    while quiet < 3 and not (step is not act and is_done and is_done()):
        start = time.thread_time()
        step()
        stall, step = max(stall, time.thread_time() - start), QApplication.processEvents
        quiet = 0 if window.session.jobs.running else quiet + 1
        time.sleep(0.01)
    print(f"| {name} | {1000 * stall:.0f} | {time.process_time() - begun:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("annotations", type=Path)
    parser.add_argument("--objects", type=int, default=20_000)
    options, application = parser.parse_args(), QApplication([])
    with tempfile.TemporaryDirectory() as folder:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
        path, window = large_project(options.annotations, options.objects, Path(folder)), MainWindow(page="evaluate")
        window.resize(1366, 800)
        window.show()
        print("| | Stall, ms | All, s |\n|---|---|---|")
        measure(window, "Open the project", lambda: window.files.open(path))
        measure(window, "Until the first cards", lambda: window.show_page("review"), lambda: window.page.grid.entries)
        page, grid, commands = window.page, window.page.grid, window.commands
        steps = {
            "Until all are judged": lambda: None,
            "Scroll to the middle": lambda: grid.verticalScrollBar().setValue(grid.verticalScrollBar().maximum() // 2),
            "Select a card": lambda: grid.select_rows([len(grid.entries) // 2], reveal=True),
            "Mark it checked": commands["review_check"].trigger,
            "Delete the next": commands["review_delete"].trigger,
            "Choose another filter": lambda: page.inspector.choose("All objects", None),
            "Select all": commands["review_all"].trigger,
            "Mark all checked": commands["review_check"].trigger,
            "Undo that": commands["undo"].trigger,
            "Show the counts": page.tabs.button(1).click,
        }
        for name, act in steps.items():
            measure(window, name, act)
        window.close()
    application.quit()


if __name__ == "__main__":
    main()
