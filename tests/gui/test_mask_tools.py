"""The polygon tool, the brush, the knife and the commands on masks."""

from dataclasses import replace

import numpy as np
import pytest
import shapely
from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtWidgets import QApplication, QComboBox

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box
from shapestudio.gui.controls.settings_form import SettingsForm
from shapestudio.project import polygon_edits
from tests.gui.driver import NO_BUTTON, PLAIN, RIGHT, SHIFT
from tests.gui.shapes import areas, corners, mask, open_with, shapes

TRIANGLE = [(100, 100), (200, 100), (200, 200)]
SQUARE = (100, 100, 200, 200)
ALT = Qt.KeyboardModifier.AltModifier


def click_each(user, points, modifiers=PLAIN):
    for point in points:
        user.click(point, modifiers)


def brush_radius(user):
    return user.page.tools.in_hand.width.value() / 2 / user.canvas.view.scale


def will_tidy(user, scope, **settings):
    def answer():
        dialog = QApplication.activeModalWidget()
        dialog.findChild(QComboBox).setCurrentText(scope)
        for name, value in settings.items():
            editor = dialog.findChild(SettingsForm).editors[name]
            editor.setChecked(value) if isinstance(value, bool) else editor.setValue(value)
        dialog.accept()

    QTimer.singleShot(0, user.window, answer)


@pytest.mark.parametrize("ending", ["first vertex", "double click", "Return", "Space"])
def test_a_polygon_is_clicked_and_closed(user, ending):
    user.press("P")
    click_each(user, TRIANGLE[:2])
    if ending == "double click":
        user.double_click(TRIANGLE[2])
    else:
        user.click(TRIANGLE[2])
        user.click((101, 101)) if ending == "first vertex" else user.press(ending)
    (triangle,) = shapes(user)
    assert (corners(triangle), triangle.box, triangle.has_drawn_outline) == (set(TRIANGLE), SQUARE, True)
    assert (user.image_name, user.session.entry.finished) == ("a.png", False)


def test_vertices_are_taken_back_while_drawing_and_no_object_is_touched(user):
    user.draw((300, 20, 380, 60))
    user.press("P")
    click_each(user, [*TRIANGLE, (10, 10), (20, 250), (60, 280)])
    user.press("Ctrl+Z", "Del")
    user.click((5, 5), button=RIGHT)
    user.press("Return")
    click_each(user, [(10, 10), (50, 10), (50, 50)])
    user.press("Esc")
    assert areas(user) == [0, 5000]


def test_a_polygon_that_crosses_itself_or_leaves_the_image_is_repaired(user):
    user.press("P")
    click_each(user, [(100, 100), (200, 200), (200, 100), (100, 200)])
    user.press("Return")
    click_each(user, [(390, 10), (408, 10), (408, 30), (390, 30)])
    user.press("Return")
    assert areas(user) == [5000, 200]


def test_a_drag_draws_freehand_and_closes_where_it_began(user):
    user.press("P")
    angles = np.linspace(0, 2 * np.pi, 60)
    first, *rest = (user.at(point) for point in 150 + 50 * np.c_[np.cos(angles), np.sin(angles)])
    user.mouse(QEvent.Type.MouseButtonPress, first)
    for position in rest:
        user.mouse(QEvent.Type.MouseMove, position, NO_BUTTON)
    user.mouse(QEvent.Type.MouseButtonRelease, first, held=NO_BUTTON)
    assert areas(user) == [pytest.approx(np.pi * 50**2, rel=0.01)]


def test_a_polygon_outlines_the_selected_box_and_others_add_to_it_and_cut_from_it(user):
    user.draw((90, 90, 210, 210))
    user.press("P")
    for points, modifiers in (
        (TRIANGLE, PLAIN),
        ([(100, 100), (200, 200), (100, 200)], SHIFT),
        (Box(140, 140, 160, 160).corners, ALT),
    ):
        click_each(user, points, modifiers)
        user.press("Return")
    assert (areas(user), user.boxes()) == ([9600], [(90, 90, 210, 210)])


def test_a_polygon_replaces_an_automatic_outline_but_not_the_users_and_a_small_one_is_new(start, folder):
    user = open_with(start, folder, replace(mask(SQUARE), details={"automatic": True}))
    for points in ([(110, 150), (130, 150), (130, 170)], TRIANGLE, TRIANGLE):
        user.press("Esc", "Esc", "Tab", "P")
        click_each(user, points)
        user.press("Return")
    assert areas(user) == [5000, 200, 5000]


