from dataclasses import replace

import numpy as np
import pytest

from shapestudio.annotations import AnnotatedImage, Annotation
from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.io.model_file import model_to_bytes
from shapestudio.project import create_project
from shapestudio.workflows.synthetic import LABEL
from tests.gui.driver import RIGHT, job_threads, wait_until, write_pictures
from tests.project.support import contents


def open_boxed(start, fish, tmp_path, *others, method="shape"):
    """Three images whose boxes have no outlines but for the last, and then the others."""
    *bare, outlined = fish.training[:3]
    images = [replace(one, annotations=(Annotation(LABEL, one.boxes(LABEL)[0]),)) for one in bare]
    data = replace(fish.data, images=(*images, outlined, *others))
    with create_project(tmp_path / "boxed.shapestudio", data) as project:
        project.models.add(LABEL, model_to_bytes(fish.model(method)))
    return start(project.path)


def shapes(user):
    return [one for image in user.session.project.data_set().images for one in image.annotations]


def fits_its_box(shape):
    return overlaps([Box.around(np.vstack(shape.polygons))], [shape.box])[0, 0] > 0.6


def test_all_boxes_are_outlined_in_one_step_of_undo(start, fish, tmp_path, choose):
    user = open_boxed(start, fish, tmp_path)
    boxes = [one.box for one in shapes(user)]
    choose(tmp_path / "yolo")
    user.will_answer()
    user.pick_from_menu("export", "YOLO polygons")
    before = contents(user.session.project.path)
    user.window.banner.buttons["Find All Outlines"].click()
    user.settle()
    assert (user.notice.level, user.notice.text) == ("info", "Outlined 2 of 2 boxes.")
    assert [one.box for one in shapes(user) if fits_its_box(one)] == boxes
    assert contents(user.session.project.path)["objects"][2] == before["objects"][2]
    user.commands["outline_all"].trigger()
    user.settle()
    assert user.notice.text == "No box lacks an outline."
    user.press("Ctrl+Z")
    assert contents(user.session.project.path) == before


def test_cancelling_gives_no_outline(start, fish, tmp_path):
    user = open_boxed(start, fish, tmp_path)
    before = contents(user.session.project.path)
    user.commands["outline_all"].trigger()
    user.window.status.cancel.click()
    wait_until(lambda: not job_threads(), 300)
    user.settle()
    assert (contents(user.session.project.path), user.notice) == (before, None)


def test_a_missing_image_is_named_and_a_crowd_is_left_alone(start, fish, tmp_path):
    write_pictures(tmp_path, "blank.png")
    others = [
        AnnotatedImage(tmp_path / name, name, (400, 300), (Annotation(LABEL, Box(50, 50, 150, 150), crowd=crowd),))
        for name, crowd in (("blank.png", True), ("gone.png", False))
    ]
    user = open_boxed(start, fish, tmp_path, *others)
    user.commands["outline_all"].trigger()
    user.settle()
    assert (user.notice.level, user.notice.text[:22]) == ("warning", "Outlined 2 of 3 boxes.")
    assert "gone.png" in user.notice.details
    assert [bool(one.polygons) for one in shapes(user)] == [True, True, True, False, False]


@pytest.mark.parametrize("method", ["shape", "window"])
def test_o_outlines_the_image_also_if_the_model_has_no_shape(start, fish, tmp_path, method):
    user = open_boxed(start, fish, tmp_path, method=method)
    user.press("O")
    first, second, _ = shapes(user)
    assert fits_its_box(first)
    assert second.polygons == ()
    assert len(user.session.project.models.all()) == 1


def test_a_drawn_outline_is_replaced_only_when_confirmed_and_the_rest_of_the_object_stays(start, fish, tmp_path):
    truth = fish.training[3].annotations[0]
    said = {"attributes": {"occluded": True}, "extra": {"track": 7}, "keypoints": np.array([[*truth.box.centre, 2]])}
    triangle = replace(truth, polygons=(truth.box.corners[:3],), strokes=(), **said)
    user = open_boxed(start, fish, tmp_path, replace(fish.training[3], annotations=(triangle,)))
    user.press("D", "D", "D", "Ctrl+A")
    user.will_answer(accept=False)
    user.press("O")
    assert np.array_equal(shapes(user)[-1].polygons, triangle.polygons)
    user.will_answer()
    user.press("O")
    new = shapes(user)[-1]
    assert (len(new.polygons[0]) > 3, new.has_drawn_outline, new.box, new.score) == (True, False, truth.box, None)
    assert (new.attributes, new.extra, new.keypoints.tolist()) == (
        {"occluded": True},
        {"track": 7},
        said["keypoints"].tolist(),
    )


def test_only_a_persons_outlines_teach_the_next_model(start, fish, tmp_path):
    bare = (replace(one, annotations=(Annotation(LABEL, one.boxes(LABEL)[0]),)) for one in fish.training[:3])
    create_project(tmp_path / "bare.shapestudio", replace(fish.data, images=tuple(bare))).close()
    user = start(tmp_path / "bare.shapestudio")
    project = user.session.project

    def learned():
        user.press("Ctrl+L", "Alt+1")
        return project.models.data(project.models.all()[0].id)

    first = learned()
    user.commands["outline_all"].trigger()
    user.settle()
    assert not project.is_stale(project.models.all()[0])
    assert learned() == first
    for image in fish.training[:3]:
        user.press("Q", "Ctrl+A")
        user.click(image.boxes(LABEL)[0].centre, button=RIGHT)
        user.press("Esc", "D")
    assert project.is_stale(project.models.all()[0])
    assert learned() != first
