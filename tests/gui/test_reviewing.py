"""Going through a data set's objects, putting them right, and delivering it."""

import random
from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from shapestudio.gui.menus.split_form import SplitForm
from shapestudio.io.formats import read_annotations
from shapestudio.project import create_project, read_project
from shapestudio.workflows.in_project.reviewing import FILTERS
from tests.gui.driver import LEFT, PLAIN, SHIFT, wait_until
from tests.project.support import contents
from tests.reviewing.counters import PLANTED, sound_counters, spoiled_counters


def reviewing(start, data):
    with create_project(data.images[0].path.with_name("p.shapestudio"), data) as project:
        user = start(project.path)
    user.press("Alt+7")
    return user


@pytest.fixture
def user(start, tmp_path):
    return reviewing(start, spoiled_counters(tmp_path / "pictures"))


def titles(user):
    return [user.page.grid.card(row).title for row in range(len(user.page.grid.entries))]


def show(user, name):
    user.click_row(user.page.inspector.filters, list(FILTERS).index(name))


def pick(user, title):
    user.click_row(user.page.grid, titles(user).index(title))


def test_the_mistakes_come_first_and_a_key_puts_each_right(user):
    assert {title.lower() for title in titles(user)[:4]} == set(PLANTED.values())
    show(user, "Worth a look")
    for title, key in {"Wrong class": "Y", "Duplicate": "Del", "Odd size": "C"}.items():
        pick(user, title)
        user.press(key)
    assert titles(user) == ["Poor outline"]
    user.will_answer()
    user.press("O")
    wait_until(lambda: not titles(user))
    saved = user.saved()
    assert (saved["0.png"][0][0], len(saved["3.png"])) == ("disc", 6)
    user.press(*["Ctrl+Z"] * 4)
    assert len(titles(user)) == 4


def test_cards_keep_their_places_while_many_are_relabelled_and_deleted(user, monkeypatch):
    monkeypatch.setattr("shapestudio.gui.state.session.MOST_ROWS_AT_ONCE", 5)
    user.click_row(user.page.inspector.classes, 2)
    grid = user.page.grid
    assert {one.mark.annotation.label for one in grid.entries} == {"bar"}
    user.click_row(user.page.inspector.classes, 0)
    before = [one.key for one in grid.entries]
    user.click_row(grid, 1)
    user.click_row(grid, 3, SHIFT)
    user.will_answer("<b>other")
    user.press("Ctrl+E")
    assert [one.key for one in grid.entries] == before
    assert [one.mark.annotation.label == "<b>other" for one in grid.entries[:5]] == [False, True, True, True, False]
    user.press("Ctrl+A", "Del")
    assert not any(user.saved().values())
    assert user.page.empty.title.text() == "Nothing to review yet"
    user.press("Ctrl+Z")
    assert [one.key for one in grid.entries] == before


def test_a_locked_object_is_named_and_left_alone(user):
    mark = user.page.grid.entries[0].mark
    user.session.project.protect([mark.id], "locked", True)
    user.settle()
    assert user.page.grid.card(0).tag.endswith("(protected)")
    user.press("Ctrl+A")
    user.will_answer("other")
    user.press("Ctrl+E")
    user.press("Del")
    assert [one[0] for own in user.saved().values() for one in own] == [mark.annotation.label]


def test_checks_are_kept_and_objects_without_outline_can_be_listed(user, start):
    first, second = (one.key for one in user.page.grid.entries[:2])
    user.click_row(user.page.grid, 0)
    user.press("C", "C")
    again = start(user.session.project.path)
    again.press("Alt+7")
    assert len(again.page.grid.entries) == 35
    show(again, "Checked")
    assert {one.key for one in again.page.grid.entries} == {first, second}
    show(again, "Without outline")
    assert sorted(one.image.name for one in again.page.grid.entries) == ["2.png", "3.png"]


