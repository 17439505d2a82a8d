"""A seeded random hand on the tools, which also presses keys in the middle of a drag."""

import random
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QEvent, Qt

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box
from shapestudio.project.reshaping import vertices_of
from tests.chance import ROUNDS, SEED
from tests.gui.driver import NO_BUTTON, PLAIN, RIGHT, SHIFT
from tests.gui.shapes import areas, mask, open_with
from tests.project.support import contents

KEYS = "V V V R P P B Shift+B S M Del Del Esc Return Tab Tab Ctrl+A Ctrl+D Ctrl+Z Right Z Ctrl+F H A D 2 Ctrl+2"
MASK_KEYS = "Shift+F Shift+P Shift+S Shift+V Shift+O Shift+H Ctrl+Shift+H Ctrl+C Ctrl+V [ ]"


@pytest.mark.parametrize("seed", range(SEED, SEED + ROUNDS))
def test_random_editing_leaves_valid_polygons_spares_what_is_locked_and_can_be_undone(start, folder, seed):
    rng = random.Random(seed)
    user = open_with(
        start,
        folder,
        mask((150, 100, 250, 200), label="safe"),
        mask((40, 40, 140, 140), (10, 10, 14, 14), without=[(70, 70, 100, 100)]),
        Annotation("cell", Box(260, 30, 380, 120), strokes=(np.array([(270.0, 40), (300, 110), (370, 50)]),)),
        Annotation("cell", Box(30, 180, 130, 280)),
    )
    project = user.session.project
    project.proposals.replace(1, {2: [replace(mask((270, 200, 350, 280), without=[(300, 200, 320, 240)]), score=0.9)]})
    before = contents(project.path)["objects"]
    project.protect([1], "locked", True)
    locked, first_step = project.objects(1)[0], project.store.next_undo

    def point():
        vertices = [one for mark in user.page.marks.selected for one in vertices_of(mark.annotation)]
        return rng.choice(vertices) if vertices and rng.random() < 0.4 else (rng.randint(-9, 409), rng.randint(-9, 309))

    def key():
        chosen = rng.choice(f"{KEYS} {MASK_KEYS}".split())
        if chosen != "Ctrl+Z" or project.store.next_undo is not first_step:
            user.press(*[chosen] * (2 if chosen == "H" else 1))

    def drag():
        end, modifiers = point(), rng.choice([PLAIN, PLAIN, PLAIN, SHIFT, Qt.KeyboardModifier.AltModifier])
        user.drag(point(), end, modifiers, release=False)
        if rng.random() < 0.25:
            key()
        user.mouse(QEvent.Type.MouseButtonRelease, user.at(end), held=NO_BUTTON, modifiers=modifiers)

    def use_menu():
        user.click(point(), button=RIGHT)
        user.page.menu.close()
        for action in user.page.menu.actions()[:2]:
            if "This" in action.text():
                action.trigger()

    acts = [key, drag, lambda: user.click(point()), lambda: user.double_click(point()), use_menu]
    for act in rng.choices(acts, [6, 5, 3, 1, 1], k=120):
        act()
        areas(user, user.session.image_id)
        assert project.objects(1)[0] is locked
    while project.store.next_undo:
        user.session.undo()
    assert contents(project.path)["objects"] == before
