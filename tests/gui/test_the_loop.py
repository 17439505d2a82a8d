"""The user's side of the loop, on proposals that are put there by hand."""

import math

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication

from shapestudio.gui.pages.annotate.proposals import sight
from tests.gui.driver import SHIFT, wait_until, write_pictures
from tests.project.support import thing

CONTROL = Qt.KeyboardModifier.ControlModifier
SCORES = {20: 0.9, 120: 0.8, 220: 0.6, 320: 0.2}
CAT, DOG = 1, 2


def propose(user, scores=SCORES, image_id=1):
    found = [thing(box=(left, 50, left + 60, 150), score=score) for left, score in scores.items()]
    user.session.project.proposals.replace(image_id, {CAT: found}, dict.fromkeys(found, (DOG,)))
    user.canvas.repaint()


@pytest.fixture
def user(start, folder, monkeypatch):
    monkeypatch.setattr(sight, "GLANCE_SECONDS", 0)
    user = start(folder)
    for name in ("cat", "dog"):
        user.session.project.classes.add(name)
    propose(user)
    return user


def objects(user):
    return sorted((left, label) for label, left, *_ in user.saved().get("a.png", []))


def shown(user):
    return [one.annotation.box.left for one in user.page.marks.proposals]


def is_finished(user, image_id=1):
    return user.session.project.entry(image_id).finished


def test_space_accepts_what_is_shown_finishes_and_goes_on_as_one_step(user):
    user.press("Space")
    assert (objects(user), is_finished(user)) == ([(20, "cat"), (120, "cat"), (220, "cat")], True)
    assert user.image_name == "b.png"
    user.press("Ctrl+Z")
    assert (objects(user), is_finished(user), user.image_name, shown(user)) == ([], False, "a.png", [20, 120, 220])


def test_the_threshold_decides_what_is_shown_and_accepted(user):
    user.page.inspector.proposals.threshold.setValue(10)
    assert (shown(user), user.window.image_list.rows.summary(1)[0]) == ([20, 120, 220, 320], "4 proposed")
    user.page.inspector.proposals.threshold.setValue(80)
    user.press(".")
    assert user.window.image_list.rows.summary(1)[0] == "1 proposed"
    user.press("Space")
    assert objects(user) == [(20, "cat")]


def test_keys_act_on_the_proposal_under_the_pointer(user):
    user.hover((250, 100))
    user.press("X")
    user.hover((150, 100))
    assert "C makes it “dog”" in user.page.hint
    user.press("C")
    assert [one.annotation.label for one in user.page.marks.proposals] == ["cat", "dog"]
    user.press("Return")
    user.hover((50, 100))
    user.press("Ctrl+2")
    assert (objects(user), shown(user), user.page.marks.selected) == ([(20, "dog"), (120, "dog")], [], [])


def test_a_weak_proposal_shows_where_the_pointer_rests(user):
    plain = user.canvas.grab().toImage()
    user.hover((350, 100))
    wait_until(lambda: user.page.marks.pointed)
    assert user.canvas.grab().toImage() != plain
    user.press("Return")
    assert (objects(user), shown(user)) == ([(320, "cat")], [20, 120, 220])


def test_a_box_over_a_proposal_keeps_its_class_until_another_is_chosen_on_the_image(user):
    user.press("2", "D", "A")
    user.draw((12, 40, 85, 160))
    user.draw((200, 170, 260, 230))
    user.press("2")
    user.draw((112, 40, 185, 160))
    assert (objects(user), shown(user)) == ([(12, "cat"), (112, "dog"), (200, "dog")], [220])


def test_a_band_accepts_or_rejects_many(user):
    user.drag((100, 20), (390, 200), CONTROL | SHIFT)
    assert (objects(user), shown(user), len(user.page.marks.weak)) == ([], [20], 1)
    user.press("Ctrl+Z")
    user.drag((10, 90), (160, 110), CONTROL)
    assert (objects(user), shown(user)) == ([(20, "cat"), (120, "cat")], [220])


def test_space_first_shows_what_was_hidden(user):
    user.press("H")
    propose(user, {20: 0.9, 220: 0.8})
    user.press("Space")
    assert (is_finished(user), user.commands["hide"].isChecked()) == (False, False)
    user.canvas.repaint()
    user.press("Space")
    assert objects(user) == [(20, "cat"), (220, "cat")]


@pytest.mark.parametrize("scores", [{**SCORES, 320: 0.9}, {20: 0.9, 120: 0.8}], ids=["added", "withdrawn"])
def test_space_first_shows_what_changed_out_of_view(user, scores):
    user.wheel((30, 100), 8)
    propose(user, scores)
    user.press("Space")
    assert not is_finished(user)
    user.canvas.repaint()
    user.press("Space")
    assert len(objects(user)) == len(scores)


def test_space_does_not_take_what_has_only_just_appeared(user, monkeypatch):
    monkeypatch.setattr(sight, "GLANCE_SECONDS", math.inf)
    user.press("Space")
    assert (objects(user), is_finished(user), user.image_name) == ([], False, "a.png")


def test_a_held_space_finishes_one_image(user):
    user.press("Space")
    user.canvas.repaint()
    assert not user.commands["accept_and_finish"].autoRepeat()
    repeated = QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_Space, Qt.KeyboardModifier.NoModifier, " ", True)
    QApplication.sendEvent(user.canvas, repeated)
    assert [is_finished(user, image_id) for image_id in (1, 2)] == [True, False]


def test_the_most_instructive_images_come_first(start, tmp_path):
    folder = write_pictures(tmp_path / "series", "a.png", "b.png", "c.png")
    write_pictures(folder, "d.png", "e.png", colour=(200, 60, 40))
    Image.fromarray(np.kron(np.indices((15, 20)).sum(axis=0) % 2 * 255, np.ones((20, 20))).astype(np.uint8)).save(
        folder / "f.png"
    )
    user = start(folder)
    user.commands["teaching_order"].trigger()
    user.settle()
    assert (user.listed[0], set(user.listed[1:3])) == ("a.png", {"d.png", "f.png"})
    second = user.listed[1]
    user.press("F", "N")
    assert (user.image_name, user.listed[:2]) == (second, ["a.png", second])
    user.commands["teaching_order"].trigger()
    assert user.listed == sorted(user.listed)
