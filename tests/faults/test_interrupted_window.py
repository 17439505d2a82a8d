"""Cancelling, closing the window, and a full disk, during each kind of job."""

import threading
import time
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication

from shapestudio.io.formats import write_annotations
from shapestudio.workflows.synthetic import LABEL, fish_outline
from tests.gui.driver import job_threads, wait_until, write_pictures
from tests.project.support import contents, full_disk

ONE_MORE_BOX = (20, 20, 90, 80)


def command(*names):
    return lambda user: [user.commands[name].trigger() for name in names]


def export(menu, page="annotate"):
    def begin(user):
        user.commands[f"page_{page}"].trigger()
        [one for one in user.commands[menu].menu().actions() if not one.isSeparator()][1].trigger()

    return begin


def sketch(user):
    strokes = [300 + 300 * fish_outline(np.random.default_rng(0))]
    user.window.show_page("sketch").sketches.add(LABEL, "drawn", strokes)


# How the user starts it, and the beginning of its job's kind.
JOBS = {
    "learn": (command("learn"), "learn"),
    "propose": (lambda user: user.page.inspector.proposals.propose.click(), "propose"),
    "outline": (command("outline"), "outline"),
    "outline all": (command("outline_all"), "outline all"),
    "overlay": (command("pas"), "contours"),
    "detect": (command("detect"), "detect"),
    "detect all": (command("page_detect", "detect_all"), "detect all"),
    "evaluate": (command("evaluate"), "evaluate"),
    "cross-validate": (command("page_evaluate", "cross_validate"), "evaluate"),
    "sketch": (sketch, "sketch search"),
    "keep sketch": (command("keep_sketch"), "keep sketch"),
    "import": (command("import_file"), "project"),
    "save as": (command("save_as"), "project"),
    "export annotations": (export("export"), "export"),
    "export model": (export("export_model"), "export"),
    "export detections": (export("export_detections", "detect"), "export"),
    "export view": (export("export_view"), "export"),
    "export figures": (export("export_report", "evaluate"), "export"),
    "export sketch": (command("export_sketch"), "export"),
    "export measurements": (command("page_measure", "export_measurements"), "export"),
    "export counts": (command("page_review", "review_counts"), "export"),
    "click": (lambda user: user.commands["click_add"].trigger() or user.click((240, 180)), "live outline"),
    "review": (command("page_review"), "review"),
    "measure": (command("page_measure"), "measure"),
}
FOLLOWS = {"keep sketch": "sketch", "export sketch": "sketch", "export figures": "evaluate"}
FOLLOWS |= {"export measurements": "measure", "export counts": "review"}


def prepare(user, job):
    if job in FOLLOWS:
        JOBS[FOLLOWS[job]][0](user)
        user.settle()


@pytest.fixture
def user(start, fish, tmp_path, choose, request):
    """With a model and a box just drawn. What is chosen in a dialog to be written lies in `out`."""
    user = start(fish.project(tmp_path, "shape"))
    user.draw(ONE_MORE_BOX)
    write_annotations(replace(fish.data, images=fish.new), "coco", tmp_path / "boxes.json")
    (tmp_path / "out").mkdir()
    choose(tmp_path / ("boxes.json" if request.node.callspec.params["job"] == "import" else "out/result"))
    return user


def hold(jobs, wanted, monkeypatch, stage=""):
    """Keep a job of this kind at its first report of the stage, or else at its end, until it is cancelled."""
    held, start = threading.Event(), jobs.start

    def wait(job):
        held.set()
        while not job.cancelled:
            time.sleep(0.002)

    def start_held(kind, work, *rest, **options):
        def held_work(progress):
            listed.wait()
            try:
                return work(lambda step: (step.stage.startswith(stage) and wait(job)) or progress(step))
            finally:
                wait(job)

        listed = threading.Event()
        start(kind, held_work if kind.startswith(wanted) else work, *rest, **options)
        job = jobs.running.get(kind)
        listed.set()

    monkeypatch.setattr(jobs, "start", start_held)
    return held


