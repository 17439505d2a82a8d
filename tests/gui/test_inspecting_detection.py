import json
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QApplication, QToolButton

import shapestudio
from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.io.images import read_image
from shapestudio.matching.shape import Shape
from shapestudio.render.annealing import LAYERS
from shapestudio.render.shapes import shape_to_svg
from shapestudio.settings import DetectSettings
from shapestudio.workflows.synthetic import LABEL
from tests.gui.driver import wait_until


@pytest.fixture
def user(start, fish, tmp_path):
    user = start(fish.project(tmp_path, "shape"), page="detect")
    user.page.inspector.threshold.slider.setValue(5)
    return user


def drawn_model(sheet):
    (mark,) = (mark for mark in sheet.live if mark.colour == LAYERS["model"])
    return np.vstack(mark.strokes)


@pytest.mark.parametrize("method", ["shape", "window", "combined"])
def test_proposals_candidates_and_terms_are_the_models_own(start, fish, tmp_path, method):
    user = start(fish.project(tmp_path, method), page="detect")
    page, chosen = user.page, user.page.chosen
    logit = sum(value for _, value in page.inspector.terms.terms)
    assert 1 / (1 + np.exp(-logit)) == pytest.approx(chosen.score)
    assert page.guide.tabs["annealing"].isVisible() == (method != "window")
    user.click_tab("maps")
    shown = page.stages.map
    if method == "combined":
        column, row = ((chosen.box.centre - shown.origin) / shown.cell).round().astype(int)
        assert shown.values[row - 1 : row + 2, column - 1 : column + 2].max() > 0.5 > 5 * np.median(shown.values)
    else:
        assert np.isclose(shown.values, chosen.peak.value).any()
    before = user.canvas.grab().toImage()
    page.stages.size.setValue(0 if page.stages.size.value() else 1)
    assert user.canvas.grab().toImage() != before
    user.click_tab("candidates")
    (search,) = page.inspection.searches
    assert len(page.inspector.results.lines) == len(search.candidates)
    row = min(1, len(search.candidates) - 1)
    user.click_row(page.inspector.results, row)
    assert page.chosen.score == sorted(one.score for one in search.candidates)[-1 - row]


def test_every_match_of_the_default_method_is_watched_on_its_own_close_up(start, fish, tmp_path):
    user = start(fish.project(tmp_path, "combined"), page="detect")
    page = user.page
    user.click_tab("close-up")
    assert f"close-up {page.chosen.terms['close-up']:.2f}" in page.stages.close_up.cards[0].notes[0]
    for detection in page.inspection.detections:
        page.chosen = detection
        user.click_tab("annealing")
        assert (page.stages.player.film.match, page.stages.player.film.contours) == (
            detection.match,
            detection.contours,
        )
    user.click_tab("start")
    (truth,) = fish.new[0].boxes(LABEL)
    user.drag(truth.centre, truth.centre + np.array([truth.width / 2, 0]))
    user.settle()
    assert overlaps([Box.around(page.stages.own.player.film.match.points)], [truth])[0, 0] > 0.7


def test_a_class_without_a_shape_says_so_on_both_pages(start, fish, tmp_path):
    user = start(fish.project(tmp_path, "combined"), page="detect")
    assert not user.page.inspector.no_shape.isVisible()
    shapestudio.Model(replace(fish.model("combined"), has_shape=False)).save(tmp_path / "blob.shapemodel")
    user.drop(tmp_path / "blob.shapemodel")
    assert user.page.inspector.no_shape.isVisible()
    user.press("Alt+2")
    assert (user.page.no_shape.isVisible(), "no shape" in user.page.guide.sentence.text()) == (True, True)
    user.click_tab("detector")
    labels = [getattr(one, "text", "") for one in user.page.views["detector"].grid.cards[0].scene.graphics]
    assert f"Shape {fish.model('combined').shape_trust:.0%}" in labels


