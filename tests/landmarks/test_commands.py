import json

import numpy as np
import pytest

import shapestudio
from shapestudio.landmarks.outline_points import POINTS
from shapestudio.progress import silent
from shapestudio.project import create_project, landmarks
from shapestudio.workflows.converting import read_data_set
from shapestudio.workflows.in_project import landmarks as in_project
from shapestudio.workflows.in_project.detecting import USUAL, Detector
from shapestudio.workflows.in_project.models import import_file
from shapestudio.workflows.landmarks import learn_class_landmarks
from tests.landmarks.specimens import BEETLE, FISH, beetle, fish, write

SPECIMENS = [fish(seed, degrees) for seed, degrees in enumerate((0, 8, -8, 4, 170))]


@pytest.fixture(scope="module")
def boxes(tmp_path_factory):
    return write(tmp_path_factory.mktemp("specimens") / "fish.json", SPECIMENS, FISH, marked=3)


@pytest.fixture(scope="module")
def model(boxes):
    shapestudio.learn(write(boxes.with_name("few.json"), SPECIMENS[:3], FISH, marked=3)).save(
        path := boxes.with_suffix(".shapemodel")
    )
    return shapestudio.load(path)


def test_trace_proposes_landmarks_and_points_and_keeps_the_placed(model, boxes, tmp_path):
    shapestudio.trace(model, boxes, output=tmp_path / "out.json")
    records = json.loads((tmp_path / "out.json").read_text())["annotations"]
    assert ["keypoint_scores" in one for one in records] == [False] * 3 + [True] * 2
    traced = [image.annotations[0] for image in read_data_set(tmp_path / "out.json", images=boxes.parent).images]
    for index, (one, painted) in enumerate(zip(traced, SPECIMENS, strict=True)):
        assert painted.errors(one).max() < (0.01 if index < 3 else 1)
        assert one.outline_points.shape == (POINTS, 2)
        assert one.outline_points[0] == pytest.approx(painted.annotation.keypoints[0, :2], abs=4)
    at_fin = [np.linalg.norm(one.outline_points - one.keypoints[2, :2], axis=1).argmin() for one in traced]
    assert np.ptp(at_fin) <= 1


def test_detect_gives_landmarks_and_names_them(model, boxes, tmp_path):
    assert model.landmarks == {"fish": FISH} and model.info()["landmarks"] == list(FISH)
    shapestudio.detect(model, boxes.with_name("fish3.png"), output=tmp_path / "out.json")
    written = json.loads((tmp_path / "out.json").read_text())
    assert written["categories"][0]["keypoints"] == list(FISH)
    (found,) = model.detect(SPECIMENS[3].rgb)
    assert SPECIMENS[3].errors(found).max() < 1
    assert written["annotations"][0]["keypoints"] == pytest.approx(found.keypoints.ravel(), abs=0.01)


def test_an_imported_model_serves_a_project_under_the_names_that_it_has_now(model, boxes, tmp_path):
    data = read_data_set(write(tmp_path / "new.json", SPECIMENS[3:4], (), marked=0))
    with create_project(tmp_path / "p.shapestudio", data) as project:
        (stored,) = import_file(project, boxes.with_suffix(".shapemodel"))
        assert landmarks.names_of(project, stored.class_id) == FISH
        detector = Detector(project, (stored,), USUAL)
        landmarks.rename(project, stored.class_id, 0, "nose")
        assert SPECIMENS[3].errors(detector.inspect(1, silent).found[0]).max() < 1
        landmarks.remove(project, stored.class_id, 2)
        assert detector.known(1) is None
        taught = in_project.learn(project, project.classes.all()[0], silent).model
        found = taught.propose(SPECIMENS[3].rgb, SPECIMENS[3].bare)
        assert found.keypoints == pytest.approx(SPECIMENS[3].annotation.keypoints[[0, 1, 3]], abs=2.5)


def test_landmarks_are_learned_although_an_example_is_unreadable(tmp_path):
    data = read_data_set(write(tmp_path / "fish.json", SPECIMENS, FISH, marked=3))
    (tmp_path / "fish1.png").write_bytes(b"no picture")
    (learned, _), new = learn_class_landmarks(data, "fish"), SPECIMENS[4]
    assert len(learned.examples.stances) == 2 and new.errors(learned.propose(new.rgb, new.bare)).max() < 1


def test_an_example_with_left_and_right_exchanged_is_named_and_not_learned_from(tmp_path):
    beetles = [beetle(seed, 70 * seed) for seed in range(4)]
    beetles[0].annotation.keypoints[[1, 2]] = beetles[0].annotation.keypoints[[2, 1]]
    data = read_data_set(write(tmp_path / "beetle.json", beetles, BEETLE, marked=3))
    learned, notes = learn_class_landmarks(data, "beetle")
    assert [note.split(":")[0] for note in notes] == ["beetle0.png"]
    assert beetles[3].errors(learned.propose(beetles[3].rgb, beetles[3].bare)).max() < 1
