"""Files of format 2 must always open whole. If a test here fails, mend the reader and not the files."""

import json
import shutil
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import shapestudio
from shapestudio.errors import InputError
from shapestudio.geometry.boxes import overlaps
from shapestudio.io.model_file import models_from_bytes, models_to_bytes
from shapestudio.project import Project
from tests.chance import ROUNDS
from tests.core.test_model_file import rewritten
from tests.faults.damage import damaged, mistyped
from tests.faults.test_version_1_models import values
from tests.fixtures.make_version_2 import PART_POSE, seen
from tests.landmarks.specimens import BEETLE, FISH, beetle, fish
from tests.project.support import rows
from tests.rigid.scenes import error

FIXTURES = Path(__file__).parents[1] / "fixtures" / "version_2"
MODELS = ("specimens", "kinds", "rigid")


@pytest.fixture
def path(tmp_path):
    """Of a copy, since opening a project may write to it."""
    return shutil.copytree(FIXTURES, tmp_path / "kept") / "all.shapestudio"


def test_the_project_opens_whole_and_stays_so_after_an_edit(path):
    assert [table for table, own in rows(path).items() if not own] == ["sources"]
    recorded = json.loads((FIXTURES / "seen.json").read_text())
    with Project(path) as project:
        assert seen(project) == recorded
        project.remove_images([1, 2])
        project.store.undo()
    with Project(path) as project:
        assert seen(project) == recorded


def test_the_project_is_measured_with_its_scales_and_distances(path):
    first, second = (json.loads((FIXTURES / "seen.json").read_text())["objects"][at][0][-1] for at in (0, 1))
    pixels = [abs(complex(*one["keypoints"][0][:2]) - complex(*one["keypoints"][3][:2])) for one in (first, second)]
    table = shapestudio.measure(path, label="fish", unit="mm")
    assert table["span_mm"] == pytest.approx([0.25 * pixels[0], 0.1 * pixels[1]])
    assert shapestudio.measure(path, label="bracket", objects="detections")["result"].tolist() == ["pass"]


@pytest.mark.parametrize("name", MODELS)
def test_a_model_opens_whole(name):
    content = (FIXTURES / f"{name}.shapemodel").read_bytes()
    again = models_to_bytes(classes := models_from_bytes(content))
    for number in range(len(classes)):
        assert values(content, number).items() <= values(again, number).items()


def test_classes_that_were_learned_together_are_told_apart_with_their_landmarks():
    model = shapestudio.load(FIXTURES / "specimens.shapemodel")
    assert model.landmarks == {"fish": FISH, "beetle": BEETLE}
    for new in (fish(7, 5), beetle(8, 5)):
        (found,) = model.detect(new.rgb)
        assert found.label == new.annotation.label and overlaps(found.box, new.annotation.box)[0, 0] > 0.8
        assert new.errors(found).max() < 3


@pytest.mark.parametrize("kind", ["shape", "paper", "window", "sketch"])
def test_each_other_kind_finds_a_fish(kind):
    model, new = shapestudio.load(FIXTURES / "kinds.shapemodel").only(kind), fish(7, 5)
    assert model.core.kind == kind
    assert overlaps(model.detect(new.rgb, min_score=0.1)[0].box, new.annotation.box)[0, 0] > 0.5


def test_the_rigid_model_gives_the_pose_and_keeps_its_tolerance():
    (found,) = shapestudio.load(FIXTURES / "rigid.shapemodel").detect(FIXTURES / "part.jpg")
    assert error(found, PART_POSE) < 0.2 and found.extra["inspection"]["tolerance"] == 1.5


@pytest.mark.parametrize("name", MODELS)
def test_a_damaged_model_is_refused_or_works(tmp_path, name):
    path, rgb = Path(shutil.copy(FIXTURES / f"{name}.shapemodel", tmp_path)), fish(7).rgb[::3, ::3]
    content, index = path.read_bytes(), json.loads(zipfile.ZipFile(path).read("model.json"))
    edited = (
        rewritten(content, "model.json", lambda _, one=one: json.dumps(one)) for one in mistyped(index, 3 * ROUNDS)
    )
    for version in (*edited, *(one.read_bytes() for one in damaged(path, ROUNDS))):
        with suppress(InputError):
            model = shapestudio.Model(*models_from_bytes(version))
            json.dumps(model.info(), allow_nan=False)
            assert all(np.isfinite([*one.box, one.score]).all() for one in model.detect(rgb))
