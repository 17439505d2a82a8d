"""How long the Measure page keeps the window busy, with many objects.

    python benchmarks/measure_page.py [OBJECTS]

Times are processor times of the window's own thread, from an input until all is painted.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication

from shapestudio.geometry.scale import Scale
from shapestudio.geometry.strokes import resample
from shapestudio.project import create_project
from tests.gui.driver import User
from tests.measuring.specimens import data_set, fish, pictured

IN_EACH_IMAGE = 20


def make_project(folder: Path, count: int) -> Path:
    """Each object has five landmarks and an outline of about 120 points."""
    rng, images = np.random.default_rng(0), []
    for number in range(count // IN_EACH_IMAGE):
        fishes = [
            fish(rng, rng.normal(1 + 0.1 * (number % 3), 0.05), centre=rng.uniform(100, 200, 2))
            for _ in range(IN_EACH_IMAGE)
        ]
        fishes = [replace(one, polygons=(resample(one.polygons[0], 2.7),)) for one in fishes]
        images.append(pictured(folder, f"lake {number % 3}/{number}.png", *fishes))
    create_project(folder / "fish.shapestudio", data_set(images)).close()
    return folder / "fish.shapestudio"


def main(folder: Path, count: int) -> None:
    application = QApplication([])
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(folder))
    user = User()
    for assistance in ("propose", "outline"):
        user.session.preferences.setValue(assistance, False)
    user.open(make_project(folder, count))

    def timed(name: str, action: Callable[[], object]) -> None:
        """The longest that the window was busy at a stretch, and the processor time of all threads."""
        whole, longest, step = time.process_time(), 0.0, action
        while step is action or user.session.jobs.running:
            start = time.thread_time()
            step()
            application.processEvents()
            longest, step = max(longest, time.thread_time() - start), application.processEvents
            time.sleep(0.005)
        print(f"| {name} | {1000 * longest:.0f} | {time.process_time() - whole:.2f} |", flush=True)

    print("| Action | Window busy, ms | All threads, s |\n|---|---|---|")
    timed("Open the page", lambda: user.window.show_page("measure"))
    page = user.page
    timed("Sort", lambda: page.table.grid.sort_by("area_px2"))
    timed("Choose an object", lambda: page.pick(count // 2))
    timed("Select all rows", page.table.grid.selectAll)
    timed("Show all columns", page.table.everything.toggle)
    for view in (page.histogram, page.means, page.counts, page.space):
        timed(f"Show the {view.title} view", lambda view=view: page.show_view(view))
    timed("Point in the shape space", lambda: page.space.plot.pointed.emit(np.array([200.0, 150])))
    timed(
        "Click a point",
        lambda: page.space.plot.clicked.emit(page.space.plot.figure.axes.place(page.space.points[7])[0]),
    )
    timed("Zoom", lambda: page.space.plot.turned.emit(np.array([200.0, 150]), 1))
    timed("Set a scale", lambda: user.session.edit(lambda project: project.scales.set_for_project(Scale(0.1, "mm"))))
    page.inspector.basis.setCurrentIndex(page.inspector.basis.findData("outline"))
    timed("Compare outlines instead of landmarks", page.refresh)
    user.window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), int(sys.argv[1]) if len(sys.argv) > 1 else 20_000)
