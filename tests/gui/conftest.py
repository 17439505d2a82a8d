import threading

import pytest
from PySide6.QtCore import QEvent, QSettings
from PySide6.QtWidgets import QApplication, QFileDialog

from shapestudio.errors import InputError
from shapestudio.gui.shell import faults
from shapestudio.gui.state.preferences import Preferences
from shapestudio.workflows import networks
from tests.export.fish import fish
from tests.gui.driver import User, write_pictures

__all__ = ["fish"]


def _refuse_download(weights, advance):
    raise InputError(f"{weights.repository}: could not be downloaded (tests are offline)")


@pytest.fixture
def start(qtbot, tmp_path, monkeypatch):
    """Opens windows that have their own settings, and fails the test if they leave a thread or a widget behind."""
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "settings"))
    monkeypatch.setattr(faults, "log_path", lambda: tmp_path / "errors.log")
    monkeypatch.setattr(networks, "download_weights", _refuse_download)
    for assistance in ("propose", "outline"):
        Preferences().setValue(assistance, False)
    threads, widgets, users = set(threading.enumerate()), set(QApplication.allWidgets()), []

    def start(path=None, **options):
        users.append(User(path, **options))
        return users[-1]

    yield start
    for user in users:
        user.session.unsaved.clear()
        user.window.close()
        user.window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert [thread.name for thread in threading.enumerate() if thread not in threads] == []
    assert [widget for widget in QApplication.allWidgets() if widget not in widgets] == []


@pytest.fixture
def folder(tmp_path):
    return write_pictures(tmp_path / "pictures", "a.png", "b.png", "c.png")


@pytest.fixture
def user(start, folder):
    return start(folder)


@pytest.fixture
def choose(monkeypatch):
    """Sets what the system's file dialogs answer."""

    def choose(path):
        monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *arguments: str(path))
        monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *arguments: ([str(path)], ""))
        for name in ("getOpenFileName", "getSaveFileName"):
            monkeypatch.setattr(QFileDialog, name, lambda *arguments: (str(path), ""))

    return choose
