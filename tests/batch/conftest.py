import shutil

import pytest

import shapestudio


@pytest.fixture
def model(learned_fish, request):
    return shapestudio.Model(learned_fish[getattr(request, "param", "combined")].model)


@pytest.fixture
def folder(tmp_path, monkeypatch, fish_boxes, model):
    """The working directory, with `photos/` and `fish.shapemodel`."""
    shutil.copytree(fish_boxes.images[0].path.parent, tmp_path / "photos")
    model.save(tmp_path / "fish.shapemodel")
    monkeypatch.chdir(tmp_path)
    return tmp_path
