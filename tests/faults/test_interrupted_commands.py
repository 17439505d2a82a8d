"""Ctrl+C and a full disk during each command that writes."""

import os
import threading
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from shapestudio.cli.commands import commands
from shapestudio.io.drawings import drawing_to_svg
from shapestudio.io.formats import write_annotations
from shapestudio.io.model_file import save_model
from shapestudio.progress import Step
from shapestudio.workflows.synthetic import fish_outline
from tests.project.support import full_disk

COMMANDS = (
    "learn boxes.json --method window -o old.shapemodel",
    "sketch fish.svg -o old.shapemodel",
    "detect fish.shapemodel boxes.json -o old.json",
    "trace fish.shapemodel boxes.json -o old.json",
    "evaluate fish.shapemodel boxes.json -o old.json",
    "cross-validate boxes.json --method window --folds 2 -o old.json",
    "experiments boxes.json --table window --trials 1 -o old.json",
    "convert boxes.json --to voc -o new/folder",
    "export fish.shapemodel boxes.json --to overlays -o new/folder",
    "sketch fish.svg --rigid -o old.shapemodel",
    "trace boxes.json --overwrite -o old.json",
    "tidy boxes.json --simplify 2 -o old.json",
    "measure boxes.json -o old.csv",
    "review boxes.json --no-missing -o old.csv",
    "count boxes.json -o old.csv",
    "convert boxes.json --to tps -o old.tps",
    "demo --headless -o new/folder",
)
AT_ONCE = ("Measuring", "Looking at the objects")
"""These stages take a few objects in one step."""


@pytest.fixture
def run(fish, tmp_path, monkeypatch):
    """Runs a command that must fail, and leave every file as it was and no thread."""
    monkeypatch.chdir(tmp_path)
    write_annotations(replace(fish.data, images=fish.new), "coco", tmp_path / "boxes.json")
    save_model(fish.model("shape"), tmp_path / "fish.shapemodel")
    (tmp_path / "fish.svg").write_text(drawing_to_svg([100 * fish_outline(np.random.default_rng(0))]))
    for name in ("old.json", "old.shapemodel", "old.csv", "old.tps"):
        (tmp_path / name).write_text("{}")

    def state():
        # A batch keeps a hidden journal on purpose, to resume from.
        paths = (path for path in tmp_path.rglob("*") if ".unfinished" not in str(path))
        return {path: path.is_file() and path.read_bytes() for path in paths}, set(threading.enumerate())

    def run(command):
        before = state()
        result = CliRunner().invoke(commands, command.split(), catch_exceptions=False)
        assert result.exit_code != 0
        assert state() == before
        return result.stderr.splitlines()[-1]

    return run


def press_ctrl_c(*_):
    raise KeyboardInterrupt


@pytest.mark.parametrize("command", COMMANDS)
def test_ctrl_c_and_a_full_disk_change_nothing(run, monkeypatch, command):
    def report(step, stage, done, *rest, make=Step.__init__, **more):
        make(step, stage, done, *rest, **more)
        if (done and stage not in ("Reading annotations", "Finding images")) or stage in AT_ONCE:
            press_ctrl_c()

    # These have no progress to interrupt, and a folder is not synced.
    if not command.startswith(("sketch", "count")):
        with monkeypatch.context() as midway:
            midway.setattr(Step, "__init__", report)
            assert run(command) == "Aborted!"
    if "-o old" in command:
        with monkeypatch.context() as while_writing:
            while_writing.setattr(os, "fsync", press_ctrl_c)
            assert run(command) == "Aborted!"
    with full_disk(room=50):
        line = run(command)
    assert command.split()[-1] in line and "cannot be written" in line
