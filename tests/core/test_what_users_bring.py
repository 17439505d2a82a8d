"""Crowds, objects that touch and hide each other, slips of the hand, and classes that look alike."""

from dataclasses import replace

import numpy as np
import pytest
import skimage.data

from shapestudio.annotations import Annotation
from shapestudio.detection.search import detect
from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.io.model_file import model_to_bytes, models_from_bytes, models_to_bytes
from shapestudio.workflows.learning import learn_class, learn_classes
from shapestudio.workflows.synthetic import SyntheticImage, write_scenes
from tests.core.drawn import painted
from tests.core.heaps import rows, tray


def images_of(folder, scenes, **fields):
    data = write_scenes(folder, {f"{index}.png": scene for index, scene in enumerate(scenes)})
    return [replace(image, **fields) for image in data.images]


def hits_and_alarms(model, scene):
    """A detection counts for one object."""
    found = model.detect(scene.rgb)
    assert all(one.match is not None for one in found)
    overlap = overlaps([one.box for one in found], [one.box for one in scene.objects])
    hits = len(set(overlap.argmax(axis=1)[overlap.max(axis=1) > 0.6]))
    return hits, len(found) - hits


def apart(radius, teeth=0):
    return [tray(rows(3, 2, 190, start=120, shake=30, seed=seed), radius, teeth=teeth, seed=seed)[0] for seed in (1, 2)]


@pytest.mark.parametrize("box", [Box(132, 35, 179, 74), Box(21, 101, 72, 149)])
def test_any_one_coin_finds_all_coins(tmp_path, box):
    rgb = np.dstack([skimage.data.coins()] * 3)
    images = images_of(tmp_path, [SyntheticImage(rgb, (Annotation("fish", box),))], finished=False)
    boxes = [one.box for one in learn_class(images, "fish").model.detect(rgb)]
    columns_by_row = np.bincount([int(one.centre[1] // 78) for one in boxes])
    assert columns_by_row.tolist() == [6, 6, 6, 6]


def test_one_box_finds_a_sheet_of_a_hundred(tmp_path):
    sheet, _ = tray(rows(10, 10, 98, start=58, shake=5), 41, teeth=9, size=(1000, 1000))
    images = images_of(tmp_path, [replace(sheet, objects=sheet.objects[33:34])], finished=False)
    assert hits_and_alarms(learn_class(images, "fish").model, sheet) == (100, 0)


@pytest.mark.parametrize("diameter", [6, 11])
def test_spots_of_a_few_pixels_are_learned_and_found(tmp_path, diameter):
    def spots(seed):
        centres, (y, x) = rows(4, 3, 30, start=20, shake=6, seed=seed), np.mgrid[:100, :130] + 0.5
        nearest = np.min([np.hypot(x - one[0], y - one[1]) for one in centres], axis=0)
        grey = (
            30 + 150 * np.clip(diameter / 2 + 0.5 - nearest, 0, 1) + np.random.default_rng(seed).normal(0, 4, x.shape)
        )
        objects = tuple(Annotation("fish", Box.centred(*one, diameter, diameter)) for one in centres)
        return SyntheticImage(np.dstack([grey.astype(np.uint8)] * 3), objects)

    assert hits_and_alarms(learn_class(images_of(tmp_path, [spots(0)]), "fish").model, spots(1)) == (12, 0)


def test_unboxed_objects_in_a_finished_image_are_found_and_reported(tmp_path):
    sheet, _ = tray(rows(15, 15, 64, start=50, shake=5), 24, size=(1000, 1000))
    learned = learn_class(images_of(tmp_path, [replace(sheet, objects=sheet.objects[::47])]), "fish")
    assert hits_and_alarms(learned.model, sheet) == (225, 0)
    assert [note.startswith("0.png: many objects have no box") for note in learned.notes] == [True]


def test_washers_that_touch_are_found_and_a_stray_box_does_not_change_the_search(tmp_path):
    first, second = images_of(tmp_path, apart(42))
    stray = Annotation("fish", Box(5, 5, 19, 17))
    learned = learn_class([replace(first, annotations=(*first.annotations, stray)), second], "fish")
    assert ["0.png: the 14×12 box" in note for note in learned.notes] == [True]
    assert learned.model.origin.boxes == 12 and learned.model.least_size * 640 > 30
    assert hits_and_alarms(learned.model, tray(rows(5, 4, 83), 42)[0]) == (20, 0)


def test_gears_that_overlap_and_hide_each_other_are_found(tmp_path):
    model = learn_class(images_of(tmp_path, apart(48, teeth=12)), "fish").model
    hits, alarms = hits_and_alarms(model, tray(rows(5, 4, 78, shake=8), 48, teeth=12)[0])
    assert hits >= 16 and alarms <= 2
    below = rows(4, 3, 150)
    heap, shown = tray(np.r_[below, below + np.array([40, 12])], 48, teeth=12)
    hits, alarms = hits_and_alarms(model, heap)
    assert shown[:12].max() < 0.7 and hits >= 16 and alarms <= 2


def arrows(ways, seed):
    rng, arrow = (
        np.random.default_rng(seed),
        np.array([[-5, -1.5], [1, -1.5], [1, -4], [5, 0], [1, 4], [1, 1.5], [-5, 1.5]]),
    )
    places = rows(len(ways), 1, 150, start=95, shake=15, seed=seed)
    strokes = [place + arrow * (way, 1) * rng.uniform(7, 10) for place, way in zip(places, ways, strict=True)]
    objects = (
        Annotation("right" if way > 0 else "left", Box.around(one)) for one, way in zip(strokes, ways, strict=True)
    )
    return SyntheticImage(painted(strokes, (200, 640)), tuple(objects))


def test_classes_that_are_mirror_images_are_told_apart_and_share_one_recogniser(tmp_path):
    images = images_of(tmp_path, [arrows((1, -1, -1, 1), 0), arrows((-1, 1, 1, -1), 1)])
    models = [one.model for _, one in learn_classes(images, ["left", "right"])]
    stored = models_to_bytes(models)
    found = detect(models_from_bytes(stored), arrows((1, 1, -1, 1), 5).rgb)
    assert [one.label for one in sorted(found, key=lambda one: one.box)] == ["right", "right", "left", "right"]
    assert len(stored) < 1.3 * len(model_to_bytes(models[0]))


def test_a_rejected_proposal_teaches_the_next_model(tmp_path):
    def mixed(seed):
        places = rows(4, 3, 150, shake=10, seed=seed)
        washers, gears = tray(places[::2], 45, seed=seed)[0], tray(places[1::2], 45, teeth=24, seed=seed)[0]
        return SyntheticImage(np.maximum(washers.rgb, gears.rgb), washers.objects), gears.objects

    (scene, gears), (new, new_gears) = mixed(0), mixed(1)
    (image,) = images_of(tmp_path, [replace(scene, objects=scene.objects[:1])], finished=False)

    def gears_taken(image):
        model = learn_class([image], "fish").model
        assert hits_and_alarms(model, new)[0] == 6
        return hits_and_alarms(model, replace(new, objects=new_gears))[0]

    assert gears_taken(image) > 3
    assert gears_taken(replace(image, rejected=gears[:2])) == 0
