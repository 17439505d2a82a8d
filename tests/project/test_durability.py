import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from shapestudio.errors import InputError
from shapestudio.project import Project, SaveError, read_project
from tests.project.support import contents, full_disk, thing

ENDLESS_EDITS = """
import itertools, sys
from pathlib import Path
from shapestudio.annotations import Annotation
from shapestudio.annotations import Box
from shapestudio.project import Project

project = Project(Path(sys.argv[1]))
for _ in itertools.count():
    print(project.add_objects(1, [Annotation("cat", Box(0, 0, 5, 5))] * 50)[-1], flush=True)
"""


@pytest.mark.parametrize("edits_before_kill", [1, 7, 20])
def test_a_killed_process_keeps_each_finished_edit_and_no_part_of_another(project, edits_before_kill):
    with subprocess.Popen([sys.executable, "-c", ENDLESS_EDITS, project.path], stdout=subprocess.PIPE) as process:
        confirmed = [int(process.stdout.readline()) for _ in range(edits_before_kill)]
        process.kill()
        confirmed += map(int, process.stdout.read().split())
    kept = len(read_project(project.path).images[0].annotations)
    assert kept in (confirmed[-1], confirmed[-1] + 50)
    assert len(contents(project.path)["objects"]) == kept


@pytest.mark.parametrize("fails_midway", [False, True])
def test_a_full_disk_leaves_the_last_good_state(project, fails_midway):
    project.add_objects(1, [thing()])
    before, large = contents(project.path), thing(polygons=(np.zeros((20_000, 2)),))
    with (
        full_disk(project.path.stat().st_size if fails_midway else 0),
        pytest.raises(SaveError, match=r"p\.shapestudio"),
    ):
        project.add_objects(2, [large])
    assert contents(project.path) == before
    project.add_objects(2, [large])
    project.store.undo()
    assert contents(project.path) == before


def test_a_failed_undo_can_be_tried_again(project):
    project.add_objects(1, [thing()])
    with full_disk(), pytest.raises(SaveError):
        project.store.undo()
    project.store.undo()
    assert project.objects(1) == []


def test_two_writers_lose_nothing(project):
    def write(image_id):
        with Project(project.path) as own:
            for _ in range(15):
                own.add_objects(image_id, [thing()])

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(write, [1, 2]))
    assert [len(rows) for rows in map(contents(project.path).get, ("classes", "objects"))] == [1, 30]
    assert project.store.changed_elsewhere()
    project.set_finished([1], True)
    assert not project.store.changed_elsewhere()


def test_undo_does_not_take_away_what_another_window_did(project):
    project.classes.add("cat")
    project.add_objects(1, [thing()])
    with Project(project.path) as other:
        other.reshape([replace(other.objects(1)[0], annotation=thing(box=(0, 0, 7, 7)))], "Move")
    state = contents(project.path)
    for _ in range(2):
        with pytest.raises(InputError, match="another window"):
            project.store.undo()
    assert contents(project.path) == state


def test_editing_what_another_window_removed_is_refused(project):
    with Project(project.path) as other:
        other.remove_images([1])
    with pytest.raises(InputError, match="another window"):
        project.add_objects(1, [thing()])
    assert contents(project.path)["classes"] == []


@pytest.mark.parametrize("damage", ["text", "empty", "truncated", "absent"])
def test_a_bad_file_is_named_and_left_alone(project, tmp_path, damage):
    path = tmp_path / "bad.shapestudio"
    content = {"text": b"not a database" * 99, "empty": b"", "truncated": project.path.read_bytes()[:5000]}.get(damage)
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(InputError, match=r"bad\.shapestudio"):
        read_project(path)
    assert (path.read_bytes() if path.exists() else None) == content


def test_a_newer_project_is_refused(project):
    with closing(sqlite3.connect(project.path)) as database:
        database.execute("PRAGMA user_version = 3")
    with pytest.raises(InputError, match="newer Shape Studio"):
        Project(project.path)
