"""Matches and polygons of parts whose place and area are known."""

import numpy as np
import pytest

from shapestudio.annotations import Annotation
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.masks import ring_area
from shapestudio.geometry.silhouettes import closing_lines, find_holes, silhouette
from shapestudio.io.model_file import model_from_bytes, model_to_bytes
from shapestudio.learning.drawings import model_from_strokes
from shapestudio.settings import LearnSettings
from shapestudio.workflows.learning import learn_class
from shapestudio.workflows.synthetic import SyntheticImage, write_scenes
from tests.core.drawn import circle


def washer(size, centre, radius):
    """Its hole has half its radius."""
    y, x = np.indices(size[::-1]) + 0.5
    apart = np.hypot(x - centre[0], y - centre[1])
    metal = np.clip(np.minimum(radius - apart, apart - radius / 2) + 0.5, 0, 1)[..., None]
    return (metal * (70, 80, 110) + (1 - metal) * (215, 205, 190)).astype(np.uint8)


@pytest.fixture(scope="module", params=["sketch", "shape", "paper"])
def model(request, tmp_path_factory):
    if request.param == "sketch":
        made = model_from_strokes([circle(0, 0, 2), circle(0, 0, 1)], "washer", "washer.svg")
    else:
        scenes = {
            f"{r}.png": SyntheticImage(
                washer((320, 240), (160, 120), r), (Annotation("washer", Box.centred(160, 120, 2 * r, 2 * r)),)
            )
            for r in (50, 61, 72, 83)
        }
        images = write_scenes(tmp_path_factory.mktemp("washers"), scenes).images
        made = learn_class(images, "washer", settings=LearnSettings(method=request.param)).model
    return model_from_bytes(model_to_bytes(made))


@pytest.mark.parametrize("zoom", [1, 2])
def test_a_washer_is_found_in_its_place_and_with_its_hole(model, zoom):
    centre, radius = zoom * np.array([500.3, 410.6]), zoom * 150
    found = model.detect(washer((1024 * zoom, 800 * zoom), centre, radius))[0]
    offsets = found.model_points - centre
    apart = np.hypot(*offsets.T)
    outer = apart > 0.75 * radius
    directions = np.column_stack([offsets / apart[:, None], np.ones(len(apart))])
    shift = np.linalg.lstsq(directions[outer], apart[outer])[0][:2]
    assert np.abs(shift).max() < 0.25 * zoom
    assert sum(map(ring_area, found.polygons)) == pytest.approx(0.75 * np.pi * radius**2, rel=0.03)


def test_rings_are_holes_and_islands_in_turn():
    strokes = [circle(0, 0, 10), circle(0, 0, 50), circle(0, 0, 30)[:-5], circle(0, 40, 4), circle(90, 0, 20)]
    holes = find_holes(strokes)
    assert holes == (2, 3)
    area = sum(map(ring_area, silhouette(strokes, closing_lines(strokes), holes)))
    assert area == pytest.approx(np.pi * (50**2 - 30**2 + 10**2 - 4**2 + 20**2), rel=0.03)


def test_a_ring_that_shares_the_outline_is_no_hole():
    assert find_holes([circle(0, 0, 50), circle(0, 30, 20)]) == ()
