"""Outlines that follow boxes and clicks, on plain shapes whose silhouettes are known."""

import threading

import cv2
import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from shapestudio.annotations import AnnotatedImage, Annotation, DataSet
from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.project import create_project
from shapestudio.project.reshaping import covers, hugs
from shapestudio.workflows.in_project.outlining import ImageOutliner
from tests.gui.driver import LEFT, RIGHT, SHIFT, wait_until

DISC, BAR = Box(60, 70, 180, 190), Box(180, 115, 270, 145)
"""The bar touches the disc, and has another colour."""
SQUARE = Box(290, 190, 370, 270)
IN_DISC, IN_BAR, IN_SQUARE, CORNER = (120, 130), (240, 130), (330, 230), (65, 75)


@pytest.fixture
def folder(tmp_path):
    rgb = np.random.default_rng(0).normal((150, 160, 150), 3, (300, 400, 3)).astype(np.uint8)
    cv2.rectangle(rgb, (175, 115), (269, 144), (30, 60, 200), cv2.FILLED)
    cv2.circle(rgb, IN_DISC, 60, (200, 40, 30), cv2.FILLED)
    cv2.rectangle(rgb, (290, 190), (369, 269), (240, 220, 40), cv2.FILLED)
    (tmp_path / "shapes").mkdir()
    for name in ("a.png", "b.png"):
        Image.fromarray(rgb).save(tmp_path / "shapes" / name)
    return tmp_path / "shapes"


@pytest.fixture
def user(start, folder):
    user = start(folder)
    user.page.inspector.outlines.follow.click()
    return user


@pytest.fixture
def held(monkeypatch):
    """Keeps every outline from being found until it is set."""
    event = threading.Event()
    for name in ("in_box", "under_click", "after_click"):
        real = getattr(ImageOutliner, name)
        monkeypatch.setattr(ImageOutliner, name, lambda *arguments, real=real: event.wait(60) and real(*arguments))
    yield event
    event.set()


def objects(user):
    user.settle()
    return [mark.annotation for mark in user.session.project.objects(1)]


def holds(shape, *points):
    assert shape.polygons
    return covers(shape, np.array(points, float)).tolist()


def digest(user):
    return user.session.project.training_digest(user.session.class_id)


def test_a_box_gets_its_outline_with_no_model_and_both_are_one_step_of_undo(user):
    user.draw(DISC)
    (disc,) = objects(user)
    assert holds(disc, IN_DISC, CORNER) == [True, False]
    assert (disc.box, disc.score, disc.has_drawn_outline) == (pytest.approx(DISC), None, False)
    assert user.session.project.models.all() == []
    user.press("Ctrl+Z")
    assert objects(user) == []
    user.press("Ctrl+Shift+Z")
    assert np.array_equal(objects(user)[0].polygons, disc.polygons)


def test_drawing_goes_on_while_outlines_wait_and_each_follows_its_last_box(user, held):
    user.draw(Box(200, 190, 280, 270), DISC)
    user.drag((240, 230), (330, 230))
    user.session.step(1)
    assert [bool(one.annotation.polygons) for one in user.session.project.objects(1)] == [False, False]
    held.set()
    square, disc = objects(user)
    assert (holds(square, IN_SQUARE), holds(disc, IN_DISC)) == ([True], [True])


def test_an_automatic_outline_follows_a_resized_box_and_a_corrected_one_does_not(user):
    user.draw(Box(280, 180, 330, 280))
    user.settle()
    user.drag((330, 280), (375, 275))
    assert holds(objects(user)[0], (360, 230)) == [True]
    before = digest(user)
    user.drag(objects(user)[0].polygons[0][0], IN_SQUARE)
    (corrected,) = objects(user)
    assert corrected.has_drawn_outline
    assert digest(user) != before
    user.press("Right")
    assert np.allclose(objects(user)[0].polygons[0], corrected.polygons[0] + (1, 0))


