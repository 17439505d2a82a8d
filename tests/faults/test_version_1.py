"""Files of format version 1 must always open. If a test here fails, mend the reader and not the files."""

import io
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

import shapestudio
from shapestudio.geometry.boxes import overlaps
from shapestudio.io.model_file import model_to_bytes
from shapestudio.project import Project, read_project

FIXTURES = Path(__file__).parents[1] / "fixtures" / "version_1"


@pytest.fixture
def kept(tmp_path):
    """A copy, since opening a project may write to it."""
    return shutil.copytree(FIXTURES, tmp_path / "kept")


def values(content):
    """Everything in a model file by its place, read without the product's code."""
    archive = zipfile.ZipFile(io.BytesIO(content))

    def walk(value, place):
        if isinstance(value, dict | list):
            for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
                yield from walk(inner, (*place, key))
        else:
            yield place, np.load(archive.open(value)).tolist() if value in archive.namelist() else value

    return dict(walk(json.loads(archive.read("model.json"))["model"], ()))


@pytest.mark.parametrize("kind", ["combined", "shape", "window", "sketch"])
def test_a_model_opens_whole_and_finds_the_fish(kept, kind):
    path = kept / f"{kind}.shapemodel"
    model = shapestudio.load(path)
    assert (model.label, model.info()["method"]) == ("fish", kind)
    assert values(path.read_bytes()).items() <= values(model_to_bytes(model.core)).items()
    (image,) = read_project(kept / "fish.shapestudio").images
    best = model.detect(image.path)[0]
    assert overlaps([best.box], image.boxes("fish"))[0, 0] > 0.5
    assert bool(best.polygons) == (kind != "window")


def test_the_project_opens_whole(kept):
    with Project(kept / "fish.shapestudio") as project:
        assert [(one.name, one.finished) for one in project.images()] == [("scene.jpg", True), ("gone.jpg", False)]
        assert [one.name for one in project.classes.all()] == ["fish", "猫"]
        (fish,), (proposal,) = project.objects(1), project.proposals.open_on(2)
        (sketch,), (model,) = project.sketches.all(), project.models.all()
        (found,) = project.models.detections(model, 1)
        assert project.models.data(model.id) == (kept / "sketch.shapemodel").read_bytes()
    assert (sketch.name, model.name, len(sketch.strokes)) == ("Sketch 1", "Drawn", 1)
    for shape in (fish.annotation, proposal.annotation, found):
        assert overlaps([shapestudio.Box.around(shape.polygons[0])], [fish.annotation.box])[0, 0] > 0.8


def test_the_window_detects_with_the_projects_model(kept, start):
    user = start(kept / "fish.shapestudio", page="detect")
    assert overlaps([user.page.layer.objects[0].annotation.box], user.boxes())[0, 0] > 0.5
