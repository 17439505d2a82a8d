"""Files of format version 1 must always open. If a test here fails, mend the reader and not the files."""

import shutil
from pathlib import Path

import pytest

import shapestudio
from shapestudio.geometry.boxes import overlaps
from shapestudio.project import Project

FIXTURES = Path(__file__).parents[1] / "fixtures" / "version_1"


@pytest.fixture
def kept(tmp_path):
    """A copy, since opening a project may write to it."""
    return shutil.copytree(FIXTURES, tmp_path / "kept")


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
