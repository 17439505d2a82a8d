from dataclasses import replace

import cv2
import numpy as np
import pytest

from shapestudio.detection.outlines import outline_all
from shapestudio.errors import InputError
from shapestudio.features.analysed import AnalysedImage
from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.settings import DetectSettings
from shapestudio.workflows.sketching import sketch_model
from shapestudio.workflows.synthetic import draw_scene, fish_outline
from tests.core.drawn import circle, outline_error


@pytest.fixture(scope="module")
def models(learned_fish):
    drawn = sketch_model([fish_outline(np.random.default_rng(3)) * 300], "fish")
    return {name: one.model for name, one in learned_fish.items()} | {"sketch": drawn}


@pytest.fixture(params=["shape", "combined", "sketch"])
def model(request, models):
    return models[request.param]


@pytest.mark.parametrize(("seed", "fish"), [(40, 0), (41, 1), (44, 2), (43, 3)])
def test_every_fish_and_nothing_else_is_outlined_at_the_default_threshold(model, seed, fish):
    scene = draw_scene(seed, fish=fish)
    found = model.detect(scene.rgb)
    assert len(found) == fish
    for true in scene.objects:
        one = found[overlaps(true.box, [one.box for one in found]).argmax()]
        assert overlaps(true.box, one.box)[0, 0] > 0.75
        assert outline_error(one.strokes, true.strokes) < (1 if model.kind == "combined" else 3.5)
        area = cv2.contourArea(true.polygons[0].astype(np.float32))
        assert [cv2.contourArea(ring.astype(np.float32)) for ring in one.polygons] == pytest.approx([area], rel=0.2)


def test_scores_lie_in_the_unit_interval_and_follow_from_their_terms(model):
    found = model.detect(draw_scene(41).rgb, settings=DetectSettings(min_score=0))
    scores = [one.score for one in found]
    assert scores == sorted(scores, reverse=True) == [model.scorer(one.terms) for one in found]
    assert 0 <= scores[-1] <= scores[0] <= 1


@pytest.mark.parametrize("shape", [(1, 1), (2, 700), (360, 480)])
def test_an_image_with_no_edges_has_no_detections(model, shape):
    assert model.detect(np.full((*shape, 3), 90, np.uint8), settings=DetectSettings(min_score=0)) == []


def test_the_result_does_not_depend_on_the_resolution(model):
    rgb = draw_scene(41).rgb
    (small,), (large,) = (
        model.detect(rgb),
        model.detect(cv2.resize(rgb, None, fx=5, fy=5, interpolation=cv2.INTER_CUBIC)),
    )
    assert np.divide(large.box, 5) == pytest.approx(small.box, abs=3)


def test_a_minimum_size_finds_a_small_object_in_a_large_photograph(model):
    scene, rgb = draw_scene(41), np.full((2400, 3600, 3), 120, np.uint8)
    rgb[1500:1860, 2000:2480] = scene.rgb
    (found,) = model.detect(rgb, settings=DetectSettings(min_size=110))
    assert overlaps(np.add(scene.objects[0].box, (2000, 1500) * 2), found.box)[0, 0] > 0.7


def test_a_mirror_image_and_a_turned_object_are_found_on_request(model):
    rgb = draw_scene(41, turn=0).rgb
    mirrored, turned = rgb[:, ::-1].copy(), np.rot90(rgb, -1).copy()
    asked = model.detect(turned, settings=DetectSettings(rotation=100))[0]
    # Eight boxes do not prove to a combined model that its class is always upright, so it only doubts a turned one.
    assert all(model.kind == "combined" and one.score < asked.score - 0.2 for one in model.detect(turned))
    assert model.detect(mirrored, settings=DetectSettings(mirror=True))[0].details["mirrored"]
    assert asked.details["angle"] == pytest.approx(90, abs=8)


def test_proposals_alone_give_rough_boxes_and_no_outlines(model):
    scene = draw_scene(41)
    best = model.detect(scene.rgb, settings=DetectSettings(matching=False, min_score=0))[0]
    assert overlaps(scene.objects[0].box, best.box)[0, 0] > 0.5
    assert (best.strokes, best.match) == ((), None)


def test_tracing_keeps_the_box_and_finds_the_outline(model):
    scene = draw_scene(42, fish=2)
    for true, one in zip(scene.objects, model.trace(scene.rgb, [true.box for true in scene.objects]), strict=True):
        assert one.box == true.box
        assert outline_error(one.strokes, true.strokes) < (1 if model.kind == "combined" else 3.5)


@pytest.mark.parametrize(
    "box", [Box(-40, -40, 30, 20), Box(10, 10, 11, 300), Box(5, 5, 6, 6), Box(-900, -900, 900, 900)]
)
def test_any_box_that_touches_the_image_gets_an_outline_inside_it(model, box):
    (one,) = model.trace(draw_scene(41).rgb, [box])
    assert Box(0, 0, 480, 360).contains(np.concatenate(one.strokes)).all()


def test_a_box_outside_the_image_is_refused(model):
    with pytest.raises(InputError, match="covers nothing"):
        model.trace(draw_scene(41).rgb, [Box(500, 0, 600, 50)])


@pytest.mark.parametrize(
    ("strokes", "cause"),
    [
        ([], "blank"),
        ([np.array([[0, 0], [90, 40]])], "no bend"),
        ([circle(0, 0, r) for r in range(50, 100)], "too many lines"),
    ],
)
def test_a_hopeless_sketch_says_why(strokes, cause):
    with pytest.raises(InputError, match=cause):
        sketch_model(strokes, "thing")


def test_an_outline_may_lead_beyond_a_box_that_ends_short(models):
    scene, model = draw_scene(41), models["combined"]
    (found,), true = model.detect(scene.rgb), scene.objects[0].box
    short = replace(found, box=true._replace(right=true.right - 0.045 * true.size))
    (outlined,) = outline_all([(model, short)], AnalysedImage(scene.rgb))
    assert outlined.box.right == pytest.approx(true.right, abs=2)
    assert outlined.box.contains(np.concatenate(outlined.polygons)).all()


def test_a_plain_drawing_has_to_fit_better_than_an_intricate_one(models):
    slab = sketch_model([Box(0, 0, 60, 200).corners[[0, 1, 2, 3, 0]]], "slab")
    assert slab.scorer.bias < models["sketch"].scorer.bias - 1
