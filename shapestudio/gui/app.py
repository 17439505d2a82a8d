"""Starting the window. Importing this module loads no Qt, so it works where Qt cannot."""

import gc
import signal
from collections.abc import Sequence
from pathlib import Path

from shapestudio.gui.display import display_problem
from shapestudio.workflows.demo.stops import Stop

__all__ = ["display_problem", "run"]


def run(path: Path | None, *, tour: Sequence[Stop] = ()) -> int:
    """Show a project, a folder or an annotation file, and return the exit status once the window has closed."""
    from PySide6.QtWidgets import QApplication

    from shapestudio.gui.shell.faults import reporting_faults, with_whole_exceptions
    from shapestudio.gui.shell.main_window import MainWindow
    from shapestudio.gui.shell.tour import Tour

    application = QApplication.instance() or QApplication(["shapestudio"])
    application.setApplicationName("Shape Studio")
    window = MainWindow()
    # What exists now lasts as long as the program, so the collector need not walk it again and again.
    gc.freeze()
    interrupt = signal.signal(signal.SIGINT, lambda *_: window.close())

    def show() -> int:
        if path is not None:
            window.files.open(path)
        if tour:
            Tour(window, tour)
        window.show()
        return application.exec()

    try:
        with reporting_faults(window.session):
            return with_whole_exceptions(show)
    finally:
        signal.signal(signal.SIGINT, interrupt)
        window.session.shut_down()
