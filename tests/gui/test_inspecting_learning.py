from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF

from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.gui.pages.learn import learner
from shapestudio.io.model_file import model_to_bytes
from shapestudio.render.credit import Credit
from shapestudio.render.history import METHOD_STAGES
from shapestudio.settings import LearnSettings
from shapestudio.workflows.learning import learn_class
from shapestudio.workflows.synthetic import LABEL
from tests.gui.driver import wait_until


@pytest.fixture
def user(start, fish, tmp_path):
    return start(fish.project(tmp_path, "shape"), page="learn")


def click_point(user, sheet, point):
    user.click_on(sheet, QPoint(*sheet.view.to_widget(point).round().astype(int).tolist()))


def stale_tabs(user):
    return [name for name, tab in user.page.guide.tabs.items() if tab.isVisible() and tab.text().endswith("*")]


@pytest.mark.parametrize("method", ["paper", "shape", "window", "combined"])
def test_the_stages_fill_in_as_they_are_learned_and_can_be_revisited(start, fish, tmp_path, method, monkeypatch):
    monkeypatch.setattr(learner, "GLANCE_SECONDS", 0)
    user = start(fish.project(tmp_path), page="learn")
    page, seen = user.page, []
    page.form.editors["method"].setCurrentText(method)
    page.learner.changed.connect(lambda: seen.append(page.guide.current) if page.learner.live else None)
    user.press("Ctrl+L")
    stages = METHOD_STAGES[method]
    assert list(dict.fromkeys(seen)) == [
        name for name in stages if name not in ("figures", "parts", "outlines", "detector")
    ]
    pictures = []
    for name in stages:
        user.click_tab(name)
        assert page.views[name].isVisible()
        assert page.picture().grab().toImage() not in pictures
        pictures.append(page.picture().grab().toImage())


def test_stages_that_pass_within_a_glance_are_not_drawn(start, fish, tmp_path, monkeypatch):
    monkeypatch.setattr(learner, "GLANCE_SECONDS", 1e6)
    user = start(fish.project(tmp_path), page="learn")
    user.press("Ctrl+L")
    assert list(user.page.views) == ["modes"]
    user.click_tab("codebook")
    assert user.page.views["codebook"].isVisible()


def test_cancelling_keeps_the_model_that_was_there(user):
    user.page.learn_button.click()
    user.page.cancel_button.click()
    assert (user.session.jobs.running, len(user.session.project.models.all())) == ({}, 1)
    assert user.page.views["modes"].isVisible()


def test_a_stored_model_is_replayed_and_a_part_leads_to_its_occurrences(user):
    user.click_tab("parts")
    view, record = user.page.views["parts"], user.page.learner.history.of_shape
    assert (user.page.learner.is_exact, len(user.session.project.models.all())) == (True, 1)
    point = view.ends[np.linalg.norm(view.ends - view.ends[0], axis=-1).mean(axis=(1, 2))[:20].argmax(), 0].mean(axis=0)
    click_point(user, view.sheet, point)
    found = record.assembly.occurrences
    assert view.part != 0
    assert set(view.boxes.order) == set(found.training_boxes[found.parts == view.part].tolist())
    user.click_tab("votes")
    user.page.views["votes"].types.verticalScrollBar().setValue(0)
    user.click_card(user.page.views["votes"].types, 1)
    shown = [user.page.views["votes"].maps.card(level).detail for level in range(10)]
    assert sum(int(text.split()[0]) for text in shown if text) == (record.voting.part_types == 1).sum()


def test_the_worst_back_match_is_watched_left_out_and_fixed(user):
    user.click_tab("refinement")
    page, view = user.page, user.page.views["refinement"]
    view.slider.setValue(0)
    step = page.learner.history.of_shape.refinements[0]
    assert view.boxes.order[0] == step.qualities.argmin()
    user.click_card(view.boxes.gallery, 0)
    name, box = page.learner.history.drawn_box(view.boxes.order[0])
    view.watch.click()
    user.settle()
    assert page.player.isVisible()
    assert page.player.film.match is step.matches[view.boxes.order[0]]
    user.click_tab("refinement")
    view.boxes.leave_out.click()
    assert (view.boxes.gallery.card(0).detail, stale_tabs(user)) == ("left out", list(METHOD_STAGES["shape"]))
    view.boxes.fix.click()
    (selected,) = user.page.marks.selected
    assert (user.image_name, selected.annotation.box, selected.left_out) == (name, box, True)
    user.press("Ctrl+L")
    assert ("4 boxes" in page.facts.text(), stale_tabs(user)) == (True, [])


def test_a_setting_makes_later_stages_stale_and_earlier_ones_are_reused(user, fish):
    user.click_tab("boxes")
    page, before = user.page, user.page.learner.history.of_shape
    page.form.editors["points"].setValue(60)
    assert stale_tabs(user) == ["refinement", "retracing", "modes", "detector"]
    user.press("Ctrl+L")
    after = page.learner.history
    assert after.of_shape.assembly is before.assembly
    assert after.of_shape.refinements[-1] is not before.refinements[-1]
    afresh = learn_class(fish.training, LABEL, settings=replace(before.settings, points=60)).model
    assert model_to_bytes(after.model) == model_to_bytes(afresh)
    user.click_tab("compare")
    table = page.views["compare"].table
    assert [row.text.split(";")[0] for row in table.rows[1:3]] == ["Usual settings", "points = 60"]
    user.click_card(table, 5)
    assert (page.chooser.models.currentText(), page.form.settings.points) == ("Model 1", 100)
    page.form.reset.click()
    assert page.form.settings == LearnSettings()