@pytest.mark.parametrize("job", JOBS)
def test_closing_the_window_leaves_the_edits_and_no_thread_or_draft(user, tmp_path, monkeypatch, job):
    begin, kind = JOBS[job]
    prepare(user, job)
    path, held = user.session.project.path, hold(user.session.jobs, kind, monkeypatch)
    before = contents(path)["objects"]
    begin(user)
    wait_until(held.is_set, 300)
    assert user.window.close()
    QApplication.processEvents()
    assert not job_threads()
    assert contents(path)["objects"] == before
    assert [*tmp_path.rglob("*.part"), *tmp_path.rglob("*-journal"), *tmp_path.glob("out/result/*")] == []


@pytest.mark.parametrize("ending", ["cancel", "close"])
@pytest.mark.parametrize("is_new", [True, False], ids=["new project", "known project"])
def test_a_folder_that_is_half_opened_is_left_as_it_was(start, tmp_path, monkeypatch, is_new, ending):
    folder = write_pictures(tmp_path / "other", "a.png", "b.png")
    user = start() if is_new else start(folder)
    user.open(write_pictures(tmp_path / "first", "c.png"))
    user.draw(ONE_MORE_BOX)
    write_pictures(folder, "added.png")
    first, before = user.session.project.path, {path: path.read_bytes() for path in folder.iterdir()}
    held = hold(user.session.jobs, "project", monkeypatch, stage="Importing")
    user.window.files.open(folder)
    wait_until(held.is_set)
    assert (folder / "other.shapestudio").exists() != is_new
    if ending == "close":
        assert user.window.close()
    else:
        user.window.status.cancel.click()
        user.draw((200, 150, 300, 250))
        wait_until(lambda: not job_threads())
    assert not job_threads()
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
    assert len(contents(first)["objects"]) == (1 if ending == "close" else 2)


@pytest.mark.parametrize(
    ("job", "shown"),
    [
        ("detect", lambda page: page.layer.objects),
        ("detect all", lambda page: page.inspector.images.lines),
        ("evaluate", lambda page: page.report_view.table.rows),
    ],
    ids=["detect", "detect all", "evaluate"],
)
def test_a_full_disk_does_not_keep_results_from_being_shown(user, job, shown):
    path = user.session.project.path
    before = path.read_bytes()
    with full_disk():
        JOBS[job][0](user)
        user.settle()
    assert shown(user.page)
    assert (user.notice, path.read_bytes()) == (None, before)


@pytest.mark.parametrize("job", ["sketch"])
def test_a_sketch_drawn_on_a_full_disk_is_searched_with_and_saved_later(user, job):
    with full_disk():
        JOBS[job][0](user)
        user.settle()
    assert user.page.results.found
    assert (user.window.save_banner.isVisible(), user.session.project.sketches.all()) == (True, [])
    user.press("Ctrl+S")
    assert [len(one.strokes) for one in user.session.project.sketches.all()] == [1]


@pytest.mark.parametrize(
    "job",
    [
        "learn",
        "outline",
        "click",
        "keep sketch",
        "import",
        "save as",
        *(job for job in JOBS if job.startswith("export")),
    ],
)
def test_a_full_disk_is_announced_and_work_goes_on(user, tmp_path, job):
    path = user.session.project.path
    prepare(user, job)
    before = contents(path)
    with full_disk():
        JOBS[job][0](user)
        user.settle()
    said = [banner.notice.text for banner in (user.window.banner, user.window.save_banner) if banner.isVisible()]
    assert any("cannot be saved" in text or "cannot be written" in text for text in said)
    assert (contents(path), list((tmp_path / "out").iterdir())) == (before, [])
    user.press("Alt+1", "Ctrl+S", "Esc")
    count = len(user.boxes())
    user.draw((400, 300, 470, 350))
    assert len(user.boxes()) == count + 1
