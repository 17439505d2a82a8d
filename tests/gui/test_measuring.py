import csv

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF
from PySide6.QtTest import QTest

import shapestudio
from shapestudio.geometry.scale import Scale
from shapestudio.io.formats import read_annotations, write_annotations
from tests.gui.driver import LEFT, SHIFT
from tests.measuring.specimens import two_lakes


@pytest.fixture
def user(start, tmp_path):
    """Has opened a folder with the photographs and a TPS file."""
    write_annotations(two_lakes(tmp_path / "lakes"), "tps", tmp_path / "lakes" / "fish.tps")
    user = start(tmp_path / "lakes")
    user.press("Alt+6")
    return user


def table(user):
    return user.page.measured.table


def shown(user, title):
    cells = user.page.table.grid.model()
    (place,) = (at for at, one in enumerate(cells.columns) if one.title == title)
    return [cells.index(row, place).data() for row in range(cells.rowCount())]


def turn_to(user, view):
    user.click_on(user.page.tabs[view], QPoint(9, 9))
    assert view.isVisible()
    return view


def click_cell(user, row, **options):
    grid = user.page.table.grid
    grid.scrollTo(index := grid.model().index(row, 0))
    QTest.mouseClick(grid.viewport(), LEFT, pos=grid.visualRect(index).center(), **options)
    user.settle()


def answer(user, command, text):
    user.will_answer(text)
    user.commands[command].trigger()
    user.settle()


def test_two_clicks_on_a_ruler_give_units_and_can_be_undone(user):
    pixels = table(user)["length_px"]
    user.press("U")
    user.click((50, 250))
    user.will_answer("10 mm")
    user.click((250, 250))
    user.settle()
    assert [float(one) for one in shown(user, "Length (mm)")] == pytest.approx(pixels / 20, abs=0.001)
    assert not user.commands["ruler"].isChecked()
    user.press("D")
    answer(user, "type_scale", "10 px/mm")
    assert user.session.project.scales.all_own() == {user.session.image_id: Scale(0.1, "mm")}
    assert (table(user)["length_mm"] / pixels)[:3] == pytest.approx([0.05, 0.1, 0.05])
    user.press("Ctrl+Z", "Ctrl+Z")
    assert "length_mm" not in table(user).as_dict()


def test_the_table_sorts_and_follows_the_pictures(user):
    header = user.page.table.grid.horizontalHeader()
    place = [one.name for one in user.page.table.grid.model().columns].index("area")
    for _ in range(2):
        user.click_on(header.viewport(), QPoint(header.sectionViewportPosition(place) + 20, 9))
    largest = table(user)["image"][np.argsort(-table(user)["area_px2"])].tolist()
    assert shown(user, "Image") == largest
    click_cell(user, 2)
    assert user.image_name == largest[2] and len(user.page.photograph.overlay.gauges) == 2
    user.press("D")
    assert largest[user.page.table.grid.currentIndex().row()] == user.image_name != largest[2]


def test_a_point_leads_to_its_object_and_any_place_to_a_shape(user):
    view, space = turn_to(user, user.page.space), table(user).spaces["fish"]
    assert view.groups.names == ("north", "south")
    user.click_on(view.plot, QPointF(*view.plot.figure.axes.place(view.points[8])[0]).toPoint())
    assert user.session.entry.name == "south/2.png" and user.page.inspector.close_up.isVisible()
    np.testing.assert_array_equal(view.shape, space.aligned[8])
    corner = np.round(view.plot.figure.axes.area[:2]) + 4
    user.click_on(view.plot, QPoint(*corner.astype(int).tolist()))
    scores = (space.components * (view.shape - space.mean)).sum(axis=(1, 2))
    assert scores == pytest.approx([*view.plot.figure.axes.value_at(*corner), 0, 0, 0, 0])


def test_a_bar_selects_its_objects(user):
    view = turn_to(user, user.page.histogram)
    bar = view.histogram.counts.sum(axis=0).argmax()
    low, high = view.histogram.edges[bar : bar + 2]
    user.click_on(view.plot, QPointF(*view.plot.figure.axes.place([((low + high) / 2, 0.5)])[0]).toPoint())
    lengths = table(user)["length_px"]
    assert sorted(user.page.table.grid.selected) == np.flatnonzero((lengths >= low) & (lengths < high)).tolist()


def test_selected_rows_become_a_group_with_its_own_mean(user):
    click_cell(user, 0)
    click_cell(user, 3, stateKey=SHIFT)
    answer(user, "set_attribute", "<b>young")
    assert shown(user, "Group") == ["<b>young"] * 4 + [""] * 8
    titles = [sheet.title for sheet in turn_to(user, user.page.means).sheets if sheet.isVisible()]
    assert [title.split("  ·  ")[:2] for title in titles] == [["<b>young", "n = 4"], ["(none)", "n = 8"]]


def test_the_export_is_the_commands_table_with_a_named_distance(user, choose, tmp_path):
    answer(user, "add_distance", "head")
    grid = user.page.table.grid
    assert 0 <= grid.columnViewportPosition([one.name for one in grid.cells.columns].index("head")) < grid.width()
    choose(tmp_path / "window.csv")
    user.commands["export_measurements"].trigger()
    user.settle()
    shapestudio.measure(user.session.project.path, output=tmp_path / "command.csv")
    assert (tmp_path / "window.csv").read_bytes() == (tmp_path / "command.csv").read_bytes()
    first = next(csv.DictReader((tmp_path / "window.csv").read_text("utf-8-sig").splitlines()))
    snout, fin = table(user).annotations[0].keypoints[:2]
    assert float(first["head_px"]) == pytest.approx(np.linalg.norm(snout - fin))
    choose(tmp_path / "window.tps")
    user.pick_from_menu("export", "TPS")
    assert len(read_annotations(tmp_path / "window.tps").images) == 12


def test_an_object_is_corrected_on_the_annotate_page_and_the_table_follows(user):
    user.double_click((200, 150))
    user.settle()
    assert user.page is user.window.pages["annotate"]
    user.press("Del")
    user.commands["fix_back"].trigger()
    user.settle()
    user.press("Alt+1", "Alt+6")
    assert len(table(user)) == 11 and user.page.row is None and user.image_name == "north/0.png"


def test_a_project_without_objects_says_what_to_do(start, folder):
    user = start(folder)
    user.press("Alt+6")
    assert user.page.table.advice.isVisible() and "no boxes yet" in user.page.table.advice.text()
    assert not user.commands["export_measurements"].isEnabled() and user.commands["ruler"].isEnabled()
