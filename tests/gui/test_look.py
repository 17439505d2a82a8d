"""What is painted over the photograph, and what must stay in its place."""

from itertools import combinations

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QRectF, QSizeF
from PySide6.QtGui import QGuiApplication

from shapestudio.gui.canvas.tags import TagPlaces
from shapestudio.gui.state.session import Notice
from tests.gui.driver import wait_until
from tests.gui.shapes import mask, open_with

CORNER = mask((100, 100, 200, 200), without=[(130, 130, 200, 200)])
CROWD = [mask((x, y, x + 24, y + 24), label=f"class {x % 7}") for x in range(5, 380, 30) for y in range(5, 280, 30)]


def picture(user):
    image = user.canvas.grab().toImage()
    return bytes(image.constBits())


def test_names_cover_neither_each_other_nor_small_objects():
    corners = np.random.default_rng(0).uniform(0, 560, (60, 2))
    boxes = np.hstack([corners, corners + 30])
    places, rects = TagPlaces(QRectF(0, 0, 600, 600), boxes), [QRectF(x, y, 30, 30) for x, y in corners.tolist()]
    tags = [tag for rect in rects if (tag := places.take(rect, QSizeF(60, 15), needed=False))]
    assert len(tags) > 30
    assert not any(first.intersects(second) for first, second in combinations(tags, 2))
    assert max((tag & rect).width() * (tag & rect).height() for tag in tags for rect in rects) <= 0.12 * 900
    assert places.take(QRectF(0, 0, 5, 5), QSizeF(60, 15), needed=False) is None
    assert places.take(QRectF(0, 0, 5, 5), QSizeF(60, 15), needed=True) is not None


def test_the_opacity_of_masks_is_chosen_and_remembered(start, folder):
    user = open_with(start, folder, CORNER)
    opacity = user.page.panel.display.opacity
    opacity.setValue(0)
    assert user.colour_at((115, 150)) == user.colour_at((300, 250))
    opacity.setValue(100)
    assert start(user.session.project.path).colour_at((115, 150)) == (0xE6, 0x9F, 0x00)


def test_pointing_at_an_object_lights_its_edge_and_tints_nothing(start, folder):
    user = open_with(start, folder, CORNER)
    inside, edge = [(110, 180), (180, 180)], (130, 170)
    before = list(map(user.colour_at, [*inside, edge]))
    user.hover((125, 125))
    assert list(map(user.colour_at, inside)) == before[:2]
    assert user.colour_at(edge)[2] > before[2][2] + 50


def test_a_banner_neither_moves_nor_zooms_the_canvas(user):
    def place():
        return user.canvas.mapTo(user.window, QPoint()), user.canvas.size(), user.canvas.view

    before = place()
    user.session.notified.emit(Notice("warning", "A long sentence. " * 20))
    user.session.questioned.emit(Notice("warning", "Another"))
    banner, lower = user.window.banner, user.window.image_banner
    wait_until(lambda: lower.y() > banner.geometry().bottom())
    assert user.window.childAt(banner.mapTo(user.window, QPoint(4, 20))) is banner
    assert place() == before
    banner.dismiss()
    lower.dismiss()
    wait_until(lambda: banner.parentWidget().height() == 0)


def test_the_plus_of_the_classes_stays_where_it_is(user):
    plus = user.page.inspector.classes.add_button
    before = plus.mapTo(user.window, QPoint())
    user.will_answer("\n".join(f"class {number}" for number in range(17)))
    plus.click()
    user.draw((10, 10, 50, 50))
    assert (len(user.session.classes), plus.mapTo(user.window, QPoint())) == (17, before)
    assert len({one.colour for one in user.session.classes.values()}) == 17


@pytest.mark.parametrize(
    "text",
    [
        "cat\r\n\r\n sea  lion \r\n3d glasses\r\ncat",
        "cat, sea lion,3d glasses",
        '["cat", "sea lion", "3d glasses"]',
        '[\n  "cat",\n  "sea lion",\n  "3d glasses"\n]',
        "names:\n  0: cat\n  1: 'sea lion'\n  2: 3d glasses",
        "__ignore__\n_background_\n- cat\n- sea lion\n- 3d glasses",
    ],
)
def test_a_pasted_list_becomes_classes_in_one_step_of_undo(user, text):
    QGuiApplication.clipboard().setText(text)
    user.will_answer()
    user.commands["paste_classes"].trigger()
    assert [one.name for one in user.session.classes.values()] == ["cat", "sea lion", "3d glasses"]
    user.press("Ctrl+Z")
    assert user.session.classes == {}


def test_a_crowd_that_is_repainted_in_patches_looks_as_if_it_were_painted_afresh(start, folder):
    user = open_with(start, folder, *CROWD)
    picture(user)
    user.drag((47, 47), (140, 100))
    user.click((197, 197))
    user.press("Del", "Tab", "Ctrl+3", "Shift+H")
    patched = picture(user)
    user.press("H", "H")
    assert patched == picture(user)


def test_a_crowd_stays_in_its_place_while_zooming_and_is_sharp_afterwards(start, folder):
    user = open_with(start, folder, *CROWD)
    inside, between = user.colour_at((197, 137)), user.colour_at((212, 137))
    user.wheel((200, 150), 3)
    assert (user.colour_at((197, 137)), user.colour_at((212, 137))) == (inside, between)
    user.press("H", "H")
    sharp = picture(user)
    for notches in (-1, 1):
        user.wheel((200, 150), notches)
    wait_until(lambda: picture(user) == sharp)
