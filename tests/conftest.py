import os
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# Tests see the large networks only through the fixture `large_networks`, whatever the machine has.
_no_networks = tempfile.TemporaryDirectory()
os.environ["SHAPESTUDIO_NETWORKS"] = _no_networks.name
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_xdist_auto_num_workers(config):
    """The whole suite runs on every core. Chosen files run in this process, which starts sooner."""
    return 0 if config.getoption("file_or_dir") else None


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets, which is not part of the project."""
    if not os.environ.get("SHAPESTUDIO_DATA"):
        pytest.skip("SHAPESTUDIO_DATA is not set")
    return Path(os.environ["SHAPESTUDIO_DATA"])


@pytest.fixture
def large_networks(monkeypatch):
    """The folder of the large networks, which are then the default."""
    if not os.environ.get("SHAPESTUDIO_TEST_NETWORKS"):
        pytest.skip("SHAPESTUDIO_TEST_NETWORKS is not set")
    monkeypatch.setenv("SHAPESTUDIO_NETWORKS", os.environ["SHAPESTUDIO_TEST_NETWORKS"])
    return Path(os.environ["SHAPESTUDIO_TEST_NETWORKS"])


@pytest.fixture(scope="session")
def fish_boxes(tmp_path_factory):
    """Eight synthetic scenes with one fish each, as a data set whose COCO file lies beside them."""
    from shapestudio.io.formats import write_annotations
    from shapestudio.workflows.synthetic import draw_scene, write_scenes

    folder = tmp_path_factory.mktemp("fish")
    data = write_scenes(folder, {f"{seed}.png": draw_scene(seed) for seed in range(8)})
    write_annotations(data, "coco", folder / "boxes.json")
    return data


@pytest.fixture(scope="session")
def learned_fish(fish_boxes):
    """What each method that has a shape learns from `fish_boxes`."""
    from shapestudio.settings import LearnSettings
    from shapestudio.workflows.learning import learn_class

    return {
        name: learn_class(fish_boxes.images, "fish", settings=LearnSettings(method=name))
        for name in ("shape", "combined")
    }


@pytest.fixture(scope="session")
def two_classes(tmp_path_factory):
    """Four scenes with a fish and a diver each, their COCO file, and the model of both."""
    from types import SimpleNamespace

    import shapestudio
    from shapestudio.io.formats import write_annotations
    from shapestudio.workflows.synthetic import write_scenes
    from tests.core.two_classes import LABELS, two_class_scene

    folder = tmp_path_factory.mktemp("two")
    data = replace(write_scenes(folder, {f"{seed}.png": two_class_scene(seed) for seed in range(4)}), classes=LABELS)
    write_annotations(data, "coco", folder / "boxes.json")
    return SimpleNamespace(data=data, boxes=folder / "boxes.json", model=shapestudio.learn(folder / "boxes.json"))
