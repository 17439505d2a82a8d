import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from shapestudio.errors import InputError
from shapestudio.project import Project, SaveError, landmarks, read_project
from tests.project.support import contents, full_disk, kill_within_commit, thing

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
REMOVING_LANDMARKS = """
import sys
from pathlib import Path
from shapestudio.project import Project, landmarks

project = Project(Path(sys.argv[1]))
while landmarks.names_of(project, 1)[1:]:
    landmarks.remove(project, 1, 0)
    print(flush=True)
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


def test_a_kill_never_leaves_landmarks_under_other_names(project):
    points, marks = np.array([(number, 1.0, 2) for number in range(30)]), {"attributes": {"sex": "f"}}
    project.add_objects(
        1, [thing(polygons=(points[:3, :2] ** 2 + np.eye(3, 2),), keypoints=points, clicks=points[:1], **marks)] * 40
    )
    landmarks.name_all(project, 1, tuple(map(str, range(30))))
    with subprocess.Popen([sys.executable, "-c", REMOVING_LANDMARKS, project.path], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.kill()
    data = read_project(project.path)
    named = list(map(int, data.categories[0].keypoints))
    assert len(named) < 30 and len(data.images[0].annotations) == 40
    for one in data.images[0].annotations:
        assert (one.keypoints[:, 0].tolist(), len(one.polygons), len(one.clicks), one.attributes) == (
            named,
            1,
            1,
            {"sex": "f"},
        )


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


@pytest.mark.parametrize("old_file", ["kept", "deleted"])
@pytest.mark.parametrize("way", ["save as", "create"])
def test_a_killed_programs_journal_is_not_played_into_a_new_project_of_that_name(project, way, old_file):
    target = project.path.with_name("other.shapestudio")
    project.add_objects(1, [thing("old")] * 3)
    project.save_copy(target)
    kill_within_commit(target)
    if old_file == "deleted":
        target.unlink()
    project.classes.rename(1, "new")
    project.add_objects(2, [thing("new")])
    project.save_copy(target) if way == "save as" else Project.create(target).close()
    assert read_project(target).classes == (("new",) if way == "save as" else ())
    assert len(contents(target)["objects"]) == (4 if way == "save as" else 0)


def synchronise(copy, path, way):
    shutil.copyfile(copy, path) if way == "in place" else copy.replace(path)


@pytest.mark.parametrize("way", ["by renaming", "in place"])
def test_work_goes_on_in_the_file_that_a_sync_client_puts_there(project, way):
    project.add_objects(1, [thing()])
    theirs = shutil.copy(project.path, project.path.with_name("incoming"))
    with Project(theirs) as other:
        other.add_objects(2, [thing("dog")])
    synchronise(theirs, project.path, way)
    assert project.store.changed_elsewhere()
    assert len(project.objects(2)) == 1
    project.add_objects(3, [thing()])
    assert len(contents(project.path)["objects"]) == 3
    project.store.undo()
    project.store.undo()
    assert (len(contents(project.path)["objects"]), list(project.store.losses)) == (1, [])


@pytest.mark.parametrize("way", ["by renaming", "in place"])
def test_a_version_with_as_many_commits_is_not_mistaken_for_ours(project, way):
    theirs = shutil.copy(project.path, project.path.with_name("incoming"))
    with Project(theirs) as other:
        other.add_objects(2, [thing("dog")])
    project.add_objects(1, [thing()])
    synchronise(theirs, project.path, way)
    project.add_objects(3, [thing("dog")])
    assert [row[1] for row in contents(project.path)["objects"]] == [2, 3]
    assert [one.name for one in project.classes.all()] == ["dog"]


def test_edits_that_the_sync_clients_version_lacks_are_kept_in_a_copy(project):
    older = shutil.copy(project.path, project.path.with_name("incoming"))
    project.add_objects(1, [thing()])
    ours = contents(project.path)
    older.replace(project.path)
    project.set_finished([2], True)
    assert [contents(path) for path in project.store.losses] == [ours]


def test_an_older_version_that_is_copied_over_the_file_is_noticed(project):
    older = project.path.read_bytes()
    project.add_objects(1, [thing()])
    project.path.write_bytes(older)
    assert (project.store.changed_elsewhere(), list(project.store.losses)) == (True, [None])


def test_a_project_whose_file_was_deleted_can_be_saved_under_its_own_name(project):
    project.add_objects(1, [thing()])
    before = contents(project.path)
    project.path.unlink()
    project.save_copy(project.path)
    assert contents(project.path) == before
    project.add_objects(1, [thing()])
    assert len(contents(project.path)["objects"]) == 2


def test_an_edit_waits_while_the_file_in_the_projects_place_is_incomplete(project):
    whole = project.path.read_bytes()
    project.path.unlink()
    project.path.write_bytes(whole[:5000])
    assert not project.store.changed_elsewhere()
    with pytest.raises(SaveError, match=r"p\.shapestudio"):
        project.add_objects(1, [thing()])
    project.path.write_bytes(whole)
    project.add_objects(1, [thing()])
    assert len(contents(project.path)["objects"]) == 1


def test_a_commit_flushes_the_deletion_of_its_journal(project):
    with project.store.edit(None) as edit:
        assert edit.rows("PRAGMA synchronous")[0][0] == 3