def test_the_annealing_plays_and_its_last_frame_is_the_detection(user, fish):
    best = fish.model("shape").detect(read_image(fish.new[0]), settings=DetectSettings(min_score=0.05))[0]
    user.double_click(best.box.centre)
    user.settle()
    player = user.page.stages.player
    assert player.isVisible()
    wait_until(lambda: player.position > 0)
    user.press("Space")
    assert (player.is_playing, player.position % 1) == (False, 0)
    player.scrubber.setValue(5)
    user.press(".", ".", ",")
    assert player.position == 6
    player.scrubber.setValue(player.scrubber.maximum() - 1)
    user.press("Space")
    wait_until(lambda: not player.is_playing)
    np.testing.assert_allclose(drawn_model(player.sheets["soft"]), np.vstack(best.strokes), atol=1e-6)
    player.toggles["model"].click()
    assert LAYERS["model"] not in [mark.colour for mark in player.sheets["soft"].live]


def test_each_constraint_is_shown_as_detection_would_run_it(user, fish):
    user.click_tab("annealing")
    page, player = user.page, user.page.stages.player
    player.side_by_side.click()
    player.go_to(99)
    shown, start = {name: drawn_model(sheet) for name, sheet in player.sheets.items()}, page.chosen.peak.placement
    assert all(sheet.isVisible() for sheet in player.sheets.values())
    assert not np.allclose(shown["hard"], shown["none"])
    page.inspector.form.editors["constraint"].setCurrentText("hard")
    user.settle()
    (match,) = (one.match for one in page.inspection.searches[0].candidates if one.peak.placement == start)
    np.testing.assert_allclose(shown["hard"], np.vstack(match.shape.strokes(match.points)), atol=1e-6)


def test_a_start_is_placed_and_scaled_with_the_mouse(user, fish):
    (truth,) = fish.new[0].boxes(LABEL)
    user.click_tab("start")
    centre = truth.centre + 4
    user.drag(centre, centre + np.array([truth.width / 2, 0]))
    user.settle()
    player = user.page.stages.own.player
    match = player.film.match
    assert player.isVisible()
    assert (match.placement.x, match.placement.y) == pytest.approx(centre)
    assert overlaps([Box.around(match.points)], [truth])[0, 0] > 0.7


def test_the_schedule_and_the_stiffness_are_changed_and_watched(user, fish):
    user.click_tab("start")
    page, model = user.page, fish.model("shape")
    form, player, usual = page.inspector.schedule, page.stages.own.player, page.chosen.match
    for tick in range(1, 9):
        form.sliders["steps"].setValue(tick)
    form.sliders["bending"].setValue(form.sliders["bending"].maximum())
    assert (player.films, "own start" in user.session.jobs.running) == ({}, True)
    user.settle()
    match = player.film.match
    assert (player.isVisible(), len(match), player.position) == (True, len(usual) + 8, len(usual) + 7)
    assert (match.placement, match.bending() < usual.bending() / 10) == (usual.placement, True)
    white = np.vstack(player.sheets["soft"].live[0].strokes)
    np.testing.assert_allclose(white, np.vstack(usual.shape.strokes(usual.points)), atol=1e-6)
    form.sliders["first"].setValue(form.sliders["first"].minimum())
    user.settle()
    assert player.film.match.schedule.last <= player.film.match.schedule.first < model.schedule.last
    form.reset.click()
    user.settle()
    np.testing.assert_allclose(player.film.match.points, usual.points, atol=1e-6)
    page.stages.own.again.click()
    assert (user.canvas.isVisible(), page.chosen.match) == (True, usual)


@pytest.mark.parametrize(("method", "count", "badge"), [("combined", 4, "Ours"), ("paper", 2, "Paper §5.4, changed")])
def test_the_way_from_the_last_frame_to_the_outline_is_shown(start, fish, tmp_path, method, count, badge):
    user = start(fish.project(tmp_path, method), page="detect")
    user.click_tab("outlining")
    page, cards = user.page, user.page.stages.outlining.cards
    assert (len(cards), page.guide.badge.text) == (count, badge)
    match = page.chosen.match
    np.testing.assert_allclose(
        np.vstack(cards[0].scene.graphics[-1].strokes), np.vstack(match.shape.strokes(match.points))
    )
    np.testing.assert_allclose(np.vstack(cards[-1].scene.graphics[-1].strokes), np.vstack(page.chosen.strokes))


