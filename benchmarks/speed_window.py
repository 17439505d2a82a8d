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

from shapestudio.__main__ import prepare_process
from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box
from shapestudio.gui.shell.main_window import MainWindow
from shapestudio.gui.state.preferences import Preferences
from shapestudio.io.drawings import read_drawing

GIVE_UP_SECONDS = 120
"""A dialog that opens would wait for ever."""
QUIET_SECONDS = 0.2
"""A task has ended when no job has run for this long, since one job may start another."""


def timed(window: MainWindow, name: str, act: Callable[[], object], busy: Callable[[], object] = bool) -> None:
    """Also gives the longest time for which the window took no input."""
    began = time.perf_counter()
    act()
    QApplication.processEvents()
    ended = now = time.perf_counter()
    stall = now - began
    while now - ended < QUIET_SECONDS:
        working = window.session.jobs.running or busy()
        time.sleep(0.001)
        QApplication.processEvents()
        before, now = now, time.perf_counter()
        stall, ended = max(stall, now - before), now if working else ended
    print(json.dumps([name, ended - began, stall]), flush=True)


def main() -> None:
    project, scope, added = Path(sys.argv[1]), sys.argv[2], json.loads(sys.argv[3])
    faulthandler.dump_traceback_later(GIVE_UP_SECONDS, exit=True)
    prepare_process()
    application = QApplication([])
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(project.parent))
    Preferences().setValue("propose", False)
    window = MainWindow(page="annotate")
    gc.freeze()  # As the program does.
    window.resize(1366, 768)
    window.show()
    QApplication.processEvents()
    session, task = window.session, partial(timed, window)

    def add_box() -> None:
        session.edit(lambda opened: opened.add_objects(session.image_id, [Annotation("fish", Box(*added))]))

    task("open the project", partial(window.files.open, project))
    task("go to the last image", lambda: session.go_to(session.catalogue.shown[-1]))
    task("show the Learn page", partial(window.show_page, "learn"))
    task("learn", window.page.run)
    task("add a box", add_box)
    if scope != "crowded":
        task("learn again after that box", window.page.run)
    task("show the Detect page and detect", partial(window.show_page, "detect"))
    task("undo the box", session.undo)
    if scope == "all":
        task("detect in all images", window.page.searcher.search_all)
        task("show the Evaluate page", partial(window.show_page, "evaluate"))
        task("evaluate", window.page.run)
        sketches, strokes = window.show_page("sketch").sketches, read_drawing(project.parent.with_name("fish.svg"))
        task("search for a drawing", partial(sketches.add, "fish", "drawing", strokes))
    if scope != "crowded":
        proposer = window.show_page("annotate").proposer
        task("propose boxes", partial(proposer.set_enabled, True), lambda: not proposer.is_idle)
    window.close()
    application.quit()


if __name__ == "__main__":
    main()
