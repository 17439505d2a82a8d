import gc
import json
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image

import shapestudio
from shapestudio.batch import resuming
from shapestudio.io.formats import write_annotations
from shapestudio.io.stamps import read_stamp
from tests.batch.support import after, files_here, run, wait_until

pytestmark = pytest.mark.usefixtures("folder")

JOURNAL = Path(".out.json.unfinished/results")
COMMAND = [sys.executable, "-m", "shapestudio", "detect", "fish.shapemodel", "photos", "-o", "out.json"]
with_the_quickest_model = pytest.mark.parametrize("model", ["shape"], indirect=True)


def cancel():
    raise shapestudio.Cancelled


def interrupt(model, function=shapestudio.detect, stage="Detecting", **options):
    with pytest.raises(shapestudio.Cancelled):
        function(model, "photos/boxes.json", output="out.json", progress=after(3, cancel, stage), **options)
    assert not Path("out.json").exists()


def finish(model, function=shapestudio.detect, source="photos/boxes.json", **options):
    """Returns how many results were reused, having checked that the file is that of a run in memory."""
    found = function(model, source, output="out.json", **options)
    stamp = read_stamp(Path("out.json").read_bytes())
    write_annotations(function(model, source, **options), "coco", Path("expected.json"), stamp=stamp)
    assert Path("out.json").read_bytes() == Path("expected.json").read_bytes()
    assert files_here() == ["expected.json", "fish.shapemodel", "out.json", "photos"]
    return found.resumed


def edit_boxes(change):
    document = json.loads(Path("photos/boxes.json").read_text())
    change(document)
    Path("photos/boxes.json").write_text(json.dumps(document))


def test_a_second_run_does_only_the_rest(model, monkeypatch):
    interrupt(model)
    searched, run_one = [], resuming.run_one
    monkeypatch.setattr(resuming, "run_one", lambda *given: searched.append(given[-1].name) or run_one(*given))
    assert finish(model) == 3
    assert sorted(searched) == [f"{number}.png" for number in range(3, 8)]


def test_other_settings_or_another_model_reuse_nothing(model):
    interrupt(model)
    assert finish(model, min_score=0.1) == 0
    Path("out.json").unlink()
    interrupt(model)
    assert finish(shapestudio.Model(replace(model.core, either_way=not model.core.either_way))) == 0


@with_the_quickest_model
def test_a_changed_image_is_searched_again_even_with_its_old_size_and_date(model):
    def save(name):
        Image.open(f"photos/{name}").copy().save("photos/1.png", compress_level=0)
        os.utime("photos/1.png", (1e9, 1e9))

    save("1.png")
    interrupt(model)
    save("7.png")
    assert finish(model) == 2


def test_a_changed_edge_map_is_searched_again(model):
    for number in range(8):
        shutil.copy(f"photos/{number}.png", f"photos/{number}.edges")
    interrupt(model, edge_maps="{stem}.edges")
    shutil.copy("photos/7.png", "photos/0.edges")
    assert finish(model, edge_maps="{stem}.edges") == 2


def test_a_moved_box_is_traced_again_and_other_records_stay(model):
    def add_others(document):
        document["categories"].append({"id": 2, "name": "stone"})
        document["annotations"][0] |= {"category_id": 2, "iscrowd": 1}
        document["images"][7]["finished"] = False
        document["annotations"].pop()

    edit_boxes(add_others)
    interrupt(model, shapestudio.trace, "Tracing", overwrite=True)
    edit_boxes(lambda document: document["annotations"][1].update(bbox=[50, 50, 200, 100]))
    assert finish(model, shapestudio.trace, overwrite=True) == 2


@with_the_quickest_model
def test_damaged_results_are_made_again(model):
    interrupt(model)
    JOURNAL.write_bytes(JOURNAL.read_bytes().replace(b"fish", b"dish", 1)[:-20])
    assert finish(model) == 1


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
@with_the_quickest_model
def test_a_stopped_command_goes_on(model, how):
    for number in range(8, 24):
        shutil.copy(f"photos/{number % 8}.png", f"photos/{number}.png")
    # A test run in the background would hand down that SIGINT is ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen([*COMMAND, "--workers", "1"], stderr=subprocess.PIPE) as process:
        signal.signal(signal.SIGINT, before)
        wait_until(lambda: JOURNAL.exists() and JOURNAL.read_bytes().count(b"\n") > 3)
        process.send_signal(getattr(signal, how))
        assert b"Traceback" not in process.communicate()[1]
    assert not Path("out.json").exists()
    assert finish(model, source="photos") >= 2


@with_the_quickest_model
def test_a_full_disk_gets_one_line_and_loses_no_work():
    pytest.importorskip("resource")
    assert run(*COMMAND[3:]).exit_code == 0
    expected = Path("out.json").read_bytes()
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({len(expected) // 2},) * 2)"
    code = f"{limit}; from shapestudio.__main__ import main; main()"
    full = subprocess.run([sys.executable, "-c", code, *COMMAND[3:]], capture_output=True, text=True)
    assert (full.returncode, full.stderr) == (1, "Error: out.json: cannot be written: File too large\n")
    assert Path("out.json").read_bytes() == expected
    assert "of them from an interrupted run" in run(*COMMAND[3:]).stderr
    assert Path("out.json").read_bytes() == expected
    assert not JOURNAL.parent.exists()


def test_a_batch_without_any_result_leaves_nothing():
    assert run("detect", "fish.shapemodel", "lost.png", "-o", "new/folder/out.json").exit_code == 1
    assert files_here() == ["fish.shapemodel", "photos"]


def test_results_that_are_not_kept_are_not_in_memory(model):
    def annotations():
        gc.collect()
        return sum(type(one) is shapestudio.Annotation for one in gc.get_objects())

    counts = [annotations()]
    watch = after(8, lambda: counts.append(annotations()))
    found = shapestudio.detect(model, "photos", output="out.json", keep=False, min_score=0, progress=watch)
    assert found.objects == len(json.loads(Path("out.json").read_text())["annotations"]) >= 8
    assert counts[1] - counts[0] < found.objects / 2
    assert annotations() <= counts[0]
