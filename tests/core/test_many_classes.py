import os
from dataclasses import replace

import numpy as np
import pytest

from shapestudio.annotations import Annotation
from shapestudio.detection import search
from shapestudio.detection.combined.model import CombinedModel
from shapestudio.errors import InputError
from shapestudio.features import contours
from shapestudio.features.analysed import AnalysedImage
from shapestudio.features.frames import Frame, least_size
from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.io.model_file import model_from_bytes, model_to_bytes
from shapestudio.learning.examples import Example
from shapestudio.settings import DetectSettings, LearnSettings
from shapestudio.workflows import selecting
from shapestudio.workflows.converting import read_data_set
from shapestudio.workflows.learning import learn_again, learn_class, learn_classes
from shapestudio.workflows.synthetic import draw_scene, write_scenes
from tests.core.two_classes import LABELS, two_class_scene

WINDOW = LearnSettings(method="window")


@pytest.fixture
def analysed(monkeypatch):
    """The frames that the network sees, but for close-ups."""
    frames, analyse = [], contours.analyse_copy
    monkeypatch.setattr(
        contours, "analyse_copy", lambda rgb, frame, *rest: frames.append(frame) or analyse(rgb, frame, *rest)
    )
    return frames


@pytest.fixture(scope="module")
def models(two_classes):
    return two_classes.model.classes


def test_each_object_gets_its_class_its_points_and_its_pose(models):
    scene = two_class_scene(41)
    found = {one.label: one.annotation() for one in search.detect(models, scene.rgb)}
    for true in scene.objects:
        one, (model,) = found[true.label], (model for model in models if model.label == true.label)
        assert overlaps(true.box, one.box)[0, 0] > 0.8
        points = model.templates[0].shape.points
        assert one.model_points.shape == points.shape and true.box.grown(8).contains(one.model_points).all()
        placed = points @ one.pose[:, :2].T + one.pose[:, 2]
        assert np.linalg.norm(placed - one.model_points, axis=1).mean() < 0.03 * true.box.size


def test_the_pose_of_a_mirror_image_is_a_reflection(learned_fish):
    rgb, model = draw_scene(41, turn=0).rgb, learned_fish["combined"].model
    (plain,), (mirrored,) = model.detect(rgb), model.detect(rgb[:, ::-1].copy(), settings=DetectSettings(mirror=True))
    assert mirrored.pose == pytest.approx(plain.pose * [[-1], [1]] + [[0, 0, 480], [0, 0, 0]], abs=4)


def test_a_loser_is_never_outlined(learned_fish, monkeypatch):
    fish, outlined, request = learned_fish["combined"].model, [], CombinedModel.request
    monkeypatch.setattr(
        CombinedModel,
        "request",
        lambda self, *given, **more: outlined.append(self.label) or request(self, *given, **more),
    )
    carp = replace(fish, label="carp", scorer=fish.scorer.centred(0.5, 1))
    assert [one.label for one in search.detect([carp, fish], draw_scene(41).rgb)] == outlined == ["fish"]
    assert len(carp.detect(draw_scene(41).rgb)) == 1


def test_classes_of_about_one_size_share_their_tiles_and_find_what_they_would_alone(two_classes, analysed):
    models = [one.model for _, one in learn_classes(two_classes.data.images, LABELS, settings=WINDOW)]
    analysed.clear()
    small = [replace(model, least_size=least_size(share)) for model, share in zip(models, (0.06, 0.068), strict=True)]
    rgb, settings = two_class_scene(41).rgb, DetectSettings(min_score=0.3)
    together = search.detect(small, rgb, settings=settings)
    shared = list(analysed)
    alone = [one for model in small for one in model.detect(rgb, settings=settings)]
    assert analysed == 3 * shared and len(shared) > 1
    assert {(one.box, one.score) for one in together} == {(one.box, one.score) for one in alone} != set()