def test_an_object_is_fixed_with_the_drawing_tools_without_losing_the_place(user):
    review, row = user.page, titles(user).index("Odd size")
    entry, following = review.grid.entries[row : row + 2]
    button = review.grid.visualRect(review.grid.model().index(row)).bottomRight() - QPoint(30, 66)
    QTest.mouseClick(review.grid.viewport(), LEFT, PLAIN, button)
    user.settle()
    box = entry.mark.annotation.box
    assert (user.image_name, [one.id for one in user.page.marks.selected]) == ("2.png", [entry.mark.id])
    assert user.canvas.view.scale > 5 and user.commands["page_review"].isChecked()
    user.drag(box[2:], (box.right + 15, box.bottom + 15))
    user.press("Alt+Return")
    assert [one.id for one in user.page.marks.selected] == [following.mark.id]
    user.press("Alt+Up")
    assert user.page is review and not user.window.fix_bar.isVisible()
    assert [one.key for one in review.grid.selected] == [following.key]
    show(user, "Checked")
    assert [one.mark.annotation.box.width for one in review.grid.entries] == [pytest.approx(23, abs=0.5)]


def test_missing_objects_are_found_and_added_or_rejected(start, tmp_path):
    data = sound_counters(tmp_path, 4)
    lacking = (replace(one, annotations=one.annotations[n % 2 :]) for n, one in enumerate(data.images))
    user = reviewing(start, replace(data, images=tuple(lacking)))
    user.commands["find_missing"].trigger()
    user.settle()
    assert titles(user) == ["Probably missing"] * 2
    added, rejected = (one.image.name for one in user.page.grid.entries)
    user.click_row(user.page.grid, 0)
    user.press("Y", "Del")
    assert (titles(user), len(user.saved()[added]), len(user.saved()[rejected])) == ([], 6, 5)
    user.press("Ctrl+Z")
    assert [one.image.name for one in user.page.grid.entries] == [rejected]


def test_counts_are_shown_and_exported(user, choose, tmp_path):
    user.page.tabs.button(1).click()
    assert [row[:2] for row in user.page.by_class.cells.rows] == [("disc", 17), ("bar", 20), ("All classes", 37)]
    choose(tmp_path / "counts.csv")
    user.commands["review_counts"].trigger()
    user.settle()
    assert "3.png,yes,7,3,4" in (tmp_path / "counts.csv").read_text("utf-8-sig")


def test_the_project_remembers_the_split_of_the_export_dialog(user, choose, tmp_path):
    def export(name, seed, anew=False):
        shown = []

        def fill():
            dialog = QApplication.activeModalWidget()
            form = dialog.findChild(SplitForm)
            form.val.setValue(34), form.seed.setValue(seed), form.anew.setChecked(anew)
            user.settle()
            shown.append(form.table.cells.rows[-1][-1])
            dialog.accept()

        choose(tmp_path / name)
        QTimer.singleShot(0, fill)
        user.pick_from_menu("export", "YOLO oriented")
        val = [one for one in read_annotations(tmp_path / name).images if one.split == "val"]
        assert shown == [sum(len(one.annotations) for one in val)]
        return {one.path.name for one in val}

    first = export("first", 0)
    assert {one.name for one in read_project(user.session.project.path).images if one.split == "val"} == first
    assert export("second", 1) == first
    assert export("third", 1, anew=True) != first


def test_undoing_a_random_review_gives_the_starting_state(user):
    rng, project, grid = random.Random(0), user.session.project, user.page.grid
    before, inspector = contents(project.path), user.page.inspector
    keys = "C C Y Del Return Alt+Return Alt+Right Alt+Left Alt+Up Alt+7 Ctrl+Z Ctrl+1 Ctrl+2 F5 Esc D Down Shift+Right"
    acts = [
        lambda: user.press(rng.choice(keys.split())),
        lambda: grid.select_rows(sorted(rng.sample(range(len(grid.entries)), min(len(grid.entries), 2)))),
        lambda: inspector.choose(rng.choice(list(FILTERS)), rng.choice([None, None, *user.session.classes])),
        inspector.this_image.toggle,
        lambda: user.commands["remove_image"].trigger(),
        lambda: project.classes.delete(user.session.class_id) or user.press("Ctrl+Z"),
    ]
    for act in rng.choices(acts, weights=[30, 12, 3, 1, 0.5, 1], k=150):
        act()
    assert contents(project.path) != before
    while user.commands["undo"].isEnabled():
        user.press("Ctrl+Z")
    user.press("Alt+7")
    assert (contents(project.path), len(user.page.reviewer.listing.passing["Not checked"])) == (before, 37)
