from dataclasses import replace

import numpy as np
import pytest

from shapestudio.annotations import Annotation
from shapestudio.errors import Cancelled, InputError
from shapestudio.geometry import strokes as curves
from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.geometry.placement import Placement
from shapestudio.io.model_file import model_to_bytes
from shapestudio.learning import combined_method
from shapestudio.learning.grouping import find_views
from shapestudio.settings import LearnSettings
from shapestudio.workflows.learning import learn_class
from shapestudio.workflows.synthetic import SyntheticImage, draw_scene, fish_outline, write_scenes
from tests.core.drawn import circle, gap, outline_error, painted

METHODS = ["shape", "combined"]


def learn_scenes(folder, scenes, **settings):
    data = write_scenes(folder, {f"{i}.png": scene for i, scene in enumerate(scenes)})
    return learn_class(data.images, "fish", settings=LearnSettings(**settings))


def found_share(model, scenes):
    best = [
        overlaps([one.box for one in scene.objects], [one.box for one in model.detect(scene.rgb)]).max(
            axis=1, initial=0
        )
        for scene in scenes
    ]
    return np.mean(np.concatenate(best) > 0.7)


def test_the_learned_shape_is_one_closed_fish(learned_fish, fish_boxes):
    (stroke,) = learned_fish["shape"].model.drawing()
    assert curves.is_closed(stroke)
    for image, match in zip(fish_boxes.images, learned_fish["shape"].record.deformation.matches, strict=True):
        assert outline_error(match.shape.strokes(match.points), image.annotations[0].strokes) < 3


def test_the_confident_parts_and_the_assembly_lie_on_the_object(learned_fish):
    record, drawing = learned_fish["shape"].record, learned_fish["shape"].model.drawing()
    assert np.median(gap(record.voting.parts.locations[:20], drawing)) < 0.08
    assert np.median(gap(np.concatenate(record.assembly.strokes), drawing)) < 0.04
    assert record.assembly.connectedness == pytest.approx(record.assembly.connectedness.T)
    assert record.refinements[0].dropped.mean() > 0.1


def test_the_modes_hold_most_of_the_variance(learned_fish):
    deformation = learned_fish["shape"].record.deformation
    total = deformation.aligned.var(axis=0, ddof=1).sum()
    assert deformation.shape.variances[:-1].sum() < 0.95 * total <= deformation.shape.variances.sum()


def test_the_ablations_change_their_own_stage(learned_fish, fish_boxes):
    plain = learn_class(
        fish_boxes.images, "fish", settings=LearnSettings(method="shape", assembly=False, deformation=False)
    )
    occurrences, chosen = plain.record.assembly.occurrences, plain.record.assembly.chosen
    for one in chosen:
        assert (
            occurrences.confidences[one] == occurrences.confidences[occurrences.parts == occurrences.parts[one]].max()
        )
    assert len(set(learned_fish["shape"].record.assembly.stroke_boxes)) < len(set(plain.record.assembly.stroke_boxes))
    assert plain.model.facts()["modes"] == 0


@pytest.mark.parametrize("method", METHODS)
def test_one_box_is_enough(tmp_path, method):
    model = learn_scenes(tmp_path, [draw_scene(1)], method=method).model
    assert found_share(model, [draw_scene(seed) for seed in range(50, 54)]) >= 0.75


@pytest.mark.parametrize("method", METHODS)
def test_boxes_on_blank_pictures_are_refused(tmp_path, method):
    blank = SyntheticImage(np.full((360, 480, 3), 200, np.uint8), (Annotation("fish", Box(50, 50, 200, 150)),))
    with pytest.raises(InputError, match=r"0\.png: the boxes hold no edges"):
        learn_scenes(tmp_path, [blank, blank], method=method)


def test_a_view_without_edges_is_left_out(tmp_path, monkeypatch):
    blank = SyntheticImage(np.full((360, 480, 3), 200, np.uint8), (Annotation("fish", Box(50, 50, 200, 150)),))

    def by_image(boxes, progress):
        return [find_views([one], progress)[0] for one in boxes]

    monkeypatch.setattr(combined_method, "find_views", by_image)
    learned = learn_scenes(tmp_path, [blank, draw_scene(1)], method="combined")
    assert len(learned.model.views) == len(learned.record.views) == 1
    assert found_share(learned.model, [draw_scene(seed) for seed in range(50, 54)]) >= 0.75


def test_the_same_boxes_give_the_same_model_on_any_number_of_cores(learned_fish, fish_boxes, monkeypatch):
    monkeypatch.setattr("shapestudio.parallel.default_workers", lambda: 5)
    assert model_to_bytes(learn_class(fish_boxes.images, "fish").model) == model_to_bytes(
        learned_fish["combined"].model
    )


def test_an_unreadable_image_is_named_and_the_rest_are_learned(fish_boxes, tmp_path):
    (tmp_path / "empty.png").touch()
    learned = learn_class([replace(fish_boxes.images[0], path=tmp_path / "empty.png"), *fish_boxes.images[1:3]], "fish")
    assert learned.model.origin.boxes == 2
    assert ["empty.png" in line for line in learned.skipped] == [True]