def test_each_stage_says_whose_it_is(start, fish, tmp_path):
    user = start(fish.project(tmp_path, "paper", "shape"), page="learn")
    tabs = user.page.guide.tabs
    assert [name for name, tab in tabs.items() if tab.credit is Credit.OURS] == ["figures", "retracing"]
    user.click_tab("retracing")
    view, record = user.page.views["retracing"], user.page.learner.history.of_shape
    assert (user.page.guide.badge.text, view.step) == ("Ours", record.retracings[-1])
    assert view.sheet.scene.graphics[0].pixels.shape[:2] == view.step.agreement.shape
    user.session.pick_model(user.session.class_models()[-1].id)
    user.settle()
    user.click_tab("refinement")
    assert user.page.guide.badge.text == "Paper §4.3"
    assert not (tabs["figures"].isVisible() or tabs["retracing"].isVisible())


def test_the_paper_is_set_beside_the_other_methods_and_nothing_is_kept(user, fish):
    user.click_tab("compare")
    table = user.page.views["compare"].table
    assert ([row.heading for row in table.rows], table.marked) == (["paper", "shape: Model 1", "combined"], [1])
    for row, method in zip(table.rows, ("paper", "shape", "combined"), strict=True):
        assert [bool(card.scene.graphics) for card in row.cards] == [True, True, True, method != "paper", True]
        drawn, (template,) = row.cards[-1].scene.graphics[-1], fish.model(method).templates
        np.testing.assert_allclose(np.vstack(drawn.strokes), np.vstack(template.shape.strokes()), atol=1e-6)
    assert len(user.session.project.models.all()) == 1


def test_the_outlines_of_the_training_boxes_are_those_that_were_learned_from(start, fish, tmp_path):
    user = start(fish.project(tmp_path, "combined"), page="learn")
    user.click_tab("outlines")
    view, history = user.page.views["outlines"], user.page.learner.history
    assert (view.boxes.gallery.count, "5 outlines by a person" in view.notes.text()) == (5, True)
    (ring, *_), card = view.boxes.gallery.card(0).scene.graphics[-1].strokes, view.boxes.gallery.card(0)
    assert card.detail == "by a person"
    assert overlaps(Box.around(ring), history.training_boxes[view.boxes.order[0]].box)[0, 0] > 0.9


def test_an_odd_box_is_pointed_out_until_it_is_gone(user):
    assert not user.page.odd_boxes.isVisible()
    user.press("Alt+1")
    user.draw((20, 20, 34, 32))
    user.press("Alt+2")
    odd = user.page.odd_boxes
    assert (odd.isVisible(), "shorter" in odd.advice.text()) == (True, True)
    user.click_row(odd.lines, 0)
    (selected,) = user.page.marks.selected
    assert selected.annotation.box.width == pytest.approx(14, abs=1)
    user.press("Del", "Alt+2")
    assert not odd.isVisible()


def test_modes_give_their_share_of_all_the_variance(user):
    user.click_tab("boxes")
    user.click_tab("modes")
    view, aligned = user.page.views["modes"], user.page.learner.history.deformation.aligned
    share = view.shape.variances.sum() / aligned.var(axis=0, ddof=1).sum()
    assert view.spectrum.value.text() == f"together {share:.0%}"


def test_modes_follow_their_sliders_the_examples_and_the_clock(user):
    user.click_tab("boxes")
    user.click_tab("modes")
    view = user.page.views["modes"]
    view.sliders[1].setValue(view.sliders[1].maximum())
    np.testing.assert_allclose(view.sheet.live[-1].points, view.shape.instance([0, 3]))
    example = view.shape.weights(user.page.learner.history.of_shape.deformation.aligned)[2]
    graph = view.plane.graph
    graph.repaint()
    user.click_on(graph, QPointF(*graph.axes.place(example[:2])[0]).toPoint())
    np.testing.assert_allclose(view.weights, example, atol=0.01)
    user.press("Space")
    wait_until(lambda: view.weights[0] > 0.5 and not view.weights[1:].any())


def test_a_model_file_opens_in_another_project(user, start, folder, choose, tmp_path):
    choose(tmp_path / "carp.shapemodel")
    user.pick_from_menu("export_model", "Model File")
    other = start(folder)
    other.drop(tmp_path / "carp.shapemodel")
    (stored,) = other.session.project.models.all()
    assert (stored.label, stored.name, other.page) == (LABEL, "carp", other.window.pages["detect"])
    other.press("Alt+2")
    assert other.page.views["modes"].isVisible()
    other.click_tab("parts")
    assert other.page.empty.title.text() == "This stage is not kept with the model"
    other.commands["delete_model"].trigger()
    assert not other.commands["export_model"].isEnabled()
