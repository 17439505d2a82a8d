import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPointF, QTimer
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication

from shapestudio.annotations import DOUBTFUL
from shapestudio.gui.canvas.canvas import Canvas
from shapestudio.measuring.dimensions import Dimension
from shapestudio.project import read_project, specimens
from tests.gui.driver import LEFT, PLAIN
from tests.landmarks.specimens import FISH, fish, write

FISHES = [fish(0), fish(1, 170), fish(2, 20, mirrored=True), fish(3, -10)]
FISHES[3].rgb[140:185, 90:125] = FISHES[3].rgb[160, 160]  # Its eye is painted over.


@pytest.fixture
def begin(start, tmp_path):
    def begin(marked=0):
        (tmp_path / "fish").mkdir()
        write(tmp_path / "fish" / "fish.json", FISHES, FISH if marked else (), marked=marked)
        return start(tmp_path / "fish")

    return begin


def saved(user):
    return [image.annotations[0] for image in read_project(user.session.project.path).images]


def listed(user):
    return [(line.text, line.detail.split(",")[0]) for line in user.page.inspector.landmarks.lines.lines]


def test_landmarks_are_named_placed_on_one_object_and_proposed_on_the_next(begin):
    user = begin()
    user.press("K")
    user.will_answer(", ".join(FISH))
    for point in FISHES[0].annotation.keypoints[:, :2]:
        user.click(point)
    user.settle()
    assert listed(user) == [(name, "placed") for name in FISH]
    assert FISHES[0].errors(saved(user)[0]).max() < 0.01 and saved(user)[1].keypoints is None
    user.press("D")
    assert listed(user) == [(name, "proposed") for name in FISH]
    assert FISHES[1].errors(saved(user)[1]).max() < 1 and saved(user)[1].placed_keypoints is None


def test_the_doubtful_come_first_and_a_drag_is_kept_and_teaches(begin):
    user = begin(marked=1)
    user.commands["propose_landmarks"].trigger()
    user.settle()
    assert "on 3 objects" in user.notice.text and saved(user)[3].keypoint_scores[1] < DOUBTFUL
    user.press("J")
    assert user.image_name == "fish3.png" and listed(user)[1] == ("eye", "doubtful")
    user.press("Del")
    assert listed(user)[1] == ("eye", "absent")
    # The user means the lower tip of the tail, and takes the upper one off the first fish.
    lower = [one.annotation.keypoints[3, :2] + tail_span(one) for one in (FISHES[3], FISHES[1])]
    user.drag(saved(user)[3].keypoints[3, :2], lower[0])
    user.settle()
    assert saved(user)[3].keypoints[3, :2] == pytest.approx(lower[0], abs=0.01)
    user.press("Ctrl+Z", "Ctrl+Shift+Z")
    assert [detail for _, detail in listed(user)] == ["proposed", "absent", "proposed", "placed"]
    user.press("Return")
    assert saved(user)[3].keypoint_scores == () and user.image_name != "fish3.png"
    user.session.go_to(user.session.catalogue.shown[0])
    user.settle()
    user.click(saved(user)[0].keypoints[3, :2])
    user.press("Del")
    user.commands["propose_landmarks"].trigger()
    user.settle()
    assert saved(user)[1].keypoints[3, :2] == pytest.approx(lower[1], abs=8)
    assert saved(user)[3].keypoints[3, :2] == pytest.approx(lower[0], abs=0.01) and saved(user)[3].keypoints[1, 2] == 0


def tail_span(painted):
    """From the upper tip of an unmirrored fish's tail to about its lower one."""
    snout, _, _, tip = painted.annotation.keypoints[:, :2] @ [1, 1j]
    span = (tip - snout) / (2.3 - 0.4j) * 0.8j
    return np.array([span.real, span.imag])


def test_renaming_and_removing_reach_every_object_and_the_distances(begin):
    user = begin(marked=2)
    project, class_id, panel = user.session.project, user.session.class_id, user.page.inspector.landmarks
    ends = [Dimension("length", ("snout", "tail")), Dimension("head", ("snout", "eye"))]
    specimens.set_dimensions(project, class_id, ends, "Distances")
    user.press("K")
    for row, answer, entry in ((0, "nose", 0), (1, None, 1), (1, "tail", 0)):
        user.click_row(panel.lines, row)
        user.will_answer(answer)
        panel.menu.actions()[entry].trigger()
        user.settle()
    assert "already has" in user.notice.text
    assert user.session.current_class.keypoints == ("nose", "fin", "tail")
    assert specimens.dimensions(project, class_id) == [Dimension("length", ("nose", "tail"))]
    assert saved(user)[1].keypoints == pytest.approx(FISHES[1].annotation.keypoints[[0, 2, 3]], abs=0.01)
    user.press("Ctrl+Z")
    assert FISHES[1].errors(saved(user)[1]).max() < 0.01


def test_a_landmark_on_the_mean_shape_reaches_every_object(begin):
    user = begin()
    user.commands["outline_all"].trigger()
    user.settle()

    def click_the_snout():
        dialog = QApplication.activeModalWidget()
        if not (canvas := dialog and dialog.findChild(Canvas)):
            QTimer.singleShot(5, user.window, click_the_snout)
            return
        picture = canvas.photo.level(1)
        body = [(x, y) for x in range(0, picture.width(), 3) for y in range(0, picture.height(), 3)]
        body = np.array([point for point in body if picture.pixelColor(*point).lightness() < 130])
        at = QPointF(*canvas.view.to_widget(body[body[:, 0] == body[0, 0]].mean(axis=0)))
        for kind in (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonRelease):
            QApplication.sendEvent(canvas, QMouseEvent(kind, at, at, LEFT, LEFT, PLAIN))
        dialog.accept()

    user.will_answer("snout")
    user.commands["mean_shape"].trigger()
    click_the_snout()
    user.settle()
    for one, painted in zip(saved(user), FISHES, strict=True):
        assert one.keypoints[0] == pytest.approx(painted.annotation.keypoints[0], abs=7)
    assert sum(one.placed_keypoints is not None for one in saved(user)) == 1
