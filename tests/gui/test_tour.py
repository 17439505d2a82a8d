from types import SimpleNamespace

from PySide6.QtTest import QTest

from shapestudio.gui.shell import banner
from shapestudio.gui.shell.tour import Tour
from shapestudio.gui.state.session import Notice
from shapestudio.project import create_project
from shapestudio.project.importing import unmarked
from shapestudio.workflows.demo import run
from shapestudio.workflows.demo.stops import Stop


def test_the_tour_opens_each_stop_and_ends_when_the_user_opens_something_else(start, folder, tmp_path):
    first, second = tmp_path / "first.shapestudio", tmp_path / "second.shapestudio"
    for path in (first, second):
        create_project(path, unmarked(folder.iterdir(), folder)).close()
    stops = Stop("A", first, "detect", ""), Stop("B", first, "learn", ""), Stop("C", second, "annotate", "")
    user = start()
    tour = Tour(user.window, stops)
    user.settle()
    for stop in stops:
        assert tour.isVisible()
        user.click_on(tour.buttons[stop.title], tour.buttons[stop.title].rect().center())
        assert user.session.project.path == stop.project and user.page is user.window.pages[stop.page]
    user.open(folder)
    assert not tour.isVisible()


def test_the_welcome_screen_starts_the_demo(start, folder, tmp_path, monkeypatch):
    create_project(path := tmp_path / "demo.shapestudio", unmarked(folder.iterdir(), folder)).close()
    monkeypatch.setattr(run, "run_demo", lambda *_: SimpleNamespace(stops=[Stop("A", path, "learn", "")]))
    user = start()
    user.click_on(user.window.welcome.demo, user.window.welcome.demo.rect().center())
    assert user.session.project.path == path and user.window.findChild(Tour).isVisible()


def test_a_notice_that_was_read_stays_behind_on_its_page_unless_it_is_an_error(user, monkeypatch):
    monkeypatch.setattr(banner, "_GLANCE_MILLISECONDS", 0)
    for level, key in (("warning", "Alt+2"), ("error", "Alt+1")):
        user.session.notified.emit(Notice(level, "Words"))
        QTest.qWait(3)
        user.press(key)
        assert user.window.banner.isVisible() == (level == "error")
