import json

import cv2
import numpy as np
import pytest

import shapestudio
from shapestudio.workflows.samples import EVERYDAY, sample_photograph
from tests.rigid.scenes import BRACKET, SHAPES, circle, error, model_of, nearest, picture, placed, pose, ring


@pytest.fixture(scope="module")
def bracket():
    return model_of(BRACKET)


def test_parts_of_any_angle_size_and_contrast_get_their_exact_transforms(bracket):
    poses = [pose(110.3, 120.7, 37, 1.3), pose(290.1, 200.4, -141, 0.9), pose(300.6, 60.2, 100, 0.45)]
    found = bracket.detect(picture(*((BRACKET, *own) for own in zip(poses, (220, 20, 200), strict=True)), ground=120))
    assert len(found) == 3
    for truth, allowed in zip(poses, (0.12, 0.12, 0.2), strict=True):
        one = nearest(found, truth)
        assert error(one, truth) < allowed
        assert one.deviation < 0.35
        assert one.extra["visible"] == 1


def test_a_large_blurred_part_is_fitted_on_the_full_size_image(bracket):
    truth = pose(600.25, 520.5, 200, 7)
    (one,) = bracket.detect(picture((BRACKET, truth, 200), size=(1200, 1100), blur=2.5))
    assert error(one, truth) < 0.15
    assert one.deviation < 0.6


@pytest.mark.parametrize(
    ("name", "symmetry", "degrees"),
    [
        ("cam", "none", 130),
        ("pin", "mirror", 130),
        ("gear", "12-fold, mirror", 10),
        ("washer", "round", 0),
        ("keyed disc", "mirror", 130),
        ("plate", "2-fold, mirror", -50),
    ],
)
def test_each_kind_of_shape_gives_one_pose_and_says_its_symmetry(name, symmetry, degrees):
    rings = SHAPES[name]
    (one,) = model_of(rings).detect(picture((rings, pose(200.4, 150.2, 130, 1.4), 200)))
    assert one.extra["symmetry"] == symmetry
    assert error(one, pose(200.4, 150.2, degrees, 1.4), rings) < 0.4
    assert one.deviation < 0.4


def test_a_turned_over_part_is_found_only_when_asked_for(bracket):
    truth = pose(200, 150, 25, 1.2, mirrored=True)
    image = picture((BRACKET, truth, 200))
    assert all(one.deviation > 5 for one in bracket.detect(image))
    for (one,) in (bracket.detect(image, mirror=True), model_of(BRACKET, mirror=True).detect(image)):
        assert one.details["mirrored"]
        assert error(one, truth) < 0.12


def test_parts_in_a_pile_are_found_and_what_is_covered_is_no_fault(bracket):
    poses = [pose(150, 150, 10, 1.3), pose(200, 160, 160, 1.3), pose(150, 215, -70, 1.3)]
    found = bracket.detect(picture(*((BRACKET, *own) for own in zip(poses, (130, 175, 225), strict=True))))
    assert len(found) == 3
    assert all(error(nearest(found, truth), truth) < 0.25 for truth in poses)
    assert max(one.deviation for one in found) < 0.8
    assert nearest(found, poses[0]).extra["visible"] < 0.85 < 0.95 < nearest(found, poses[2]).extra["visible"]


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_a_part_with_45_percent_under_something_unknown_is_found_and_sound(bracket, degrees):
    truth = pose(200, 150, degrees + 20, 1.4)
    columns = (picture((BRACKET, truth, 255), ground=0, noise=0) / 255).sum(axis=0).cumsum()
    cloth = [ring(0, 10, (edge := np.searchsorted(columns, 0.45 * columns[-1])), 10, edge, 290, 0, 290)]
    (one,) = bracket.detect(picture((BRACKET, truth, 210), (cloth, pose(0, 0), 130)))
    assert error(one, truth) < 0.3
    assert one.deviation < 0.8
    assert 0.4 < one.extra["visible"] < 0.7


def test_what_lies_off_the_image_is_hidden(bracket):
    (one,) = bracket.detect(picture((BRACKET, truth := pose(365, 150, 5, 1.3), 200)))
    assert error(one, truth) < 0.2
    assert one.deviation < 0.5 and one.extra["visible"] < 0.9


def test_a_part_is_found_on_a_photograph_and_nothing_is_found_without_it(bracket):
    for name in EVERYDAY[:3]:
        photograph = sample_photograph(name)
        assert bracket.detect(photograph) == []
        ground, truth = photograph[:300, :400].mean(axis=2) / 2, pose(150, 150, 77, 1.1)
        (one,) = bracket.detect(picture((BRACKET, truth, 200), ground=ground, size=ground.shape[::-1]))
        assert error(one, truth) < 0.2


