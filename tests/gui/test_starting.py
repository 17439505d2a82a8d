import ctypes
import subprocess
import sys

import pytest
from PySide6.QtWidgets import QApplication

from shapestudio.gui.app import display_problem
from shapestudio.gui.controls.actions import COMMANDS, MENUS
from tests.gui.driver import wait_until

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")

RUN_UNTIL_SHOWN = """
import signal, sys
from pathlib import Path
from shapestudio.gui.app import run
assert "PySide6" not in sys.modules
from PySide6.QtCore import QSettings, QTimer
from PySide6.QtWidgets import QApplication, QMainWindow

def look():
    (window,) = (one for one in application.topLevelWidgets() if isinstance(one, QMainWindow))
    if window.page.panel.canvas.is_ready:
        timer.stop()
        print(window.windowTitle().split()[0], *{"numba", "onnxruntime", "scipy"} & sys.modules.keys())
        signal.raise_signal(signal.SIGINT)

application = QApplication([])
QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, sys.argv[1])
timer = QTimer(interval=10, timeout=look)
timer.start()
sys.exit(run(Path(sys.argv[1])))
"""


def test_the_window_opens_without_the_heavy_libraries_and_ends_on_ctrl_c(folder):
    output = subprocess.check_output([sys.executable, "-c", RUN_UNTIL_SHOWN, folder], text=True, timeout=60)
    assert output.split() == ["pictures"]


def test_the_keys_go_to_the_picture_of_a_project_that_opened_behind_another_window(start, folder):
    user, other = start(), start()
    other.window.activateWindow()
    wait_until(lambda: QApplication.activeWindow() is other.window)
    user.open(folder)
    user.press("Down")
    assert user.window.focusWidget() is user.canvas


@on_linux
def test_without_a_display_that_is_the_problem(monkeypatch):
    for name in ("QT_QPA_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    assert "no display" in display_problem()
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    assert display_problem() is None


@on_linux
def test_missing_libraries_are_named_as_packages(monkeypatch):
    def load(library):
        if "cursor" in library or "EGL" in library:
            raise OSError(library)

    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.setenv("DISPLAY", "never-contacted")
    monkeypatch.setattr(ctypes, "CDLL", load)
    assert display_problem().endswith("apt install libegl1 libxcb-cursor0")


def test_the_canvas_has_the_keys_before_the_first_photograph_arrives(start, folder):
    user, states = start(), []
    user.session.photos.changed.connect(lambda: states.append((user.canvas.is_ready, user.canvas.isVisible())))
    user.open(folder)
    assert states[0] == (False, True)
    assert user.window.focusWidget() is user.canvas


def test_no_two_commands_share_a_name():
    assert len(COMMANDS) == sum(len(group) for groups in MENUS.values() for group in groups)
