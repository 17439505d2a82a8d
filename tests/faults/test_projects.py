"""Projects as the input of a command: sound, truncated, of another kind, and from a newer version."""

import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner

from shapestudio.cli.commands import commands
from shapestudio.io.formats import read_annotations
from shapestudio.project import create_project
from tests.io.samples import READABLE, boxes, sample


@pytest.fixture
def project(tmp_path):
    create_project(tmp_path / "a.shapestudio", sample(tmp_path)).close()
    return tmp_path / "a.shapestudio"


def convert(source, to, target):
    return CliRunner().invoke(commands, ["convert", str(source), "--to", to, "-o", str(target)], catch_exceptions=False)


def execute(path, statements):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(statements)


def assert_refused(project, cause=""):
    content, target = project.read_bytes(), project.with_name("out.json")
    result = convert(project, "coco", target)
    (line,) = result.stderr.splitlines()
    assert project.name in line and cause in line
    assert (result.exit_code, target.exists(), project.read_bytes()) == (1, False, content)


@pytest.mark.parametrize("to", READABLE)
def test_a_project_converts_and_stays_as_it_is(project, tmp_path, to):
    content, target = project.read_bytes(), tmp_path / {"coco": "out.json", "cvat": "out.xml"}.get(to, "out")
    assert convert(project, to, target).exit_code == 0
    assert boxes(read_annotations(target)) == boxes(sample(tmp_path))
    assert project.read_bytes() == content


def test_an_image_that_is_gone_and_was_never_measured_costs_only_itself(project, tmp_path):
    execute(project, "UPDATE images SET width = NULL, height = NULL")
    (tmp_path / "a.jpg").unlink()
    result = convert(project, "coco", tmp_path / "out.json")
    assert (result.exit_code, result.stderr.splitlines()[-1]) == (1, f"Skipped {tmp_path / 'a.jpg'}: no such file")
    assert len(read_annotations(tmp_path / "out.json").images) == 2


def test_a_project_that_is_cut_short_anywhere_is_refused(project):
    content = project.read_bytes()
    for length in range(0, len(content), 4096):
        project.write_bytes(content[:length])
        assert_refused(project)


def test_another_kind_of_file_under_a_projects_name_is_refused(project):
    project.write_bytes(project.with_name("a.jpg").read_bytes())
    assert_refused(project)
    project.unlink()
    execute(project, "CREATE TABLE images (id)")
    assert_refused(project, "not a Shape Studio project")


def test_a_newer_project_asks_for_an_upgrade(project):
    execute(project, "PRAGMA user_version = 3")
    assert_refused(project, "newer")


def test_a_project_without_one_of_its_tables_is_refused(project):
    execute(project, "DROP TABLE objects")
    assert_refused(project)


@pytest.mark.parametrize(
    "change",
    [
        "objects SET x1 = 'left'",
        "objects SET x2 = 1e999",
        "objects SET polygons = x'0102'",
        "objects SET polygons = x''",
        "objects SET polygons = zeroblob(16)",
        "objects SET polygons = substr(polygons, 1, length(polygons) - 16)",
        "objects SET strokes = 'text'",
        "objects SET details = '{'",
        "objects SET details = '3'",
        "objects SET score = 'high'",
        "images SET width = 'wide'",
        "images SET height = NULL",
        "images SET embedded = 'text'",
        "images SET source_id = '{'",
        "images SET name = x'00'",
        "images SET location = CAST(location AS BLOB)",
        "classes SET name = CAST(name AS BLOB)",
    ],
)
def test_a_mistyped_value_is_refused(project, change):
    execute(project, f"UPDATE {change}")
    assert_refused(project)