def test_the_brush_paints_an_object_extends_it_and_goes_on_to_the_next(user):
    user.press("B", "]")
    radius, before = brush_radius(user), user.colour_at((150, 100))
    user.drag((100, 100), (200, 100), release=False)
    assert user.colour_at((150, 100)) != before
    user.mouse(QEvent.Type.MouseButtonRelease, user.at((200, 100)), held=NO_BUTTON)
    user.drag((200, 100), (250, 100))
    user.press("Return")
    user.click((0, 200))
    assert areas(user) == pytest.approx([300 * radius + np.pi * radius**2, np.pi * radius**2 / 2], rel=0.04)
    user.press("Ctrl+Z", "Ctrl+Z")
    assert user.boxes()[0][2] == pytest.approx(200 + radius, abs=0.3)


def test_the_eraser_takes_from_the_selection_or_else_from_all_and_deletes_what_it_wipes_out(start, folder):
    user = open_with(start, folder, mask(SQUARE), mask((220, 100, 320, 200)), mask((40, 148, 44, 152)))
    user.press("Shift+B")
    band = 200 * brush_radius(user)
    user.drag((10, 150), (380, 150))
    assert areas(user) == pytest.approx([10_000 - band] * 2, abs=5)
    user.press("Ctrl+Z", "V")
    user.click((150, 150))
    user.press("B")
    user.drag((10, 150), (380, 150), SHIFT)
    assert areas(user) == pytest.approx([10_000 - band, 10_000, 16], abs=5)


def test_a_split_object_keeps_its_attributes_and_merges_back_into_one_piece(start, folder):
    user = open_with(start, folder, replace(mask(SQUARE), attributes={"stain": "blue"}))
    user.press("S")
    user.drag((120, 101), (140, 199))
    assert areas(user) == [7000, 3000]
    assert [one.attributes for one in shapes(user)] == [{"stain": "blue"}] * 2
    user.press("M")
    assert (areas(user), corners(shapes(user)[0])) == ([10_000], set(map(tuple, Box(*SQUARE).corners.tolist())))
    user.press("Ctrl+Z", "Ctrl+Z")
    user.drag((150, 50), (150, 150))
    assert areas(user) == [10_000]


def test_two_clicks_cut_a_bare_box_into_boxes(user):
    user.draw(SQUARE)
    user.press("S")
    click_each(user, [(170, 80), (170, 220)])
    assert (user.boxes(), areas(user)) == ([(100, 100, 170, 200), (170, 100, 200, 200)], [0, 0])


def test_one_hole_or_all_are_filled(start, folder):
    user = open_with(start, folder, mask(SQUARE, without=[(110, 110, 140, 140), (160, 160, 180, 180)]))
    user.click((125, 125), button=RIGHT)
    user.page.menu.close()
    next(one for one in user.page.menu.actions() if one.text() == "Fill This Hole").trigger()
    assert areas(user) == [9600]
    user.press("Shift+F")
    assert areas(user) == [10_000]


def test_each_simplifying_leaves_fewer_vertices_until_the_shape_would_suffer(start, folder):
    user = open_with(start, folder, polygon_edits.covering("cell", shapely.Point(200, 150).buffer(100, 64)))
    counts = []
    for keys in (["Ctrl+A"], *[["Shift+V"]] * 8):
        user.press(*keys)
        counts.append(len(shapes(user)[0].polygons[0]))
    assert counts[0] > counts[1] > counts[2] > counts[-1] == counts[-2] >= 8


def test_a_whole_class_is_tidied_in_one_step_of_undo(start, folder):
    untidy = mask(SQUARE, (300, 40, 305, 45), without=[(140, 140, 150, 150)])
    automatic = replace(untidy, details={"automatic": True})
    user = open_with(start, folder, automatic, replace(untidy, label="other"), on_second=[untidy, untidy])
    user.session.project.protect([4], "locked", True)
    will_tidy(user, "The class “cell” in all images", fill_holes=True, drop_pieces=0.1)
    user.commands["tidy"].trigger()
    user.settle()
    assert (areas(user), areas(user, 2)) == ([10_000, 9925], [10_000, 9925])
    assert user.notice.text == "Tidied 2 objects. Ctrl+Z takes it back. 1 hidden or locked object stayed untouched."
    assert not shapes(user)[0].has_drawn_outline
    user.press("Ctrl+Z")
    assert (areas(user), areas(user, 2)) == ([9925] * 2, [9925] * 2)


def test_an_imported_crossing_is_gone_after_any_edit_of_its_shape(start, folder):
    bow_tie = np.array([(100.0, 100), (200, 200), (200, 100), (100, 200)])
    user = open_with(start, folder, Annotation("cell", Box(*SQUARE), (bow_tie,)))
    user.press("Ctrl+A", "Right", "Ctrl+D")
    assert areas(user) == [5000, 5000]
