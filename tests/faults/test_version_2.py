"""Files of format 2 must always open whole. If a test here fails, mend the reader and not the files."""

import json
import shutil
from pathlib import Path

import pytest

import shapestudio
from shapestudio.project import Project
from tests.fixtures.make_version_2 import seen
from tests.project.support import rows

FIXTURES = Path(__file__).parents[1] / "fixtures" / "version_2"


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
