import numpy as np
import pytest
from PIL import Image, ImageDraw
from PySide6.QtCore import QEvent

from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.geometry.placement import Placement
from shapestudio.geometry.strokes import is_closed, length
from shapestudio.io.drawings import drawing_to_svg, read_drawing
from shapestudio.project import Project, SaveError
from shapestudio.project.models import Sketches
from shapestudio.settings import DetectSettings
from shapestudio.workflows.synthetic import LABEL, draw_scene, fish_outline, write_scenes
from tests.gui.driver import NO_BUTTON, User

FISH = fish_outline(np.random.default_rng(0)) * 300 + 300
TRIANGLE = [(100, 400), (300, 100), (500, 400)]


class Hand(User):
    """The same user, with the mouse over the pad."""

    def __init__(self, user):
        vars(self).update(vars(user))
        self.press("Alt+5")

    @property
    def canvas(self):
        return self.page.pad.canvas

    def stroke(self, points):
        self.mouse(QEvent.Type.MouseButtonPress, self.at(points[0]))
        for point in points[1:]:
            self.mouse(QEvent.Type.MouseMove, self.at(point), NO_BUTTON)
        self.mouse(QEvent.Type.MouseButtonRelease, self.at(points[-1]), held=NO_BUTTON)
        self.settle()

    def sketches(self):
        with Project(self.session.project.path) as project:
            return {one.name: one.strokes for one in project.sketches.all()}


@pytest.fixture
def hand(start, tmp_path):
    """In a project without images, where no stroke waits for a search."""
    Project.create(tmp_path / "empty.shapestudio").close()
    return Hand(start(tmp_path / "empty.shapestudio"))


def test_a_sketch_finds_its_object_and_becomes_a_box_and_a_model(start, tmp_path):
    [image] = write_scenes(tmp_path / "scenes", {"0.png": draw_scene(0, distractors=1)}).images
    hand = Hand(start(image.path.parent))
    page = hand.page
    page.inspector.threshold.slider.setValue(5)
    hand.stroke(FISH)
    assert len(page.preview.understood.pas) > 2
    assert overlaps([page.results.found[0].box], image.boxes(LABEL)).max() > 0.5

    hand.press("Ctrl+Return")
    assert overlaps(hand.boxes(), image.boxes(LABEL)).max() > 0.5
    assert page.results.boxed[0]
    assert page.results.chosen is not page.results.found[0]

    hand.press("Ctrl+K")
    assert hand.page is hand.window.pages["detect"]
    assert hand.session.current_model().name == "Sketch 1"
    hand.page.show_tab("annealing")
    assert hand.page.stages.player.isVisible()
    hand.press("Alt+5", "Ctrl+K")
    assert len(hand.session.project.models.all()) == 1


def test_the_options_find_an_object_that_faces_the_other_way_and_leans(start, tmp_path):
    [image] = write_scenes(tmp_path / "scenes", {"0.png": draw_scene(0, distractors=0)}).images
    hand = Hand(start(image.path.parent))
    page = hand.page
    hand.stroke(Placement(300, 300, 1, np.radians(35), True).to_image(FISH - 300))
    best = [max((one.score for one in page.search.found), default=0)]
    for choose in (page.inspector.pose.mirror.click, lambda: page.inspector.pose.rotation.slider.setValue(8)):
        choose()
        hand.settle()
        best.append(max((one.score for one in page.search.found), default=0))
    assert best[2] > max(best[:2])
    assert overlaps([page.results.chosen.box], image.boxes(LABEL)).max() > 0.5
    hand.press("Ctrl+K")
    assert overlaps([hand.page.layer.objects[0].annotation.box], image.boxes(LABEL)).max() > 0.5
    assert (hand.page.inspector.form.settings.mirror, hand.page.inspector.form.settings.rotation) == (True, 40)
    hand.press("Alt+4")
    assert hand.page.inspector.pose.settings() == DetectSettings(mirror=True, rotation=40)


def test_points_erasing_and_undo(hand):
    hand.press("L")
    for point in (*TRIANGLE, (50, 50)):
        hand.click(point)
    hand.press("Backspace")
    hand.click(TRIANGLE[0])
    [triangle] = hand.sketches()["Sketch 1"]
    assert np.allclose(triangle, [*TRIANGLE, TRIANGLE[0]])

    hand.press("E")
    hand.drag((300, 350), (300, 450))
    [opened] = hand.sketches()["Sketch 1"]
    assert not is_closed(opened)
    assert 15 < length(triangle) - length(opened) < 80
    hand.press("Ctrl+Z")
    assert np.array_equal(hand.page.sketches.strokes[0], triangle)
    hand.press(*["Ctrl+Z"] * 5)
    assert (hand.sketches(), hand.page.preview.understood) == ({}, None)
    hand.press(*["Ctrl+Y"] * 5)
    assert np.array_equal(hand.page.sketches.strokes[0], triangle)


