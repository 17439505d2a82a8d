"""Photographs and annotation files that change behind a project's back."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from shapestudio.errors import InputError
from shapestudio.project import Project, import_data, photographs, read_project
from shapestudio.project.importing import relink
from shapestudio.project.opening import open_source
from shapestudio.project.surveying import check_export, import_changes, note_export, survey
from tests.project.support import contents, data_set, full_disk, photograph, summary, thing

KILLED_IMPORT = """
import os, sys
from pathlib import Path
from shapestudio.project.opening import open_source

open_source(*map(Path, sys.argv[1:]), progress=lambda step: step.stage == "Importing" and step.done and os._exit(1))
"""


def exif(**tags):
    data = Image.Exif()
    data.update({{"orientation": 0x0112, "description": 0x010E}[name]: value for name, value in tags.items()})
    return data


CHANGES = {
    "resized": lambda path: photograph(path, (100, 50)),
    "turned": lambda path: photograph(path, (100, 200)),
    "turned by its tag": lambda path: photograph(path, exif=exif(orientation=6)),
    "upside down by its tag": lambda path: photograph(path, exif=exif(orientation=3)),
    "replaced": lambda path: photograph(path, seed=1),
}


@pytest.fixture
def folder(project):
    """a.jpg has a box and b.jpg none. Both have a proposal and a detection."""
    folder = project.path.parent
    for name in ("a.jpg", "b.jpg", "sub/a.jpg"):
        photograph(folder / name)
    project.add_objects(1, [thing(keypoints=np.array([[20.0, 30, 2]]))])
    model, found = project.models.add("cat", b"model"), [thing(box=(100, 20, 150, 60), score=0.8)]
    for image_id in (1, 2):
        project.proposals.replace(image_id, {1: found})
        project.models.keep_detections(model.id, image_id, found)
    return folder


def results(project, image_id):
    return len(project.proposals.open_on(image_id)), len(
        project.models.detections(project.models.all()[0], image_id) or ()
    )


def write_coco(path, *boxes, name="a.jpg", size=(200, 100), **more):
    objects = [{"id": i, "image_id": 7, "category_id": 3, "bbox": box, **more} for i, box in enumerate(boxes)]
    images = [{"id": 7, "file_name": name, "width": size[0], "height": size[1]}]
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"images": images, "annotations": objects, "categories": [{"id": 3, "name": "cat"}]}))
    return path


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_photograph_loses_its_results_and_keeps_its_boxes_back(project, folder, change):
    before = contents(project.path)["objects"]
    for name in ("a.jpg", "b.jpg"):
        CHANGES[change](folder / name)
    data = read_project(project.path)
    assert (data.images, [line.split(":")[0] for line in data.skipped]) == ((), [str(folder / "a.jpg")])
    assert [results(project, 1), results(project, 2)] == [(0, 0), (0, 0)]
    assert project.source(1).size == (
        (100, 50) if change == "resized" else (100, 200) if "turned" in change else (200, 100)
    )
    review = project.photographs.review()
    assert (list(review.changed), [one.id for one in review.outdated]) == ([1], [1, 2])
    assert (results(project, 2), contents(project.path)["objects"]) == ((0, 0), before)
    photograph(folder / "a.jpg")
    assert summary(project.data_set()) == {"a.jpg": [("cat", 10, 20, 50, 60)]}


def test_a_plain_file_that_is_replaced_with_its_length_and_time_is_noticed(project):
    path = photograph(project.path.parent / "a.jpg", (900, 700), format="BMP")
    project.set_finished([1], True)
    times = path.stat().st_atime_ns, path.stat().st_mtime_ns
    os.utime(photograph(path, (900, 700), seed=1, format="BMP"), ns=times)
    assert list(project.photographs.review().changed) == [1]


def test_a_folder_that_is_copied_touched_or_tagged_loses_nothing(project, folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy", copy_function=shutil.copy)
    photograph(copy / "a.jpg", exif=exif(description="five stars"))
    with Project(copy / project.path.name) as again:
        assert again.photographs.review() == ({}, [])
        assert (results(again, 1), results(again, 2), len(again.data_set().images)) == ((1, 1), (1, 1), 1)


def test_files_that_have_not_changed_are_not_opened_again(project, folder, monkeypatch):
    monkeypatch.setattr(photographs, "_look", pytest.fail)
    assert (project.photographs.review(), len(read_project(project.path).images)) == (({}, []), 1)


def test_a_project_that_cannot_be_written_still_notices(project, folder):
    CHANGES["replaced"](folder / "a.jpg")
    with full_disk():
        assert (list(survey(project).review.changed), results(project, 1)) == ([1], (0, 0))


def test_detections_on_the_new_picture_are_kept_and_the_old_ones_do_not_return(project, folder):
    CHANGES["replaced"](folder / "b.jpg")
    project.models.keep_detections(1, 2, [thing(score=0.5)] * 2)
    assert results(project, 2) == (0, 2)


def test_the_first_box_is_about_the_picture_that_is_there_now(project, folder):
    CHANGES["resized"](folder / "a.jpg")
    project.delete(project.objects(1))
    project.add_objects(1, [thing()])
    assert project.data_set().images[0].size == (100, 50)


@pytest.mark.parametrize(
    ("size", "fit", "box", "keypoint"),
    [
        ((100, 50), lambda own: own.scale_marks([1]), (5, 10, 25, 30), [10, 15, 2]),
        ((100, 200), lambda own: own.turn_marks([1], clockwise=True), (40, 10, 80, 50), [70, 20, 2]),
        ((50, 100), lambda own: own.turn_marks([1], clockwise=False), (10, 75, 30, 95), [15, 90, 2]),
        ((300, 100), lambda own: own.keep_marks([1]), (10, 20, 50, 60), [20, 30, 2]),
    ],
)
def test_boxes_are_fitted_to_the_new_picture_in_one_step(project, folder, size, fit, box, keypoint):
    before = contents(project.path)
    photograph(folder / "a.jpg", size)
    fit(project.photographs)
    (image,) = project.data_set().images
    assert image.size == size
    assert [*image.annotations[0].box, *image.annotations[0].keypoints[0]] == pytest.approx([*box, *keypoint])
    project.store.undo()
    assert (contents(project.path), project.data_set().images) == (before, ())


def test_relinking_to_smaller_copies_is_noticed(project, folder, tmp_path):
    (folder / "a.jpg").unlink()
    assert relink(project, photograph(tmp_path / "small" / "a.jpg", (100, 50)).parent) == 1
    assert "was 200×100 when it was marked, and is 100×50 now" in project.data_set().skipped[0]


@pytest.mark.parametrize("place", ["work", "elsewhere"])
def test_annotations_of_half_size_copies_are_named_and_not_added(project, folder, tmp_path, place):
    report = import_data(project, data_set(tmp_path / place, {"b.jpg": [thing()]}, size=(100, 50)))
    assert "100×50, but this one is 200×100" in report.skipped[0]
    assert (project.objects(2), project.entry(2).finished) == ([], False)


def test_boxes_of_the_new_picture_are_not_mixed_with_those_of_the_old(project, folder):
    CHANGES["resized"](folder / "a.jpg")
    report = import_data(project, data_set(folder, {"a.jpg": [thing(box=(5, 10, 25, 30))]}, size=(100, 50)))
    assert (len(report.skipped), len(project.objects(1))) == (1, 1)


@pytest.fixture
def opened(tmp_path):
    folder = photograph(tmp_path / "set" / "a.jpg").parent
    photograph(folder / "b.jpg")
    write_coco(folder / "annotations" / "truth.json", [10, 20, 30, 40])
    with open_source(folder, folder / "set.shapestudio")[0] as project:
        yield project


def test_a_killed_first_import_leaves_no_project_and_the_next_brings_everything(tmp_path):
    photograph(tmp_path / "a.jpg"), photograph(tmp_path / "b.jpg"), write_coco(tmp_path / "truth.json", [1, 2, 30, 40])
    path = tmp_path / "p.shapestudio"
    assert (subprocess.run([sys.executable, "-c", KILLED_IMPORT, tmp_path, path]).returncode, path.exists()) == (
        1,
        False,
    )
    open_source(tmp_path, path)[0].close()
    assert summary(read_project(path)) == {"a.jpg": [("cat", 1, 2, 31, 42)]}


def test_a_changed_annotation_file_is_announced_until_it_is_imported(opened):
    truth = opened.path.parent / "annotations" / "truth.json"
    write_coco(truth, [10, 20, 30, 40])
    assert (survey(opened).annotation_files, read_project(opened.path).notes) == ([], ())
    write_coco(truth, [10, 20, 30, 40], [100, 20, 30, 40])
    assert "truth.json" in read_project(opened.path).notes[0]
    assert survey(opened).annotation_files == survey(opened).annotation_files == [truth]
    assert import_changes(opened, [truth]).new_boxes == 1
    assert (survey(opened).annotation_files, read_project(opened.path).notes) == ([], ())


def test_new_annotation_files_are_announced_but_not_notes_or_exports(opened):
    folder = opened.path.parent
    (folder / "notes.txt").write_text("Taken in May.")
    (folder / "package.json").write_text("{}")
    note_export(opened, write_coco(folder / "export.json", [10, 20, 30, 40]))
    new = write_coco(folder / "annotations" / "more.json", [1, 2, 30, 40], name="b.jpg")
    assert survey(opened).annotation_files == survey(opened).annotation_files == [new]


def test_new_yolo_labels_come_in_and_leave_unlabelled_images_alone(tmp_path):
    for name in "abc":
        photograph(tmp_path / "images" / f"{name}.jpg")
    (tmp_path / "labels").mkdir()
    (tmp_path / "classes.txt").write_text("cat\n")
    (tmp_path / "labels" / "a.txt").write_text("0 0.5 0.5 0.5 0.5\n")
    with open_source(tmp_path, tmp_path / "p.shapestudio")[0] as project:
        (tmp_path / "labels" / "b.txt").write_text("0 0.5 0.5 0.5 0.5\n")
        assert import_changes(project, survey(project).annotation_files).new_boxes == 1
        assert [entry.finished for entry in project.images()] == [True, True, False]


@pytest.mark.parametrize("source", ["found.json", ""], ids=["file", "folder"])
def test_a_models_detections_are_proposals(tmp_path, source):
    photograph(tmp_path / "a.jpg"), write_coco(tmp_path / "found.json", [1, 2, 30, 40], score=0.8)
    with open_source(tmp_path / source, tmp_path / "p.shapestudio")[0] as project:
        assert (project.objects(1), project.entry(1).finished, len(project.proposals.open_on(1))) == ([], False, 1)


def test_an_export_may_replace_only_an_earlier_export(opened, tmp_path):
    folder = opened.path.parent
    (tmp_path / "link.json").symlink_to(folder / "annotations" / "truth.json")
    for target in (folder / "b.jpg", folder / "annotations" / "truth.json", tmp_path / "link.json"):
        with pytest.raises(InputError, match="would be overwritten"):
            check_export(opened, target)
    own = write_coco(folder / "export.json", [10, 20, 30, 40])
    note_export(opened, own)
    import_data(opened, replace(data_set(folder, {}), sources=(own,)))
    check_export(opened, own)


def test_a_copied_folder_looks_at_its_own_annotation_files(opened, tmp_path):
    copy = shutil.copytree(opened.path.parent, tmp_path / "renamed", copy_function=shutil.copy)
    with Project(copy / opened.path.name) as again:
        assert survey(again).annotation_files == []
        new = write_coco(copy / "annotations" / "more.json", [1, 2, 30, 40], name="b.jpg")
        assert survey(again).annotation_files == [new]


def test_a_copy_elsewhere_follows_the_same_annotation_files(opened, tmp_path):
    opened.save_copy(tmp_path / "copy.shapestudio")
    truth = write_coco(opened.path.parent / "annotations" / "truth.json", [50, 20, 30, 40])
    with Project(tmp_path / "copy.shapestudio") as copy:
        assert survey(copy).annotation_files == [truth]
