import cv2
import numpy as np
import pytest

from shapestudio.features.frames import Frame
from shapestudio.geometry.boxes import Box
from shapestudio.learning.recognition.photographs import filled
from shapestudio.networks.looks import LOOKS_NETWORK
from shapestudio.networks.objects import CHANNELS, OBJECT_NETWORK
from shapestudio.outlining.rough import rough_rings
from shapestudio.recognition.levels import SEEN, searched_pixels
from shapestudio.recognition.reductions import Reductions
from shapestudio.workflows.synthetic import draw_scene


@pytest.mark.parametrize("pixel", [0.5, 1, 1.5, 2, 2.83, 5.66, 11.3])
def test_a_level_shows_a_spot_where_its_frame_says(pixel):
    rgb, frame = np.zeros((900, 1200, 3), np.uint8), Frame(Box(96, 48, 1200, 900), pixel)
    rgb[600:680, 900:980] = 255
    moments = cv2.moments(Reductions(rgb).cut(frame)[..., 0])
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"] + 0.5
    assert frame.to_image(centre) == pytest.approx((940, 640), abs=0.25 * max(pixel, 1))


def test_the_levels_show_every_length_from_the_least_to_the_whole_image():
    rng = np.random.default_rng(0)
    for width, height, least, room in rng.uniform((300, 300, 0.02, 1), (4000, 4000, 0.5, 2), (300, 4)):
        size, possible = (int(width), int(height)), max(least * max(width, height), 12)
        pixels, needed = searched_pixels(size, room * possible, possible)
        assert SEEN[0] * pixels[-1] <= possible and SEEN[0] * pixels[needed - 1] <= room * possible
        assert all(1.4 < step < 2.01 for step in np.divide(pixels[:-1], pixels[1:]) if pixels[-1] > 0.5)


@pytest.mark.parametrize(
    ("possible", "finest", "needed"), [(200, 2, 4), (60, 2, 4), (30, 1.41, 4), (20, 1, 4), (10, 0.5, 5)]
)
def test_the_finest_level_is_little_finer_than_the_least_object_needs(possible, finest, needed):
    pixels, count = searched_pixels((512, 384), 2 * possible, possible)
    assert (pixels[-1], count) == (pytest.approx(finest, abs=0.01), needed)


@pytest.mark.parametrize(("size", "cells"), [((1, 1), (1, 1)), ((40, 41), (5, 6)), ((200, 17), (25, 3))])
def test_the_object_network_gives_a_cell_for_every_eight_pixels_begun(size, cells):
    assert OBJECT_NETWORK.run(np.zeros((*size, 3), np.uint8)).shape == (*cells, CHANNELS)


def test_a_close_up_is_described_alike_in_any_company():
    close_ups = [cv2.resize(draw_scene(seed).rgb, (LOOKS_NETWORK.side,) * 2) for seed in range(3)]
    together = LOOKS_NETWORK.run(close_ups)
    assert together.shape == (3, sum(LOOKS_NETWORK.lengths))
    assert LOOKS_NETWORK.run(close_ups[1:2])[0] == pytest.approx(together[1], abs=1e-4)
    assert np.abs(together[0] - together[1]).mean() > 0.1


def test_a_rough_outline_covers_its_object():
    scene = draw_scene(41)
    (fish,) = scene.objects
    rough = rough_rings(scene.rgb, fish.box, np.array([fish.box]))
    found, true = (filled(rings, scene.rgb.shape[:2]) > 0 for rings in (rough, fish.polygons))
    assert (found & true).sum() / (found | true).sum() > 0.85
