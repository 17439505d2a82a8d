import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from shapestudio.annotations import Annotation
from shapestudio.cli.commands import commands
from shapestudio.errors import Cancelled, InputError
from shapestudio.evaluation.measures import measure
from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.io.formats import write_annotations
from shapestudio.io.images import read_image
from shapestudio.io.model_file import model_from_bytes, model_to_bytes
from shapestudio.settings import DetectSettings, LearnSettings
from shapestudio.workflows.learning import learn_class
from shapestudio.workflows.synthetic import LABEL, SyntheticImage, draw_scene, write_scenes

WINDOW = LearnSettings(method="window")


@pytest.fixture(scope="module")
def training(tmp_path_factory):
    scenes = {f"{seed}.png": draw_scene(seed, fish=int(seed < 14)) for seed in range(18)}
    return write_scenes(tmp_path_factory.mktemp("training"), scenes)


@pytest.fixture(scope="module")
def unseen(tmp_path_factory):
    scenes = {f"{seed}.png": draw_scene(seed, fish=int(seed < 108)) for seed in range(100, 110)}
    return write_scenes(tmp_path_factory.mktemp("unseen"), scenes).images


@pytest.fixture(scope="module")
def learned(training):
    return learn_class(training.images, LABEL, settings=WINDOW)


def scored(model, images):
    everything = DetectSettings(min_score=0)
    found = [[one.annotation(LABEL) for one in model.detect(read_image(one), settings=everything)] for one in images]
    return measure(zip(images, found, strict=True), LABEL)


def test_it_finds_unseen_objects_at_the_default_threshold(learned, unseen):
    evaluation = scored(learned.model, unseen)
    assert evaluation.at(0.5).f1 >= 0.75
    assert all(0 <= one.score <= 1 and not one.detection.strokes for one in evaluation.findings)


@pytest.mark.parametrize("k", [1, 3, 4])
def test_every_k_learns(training, unseen, k):
    model = learn_class(training.images, LABEL, settings=replace(WINDOW, k=k, tiles=12)).model
    assert model.codebook.types.shape[1] == 4 * k - 2
    assert 10 <= model.facts()["tiles"] <= 15
    assert scored(model, unseen).detection_rate() >= 0.5


def test_it_learns_without_any_trusted_negative(training, unseen):
    images = [replace(one, finished=False) for one in training.images[:8]]
    assert scored(learn_class(images, LABEL, settings=WINDOW).model, unseen).detection_rate() >= 0.75


def test_unboxed_objects_in_unfinished_images_are_not_learned_as_background(tmp_path):
    data = write_scenes(tmp_path, {f"{seed}.png": draw_scene(seed, fish=2) for seed in range(200, 210)})
    rates = {}
    for finished in (True, False):
        partly = [replace(one, annotations=one.annotations[:1], finished=finished) for one in data.images]
        rates[finished] = scored(learn_class(partly, LABEL, settings=WINDOW).model, data.images).at(0.5).recall
    assert rates[False] > rates[True]


def test_one_picture_cropped_to_its_object_is_enough(tmp_path):
    scene = draw_scene(3)
    left, top, right, bottom = np.round(scene.objects[0].box.grown(3)).astype(int)
    crop = SyntheticImage(
        scene.rgb[top:bottom, left:right], (Annotation(LABEL, Box(3, 3, right - left - 3, bottom - top - 3)),)
    )
    model = learn_class(write_scenes(tmp_path, {"crop.png": crop}).images, LABEL, settings=WINDOW).model
    best = model.detect(scene.rgb, settings=DetectSettings(min_score=0))[0]
    assert overlaps(best.box, scene.objects[0].box) > 0.5


def test_blank_boxes_are_refused(tmp_path):
    blank = SyntheticImage(np.full((360, 480, 3), 128, np.uint8), (Annotation(LABEL, Box(50, 50, 200, 150)),))
    with pytest.raises(InputError, match=r"blank\.png"):
        learn_class(write_scenes(tmp_path, {"blank.png": blank}).images, LABEL, settings=WINDOW)


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (200, 200)])
def test_blank_images_hold_nothing(learned, shape):
    assert learned.model.detect(np.full((*shape, 3), 128, np.uint8), settings=DetectSettings(min_score=0)) == []


def test_the_score_maps_peak_on_the_object(learned, unseen):
    maps = learned.model.inspect(read_image(unseen[0])).searches[0].maps
    best = max(maps, key=lambda one: one.values.max())
    row, column = np.unravel_index(best.values.argmax(), best.values.shape)
    assert unseen[0].annotations[0].box.contains(np.add(best.origin, np.multiply(best.cell, (column, row))))


def test_a_given_box_scores_higher_on_the_object(learned, unseen):
    box = unseen[0].annotations[0].box
    on, beside = learned.model.trace(read_image(unseen[0]), [box, box.grown(-0.3 * box.height)])
    assert on.box == box
    assert on.score > beside.score


def test_the_strongest_kas_lie_in_their_tiles(learned):
    model = learned.model
    strongest = model.strongest()
    assert len({(one.row, one.column) for one in strongest}) == len(model.tiling)
    assert strongest[0].weight == model.weights.max()
    for one in strongest:
        assert one.weight == model.weights[one.row, one.column].max()
        assert one.tile.grown(1e-6).contains(one.segments).all()
    np.testing.assert_array_equal(model.drawing()[:2], strongest[0].segments)
    assert learned.record.model is model
    assert learned.record.negatives[-1] > learned.record.negatives[0]


def test_learning_repeats_and_survives_a_file(training, learned, unseen):
    stored = model_to_bytes(learned.model)
    assert model_to_bytes(learn_class(training.images, LABEL, settings=WINDOW).model) == stored
    before, after = (one.detect(read_image(unseen[0])) for one in (learned.model, model_from_bytes(stored)))
    assert [(one.box, one.score) for one in before] == [(one.box, one.score) for one in after] != []


@pytest.mark.parametrize(
    ("field", "damage"),
    [
        ("weights", lambda weights: weights[:, 1:]),
        ("weights", lambda weights: weights.astype(np.int32)),
        ("codebook", lambda codebook: replace(codebook, types=codebook.types[:, :5])),
        ("codebook", lambda codebook: replace(codebook, types=0 * codebook.types)),
        ("codebook", lambda codebook: replace(codebook, threshold=0.0)),
        ("scorer", lambda scorer: replace(scorer, weights={"other": 1.0})),
    ],
)
def test_a_damaged_file_is_refused(learned, field, damage):
    model = replace(learned.model)
    object.__setattr__(model, field, damage(getattr(model, field)))
    with pytest.raises(InputError, match="damaged"):
        model_from_bytes(model_to_bytes(model))


def test_learning_is_cancelled_through_progress(training):
    def cancel(step):
        if step.stage == "Finding hard negatives":
            raise Cancelled

    with pytest.raises(Cancelled):
        learn_class(training.images, LABEL, settings=WINDOW, progress=cancel)


def test_the_commands_give_boxes_only(training, unseen, tmp_path):
    write_annotations(training, "coco", tmp_path / "boxes.json")
    model, found = tmp_path / "fish.shapemodel", tmp_path / "found.json"
    for words in (
        ["learn", tmp_path / "boxes.json", "--method", "window", "--k", 2, "--tiles", 20, "-o", model],
        ["detect", model, unseen[0].path, "-o", found],
    ):
        assert CliRunner().invoke(commands, list(map(str, words))).exit_code == 0
    first = json.loads(found.read_text())["annotations"][0]
    assert first["segmentation"] == first["outline"] == []
    assert first["score"] >= 0.5
