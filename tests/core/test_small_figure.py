"""The small figure finder, on drawn objects whose masks are known."""

import cv2
import numpy as np
import pytest
from skimage import data

from shapestudio.geometry.boxes import Box
from shapestudio.networks.figure_finder import Prompts
from shapestudio.networks.figure_view import SMALL_SIDE, FigureView
from shapestudio.networks.small_figure import SmallFigureFinder
from shapestudio.outlining.grid import ImageGrid

SHAPE = (240, 300)
RED, BLUE, PALE = (190, 30, 35), (30, 60, 170), (225, 228, 232)


def disc(x, y, radius):
    return cv2.circle(np.zeros(SHAPE, np.uint8), (x, y), radius, 1, -1) > 0


def on_gravel(*layers):
    rgb = cv2.cvtColor(data.gravel()[: SHAPE[0], : SHAPE[1]] // 2 + 90, cv2.COLOR_GRAY2RGB)
    for mask, colour in layers:
        rgb[mask] = colour
    return cv2.GaussianBlur(rgb, (0, 0), 0.7)


def box_of(mask):
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return Box(left, top, left + width, top + height)


def answer(rgb, box=None, clicks=(), **more):
    return SmallFigureFinder().encode(rgb).answer(Prompts(box, np.reshape(clicks, (-1, 3)), **more))


def figure(*args, **more):
    found = answer(*args, **more)
    return ImageGrid(Box(0, 0, *SHAPE[::-1]), SHAPE).resampled(found.logits[0], found.extent, -9) > 0


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()


@pytest.mark.parametrize("side", [32, 224])
def test_a_view_samples_the_centres_of_its_pixels(side):
    rows, columns = np.indices(SHAPE, np.float32) + 0.5
    view = FigureView(Box(40.3, 61.5, 250.0, 170.2), side)
    shares = (np.arange(side) + 0.5) / side
    assert view.cut(columns)[3] == pytest.approx(40.3 + 209.7 * shares, abs=0.05)
    assert view.cut(rows)[:, 3] == pytest.approx(61.5 + 108.7 * shares, abs=0.05)


def test_planes_put_each_prompt_in_its_place():
    prompts = Prompts(Box(18, 8, 40, 48), np.array([[22, 30, 1], [50, 10, 0]]), None, (Box(44, 44, 64, 64),))
    box, adding, removing, silhouette, neighbours = FigureView(Box(0, 0, 64, 64), 64).planes(prompts)
    assert box[5, 3:11].tolist() == [-1, 0, 1, 1, 1, 1, 1, -1]
    assert [divmod(plane.argmax(), 16) for plane in (adding, removing)] == [(7, 5), (2, 12)]
    assert not silhouette.any()
    assert neighbours[13, 13] == 1
    assert not neighbours[:11].any()


def test_a_box_gives_its_object_with_a_thin_tail():
    body = disc(110, 120, 55)
    tail = (cv2.line(np.zeros(SHAPE, np.uint8), (150, 120), (255, 70), 1, 4) > 0) & ~body
    rgb, box = on_gravel((body | tail, BLUE)), box_of(body | tail)
    found = figure(rgb, box)
    assert overlap(found, body | tail) > 0.95
    assert found[tail].mean() > 0.8


def test_it_is_surer_of_a_plain_object_than_of_an_empty_box():
    ball = disc(150, 120, 60)
    plain, empty = (answer(rgb, box_of(ball)).confidences[0] for rgb in (on_gravel((ball, RED)), on_gravel()))
    assert 0 <= empty < plain - 0.05
    assert 0.9 < plain <= 1


def test_lettering_in_the_colour_of_the_sky_is_no_hole():
    sign = disc(150, 120, 85)
    rgb = np.where(sign[..., None], RED, PALE).astype(np.uint8)
    cv2.putText(rgb, "STOP", (88, 138), cv2.FONT_HERSHEY_SIMPLEX, 1.7, PALE, 5, cv2.LINE_AA)
    assert figure(rgb, box_of(sign))[disc(150, 120, 80)].all()


def test_a_hole_that_shows_the_background_is_one():
    ring = disc(150, 120, 85) & ~disc(150, 120, 55)
    assert overlap(figure(on_gravel((ring, RED)), box_of(ring)), ring) > 0.9


@pytest.mark.parametrize("x", [100, 200])
def test_one_click_gives_the_object_under_it(x):
    rgb = on_gravel((disc(100, 120, 45), RED), (disc(200, 120, 45), BLUE))
    assert overlap(figure(rgb, clicks=[x, 110, 1]), disc(x, 120, 45)) > 0.9


def test_clicks_take_a_part_away_and_bring_it_back():
    body = disc(130, 120, 70)
    knob = disc(210, 120, 32) & ~body
    rgb, box = on_gravel((body, RED), (knob, BLUE)), box_of(body | knob)
    without = figure(rgb, box, [220, 120, 0], silhouette=np.float32(body | knob))
    assert overlap(without, body) > 0.95
    assert overlap(figure(rgb, box, [220, 120, 1], silhouette=np.float32(body)), body | knob) > 0.95


def test_a_click_beyond_the_box_reaches_what_the_box_left_out():
    bar = np.zeros(SHAPE, bool)
    bar[90:150, 40:260] = True
    found = figure(on_gravel((bar, BLUE)), Box(40, 90, 150, 150), [250, 120, 1])
    assert overlap(found, bar) > 0.9


@pytest.mark.parametrize("shape", [(1, 1), (2, 700), (333, 5)])
def test_any_close_up_gets_finite_maps(shape):
    found = answer(np.zeros((*shape, 3), np.uint8), Box(0, 0, shape[1], 0), neighbours=(Box(0, 0, 0, 0),))
    assert found.extent.area > 0
    assert np.isfinite(found.logits).all()
    assert np.isfinite(found.features).all()


def test_a_tiny_object_is_found_in_a_small_view():
    cell = disc(150, 120, 30)
    rgb = cv2.GaussianBlur(np.where(cell[..., None], (90, 90, 90), 10).astype(np.uint8), (0, 0), 3)
    assert answer(rgb, box_of(cell)).logits.shape == (1, SMALL_SIDE, SMALL_SIDE)
    assert overlap(figure(rgb, box_of(cell)), cell) > 0.9
