"""Gestures that could be taken for others."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QEvent

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box
from shapestudio.gui.pages.annotate.outliner import Outliner
from tests.gui.driver import NO_BUTTON, RIGHT, SHIFT
from tests.gui.shapes import areas, corners, mask, open_with, shapes

HOUSE = np.array([(100.0, 100), (150, 60), (200, 100), (200, 200), (100, 200)])
BOX = (50, 40, 150, 120)


@pytest.fixture
def house(start, folder):
    """Selected, in a box with room around it."""
    user = open_with(start, folder, Annotation("house", Box(70, 30, 230, 230), (HOUSE,)))
    user.click((150, 150))
    return user


def test_del_on_a_vertex_removes_the_vertex_and_elsewhere_the_object(house):
    house.hover((150, 60))
    house.press("Del")
    assert areas(house) == [10_000]
    house.hover((150, 100))
    house.press("Del")
    assert areas(house) == [10_000]
    house.hover((150, 150))
    house.press("Del")
    assert areas(house) == []


def test_del_deletes_an_object_that_was_just_selected_near_a_vertex(house):
    house.press("Esc")
    house.click((150, 62))
    house.press("Del")
    assert shapes(house) == []


def test_the_last_three_vertices_stay(house):
    for vertex in HOUSE[:3]:
        house.click(vertex)
        house.press("Del")
    assert corners(shapes(house)[0]) == {(200, 100), (200, 200), (100, 200)}


@pytest.mark.parametrize("direction", [1, -1])
def test_a_near_miss_of_a_vertex_moves_the_vertex_and_not_the_box(house, direction):
    start = np.add((150, 60), (0, direction * 12 / house.canvas.view.scale))
    house.drag(start, start - (0, 10))
    assert house.boxes() == [(70, 30, 230, 230)]
    assert corners(shapes(house)[0]) == {*map(tuple, HOUSE.tolist()), (150, 50)} - {(150, 60)}


def test_a_drag_on_a_side_pulls_a_new_vertex_out_of_it(house):
    house.drag((200, 150), (220, 150))
    assert (areas(house), house.boxes()) == ([13_000], [(70, 30, 230, 230)])


def test_several_vertices_are_selected_moved_nudged_and_removed_together(house):
    house.drag((80, 180), (220, 220), SHIFT)
    house.drag((100, 200), (100, 210))
    house.press("Down")
    assert {(100, 211), (200, 211), (200, 100)} < corners(shapes(house)[0])
    house.click((100, 211), SHIFT)
    house.click((150, 60), SHIFT)
    house.press("Del")
    assert corners(shapes(house)[0]) == {(100, 100), (200, 100), (100, 211)}
    house.press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert np.array_equal(shapes(house)[0].polygons, [HOUSE])


def test_a_vertex_that_is_dragged_across_the_outline_leaves_no_crossing(house):
    house.drag((150, 60), (150, 220))
    assert len(shapes(house)[0].polygons) == 3
    assert areas(house) == [pytest.approx(4333, abs=2)]


def test_the_vertices_of_a_hole_can_be_moved_and_its_slit_has_none(start, folder):
    user = open_with(start, folder, mask((100, 100, 200, 200), without=[(130, 130, 170, 170)]))
    user.click((115, 150))
    user.drag((120, 160), (180, 180), SHIFT)
    user.press("Shift+Down")
    assert areas(user) == [8000]
    user.drag((120, 120), (185, 185), SHIFT)
    user.press("Del")
    assert (areas(user), len(shapes(user)[0].polygons[0])) == ([10_000], 4)


@pytest.mark.parametrize("way", ["menu", "key", "vertices"])
def test_a_stray_piece_is_removed_and_the_box_lets_go_of_it(start, folder, way):
    user = open_with(start, folder, mask((100, 100, 200, 200), (300, 40, 304, 44)))
    user.click((150, 150))
    if way == "menu":
        user.click((302, 42), button=RIGHT)
        user.page.menu.close()
        next(one for one in user.page.menu.actions() if one.text() == "Delete This Piece").trigger()
    elif way == "key":
        user.press("Shift+P")
    else:
        user.drag((280, 20), (320, 60), SHIFT)
        user.press("Del")
    assert (areas(user), user.boxes()) == ([10_000], [(100, 100, 200, 200)])


def test_o_never_replaces_a_correction_along_with_other_outlines(start, folder, monkeypatch):
    asked = []
    monkeypatch.setattr(Outliner, "request", lambda self, marks: asked.append([mark.id for mark in marks]))
    found = [replace(mask((left, 100, left + 80, 200)), details={"automatic": True}) for left in (20, 150)]
    user = open_with(start, folder, *found, Annotation("cell", Box(300, 100, 380, 200)))
    user.click((60, 150))
    user.press("B")
    user.drag((60, 150), (60, 230))
    user.press("V", "Ctrl+A", "O", "Esc", "O")
    assert asked == [[2, 3], [3]]


@pytest.mark.parametrize("state", ["just drawn", "selected", "not selected"])
@pytest.mark.parametrize(
    ("start_at", "end"),
    [((150, 40), (250, 119)), ((150, 120), (240, 42)), ((50, 120), (148, 200)), ((150, 40), (200, 85))],
)
def test_a_box_that_starts_at_the_corner_of_another_leaves_that_one_alone(user, state, start_at, end):
    user.draw(BOX)
    if state != "just drawn":
        user.click((100, 80) if state == "selected" else (350, 280))
    user.drag(start_at, end)
    assert user.boxes() == [BOX, Box.around([start_at, end])]


def test_a_corner_still_enlarges_a_box_that_was_picked(user):
    user.draw(BOX)
    user.click((100, 80))
    user.drag((150, 120), (250, 200))
    assert user.boxes() == [(50, 40, 250, 200)]


def test_in_a_crowd_a_drag_draws_unless_it_starts_in_the_middle_of_an_object(start, folder):
    user = open_with(start, folder, mask((100, 100, 200, 200)))
    user.drag((190, 190), (260, 260))
    user.drag((150, 150), (140, 150))
    assert user.boxes() == [(90, 100, 190, 200), (190, 190, 260, 260)]


def test_a_box_beside_a_fresh_outline_does_not_drag_its_vertex(user):
    user.draw(BOX)
    (mark,) = user.page.marks.all
    diamond = np.array([(100.0, 40), (150, 70), (100, 120), (50, 70)])
    user.session.project.give_outlines({mark.id: replace(mark.annotation, polygons=(diamond,))})
    user.drag((155, 68), (250, 150))
    assert user.boxes() == [BOX, (155, 68, 250, 150)]
    assert np.array_equal(shapes(user)[0].polygons, [diamond])


def test_a_click_takes_the_mask_under_it_rather_than_a_smaller_box(start, folder):
    corner = mask((100, 100, 200, 200), without=[(120, 120, 200, 200)])
    user = open_with(start, folder, corner, mask((130, 130, 300, 280)))
    user.click((160, 160))
    user.press("Del")
    assert areas(user) == [3600]


def test_esc_during_a_drag_puts_the_vertex_back(house):
    house.drag((150, 60), (150, 35), release=False)
    house.press("Esc")
    house.mouse(QEvent.Type.MouseButtonRelease, house.at((150, 35)), held=NO_BUTTON)
    assert np.array_equal(shapes(house)[0].polygons, [HOUSE])


def test_tab_goes_through_the_objects_and_z_zooms_in_and_back(start, folder):
    user = open_with(start, folder, mask((10, 10, 30, 30)), mask((360, 260, 380, 280)))
    whole = user.canvas.view
    user.press("Tab", "Z", "Tab")
    assert user.canvas.view.scale > 5 * whole.scale
    assert user.canvas.rect().contains(user.at((370, 270)).toPoint())
    user.press("Z", "Del")
    assert (user.canvas.view, user.boxes()) == (whole, [(10, 10, 30, 30)])
