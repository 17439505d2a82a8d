"""The loop in the background, with real models."""

import shutil
import threading
from dataclasses import replace

import numpy as np
import pytest
import skimage.data
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from scipy.special import logit

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.gui.pages.annotate.proposals import relearner, sight
from shapestudio.progress import silent
from shapestudio.project import create_project
from shapestudio.workflows.in_project import models, proposing
from shapestudio.workflows.in_project.unmoved import unmoved_objects
from shapestudio.workflows.synthetic import LABEL, SyntheticImage, draw_scene, write_scenes
from tests.gui.driver import wait_until


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    drawn = {f"{seed}.png": draw_scene(seed, distractors=1) for seed in range(8)}
    return write_scenes(tmp_path_factory.mktemp("scenes"), drawn)


@pytest.fixture(scope="module")
def begun(scenes):
    """A project with three images boxed, and the model behind its proposals."""
    boxed = (replace(one, annotations=(Annotation(LABEL, *one.boxes(LABEL)),)) for one in scenes.images[:3])
    images = (*boxed, *(replace(one, annotations=(), finished=False) for one in scenes.images[3:]))
    with create_project(images[0].path.with_name("begun.shapestudio"), replace(scenes, images=images)) as project:
        models.learn_automatic(project, [1], silent)
    return project.path


@pytest.fixture
def user(start, begun, tmp_path, monkeypatch):
    """With proposals on the fourth image."""
    monkeypatch.setattr(sight, "GLANCE_SECONDS", 0)
    user = start(shutil.copytree(begun.parent, tmp_path / "scenes") / begun.name)
    user.session.go_to(4)
    user.page.inspector.proposals.propose.click()
    wait_until(lambda: user.page.proposer.is_idle, 300)
    return user


@pytest.fixture
def hold_up(monkeypatch):
    """Makes a function wait for the event that is returned."""
    go = threading.Event()

    def hold_up(owner, name):
        function = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *arguments, **options: go.wait(300) and function(*arguments, **options))
        return go

    yield hold_up
    go.set()


def proposes_the_fish(user, scenes):
    """As its best proposal. A model of three boxes may score it below the threshold."""
    truth, marks = scenes.images[user.session.image_id - 1].boxes(LABEL), user.page.marks
    return overlaps([one.annotation.box for one in [*marks.proposals, *marks.weak][:1]], truth).max(initial=0) > 0.5


def press_space(user):
    wait_until(lambda: user.canvas.is_ready)
    user.canvas.repaint()
    QTest.keyClick(user.canvas, Qt.Key.Key_Space)


def test_proposals_are_ready_on_arrival_and_keep_coming_while_a_class_is_learned(user, scenes, hold_up):
    go, (model,) = hold_up(relearner, "learn_automatic"), user.session.project.models.all()
    proposer, running = user.page.proposer, user.session.jobs.running
    user.page.inspector.proposals.threshold.setValue(10)
    wait_until(lambda: proposer.is_idle, 300)
    for _ in range(4):
        press_space(user)
        assert proposes_the_fish(user, scenes)
        # Between two of its jobs none runs, but the timer does.
        wait_until(lambda: proposer.relearner.learning and not ("propose" in running or proposer._soon.isActive()), 300)
    assert (user.session.image_id, user.session.project.models.all()) == (8, [model])
    user.draw((5, 5, 45, 45))
    assert (5, 5, 45, 45) in user.boxes()
    assert relearner.JOB in user.session.jobs.running
    go.set()


def test_space_waits_for_the_search_of_an_empty_image(user, scenes, hold_up):
    go = hold_up(proposing.ProposalFinder, "search")
    user.session.go_to(8)
    press_space(user)
    assert (user.session.image_id, user.session.entry.finished) == (8, False)
    go.set()
    wait_until(lambda: user.page.proposer.is_idle, 300)
    assert proposes_the_fish(user, scenes)


def test_a_class_that_has_lost_its_boxes_is_no_longer_proposed(user):
    project = user.session.project
    project.relabel([one.id for image_id in (1, 2, 3) for one in project.objects(image_id)], "carp")
    wait_until(lambda: user.page.proposer.is_idle, 300)
    assert {one.annotation.label for one in user.page.marks.proposals} == {"carp"}


