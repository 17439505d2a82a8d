"""Deep pictures as 8 bits."""

import tracemalloc

import cv2
import numpy as np
import pytest
from skimage import data

from shapestudio.io.images import as_rgb, read_image
from shapestudio.io.levels import eight_bits
from shapestudio.io.tally import Tally

PHOTOGRAPH = data.camera()[::2, ::2]
FLAT_SHAPES = np.full((256, 256), 40, np.uint8)
FLAT_SHAPES[30:90, 40:120], FLAT_SHAPES[150:220, 130:230] = 250, 10
PICTURES = pytest.mark.parametrize("picture", [PHOTOGRAPH, FLAT_SHAPES], ids=["photograph", "flat shapes"])


def grey(values):
    return as_rgb(values)[..., 0].astype(int)


def noise(size):
    return np.random.default_rng(0).normal(0, size, PHOTOGRAPH.shape)


def shows(seen, picture, where):
    return np.corrcoef(seen[where], picture[where])[0, 1] > 0.995 and seen[where].std() > 0.7 * picture[where].std()


@pytest.mark.parametrize("plain", [PHOTOGRAPH, PHOTOGRAPH // 5, PHOTOGRAPH // 4 + 150], ids=["full", "dark", "dull"])
@pytest.mark.parametrize(
    ("dtype", "white"),
    [
        ("u2", 65535),
        (">u2", 65280),
        ("u2", 4095),
        ("u2", 4080),
        ("u2", 1023),
        ("i8", 255),
        ("f4", 255),
        ("f4", 1),
        ("f2", 1),
    ],
)
def test_a_plain_picture_comes_back(plain, dtype, white):
    deep = plain * (white / 255)
    assert np.array_equal(grey((deep if "f" in dtype else deep.round()).astype(dtype)), plain)


@pytest.mark.parametrize("white", [1, 255, 4095, 65535])
def test_a_picture_with_finer_steps_keeps_its_range(white):
    plain = PHOTOGRAPH * 0.8 + 20 + noise(0.2)
    assert np.abs(grey(plain * (white / 255)) - plain).max() <= 0.51


@PICTURES
@pytest.mark.parametrize(
    ("dtype", "low", "high"),
    [
        ("u2", 29_000, 30_000),
        ("u2", 3000, 4000),
        ("u2", 100, 1500),
        ("i2", -1000, -300),
        ("f4", 18.5, 36.6),
        ("f4", 290, 310),
        ("f4", 0.5, 0.52),
        ("f4", 1e-6, 3e-6),
        ("f8", 1e9, 1e9 + 5),
    ],
)
@pytest.mark.parametrize("fault", ["none", "hot", "dead", "scattered", "cluster", "column", "border", "most"])
def test_narrow_ranges_and_faulty_pixels(picture, dtype, low, high, fault):
    values = (low + picture / 255 * (high - low)).astype(dtype)
    limits = np.finfo(dtype) if "f" in dtype else np.iinfo(dtype)
    faulty = np.zeros(picture.shape, bool)
    place, value = {
        "none": (np.s_[:0], 0),
        "hot": (np.s_[0, 0], limits.max - 7),
        "dead": (np.s_[100, 100], 0 if low > 0 else limits.min),
        "scattered": (noise(1) > 2.6, limits.max),
        "cluster": (np.s_[100:104, 100:104], limits.max - 7),
        "column": (np.s_[:, 77], limits.max - 7),
        "border": (np.s_[:, :20], limits.min if "u" in dtype else -9999),
        "most": (np.s_[:, np.r_[:100, 170:256]], limits.max),
    }[fault]
    values[place], faulty[place] = value, True
    assert shows(grey(values), picture, ~faulty)


def test_a_hot_pixel_changes_nothing_else_in_a_png():
    values = PHOTOGRAPH.astype(np.uint16) * 16
    values[9, 9] = 65535
    seen = read_image(cv2.imencode(".png", values)[1].tobytes())[..., 0]
    assert np.argwhere(seen != PHOTOGRAPH).tolist() == [[9, 9]]


def test_a_hot_pixel_in_pure_noise():
    values = (29_500 + noise(100)).astype(np.uint16)
    values[9, 9] = 65535
    assert grey(values).std() > 20


@pytest.mark.parametrize("radius", [0, 1, 2, 6])
@pytest.mark.parametrize("brightness", [900, 4095, 30_000, 65_535])
@pytest.mark.parametrize("count", [1, 60])
def test_small_bright_objects_on_a_dark_ground(radius, brightness, count):
    objects = np.zeros(PHOTOGRAPH.shape, np.uint8)
    for centre in np.random.default_rng(1).integers(10, 246, (count, 2)):
        cv2.circle(objects, centre.tolist(), radius, 1, -1)
    seen = grey(np.where(objects, brightness, 100 + noise(5)).astype(np.uint16))
    assert seen[objects == 1].min() > 200
    if count > 1 or radius > 2:  # Else it may as well be a fault of the sensor, in a picture of faint things.
        assert np.quantile(seen[objects == 0], 0.99) < 255 / 8


def test_dim_and_bright_spots_keep_their_order():
    rows, columns = np.indices(PHOTOGRAPH.shape)
    peaks = {40: 600, 120: 1500, 200: 3000}
    values = (
        100 + noise(5) + sum(peak * np.exp(-((rows - at) ** 2 + (columns - at) ** 2) / 8) for at, peak in peaks.items())
    )
    values[5, 200] = 65535
    seen = grey(values.astype(np.uint16))
    assert np.median(seen) < 12 and 40 < seen[40, 40] < seen[120, 120] < seen[200, 200] and seen[200, 200] > 180


def test_even_opacity_is_not_stretched():
    for dtype, alpha in (("u2", 32_896), ("f4", 128 / 255)):
        assert grey(np.dstack([np.zeros((4, 4)), np.full((4, 4), alpha)]).astype(dtype))[0, 0] == 127


def test_the_array_is_left_as_it_was():
    values = noise(1)
    as_rgb(values)
    assert np.array_equal(values, noise(1))


@pytest.mark.parametrize("dtype", [np.uint16, np.int16, np.int8])
def test_a_tally_answers_as_the_sorted_array(dtype):
    values = np.random.default_rng(0).integers(-40, 40, (9, 7)).astype(dtype)
    tally, ordered = Tally.of(values, np.dtype(dtype))[5:-8], np.sort(values, axis=None)[5:-8]
    assert [tally[place] for place in range(-len(tally), len(tally))] == [*ordered, *ordered]
    for side in ("left", "right"):
        assert [tally.searchsorted(one, side) for one in values.flat] == list(ordered.searchsorted(values.flat, side))


def test_a_16_bit_image_is_scaled_in_little_more_memory_than_the_result():
    values = np.random.default_rng(0).integers(500, 3000, (12_000, 500, 1), np.uint16)
    tracemalloc.start()
    eight_bits(values)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.3 * values.size
