import csv

import ezdxf
import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QLineEdit

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box
from shapestudio.render.deviations import FAULT, SCALE
from tests.rigid.scenes import BRACKET, picture, placed, pose

SOUND, FAULTY = pose(105, 150, 20, 1.25), pose(290, 150, -100, 1.25)


@pytest.fixture
def user(start, tmp_path):
    (folder := tmp_path / "trays").mkdir()
    Image.fromarray(picture((BRACKET, SOUND, 200))).save(folder / "a.png")
    Image.fromarray(picture((BRACKET, SOUND, 200), (BRACKET[:2], FAULTY, 200))).save(folder / "b.png")
    return start(folder)


@pytest.fixture
def dxf(tmp_path):
    document = ezdxf.new(units=4)
    for ring in BRACKET:
        document.modelspace().add_lwpolyline(ring[:-1] * (1, -1), close=True)
    document.saveas(tmp_path / "bracket.dxf")
    return tmp_path / "bracket.dxf"


def will_fill_in(user, *answers):
    """Each of the next dialogs gets its fields by their names. Returns the words that they began with."""
    said, waiting = [], list(answers)

    def answer():
        if dialog := QApplication.activeModalWidget():
            said.append(dialog.findChild(QLabel).text())
            fields = {one.accessibleName(): one for one in dialog.findChildren(QLineEdit)}
            for name, text in waiting.pop(0).items():
                fields[name].setText(text)
            dialog.accept()
        if waiting:
            QTimer.singleShot(1, user.window, answer)

    QTimer.singleShot(0, user.window, answer)
    return said


def column(user, header):
    return list(user.page.measured.table[header])


def test_a_dropped_dxf_leads_to_the_worst_place_of_the_part_that_fails(user, dxf, tmp_path, choose):
    said = will_fill_in(user, {"Tolerance": "tight"}, {"Tolerance": "0.5 mm"})
    user.drop(dxf)
    view = user.page.parts
    assert "is not a tolerance" in said[1]
    assert user.page.current is view
    assert column(user, "result") == ["pass", "pass", "fail"]

    view.next_failed.click()
    user.settle()
    assert (user.image_name, view.verdict.text()) == ("b.png", "#2 fails: missing edge")
    middle = user.canvas.view.to_image(user.canvas.rect().center().toPointF())
    assert np.hypot(*(middle - placed(np.array([25, 26]), FAULTY))) < 9
    drawn = view.layer.chosen.drawn.stretches
    assert len(drawn[FAULT]) == 1 and len(drawn[SCALE[2]]) == 2

    QTest.keyClicks(view.field, "5 cm\r")
    user.settle()
    assert column(user, "result") == ["pass"] * 3
    choose(tmp_path / "parts.csv")
    user.commands["export_measurements"].trigger()
    user.settle()
    rows = list(csv.DictReader((tmp_path / "parts.csv").read_text("utf-8-sig").splitlines()))
    assert [one["result"] for one in rows] == ["pass"] * 3


def test_the_fit_is_stepped_through_from_the_vote_to_the_result(user, dxf):
    will_fill_in(user, {})
    user.drop(dxf)
    view, misses = user.page.parts, []
    user.press(".")
    while frame := view.layer.frame:
        misses.append(np.abs(frame.strokes[0].mean(axis=0) - view.stepper.frames[-1].strokes[0].mean(axis=0)).max())
        user.press(".")
    assert [one.name for one in view.stepper.frames][:2] == ["Voted", "Aligned"]
    assert len(misses) == len(view.stepper.frames) >= 4 and misses[0] > misses[-2]
    assert view.stepper.caption.text() == "The result"


def test_a_selected_object_is_the_example(user):
    outer, *_ = (placed(one[:-1], SOUND) for one in BRACKET)
    example = Annotation("bracket", Box.around(outer), (outer,))
    user.session.edit(lambda project: project.add_objects(user.session.image_id, [example], "Add"))
    user.commands["part_from_example"].trigger()
    assert "Select one object" in user.notice.text
    user.page.marks.select(user.page.marks.all)
    will_fill_in(user, {})
    user.commands["part_from_example"].trigger()
    user.settle()
    assert sorted(column(user, "part_angle_deg")) == pytest.approx([-120, 0, 0], abs=0.1)


def test_a_sketch_becomes_a_rigid_part_that_the_other_pages_show(user):
    user.session.edit(lambda project: project.sketches.add("bracket", "By hand", [3 * one + 300 for one in BRACKET]))
    user.press("Alt+5")
    will_fill_in(user, {"Tolerance": "2"})
    user.commands["part_from_sketch"].trigger()
    user.settle()
    assert column(user, "result") == ["pass", "pass", "fail"]
    for page in ("learn", "detect", "evaluate", "annotate"):
        user.commands[f"page_{page}"].trigger()
        user.settle()
        assert user.notice is None
    user.commands["detect"].trigger()
    user.settle()
    assert len(user.page.inspection.detections) == 1


def test_a_tray_that_is_added_later_is_named_as_unsearched_and_the_next_project_starts_afresh(user, dxf, folder):
    will_fill_in(user, {"Tolerance": "0.5 mm"})
    user.drop(dxf)
    page = user.page
    page.parts.field.setFocus()
    QTest.keyClicks(page.parts.field, "2 mm")
    user.press("Return", "D")
    assert (page.parts.field.text(), user.image_name) == ("2 mm", "b.png")
    page.show_view(page.histogram)
    assert page.histogram.column.name == "deviation"
    user.drop(folder / "c.png")
    assert "Not searched yet: 1 of 3" in page.inspector.notes.text()

    user.open(folder)
    assert user.page is user.window.pages["annotate"]
    user.press("Alt+6")
    assert page.inspector.request().objects == "boxes"