def test_an_object_that_has_not_moved_is_proposed_as_the_user_left_it(start, tmp_path, monkeypatch):
    monkeypatch.setattr(relearner, "learn_automatic", lambda *arguments: models.Relearned({}))
    rng, boxes = np.random.default_rng(0), [(left, 100, left + 60, 160) for left in (20, 120, 220)]
    stays, leaves, swapped, other = (np.kron(rng.integers(0, 256, (6, 6, 3)), np.ones((10, 10, 1))) for _ in range(4))
    (tmp_path / "series").mkdir()
    for name, things in (("a.png", (stays, leaves, swapped)), ("b.png", (stays, 128, other))):
        rgb = rng.normal(128, 2, (300, 400, 3))
        for (left, top, right, bottom), thing in zip(boxes, things, strict=True):
            rgb[top:bottom, left:right] = thing
        Image.fromarray(rgb.astype(np.uint8)).save(tmp_path / "series" / name)
    user = start(tmp_path / "series")
    rings = [Box(*box).corners[:3] for box in boxes]
    user.session.project.add_objects(1, [Annotation("part", Box.around(ring), (ring,)) for ring in rings])
    user.page.inspector.proposals.propose.click()
    user.press("F", "D")
    wait_until(lambda: user.page.proposer.is_idle)
    (proposal,) = (one.annotation for one in user.page.marks.proposals)
    assert (proposal.label, proposal.box, proposal.polygons[0].tolist()) == ("part", boxes[0], rings[0].tolist())


def test_another_specimen_on_the_same_stage_is_not_taken_for_an_unmoved_one(tmp_path):
    box, rng = Box(110, 110, 490, 290), np.random.default_rng(0)
    first, second = (np.full((400, 600, 3), 220.0) for _ in range(2))
    for picture in (first, second):
        picture[100:300, 100:500] = np.linspace(40, 220, 400)[:, None] + rng.normal(0, 25, (200, 400, 1))
    scenes = {
        name: SyntheticImage(rng.normal(picture, 2).clip(0, 255).astype(np.uint8), (Annotation("wing", box),))
        for name, picture in (("a.png", first), ("b.png", first), ("c.png", second))
    }
    with create_project(tmp_path / "wings.shapestudio", write_scenes(tmp_path / "wings", scenes)) as project:
        assert [len(unmoved_objects(project, image_id, [1], silent)) for image_id in (2, 3)] == [1, 0]


def test_a_correction_teaches_at_once_and_undo_forgets_it(user, monkeypatch):
    monkeypatch.setattr(relearner.Relearner, "_plan", lambda self: None)
    project, marks = user.session.project, user.page.marks
    stored, (fish, *_) = tuple(project.models.all()), [*marks.proposals, *marks.weak]
    finder, edits = proposing.ProposalFinder(project), proposing.Edits(1, (4,))

    def best_score():
        return max((one.detection.score for one in finder.search(4, stored, edits, None, silent).found), default=0)

    before = best_score()
    marks.delete([fish])
    assert logit(best_score()) < logit(before) - 3
    user.press("Ctrl+Z")
    assert (best_score(), tuple(project.models.all())) == (before, stored)


def test_learning_tells_of_an_odd_box_once(start, folder, monkeypatch):
    notes = [f"a.png: the 9×9 box at (5, 5) is {times} times shorter than usual" for times in (9, 8)]
    monkeypatch.setattr(relearner, "learn_automatic", lambda *arguments: models.Relearned({1: ""}, (notes.pop(),)))
    user, told = start(folder), []
    user.session.notified.connect(told.append)
    user.page.inspector.proposals.propose.click()
    for left in (20, 120):
        user.draw((left, 20, left + 50, 70))
        wait_until(lambda: user.page.proposer.is_idle)
    assert (notes, [one.text for one in told]) == ([], ["a.png: the 9×9 box at (5, 5) is 8 times shorter than usual"])


def test_classes_that_were_learned_together_replay_exactly(scenes, tmp_path):
    carp = [replace(one, annotations=(replace(one.annotations[0], label="carp"),)) for one in scenes.images[2:4]]
    data = replace(scenes, images=(*scenes.images[:2], *carp), classes=(LABEL, "carp"))
    with create_project(tmp_path / "two.shapestudio", data) as project:
        assert models.learn_automatic(project, [1, 2], silent).failures == {}
        learned, is_exact = models.replay(project, project.models.newest(2), [], silent)
    assert (learned.model.label, is_exact) == ("carp", True)


def test_one_box_brings_the_others_on_the_same_image(start, tmp_path):
    (tmp_path / "coins").mkdir()
    Image.fromarray(skimage.data.coins()).save(tmp_path / "coins" / "coins.png")
    user = start(tmp_path / "coins")
    user.page.inspector.proposals.propose.click()
    threshold, marks = user.page.inspector.proposals.threshold, user.page.marks
    threshold.setValue(100)
    user.page.live_outliner.set_following(True)
    user.draw((131, 28, 180, 75))
    wait_until(lambda: user.page.proposer.is_idle, 300)
    user.hover(marks.weak[0].annotation.box.centre)
    wait_until(lambda: marks.pointed and marks.pointed.annotation.polygons, 60)
    assert [one for one in marks.weak if one.annotation.polygons] == [marks.pointed]
    threshold.setValue(40)
    wait_until(lambda: user.page.proposer.is_idle, 300)
    assert 20 <= len(user.page.marks.proposals) <= 23
