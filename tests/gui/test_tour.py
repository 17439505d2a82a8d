from shapestudio.gui.shell.tour import Tour
from shapestudio.project import create_project
from shapestudio.project.importing import unmarked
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
