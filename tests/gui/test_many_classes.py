"""Two classes that look alike, so that each one's model finds the other's objects too."""

import json
from dataclasses import replace

import numpy as np
import pytest

from shapestudio.annotations import AnnotatedImage, Annotation, Category, DataSet
from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.io.model_file import load_models, save_models
from shapestudio.project import create_project
from shapestudio.settings import LearnSettings
from shapestudio.workflows.sketching import sketch_model
from shapestudio.workflows.synthetic import LABEL, fish_outline
from tests.gui.driver import wait_until, write_pictures


def as_class(image, label):
    return replace(image, annotations=tuple(replace(one, label=label) for one in image.annotations))


def open_project(start, tmp_path, *images):
    labels = dict.fromkeys(one.label for image in images for one in image.annotations)
    data = DataSet(images, tuple(labels), categories=(Category(LABEL, 17),))
    with create_project(tmp_path / "pond.shapestudio", data) as project:
        return start(project.path)


def on_the_fish(shapes, image):
    return [one.label for one in shapes if overlaps(one.box, image.boxes(LABEL)).max() > 0.5]


@pytest.fixture
def pond(start, fish, tmp_path):
    """Two images of fish, and a file of two classes that has been dropped on the window."""
    labels = (LABEL, "carp")
    models = [sketch_model([fish_outline(np.random.default_rng(seed))], name) for seed, name in enumerate(labels)]
    save_models(models, tmp_path / "both.shapemodel")
    user = open_project(start, tmp_path, *(replace(one, source_id=40 + place) for place, one in enumerate(fish.new)))
    user.drop(tmp_path / "both.shapemodel")
    return user


def test_a_file_of_many_classes_comes_in_and_goes_out_whole(pond, tmp_path, choose):
    assert sorted((one.label, one.name) for one in pond.session.project.models.all()) == [
        ("carp", "both"),
        (LABEL, "both"),
    ]
    choose(tmp_path / "out.shapemodel")
    pond.commands["export_models"].trigger()
    pond.settle()
    assert (tmp_path / "out.shapemodel").read_bytes() == (tmp_path / "both.shapemodel").read_bytes()
    assert [one.label for one in load_models(tmp_path / "out.shapemodel")] == [LABEL, "carp"]


def test_together_an_object_gets_the_label_that_scores_best(pond, fish):
    page, image = pond.page, fish.new[0]
    page.inspector.threshold.slider.setValue(5)
    (winner,) = on_the_fish([one.annotation for one in page.layer.objects], image)
    page.inspector.together.box.click()
    scores = {}
    for label in (LABEL, "carp"):
        pond.session.pick_class_named(label)
        pond.settle()
        scores[label] = max(one.score for one in page.searcher.found if on_the_fish([one], image) == [label])
    assert winner == max(scores, key=scores.get)

    pond.session.pick_class_named(min(scores, key=scores.get))
    page.inspector.together.box.click()
    pond.settle()
    inspected = page.searcher.inspected
    pond.click_row(page.inspector.results, 0)
    assert (pond.session.label, page.chosen.label) == (winner, winner)
    assert page.searcher.inspected is inspected
    pond.click_tab("annealing")
    assert page.stages.player.isVisible()


def test_exported_detections_keep_the_imported_ids(pond, tmp_path, choose):
    choose(tmp_path / "found.json")
    pond.page.inspector.threshold.slider.setValue(5)
    pond.pick_from_menu("export_detections", "COCO…")
    written = json.loads((tmp_path / "found.json").read_text())
    assert {one["image_id"] for one in written["annotations"]} == {40, 41}
    assert {one["name"]: one["id"] == 17 for one in written["categories"]} == {LABEL: True, "carp": False}


def test_together_only_the_winner_is_counted(pond):
    pond.press("Alt+4")
    pond.page.inspector.threshold.slider.setValue(5)
    pond.press("Ctrl+T")
    reading = pond.page.reading
    assert [row[0] for row in reading.report.tables[0].rows][:2] == [LABEL, "carp"]
    fish_missed, carp_alarms = reading.misses[0], reading.false_alarms[1]
    taken_for_carp = {one.image.name for one in carp_alarms if on_the_fish([one.shape], one.image)}
    assert taken_for_carp == {one.image.name for one in fish_missed}


def test_all_classes_are_learned_at_once_and_one_that_cannot_be_is_named(start, fish, tmp_path):
    write_pictures(tmp_path, "blank.png")
    fog = AnnotatedImage(tmp_path / "blank.png", "blank.png", (400, 300), (Annotation("fog", Box(50, 50, 150, 150)),))
    user = open_project(
        start, tmp_path, *fish.training[:2], fog, *(as_class(one, "carp") for one in fish.training[2:4])
    )
    user.press("Alt+2")
    user.page.form.show_settings(LearnSettings(method="shape"))
    user.press("Ctrl+Shift+L")
    assert sorted(one.label for one in user.session.project.models.all()) == ["carp", LABEL]
    assert user.notice.text.startswith("Learned 2 of 3 classes. fog: blank.png")
    assert user.page.views["modes"].isVisible()
    assert user.commands["together"].isChecked()


def test_proposals_come_from_every_class_and_give_an_object_one_label(start, fish, tmp_path):
    carp = [as_class(one, "carp") for one in (fish.new[1], *fish.training[3:])]
    unmarked = replace(fish.new[0], annotations=(), finished=False)
    boxed = (replace(one, finished=False) for one in (*fish.training[:3], *carp))
    user = open_project(start, tmp_path, unmarked, *boxed)
    user.session.narrow(unmarked.name, "All images")
    user.page.inspector.proposals.propose.click()
    wait_until(lambda: user.page.proposer.is_idle, 300)
    assert sorted(one.label for one in user.session.project.models.all()) == ["carp", LABEL]
    assert len(on_the_fish([mark.annotation for mark in user.page.marks.proposals], fish.new[0])) == 1
