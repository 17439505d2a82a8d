from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QEvent

from tests.gui.driver import NO_BUTTON, SHIFT, write_pictures

BOX, OTHER = (50, 40, 150, 120), (200, 150, 300, 250)


def test_a_drag_in_any_direction_draws_a_box_within_the_image(user):
    user.drag((150, 120), (50, 40))
    user.drag((350, 200), (420, 330))
    assert user.saved() == {"a.png": [("object", *BOX), ("object", 350, 200, 400, 300)]}
    assert user.colour_at((80, 40)) == (0xE6, 0x9F, 0x00)


def test_a_click_a_flat_drag_and_a_cancelled_drag_draw_nothing(user):
    user.click((50, 50))
    user.drag((50, 50), (150, 50))
    user.drag((50, 50), (150, 150), release=False)
    user.press("Esc")
    user.mouse(QEvent.Type.MouseButtonRelease, user.at((150, 150)), held=NO_BUTTON)
    assert user.saved() == {}


def test_a_crosshair_follows_the_cursor(user):
    def row():
        return {user.colour_at((x, 100.2)) for x in range(300, 310)}

    before = row()
    user.hover((100, 100.2))
    assert row().isdisjoint(before)


@pytest.mark.parametrize("key", ["R", "W"])
def test_the_box_key_draws_inside_another_box_with_two_clicks(user, key):
    user.draw(BOX)
    user.press(key)
    user.click((70, 60))
    user.click((100, 90))
    assert user.boxes() == [BOX, (70, 60, 100, 90)]
    assert not user.commands["box"].isChecked()


@pytest.mark.parametrize(
    ("grip", "to", "expected"),
    [
        ((100, 80), (110, 100), (60, 60, 160, 140)),
        ((100, 80), (0, 80), (0, 40, 100, 120)),
        ((50, 40), (30, 20), (30, 20, 150, 120)),
        ((150, 40), (170, 50), (50, 50, 170, 120)),
        ((150, 90), (180, 10), (50, 40, 180, 120)),
        ((80, 120), (60, 200), (50, 40, 150, 200)),
        ((50, 90), (190, 90), (150, 40, 190, 120)),
    ],
)
def test_moving_and_resizing(user, grip, to, expected):
    user.draw(BOX)
    user.drag(grip, to)
    assert user.boxes() == [expected]


def test_the_smaller_of_two_nested_boxes_can_be_reached(user):
    user.draw((80, 60, 120, 100), (20, 20, 300, 200))
    user.drag((100, 80), (105, 80))
    assert user.boxes() == [(85, 60, 125, 100), (20, 20, 300, 200)]


def test_several_boxes_move_nudge_and_go_together(user):
    third = (320, 20, 380, 60)
    user.draw(BOX, OTHER, third)
    user.press("Esc")
    user.drag((10, 10), (310, 260), SHIFT)
    user.drag((100, 80), (105, 80))
    user.press("Right", "Shift+Down")
    assert user.boxes() == [(56, 50, 156, 130), (206, 160, 306, 260), third]
    user.click((100, 80), SHIFT)
    user.click((350, 40), SHIFT)
    user.press("Del")
    assert user.boxes() == [(56, 50, 156, 130)]


def test_the_inspector_selects_too(user):
    user.draw(BOX, OTHER)
    user.click_row(user.page.inspector.objects.lines, 0)
    user.press("Del")
    assert user.boxes() == [OTHER]


def test_duplicating_and_copying_to_another_image(user):
    user.draw(BOX)
    user.press("Ctrl+D", "Ctrl+A", "Ctrl+C", "D", "Ctrl+V")
    both = [("object", *BOX), ("object", 58, 48, 158, 128)]
    assert user.saved() == {"a.png": both, "b.png": both}


def test_a_box_pasted_into_a_smaller_image_stays_in_reach(start, folder):
    user = start(write_pictures(folder, "b.png", size=(150, 120)))
    user.draw(OTHER)
    user.press("Ctrl+C", "D", "Ctrl+V")
    assert user.boxes() == [(50, 20, 150, 120)]


def test_undo_and_redo_cross_images_and_show_where(user):
    user.draw(BOX)
    user.press("D")
    user.draw(OTHER)
    user.press("D", "F")
    everything = user.saved()
    assert everything["c.png"] == []
    user.press("Ctrl+Z", "Ctrl+Z")
    assert (user.image_name, user.saved()) == ("b.png", {"a.png": [("object", *BOX)]})
    user.press("Ctrl+Z")
    assert (user.image_name, user.saved(), user.commands["undo"].isEnabled()) == ("a.png", {}, False)
    user.press(*["Ctrl+Shift+Z"] * 3)
    assert user.saved() == everything


def test_an_outline_is_corrected_by_its_vertices(user):
    user.draw(BOX)
    mark, triangle = user.page.marks.all[0], np.array([[70.0, 60], [130, 60], [100, 100]])
    user.session.project.give_outlines({mark.id: replace(mark.annotation, polygons=(triangle,), strokes=(triangle,))})
    user.drag((100, 100), (100, 140))
    user.double_click((100, 60))
    user.double_click((70, 60))
    user.press("Right")
    shape = user.session.project.objects(1)[0].annotation
    assert np.allclose(shape.polygons[0], [[101, 60], [131, 60], [101, 140]])
    assert (user.boxes(), shape.strokes) == ([(51, 40, 151, 140)], ())
    user.press("Shift+O")
    assert user.session.project.objects(1)[0].annotation.polygons == ()
