import mmap
import platform
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from shapestudio.gui.shell.faults import reporting_faults, with_whole_exceptions
from shapestudio.gui.state import jobs
from shapestudio.gui.state.memory import release_freed_memory
from shapestudio.gui.state.preferences import Preferences
from shapestudio.progress import Step
from shapestudio.project import read_project
from tests.gui.driver import job_threads, wait_until
from tests.project.support import full_disk, summary

BOX, OTHER = (50, 40, 150, 120), (200, 150, 300, 250)

DRAW_AND_WAIT = """
import sys
from pathlib import Path
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication
from tests.gui.driver import User

application = QApplication([])
QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, sys.argv[1])
user = User(Path(sys.argv[1]))
user.draw((50, 40, 150, 120))
print(len(user.page.marks.all), flush=True)
application.exec()
"""


def start_endless_job(session):
    begun = threading.Event()

    def work(progress):
        while True:
            progress(Step("Counting", 0, 1))
            begun.set()

    session.jobs.start("endless", work, pytest.fail, title="Waiting")
    assert begun.wait(10)


def test_a_box_that_was_shown_survives_a_kill(folder):
    with subprocess.Popen([sys.executable, "-c", DRAW_AND_WAIT, folder], stdout=subprocess.PIPE) as process:
        shown = process.stdout.readline()
        process.kill()
    assert shown.strip() == b"1"
    ((_, *box),) = summary(read_project(folder / "pictures.shapestudio"))["a.png"]
    assert box == pytest.approx(BOX)


def test_edits_on_a_full_disk_are_announced_and_made_later(user):
    user.draw(BOX)
    with full_disk():
        user.draw(OTHER)
        user.press("F", "Ctrl+S")
    assert user.window.save_banner.isVisible()
    assert "2 edits" in user.window.save_banner.notice.text
    assert (user.window.status.saved.text(), user.boxes(), len(user.page.marks.all)) == ("Not saved", [BOX], 1)
    user.press("Ctrl+S")
    assert (user.window.status.saved.text(), user.boxes()) == ("Saved", [BOX, OTHER])
    assert user.commands["finished"].isChecked()
    assert not user.window.save_banner.isVisible()


@pytest.mark.skipif(sys.platform == "win32", reason="an open file cannot be deleted")
def test_a_project_that_became_unwritable_is_saved_elsewhere_with_its_waiting_edits(user, tmp_path, choose):
    user.draw(BOX)
    user.session.project.path.unlink()
    user.draw(OTHER)
    user.will_answer(accept=False)
    assert not user.window.close()
    choose(tmp_path / "rescued")
    user.window.save_banner.buttons["Save As…"].click()
    user.settle()
    assert user.session.project.path == tmp_path / "rescued.shapestudio"
    assert (user.boxes(), user.canvas.is_ready, user.session.unsaved) == ([BOX, OTHER], True, [])


def test_a_folder_that_cannot_be_written_gets_its_project_elsewhere(start, folder, tmp_path, choose):
    user = start()
    with full_disk():
        user.open(folder)
    choose(tmp_path / "elsewhere.shapestudio")
    user.window.banner.buttons["Keep the Project Elsewhere…"].click()
    user.settle()
    user.draw(BOX)
    assert read_project(tmp_path / "elsewhere.shapestudio").images[0].path == folder / "a.png"
    assert len(list(folder.iterdir())) == 3


def test_two_windows_see_each_others_edits(start, user):
    other = start(user.session.project.path)
    user.draw(BOX)
    other.draw(OTHER)
    wait_until(lambda: len(user.page.marks.all) == len(other.page.marks.all) == 2)
    other.press("Ctrl+Z")
    assert user.boxes() == [BOX]


def test_a_damaged_project_does_not_replace_the_open_one(user, tmp_path):
    (tmp_path / "bad.shapestudio").write_text("not a project" * 50)
    user.drop(tmp_path / "bad.shapestudio")
    assert "bad.shapestudio" in user.notice.text
    user.draw(BOX)
    assert user.boxes() == [BOX]


def test_an_unexpected_error_is_shown_and_logged_and_work_goes_on(user, tmp_path):
    with reporting_faults(user.session):
        user.session.jobs.start("faulty", lambda progress: 1 / 0, pytest.fail)
        user.settle()
        assert "ZeroDivisionError" in user.notice.text
        user.commands.bind(fit=lambda: {}["in a slot"])
        user.press("Ctrl+F")
        assert "in a slot" in user.notice.text
    assert (tmp_path / "errors.log").read_text().count("Traceback") == 2
    user.draw(BOX)
    assert user.boxes() == [BOX]


def test_an_error_in_a_tool_does_not_end_the_process(user, monkeypatch):
    with monkeypatch.context() as faulty, pytest.raises(IndexError):
        faulty.setattr(type(user.canvas.tool), "press", lambda *_: [].pop())
        with_whole_exceptions(lambda: user.click((50, 50)))
    user.draw(BOX)
    assert user.boxes() == [BOX]


def test_the_newest_request_wins_and_a_job_can_be_cancelled(user):
    results = []
    start_endless_job(user.session)
    user.session.jobs.start("endless", lambda progress: "second", results.append)
    user.settle()
    start_endless_job(user.session)
    user.window.status.cancel.click()
    assert (results, user.session.jobs.running) == (["second"], {})


def test_closing_during_a_job_leaves_no_thread(user):
    start_endless_job(user.session)
    assert user.window.close()
    assert not job_threads()


def test_an_idle_window_keeps_no_thread_and_releases_memory(start, folder, monkeypatch):
    released = []
    monkeypatch.setattr(jobs, "_REST_MILLISECONDS", 1)
    monkeypatch.setattr(jobs, "release_freed_memory", lambda: released.append(list(user.session.jobs.running)))
    user = start()
    user.open(folder)
    wait_until(lambda: released and not job_threads())
    assert not any(released)


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc needs asking")
def test_released_memory_leaves_the_resident_size():
    def resident_megabytes():
        return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE / 1e6

    # Pieces too small to be mapped singly. The survivors are as large, so that they lie between the others.
    pieces = [b"x" * size for size in [100_000] * 800]
    del pieces[::4], pieces[::3], pieces[::2]
    before = resident_megabytes()
    release_freed_memory()
    assert resident_megabytes() < before - 30


def test_damaged_preferences_do_not_keep_the_window_from_opening(start, folder):
    Preferences().setValue("places", '{"cut off')
    user = start(folder)
    assert user.window.files.recent() == [user.session.project.path]