def test_other_parts_and_blank_or_tiny_images_give_nothing(bracket):
    others = picture((SHAPES["cam"], pose(100, 150), 200), (SHAPES["gear"], pose(280, 150), 200))
    box = picture(([ring(60, 40, 330, 40, 330, 260, 60, 260)], pose(0, 0), 200))
    for image in (
        others,
        box,
        np.zeros((200, 300), np.uint8),
        np.zeros((1, 1), np.uint8),
        np.zeros((3, 900), np.uint8),
    ):
        assert bracket.detect(image) == []


def test_a_part_that_differs_from_the_ground_only_in_colour_is_found(bracket):
    grey = picture((BRACKET, truth := pose(200, 150, 60, 1.2), 180), ground=80)
    (one,) = bracket.detect(np.dstack([grey, 255 - grey, np.full_like(grey, 90)]))
    assert error(one, truth) < 0.12


def test_the_least_score_does_not_change_the_parts_that_are_believed(bracket):
    image = picture((BRACKET, pose(150, 150, 10, 1.3), 130), (BRACKET, pose(225, 125, 160, 1.3), 200))
    usual, lenient = (bracket.detect(image, min_score=least) for least in (0.5, 0.01))
    assert [one.extra for one in usual] == [one.extra for one in lenient[:2]]


def test_of_two_similar_parts_the_one_without_a_fault_wins():
    blank, drilled = SHAPES["cam"], [*SHAPES["cam"], circle(10, 5, 7)]
    both = shapestudio.Model(model_of(blank, label="blank").core, model_of(drilled, label="drilled").core)
    found = both.detect(picture((blank, pose(100, 150, 20), 200), (drilled, pose(290, 150, 80), 200)))
    assert [one.label for one in sorted(found, key=lambda one: one.box.left)] == ["blank", "drilled"]


@pytest.mark.parametrize("given", ["outline", "box"])
def test_one_example_is_enough(tmp_path, given):
    first, second = pose(200, 150, 0, 1.5), pose(180, 160, 110, 1.2)
    cam = SHAPES["cam"]
    cv2.imwrite(str(tmp_path / "example.png"), picture((cam, first, 200)))
    rough = placed(cam[0][:-1:12], first).round() + 1
    if given == "box":
        model = shapestudio.sketch(tmp_path / "example.png", rigid=True, box=[*rough.min(axis=0), *rough.max(axis=0)])
    else:
        shape = {"label": "cam", "points": rough.tolist(), "shape_type": "polygon"}
        (tmp_path / "example.json").write_text(json.dumps({"imagePath": "example.png", "shapes": [shape]}))
        model = shapestudio.sketch(tmp_path / "example.json", rigid=True)
    (one,) = model.detect(picture((cam, second, 200)))
    assert np.abs(placed(placed(cam[0], first), one.transform) - placed(cam[0], second)).max() < 0.3
    assert one.deviation < 0.5


def test_with_the_cameras_scale_a_pin_is_found_by_one_end():
    pin, truth = SHAPES["pin"], pose(200, 150, 20, 1.5)
    image = picture((pin, truth, 210), ([ring(0, 10, 175, 10, 175, 290, 0, 290)], pose(0, 0), 130))
    (one,) = model_of(pin, unit="mm", scale="1.5 px/mm").detect(image)
    assert error(one, truth, pin) < 0.3


def test_a_thin_bent_wire_keeps_its_length_although_glare_widens_it():
    def wire(glare):
        near, far = np.array([-60, 20]) + glare * np.array([-1, 1]), np.array([-57, 17]) + glare * np.array([1, -1])
        return [ring(near[0], -20, far[0], -20, *far, 60, far[1], 60, near[1], *near)]

    (one,) = model_of(wire(0)).detect(picture((wire(0.15), truth := pose(200, 150, 30, 1.4), 200)))
    assert error(one, truth, wire(0)) < 0.5
    assert one.deviation < 0.6


def test_a_half_hidden_plate_is_not_taken_for_a_smaller_one():
    plate, truth = SHAPES["plate"], pose(200, 150, 10, 2)
    (one,) = model_of(plate).detect(picture((plate, truth, 210), ([circle(330, 170, 115)], pose(0, 0), 130)))
    assert error(one, truth, plate) < 0.5