def test_a_click_makes_an_object_and_further_ones_correct_it_step_by_step(user):
    user.press("Q")
    user.click(IN_DISC)
    (first,) = objects(user)
    assert overlaps(first.box, [DISC])[0, 0] > 0.85
    assert (first.clicks.tolist(), first.has_drawn_outline) == ([[*IN_DISC, 1]], False)
    user.click(IN_BAR)
    (grown,) = objects(user)
    assert holds(grown, IN_DISC, IN_BAR) == [True, True]
    assert (grown.box.right > IN_BAR[0], hugs(grown), grown.has_drawn_outline) == (True, True, True)
    user.click((80, 130), button=RIGHT)
    (cut,) = objects(user)
    assert holds(cut, (80, 130), IN_BAR) == [False, True]
    assert cut.clicks.tolist() == [[*IN_DISC, 1], [*IN_BAR, 1], [80, 130, 0]]
    for earlier in (grown, first):
        user.press("Ctrl+Z")
        (now,) = objects(user)
        assert (now.box, now.clicks.tolist()) == (earlier.box, earlier.clicks.tolist())
        assert all(map(np.array_equal, now.polygons, earlier.polygons))
    user.click(IN_BAR)
    assert all(map(np.array_equal, objects(user)[0].polygons, grown.polygons))


@pytest.mark.parametrize("key", ["Return", "F", "N"])
def test_the_keys_of_other_tools_go_on_to_the_next_object(user, key):
    user.press("Q")
    user.click(IN_DISC)
    user.settle()
    user.press(key)
    user.click(IN_SQUARE)
    assert [holds(one, IN_DISC, IN_SQUARE) for one in objects(user)] == [[True, False], [False, True]]
    assert (user.session.image_id, user.session.entry.finished) == (1, False)


def test_clicks_that_come_before_their_object_reach_it_and_one_can_be_taken_back(user, held):
    user.press("Q")
    user.click(IN_DISC)
    user.click((80, 130), SHIFT)
    user.click(IN_BAR)
    assert user.colour_at((IN_BAR[0] + 2, IN_BAR[1] + 2))[1] > 100
    QTest.keyClick(user.canvas, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    held.set()
    (disc,) = objects(user)
    assert disc.clicks.tolist() == [[*IN_DISC, 1], [80, 130, 0]]


def test_a_drag_with_the_click_tool_draws_a_box_that_stays_as_drawn(user):
    user.press("E")
    user.draw(DISC.grown(8))
    user.click((80, 130), button=LEFT)
    (disc,) = objects(user)
    assert (disc.box, holds(disc, (80, 130))) == (pytest.approx(DISC.grown(8)), [False])
    user.press("Esc")
    assert (user.canvas.tool.command, len(user.page.marks.selected)) == ("select", 1)


def test_a_click_on_an_imported_object_keeps_what_is_said_of_it_and_crowds_look_different(start, folder, tmp_path):
    keypoints = np.array([[310.0, 210, 2], [350, 210, 0]])
    marked = (
        Annotation("tile", SQUARE, (SQUARE.corners,), keypoints=keypoints, attributes={"occluded": True}),
        Annotation("tile", Box(20, 210, 120, 290), crowd=True),
        Annotation("tile", Box(150, 210, 250, 290), attributes={"difficult": True}),
    )
    data = DataSet((AnnotatedImage(folder / "a.png", "a.png", (400, 300), marked),), ("tile",))
    create_project(tmp_path / "tiles.shapestudio", data).close()
    user = start(tmp_path / "tiles.shapestudio")
    assert [line.detail for line in user.page.inspector.objects.lines.lines] == ["80 × 80", "crowd", "difficult"]
    hatched, plain = (
        np.ptp([user.colour_at((left + step / 2, 250)) for step in range(20)], axis=0) for left in (60, 190)
    )
    assert hatched.max() > 3 * plain.max()
    assert user.colour_at((310, 210)) != user.colour_at((330, 210)) == user.colour_at((350, 210))
    user.press("Q")
    user.click((362, 262), button=RIGHT)
    tile = objects(user)[0]
    assert holds(tile, (362, 262)) == [False]
    assert (tile.attributes, tile.keypoints.tolist()) == ({"occluded": True}, keypoints.tolist())


def test_a_click_on_another_object_takes_that_one_in_hand(user):
    user.draw(SQUARE, DISC)
    user.press("Q")
    before = user.boxes()
    user.click(IN_SQUARE)
    user.settle()
    assert ([one.id for one in user.page.marks.selected], user.boxes()) == ([1], before)


def test_a_click_just_beyond_the_box_stays_with_its_object(user):
    user.draw(BAR, DISC)
    user.press("Q")
    user.click((184, 130))
    wait_until(lambda: not user.page.live_outliner.is_working)
    (disc,) = (one.annotation for one in user.page.marks.selected)
    assert covers(disc, np.array([IN_DISC, (184, 130)])).all()
