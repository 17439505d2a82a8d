import shutil

from PySide6.QtTest import QTest

from shapestudio.gui.shell import image_list
from tests.gui.driver import wait_until, write_pictures

BOX = (50, 40, 150, 120)


def use_filter(user, text):
    chooser = user.window.image_list.filter
    chooser.setCurrentIndex(chooser.findText(text))
    chooser.activated.emit(chooser.currentIndex())
    user.settle()
    return user.listed


def test_stepping_clicking_and_next_unfinished(user):
    user.press("A", "D", "F", "D", "D")
    assert user.image_name == "c.png"
    user.click_row(user.window.image_list.rows, 0)
    user.press("N")
    assert user.image_name == "c.png"
    user.press("N")
    assert user.image_name == "a.png"
    assert user.window.image_list.progress_text.text() == "1 of 3 finished"


def test_counts_and_filters(user):
    user.draw(BOX, (200, 150, 300, 250))
    user.press("D", "F")
    assert [user.window.image_list.rows.summary(one)[0] for one in (1, 2, 3)] == ["2 boxes", "Empty", "No boxes"]
    assert use_filter(user, "Finished") == ["b.png"]
    assert use_filter(user, "object") == use_filter(user, "With boxes") == ["a.png"]
    assert use_filter(user, "Unfinished") == ["a.png", "c.png"]
    user.press("F")
    assert user.image_name == "a.png"
    user.press("D")
    assert user.listed == ["c.png"]


def test_typing_a_search_does_not_fire_commands(start, folder):
    user = start(write_pictures(folder, "Far/d1.png", "Far/d2.png"))
    user.press("/")
    QTest.keyClicks(user.window.focusWidget(), "far d")
    user.press("Return", "D")
    assert (user.listed, user.image_name, user.saved()) == (["Far/d1.png", "Far/d2.png"], "Far/d2.png", {})
    user.press("/", "Esc")
    assert len(user.listed) == 5


def test_bad_files_are_marked_and_work_goes_on(start, folder):
    write_pictures(folder, "a.jpg", "Été 写真 [1]/a.jpg")
    (folder / "b.png").write_bytes(b"")
    (folder / "c.png").write_bytes((folder / "a.png").read_bytes()[:200])
    for junk in ("._a.jpg", "Thumbs.db"):
        (folder / junk).write_bytes(b"junk")
    user = start(folder)
    assert user.listed == ["a.jpg", "a.png", "b.png", "c.png", "Été 写真 [1]/a.jpg"]
    user.press("D", "D")
    assert user.page.panel.empty.isVisible()
    assert "b.png: the file is empty" in user.page.panel.empty.advice.text()
    user.press("D", "D")
    user.draw(BOX)
    assert user.saved() == {"Été 写真 [1]/a.jpg": [("object", *BOX)]}
    assert use_filter(user, "Missing or unreadable") == ["b.png", "c.png"]
    assert user.window.image_list.rows.summary(3)[0] == "Unreadable"


def test_of_ten_thousand_images_only_those_in_sight_are_read(start, folder, monkeypatch):
    for part in range(10):
        source = write_pictures(folder / str(part), "0.png", size=(8, 8)) / "0.png"
        for number in range(1, 1000):
            source.with_stem(str(number)).hardlink_to(source)
    read, real = [], image_list.read_thumbnail
    monkeypatch.setattr(image_list, "read_thumbnail", lambda image, side: read.append(image.name) or real(image, side))
    user = start(folder)
    user.window.image_list.rows.scrollToBottom()
    wait_until(lambda: "9/999.png" in read)
    assert len(user.listed) == 10_003
    assert len(read) < 50


def test_the_place_the_layout_and_recent_projects_are_remembered(start, user):
    user.press("D", "D")
    user.window.splitter.moveSplitter(200, 1)
    user.window.close()
    again = start()
    again.window.welcome.recent[0].click()
    again.settle()
    assert (again.image_name, again.window.splitter.sizes()[0]) == ("c.png", 200)


def test_a_moved_folder_opens_with_its_boxes_and_its_new_images(start, user, folder):
    user.draw(BOX)
    user.window.close()
    moved = write_pictures(folder.rename(folder.with_name("renamed")), "d.png")
    again = start()
    again.drop(moved)
    assert (again.boxes(), len(again.listed), again.notice) == ([BOX], 4, None)
    assert len(list(moved.glob("*.shapestudio"))) == 1


def test_missing_images_are_relinked_and_keep_their_boxes(start, user, folder, tmp_path, choose):
    user.draw(BOX)
    again = start()
    again.drop(shutil.copy(user.session.project.path, tmp_path / "copy.shapestudio"))
    assert "cannot find 3 images" in again.notice.text
    assert again.window.image_list.rows.summary(1)[0] == "Missing"
    choose(folder)
    again.window.banner.buttons["Find Them…"].click()
    again.settle()
    assert (again.canvas.is_ready, again.boxes(), again.session.catalogue.problems) == (True, [BOX], {})


def test_images_are_added_and_removed_without_touching_files(user, folder, tmp_path):
    user.draw(BOX)
    user.drop(write_pictures(tmp_path / "more", "z.png") / "z.png")
    user.commands["remove_image"].trigger()
    assert (user.listed, user.image_name) == (["b.png", "c.png", "z.png"], "b.png")
    user.press("Ctrl+Z")
    assert (user.image_name, user.boxes(), (folder / "a.png").exists()) == ("a.png", [BOX], True)


def test_a_folder_without_images_says_so_and_gets_no_project(start, tmp_path, choose):
    user, empty = start(), tmp_path / "empty"
    empty.mkdir()
    choose(empty)
    user.press("Ctrl+U")
    assert (user.notice.text, list(empty.iterdir())) == (f"{empty}: holds no images", [])


def test_the_current_image_stays_in_sight_when_a_search_is_cleared(start, tmp_path):
    user = start(write_pictures(tmp_path / "many", *(f"{number}.png" for number in range(30)), "z.png", size=(8, 8)))
    user.window.image_list.search.setText("z")
    user.settle()
    user.press("/", "Esc")
    rows = user.window.image_list.rows
    assert user.image_name == "z.png"
    assert rows.viewport().rect().contains(rows.visualRect(rows.model().index(30)))
