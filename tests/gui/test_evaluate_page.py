import csv
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtTest import QTest

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box
from shapestudio.gui.controls import dialogs
from shapestudio.io.model_file import model_to_bytes
from shapestudio.project import create_project
from shapestudio.settings import LearnSettings
from shapestudio.workflows.evaluating import Entrant, evaluate_models
from shapestudio.workflows.learning import learn_class
from shapestudio.workflows.sketching import sketch_model
from shapestudio.workflows.synthetic import LABEL, draw_scene, fish_outline, write_scenes
from tests.gui.driver import LEFT

NOTHING_THERE = Annotation(LABEL, Box(2, 2, 14, 12))


def scenes(folder, count):
    return write_scenes(folder, {f"{seed}.png": draw_scene(seed, distractors=1) for seed in range(count)})


def project_file(path, data, **models):
    with create_project(path, data) as project:
        for name, model in models.items():
            project.models.add(LABEL, model_to_bytes(model), name=name)
    return path


def drawn_fish(seed):
    return sketch_model([fish_outline(np.random.default_rng(seed))], LABEL)


def show_tab(user, number):
    user.page.tabs.button(number).click()
    user.settle()


def export(user, choose, title, path):
    choose(path)
    next(one for one in user.commands["export_report"].menu().actions() if one.text().startswith(title)).trigger()
    user.settle()
    return path.read_text("utf-8-sig")


def test_models_are_compared_and_their_mistakes_open_in_the_detect_page(start, tmp_path, choose):
    data = scenes(tmp_path / "scenes", 2)
    # The second image's box is in the wrong place, which makes a miss and a false alarm.
    data = replace(data, images=(data.images[0], replace(data.images[1], annotations=(NOTHING_THERE,))))
    models = {"=first": drawn_fish(0), "<b>second": drawn_fish(1)}
    user = start(project_file(tmp_path / "fish.shapestudio", data, **models))
    user.press("Ctrl+T")
    page = user.page
    plots = [view.plot for view in page.report_view.plots]
    assert [plot.title for plot in plots] == ["PASCAL criterion", "20% criterion", "PASCAL criterion"]
    assert all([series.name for series in plot.series] == list(models) for plot in plots)
    headless = evaluate_models([Entrant("=first", models["=first"], LABEL)], user.session.project.data_set().images)
    assert page.reading.report.tables[0].rows[0] == headless["pascal"].report.tables[0].rows[0]
    shown = dict(zip(page.report_view.table.columns, page.report_view.table.rows[0], strict=True))
    assert (shown["missed"], shown["recall"]) == ("1", "50.0")

    figures = list(csv.DictReader(export(user, choose, "Figures", tmp_path / "figures.csv").splitlines()))
    assert [(row["model"], row["missed"]) for row in figures] == [("'=first", "1"), ("<b>second", "1")]
    assert "1.png,missed" in export(user, choose, "Mistakes", tmp_path / "mistakes.csv")
    assert "&lt;b&gt;second" in export(user, choose, "Plots as SVG", tmp_path / "plots.svg")

    show_tab(user, 2)
    assert "1.png" in [one.image.name for one in page.gallery.mistakes]
    page.inspector.threshold.slider.setValue(100)
    user.settle()
    assert page.empty.isVisible()
    assert page.empty.title.text() == "No false alarms"
    show_tab(user, 1)
    assert [one.image.name for one in page.gallery.mistakes] == ["1.png", "0.png"]
    tile = page.gallery.visualRect(page.gallery.model().index(0))
    QTest.mouseClick(page.gallery.viewport(), LEFT, pos=tile.center())
    assert user.page is user.window.pages["detect"]
    assert (user.image_name, user.session.current_model().name) == ("1.png", "=first")

    user.press("Alt+4")
    page.gallery.setCurrentIndex(page.gallery.model().index(1))
    page.gallery.setFocus()
    user.press("Return")
    assert user.image_name == "0.png"
    assert user.page.layer.objects[0].annotation.score == pytest.approx(page.gallery.mistakes[1].score)

    user.press("Alt+4")
    assert not page.stale.isVisible()
    user.session.edit(lambda project: project.add_objects(1, [NOTHING_THERE]))
    assert page.stale.isVisible()


def test_cross_validation_learns_as_the_current_model_was_learned(start, tmp_path):
    data = scenes(tmp_path / "scenes", 4)
    model = learn_class(data.images[:2], LABEL, settings=LearnSettings(method="window")).model
    user = start(project_file(tmp_path / "fish.shapestudio", data, boxes=model))
    user.press("Alt+4")
    page = user.page
    page.inspector.folds.setCurrentText("2 folds")
    user.press("Ctrl+Shift+T")
    [learning] = page.report_view.plots[2].plot.series
    assert learning.points[:, 0].tolist() == [1, 2]
    assert "From 1 to 2 boxes" in page.report_view.notes.text()
    # A window model draws no outlines.
    assert page.report_view.table.rows[0][-1] == "–"
    assert len(user.session.project.models.all()) == 1