def test_each_point_is_saved_and_can_be_undone_while_the_line_goes_on(hand):
    hand.press("L")
    for point in (*TRIANGLE[:2], (50, 50)):
        hand.click(point)
    hand.press("Ctrl+Z")
    hand.click(TRIANGLE[2])
    assert np.allclose(hand.sketches()["Sketch 1"], [TRIANGLE])
    hand.press("Return")
    hand.click((200, 500))
    hand.double_click((400, 500))
    hand.click((50, 50))
    assert [len(stroke) for stroke in hand.sketches()["Sketch 1"]] == [3, 2]


def test_smoothing_steadies_a_shaky_hand(hand):
    shaky = [(100 + 8 * step, 300 + 6 * (step % 2)) for step in range(50)]
    for strength in (0, 6):
        hand.page.inspector.smoothing.slider.setValue(strength)
        hand.stroke(shaky)
    raw, steadied = hand.sketches()["Sketch 1"]
    assert length(raw) > 470 > 400 > length(steadied)
    hand.press("M")
    assert length(hand.sketches()["Sketch 1"][0]) < 400


def test_strokes_that_cannot_be_saved_stay_on_the_pad(hand, monkeypatch):
    def refuse(*arguments):
        raise SaveError("The disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(Sketches, "add", refuse)
        hand.stroke(TRIANGLE)
        hand.stroke(TRIANGLE[::2])
        assert (len(hand.page.sketches.strokes), hand.sketches()) == (2, {})
    hand.press("Ctrl+S")
    assert [len(strokes) for strokes in hand.sketches().values()] == [2]
    assert len(hand.page.sketches.strokes) == 2


def test_the_traced_photograph_stays_while_the_image_changes(user):
    hand = Hand(user)
    paper = hand.colour_at((300, 150))
    hand.press("T")
    traced = hand.colour_at((300, 150))
    hand.press("D")
    assert (hand.image_name, hand.colour_at((300, 150))) == ("b.png", traced)
    hand.press("T")
    assert traced != paper == hand.colour_at((300, 150))


def test_a_drawing_is_opened_previewed_and_exported(hand, choose, tmp_path):
    picture = Image.new("L", (600, 600), "white")
    ImageDraw.Draw(picture).line(FISH.ravel().tolist(), "black", 4)
    picture.save(tmp_path / "carp.png")
    choose(tmp_path / "carp.png")
    hand.press("Alt+1")
    hand.will_answer("<b>fish</b>")
    hand.press("Ctrl+Shift+O")
    assert hand.page.inspector.sketches.lines[0][1:3] == ("carp", "<b>fish</b>")
    assert len(hand.page.preview.understood.pas) > 2

    choose(tmp_path / "out.svg")
    hand.commands["export_sketch"].trigger()
    hand.settle()
    exported, drawn = Box.around(np.vstack(read_drawing(tmp_path / "out.svg"))), Box.around(FISH)
    assert exported.width / exported.height == pytest.approx(drawn.width / drawn.height, rel=0.05)


def test_an_svg_dropped_on_any_page_becomes_a_sketch(hand, tmp_path):
    (tmp_path / "carp.svg").write_text(drawing_to_svg([FISH]))
    for _ in range(2):
        hand.press("Alt+1")
        hand.will_answer()
        hand.drop(tmp_path / "carp.svg")
    assert list(hand.sketches()) == ["carp", "carp (2)"]
    assert (hand.page.sketches.current.name, hand.session.current_class.name) == ("carp (2)", "carp")


def test_hopeless_drawings_say_why(user, tmp_path):
    hand = Hand(user)
    Image.new("L", (200, 200), "white").save(tmp_path / "blank.png")
    hand.drop(tmp_path / "blank.png")
    assert (hand.notice.level, hand.sketches(), len(hand.listed)) == ("warning", {}, 3)
    assert "blank.png" in hand.notice.text
    hand.stroke([(100, 300), (500, 300)])
    assert hand.page.preview.objection
    assert not hand.commands["keep_sketch"].isEnabled()


def test_undo_turns_to_the_sketch_that_it_changes(hand):
    hand.stroke(TRIANGLE)
    hand.will_answer("other")
    hand.press("Ctrl+N")
    hand.stroke(FISH)
    hand.click_row(hand.page.inspector.sketches, 0)
    assert hand.session.current_class.name == "object"
    hand.press("Ctrl+Z")
    assert (hand.page.sketches.current.name, hand.session.current_class.name) == ("Sketch 2", "other")
    assert hand.page.sketches.strokes == ()
