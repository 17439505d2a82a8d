"""Projects of format 1 must always open whole. If a test here fails, mend the reader and not the files."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from shapestudio.io.formats import write_annotations
from shapestudio.project import Project, SaveError, import_data, read_project
from shapestudio.project.opening import open_source
from tests.fixtures.make_version_1_project import seen, shape
from tests.project.support import data_set, full_disk, rows, thing

RELEASED = Path(__file__).parents[1] / "fixtures" / "version_1_project"
KILLED_UPGRADE = """
import resource, signal, sys
from pathlib import Path
from shapestudio.project import Project

# The system ends the process in the middle of the commit, when the file begins to grow.
path = Path(sys.argv[1])
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (path.stat().st_size,) * 2)
Project(path).set_finished([1], False)
"""


@pytest.fixture
def path(tmp_path):
    return shutil.copytree(RELEASED, tmp_path / "kept") / "all.shapestudio"


def as_released(one):
    """Format 1 kept these three among the details."""
    assert not one.details.keys() & {"iscrowd", "difficult", "truncated"}
    return shape(one) | {"details": {**one.details, **one.attributes, **({"iscrowd": True} if one.crowd else {})}}


def assert_whole(project):
    told, released = seen(project, as_released), json.loads((RELEASED / "seen.json").read_text())
    for part in released:
        assert told[part] == released[part]


def format_of(path):
    with closing(sqlite3.connect(path)) as database:
        return database.execute("PRAGMA user_version").fetchone()[0]


def upgrade(project):
    project.set_finished([1], False)
    project.store.undo()


def test_it_tells_what_it_told_the_release_and_reading_writes_nothing(path):
    with full_disk(), Project(path) as project:
        assert_whole(project)
    with Project(path) as project:
        assert_whole(project)
        project.set_finished([1], True)
    assert path.read_bytes() == (RELEASED / path.name).read_bytes()


def test_the_first_edit_upgrades_it_and_every_value_of_every_table_stays(path):
    before = rows(path)
    assert all(before.values())
    with Project(path) as project:
        upgrade(project)
        assert_whole(project)
        project.store.redo()
        project.store.undo()
    with Project(path) as project:
        assert_whole(project)
    after = rows(path)
    assert format_of(path) == 2
    moved = {3: None, 4: '{"view": 2}', 5: None}
    for row in before["objects"]:
        row["details"] = moved.get(row["id"], row["details"])
    for table, old in before.items():
        new = [row for row in after[table] if table != "sqlite_sequence" or row["name"] in before]
        assert [{column: row[column] for column in old[0]} for row in new] == old


def test_crowds_and_difficult_objects_are_no_longer_learned_from(path):
    with Project(path) as project:
        assert project.tallies()[1].learnable == {2: 1, 3: 1}
        assert project.data_set().images[0].boxes("herd") == [(52, 25, 60, 45)]


def test_it_exports_the_ids_that_the_release_did(path, tmp_path):
    with Project(path) as project:
        write_annotations(project.data_set(), "coco", tmp_path / "out.json")
    written = json.loads((tmp_path / "out.json").read_text())
    assert [(one["id"], one["name"]) for one in written["categories"]] == [
        *enumerate(["cat", "herd", "猫", "unused"], 1)
    ]
    assert [one["iscrowd"] for one in written["annotations"]][:5] == [0, 0, 1, 0, 0]


def test_what_was_imported_or_rejected_in_format_1_does_not_come_back(path):
    with Project(path) as project:
        project.delete(project.objects(1)[1:2])
        again = data_set(path.parent, {"a.png": [thing(box=(30, 5, 40, 20))]}, size=(64, 48))
        assert import_data(project, again).known_boxes == 1
        project.proposals.replace(2, {2: [thing(box=(20, 4, 30, 16), score=0.9)]})
        assert (len(project.objects(1)), project.proposals.open_on(2)) == (4, [])


def test_an_upgrade_that_is_killed_leaves_format_1(path):
    pytest.importorskip("resource")
    subprocess.run([sys.executable, "-c", KILLED_UPGRADE, path])
    assert path.read_bytes() != (RELEASED / path.name).read_bytes()
    with Project(path) as project:
        assert_whole(project)
    assert (format_of(path), rows(path)) == (1, rows(RELEASED / path.name))


def test_an_upgrade_that_finds_no_room_can_be_tried_again(path):
    with Project(path) as project:
        with full_disk(path.stat().st_size), pytest.raises(SaveError):
            upgrade(project)
        assert format_of(path) == 1
        assert_whole(project)
        upgrade(project)
        assert_whole(project)


def test_two_windows_share_the_upgrade(path):
    with Project(path) as first, Project(path) as second:
        first.add_objects(3, [thing(attributes={"colour": "red"})])
        assert second.store.changed_elsewhere()
        assert second.objects(3)[0].annotation.attributes == {"colour": "red"}
        second.add_objects(3, [thing()])
        assert len(first.objects(3)) == 2


def test_a_photograph_that_shrank_is_noticed_although_no_size_was_kept(path):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(
            "UPDATE images SET width = NULL, height = NULL; UPDATE objects SET x2 = 200 WHERE id = 1"
        )
    assert [line.split(":")[0] for line in read_project(path).skipped] == [str(path.parent / "a.png")]


def test_the_empty_project_that_a_killed_first_import_left_is_made_again(path):
    with closing(sqlite3.connect(path)) as database:
        database.executescript("".join(f"DELETE FROM {table};" for table in rows(path)))
    (path.parent / "a_cat.groundtruth").write_text("1 2 30 40")
    project, report = open_source(path.parent, path)
    project.close()
    assert report.new_boxes == 1
