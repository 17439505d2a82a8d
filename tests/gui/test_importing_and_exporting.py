import json

import pytest
from PIL import Image

from shapestudio.io.formats import EXPORT_FORMATS, read_annotations
from tests.gui.driver import write_pictures


def write_coco(path, *boxes, name="a.png", size=(400, 300)):
    annotations = [{"id": i, "image_id": 7, "category_id": 3, "bbox": box} for i, box in enumerate(boxes)]
    images = [{"id": 7, "file_name": name, "width": size[0], "height": size[1]}]
    path.write_text(
        json.dumps({"images": images, "annotations": annotations, "categories": [{"id": 3, "name": "cat"}]})
    )
    return path


def export(user, to):
    title = f"{EXPORT_FORMATS[to].title}…"
    if EXPORT_FORMATS[to].is_for_training:
        user.will_answer()
    next(action for action in user.commands["export"].menu().actions() if action.text() == title).trigger()
    user.settle()


def test_a_dropped_file_is_one_step_and_says_what_it_skipped(user, tmp_path):
    user.drop(write_coco(tmp_path / "truth.json", [10, 20, 30, 40], [390, 290, 30, 30], [5, 5, 0, 9]))
    assert user.saved() == {"a.png": [("cat", 10, 20, 40, 60), ("cat", 390, 290, 420, 320)]}
    assert (len(user.page.marks.all), len(user.listed)) == (2, 3)
    assert "Added 2 boxes.\nSkipped 1" in user.notice.text
    assert "truth.json" in user.notice.details
    user.press("Ctrl+Z")
    assert (user.saved(), user.session.classes) == ({}, {})


def test_a_large_import_is_undone_off_the_gui_thread(user, folder):
    user.drop(write_coco(folder / "truth.json", *([x, y, 4, 4] for x in range(0, 300, 6) for y in range(0, 300, 6))))
    assert len(user.boxes()) == 2500
    user.commands["undo"].trigger()
    assert user.session.is_busy
    user.settle()
    assert (user.saved(), user.page.marks.all, user.commands["redo"].isEnabled()) == ({}, [], True)


def test_importing_over_edits_changes_nothing(user, folder, choose):
    choose(write_coco(folder / "truth.json", [10, 20, 30, 40]))
    user.press("Ctrl+I")
    user.drag((25, 40), (225, 40))
    user.press("Ctrl+I")
    assert user.boxes() == [(210, 20, 240, 60)]
    assert user.notice.text.startswith("Nothing was new")


def test_a_size_from_before_the_rotation_is_explained(user, folder):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (400, 300)).save(folder / "turned.jpg", exif=exif)
    user.drop(write_coco(folder / "truth.json", [10, 20, 30, 40], name="turned.jpg"))
    assert "EXIF rotation" in user.notice.text
    assert user.saved() == {}


def test_a_folder_with_annotations_opens_with_them_and_with_its_other_images(start, folder):
    write_coco(folder / "truth.json", [10, 20, 30, 40], name="b.png")
    user = start(folder)
    assert (user.listed, user.saved()) == (["a.png", "b.png", "c.png"], {"b.png": [("cat", 10, 20, 40, 60)]})


def test_an_ethz_folder_lists_no_edge_maps_even_when_opened_again(start, tmp_path):
    folder = write_pictures(tmp_path / "Swans", "one.jpg", "one_edges.tif")
    (folder / "one_swans.groundtruth").write_text("10 20 30 40\n")
    user = start(folder)
    user.open(folder)
    assert (user.listed, user.boxes()) == (["one.jpg"], [(10, 20, 30, 40)])


def test_an_annotation_file_alone_starts_a_project(start, folder):
    user = start()
    user.drop(write_coco(folder / "truth.json", [10, 20, 30, 40]))
    assert (user.session.project.path, user.boxes()) == (folder / "truth.shapestudio", [(10, 20, 40, 60)])


def test_labels_kept_apart_from_their_images_ask_for_the_folder(user, folder, tmp_path, choose):
    labels = tmp_path / "elsewhere"
    labels.mkdir()
    (labels / "classes.txt").write_text("cat\n")
    (labels / "b.txt").write_text("0 0.5 0.5 0.5 0.5\n")
    choose(labels)
    user.commands["import_folder"].trigger()
    user.settle()
    choose(folder)
    user.window.banner.buttons["Choose the Images' Folder…"].click()
    user.settle()
    assert user.saved() == {"b.png": [("cat", 100, 75, 300, 225)]}


@pytest.mark.parametrize("to", ["coco", "voc", "yolo", "labelme", "cvat"])
def test_an_export_holds_the_work_and_imports_without_duplicates(user, tmp_path, choose, to):
    user.draw((50, 40, 150, 120))
    user.press("F", "D", "F")
    target = tmp_path / f"out{EXPORT_FORMATS[to].suffix or ''}"
    choose(tmp_path / "out")
    export(user, to)
    images = read_annotations(target, images=user.session.project.path.parent).images
    assert {image.path.name: len(image.annotations) for image in images} == {"a.png": 1, "b.png": 0}
    assert images[0].annotations[0].box == pytest.approx((50, 40, 150, 120), abs=0.01)
    before = user.saved()
    user.window.files.import_from(target)
    user.settle()
    assert user.saved() == before


def test_an_export_that_would_collide_says_so_and_writes_nothing(start, folder, tmp_path, choose):
    user = start(write_pictures(folder, "a.jpg"))
    user.press("F", "D", "F")
    choose(tmp_path / "out")
    export(user, "yolo")
    assert "a.jpg" in user.notice.text
    assert "a.png" in user.notice.text
    assert not (tmp_path / "out").exists()


def test_an_export_of_polygons_says_how_many_are_only_boxes(user, tmp_path, choose):
    user.draw((50, 40, 150, 120))
    choose(tmp_path / "out")
    export(user, "yolo-polygons")
    assert "without an outline became rectangles (1)" in user.notice.text
    assert "Find All Outlines" in user.notice.remedies
