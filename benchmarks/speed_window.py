"""Run by speed.py in a process of its own: works in the real window, and prints a line of JSON for each task."""

import faulthandler
import gc
import json
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication

from benchmarks.speed_timing import clock
from shapestudio.__main__ import prepare_process
from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box
from shapestudio.gui.shell.main_window import MainWindow
from shapestudio.gui.state.memory import release_freed_memory
from shapestudio.gui.state.preferences import Preferences
from shapestudio.io.drawings import read_drawing

GIVE_UP_SECONDS = 300
"""A dialog that opens would wait for ever."""
QUIET_SECONDS = 0.1
"""A task has ended when no job has run for this long, since one job may start another."""


class Worker:
    """Its public methods are the scripts."""

    def __init__(self, window: MainWindow, project: Path) -> None:
        self._window, self._session, self._project = window, window.session, project
        self._time("Open the project", partial(window.files.open, project))
        self._time("", lambda: self._session.go_to(self._session.catalogue.shown[-1]))

    def first(self, pause: Callable[[], object] = bool) -> None:
        self._time("", partial(self._window.show_page, "learn"))
        self._time("Learn", self._window.page.run)
        pause()
        self._time("Detect in one image", partial(self._window.show_page, "detect"))

    def pages(self) -> None:
        window = self._window
        self.first()
        self._time("Detect in all images", window.page.searcher.search_all)
        self._time("Review", partial(window.show_page, "review"))
        self._time("Measure", partial(window.show_page, "measure"))
        self._one_more_box()
        strokes = read_drawing(self._project.with_name("drawing.svg"))
        self._time("", partial(window.show_page, "sketch"))
        self._time("Search for a drawing", partial(window.page.sketches.add, "sketched", "drawing", strokes))

    def crowded(self) -> None:
        self._time("Add a box", self._add_box)
        self._time("Undo that", self._session.undo)
        self.first()

    def large(self) -> None:
        """After learning, freed memory is handed back, as the window does once it has been idle for two seconds."""
        self._time("Zoom in to all pixels", self._session.photos.sharpen)
        self._time("", self._add_box)
        self._time("Outline the boxes", self._window.commands["outline"].trigger)
        self.first(pause=release_freed_memory)

    def _one_more_box(self) -> None:
        """It is drawn on bare ground, which the models cannot have expected, so that they do have to learn."""
        self._time("", partial(self._window.show_page, "annotate"))
        page = self._window.page
        self._time("", partial(page.proposer.set_enabled, True), lambda: not page.proposer.is_idle)
        draw = partial(page.marks.draw, Box(5, 5, 105, 85))
        self._time("One more box, until the new proposals", draw, lambda: page.proposer.work_here)
        self._time("", partial(page.proposer.set_enabled, False))
        self._time("", self._session.undo)

    def _add_box(self) -> None:
        label, *box = json.loads(self._project.with_name("next.txt").read_text())
        self._session.edit(lambda opened: opened.add_objects(self._session.image_id, [Annotation(label, Box(*box))]))

    def _time(self, name: str, act: Callable[[], object], busy: Callable[[], object] = bool) -> None:
        """A task without a name only prepares another."""
        began = ended = clock()
        step, stall, active = act, 0.0, time.perf_counter()
        while step is act or time.perf_counter() - active < QUIET_SECONDS:
            before, working = clock(time.thread_time), step is act or self._session.jobs.running or busy()
            step()
            QApplication.processEvents()
            stall, step = max(stall, clock(time.thread_time) - before), partial(time.sleep, 0.002)
            if working:
                ended, active = clock(), time.perf_counter()
        if name:
            print(json.dumps([name, ended - began, stall]), flush=True)


def main() -> None:
    script, project = sys.argv[1], Path(sys.argv[2])
    faulthandler.dump_traceback_later(GIVE_UP_SECONDS, exit=True)
    prepare_process()
    application = QApplication([])
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(project.parent))
    Preferences().setValue("propose", False)
    window = MainWindow(page="annotate")
    gc.freeze()  # As the program does.
    window.session.notified.connect(lambda notice: notice.level == "error" and sys.exit(notice.text))
    window.resize(1366, 768)
    window.show()
    QApplication.processEvents()
    getattr(Worker(window, project), script)()
    window.close()
    application.quit()


if __name__ == "__main__":
    main()
