from dataclasses import replace

import numpy as np
import pytest

from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.io.model_file import model_to_bytes
from shapestudio.project import create_project
from shapestudio.workflows.synthetic import LABEL, draw_scene, write_scenes
from tests.gui.driver import wait_until
from tests.project.support import thing

DRAWN = 5


@pytest.fixture
def scenes(tmp_path):
    return write_scenes(tmp_path / "scenes", {f"{seed}.png": draw_scene(seed, distractors=1) for seed in range(7)})


def draw_true_boxes(user, images):
    for image in images:
        user.draw(*image.boxes(LABEL))
        user.press("D")


def is_on_the_fish(shape, image):
    return overlaps([shape.box], image.boxes(LABEL)).max() > 0.5 and len(shape.polygons) > 0


def test_from_a_folder_to_outlines(start, scenes):
    user = start(scenes.images[0].path.parent)
    draw_true_boxes(user, scenes.images[:DRAWN])
    user.commands["learn"].trigger()
    assert "learn" in user.session.jobs.running
    user.settle()
    assert user.page.views["modes"].isVisible()
    extent = Box.around(user.page.views["modes"].shape.points)
    assert 1.2 < extent.width / extent.height < 3
    assert "5 boxes" in user.page.facts.text()
    user.page.detect_button.click()
    user.settle()
    assert is_on_the_fish(user.page.layer.objects[0].annotation, scenes.images[DRAWN])
    user.page.inspector.threshold.slider.setValue(100)
    assert (user.page.layer.objects, user.session.jobs.running) == ([], {})
    assert not user.page.inspector.chooser.stale.isVisible()
    user.press("Ctrl+Z")
    assert user.page.inspector.chooser.stale.isVisible()


def test_a_stored_model_shows_its_results_without_a_click(start, fish, tmp_path):
    model, scenes = fish.model("combined"), fish.data
    with create_project(tmp_path / "demo.shapestudio", replace(scenes, images=scenes.images[:2])) as project:
        project.models.add(LABEL, model_to_bytes(model))
    user = start(project.path, page="detect")
    for image in scenes.images[:2]:
        assert is_on_the_fish(user.page.layer.objects[0].annotation, image)
        user.press("D")


def test_proposals_come_by_themselves_and_accepted_ones_feed_the_next_model(start, scenes):
    user = start(scenes.images[0].path.parent)
    draw_true_boxes(user, scenes.images[:DRAWN])
    user.page.inspector.outlines.follow.click()
    user.page.inspector.proposals.propose.click()
    wait_until(lambda: user.page.proposer.is_idle, 300)
    assert is_on_the_fish(user.page.marks.proposals[0].annotation, scenes.images[DRAWN])
    assert user.boxes() == []
    user.press("Return")
    assert len(user.boxes()) == 1
    wait_until(lambda: user.page.proposer.is_idle, 300)
    user.page.proposer.relearner.catch_up()
    wait_until(lambda: user.page.proposer.is_idle, 300)
    user.press("Alt+2")
    assert "6 boxes" in user.page.facts.text()


def test_keys_accept_and_reject_and_a_drag_corrects(user):
    found = [thing(box=(left, 50, left + 60, 150), score=1 - left / 1000) for left in (20, 120, 220, 320)]
    project = user.session.project
    project.proposals.replace(1, {project.classes.add("cat"): found})
    assert user.window.image_list.rows.summary(1)[0] == "4 proposed"
    user.press("X", "Return")
    user.click((250, 100))
    user.drag((280, 100), (290, 100))
    assert user.boxes() == [(120, 50, 180, 150), (220, 50, 290, 150)]
    user.press("Shift+Return")
    assert (len(user.boxes()), user.page.marks.proposals) == (3, [])
    user.press(*["Ctrl+Z"] * 4)
    assert (user.boxes(), len(user.page.marks.proposals)) == ([], 4)


def test_a_drawn_box_is_given_its_outline(start, scenes):
    user, (truth,) = start(scenes.images[0].path.parent), scenes.images[0].annotations
    user.draw(truth.box)
    user.press("O")
    (mark,) = user.session.project.objects(1)
    assert mark.annotation.box == pytest.approx(truth.box)
    assert overlaps([Box.around(np.vstack(mark.annotation.polygons))], [truth.box])[0, 0] > 0.6


def test_overlays_show_what_the_learner_sees(start, scenes):
    user = start(scenes.images[0].path.parent)
    frames = [user.canvas.grab().toImage()]
    for key in ("F6", "F7", "F8"):
        user.press(key)
        assert user.canvas.grab().toImage() not in frames
        frames.append(user.canvas.grab().toImage())
    first = user.page.contours.contours
    user.press("D")
    assert user.page.contours.contours not in (first, None)
    user.press("A", "F6", "F7", "F8")
    assert user.canvas.grab().toImage() == frames[0]


def test_nothing_to_learn_from_is_explained(user):
    user.press("Ctrl+R")
    assert user.page.empty.isVisible()
    user.press("Ctrl+L")
    assert user.page.empty.title.text() == "Nothing to learn from yet"
    user.press("Alt+1")
    user.draw((50, 40, 150, 120))
    user.press("Ctrl+L")
    assert (user.notice.level, user.session.project.models.all()) == ("warning", [])
