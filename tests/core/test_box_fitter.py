"""Moving a rough box onto its object."""

import numpy as np
import pytest

from shapestudio.geometry.boxes import Box, overlaps
from shapestudio.learning.recognition.box_fitter_training import train_box_fitter
from shapestudio.networks.objects import OBJECT_NETWORK
from shapestudio.progress import silent
from shapestudio.recognition.box_fitter import profiles
from shapestudio.recognition.looks import DINO
from shapestudio.recognition.reductions import Reductions
from shapestudio.workflows.photographs import load_photograph
from shapestudio.workflows.synthetic import draw_scene, write_scenes


@pytest.fixture(scope="module")
def photographs(tmp_path_factory):
    data = write_scenes(tmp_path_factory.mktemp("fish"), {f"{seed}.png": draw_scene(seed) for seed in range(6)})
    return [load_photograph(image, {"fish": image.boxes("fish")}, ["fish"]) for image in data.images]


def test_each_profile_runs_inward_from_its_side():
    shares = np.zeros((5, 5))
    shares[0:3, 1:5] = 1
    expected = [[0, 1, 1, 1, 1], [1, 1, 1, 0, 0], [1, 1, 1, 1, 0], [0, 0, 1, 1, 1]]
    np.testing.assert_allclose(profiles(shares), expected, atol=0.01)


@pytest.mark.parametrize("size", ["small", "large"])
def test_rough_boxes_in_new_scenes_come_nearer_to_their_objects(photographs, size, request):
    rng, network = np.random.default_rng(0), OBJECT_NETWORK.name
    if size == "large":
        request.getfixturevalue("large_networks")
        network = DINO
    fitter, before, after = train_box_fitter(photographs, network, rng, silent), [], []
    for scene in map(draw_scene, range(50, 60)):
        true = scene.objects[0].box
        rough = Box(*(true + rng.choice([-0.15, 0.15], 4) * ((true.width, true.height) * 2)))
        before.append(overlaps(true, rough))
        after.append(overlaps(true, fitter(Reductions(scene.rgb), rough)))
    assert np.mean(after) > np.mean(before) + 0.1


def test_one_object_teaches_no_box_fitter(photographs):
    assert train_box_fitter(photographs[:1], OBJECT_NETWORK.name, np.random.default_rng(0), silent) is None
