import json
import pickle
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

import shapestudio
from shapestudio import Annotation
from shapestudio.batch.remote import pack
from shapestudio.batch.tracing import Trace
from shapestudio.cli.commands import commands
from shapestudio.detection.outlines import outline_all
from shapestudio.features.analysed import AnalysedImage
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.masks import mask_to_polygons
from shapestudio.io.formats import read_annotations
from shapestudio.io.model_file import model_from_bytes, model_to_bytes
from shapestudio.networks.large.sam import Sam
from shapestudio.workflows.learning import learn_class
from shapestudio.workflows.outlining import outline_annotations, tracer_for
from shapestudio.workflows.synthetic import SyntheticImage, draw_scene, write_scenes
from tests.outlining.scenes import BLUE, RED, bar, box_of, disc, mask_of, overlap, picture


def run(*words):
    return CliRunner().invoke(commands, list(map(str, words)), catch_exceptions=False)


def mug(seed):
    """Its picture, its mask, and its handle's hole."""
    x, y = np.random.default_rng(seed).uniform((60, 40), (100, 70))
    body, handle = bar(x, y, x + 100, y + 120), disc(x + 115, y + 60, 38)
    hole = disc(x + 115, y + 60, 26) & ~body
    return picture(((body | handle) & ~hole, (BLUE, RED)[seed % 2]), seed=seed), (body | handle) & ~hole, hole


def taught(folder, annotate):
    scenes = {f"{seed}.png": SyntheticImage(mug(seed)[0], (annotate(*mug(seed)[1:]),)) for seed in range(3)}
    return model_from_bytes(model_to_bytes(learn_class(write_scenes(folder, scenes).images, "mug").model))


def drawn(mask, **more):
    return Annotation("mug", box_of(mask), mask_to_polygons(mask), **more)


def test_a_person_decides_whether_the_hole_belongs(tmp_path, networks):
    rgb, mask, hole = mug(7)
    for name, score, is_filled in (("drawn", None, True), ("traced", 0.9, False)):
        model = taught(tmp_path / name, lambda mask, hole, score=score: drawn(mask | hole, score=score))
        assert (model.networks.figure == Sam().name) == (networks == "large")
        (one,) = model.trace(rgb, [box_of(mask)])
        assert overlap(one, mask | hole if is_filled else mask) > 0.96


@pytest.mark.parametrize("belongs", [True, False])
def test_a_person_decides_whether_the_rider_belongs(tmp_path, networks, belongs):
    def ridden(seed):
        x, y, seat = np.random.default_rng(seed).uniform((50, 30, 25), (90, 50, 45))
        legs = bar(x, y + 90, x + 18, y + 160) | bar(x + 120, y + 90, x + 138, y + 160)
        horse = bar(x, y + 55, x + 150, y + 105) | bar(x + 125, y, x + 155, y + 80) | legs
        rider = (bar(x + seat, y + 22, x + seat + 34, y + 55) | disc(x + seat + 17, y + 16, 14)) & ~horse
        rgb = picture((horse, (150, 70, 30)), (rider, BLUE), seed=seed)
        return SyntheticImage(rgb, (drawn(horse | rider if belongs else horse),)), rider

    scenes = write_scenes(tmp_path, {f"{seed}.png": ridden(seed)[0] for seed in range(4)})
    scene, rider = ridden(9)
    (one,) = learn_class(scenes.images, "mug").model.trace(scene.rgb, [scene.objects[0].box])
    assert mask_of(one)[rider].mean() == pytest.approx(float(belongs), abs=0.25)


def test_a_person_decides_how_tightly_to_outline(tmp_path, networks):

    def thinner(mask):
        return cv2.erode(mask.view(np.uint8), np.ones((3, 3), np.uint8)) > 0

    model, (rgb, mask, _) = taught(tmp_path, lambda mask, _: replace(drawn(thinner(mask)), box=box_of(mask))), mug(7)
    (one,) = model.trace(rgb, [box_of(mask)])
    assert mask_of(one).sum() == pytest.approx(thinner(mask).sum(), abs=0.35 * (mask.sum() - thinner(mask).sum()))


def test_a_detection_has_the_box_that_the_annotator_would_draw(tmp_path, networks):
    model, (rgb, mask, _) = taught(tmp_path, lambda mask, _: Annotation("mug", box_of(mask).grown(6))), mug(7)
    assert model.style.tightness == 0
    found, true = model.detect(rgb)[0], box_of(mask)
    near, far = (true._replace(right=true.right - short, left=true.left - 6 - short) for short in (4, 14))
    near_one, far_one = (outline_all([(model, replace(found, box=box))], AnalysedImage(rgb))[0] for box in (near, far))
    assert min(overlap(near_one, mask), overlap(far_one, mask)) > 0.95
    assert [*found.box, *near_one.box] == pytest.approx([*true.grown(6)] * 2, abs=2.5)
    # So far from its box, an outline is more often that of a hidden object, which the locator boxes whole.
    assert [*far_one.box] == pytest.approx([*Box.around([far, true])], abs=0.5)


