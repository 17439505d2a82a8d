"""Projects of format 1 must always open whole. If a test here fails, mend the reader and not the files."""

import json
import shutil
from pathlib import Path

import pytest

from shapestudio.project import Project
from tests.fixtures.make_version_1_project import seen

RELEASED = Path(__file__).parents[1] / "fixtures" / "version_1_project"


@pytest.fixture
def path(tmp_path):
    return shutil.copytree(RELEASED, tmp_path / "kept") / "all.shapestudio"


def test_it_tells_what_it_told_the_release(path):
    with Project(path) as project:
        assert seen(project) == json.loads((RELEASED / "seen.json").read_text())
