"""Photographs, annotation files and the project itself, changed by other programs."""

import json
import shutil

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from tests.gui.driver import wait_until, write_pictures
from tests.gui.test_importing_and_exporting import export, write_coco

BOX = (50, 40, 150, 120)


def come_back(user):
    """From another program."""
    QApplication.instance().applicationStateChanged.emit(Qt.ApplicationState.ApplicationActive)
    user.settle()


def answer(user, button):
    (user.window.banner.buttons | user.window.image_banner.buttons)[button].click()
    user.settle()


def test_a_folder_that_was_halved_is_held_back_until_its_boxes_are_scaled(user, folder, tmp_path, choose):
    user.draw(BOX)
    user.press("D")
    user.draw(BOX)
    user.press("D", "F")
    write_pictures(folder, "a.png", "b.png", size=(200, 150))
    user.open(folder)
    assert user.window.image_list.rows.summary(1)[0] == "Changed: check it"
    assert "2 images changed" in user.notice.text
    choose(tmp_path / "out.json")
    export(user, "coco")
    assert "Skipped 2" in user.notice.text
    assert [image["file_name"] for image in json.loads((tmp_path / "out.json").read_text())["images"]] == ["c.png"]
    user.press("A")
    assert "was 400×300 when it was marked, and is 200×150 now" in user.window.image_banner.notice.text
    answer(user, "Scale on All 2")
    halved = [("object", 25, 20, 75, 60)]
    assert (user.saved(), user.session.catalogue.changed) == ({"a.png": halved, "b.png": halved, "c.png": []}, {})
    user.press("Ctrl+Z")
    assert (list(user.saved()), list(user.session.catalogue.changed)) == (["c.png"], [1, 2])
    assert user.window.image_banner.isVisible()
    user.press("D")
    assert not user.window.image_banner.isVisible()


def test_a_photograph_that_is_turned_while_the_window_is_open(user, folder):
    user.draw(BOX)
    write_pictures(folder, "a.png", size=(300, 400))
    come_back(user)
    assert user.session.photos.current.size == (300, 400)
    answer(user, "Turn Boxes Right")
    assert user.boxes() == [(180, 50, 260, 150)]


def test_an_untouched_photograph_that_was_replaced_is_shown_anew(user, folder):
    write_pictures(folder, "a.png", colour=(200, 0, 0))
    come_back(user)
    assert (user.colour_at((100, 100)), user.notice) == ((200, 0, 0), None)


def test_a_changed_annotation_file_is_offered_and_followed(start, folder):
    write_coco(folder / "truth.json", [10, 20, 30, 40])
    user = start(folder)
    write_coco(folder / "truth.json", [110, 20, 30, 40])
    user.open(folder / "pictures.shapestudio")
    assert "truth.json" in user.notice.text
    answer(user, "Import")
    answer(user, "Follow the Files")
    assert user.boxes() == [(110, 20, 140, 60)]


def test_a_new_annotation_file_is_told_once_and_can_be_ignored(user, folder):
    write_coco(folder / "truth.json", [10, 20, 30, 40])
    come_back(user)
    assert "truth.json" in user.notice.text
    user.window.banner.dismiss()
    come_back(user)
    assert user.notice is None
    user.open(folder)
    answer(user, "Ignore")
    user.open(folder)
    assert (user.notice, user.saved()) == (None, {})


def test_an_export_keeps_ids_and_fields_and_never_replaces_the_source(start, folder, choose):
    truth = write_coco(folder / "truth.json", [10, 20, 30, 40])
    document = json.loads(truth.read_text())
    document["annotations"][0] |= {"keypoints": [15, 25, 2], "attributes": {"occluded": True}}
    truth.write_text(original := json.dumps(document))
    user = start(folder)
    user.drag((25, 40), (125, 40))
    choose(truth)
    export(user, "coco")
    assert ("would be overwritten" in user.notice.text, truth.read_text()) == (True, original)
    choose(folder / "out.json")
    for _ in range(2):
        export(user, "coco")
        assert user.notice.level == "info"
    (written,) = json.loads((folder / "out.json").read_text())["annotations"]
    assert [written[key] for key in ("image_id", "category_id", "keypoints")] == [7, 3, [115, 25, 2]]
    assert written["attributes"] == {"occluded": True}
    choose(folder.parent / "yolo")
    export(user, "yolo")
    assert "keypoints" in user.notice.text
    user.open(folder)
    assert user.notice is None


def test_a_sync_client_may_replace_the_project(user, folder):
    path = user.session.project.path
    older = shutil.copy(path, folder / "incoming")
    user.draw(BOX)
    older.replace(path)
    wait_until(lambda: user.notice)
    assert (next(folder.glob("*_replaced_*")).name in user.notice.text, user.page.marks.all) == (True, [])
    user.draw((200, 150, 300, 250))
    assert (user.boxes(), user.session.unsaved) == ([(200, 150, 300, 250)], [])
