import pytest

from shapestudio.io.formats import write_annotations
from shapestudio.workflows.synthetic import draw_scene, write_scenes


@pytest.fixture(scope="session")
def scenes(tmp_path_factory):
    """Ten scenes with a fish and four without."""
    drawn = {f"{seed}.png": draw_scene(seed, fish=int(seed < 10)) for seed in range(14)}
    return write_scenes(tmp_path_factory.mktemp("scenes"), drawn)


@pytest.fixture(scope="session")
def truth_file(scenes):
    path = scenes.images[0].path.with_name("truth.json")
    write_annotations(scenes, "coco", path)
    return path
