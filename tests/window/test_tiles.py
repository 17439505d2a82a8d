import numpy as np
import pytest

from shapestudio.detection.window.tiles import EVENING, Bag, Tiling
from shapestudio.features.frames import Frame
from shapestudio.geometry.boxes import Box
from shapestudio.geometry.placement import Placement

WIDE = Box.centred(0, 0, 1.25, 0.8)


def random_bag(rng, count=300, types=7):
    memberships = rng.random((count, types), np.float32)
    return Bag(rng.uniform(0, 300, (count, 2)), rng.uniform(3, 90, count), rng.random(count), memberships)


@pytest.mark.parametrize(
    ("width", "height", "tiles", "grid"), [(1, 1, 30, (6, 5)), (2, 0.5, 36, (3, 12)), (2, 0.1, 1, (1, 1))]
)
def test_tiles_are_near_square(width, height, tiles, grid):
    tiling = Tiling.of(Box.centred(0, 0, width, height), tiles)
    assert (tiling.rows, tiling.columns) == grid


def test_a_kas_counts_in_its_own_tile_and_type():
    tiling, placement = Tiling(WIDE, 4, 6), Placement(200, 100, 80)
    where = placement.to_image(tiling.tile(1, 4).centre[None])
    bag = Bag(where, np.array([20.0]), np.array([1.0]), np.array([[0, 1, 0]], np.float32))
    expected = np.zeros((4, 6, 3))
    expected[1, 4, 1] = 1 / 2**EVENING
    np.testing.assert_allclose(tiling.describe(bag, placement), expected, atol=1e-6)


def test_the_description_does_not_depend_on_place_or_size():
    bag, tiling = random_bag(np.random.default_rng(0)), Tiling(WIDE, 4, 6)
    moved = Bag(3 * bag.locations + 50, 3 * bag.scales, bag.masses, bag.memberships)
    here, there = tiling.describe(bag, Placement(150, 140, 120)), tiling.describe(moved, Placement(500, 470, 360))
    assert here.min() < here.max()
    np.testing.assert_allclose(here, there, atol=1e-5)


@pytest.mark.parametrize("tiles", [1, 4, 30])
def test_scanning_gives_the_score_of_each_windows_description(tiles):
    rng = np.random.default_rng(1)
    bag, tiling = random_bag(rng), Tiling.of(WIDE, tiles)
    weights = rng.normal(size=(tiling.rows, tiling.columns, 7)).astype(np.float32)
    maps = tiling.scan(bag, weights, -0.3, Frame(Box(20, 30, 300, 250), 1), np.array([61.0, 173.0]))
    for one in maps:
        expected = np.empty_like(one.values)
        for row, column in np.ndindex(expected.shape):
            x, y = np.add(one.origin, np.multiply(one.cell, (column, row)))
            expected[row, column] = np.vdot(weights, tiling.describe(bag, Placement(x, y, one.size))) - 0.3
        np.testing.assert_allclose(one.values, expected, atol=1e-4)
    assert [one.size for one in maps] == [61, 173]
