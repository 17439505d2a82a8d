from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QMenu

AWKWARD = "<b>Émile</b> & 猫 [=1]"


def labels(user):
    return [one[0] for one in user.saved()["a.png"]]


def add_classes(user, *names):
    for name in names:
        user.will_answer(name)
        user.page.inspector.classes.add_button.click()


def menu_item(user, text):
    menu = user.page.inspector.classes.menu
    menu.aboutToShow.emit()
    return next(
        action for one in (menu, *menu.findChildren(QMenu)) for action in one.actions() if action.text() == text
    )


def test_digits_pick_the_class_and_ctrl_relabels(user):
    add_classes(user, "cat", "dog")
    user.draw((10, 10, 60, 60))
    user.press("1")
    user.draw((110, 10, 160, 60))
    assert labels(user) == ["dog", "cat"]
    assert user.colour_at((20, 10)) != user.colour_at((120, 10))
    user.press("Ctrl+2", "9")
    assert labels(user) == ["dog", "dog"]
    assert [line.detail for line in user.page.inspector.classes.lines.lines] == ["0", "2"]


def test_relabelling_with_a_new_name_makes_the_class_in_the_same_step(user):
    user.draw((10, 10, 60, 60))
    user.will_answer("fox")
    user.press("Ctrl+E")
    assert labels(user) == ["fox"]
    user.press("Ctrl+Z")
    assert [one.name for one in user.session.classes.values()] == ["object"]


def test_renaming_merging_and_deleting(user):
    for left, name in ((10, "cat"), (110, "dog")):
        add_classes(user, name)
        user.draw((left, 10, left + 50, 60))
    user.will_answer("hound")
    menu_item(user, "Rename…").trigger()
    assert labels(user) == ["cat", "hound"]
    menu_item(user, "cat").trigger()
    assert labels(user) == ["cat", "cat"]
    user.will_answer()
    menu_item(user, "Delete").trigger()
    assert (user.saved(), user.page.marks.all) == ({}, [])
    user.press("Ctrl+Z", "Ctrl+Z")
    assert labels(user) == ["cat", "hound"]


def test_a_name_stays_text(user):
    add_classes(user, AWKWARD)
    user.draw((10, 10, 60, 60))
    add_classes(user, "other")
    assert labels(user) == [AWKWARD]
    assert menu_item(user, AWKWARD.replace("&", "&&")).isEnabled()
    tip = user.page.inspector.classes.lines.model().index(0).data(Qt.ItemDataRole.ToolTipRole)
    assert "&lt;b&gt;Émile&lt;/b&gt; &amp;" in tip
    formats = {label.textFormat() for label in user.window.findChildren(QLabel) if label.text()}
    assert formats == {Qt.TextFormat.PlainText}


def test_naming_the_first_box_names_the_next(user):
    user.draw((10, 10, 60, 60))
    user.will_answer("swan")
    user.press("Ctrl+E")
    user.draw((110, 10, 160, 60))
    assert labels(user) == ["swan", "swan"]


def test_among_many_classes_one_is_merged_by_typing(user):
    user.draw((50, 40, 150, 120))
    for number in range(30):
        user.session.edit(lambda project, name=f"part {number}": project.classes.add(name))
    menu = user.page.inspector.classes.menu
    menu.aboutToShow.emit()
    user.will_answer("part 17")
    next(action for action in menu.actions() if action.text() == "Merge Into…").trigger()
    assert user.saved() == {"a.png": [("part 17", 50, 40, 150, 120)]}
