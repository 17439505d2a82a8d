"""A seeded user on a project with masks, clicks, landmarks, attributes and a rigid part, and at times a full disk."""

import random
import shutil
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

import pytest
import shapely
from PySide6.QtCore import QEvent, QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLineEdit,
    QMenu,
    QWidget,
)

import shapestudio
from shapestudio.gui.controls.actions import COMMANDS, MENUS
from shapestudio.gui.shell.faults import with_whole_exceptions
from shapestudio.io.formats import read_annotations
from shapestudio.project import read_project
from tests.chance import ROUNDS, SEED
from tests.faults.test_version_2 import FIXTURES
from tests.fixtures.make_version_2 import shape
from tests.gui.driver import LEFT, NO_BUTTON, PLAIN, RIGHT, SHIFT
from tests.landmarks.specimens import SIDE
from tests.project.support import contents, full_disk, rows

ACTIONS_PER_VISIT = 40
HASTE = 0.4 if ROUNDS > 3 else 0
"""How often the user does not wait for the jobs. Such a run cannot be repeated, so only the long ones do this."""
PAGES = ("annotate", "annotate", "review", "measure")
TOOLS = ("select", "box", "polygon", "click_add", "click_remove", "brush", "erase", "split", "landmarks")
OF_MARKS = [
    one.name
    for menu in ("&Edit", "&Annotate", "&Outline", "&Review", "Meas&ure")
    for group in MENUS[menu]
    for one in group
]
# Learning takes many seconds, and has tests of its own.
CHOICES = [name for name in (*OF_MARKS, "previous", "next", "undo", "remove_image") if name != "find_missing"]
KEYS = ("Return", "Esc", "Del", "Tab", "Left", "Shift+Down", "1", "3", "Ctrl+1", "Ctrl+2", "Ctrl+3")
ANSWERS = ("", "fish", "snout", "a, b", "<b>猫", "10 mm", "0.1 mm/px", "0", "-2", "1e999", "site")


