"""Hidden and locked objects, and attributes."""

from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box
from tests.gui.driver import RIGHT, SHIFT
from tests.gui.shapes import mask, open_with, shapes
from tests.project.support import contents

SAFE = mask((100, 100, 200, 200), without=[(140, 140, 160, 160)], label="safe")
OTHER = mask((300, 20, 380, 80), label="other")


def switch(user, lines, row, guard):
    user.click_on(lines.viewport(), lines.switch_at(row, guard))


def type_into(user, field, text, ending=Qt.Key.Key_Return):
    user.press()
    field.setFocus()
    field.selectAll()
    QTest.keyClick(field, Qt.Key.Key_Delete)
    QTest.keyClicks(field, text)
    if ending:
        QTest.keyClick(field, ending)


@pytest.mark.parametrize("guard", ["hidden", "locked"])
@pytest.mark.parametrize("owner", ["objects", "classes"])
def test_no_gesture_and_no_bulk_action_reaches_a_protected_object(start, folder, owner, guard):
    user = open_with(start, folder, SAFE, OTHER)
    bare = user.colour_at((20, 250))
    user.click((120, 120))
    switch(user, getattr(user.page.inspector, owner).lines, 0, guard)
    assert (user.colour_at((110, 180)) == bare) == (guard == "hidden")
    before = contents(user.session.project.path)["objects"][0]
    user.press("Del", "2")
    user.click_row(user.page.inspector.objects.lines, 0)
    user.press("Del")
    for tool, start_at, end in (("V", (130, 130), (260, 260)), ("S", (120, 50), (120, 250)), ("B", (110, 110), (0, 0))):
        user.press("Esc", "Esc", tool)
        user.drag(start_at, end)
    user.press("Esc", "Esc", "Shift+B")
    user.drag((90, 180), (210, 180))
    user.press("V")
    user.click((190, 110), button=RIGHT)
    user.page.menu.close()
    user.drag((1, 1), (399, 299), SHIFT)
    user.press("Right", "Tab", "Shift+Down", "Ctrl+A", "Shift+F", "M", "Ctrl+2", "Shift+O", "Ctrl+A", "Del")
    user.will_answer()
    user.commands["remove_image"].trigger()
    assert contents(user.session.project.path)["objects"] == [before]


def test_keys_lock_hide_and_bring_back_and_each_is_undone(start, folder):
    user = open_with(start, folder, SAFE, OTHER)
    user.press("Tab", "L", "Tab", "Shift+H", "Ctrl+A")
    assert (user.page.marks.selected, user.page.inspector.objects.show_all.text()) == ([], "Show 1 hidden")
    user.press("Ctrl+Shift+H", "Shift+L", "Ctrl+Z", "Ctrl+A", "Del")
    assert [one.label for one in shapes(user)] == ["safe"]


def test_a_locked_class_takes_no_new_object_and_says_so(start, folder):
    user = open_with(start, folder, SAFE)
    switch(user, user.page.inspector.classes.lines, 0, "locked")
    user.draw((10, 10, 60, 60))
    assert (len(shapes(user)), user.notice.text) == (1, "The class “safe” is locked. Unlock it to add objects to it")


def test_flags_are_shown_and_set_for_the_whole_selection(start, folder):
    difficult = Annotation("safe", Box(10, 10, 50, 50), extra={"ignore": 1, "track": 7})
    user = open_with(start, folder, replace(SAFE, attributes={"occluded": True}), difficult)
    user.press("Ctrl+A")
    editors = user.page.inspector.attributes.editors
    assert editors["occluded"].checkState() == editors["difficult"].checkState() == Qt.CheckState.PartiallyChecked
    for name in ("occluded", "difficult", "difficult"):
        user.click_on(editors[name], QPoint(6, editors[name].height() // 2))
    assert [(one.attributes["occluded"], one.is_difficult) for one in shapes(user)] == [(True, False)] * 2
    assert (shapes(user)[1].extra, user.session.learnable_count) == ({"track": 7}, 2)


def test_an_attribute_of_one_object_is_offered_for_its_class_and_keeps_its_type(start, folder):
    said = {"serial": "007", "length": 12, "parts": [1, 2]}
    user = open_with(start, folder, SAFE, on_second=[replace(SAFE, attributes=said)])
    user.press("Tab")
    editors = user.page.inspector.attributes.editors
    assert (editors["parts"].isReadOnly(), editors["serial"].offered.stringList()) == (True, ["007"])
    type_into(user, editors["serial"], "0042 d")
    type_into(user, editors["length"], "long")
    type_into(user, editors["length"], "3,5")
    type_into(user, editors["length"], "9", Qt.Key.Key_Escape)
    assert (shapes(user)[0].attributes, user.image_name) == ({"serial": "0042 d", "length": 3.5}, "a.png")
    assert (editors["length"].text(), user.canvas.hasFocus()) == ("3.5", True)
    type_into(user, editors["serial"], "")
    assert shapes(user)[0].attributes == {"length": 3.5}


def test_a_new_attribute_goes_to_the_object_it_was_typed_for(start, folder):
    user = open_with(start, folder, SAFE, OTHER)
    user.press("Tab")
    panel = user.page.inspector.attributes
    user.will_answer("sex")
    next(one for one in panel.menu.actions() if one.text() == "New Text…").trigger()
    type_into(user, panel.editors["sex"], "female", None)
    user.click_row(user.page.inspector.objects.lines, 1)
    assert [one.attributes for one in shapes(user)] == [{"sex": "female"}, {}]
    assert [mark.id for mark in user.page.marks.selected] == [2]