def test_all_images_are_searched_and_exported_above_the_threshold(user, choose, tmp_path):
    inspector = user.page.inspector
    user.press("Ctrl+Shift+R")
    user.click_row(inspector.images, 1)
    assert user.image_name == inspector.images.lines[1].text != "0.png"
    scores = sorted(one.score for image in user.page.searcher.all.values() for one in image.annotations)
    inspector.threshold.slider.setValue(int(100 * scores[-3]))
    assert user.session.jobs.running == {}
    choose(tmp_path / "found.json")
    user.pick_from_menu("export_detections", "COCO…")
    written = json.loads((tmp_path / "found.json").read_text())
    assert len(written["images"]) == 7
    assert len(written["annotations"]) == sum(score >= inspector.threshold.value for score in scores) < len(scores)


def test_views_are_saved_as_pictures_and_the_annealing_as_a_gif(user, choose, tmp_path):
    for tab in ("outlines", "annealing"):
        user.click_tab(tab)
        for kind in ("SVG", "PNG"):
            choose(tmp_path / f"view.{kind.lower()}")
            user.pick_from_menu("export_view", kind)
        with Image.open(tmp_path / "view.png") as picture:
            assert picture.size == user.page.picture().size().toTuple()
        lines = ElementTree.parse(tmp_path / "view.svg").findall(".//{*}polyline")
        assert max(len(line.get("points").split()) for line in lines) > 20
    choose(tmp_path / "film.gif")
    user.page.stages.player.gif_button.click()
    user.settle()
    with Image.open(tmp_path / "film.gif") as film:
        assert film.n_frames > len(user.page.stages.player.film)


def test_a_drawing_is_shown_and_annealed_like_a_learned_shape(start, fish, tmp_path):
    learned = fish.model("shape").template
    mean_only = replace(learned, shape=Shape(learned.shape.points, learned.shape.paths))
    (tmp_path / "fish.svg").write_bytes(shape_to_svg(replace(fish.model("shape"), template=mean_only)))
    shapestudio.sketch(tmp_path / "fish.svg", label=LABEL).save(tmp_path / "drawn.shapemodel")
    user = start(fish.project(tmp_path))
    user.drop(tmp_path / "drawn.shapemodel")
    user.click_tab("annealing")
    player = user.page.stages.player
    assert player.film.match is user.page.chosen.match
    assert not player.side_by_side.isEnabled()
    user.press("Alt+2")
    assert [name for name, tab in user.page.guide.tabs.items() if tab.isVisible()] == ["modes", "compare"]
    assert not user.page.views["modes"].spectrum.isVisible()
    assert "modes" not in user.page.guide.sentence.text()


def test_a_cancelled_search_says_so_and_can_be_run_again(user):
    user.commands["next"].trigger()
    assert user.page.inspector.summary.text() == "Searching…"
    user.window.status.cancel.click()
    assert user.page.inspector.summary.text().startswith("Not searched")
    user.press("Ctrl+R")
    assert user.page.layer.objects


def test_a_slider_jumps_to_a_click_and_the_wheel_changes_no_control(user):
    inspector = user.page.inspector
    slider, settings = inspector.threshold.slider, inspector.form.settings
    user.click_on(slider, slider.rect().center())
    assert slider.value() == pytest.approx(52, abs=2)
    before = slider.value()
    for control in (slider, inspector.form.editors["constraint"], inspector.form.editors["rotation"]):
        for notches in (-1, 2):
            user.turn_wheel(control, QPointF(5, 5), notches)
            assert (slider.value(), inspector.form.settings) == (before, settings)


def test_the_small_button_opens_the_commands_on_the_model(user):
    (more,) = (one for one in user.page.inspector.findChildren(QToolButton) if one.toolTip() == "More")
    user.click_on(more, more.rect().center())
    menu = QApplication.activePopupWidget()
    assert user.commands["rename_model"] in menu.actions()
    menu.close()