def test_progress_cancels_learning(fish_boxes):
    stages = []

    def watch(step):
        stages.append(step.stage)
        if step.stage == "Matching back":
            raise Cancelled

    with pytest.raises(Cancelled):
        learn_class(fish_boxes.images, "fish", progress=watch)
    assert stages.index("Matching back") == len(stages) - 1


def test_boxes_that_all_face_one_way_make_one_plain_view(learned_fish):
    assert learned_fish["combined"].model.facts().items() >= {"views": 1, "either way": False, "rotation": 0}.items()


def test_mirror_images_are_found_out(tmp_path):
    scenes = [draw_scene(seed) for seed in range(8)]
    for i in (1, 4, 6):
        (left, top, right, bottom), rgb = scenes[i].objects[0].box, scenes[i].rgb[:, ::-1]
        scenes[i] = SyntheticImage(rgb, (Annotation("fish", Box(480 - right, top, 480 - left, bottom)),))
    learned = learn_scenes(tmp_path, scenes)
    assert [i for i, member in enumerate(learned.record.views[0].members) if member.mirrored] == [1, 4, 6]
    new = draw_scene(60).rgb
    assert [learned.model.detect(one)[0].details["mirrored"] for one in (new, new[:, ::-1].copy())] == [False, True]


def test_rotations_are_found_out(tmp_path):
    model = learn_scenes(tmp_path, [draw_scene(seed, turn=3) for seed in range(8)]).model
    assert model.facts()["rotation"] == 180
    assert found_share(model, [draw_scene(seed, turn=3) for seed in range(50, 60)]) >= 0.9
    level = draw_scene(61, turn=0).rgb
    before, after = (model.detect(one)[0].details["angle"] for one in (level, np.rot90(level, -1).copy()))
    assert (after - before) % 360 == pytest.approx(90, abs=6)


def test_two_views_get_a_shape_each(tmp_path):
    rng = np.random.default_rng(0)
    tall = np.array([[-0.3, 0.6], [0.3, 0.6], [0, -0.6], [-0.3, 0.6]])
    kinds = [tall, circle(0, 0, 0.5) * (1.3, 0.7)]

    def scene(kind):
        stroke = Placement(*rng.uniform(150, 220, 2), rng.uniform(110, 170)).to_image(kinds[kind])
        return SyntheticImage(
            painted([stroke], (360, 480), rng.uniform(0, 150, 3).tolist()),
            (Annotation("fish", Box.around(stroke), (), (stroke,)),),
        )

    learned = learn_scenes(tmp_path, [scene(i % 2) for i in range(16)])
    assert sorted(sorted({int(one.source[:-4]) % 2 for one in view.members}) for view in learned.record.views) == [
        [0],
        [1],
    ]
    news = [scene(0), scene(1)]
    found = [learned.model.detect(one.rgb)[0] for one in news]
    assert sorted(one.details["view"] for one in found) == [0, 1]
    assert max(outline_error(one.strokes, new.objects[0].strokes) for one, new in zip(found, news, strict=True)) < 1.2


def test_objects_without_a_box_in_unfinished_images_are_not_learned_as_background(tmp_path):
    data = write_scenes(tmp_path, {f"{seed}.png": draw_scene(seed, fish=3) for seed in range(5)})
    begun = [replace(image, annotations=image.annotations[:1], finished=False) for image in data.images]
    assert found_share(learn_class(begun, "fish").model, [draw_scene(seed, fish=3) for seed in (0, 1, 50, 51)]) == 1


def crowd(seed, side, across, down):
    """Small fish in rows on a plain tray."""
    rng = np.random.default_rng(seed)
    places = [(x + 0.5, y + 0.5) for x in range(across) for y in range(down)]
    step = 1200 / across, 900 / down
    strokes = [
        Placement(*np.multiply(place, step), side * rng.uniform(0.9, 1.1)).to_image(fish_outline(rng))
        for place in places
    ]
    return SyntheticImage(painted(strokes, (900, 1200)), tuple(Annotation("fish", Box.around(one)) for one in strokes))


@pytest.mark.parametrize("method", METHODS)
def test_very_small_training_boxes_make_the_search_finer(tmp_path, method):
    model = learn_scenes(tmp_path, [crowd(seed, 45, 2, 2) for seed in range(2)], method=method).model
    new = crowd(9, 45, 3, 2)
    assert found_share(model, [new]) == 1
    assert len(model.detect(new.rgb)) == 6


@pytest.mark.parametrize(("method", "rows"), [("shape", 6), ("combined", 8)])
def test_a_crowd_of_more_objects_than_the_usual_candidates_is_found(tmp_path, method, rows):
    model = learn_scenes(tmp_path, [crowd(seed, 1000 / rows, 2, 2) for seed in range(2)], method=method).model
    assert found_share(model, [crowd(9, 1000 / rows, rows, rows)]) > 0.95


def test_the_window_detector_finds_all_of_a_crowd(tmp_path):
    model = learn_scenes(tmp_path, [crowd(seed, 200, 2, 2) for seed in range(2)], method="window").model
    scene = crowd(9, 200, 5, 5)
    found = [one.box for one in model.detect(scene.rgb)]
    assert overlaps([one.box for one in scene.objects], found).max(axis=1).min() > 0.5