def test_an_analysed_image_remembers_within_its_bound(analysed):
    image, frames = (
        AnalysedImage(draw_scene(1).rgb, most_bytes=600_000),
        [Frame(Box(x, 0, x + 100, 100), 1.0) for x in (0, 100, 200)],
    )
    for frame in (*frames, replace(frames[2], smallest=50), frames[1], frames[0]):
        assert image.contours(frame).cells.frame == frame
    assert analysed == [*frames, frames[0]]


def test_classes_are_learned_from_one_analysis_and_as_they_would_be_alone(two_classes, analysed, monkeypatch):
    images = two_classes.data.images
    for image in images:
        os.utime(image.path, ns=(1, 1))
    together = {label: model_to_bytes(one.model) for label, one in learn_classes(images, LABELS, settings=WINDOW)}
    assert len(analysed) == len(images) * (1 + len(LABELS))
    monkeypatch.setattr(selecting, "MOST_AT_ONCE", (1, 1))
    assert {
        label: model_to_bytes(one.model) for label, one in learn_classes(images, LABELS, settings=WINDOW)
    } == together


def test_a_class_that_was_learned_among_others_is_learned_again_exactly(two_classes, models):
    images, stored = read_data_set(two_classes.boxes).images, model_from_bytes(model_to_bytes(models[1]))
    learned, is_same = learn_again(stored, images)
    assert (learned.model.label, learned.model.team, is_same) == (stored.label, models[0].team, True)


def test_a_class_that_fails_sinks_no_other(two_classes):
    first, *others = two_classes.data.images
    blank = Annotation("blank", Box(100, 400, 200, 460))
    images = [replace(first, annotations=(*first.annotations, blank)), *others]
    outcomes = dict(learn_classes(images, ["blank", "absent", "fish"], settings=WINDOW))
    assert [isinstance(one, InputError) for one in outcomes.values()] == [True, True, False]


def test_classes_that_are_boxed_on_the_same_place_do_not_compete(fish_boxes):
    images = [
        replace(one, annotations=(*one.annotations, replace(one.annotations[0], label="animal")))
        for one in fish_boxes.images[:3]
    ]
    models = [one.model for _, one in learn_classes(images, ["animal", "fish"])]
    assert sorted(one.label for one in search.detect(models, draw_scene(41).rgb)) == ["animal", "fish"]


@pytest.mark.parametrize("method", ["combined", "window"])
def test_crowds_and_difficult_objects_are_neither_learned_from_nor_background(tmp_path, method):
    scenes = {f"{seed}.png": draw_scene(seed, fish=3) for seed in range(5)}
    *images, only_a_crowd = write_scenes(tmp_path, scenes).images

    def shoal(annotations):
        return Annotation("fish", Box.around([one.box for one in annotations]), crowd=True)

    marked = [
        replace(one, annotations=(first, replace(second, attributes={"difficult": True}), shoal(rest or [second])))
        for one in images
        for first, second, *rest in [one.annotations]
    ]
    marked.append(replace(only_a_crowd, annotations=(shoal(only_a_crowd.annotations),)))
    model = learn_class(marked, "fish", settings=LearnSettings(method=method)).model
    assert (model.origin.boxes, model.origin.sources) == (4, tuple(one.name for one in images))
    if method == "combined":
        for scene in scenes.values():
            found = [one.box for one in model.detect(scene.rgb)]
            assert overlaps([one.box for one in scene.objects], found).max(axis=1).min() > 0.7


def test_a_window_inside_a_crowd_is_no_background():
    example = Example("a", (900, 900), None, None, [Box(600, 600, 800, 800)], [], True, None, [Box(0, 0, 500, 500)])
    windows = [Box(100, 100, 150, 150), Box(620, 620, 670, 670), Box(600, 100, 650, 150), Box(590, 590, 790, 790)]
    assert example.is_background(windows).tolist() == [False, True, True, False]
    assert example.is_clutter(windows).tolist() == [False, False, True, False]