class Marker:
    def __init__(self, user, seed):
        self.user, self.rng, self.said = user, random.Random(seed), []
        QTimer(user.window, interval=1, timeout=self._answer).start()
        user.session.notified.connect(self.said.append)
        user.page.inspector.outlines.follow.setChecked(True)

    def visit(self, page):
        self.user.commands[f"page_{page}"].trigger()
        weights = [8, 3, 4, 1, *([3, 10, 4] if page == "annotate" else [0, 2, 0])]
        acts = [self.command, self.key, self.control, self.menu, self.tool, self.click, self.drag]
        for act in self.rng.choices(acts, weights, k=ACTIONS_PER_VISIT):
            with full_disk() if self.rng.random() < 0.04 else nullcontext():
                act()
                QApplication.processEvents() if self.rng.random() < HASTE else self.user.settle()
            assert [one.details for one in self.said if one.level == "error"] == []

    def command(self):
        usable = [name for name in CHOICES if self.user.commands[name].isEnabled() and COMMANDS[name].needs != "idle"]
        self.user.commands[self.rng.choice(usable or ["page_annotate"])].trigger()

    def tool(self):
        self.user.commands[self.rng.choice(TOOLS)].trigger()

    def key(self):
        self.user.press(self.rng.choice(KEYS))

    def point(self):
        """Most are on an object, and some on a landmark or a vertex."""
        shapes = [one.annotation for one in self.user.session.project.objects(self.user.session.image_id or 0)]
        exact = [point[:2] for one in shapes if one.keypoints is not None for point in one.keypoints]
        exact += [ring[0] for one in shapes for ring in one.polygons]
        if exact and self.rng.random() < 0.3:
            return self.rng.choice(exact)
        low, high = self.rng.choice([(-15, SIDE + 15), (90, 230), (90, 230)])
        return self.rng.uniform(low, high), self.rng.uniform(low, high)

    def sees_a_picture(self):
        return self.user.page.panel and self.user.canvas.isVisible()

    def click(self):
        if self.sees_a_picture():
            self.user.click(self.point(), self.rng.choice([PLAIN] * 4 + [SHIFT]), self.rng.choice([LEFT] * 4 + [RIGHT]))

    def drag(self):
        if self.sees_a_picture():
            self.user.drag(self.point(), end := self.point(), release=False)
            if self.rng.random() < 0.2:
                self.command()
            if self.sees_a_picture():
                self.user.mouse(QEvent.Type.MouseButtonRelease, self.user.at(end), held=NO_BUTTON)

    def control(self):
        """A row, a field, a switch or a tab, anywhere on the page."""
        page = self.user.page
        widgets = [one for root in (page.view, page.inspector) for one in root.findChildren(QWidget)]
        widgets = [one for one in widgets if one.isVisible() and one.isEnabled()]
        kind = self.rng.choice([QAbstractItemView, QAbstractItemView, QAbstractButton, QLineEdit, QComboBox])
        proposals = self.user.window.pages["annotate"].inspector.proposals
        usable = [one for one in widgets if isinstance(one, kind) and not proposals.isAncestorOf(one)]
        self._work(self.rng.choice(usable or [None]))

    def menu(self):
        """Of a panel, or that of a right click."""
        menus = self.user.page.inspector.findChildren(QMenu)
        actions = [one for menu in menus for one in menu.actions() if one.isEnabled() and not one.menu()]
        if actions:
            self.rng.choice(actions).trigger()

    def _work(self, widget):
        if isinstance(widget, QAbstractItemView):
            place = QPoint(self.rng.randrange(widget.width()), self.rng.randrange(min(widget.height(), 200)))
            QTest.mouseClick(widget.viewport(), LEFT, self.rng.choice([PLAIN, PLAIN, SHIFT]), place)
        elif isinstance(widget, QAbstractButton) and widget.isCheckable():
            widget.click()
        elif isinstance(widget, QComboBox) and widget.count():
            widget.setCurrentIndex(index := self.rng.randrange(widget.count()))
            widget.activated.emit(index)
        elif isinstance(widget, QLineEdit) and not widget.isReadOnly():
            widget.selectAll()
            widget.insert(self.rng.choice(ANSWERS))
            if not isinstance(widget.parent(), QAbstractSpinBox):
                widget.editingFinished.emit()

    def _answer(self):
        if popup := QApplication.activePopupWidget():
            popup.close()
        if dialog := QApplication.activeModalWidget():
            for widget in dialog.findChildren(QWidget, options=Qt.FindChildOption.FindChildrenRecursively):
                if isinstance(widget, QLineEdit) or (
                    isinstance(widget, QComboBox | QAbstractButton) and self.rng.random() < 0.5
                ):
                    self._work(widget)
            dialog.done(self.rng.random() < 0.8)


def made_by_people(path):
    """Proposed landmarks are renewed outside the history."""

    def placed(one):
        return shape(replace(one, keypoints=one.placed_keypoints, keypoint_scores=()))

    objects = [list(map(placed, image.annotations)) for image in read_project(path).images]
    return contents(path) | {"objects": [row | {"more": None} for row in rows(path)["objects"]], "shapes": objects}


@pytest.mark.parametrize("seed", range(SEED, SEED + max(ROUNDS // 3, 1)))
def test_random_marking_raises_nothing_leaves_a_sound_project_and_can_be_undone(start, tmp_path, choose, seed):
    choose("")
    path = shutil.copytree(FIXTURES, tmp_path / "kept") / "all.shapestudio"
    user, before = start(path), made_by_people(path)
    person = Marker(user, seed)
    for page in PAGES:
        with_whole_exceptions(partial(person.visit, page))
    user.press("Esc", "Ctrl+S")
    assert not user.session.unsaved
    if any(image.annotations for image in read_project(path).images):
        shapestudio.convert(path, "coco", tmp_path / "out.json")
        delivered = read_annotations(tmp_path / "out.json")
        rings = [ring for image in delivered.images for one in image.annotations for ring in one.polygons]
        assert delivered.skipped == () and all(shapely.Polygon(ring).is_valid for ring in rings)
    while user.commands["undo"].isEnabled():
        user.commands["undo"].trigger()
        user.settle()
    assert made_by_people(path) == before