def test_a_crowd_keeps_its_poses(learned_fish):
    scene, model = draw_scene(41), learned_fish["combined"].model
    box, (height, width) = scene.objects[0].box, scene.rgb.shape[:2]
    shifts = [np.tile((column * width, row * height), 2) for row in range(3) for column in range(4)]
    boxes = [Annotation("fish", shapestudio.Box(*(box + shift))) for shift in shifts]
    crowd = outline_annotations(np.tile(scene.rgb, (3, 4, 1)), boxes, [model])
    (alone,) = outline_annotations(scene.rgb, boxes[:1], [model])
    for one, shift in zip(crowd, shifts, strict=True):
        assert np.linalg.norm(one.model_points - shift[:2] - alone.model_points, axis=1).mean() < 2
        assert one.details["mirrored"] == alone.details["mirrored"]


def test_the_large_networks_leave_a_plain_crowd_to_the_small_one(tmp_path, large_networks, monkeypatch):
    discs = [disc(30 + 50 * column, 40 + 50 * row, 14 + column) for row in range(3) for column in range(5)]
    rgb, boxes = picture((np.any(discs, axis=0), RED)), list(map(box_of, discs))
    scenes = write_scenes(tmp_path, {"0.png": SyntheticImage(rgb, tuple(Annotation("disc", box) for box in boxes))})
    model = shapestudio.Model(model_from_bytes(model_to_bytes(learn_class(scenes.images, "disc").model)))
    shown, encode = [], Sam.encode
    monkeypatch.setattr(Sam, "encode", lambda self, rgb: shown.append(rgb.shape) or encode(self, rgb))
    assert min(map(overlap, model.trace(rgb, boxes), discs)) > 0.93
    assert not shown
    assert overlap(model.trace(rgb, boxes[:1])[0], discs[0]) > 0.93
    assert len(shown) == 1


@pytest.fixture
def boxes_file(tmp_path, monkeypatch):
    """A mug with a click in its hole, and a box of another class."""
    monkeypatch.chdir(tmp_path)
    rgb, mask, hole = mug(0)
    write_scenes(tmp_path, {"0.png": SyntheticImage(rgb, ())})
    box = box_of(mask)
    record = {"image_id": 5, "bbox": [box.left, box.top, box.width, box.height]}
    annotations = [
        record | {"id": 1, "category_id": 1, "clicks": [[*box_of(hole).centre, 1]]},
        record | {"id": 2, "category_id": 2},
    ]
    categories = [{"id": 1, "name": "mug"}, {"id": 2, "name": "fish"}]
    coco = {"images": [{"id": 5, "file_name": "0.png"}], "annotations": annotations, "categories": categories}
    (tmp_path / "boxes.json").write_text(json.dumps(coco))
    return mask, hole


def traced(*words):
    assert run("trace", *words, "boxes.json", "-o", "out.json").exit_code == 0

    return read_annotations(Path("out.json")).images[0].annotations


def test_trace_needs_no_model_and_obeys_clicks(boxes_file, networks):
    (mask, _), (clicked, plain) = boxes_file, traced()
    assert overlap(plain, mask) > 0.95
    x, y, _ = clicked.clicks[0].astype(int)
    assert mask_of(clicked)[y, x] and not mask_of(plain)[y, x]
    assert mask_of(clicked)[mask].mean() > 0.97
    assert overlap(shapestudio.trace("boxes.json").images[0].annotations[1], mask_of(plain)) > 0.995


def test_a_model_serves_its_class_and_the_others_do_without(boxes_file, learned_fish):
    shapestudio.Model(learned_fish["combined"].model).save("fish.shapemodel")
    other, fish = traced("fish.shapemodel")
    assert other.polygons and other.pose is None and fish.pose is not None
    other, fish = traced("fish.shapemodel", "--class", "fish")
    assert fish.polygons and not other.polygons


def test_a_missing_network_says_how_to_get_it(boxes_file, learned_fish):
    shapestudio.Model(learned_fish["combined"].model.with_finder(Sam())).save("big.shapemodel")
    assert "sam2.1-hiera-tiny" in run("info", "big.shapemodel").stdout
    for words in (
        ("trace", "big.shapemodel", "boxes.json", "-o", "out.json"),
        ("detect", "big.shapemodel", "0.png", "-o", "out.json"),
        ("trace", "boxes.json", "--networks", "large", "-o", "out.json"),
        ("learn", "boxes.json", "--networks", "large", "-o", "out.shapemodel"),
    ):
        result = run(*words)
        assert (result.exit_code, len(result.stderr.splitlines())) == (1, 1)
        assert "shapestudio networks download" in result.stderr
    assert all(one.polygons for one in traced("big.shapemodel", "--networks", "small"))


def test_learn_mentions_the_other_networks_until_they_are_here(boxes_file, networks):
    result = run("learn", "boxes.json", "--class", "mug", "-o", "m.shapemodel")
    assert result.stderr.count("networks download") == (networks == "small")


def test_a_batch_knows_that_the_large_networks_ran(large_networks, learned_fish):

    for models in ({}, {"fish": learned_fish["combined"].model}):
        small, large = (Trace(tracer_for(models, size)) for size in ("small", "large"))
        assert small.identity() != large.identity() == pickle.loads(pack(large)).identity()