def test_unfinished_images_count_no_false_alarms(start, tmp_path):
    data = scenes(tmp_path / "scenes", 1)
    data = replace(data, images=(replace(data.images[0], finished=False),))
    user = start(project_file(tmp_path / "fish.shapestudio", data, fish=drawn_fish(0)))
    user.press("Ctrl+T")
    assert "only recall is measured" in user.page.report_view.notes.text()
    show_tab(user, 2)
    assert "finished images" in user.page.empty.advice.text()


@pytest.mark.parametrize("boxes", [0, 1])
def test_too_little_to_evaluate_says_what_to_do(user, boxes):
    user.draw(*[(20, 20, 120, 100)] * boxes)
    user.press("Ctrl+T", "Ctrl+Shift+T")
    assert user.page.empty.title.text() == ("No model yet" if boxes else "Nothing to compare with yet")
    assert not user.commands["export_report"].isEnabled()
    assert not user.page.inspector.evaluate.isEnabled()
    if boxes:
        assert "at least two" in user.notice.text


def test_a_tick_outlasts_a_new_name_and_a_new_automatic_model(start, fish, tmp_path):
    user = start(fish.project(tmp_path, "shape"))
    models, data = user.session.project.models, model_to_bytes(fish.model("shape"))
    models.add(LABEL, data, automatic=True)
    user.press("Alt+4")
    for tick in user.page.inspector.ticks.values():
        tick.click()
    models.add(LABEL, data, automatic=True)
    models.rename(user.session.current_model().id, "renamed")
    assert [one.name for one in user.page.inspector.chosen] == ["Automatic"]


def test_a_mistake_of_a_deleted_model_says_that_another_is_shown(start, tmp_path):
    data = scenes(tmp_path / "scenes", 1)
    data = replace(data, images=(replace(data.images[0], annotations=(NOTHING_THERE,)),))
    user = start(project_file(tmp_path / "fish.shapestudio", data, first=drawn_fish(0), second=drawn_fish(1)))
    user.press("Ctrl+T")
    show_tab(user, 1)
    user.session.project.models.delete(user.page.inspector.chosen[0].id)
    user.page.gallery.clicked.emit(user.page.gallery.model().index(0))
    assert "not the model that was measured" in user.window.status.message.text()


def test_plots_are_not_saved_among_or_over_the_photographs(start, tmp_path, monkeypatch):
    data, suggested = scenes(tmp_path / "scenes", 1), []
    photograph = data.images[0].path
    before = photograph.read_bytes()
    user = start(project_file(photograph.with_name("fish.shapestudio"), data, fish=drawn_fish(0)))
    user.press("Ctrl+T")
    monkeypatch.setattr(dialogs, "ask_target", lambda parent, title, path, suffix: suggested.append(path) or photograph)
    user.pick_from_menu("export_report", "PNG")
    assert suggested == [tmp_path / "fish-plots.png"]
    assert ("would be overwritten" in user.notice.text, photograph.read_bytes()) == (True, before)


def test_a_wrong_box_and_a_missing_one_are_corrected_from_their_cards(start, tmp_path):
    data = scenes(tmp_path / "scenes", 2)
    true = data.images[1].annotations[0].box
    data = replace(data, images=(data.images[0], replace(data.images[1], annotations=(NOTHING_THERE,))))
    user = start(project_file(tmp_path / "fish.shapestudio", data, drawn=drawn_fish(0)))
    user.press("Ctrl+T")
    page, gallery = user.page, user.page.gallery
    show_tab(user, 1)
    gallery.customContextMenuRequested.emit(gallery.visualRect(gallery.model().index(0)).center())
    next(one for one in gallery.menu.actions() if one.text().startswith("Delete")).trigger()
    gallery.menu.close()
    assert (user.saved()["1.png"], gallery.card(0).title) == ([], "✓ Corrected")

    show_tab(user, 2)
    row = [one.image.name for one in gallery.mistakes].index("1.png")
    gallery.setCurrentIndex(gallery.model().index(row))
    gallery.setFocus()
    user.press("F")
    assert (user.image_name, user.window.fix_bar.settle.text()) == ("1.png", f"Add “{LABEL}”")
    user.press("Alt+Return", "Alt+Up")
    assert (user.page, gallery.card(row).title) == (page, "✓ Corrected")
    assert user.saved()["1.png"][0][1:] == pytest.approx(true, abs=0.15 * true.width)
